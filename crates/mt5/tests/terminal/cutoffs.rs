//! The firm's bans on news and weekends, while the muscle is silent.

use rickbrain_events::*;

use crate::rig::*;

const RELEASE: &str = "2026-01-13T11:00:00Z";

/// The blackout is from 10:45 to 11:15, and the muscle would have closed at 10:35.
fn abandoned_before_news(habits: Habits, rules: &[&str]) -> Rig {
    let rig = Rig::new(habits, TUESDAY).with_rules(rules);
    abandoned(rig.with(format!("release {} USD high CPI", at(RELEASE).millis())))
}

fn abandoned(rig: Rig) -> Rig {
    let mut rig = rig.started();
    rig.buy();
    rig.run(Span::seconds(5));
    rig.kill_muscle();
    rig
}

fn stop_terminal_until(rig: &mut Rig, time: &str) {
    rig.tell("kill");
    rig.run_until(at(time));
    rig.start_expert();
}

#[track_caller]
fn assert_closes_at(rig: &mut Rig, time: &str) {
    rig.run_until(at(time) - Span::seconds(10));
    assert_eq!(rig.truth().positions.len(), 1);
    rig.run(Span::seconds(25));
    assert_eq!(rig.truth().positions.len(), 0);
}

scenarios! {
    fn it_is_flat_for_forbidden_news_by_what_is_on_its_disk(habits) {
        let mut rig = abandoned_before_news(habits, &["news_trading_forbidden: true"]);
        let written = std::fs::read_to_string(rig.terminal.file("5001-cutoffs.txt")).unwrap();
        assert_eq!(written, include_str!("../../fixtures/v2/5001-cutoffs.txt"));
        stop_terminal_until(&mut rig, "2026-01-13T10:10:00Z");
        assert_closes_at(&mut rig, "2026-01-13T10:35:00Z");
        rig.start_muscle();
        rig.run(Span::minutes(2));
        assert_eq!(rig.exits(), [ExitReason::PanicClose]);
    }

    fn of_two_trades_on_a_symbol_the_earlier_cutoff_counts(habits) {
        let mut rig = Rig::ready(habits);
        rig.buy();
        let [later, earlier] = ["12:40", "12:20"].map(|time| at(&format!("2026-01-13T{time}:00Z")).millis() / 1_000);
        rig.port.write_raw(format!("CUTOFFS;BTCUSD {later};BTCUSD {earlier}\n").as_bytes());
        rig.run(Span::seconds(5));
        rig.kill_muscle();
        assert_closes_at(&mut rig, "2026-01-13T10:20:00Z");
    }

    fn it_holds_through_news_that_is_allowed(habits) {
        let mut rig = abandoned_before_news(habits, &["before_news: hold"]);
        rig.run_until(at("2026-01-13T11:30:00Z"));
        assert_eq!(rig.truth().positions.len(), 1);
    }

    fn a_panic_close_waits_for_the_end_of_a_ban(habits) {
        let rules = ["news_trading_forbidden: true", "suspend_panic_close_minutes: 55"];
        let mut rig = abandoned_before_news(habits, &rules);
        stop_terminal_until(&mut rig, "2026-01-13T10:50:00Z");
        assert_closes_at(&mut rig, "2026-01-13T11:15:00Z");
    }

    fn the_kill_level_outranks_a_ban(habits) {
        let mut rig = abandoned_before_news(habits, &["news_trading_forbidden: true"]);
        stop_terminal_until(&mut rig, "2026-01-13T10:50:00Z");
        rig.tell("open BTCUSD buy 20 0 0 by hand");
        rig.run(Span::seconds(20));
        assert_eq!(rig.truth().positions.len(), 2);
        rig.quote(49_780.0);
        rig.run(Span::seconds(5));
        let truth = rig.truth();
        assert!(truth.positions.is_empty() && truth.balance > dollars(94_000));
    }

    fn it_is_flat_for_a_forbidden_weekend(habits) {
        let rules = ["close_on_friday_eod: true", "friday_close_time_utc: \"20:00\"", "no_entry_before_break_min: 0"];
        let mut rig = abandoned(Rig::new(habits, "2026-01-16T19:00:10Z").with_rules(&rules));
        assert_closes_at(&mut rig, "2026-01-16T19:50:00Z");
    }
}
