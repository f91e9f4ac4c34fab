//! A backup is a log with the same commits and seals. It is read and written as any other, so it
//! can be taken beside a running host, and one that was cut short is a sound, older backup.

use rickbrain_events::Role;
use rickbrain_journal::{Commit, Entry, Head, Log, StreamName, Writer, WriterOptions};
use rickbrain_node::link::branches;
use serde::Serialize;

use crate::archive::Error;
use crate::archive::ends::{agreed_ends, common_ends};

/// Commits are appended, and so synced, in batches of about this size.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Copied {
    pub stream: StreamName,
    pub records_added: u64,
    pub records: u64,
    /// Where the target's earlier copy went, if the source has since taken another course.
    pub set_aside_as: Option<StreamName>,
    /// Why this stream stops short. The others are copied all the same.
    pub error: Option<String>,
}

/// Adds to `target` whatever it lacks, removes nothing, and then verifies it.
pub fn backup(source: &Log, target: &Log) -> Result<Vec<Copied>, Error> {
    // If the ends cannot be read, copying meets the same damage and names it.
    copy_log(source, target, &common_ends(source).unwrap_or_default())
}

fn copy_log(source: &Log, target: &Log, ends: &[(StreamName, u64)]) -> Result<Vec<Copied>, Error> {
    let (streams, held) = survey(source, target)?;
    let back_up = |stream: &StreamName| {
        let mut copied = Copied {
            stream: stream.clone(),
            records_added: 0,
            records: 0,
            set_aside_as: None,
            error: None,
        };
        let end_seq = ends.iter().find(|end| end.0 == *stream).map_or(u64::MAX, |end| end.1);
        let done = extend(source, target, held.contains(stream), end_seq, &mut copied);
        Copied { error: done.err().map(|error| error.to_string()), ..copied }
    };
    Ok(streams.iter().map(back_up).collect())
}

/// As [`backup`], but only from a sound backup, and only where nothing would be lost.
pub fn restore(backup: &Log, target: &Log) -> Result<Vec<Copied>, Error> {
    let (streams, held) = survey(backup, target)?;
    for stream in &streams {
        backup.verify(stream)?;
        if held.contains(stream) && !passes_through(backup, stream, target.head(stream)?)? {
            return Err(Error::WouldOverwrite(stream.clone()));
        }
    }
    copy_log(backup, target, &agreed_ends(backup)?)
}

/// The last record of `stream` that `log` could lose: `backup` passes verification, and its closed
/// segments hold the same history that far. It is 0 if the backup holds none, another history,
/// or is itself pruned.
pub fn backed_up_through(log: &Log, backup: &Log, stream: &StreamName) -> Result<u64, Error> {
    if !backup.streams()?.contains(stream) {
        return Ok(0);
    }
    let found = backup.verify(stream)?;
    if found.pruned_through > 0 {
        return Ok(0);
    }
    let sealed_seq = found.sealed_seq.min(log.head(stream)?.seq);
    match backup.head_at(stream, sealed_seq)? {
        Some(head) if passes_through(log, stream, head)? => Ok(sealed_seq),
        _ => Ok(0),
    }
}

/// The streams of each. One directory tells one account's story.
fn survey(source: &Log, target: &Log) -> Result<(Vec<StreamName>, Vec<StreamName>), Error> {
    let mut streams = source.streams()?;
    streams.retain(|name| !branches::is_in_transit(name));
    let held = match target.streams() {
        Err(rickbrain_journal::Error::NoLog { .. }) => Vec::new(),
        held => held?,
    };
    let is_foreign = |name: &&StreamName| {
        name.id().role() == Role::Muscle && streams.iter().all(|ours| ours.id() != name.id())
    };
    match held.iter().find(is_foreign) {
        _ if streams.is_empty() => Err(Error::NoStreams),
        Some(foreign) => Err(Error::OtherLog(foreign.clone())),
        None => Ok((streams, held)),
    }
}

fn passes_through(log: &Log, stream: &StreamName, head: Head) -> Result<bool, Error> {
    Ok(log.head_at(stream, head.seq)? == Some(head))
}

fn extend(
    source: &Log,
    target: &Log,
    is_held: bool,
    end_seq: u64,
    copied: &mut Copied,
) -> Result<(), Error> {
    let stream = &copied.stream.clone();
    if is_held {
        let head = target.head(stream)?;
        if passes_through(source, stream, head)? {
            // The usual case: the target is an earlier state of the source.
        } else if passes_through(target, stream, source.head(stream)?)? {
            copied.records = target.verify(stream)?.records;
            return Ok(());
        } else {
            let aside = StreamName::branch_of(stream.id(), &format!("backup-{:.8}", head.hash))?;
            target.rename_stream(stream, &aside)?;
            copied.set_aside_as = Some(aside);
        }
    }
    // An import is there whole or not at all.
    let is_staged = !is_held && stream.id().role() == Role::Import;
    let mut writer = if is_staged {
        target.staged_writer(stream.id(), WriterOptions::default())?
    } else {
        target.writer(stream, WriterOptions::default())?.0
    };
    let before = writer.head().seq;
    let done = copy_stream(source, stream, end_seq, &mut writer);
    (copied.records, copied.records_added) = (writer.head().seq, writer.head().seq - before);
    done?;
    if is_staged {
        writer.install()?;
    }
    Ok(target.verify(stream).map(drop)?)
}

