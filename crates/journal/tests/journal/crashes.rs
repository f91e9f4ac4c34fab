//! Crashes at every storage operation.

use std::collections::BTreeSet;

use rickbrain_journal::{
    Backlog, Damage, Error, Installed, Log, MemoryStorage, Seal, WriterOptions,
};

use crate::support::*;

const SEEDS: u64 = 24;

/// How many commits were acknowledged, and how many were at least attempted.
#[derive(Default)]
struct Progress {
    acknowledged: usize,
    attempted: usize,
}

/// Creates a stream, appends singly and in batches, and closes three times: behind the head, at it,
/// and with commits before and after the compressing.
fn work(log: &Log, late_seal: Seal, progress: &mut Progress) -> Result<(), Error> {
    let backlog = Backlog::default();
    let log = log.clone().with_chores(backlog.chores());
    let (mut writer, _) = log.writer(&name(), WriterOptions::default())?;
    for end in [1, 4, 5, 7, 8, 10, 11, 13, 14] {
        progress.attempted = end;
        append(&mut writer, &samples(progress.acknowledged..end))?;
        progress.acknowledged = end;
        match end {
            5 => writer.close_with(late_seal)?,
            8 => drop(writer.close_segment()?),
            10 => drop(writer.begin_close()?),
            11 => drop(backlog.work_off()),
            _ => writer.end_close_if_ready()?,
        }
    }
    Ok(())
}

fn late_seal() -> Seal {
    let mut writer = open(&memory(0).1);
    append_each(&mut writer, 0..3);
    writer.close_segment().unwrap().unwrap()
}

/// `None` if the work needs fewer operations than that.
fn crash(seed: u64, operation: u64, seal: Seal) -> Option<(MemoryStorage, Log, Progress)> {
    let (storage, log) = memory(seed << 16 | operation);
    let mut progress = Progress::default();
    storage.fail_after(operation);
    let error = work(&log, seal, &mut progress).err()?;
    assert!(matches!(error, Error::Io { .. }), "{error}");
    Some((storage, log, progress))
}

/// Returns the rare cases that it met.
fn recover_and_check(storage: &MemoryStorage, log: &Log, progress: &Progress) -> Vec<&'static str> {
    let mut marks = Vec::new();
    if log.streams().unwrap().is_empty() {
        marks.push("not created");
    } else {
        match log.verify(&name()) {
            Ok(found) => {
                assert!(found.head.seq >= head_of(&samples(0..progress.acknowledged)).seq);
                marks.extend((found.incomplete_tail_bytes > 0).then_some("incomplete"));
            }
            failed => {
                assert_eq!(place(failed).3, Damage::LastBlock);
                marks.push("garbled");
            }
        }
        marks.extend(files(storage).iter().any(|file| file.0.ends_with(".next")).then_some("next"));
    }
    let (mut writer, _) = log.writer(&name(), WriterOptions::default()).unwrap();
    let found = commits(log);
    let count = found.len();
    assert!(count == progress.acknowledged || count == progress.attempted, "{count} commits");
    assert_eq!(found, samples(0..count));
    assert_eq!(writer.head(), head_of(&found));
    assert!(files(storage).iter().all(|f| f.0.ends_with(".seg") || f.0.ends_with(".torn")));
    marks.extend((count > progress.acknowledged).then_some("kept unacknowledged"));

    // What recovery showed is as durable as what is appended after it.
    append_each(&mut writer, count..count + 1);
    storage.power_loss();
    assert_eq!(log.verify(&name()).unwrap().head, head_of(&samples(0..count + 1)));
    marks
}

#[test]
fn power_loss_at_any_operation_loses_and_invents_nothing() {
    let (seal, mut marks) = (late_seal(), BTreeSet::new());
    for seed in 0..SEEDS {
        for (storage, log, progress) in (1..).map_while(|operation| crash(seed, operation, seal)) {
            storage.power_loss();
            marks.extend(recover_and_check(&storage, &log, &progress));
        }
    }
    let all = ["garbled", "incomplete", "kept unacknowledged", "next", "not created"];
    assert_eq!(marks, all.into());
}

