use super::*;
use crate::archive::samples::{empty, hour, key, write};

/// The second day of a log that has run for three and a half.
fn pack_of(signer: Option<u8>, text: &str) -> Pack {
    let log = empty();
    write(&log, signer.map(key), 0..84, text);
    Pack::cut(&log, Subject::Day(hour(24)), hour(24), hour(47)).unwrap()
}

/// Through the file, whose checksum a forger can always make anew.
fn check(pack: &Pack) -> Result<Vec<Extent>, Error> {
    Pack::read(pack.to_bytes().unwrap().as_slice())?.verify(Trust::Keys(&[(&key(1)).into()]))
}

#[test]
fn a_day_is_vouched_for_from_the_record_before_it_to_its_seal() {
    let pack = pack_of(Some(1), "true");
    let extents = check(&pack).unwrap();
    assert_eq!((extents[0].from, extents[0].through), (hour(23), hour(47)));
    assert_eq!(pack.records().map(Result::unwrap).count(), 25);
}

#[test]
fn any_changed_byte_or_cut_end_fails() {
    let bytes = pack_of(Some(1), "true").to_bytes().unwrap();
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 1;
        assert!(Pack::read(changed.as_slice()).is_err(), "byte {index}");
        assert!(Pack::read(&bytes[..index]).is_err(), "length {index}");
    }
}

#[test]
fn a_record_changed_dropped_or_moved_under_the_true_seal_fails() {
    let edits: [fn(&mut Part); 4] = [
        |part| *part.commits[3].1.last_mut().unwrap() ^= 1,
        |part| drop(part.commits.remove(3)),
        |part| drop(part.commits.pop()),
        |part| part.commits.swap(3, 4),
    ];
    for edit in edits {
        let mut pack = pack_of(Some(1), "true");
        edit(&mut pack.parts[0]);
        assert!(matches!(check(&pack), Err(Error::BadPack(_))));
    }
}

#[test]
fn a_day_that_has_lost_its_morning_fails() {
    let mut pack = pack_of(Some(1), "true");
    let part = &mut pack.parts[0];
    for (records, payload) in part.commits.drain(..5) {
        part.start = part.start.after(Commit { records, payload: &payload });
    }
    assert!(check(&pack).unwrap_err().to_string().contains("cut off"));
}

#[test]
fn a_history_chained_anew_without_the_key_fails() {
    assert!(matches!(check(&pack_of(None, "false")), Err(Error::Unsigned(_))));
    assert!(matches!(check(&pack_of(Some(2), "false")), Err(Error::UnknownSigner { .. })));

    // The forger's head in a seal with the host's key and signature.
    let mut forged = pack_of(Some(2), "false");
    let mut seal = forged.parts[0].seal.to_bytes();
    seal[42..138].copy_from_slice(&pack_of(Some(1), "true").parts[0].seal.to_bytes()[42..138]);
    let checksum = crc32fast::hash(&seal[..138]);
    seal[138..].copy_from_slice(&checksum.to_le_bytes());
    forged.parts[0].seal = Seal::from_bytes(&seal).unwrap();
    assert!(check(&forged).unwrap_err().to_string().contains("signature is false"));
}

#[test]
fn an_unsigned_pack_has_a_chain_and_no_signer() {
    assert_eq!(pack_of(None, "true").verify(Trust::ChainOnly).unwrap()[0].signer, None);
}

#[test]
fn what_is_not_sealed_or_not_there_is_refused() {
    let log = empty();
    write(&log, Some(key(1)), 0..30, "true");
    let cut = |from| Pack::cut(&log, Subject::Day(hour(from)), hour(from), hour(from + 23));
    assert!(matches!(cut(24), Err(Error::NotSealed(_))));
    assert!(matches!(cut(48), Err(Error::NothingToPack { .. })));
}
