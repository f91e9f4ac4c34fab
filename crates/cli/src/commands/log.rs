//! `rickbrain log verify`, `log outline` and `log key`, and how any command prints a record.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::{describe, host_streams};
use rickbrain_auth::Secrets;
use rickbrain_events::{Record, Role};
use rickbrain_journal::{Log, PublicKey};
use rickbrain_operations::verification::Verification;

use serde_json::json;

use crate::commands::pack;
use crate::failure::{Failure, Outcome};
use crate::options::LogOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct VerifyOptions {
    /// The log's directory, or an evidence pack
    #[arg(long, value_name = "PATH")]
    log: PathBuf,
    /// A host's public key, in hex or in a file; repeat it for each host. Every seal must bear one
    #[arg(long = "key", value_name = "KEY", value_parser = public_key)]
    keys: Vec<PublicKey>,
    /// Accept a pack without checking who signed it
    #[arg(long, conflicts_with = "keys")]
    chain_only: bool,
}

pub(crate) fn public_key(text: &str) -> Result<PublicKey, String> {
    let parse = |text: &str| hex::FromHex::from_hex(text.trim()).ok().map(PublicKey::from_bytes);
    let file = || std::io::read_to_string(std::fs::File::open(text).ok()?.take(1_024)).ok();
    let key = parse(text).or_else(|| parse(&file()?));
    key.ok_or_else(|| "it is neither 64 hex digits nor a file that holds them".to_owned())
}

pub(crate) fn verify(options: &VerifyOptions, out: &mut Output) -> Outcome {
    if options.log.is_file() {
        return pack::verify(&options.log, &options.keys, options.chain_only, out);
    }
    let mut verification = Verification::of(&Log::on_disk(&options.log))?;
    if verification.is_empty() {
        return Err(Failure::input(format_args!("{} holds no streams", options.log.display())));
    }
    if !options.keys.is_empty() {
        verification.require_signatures(&options.keys);
    }
    out.either(&verification, &verification)?;
    Ok(verification.outcome()?)
}

pub(crate) fn outline(options: &LogOption, out: &mut Output) -> Outcome {
    let (log, mut records) = (options.open(), 0);
    for name in host_streams(&log)?.iter().filter(|name| name.id().role() == Role::Muscle) {
        records += log.keep_outlines(name, None, || true)?.seq;
    }
    out.either(&json!({ "records": records }), format_args!("Records in outline: {records}"))
}

#[derive(Args)]
pub(crate) struct KeyOptions {
    /// The host's config directory
    #[arg(long, value_name = "DIR", default_value = ".")]
    config: PathBuf,
}

pub(crate) fn key(options: &KeyOptions, out: &mut Output) -> Outcome {
    let key = PublicKey::from(&Secrets::of(&options.config).host_key()?);
    out.either(&json!({ "public_key": key }), key)
}

pub(crate) fn print_record(record: &Record, out: &mut Output) -> Outcome {
    if out.json {
        return out.json_line(&record.view());
    }
    let place = format!("{}:{}", record.id.stream.role().name(), record.id.seq);
    out.line(format_args!(
        "{:<24} {place:<15} {} {:<19} {}",
        record.at,
        record.trace,
        record.type_name(),
        describe(&record.event)
    ))
}
