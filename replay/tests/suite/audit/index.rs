//! Whatever state the index is in, a query has the same answer.

use std::fs;
use std::path::{Path, PathBuf};

use rickbrain_audit::{TraceError, trace};
use rickbrain_events::Origin;
use rickbrain_journal::Log;

use crate::audit::{RUN, log_of};

fn last_story(log: &Log, index: Option<&Path>) -> Result<String, TraceError> {
    let position = RUN.history.trades().last().unwrap().position;
    trace(log, index, &position.to_string()).map(|story| story.to_string())
}

fn assert_right(index: &Path) {
    assert_eq!(last_story(&RUN.log, Some(index)).unwrap(), last_story(&RUN.log, None).unwrap());
}

fn stored(directory: &Path) -> PathBuf {
    fs::read_dir(directory).unwrap().next().expect("an index was stored").unwrap().path()
}

/// The log as it was before the last trade.
fn earlier_log() -> Log {
    let opened = RUN.history.trades().last().unwrap().opened_at;
    let end = RUN.records.iter().position(|one| one.at >= opened && one.origin == Origin::Input);
    log_of(&RUN.records[..end.unwrap()])
}

#[test]
fn missing_then_stored_then_locked() {
    let directory = tempfile::tempdir().unwrap();
    assert_right(directory.path());
    assert_right(directory.path());
    // sled's threads may hold the lock a moment longer.
    let lock = fs::File::open(stored(directory.path()).join("db")).unwrap();
    lock.lock().unwrap();
    assert_right(directory.path());
    fs::remove_file(stored(directory.path()).join("extract")).unwrap();
    assert_right(directory.path());
}

#[test]
fn behind_the_log_and_ahead_of_it() {
    let (directory, earlier) = (tempfile::tempdir().unwrap(), earlier_log());
    let index = Some(directory.path());
    let unlocked = || fs::File::open(stored(directory.path()).join("db")).unwrap().lock().unwrap();
    assert!(matches!(last_story(&earlier, index), Err(TraceError::NotFound(_))));
    unlocked();
    assert_right(directory.path());
    unlocked();
    // As after a restore from an old copy.
    assert!(matches!(last_story(&earlier, index), Err(TraceError::NotFound(_))));
}

#[test]
fn damaged_or_unwritable() {
    let directory = tempfile::tempdir().unwrap();
    assert_right(directory.path());
    let file = stored(directory.path()).join("db");
    fs::File::open(&file).unwrap().lock().unwrap();
    let mut bytes = fs::read(&file).unwrap();
    bytes.iter_mut().step_by(997).for_each(|byte| *byte ^= 0x55);
    fs::write(&file, bytes).unwrap();
    fs::remove_file(stored(directory.path()).join("extract")).unwrap();
    assert_right(directory.path());
    assert_right(&file);
}

#[test]
fn an_extract_that_is_cut_or_changed_is_passed_over() {
    let directory = tempfile::tempdir().unwrap();
    assert_right(directory.path());
    let (file, db) =
        (stored(directory.path()).join("extract"), stored(directory.path()).join("db"));
    let sound = fs::read(&file).unwrap();
    let changed = sound.iter().map(|&byte| if byte == b'1' { b'2' } else { byte }).collect();
    for damaged in [Vec::new(), sound[..sound.len() / 2].to_vec(), changed] {
        fs::write(&file, damaged).unwrap();
        fs::File::open(&db).unwrap().lock().unwrap();
        assert_right(directory.path());
    }
}
