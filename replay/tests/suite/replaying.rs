//! A log replays as it was recorded, and whatever differs is named.

use std::sync::LazyLock;

use rickbrain_brain::Brain;
use rickbrain_events::engine::{Decisions, Projection};
use rickbrain_events::*;
use rickbrain_market_data::{Source, stored};
use rickbrain_muscle::Muscle;
use rickbrain_replay::{Backtest, Difference, replay, replay_stream};

use crate::support::*;

static RECORDS: LazyLock<Vec<Record>> = LazyLock::new(|| run(on_btc_bars()));

/// A host of another build: it answers some records otherwise.
#[derive(Clone)]
struct Altered<P> {
    host: P,
    /// Changes a record as the host sees it.
    misread: fn(&mut Event),
    ignores: fn(&Event) -> bool,
}

impl<P: Projection> Projection for Altered<P> {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.host.configure(record)
    }

    fn evolve(&mut self, record: &Record) {
        let mut record = record.clone();
        (self.misread)(&mut record.event);
        self.host.evolve(&record);
    }

    fn decide(&self, record: &Record, out: &mut Decisions) {
        if !(self.ignores)(&record.event) {
            self.host.decide(record, out);
        }
    }

    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        self.host.deadline(after)
    }

    fn cause_of(&self, input: &Event) -> Option<Cause> {
        self.host.cause_of(input)
    }
}

fn first_difference(role: Role, host: impl Projection + Clone) -> Difference {
    let log = store(&RECORDS);
    let result = replay_stream(&log, &stream(&log, role), host).unwrap();
    let difference = result.first_difference.unwrap();
    assert_eq!(result.records, difference.place.seq - 1);
    difference
}

#[test]
fn a_run_is_the_same_every_time_and_replays_in_full() {
    assert!(run(on_btc_bars()) == *RECORDS);
    let replayed = replay(&store(&RECORDS)).unwrap();
    assert_eq!(replayed.first_difference, None);
    assert_eq!((replayed.streams, replayed.records), (2, RECORDS.len() as u64));
}

#[test]
fn a_wider_atr_is_named_at_the_first_risk_check() {
    let misread = |event: &mut Event| {
        if let Event::BarClosed(BarClosed { bar, .. }) = event
            && bar.timeframe == Timeframe::H4
        {
            bar.high += Price::new(1, 2);
        }
    };
    let host = Altered { host: Muscle::default(), misread, ignores: |_| false };
    let Difference { place, recorded, replayed } = first_difference(Role::Muscle, host);
    let first = of_type(&RECORDS, "risk_approved").next().unwrap();
    assert_eq!((place, recorded.as_ref()), (first.id, Some(first)));
    assert_eq!(replayed.unwrap().type_name(), "risk_approved");
}

#[test]
fn a_rule_that_decides_less_is_named_at_the_first_record_that_it_omits() {
    let ignores = |event: &Event| matches!(event, Event::Fusion(_));
    let host = Altered { host: Brain::default(), misread: |_| {}, ignores };
    let first = of_type(&RECORDS, "signal").next().unwrap();
    let expected = Difference { place: first.id, recorded: Some(first.clone()), replayed: None };
    assert_eq!(first_difference(Role::Brain, host), expected);
}

#[test]
fn a_rule_that_decides_more_is_named_at_the_first_record_that_it_adds() {
    let misread = |event: &mut Event| {
        if let Event::GateEvaluated(gate) = event {
            gate.agents = Wakefulness::Managing;
        }
    };
    let host = Altered { host: Brain::default(), misread, ignores: |_| false };
    let Difference { place, recorded, replayed } = first_difference(Role::Brain, host);
    let gate = of_type(&RECORDS, "gate_evaluated").next().unwrap();
    assert_eq!((place.seq, recorded), (gate.id.seq + 1, None));
    assert_eq!(replayed.unwrap().type_name(), "verdict");
}

