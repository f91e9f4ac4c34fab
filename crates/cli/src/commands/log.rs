//! `rickbrain log verify` and `log key`, and how any command prints a record.

use std::fmt;
use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::describe;
use rickbrain_auth::Secrets;
use rickbrain_events::{Record, Role, counted};
use rickbrain_journal::{Log, PublicKey, StreamName, Verified};
use rickbrain_node::link::branches;
use serde::Serialize;
use serde_json::json;

use crate::commands::{pack, prune};
use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Serialize)]
pub(crate) struct Verification {
    ok: bool,
    records: u64,
    streams: Vec<StreamVerification>,
}

#[derive(Serialize)]
struct StreamVerification {
    stream: StreamName,
    #[serde(flatten)]
    found: Option<Verified>,
    error: Option<String>,
}

impl StreamVerification {
    /// A host keeps a stream that it found damaged, and has replaced. That fails no later check.
    fn failure(&self) -> Option<&String> {
        self.error.as_ref().filter(|_| !branches::is_damaged(&self.stream))
    }
}

impl Verification {
    pub(crate) fn of(log: &Log) -> Outcome<Self> {
        let verify = |name| {
            let result = log.verify(name);
            let error = result.as_ref().err().map(ToString::to_string);
            StreamVerification { stream: StreamName::clone(name), found: result.ok(), error }
        };
        let names = log.streams()?;
        let mut streams: Vec<_> = names.iter().map(verify).collect();
        for one in streams.iter_mut().filter(|one| one.error.is_none()) {
            let remnant = prune::unapproved_remnant(log, &one.stream)?;
            one.error = remnant.map(|path| format!("{path} is not what any signed approval left"));
        }
        let records = streams.iter().flat_map(|one| &one.found).map(|found| found.records).sum();
        Ok(Self { ok: streams.iter().all(|one| one.failure().is_none()), records, streams })
    }

    /// Imports and lab runs are made offline, and have no key.
    fn require_signatures(&mut self, keys: &[PublicKey]) {
        for StreamVerification { stream, found, error } in &mut self.streams {
            let is_host = matches!(stream.id().role(), Role::Muscle | Role::Brain);
            let Some(found) = found.as_ref().filter(|_| is_host) else { continue };
            let unsigned = match found.signers.iter().find(|signer| !keys.contains(signer)) {
                Some(other) => Some(format!(
                    "{stream} is signed by {other}, which is not among the keys given"
                )),
                None if found.signed_segments < found.closed_segments.max(1) => {
                    Some(format!("{stream} has records that nobody signed"))
                }
                None => None,
            };
            *error = error.take().or(unsigned);
        }
        self.ok = self.outcome().is_ok();
    }

    pub(crate) fn outcome(&self) -> Outcome {
        let first_error = self.streams.iter().find_map(|one| one.failure());
        first_error.map_or(Ok(()), |error| Err(Failure::run(error)))
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.ok { "The log is verified" } else { "The log FAILS" };
        write!(out, "{verdict}: {}.", counted(self.records, "sound record"))?;
        for StreamVerification { stream, found, error } in &self.streams {
            let (Some(found), None) = (found, error) else {
                let aside = if branches::is_damaged(stream) { "set aside earlier: " } else { "" };
                write!(out, "\n  {aside}{}", error.as_deref().unwrap_or_default())?;
                continue;
            };
            write!(
                out,
                "\n  {stream}: {}, {} bytes, head {:.16}",
                counted(found.records, "record"),
                found.bytes,
                found.head.hash
            )?;
            match found.signers.first() {
                None => write!(out, ", unsigned")?,
                Some(_) => {
                    found.signers.iter().try_for_each(|key| write!(out, ", signed by {key}"))?
                }
            }
            if !found.signers.is_empty() && found.sealed_seq < found.records {
                write!(
                    out,
                    "; no seal yet on the last {}",
                    counted(found.records - found.sealed_seq, "record")
                )?;
            }
            if found.pruned_through > 0 {
                write!(out, "; ticks are pruned through record {}", found.pruned_through)?;
            }
            if found.incomplete_tail_bytes > 0 {
                write!(
                    out,
                    "; then {} of an unfinished commit",
                    counted(found.incomplete_tail_bytes, "byte")
                )?;
            }
        }
        Ok(())
    }
}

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
    if verification.streams.is_empty() {
        return Err(Failure::input(format_args!("{} holds no streams", options.log.display())));
    }
    if !options.keys.is_empty() {
        verification.require_signatures(&options.keys);
    }
    out.either(&verification, &verification)?;
    verification.outcome()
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
