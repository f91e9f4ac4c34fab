//! The live muscle on a disk in memory, with nobody to answer it.
#![cfg(test)]

mod letters;
mod partner;
mod receipts;

use std::sync::Arc;

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_journal::{Backlog, Log, MemoryStorage, SigningKey, StreamName};
use rickbrain_muscle::{Effect, MuscleHost, Reply, Request, RequestId};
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

#[test]
fn the_days_seal_its_snapshot_and_the_witness_are_left_to_chores() {
    let backlog = Backlog::default();
    let log = empty_log().with_chores(backlog.chores());
    let mut host = started(&log);
    let kept = |host: &MuscleHost| {
        let has = |path| log.storage().list(path).is_ok_and(|files| !files.is_empty());
        let has_witness = log.storage().open("witness.json").is_ok();
        (host.node().tip().sealed_seq > 0, has("snapshots"), has_witness)
    };
    host.turn(Now { at: NOON + Span::days(1), wall: START.wall + Span::days(1) }).unwrap();
    host.upkeep().unwrap();
    assert_eq!((kept(&host), backlog.work_off()), ((false, false, false), 3));
    host.upkeep().unwrap();
    assert_eq!(kept(&host), (true, true, true));
}

#[test]
fn a_price_that_waits_for_its_commit_does_not_put_off_the_days_seal() {
    let mut host = started(&empty_log());
    let now = Now { at: NOON + Span::days(1), wall: START.wall + Span::days(1) };
    host.turn(now).unwrap();
    let (symbol, bid) = (Symbol::literal("BTCUSD"), Price::new(60_000, 0));
    host.input(now.at, Event::Tick(Tick { symbol, time: now.at, bid, ask: bid })).unwrap();
    host.commit(now).unwrap();
    let last_seq = host.node().engine().last().seq;
    assert!(host.node().tip().head.seq < last_seq);
    host.upkeep().unwrap();
    assert_eq!(host.node().tip().sealed_seq, last_seq);
}

#[test]
fn a_heartbeat_that_changes_with_each_of_500_symbols_is_heard_and_seldom_recorded() {
    let mut host = started(&empty_log());
    let (strategy, config_hash) = (Strategy::literal("outside"), host.bridge().config().hash());
    let (mut recorded, mut now) = (0, START);
    for count in 0..500 {
        let states = (0..count).map(|number| (format!("S{number}").parse().unwrap(), State::Long));
        let heartbeat = Heartbeat { strategy, config_hash, states: states.collect() };
        now = Now { at: now.at + Span::from_millis(100), wall: now.wall + Span::from_millis(100) };
        host.ask(RequestId(count), Request::Ping(heartbeat), now).unwrap();
        host.turn(now).unwrap();
        while let Some(effect) = host.next_effect() {
            match effect {
                Effect::Reply(_, reply) => assert_eq!(reply, Reply::Done),
                Effect::Recorded(Record { event: Event::Heartbeat(_), .. }) => recorded += 1,
                _ => {}
            }
        }
    }
    assert_eq!((recorded, host.bridge().is_suspended(strategy)), (30, false));
}