/// Gives `writer` the commits and seals that it lacks of `stream`, through the record `end_seq`.
pub fn copy_stream(
    source: &Log,
    stream: &StreamName,
    end_seq: u64,
    writer: &mut Writer,
) -> Result<(), Error> {
    // From the last seal on, since a mirror may have been sealed behind its head meanwhile.
    let mut reader = source.reader(stream, writer.sealed_seq() + 1)?;
    let (held_seq, mut batch, mut batch_bytes) = (writer.head().seq, Vec::new(), 0);
    loop {
        let is_wanted = |entry: &Entry<'_>| !matches!(entry, Entry::Commit { first_seq, .. } if *first_seq > end_seq);
        let entry = reader.next_entry().map(|entry| entry.filter(is_wanted));
        if let Ok(Some(Entry::Commit { first_seq, commit })) = entry {
            if first_seq > held_seq {
                batch.push((commit.records, commit.payload.to_vec()));
                batch_bytes += commit.payload.len();
            }
            if batch_bytes < BATCH_BYTES {
                continue;
            }
        }
        let commits = batch.iter().map(|(records, payload)| Commit { records: *records, payload });
        writer.append(&commits.collect::<Vec<_>>())?;
        (batch, batch_bytes) = (Vec::new(), 0);
        match entry? {
            Some(Entry::Seal(seal)) => writer.close_with(seal)?,
            Some(Entry::Commit { .. }) => {}
            None => return Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use rickbrain_events::StreamId;

    use super::*;
    use crate::archive::samples::{STREAM, empty, key, write};

    fn added(copied: Result<Vec<Copied>, Error>) -> u64 {
        let [one] = &copied.unwrap()[..] else { panic!("one stream") };
        assert_eq!(one.error, None);
        one.records_added
    }

    fn same(one: &Log, other: &Log) -> bool {
        let facts = |log: &Log| {
            let found = log.verify(&STREAM.into()).unwrap();
            (found.head, found.signed_segments, found.signers)
        };
        facts(one) == facts(other)
    }

    #[test]
    fn beside_a_writer_it_adds_only_what_is_new_and_keeps_the_signatures() {
        let (log, copy, restored) = (empty(), empty(), empty());
        let running = write(&log, Some(key(1)), 0..30, "a");
        assert_eq!(added(backup(&log, &copy)), 30);
        assert_eq!(added(backup(&log, &copy)), 0);
        drop(running);
        let _running = write(&log, Some(key(1)), 30..80, "a");
        assert_eq!(added(backup(&log, &copy)), 50);
        assert_eq!(added(restore(&copy, &restored)), 80);
        assert!(same(&log, &copy) && same(&log, &restored));
    }

    #[test]
    fn only_sealed_records_of_the_same_history_count_as_backed_up() {
        let (log, copy, other) = (empty(), empty(), empty());
        let through = |backup| backed_up_through(&log, backup, &STREAM.into()).unwrap();
        write(&log, None, 0..30, "a");
        backup(&log, &copy).unwrap();
        write(&log, None, 30..80, "a");
        write(&other, None, 0..80, "b");
        assert_eq!((through(&copy), through(&other)), (24, 0));
    }

    #[test]
    fn an_older_or_forked_source_costs_the_backup_nothing() {
        let (copy, old) = (empty(), empty());
        write(&copy, None, 0..40, "a");
        write(&old, None, 0..30, "a");
        assert_eq!(added(backup(&old, &copy)), 0);
        write(&old, None, 30..35, "b");
        let aside = backup(&old, &copy).unwrap().remove(0).set_aside_as.unwrap();
        assert_eq!(copy.verify(&aside).unwrap().records, 40);
        assert!(same(&old, &copy));
    }

    #[test]
    fn a_stream_that_is_being_recovered_is_left_out() {
        let (log, copy) = (empty(), empty());
        write(&log, None, 0..30, "a");
        let recovered = StreamName::branch_of(STREAM, "recovered").unwrap();
        log.writer(&recovered, WriterOptions::default()).unwrap();
        assert_eq!(added(backup(&log, &copy)), 30);
    }

    #[test]
    fn a_restore_overwrites_nothing_and_logs_do_not_mix() {
        let (copy, newer, other) = (empty(), empty(), empty());
        write(&copy, None, 0..30, "a");
        write(&newer, None, 0..31, "a");
        assert!(matches!(restore(&copy, &newer), Err(Error::WouldOverwrite(_))));
        let stranger = StreamId::new(Role::Muscle, 8);
        other.writer(&stranger.into(), WriterOptions::default()).unwrap();
        assert!(matches!(backup(&copy, &other), Err(Error::OtherLog(_))));
    }
}
