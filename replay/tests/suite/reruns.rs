//! A recording traded again: as it was, with another config, and against what really happened.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rickbrain_config::Config;
use rickbrain_events::*;
use rickbrain_journal::{Log, MemoryStorage, RecordWriter, WriterOptions};
use rickbrain_market_data::Source;
use rickbrain_replay::{
    Backtest, Beliefs, Blame, Comparison, Error, Rerun, RunOutcome, replay_period,
};

use crate::support::*;

const ALWAYS: Range<Timestamp> = Timestamp::EPOCH..Timestamp::NEVER;

static RECORDS: LazyLock<Vec<Record>> = LazyLock::new(|| run(on_btc_bars()));
static LOG: LazyLock<Log> = LazyLock::new(|| store(&RECORDS));

fn first(name: &'static str) -> &'static Record {
    of_type(&RECORDS, name).next().unwrap()
}

fn decided(course: &RunOutcome) -> String {
    course.history.summary().decisions_hash
}

fn with_less_risk() -> Config {
    let mut text = config().text().clone();
    let lines = text.compliance.lines().filter(|line| !line.starts_with("risk_per_trade_pct"));
    text.compliance = lines.chain(["risk_per_trade_pct: 0.002"]).collect::<Vec<_>>().join("\n");
    Config::parse(&text).unwrap()
}

#[test]
fn with_its_own_config_a_run_comes_out_the_same_from_any_takeover() {
    let on_ticks =
        store(&run(Backtest::new(config(), vec![Source::of_ticks(ticks(BTC)).unwrap()])));
    let in_a_trade = first("position_opened").at.floor_to(Span::hours(1)) + Span::hours(1);
    for log in [&LOG, &on_ticks] {
        for from in [Timestamp::EPOCH, START + Span::days(2), in_a_trade] {
            let rerun = Rerun::survey(log, from..Timestamp::NEVER).unwrap();
            let again = rerun.simulate(None).unwrap();
            assert!(!again.history.trades().is_empty());
            assert_eq!(decided(&again), decided(&rerun.recorded), "from {from}");
            assert_eq!(again.equity, rerun.recorded.equity, "from {from}");
        }
    }
}

#[test]
fn a_what_if_is_the_backtest_with_that_config() {
    let other = Backtest::new(with_less_risk(), vec![Source::of_bars(bars(BTC)).unwrap()]);
    let other = store(&run(other));
    let expected = Rerun::survey(&other, ALWAYS).unwrap().recorded;

    let rerun = Rerun::survey(&LOG, ALWAYS).unwrap();
    let what_if = rerun.simulate(Some(&with_less_risk())).unwrap();
    assert_eq!((decided(&what_if), what_if.equity), (decided(&expected), expected.equity));
    let shared = rerun.recorded.decisions_shared_with(&what_if);
    assert_eq!(&rerun.recorded.decisions[shared], first("order_requested"));
}

#[test]
fn a_later_takeover_keeps_what_came_before_it() {
    let from = first("position_closed").at + Span::minutes(1);
    let rerun = Rerun::survey(&LOG, from..Timestamp::NEVER).unwrap();
    let what_if = rerun.simulate(Some(&with_less_risk())).unwrap();
    let (recorded, changed) = (rerun.recorded.history.trades(), what_if.history.trades());
    assert_eq!(recorded[0], changed[0]);
    assert!(changed[1].volume < recorded[1].volume);
}

/// Against a recording whose broker or hosts behaved as `alter` has it.
fn compared(alter: impl FnMut(&mut Record)) -> Comparison {
    let mut records = RECORDS.clone();
    records.iter_mut().for_each(alter);
    let log = store(&records);
    let rerun = Rerun::survey(&log, ALWAYS).unwrap();
    let found = Comparison::of(&rerun.recorded, &rerun.simulate(None).unwrap(), Timestamp::EPOCH);
    let explained: Money = found.differences.iter().map(|gap| gap.amount).sum();
    assert_eq!(explained, found.live_profit - found.backtest_profit);
    found
}

fn causes(found: &Comparison) -> Vec<(Blame, Money)> {
    found.differences.iter().map(|gap| (gap.cause, gap.amount)).collect()
}

#[test]
fn a_faithful_recording_differs_in_nothing() {
    let found = compared(|_| {});
    assert!(found.matched_trades >= 2 && found.differences.is_empty());
}

#[test]
fn a_live_account_that_opened_before_its_brain_was_heard_loses_no_trade() {
    let found = compared(|record| {
        if let Event::Started(started) = &mut record.event {
            started.mode = Mode::Live;
        }
    });
    assert!(found.matched_trades >= 2, "{found:?}");
}

#[test]
fn a_dearer_commission_and_a_worse_fill_are_told_apart() {
    let (commission, slippage) = (Money::new(-7, 0), Money::new(-30, 0));
    let (entry, close) = (first("deal").id, first("position_closed").id);
    let found = compared(|record| match &mut record.event {
        Event::Deal(deal) if record.id == entry => deal.commission += commission,
        Event::PositionClosed(closed) if record.id == close => {
            closed.net_profit += commission + slippage;
        }
        _ => {}
    });
    assert_eq!(causes(&found), [(Blame::Fill, slippage), (Blame::Cost, commission)]);
}

#[test]
fn a_missed_trade_is_put_down_to_an_outage_only_if_there_was_one() {
    let opened = first("position_opened");
    let Event::PositionClosed(closed) = first("position_closed").event else { unreachable!() };
    let lost = Event::BrokerLost(BrokerLost { reason: "no connection".to_owned() });
    let before = of_type(&RECORDS, "path_quote").filter(|quote| quote.at < opened.at).last();
    for (instead, cause) in [(Event::TIMER, Blame::Signal), (lost, Blame::Outage)] {
        let found = compared(|record| {
            if record.id == opened.id {
                record.event = Event::TIMER;
            } else if record.id == before.unwrap().id {
                record.event = instead.clone();
            }
        });
        assert_eq!(causes(&found), [(cause, -closed.net_profit)]);
    }
}

#[test]
fn pruned_days_are_not_traded_again() {
    let log = Log::new(Arc::new(MemoryStorage::new(0)));
    let muscle = stream(&LOG, Role::Muscle);
    let mut writer = RecordWriter::new(log.writer(&muscle, WriterOptions::default()).unwrap().0);
    let records: Vec<_> = LOG.records(&muscle, 1).unwrap().map(Result::unwrap).collect();
    for portion in records.chunks(2_000) {
        writer.push(portion);
        writer.commit().unwrap();
        writer.close_segment().unwrap();
    }
    assert!(log.prune_oldest(&muscle, u64::MAX, |_| true).unwrap());
    let Err(Error::Pruned(whole)) = Rerun::survey(&log, ALWAYS) else { panic!("not refused") };
    assert_eq!(whole, records[2_000].at + Span::days(1));
}

#[test]
fn a_day_is_replayed_from_the_state_before_it() {
    let day = first("position_closed").at.floor_to(Span::days(1));
    let period = day..day + Span::days(1);
    let inside = RECORDS.iter().filter(|record| period.contains(&record.at)).count();
    let replayed = replay_period(&LOG, period, None).unwrap();
    assert_eq!((replayed.first_difference, replayed.records), (None, inside as u64));
}

#[test]
fn beliefs_change_at_the_instant_of_the_record() {
    let opened = first("position_opened");
    let held = |time| Beliefs::at(&LOG, time, None).unwrap().muscle().unwrap().positions;
    assert!(held(opened.at - Span::from_millis(1)).is_empty());
    assert_eq!(held(opened.at)[0].trace_id, opened.trace);
    let beliefs = Beliefs::at(&LOG, opened.at, None).unwrap();
    let signal = beliefs.brain().unwrap().symbols[&BTC].last_signal.clone().unwrap();
    let cause = of_type(&RECORDS, "signal").find(|record| record.trace == opened.trace);
    assert_eq!(Event::Signal(signal), cause.unwrap().event);
}
