//! The same promises on a real file system.

use std::fs;

use rickbrain_journal::{Disk, Error, Installed, Log, WriterOptions};

use crate::support::*;

#[test]
fn a_second_writer_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let log = Log::on_disk(directory.path().join("new/log"));
    let mut writer = open(&log);
    append_each(&mut writer, 0..2);
    for _ in 0..2 {
        assert!(matches!(log.writer(&name(), signed()), Err(Error::Locked(_))));
    }
    drop(writer);
    assert_eq!(open(&log).head(), head_of(&samples(0..2)));
}

#[test]
fn reading_creates_nothing_and_ignores_other_files() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().join("log");
    let log = Log::on_disk(&root);
    assert!(matches!(log.streams(), Err(Error::NoLog { path }) if path.ends_with("log")));
    assert!(matches!(log.verify(&name()), Err(Error::NoLog { .. })));
    assert!(!root.exists());

    append_each(&mut open(&log), 0..2);
    fs::create_dir(root.join("index")).unwrap();
    fs::write(root.join(format!("{ID}.zip")), "").unwrap();
    fs::write(root.join(format!("{ID}/1.seg")), "").unwrap();
    assert_eq!(log.streams().unwrap(), [name()]);
    assert_eq!(log.verify(&name()).unwrap().commits, 2);
    assert_eq!(commits(&log), samples(0..2));
    assert_eq!(fs::read_dir(&root).unwrap().count(), 3);
}

#[test]
fn a_crash_between_the_two_steps_of_replacing_a_segment_loses_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let log = Log::on_disk(directory.path());
    append_each(&mut open(&log), 0..2);
    let segment = directory.path().join(format!("{ID}/{:020}.seg", 1));
    fs::rename(&segment, segment.with_extension("seg.replaced")).unwrap();
    assert_eq!(log.verify(&name()).unwrap().commits, 2);
    append_each(&mut open(&log), 2..4);
    assert_eq!(commits(&log), samples(0..4));
}

#[test]
fn readers_that_stall_stop_neither_a_restart_nor_a_close() {
    let directory = tempfile::tempdir().unwrap();
    let log = Log::on_disk(directory.path());
    let mut stalled = Vec::new();
    for index in 0..3 {
        append_each(&mut open(&log), index..index + 1);
        stalled.push(log.reader(&name(), 1).unwrap());
    }
    open(&log).close_segment().unwrap();
    for reader in &mut stalled {
        assert_eq!(only_commits(drain(reader).unwrap()), samples(0..3));
    }
}

#[test]
fn an_abandoned_import_leaves_no_file() {
    let directory = tempfile::tempdir().unwrap();
    let log = Log::on_disk(directory.path());
    let stage = || {
        let mut writer = log.staged_writer(ID, WriterOptions::default()).unwrap();
        append_each(&mut writer, 0..3);
        writer
    };
    drop(stage());
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
    assert_eq!(stage().install().unwrap(), Installed::New);
    assert_eq!(stage().install().unwrap(), Installed::Already);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    assert_eq!(commits(&log), samples(0..3));
}

#[test]
fn a_reader_and_verify_run_beside_a_writer_in_another_thread() {
    let directory = tempfile::tempdir().unwrap();
    let log = Log::on_disk(directory.path());
    let options = WriterOptions { segment_bytes: 1000, ..WriterOptions::default() };
    let (mut writer, _) = log.writer(&name(), options).unwrap();
    let mut reader = log.reader(&name(), 1).unwrap();
    let mut seen = Vec::new();
    std::thread::scope(|scope| {
        let writing = scope.spawn(move || {
            for index in 0..200 {
                append_each(&mut writer, index..index + 1);
                writer.close_if_full().unwrap();
            }
        });
        while !writing.is_finished() {
            seen.extend(drain(&mut reader).unwrap());
            assert!(log.verify(&name()).unwrap().head.seq >= reader.head().seq);
        }
    });
    seen.extend(drain(&mut reader).unwrap());
    assert_eq!(seen, entries(&log, 1).unwrap());
    assert!(seen.len() > 210, "many segments were closed");
    assert_eq!(only_commits(seen), samples(0..200));
}

#[test]
fn a_stream_is_seen_to_be_locked_for_as_long_as_its_writer_lives() {
    let directory = tempfile::tempdir().unwrap();
    let disk = Disk::new(directory.path());
    let writer = open(&Log::on_disk(directory.path()));
    assert_eq!(disk.locked_streams(), [name()]);
    drop(writer);
    // As a process that was killed leaves it.
    fs::write(directory.path().join(format!(".{ID}.lock")), "").unwrap();
    assert_eq!(disk.locked_streams(), []);
}

#[test]
#[cfg_attr(not(windows), ignore = "only Windows lets a reader forbid a rename")]
fn a_scanner_that_holds_a_segment_only_delays_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let log = Log::on_disk(directory.path());
    append_each(&mut open(&log), 0..2);
    let mut options = fs::File::options();
    // Others may read and write it, and not move or remove it.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0b11);
    let segment = directory.path().join(format!("{ID}/{:020}.seg", 1));
    let scanned = options.read(true).open(segment).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(300));
            drop(scanned);
        });
        append_each(&mut open(&log), 2..4);
    });
    assert_eq!(commits(&log), samples(0..4));
}
