//! Checking every byte, hash and signature of a log.

use std::fmt;

use rickbrain_events::{Role, counted};
use rickbrain_journal::{Log, PublicKey, StreamName, Verified};
use rickbrain_node::link::branches;
use serde::Serialize;

use crate::{Error, Result, prune};

#[derive(Serialize)]
pub struct Verification {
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
    pub fn of(log: &Log) -> Result<Self> {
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
    pub fn require_signatures(&mut self, keys: &[PublicKey]) {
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

    pub fn is_empty(&self) -> bool {
        self.streams.is_empty()
    }

    pub fn outcome(&self) -> Result<()> {
        let first_error = self.streams.iter().find_map(|one| one.failure());
        first_error.map_or(Ok(()), |error| Err(Error::failed(error)))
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