/// Odd seeds first kill only the process, so that recovery meets writes that are not yet synced.
#[test]
fn power_loss_during_recovery_loses_and_invents_nothing() {
    let seal = late_seal();
    for seed in 0..6 {
        for first in (1..).take_while(|first| crash(seed, *first, seal).is_some()) {
            for second in 1.. {
                let (storage, log, progress) = crash(seed + (second << 8), first, seal).unwrap();
                if seed % 2 == 0 {
                    storage.power_loss()
                } else {
                    storage.kill_process()
                }
                storage.fail_after(second);
                let recovered = log.writer(&name(), WriterOptions::default());
                storage.power_loss();
                if let Ok((writer, _)) = &recovered {
                    assert_eq!(log.head(&name()).unwrap(), writer.head());
                }
                recover_and_check(&storage, &log, &progress);
                if recovered.is_ok() {
                    break;
                }
            }
        }
    }
}

fn import(log: &Log) -> Result<Installed, Error> {
    let mut writer = log.staged_writer(ID, WriterOptions::default())?;
    append(&mut writer, &samples(0..4))?;
    writer.close_segment()?;
    append(&mut writer, &samples(4..9))?;
    writer.install()
}

#[test]
fn an_import_is_whole_or_absent_after_any_power_loss() {
    let mut outcomes = BTreeSet::new();
    for seed in 0..SEEDS {
        for operation in 1.. {
            let (storage, log) = memory(seed << 16 | operation);
            storage.fail_after(operation);
            let acknowledged = import(&log).is_ok();
            storage.power_loss();
            let visible = !log.streams().unwrap().is_empty();
            outcomes.insert((acknowledged, visible));
            let expected = if visible { Installed::Already } else { Installed::New };
            assert_eq!(import(&log).unwrap(), expected);
            assert_eq!(log.verify(&name()).unwrap().head, head_of(&samples(0..9)));
            if acknowledged {
                break;
            }
        }
    }
    assert_eq!(outcomes, [(false, false), (false, true), (true, true)].into());
}

#[test]
fn a_cut_at_any_byte_of_the_last_commit_recovers() {
    let (original, _) = small_log();
    let bytes = original.read(&path(13)).unwrap();
    let start = bytes.len() - (BLOCK_HEADER_BYTES + 2 + sample(8).1.len());
    for cut in start..bytes.len() {
        let storage = original.deep_copy();
        let log = log_on(&storage);
        put(&storage, &path(13), &bytes[..cut]);
        assert_eq!(log.verify(&name()).unwrap().incomplete_tail_bytes, (cut - start) as u64);
        let mut reader = log.reader(&name(), 1).unwrap();
        assert_eq!(only_commits(drain(&mut reader).unwrap()), samples(0..8));

        let (mut writer, recovery) = log.writer(&name(), WriterOptions::default()).unwrap();
        assert_eq!(recovery.dropped_tail.is_some(), cut > start);
        if let Some(tail) = recovery.dropped_tail {
            assert_eq!((tail.first_seq, tail.bytes), (16, (cut - start) as u64));
            assert_eq!(storage.read(&format!("{ID}/{}", tail.kept_in)).unwrap(), bytes[start..cut]);
        }
        append_each(&mut writer, 20..21);
        assert_eq!(drain(&mut reader).unwrap(), [Seen::Commit(16, sample(20))]);
        assert_eq!(log.verify(&name()).unwrap().head, writer.head());
    }
}

#[test]
fn a_dropped_tail_is_reported_until_the_next_commit() {
    let (storage, log) = small_log();
    put(&storage, &path(13), &[storage.read(&path(13)).unwrap(), vec![0; 100]].concat());
    let dropped = || log.writer(&name(), WriterOptions::default()).unwrap().1.dropped_tail;
    let first = dropped().unwrap();
    assert_eq!(dropped(), Some(first));
    append_each(&mut open(&log), 9..10);
    assert_eq!(dropped(), None);
}

#[test]
fn blocks_inside_a_torn_payload_do_not_block_recovery() {
    let (storage, log) = memory(0);
    append(&mut open(&log), &[(1, small_log().0.read(&path(13)).unwrap())]).unwrap();
    storage.flip_bit(&path(1), HEADER_BYTES * 8).unwrap();
    assert_eq!(open(&log).head().seq, 0);
}
