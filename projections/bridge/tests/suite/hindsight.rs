//! The peak and the midnight of a time that the bridge did not see.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, TOKEN, v};

#[test]
fn without_history_a_missed_midnight_and_peak_are_taken_at_their_worst() {
    let mut rig = Rig::of("the5ers", "drawdown_type: trailing", "2025-01-14T20:00:00Z");
    rig.buy_by_hand(COIN, "2", "1");
    rig.price("10100");
    rig.running = false;
    rig.wait(Span::hours(4));
    rig.start();
    rig.price("10050");
    rig.wait(Span::seconds(5));
    // The best that is known, and two hourly ATRs for four hours.
    rig.assert_floors("96140", "91200");
}

/// One position shows +9,000 and the other -9,000, and equity has never been above 100,000.
fn hedged() -> Rig {
    let mut rig = Rig::with("drawdown_type: trailing\nmax_daily_loss_pct: 0.1");
    rig.warm(TOKEN, "10000", "250", "300");
    [COIN, TOKEN].into_iter().for_each(|symbol| rig.buy_by_hand(symbol, "1", "1"));
    for step in 1..=9 {
        quote(&mut rig, TOKEN, 10_000 - step * 1_000);
        quote(&mut rig, COIN, 10_000 + step * 1_000);
    }
    rig.wait(Span::minutes(6));
    quote_both(&mut rig);
    rig
}

fn quote(rig: &mut Rig, symbol: Symbol, bid: i64) {
    rig.tick(symbol, Price::new(bid, 0), Price::new(bid, 0));
}

fn quote_both(rig: &mut Rig) {
    quote(rig, TOKEN, 1_000);
    quote(rig, COIN, 19_000);
}

fn settled_peaks(mut rig: Rig) -> Vec<Money> {
    quote_both(&mut rig);
    rig.wait(Span::minutes(3));
    assert_eq!((rig.halts(), rig.held().len()), (vec![], 2));
    recorded!(rig, PeakRaised).iter().map(|raised| raised.peak).collect()
}

#[test]
fn a_restart_counts_the_loser_with_the_winner() {
    let mut rig = hedged();
    rig.start();
    assert_eq!(settled_peaks(rig), []);
}

#[test]
fn so_does_a_hole_in_the_history() {
    let mut rig = hedged();
    rig.running = false;
    rig.wait(Span::hours(1));
    rig.start();
    // An hourly ATR for each.
    assert_eq!(settled_peaks(rig), [v("100500")]);
}

#[test]
fn so_does_a_log_that_first_meets_the_account() {
    let mut rig = hedged();
    rig.log.clear();
    rig.start();
    // The winner was alone for its first second.
    assert_eq!(settled_peaks(rig), [v("100024.73")]);
}

#[test]
fn one_symbols_late_tick_makes_no_hole_in_anothers_prices() {
    let mut rig = hedged();
    let then = rig.now + Span::seconds(1);
    rig.wait(Span::hours(1));
    quote(&mut rig, COIN, 19_000);
    for minute in 0..60 {
        let time = then + Span::minutes(minute);
        rig.tell(Event::Tick(Tick { symbol: TOKEN, time, bid: v("1000"), ask: v("1000") }));
    }
    rig.wait(Span::minutes(5));
    assert_eq!(settled_peaks(rig), []);
}

#[test]
fn no_peak_is_read_while_one_symbols_history_has_yet_to_come() {
    let mut rig = hedged();
    let then = rig.now + Span::minutes(1);
    rig.running = false;
    rig.wait(Span::minutes(10));
    rig.start();
    for (symbol, time, bid) in [(COIN, then, "19900"), (TOKEN, then - Span::seconds(1), "100")] {
        rig.tell(Event::Tick(Tick { symbol, time, bid: v(bid), ask: v(bid) }));
        rig.wait(Span::seconds(20));
    }
    let time = then + Span::minutes(1);
    rig.tell(Event::Tick(Tick { symbol: COIN, time, bid: v("19000"), ask: v("19000") }));
    assert_eq!(settled_peaks(rig), []);
}

#[test]
fn a_tick_from_after_midnight_that_beats_our_clock_to_it_sets_no_anchor() {
    let mut rig = Rig::of("the5ers", "", "2025-01-14T21:59:58Z");
    rig.buy_by_hand(COIN, "10", "1");
    rig.price("10100");
    let time = v("2025-01-14T22:00:00.5Z");
    rig.tell(Event::Tick(Tick { symbol: COIN, time, bid: v("10000"), ask: v("10000") }));
    rig.wait(Span::seconds(3));
    rig.assert_floors("95950", "90000");
}

/// Equity falls to 93,000 after an hour's hole, in which `seen` is the only price that is known.
fn upgraded_after_a_hole(seen: Option<&str>) -> Rig {
    let mut rig = Rig::with("drawdown_type: trailing\nmax_daily_loss_pct: 0.1");
    rig.buy_by_hand(COIN, "10", "1");
    rig.price("10000");
    let time = rig.now + Span::minutes(1);
    rig.running = false;
    rig.wait(Span::hours(1));
    rig.start();
    for bid in seen.into_iter().map(v) {
        rig.tell(Event::Tick(Tick { symbol: COIN, time, bid, ask: bid }));
    }
    rig.price("10000");
    rig.wait(Span::minutes(3));
    // The first rules raised no peak for that time.
    rig.log.iter_mut().for_each(|record| match &mut record.event {
        Event::Started(started) => started.rules_revision = RulesRevision::FIRST,
        Event::PeakRaised(raised) => raised.peak = v("100000"),
        _ => {}
    });
    rig.start();
    rig.price("9300");
    rig.wait(Span::minutes(3));
    rig
}

#[test]
fn an_upgrade_assumes_nothing_of_a_downtime_that_is_past() {
    let rig = upgraded_after_a_hole(None);
    assert_eq!((rig.halts(), rig.held().len()), (vec![], 1));
    rig.assert_floors("90000", "90000");
}

#[test]
fn an_upgrade_counts_a_peak_that_the_logs_prices_prove() {
    upgraded_after_a_hole(Some("10050")).assert_floors("90000", "90500");
}
