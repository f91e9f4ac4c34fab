//! `rickbrain relay`

use clap::Args;
use rickbrain_events::counted;
use rickbrain_operations::nats::{Account, Relay};
use serde_json::json;

use super::{PERIOD, Server};
use crate::failure::Outcome;
use crate::options::LogOption;
use crate::output::{Output, say};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    #[command(flatten)]
    server: Server,
    /// What followers call this log: lower-case letters, digits and dashes
    #[arg(long, value_name = "NAME")]
    account: Account,
    /// Publish what is there now, and exit
    #[arg(long)]
    once: bool,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let (log, account) = (options.log.open(), &options.account);
    log.streams()?;
    let mut relay = Relay::open(&options.server.connect(!options.once)?, account, log)?;
    say(&format!("Relaying {} as {account}", options.log.log.display()));
    loop {
        while relay.turn()? {}
        if options.once {
            let added = relay.records_added();
            let value = json!({ "account": account.to_string(), "records_added": added });
            return out
                .either(&value, format_args!("{account}: {} added.", counted(added, "record")));
        }
        std::thread::sleep(PERIOD);
    }
}
