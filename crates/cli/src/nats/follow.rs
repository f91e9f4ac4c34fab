//! `rickbrain follow`, and `log restore` from NATS.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_events::counted;
use rickbrain_journal::storage::private;
use rickbrain_journal::{Log, PublicKey};
use rickbrain_operations::archive::Copied;
use rickbrain_operations::nats::{Account, Cluster, Follower};
use serde_json::json;

use super::{PERIOD, Server};
use crate::commands::backup::close_to_others;
use crate::commands::log::public_key;
use crate::failure::{Failure, Outcome};
use crate::output::{Output, say};

/// New accounts are looked for after this many rounds.
const ROUNDS_A_LISTING: usize = 5;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    server: Server,
    /// Each account's log is kept in a folder of its name here
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    /// Only this account; may be repeated [default: all, and those that appear]
    #[arg(long = "account", value_name = "NAME")]
    accounts: Vec<Account>,
    /// A host's public key, in hex or in a file; repeat it for each host. Every seal must bear one
    #[arg(long = "key", value_name = "KEY", value_parser = public_key)]
    keys: Vec<PublicKey>,
    /// Fetch what is there now, and exit
    #[arg(long)]
    once: bool,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let cluster = options.server.connect(!options.once)?;
    if options.once {
        require_relayed(&cluster, &options.accounts)?;
    }
    let (mut followers, mut failures) = (BTreeMap::new(), BTreeMap::new());
    for round in 0.. {
        if round % ROUNDS_A_LISTING == 0 {
            let is_all = options.accounts.is_empty();
            for account in if is_all { cluster.accounts()? } else { options.accounts.clone() } {
                if !followers.contains_key(&account) && !failures.contains_key(&account) {
                    let directory = options.into.join(account.to_string());
                    say(&format!("Following {account} into {}", directory.display()));
                    let follower = Follower::open(&cluster, &account, &directory, &options.keys)?;
                    followers.insert(account, follower);
                }
            }
        }
        let mut has_more = false;
        // One account's broken chain must not blind the watch over the others.
        followers.retain(|account, follower| {
            let turned = follower.turn().map(|more| has_more |= more);
            let note = |error| {
                say(&format!("{account} is followed no further: {error}"));
                failures.insert(account.clone(), error);
            };
            turned.map_err(note).is_ok()
        });
        if (options.once && !has_more) || (followers.is_empty() && !failures.is_empty()) {
            break;
        }
        if !has_more {
            std::thread::sleep(PERIOD);
        }
    }
    let added = || followers.iter().map(|(account, one)| (account, one.records_added()));
    let rows = added().map(|(name, added)| (name.to_string(), json!({ "records_added": added })));
    let lines = added().map(|(name, added)| format!("{name}: {} added.", counted(added, "record")));
    let accounts: serde_json::Value = rows.collect();
    let value = json!({ "ok": failures.is_empty(), "accounts": accounts });
    out.either(&value, lines.collect::<Vec<_>>().join("\n"))?;
    failures.into_values().next().map_or(Ok(()), |error| Err(error.into()))
}

/// By way of a copy, so that the target is checked and cut as for any other restore.
pub(crate) fn restore(servers: &str, account: &Account, target: &Path) -> Outcome<Vec<Copied>> {
    let cluster = Server { nats: servers.to_owned() }.connect(false)?;
    require_relayed(&cluster, std::slice::from_ref(account))?;
    close_to_others(target);
    let copy = private::create_directory(target).and_then(|()| tempfile::tempdir_in(target));
    let copy = copy.map_err(|cause| Failure::input(format!("{}: {cause}", target.display())))?;
    let mut follower = Follower::open(&cluster, account, copy.path(), &[])?;
    while follower.turn()? {}
    drop(follower);
    Ok(rickbrain_operations::archive::restore(&Log::on_disk(copy.path()), &Log::on_disk(target))?)
}

fn require_relayed(cluster: &Cluster, wanted: &[Account]) -> Outcome {
    let known = cluster.accounts()?;
    let names = known.iter().map(Account::to_string).collect::<Vec<_>>().join(", ");
    match wanted.iter().find(|account| !known.contains(account)) {
        _ if known.is_empty() => Err(Failure::input("nothing has been relayed to these servers")),
        Some(missing) => {
            Err(Failure::input(format!("{missing} is not relayed; these are: {names}")))
        }
        None => Ok(()),
    }
}
