//! A small stored log for each version of the format. Every build must read them all alike.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_journal::{Log, MemoryStorage, RecordWriter, WriterOptions};
use serde_json::Value;

use crate::released::may_rewrite_current;
use crate::{HOW_TO_UPDATE, examples, path};

const STREAM: StreamId = StreamId::new(Role::Muscle, 0x0123_4567_89ab_cdef);

/// Every event, linked in turn in each way that a record can be.
fn records() -> Vec<Record> {
    let peer = RecordId { stream: StreamId::new(Role::Brain, 7), seq: 300 };
    let mut records: Vec<Record> = Vec::new();
    for (seq, event) in (1..).zip(examples::events()) {
        let at = Timestamp::from_millis(1_740_839_400_000 + 250 * seq as i64);
        let root = Record::root(RecordId { stream: STREAM, seq }, at, event);
        let (origin, cause) = match seq % 4 {
            2 => (Origin::Decided, records.last().map(Record::as_cause)),
            3 => (Origin::Peer, Some(Cause { record: peer, trace: TraceId::rooted_at(peer) })),
            0 => (Origin::Input, records.first().map(Record::as_cause)),
            _ => (Origin::Input, None),
        };
        let trace = cause.map_or(root.trace, |cause| cause.trace);
        records.push(Record { origin, cause: cause.map(|cause| cause.record), trace, ..root });
    }
    records
}

/// A closed segment, and an open one.
fn write(log: &Log, records: &[Record]) {
    let (closed, open) = records.split_at(records.len() - 3);
    let (writer, _) = log.writer(&STREAM.into(), WriterOptions::default()).unwrap();
    let mut writer = RecordWriter::new(writer);
    writer.push(closed);
    let mut writer = RecordWriter::new(writer.finish().unwrap());
    writer.push(open);
    writer.commit().unwrap();
}

fn read(log: &Log) -> Result<Vec<Record>, rickbrain_journal::Error> {
    log.verify(&STREAM.into())?;
    log.records(&STREAM.into(), 1)?.collect()
}

fn json_lines(records: &[Record]) -> String {
    records.iter().map(|record| serde_json::to_string(&record.view()).unwrap() + "\n").collect()
}

fn folder(format: u32) -> PathBuf {
    path(&format!("fixtures/v{format}"))
}

/// A later build may add fields, and must keep every old one.
fn keeps(is: &Value, was: &Value) -> bool {
    match was {
        Value::Object(old) => {
            old.iter().all(|(key, was)| is.get(key).is_some_and(|is| keeps(is, was)))
        }
        Value::Array(old) => is.as_array().is_some_and(|new| {
            new.len() == old.len() && new.iter().zip(old).all(|(is, was)| keeps(is, was))
        }),
        _ => is == was,
    }
}

#[test]
fn every_released_format_reads_with_all_its_old_fields() {
    for format in 1..LOG_FORMAT {
        let found = json_lines(&read(&Log::on_disk(folder(format))).unwrap());
        let expected = fs::read_to_string(folder(format).join("records.jsonl")).unwrap();
        assert_eq!(found.lines().count(), expected.lines().count());
        for (is, was) in found.lines().zip(expected.lines()) {
            let [new, old] = [is, was].map(|line| serde_json::from_str(line).unwrap());
            assert!(keeps(&new, &old), "format {format} needs an upcast:\n{was}\n{is}");
        }
    }
}

#[test]
fn format_1_is_upcast_to_what_its_build_did() {
    let events: Vec<_> =
        read(&Log::on_disk(folder(1))).unwrap().into_iter().map(|one| one.event).collect();
    assert!(matches!(events[0], Event::Started(Started { rules_revision: RulesRevision(1), .. })));
    assert!(
        events
            .iter()
            .any(|one| matches!(one, Event::ConfigLoaded(ConfigLoaded { resolved: None, .. })))
    );
}

/// The path of every key but a symbol's name, since a new symbol is no new format.
fn config_keys(loaded: &ConfigLoaded) -> BTreeSet<String> {
    fn paths(value: &Value, above: &str) -> Vec<String> {
        let below = |(key, value): (&String, &Value)| {
            let key = if above == ".compliance.symbols" { "*" } else { key };
            let path = format!("{above}.{key}");
            [paths(value, &path), vec![path]].concat()
        };
        value.as_object().into_iter().flatten().flat_map(below).collect()
    }
    let resolved = serde_json::from_str(loaded.resolved.as_ref().unwrap()).unwrap();
    paths(&resolved, "").into_iter().collect()
}

#[test]
fn the_newest_fixture_is_what_this_build_writes() {
    let (records, current) = (records(), folder(LOG_FORMAT));
    let config = Config::parse(&Preset::DEFAULT.text()).unwrap().record();
    if may_rewrite_current() {
        // There is none to remove when a format is new.
        let _ = fs::remove_dir_all(&current);
        write(&Log::on_disk(&current), &records);

        fs::write(current.join("records.jsonl"), json_lines(&records)).unwrap();
        fs::write(current.join("config.json"), serde_json::to_string(&config).unwrap()).unwrap();
    }
    let stale = format!("this build does not write format {LOG_FORMAT}; {HOW_TO_UPDATE}");
    let fresh = Log::new(std::sync::Arc::new(MemoryStorage::new(0)));
    write(&fresh, &records);
    assert_eq!(read(&fresh).unwrap(), records);
    // The chain covers every byte of every record, and not how zstd happened to pack them.
    let [ours, stored] = [fresh, Log::on_disk(&current)].map(|log| log.head(&STREAM.into()).ok());
    assert_eq!(ours, stored, "{stale}");
    assert!(
        fs::read_to_string(current.join("records.jsonl")).unwrap() == json_lines(&records),
        "{stale}"
    );

    // An older build refuses a config with a key that it does not know.
    let stored = |format| {
        let text = fs::read_to_string(folder(format).join("config.json")).unwrap();
        serde_json::from_str::<ConfigLoaded>(&text).unwrap()
    };
    assert_eq!(config_keys(&config), config_keys(&stored(LOG_FORMAT)), "{stale}");
    (2..=LOG_FORMAT).for_each(|format| drop(Config::recorded(&stored(format)).unwrap()));
}

#[test]
fn the_examples_hold_every_kind() {
    let mut names: Vec<_> = examples::events().iter().map(Event::name).collect();
    names.dedup();
    assert_eq!(names, Event::NAMES);
}

#[test]
fn no_cut_or_changed_byte_of_any_kind_panics_the_decoder() {
    let mut decoder = Decoder::new(STREAM);
    let mut decodes = |payload: &[u8]| {
        decoder.load(1_000, payload);
        decoder.next_record().map(|record| json_lines(&[record])).is_ok()
    };
    for record in records() {
        let mut encoder = Encoder::default();
        encoder.push(&record);
        let whole = encoder.payload();
        assert!(decodes(whole));
        for index in 0..whole.len() {
            assert!(!decodes(&whole[..index]), "{record:?} cut at {index}");
            for byte in [0x00, 0x7f, 0xfd, 0xff] {
                decodes(&[&whole[..index], &[byte], &whole[index + 1..]].concat());
            }
        }
    }
}
