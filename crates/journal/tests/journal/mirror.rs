//! A mirror holds the same commits, hashes and signatures as its source.

use rickbrain_journal::{Backlog, Error, Seal};

use crate::support::*;

fn seals(seen: Vec<Seen>) -> Vec<Seal> {
    seen.into_iter()
        .filter_map(|seen| if let Seen::Seal(s) = seen { Some(s) } else { None })
        .collect()
}

#[test]
fn a_mirror_that_resumes_after_every_commit_gets_the_same_bytes() {
    let (source_storage, source) = small_log();
    let (storage, mirror) = memory(0);
    for _ in 0..9 {
        let mut writer = open(&mirror);
        for seen in entries(&source, writer.head().seq + 1).unwrap() {
            match seen {
                Seen::Seal(seal) => {
                    writer.close_with(Seal::from_bytes(&seal.to_bytes()).unwrap()).unwrap();
                }
                Seen::Commit(_, commit) => {
                    append(&mut writer, &[commit]).unwrap();
                    break;
                }
            }
        }
        storage.power_loss();
    }
    assert_eq!(files(&storage), files(&source_storage));
}

#[test]
fn seals_may_come_late_and_twice() {
    let (source_storage, source) = small_log();
    let seals = seals(entries(&source, 1).unwrap());
    let (storage, mirror) = memory(0);
    let mut writer = open(&mirror);
    append(&mut writer, &samples(0..8)).unwrap();
    let mut reader = mirror.reader(&name(), 1).unwrap();
    assert_eq!(drain(&mut reader).unwrap().len(), 8);

    for index in [0, 0, 1, 0, 1] {
        writer.close_with(seals[index]).unwrap();
    }
    append_each(&mut writer, 8..9);
    assert_eq!(files(&storage)[..2], files(&source_storage)[..2]);
    assert_eq!(entries(&mirror, 1).unwrap(), entries(&source, 1).unwrap());
    let since = [Seen::Seal(seals[0]), Seen::Seal(seals[1]), Seen::Commit(16, sample(8))];
    assert_eq!(drain(&mut reader).unwrap(), since);
}

#[test]
fn a_close_that_is_left_to_a_chore_holds_up_no_commit_and_gives_the_same_bytes() {
    let (source_storage, source) = small_log();
    let seal = seals(entries(&source, 1).unwrap())[0];
    let (backlog, (storage, mirror)) = (Backlog::default(), memory(0));
    let mut writer = open(&mirror.clone().with_chores(backlog.chores()));
    append_each(&mut writer, 0..5);
    let before = storage.operations();
    writer.begin_close_with(seal).unwrap();
    writer.end_close_if_ready().unwrap();
    assert_eq!((storage.operations(), writer.sealed_seq()), (before, 0));

    append_each(&mut writer, 5..6);
    backlog.work_off();
    append_each(&mut writer, 6..7);
    writer.end_close_if_ready().unwrap();
    assert_eq!(writer.sealed_seq(), seal.head().seq);
    assert_eq!(
        (&files(&storage)[0], commits(&mirror)),
        (&files(&source_storage)[0], samples(0..7))
    );
}

#[test]
fn a_wrong_seal_is_refused_and_the_mirror_goes_on() {
    let seals = seals(entries(&small_log().1, 1).unwrap());
    let (_, mirror) = memory(0);
    let mut writer = open(&mirror);
    let mismatch = |result| matches!(result, Err(Error::SealMismatch { .. }));
    assert!(mismatch(writer.close_with(seals[0])), "ahead of the mirror");
    append(&mut writer, &[(6, b"a fork".to_vec())]).unwrap();
    assert!(mismatch(writer.close_with(seals[0])), "another hash");
    writer.close_segment().unwrap();
    assert!(mismatch(writer.close_with(seals[0])), "another hash, already closed");
    append(&mut writer, &[(9, Vec::new())]).unwrap();
    assert!(mismatch(writer.close_with(seals[1])), "inside a commit");

    let mut forged = seals[1].to_bytes();
    forged[2..10].copy_from_slice(&writer.head().seq.to_le_bytes());
    forged[10..42].copy_from_slice(writer.head().hash.as_bytes());
    assert_eq!(Seal::from_bytes(&forged), None);
    fix_checksum(&[], &mut forged);
    let refused = writer.close_with(Seal::from_bytes(&forged).unwrap());
    assert!(matches!(refused, Err(Error::SealForged { seq: 15, .. })));

    append_each(&mut writer, 0..1);
    assert_eq!(mirror.verify(&name()).unwrap().closed_segments, 1);
}