#[test]
fn a_signal_that_the_brain_never_sent_is_named_although_its_chain_is_sound() {
    let mut records = RECORDS.clone();
    let forge = |record: &mut Record| match &mut record.event {
        Event::Signal(signal) if record.origin == Origin::Peer => {
            signal.alias = Some("forged".to_owned());
            Some(record.id)
        }
        _ => None,
    };
    let forged = records.iter_mut().find_map(forge);
    let difference = replay(&store(&records)).unwrap().first_difference;
    assert_eq!(difference.map(|found| found.place), forged);
}

/// The run, as if a build with other rules had made it.
fn by_other_rules() -> Vec<Record> {
    let mut records = RECORDS.clone();
    for record in &mut records {
        if let Event::Started(started) = &mut record.event {
            started.rules_revision = RulesRevision(0);
        }
    }
    records
}

#[test]
fn other_rules_that_decide_alike_are_named_and_nothing_more() {
    let replayed = replay(&store(&by_other_rules())).unwrap();
    assert!(replayed.is_identical());
    assert_eq!(replayed.other_rules.revisions, [RulesRevision(0)].into());
    assert_eq!(replay(&store(&RECORDS)).unwrap().other_rules.revisions, [].into());
}

#[test]
fn across_revisions_each_difference_is_listed_from_the_recorded_state() {
    let log = store(&by_other_rules());
    let ignores = |event: &Event| matches!(event, Event::RiskApproved(_));
    let host = Altered { host: Muscle::default(), misread: |_| {}, ignores };
    let replayed = replay_stream(&log, &stream(&log, Role::Muscle), host).unwrap();
    assert_eq!(replayed.first_difference, None);

    // It would send no entry, nor tell the brain of one. Yet it manages each recorded position alike.
    let is_entry = |record: &&Record| {
        matches!(
            record.event,
            Event::OrderRequested(OrderRequested { action: Action::Buy { .. }, .. })
        )
    };
    let entries: Vec<_> = RECORDS.iter().filter(is_entry).collect();
    let differences = &replayed.other_rules.differences;
    assert_eq!(differences.keys().collect::<Vec<_>>(), [&"order_requested", &"positions_reported"]);
    let found = &differences["order_requested"];
    assert!(entries.len() >= 2 && of_type(&RECORDS, "order_requested").count() > entries.len());
    assert_eq!(found.count, entries.len() as u64);
    for (listed, entry) in found.listed.iter().zip(entries) {
        assert_eq!((listed.recorded.as_ref(), &listed.replayed), (Some(entry), &None));
    }
}

#[test]
fn an_input_that_poses_as_a_copy_is_named() {
    let mut records = RECORDS.clone();
    let bar = records.iter_mut().find(|record| record.type_name() == "bar").unwrap();
    bar.origin = Origin::Peer;
    let place = bar.id;
    assert_eq!(replay(&store(&records)).unwrap().first_difference.unwrap().place, place);
}

#[test]
fn a_forged_copy_fails_under_any_rules() {
    let mut records = by_other_rules();
    let copy = records.iter_mut().find(|record| record.origin == Origin::Peer).unwrap();
    copy.event = Event::FlatConfirmed(FlatConfirmed {});
    assert!(replay(&store(&records)).unwrap().first_difference.is_some());
}

#[test]
fn the_prices_in_a_runs_log_make_the_same_run() {
    let mixed = vec![Source::of_ticks(ticks(BTC)).unwrap(), Source::of_bars(bars(ETH)).unwrap()];
    let first = run(Backtest::new(config(), mixed));
    let again = run(Backtest::new(config(), stored(&store(&first)).unwrap().sources));
    let outline = |records: &[Record]| {
        let action = |record: &Record| match record.event {
            Event::OrderRequested(order) => Some(order.action),
            _ => None,
        };
        records.iter().map(|one| (one.at, one.type_name(), action(one))).collect::<Vec<_>>()
    };
    assert!(of_type(&first, "deal").count() >= 4);
    assert!(outline(&first) == outline(&again));
}
