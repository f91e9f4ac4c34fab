//! Segment files, to the reader, `verify` and recovery; or one commit, to the record decoder.
#![no_main]

use std::sync::Arc;

use rickbrain_events::{Decoder, Encoder, Record, Role, StreamId};
use rickbrain_fuzz::{join, pieces, sow};
use rickbrain_journal::{
    Commit, Error, Head, Log, MemoryStorage, RecordWriter, Seal, SigningKey, Storage, WriterOptions,
};

/// That of the stored log in `schemas`, which holds every kind of event.
const STREAM: StreamId = StreamId::new(Role::Muscle, 0x0123_4567_89ab_cdef);
const HEADER_BYTES: usize = 64;
const BLOCK_HEADER_BYTES: usize = 65;

const ONE_COMMIT: u8 = 0;
const MENDED_FILES: u8 = 1;
const FILES: u8 = 2;

libfuzzer_sys::fuzz_target!(init: sow("segments", seeds()), |input: &[u8]| {
    match input {
        [ONE_COMMIT, payload @ ..] => decode(payload),
        [choice @ (MENDED_FILES | FILES), files @ ..] => read(&store(files, *choice)),
        _ => {}
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let stored = Log::on_disk(concat!(env!("CARGO_MANIFEST_DIR"), "/../schemas/fixtures/v2"));
    let records: Vec<_> = stored.records(&STREAM.into(), 1).unwrap().map(Result::unwrap).collect();
    let mut seeds: Vec<_> = records.chunks(3).map(|few| join(ONE_COMMIT, &[encode(few)])).collect();
    for key in [None, Some(SigningKey::from_bytes(&[7; 32]))] {
        for count in [0, 2, 5, 20] {
            let files = write(&records[..count], key.clone());
            let mended = store(&join(0, &files)[1..], MENDED_FILES);
            assert_eq!(mended.verify(&STREAM.into()).unwrap().records, count as u64);
            seeds.extend([MENDED_FILES, FILES].map(|choice| join(choice, &files)));
        }
    }
    seeds
}

fn write(records: &[Record], key: Option<SigningKey>) -> Vec<Vec<u8>> {
    let storage = MemoryStorage::new(0);
    let options = WriterOptions { key, segment_bytes: 400 };
    let (writer, _) = Log::new(Arc::new(storage.clone())).writer(&STREAM.into(), options).unwrap();
    let mut writer = RecordWriter::new(writer);
    for commit in records.chunks(2) {
        writer.close_if_full().unwrap();
        writer.push(commit);
        writer.commit().unwrap();
    }
    let listed = storage.list(&STREAM.to_string()).unwrap();
    let mut names: Vec<_> = listed.into_iter().map(|file| file.name).collect();
    names.sort();
    names.iter().map(|name| storage.read(&format!("{STREAM}/{name}")).unwrap()).collect()
}

fn encode(records: &[Record]) -> Vec<u8> {
    let mut encoder = Encoder::default();
    records.iter().for_each(|record| encoder.push(record));
    encoder.payload().to_vec()
}

fn records_in(payload: &[u8]) -> Vec<Record> {
    let mut decoder = Decoder::new(STREAM);
    decoder.load(1_000, payload);
    std::iter::from_fn(|| decoder.next_record().ok()).collect()
}

/// Whatever is read as a record can be shown, and stored again.
fn decode(payload: &[u8]) {
    let records = records_in(payload);
    for record in &records {
        serde_json::to_string(&record.view()).unwrap();
    }
    let stored = encode(&records);
    assert_eq!(encode(&records_in(&stored)), stored);
}

fn store(files: &[u8], choice: u8) -> Log {
    let storage = MemoryStorage::new(0);
    storage.create_directory("").unwrap();
    storage.create_directory(&STREAM.to_string()).unwrap();
    let mut head = Head::genesis(STREAM);
    for file in pieces(files) {
        let mut file = file.to_vec();
        if choice == MENDED_FILES {
            mend(&mut file, &mut head);
        }
        let first_seq = file.get(20..28).map_or(1, number);
        storage.create(&format!("{STREAM}/{first_seq:020}.seg")).unwrap().append(&file).unwrap();
    }
    Log::new(Arc::new(storage))
}

/// A stream that verifies is read to the same head, and recovery keeps all of it.
fn read(log: &Log) {
    let name = STREAM.into();
    let walk = |from_seq| -> Result<Head, Error> {
        let mut reader = log.reader(&name, from_seq)?;
        while reader.next_entry()?.is_some() {}
        Ok(reader.head())
    };
    let verified = log.verify(&name).map(|found| found.head);
    let read = [1, 4, u64::MAX].map(|from_seq| walk(from_seq).ok());
    let _ = log.records(&name, 1).map(|records| records.map_while(Result::ok).count());
    let recovered = log.writer(&name, WriterOptions::default());
    let Ok(head) = verified else { return };
    assert_eq!(read, [Some(head); 3]);
    let (mut writer, _) = recovered.unwrap();
    assert_eq!(writer.head(), head);
    let next = writer.append(&[Commit { records: 1, payload: b"next" }]).unwrap();
    assert_eq!(log.verify(&name).unwrap().head, next);
}

/// Sets every hash and checksum as a forger would. `schemas/segments.md` gives the offsets.
fn mend(file: &mut [u8], head: &mut Head) -> Option<()> {
    let header = file.get_mut(..HEADER_BYTES)?;
    header[28..60].copy_from_slice(head.hash.as_bytes());
    set_checksum(&[], header);
    let mut offset = HEADER_BYTES;
    while *file.get(offset)? == b'B' {
        let (header, rest) = file[offset..].split_at_mut_checked(BLOCK_HEADER_BYTES)?;
        let body = rest.get(..number(&header[17..21]) as usize);
        if let Some(body) = body {
            let unpacked = zstd::bulk::decompress(body, 1 << 16);
            *head = chain(*head, unpacked.as_deref().unwrap_or(body));
            header[25..57].copy_from_slice(head.hash.as_bytes());
            header[57..61].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        }
        set_checksum(&[STREAM.bits(), offset as u64].map(u64::to_le_bytes).concat(), header);
        offset += BLOCK_HEADER_BYTES + body?.len();
    }
    let seal = file.get_mut(offset..offset + Seal::BYTES)?;
    seal[10..42].copy_from_slice(head.hash.as_bytes());
    set_checksum(&[], seal);
    Some(())
}

fn chain(mut head: Head, mut commits: &[u8]) -> Head {
    while let Some((records, bytes)) = varint(&mut commits).zip(varint(&mut commits))
        && let Some(payload) = commits.split_off(..bytes as usize)
    {
        head = head.after(Commit { records, payload });
    }
    head
}

fn varint(bytes: &mut &[u8]) -> Option<u32> {
    let last = bytes.iter().position(|&byte| byte < 0x80)?;
    Some(bytes.split_off(..=last)?.iter().rfold(0, |sum, &byte| sum << 7 | u32::from(byte & 0x7f)))
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

fn set_checksum(salt: &[u8], bytes: &mut [u8]) {
    let (fields, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(&[salt, fields].concat()).to_le_bytes();
}
