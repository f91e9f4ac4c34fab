//! `rickbrain log backup` and `log restore`

use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_events::counted;
use rickbrain_journal::{Disk, Log};
use rickbrain_operations::archive::Copied;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::options::LogOption;
use crate::output::{Output, say};

#[derive(Args)]
pub(crate) struct BackupOptions {
    #[command(flatten)]
    log: LogOption,
    /// The backup's directory: a new one, or an earlier backup of this log
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

#[derive(Args)]
pub(crate) struct RestoreOptions {
    /// The backup's directory
    #[arg(long, value_name = "DIR")]
    from: PathBuf,
    /// Restore this relayed account; --from is then the NATS servers' URL
    #[cfg(feature = "nats")]
    #[arg(long, value_name = "NAME")]
    account: Option<rickbrain_operations::nats::Account>,
    #[command(flatten)]
    log: LogOption,
}

pub(crate) fn backup(options: &BackupOptions, out: &mut Output) -> Outcome {
    let (source, target) = open_both(&options.log.log, &options.to)?;
    report(&rickbrain_operations::archive::backup(&source, &target)?, "The backup", out)
}

pub(crate) fn restore(options: &RestoreOptions, out: &mut Output) -> Outcome {
    #[cfg(feature = "nats")]
    if let Some(account) = &options.account {
        let servers = options.from.to_string_lossy();
        let restored = crate::nats::follow::restore(&servers, account, &options.log.log)?;
        return report(&restored, "The restored log", out);
    }
    let (source, target) = open_both(&options.from, &options.log.log)?;
    report(&rickbrain_operations::archive::restore(&source, &target)?, "The restored log", out)
}

fn open_both(source: &Path, target: &Path) -> Outcome<(Log, Log)> {
    if source.canonicalize().is_ok_and(|one| target.canonicalize().is_ok_and(|other| one == other))
    {
        return Err(Failure::input("the log and its backup must be different directories"));
    }
    close_to_others(target);
    Ok((Log::on_disk(source), Log::on_disk(target)))
}

/// A copy is worth having even on a file system that knows no rights.
pub(crate) fn close_to_others(log: &Path) {
    if let Err(cause) = Disk::new(log).make_private() {
        say(&format!("Other users may still be able to read {cause}"));
    }
}

fn report(streams: &[Copied], name: &str, out: &mut Output) -> Outcome {
    // A host keeps a damaged stream as a branch, which must not fail every backup from then on.
    let main = streams.iter().filter(|one| one.stream.branch().is_none());
    let failure = main.filter_map(|one| one.error.as_ref()).next();
    let added: u64 = streams.iter().map(|one| one.records_added).sum();
    let verdict = if failure.is_none() { "is verified" } else { "is INCOMPLETE" };
    let mut text = format!("{name} {verdict}: {} added.", counted(added, "record"));
    for Copied { stream, records, records_added, set_aside_as, error, .. } in streams {
        text += &format!("\n  {stream}: {}, {records_added} new", counted(records, "record"));
        text.extend(
            set_aside_as.iter().map(|aside| format!("; the earlier copy is kept as {aside}")),
        );
        text.extend(error.iter().map(|error| format!("; stopped: {}", printable(error))));
    }
    out.either(
        &json!({ "ok": failure.is_none(), "records_added": added, "streams": streams }),
        text,
    )?;
    failure.map_or(Ok(()), |error| Err(Failure::run(error)))
}
