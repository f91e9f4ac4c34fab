//! Removing old ticks that a backup holds, under a signed approval.

use std::fs;
use std::path::{Path, PathBuf};

use rickbrain_audit::host_streams;
use rickbrain_auth::approvals::{Draft, EffectFailure, Ledger, Register, manifest};
use rickbrain_events::{Digest, Manifest, Privilege, PrunedStream, Role, Span, Timestamp, counted};
use rickbrain_journal::{Log, Pruning, StreamName};

use crate::account::current_account;
use crate::archive::backed_up_through;
use crate::{Error, Result};

/// The request, and how many segments it would remove. None if there is none to remove.
pub fn propose(
    ledger: &Ledger,
    backup: &Path,
    keep: Span,
    now: Timestamp,
) -> Result<Option<(Draft, usize)>> {
    let (log, backup) = (ledger.log(), backup_of(ledger, backup)?);
    let (mut streams, mut results, mut bytes) = (Vec::new(), Vec::new(), [0, 0]);
    // Only the muscle records ticks.
    for stream in host_streams(log)?.iter().filter(|name| name.id().role() == Role::Muscle) {
        let held_seq =
            backed_up_through(log, &Log::on_disk(&backup), stream).map_err(Error::failed)?;
        let last = log.records(stream, log.head(stream)?.seq)?.next_record()?;
        let before = last.map(|last| last.at).unwrap_or_default().min(now) - keep;
        let mut cut = None;
        for first_seq in log.prunable(stream)? {
            let plan = log.plan_pruning(stream, first_seq)?;
            if plan.head.seq > held_seq || plan.last_at >= before {
                break;
            }
            bytes = [bytes[0] + plan.segment_bytes, bytes[1] + plan.remnant_content.len() as u64];
            results.extend([
                (plan.remnant, Some(Digest::of(plan.remnant_content))),
                (plan.segment, None),
            ]);
            let (stream, hash) = (stream.to_string(), plan.head.hash.to_string());
            cut = Some(PrunedStream { stream, records: plan.head.seq, hash, until: plan.last_at });
        }
        streams.extend(cut);
    }
    if streams.is_empty() {
        return Ok(None);
    }
    let (segments, [gone, kept]) = (results.len() / 2, bytes.map(|bytes| bytes as f64 / 1e6));
    let watched =
        manifest(ledger.directory(), results.iter().map(|(path, _)| path.clone()).collect())?;
    let draft = Draft {
        privilege: Privilege::Prune { streams, backup: backup.display().to_string() },
        account: current_account(log)?,
        manifest: Manifest { results, ..watched },
        findings: vec![
            format!(
                "{} of {gone:.1} MB will go; {kept:.1} MB of records other than ticks stay",
                counted(segments, "segment")
            ),
            "from then on only the backup can replay those days, or seed a new mirror".to_owned(),
        ],
        failures: Vec::new(),
    };
    Ok(Some((draft, segments)))
}

fn backup_of(ledger: &Ledger, directory: &Path) -> Result<PathBuf> {
    let whole = |path: &Path| {
        fs::canonicalize(path)
            .map_err(|cause| Error::input(format_args!("{}: {cause}", path.display())))
    };
    let backup = whole(directory)?;
    if backup.starts_with(whole(ledger.directory())?) {
        return Err(Error::input("the backup must lie outside the log"));
    }
    Ok(backup)
}

pub(crate) fn carry_out(
    log: &Log,
    signed: &Manifest,
    streams: &[PrunedStream],
    backup: &str,
) -> Result<(), EffectFailure> {
    let passing = |cause: &dyn ToString| EffectFailure::Passing(cause.to_string());
    let is_signed = |plan: &Pruning| {
        signed.results.contains(&(plan.remnant.clone(), Some(Digest::of(&plan.remnant_content))))
    };
    for PrunedStream { stream, records, .. } in streams {
        let name: StreamName = stream.parse().map_err(|cause| passing(&cause))?;
        let copy = Log::on_disk(backup);
        if backed_up_through(log, &copy, &name).map_err(|cause| passing(&cause))? < *records {
            return Err(EffectFailure::Passing(format!(
                "{backup} does not hold all of those segments now"
            )));
        }
        while log.prune_oldest(&name, *records, is_signed).map_err(|cause| passing(&cause))? {}
        if log.pruned_through(&name).map_err(|cause| passing(&cause))? < *records {
            return Err(EffectFailure::Final(format!("{stream} would not leave what was signed")));
        }
    }
    Ok(())
}

/// The chain does not cover a remnant's records, so a signed request must. Gives one that none does.
pub(crate) fn unapproved_remnant(log: &Log, stream: &StreamName) -> Result<Option<String>> {
    let remnants = log.remnants(stream)?;
    if remnants.is_empty() {
        return Ok(None);
    }
    let mut register = Register::default();
    register.catch_up(log)?;
    let claimed = register.all().iter().filter(|one| one.claimed.is_some());
    let signed: Vec<_> = claimed.flat_map(|one| &one.armed.request.manifest.results).collect();
    for path in remnants {
        let unreadable = |cause| Error::failed(format_args!("cannot read {path}: {cause}"));
        let mut file = log.storage().open(&path).map_err(unreadable)?;
        let mut bytes = vec![0; file.size_bytes().map_err(unreadable)? as usize];
        file.read_exact_at(0, &mut bytes).map_err(unreadable)?;
        // By its own name alone, since a fork renames the stream's directory.
        let (name, digest) = (Path::new(&path).file_name(), Some(Digest::of(bytes)));
        if !signed
            .iter()
            .any(|(signed, content)| *content == digest && Path::new(signed).file_name() == name)
        {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
