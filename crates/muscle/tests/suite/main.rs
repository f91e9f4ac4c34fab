//! The live muscle on a disk in memory, with nobody to answer it.
#![cfg(test)]

mod receipts;

use std::sync::Arc;

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_journal::{Log, MemoryStorage, SigningKey, StreamName};
use rickbrain_muscle::{Effect, MuscleHost, Request, RequestId};
use rickbrain_node::snapshot::Build;
use rickbrain_node::{Now, Setup};

const NOON: Timestamp = Timestamp::from_millis(1_893_499_200_000);
const START: Now = Now { at: NOON, wall: Timestamp::EPOCH };

fn started(log: &Log) -> MuscleHost {
    started_with(log, &Preset::DEFAULT.text(), 1, START)
}

fn started_with(log: &Log, config: &ConfigText, nonce: u64, now: Now) -> MuscleHost {
    let setup = Setup {
        log: log.clone(),
        key: SigningKey::from_bytes(&[1; 32]),
        config: Config::parse(config).unwrap(),
        version: String::new(),
        build: Build(1),
        nonce,
        shares_log: false,
        is_paired: false,
        segment_bytes: 1 << 20,
    };
    let mut host = MuscleHost::open(setup, false, now.wall).unwrap();
    host.start(now, now.at, "a test").unwrap();
    host.turn(now).unwrap();
    host
}

fn empty_log() -> Log {
    Log::new(Arc::new(MemoryStorage::new(1)))
}

#[test]
fn timers_go_on_when_the_clock_is_set_back_and_then_rejoin_it() {
    let mut host = started(&empty_log());
    let mut last_query_after = |minutes: std::ops::Range<u32>| {
        for elapsed in minutes.map(Span::minutes) {
            let now = Now { at: NOON - Span::hours(1) + elapsed, wall: START.wall + elapsed };
            host.turn(now).unwrap();
        }
        let times = std::iter::from_fn(|| host.next_effect()).filter_map(|effect| match effect {
            Effect::Recorded(Record { at, event: Event::BrokerQueried(_), .. }) => Some(at),
            _ => None,
        });
        times.last().unwrap() - NOON
    };
    let behind = last_query_after(0..41);
    assert!((Span::minutes(10)..=Span::minutes(20)).contains(&behind), "{behind}");
    let rejoined = last_query_after(41..181);
    assert!((Span::minutes(110)..=Span::minutes(120)).contains(&rejoined), "{rejoined}");
}

#[test]
fn a_flatten_on_a_fork_stays_a_flatten() {
    for (command, flattens) in [(Command::Flatten, true), (Command::Halt, false)] {
        let log = empty_log();
        let mut host = started(&log);
        let order = Commanded { command, by: Strategy::literal("owner"), reason: String::new() };
        host.ask(RequestId(1), Request::Command(order), START).unwrap();
        host.turn(START).unwrap();
        let stream = host.node().tip().stream;
        drop(host);
        log.rename_stream(&stream.into(), &StreamName::branch_of(stream, "fork-a").unwrap())
            .unwrap();

        let host = started(&log);
        assert_eq!(host.bridge().halts().collect::<Vec<_>>(), [HaltKind::Operator]);
        assert_eq!(host.bridge().is_flattening(), flattens);
    }
}

#[test]
fn a_stored_witness_gives_a_blank_log_its_halts_its_peak_and_its_account() {
    let log = empty_log();
    let stored = include_bytes!("../../fixtures/v2/witness.json");
    log.storage().create("witness.json").unwrap().append(stored).unwrap();
    let host = started(&log);
    let Checkpoint { halts, peak, account, .. } = host.bridge().checkpoint();
    assert_eq!(
        (halts, peak),
        (vec![HaltKind::Overall, HaltKind::Operator], Money::new(104_000, 0))
    );
    assert!(host.bridge().is_flattening() && host.is_admitted(&account.unwrap()));
    // The loss is told once.
    drop(host);
    let mut again = started(&log);
    let mut effects = std::iter::from_fn(|| again.next_effect());
    assert!(!effects.any(|effect| matches!(
        effect,
        Effect::Recorded(Record { event: Event::Inherited(_), .. })
    )));
}
