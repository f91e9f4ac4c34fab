//! The VIX in a backtest: when it counts, and what its end does.

use rickbrain_events::*;
use rickbrain_replay::{Backtest, Rerun, replay};

use crate::support::*;

fn daily(days: std::ops::Range<i64>) -> Vec<(Timestamp, f64)> {
    days.map(|day| (START + Span::days(1).times(day), 20.0 + day as f64)).collect()
}

fn with_vix(vix: Vec<(Timestamp, f64)>) -> Backtest {
    let mut backtest = on_btc_bars();
    backtest.vix = vix;
    backtest
}

#[test]
fn a_bar_sees_the_last_value_known_before_its_end_and_the_run_replays() {
    let vix = daily(-3..30);
    let records = run(with_vix(vix.clone()));
    let mut seen = Vec::new();
    for record in &records {
        if let Event::Verdict(Verdict { reasoning: Reasoning::Vix(value), .. }) = record.event {
            assert_eq!(value, vix.iter().rfind(|(known, _)| *known < record.at).unwrap().1);
            seen.push(value);
        }
    }
    seen.dedup();
    assert!(seen.len() >= 5 && of_type(&records, "alert").count() == 0, "{seen:?}");

    let log = store(&records);
    assert_eq!(replay(&log).unwrap().first_difference, None);
    for from in [Timestamp::EPOCH, START + Span::hours(100)] {
        let rerun = Rerun::survey(&log, from..Timestamp::NEVER).unwrap();
        let [was, again] = [&rerun.recorded, &rerun.simulate(None).unwrap()]
            .map(|course| course.history.summary().decisions_hash);
        assert_eq!(was, again);
    }
}

#[test]
fn with_context_expired_entries_still_happen_at_a_smaller_size() {
    let entries = |penalty: f64| {
        let mut backtest = with_vix(daily(0..1));
        let change = [("context.expired_confidence".to_owned(), penalty.into())];
        backtest.config = config().with(&change).unwrap();
        let records = run(backtest);
        let mailed = records.iter().filter(|record| record.id.stream.role() == Role::Muscle);
        let expired = Event::Alert(Alert::ContextExpired { feed: ContextFeed::Vix });
        assert_eq!(mailed.filter(|record| record.event == expired).count(), 1);
        let approved = |record: &Record| match &record.event {
            Event::RiskApproved(approved) => Some((record.at, approved.risk_fraction)),
            _ => None,
        };
        records.iter().filter_map(approved).collect::<Vec<_>>()
    };
    let (whole, shrunk) = (entries(1.0), entries(0.8));
    let fresh = whole.partition_point(|&(at, _)| at <= START + Span::days(5) + Span::minutes(15));
    assert!(0 < fresh && fresh < whole.len(), "{whole:?}");
    assert_eq!((&whole[..fresh], whole.len()), (&shrunk[..fresh], shrunk.len()));
    for (whole, shrunk) in whole.into_iter().zip(shrunk).skip(fresh) {
        assert!(whole.0 == shrunk.0 && shrunk.1 < whole.1, "{whole:?} {shrunk:?}");
    }
}
