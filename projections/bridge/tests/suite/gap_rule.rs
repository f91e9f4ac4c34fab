//! What may be held over a long break.

use rickbrain_events::*;

use crate::desk::{Desk, SIDES, two_sided};
use crate::rig::{COIN, GOLD, Rig, config, v};

const ORE: Symbol = rickbrain_events::constant!(Symbol, "ORE");
const ROCK: Symbol = rickbrain_events::constant!(Symbol, "ROCK");
/// It closes for the weekend at 22:00 UTC, so trimming starts at 16:00 and sizing at 10:00.
const SPEC: &str = "digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, volume_max: 100, \
                    leverage: 100, sessions: ['Mon-Fri 00:00-24:00']";
const FRIDAY: &str = "2025-01-17T09:00:00Z";

impl Rig {
    /// An entry is 2 lots at 10,000 with its stop at 9,500, and the daily ATR is 1,000.
    fn with_days(preset: &str, changes: &str, keys: &str, start: &str) -> Self {
        let changes = format!("{changes}\n  ORE: {{ {SPEC}{keys} }}\n  ROCK: {{ {SPEC}{keys} }}");
        let mut rig = Self::new(config(preset, changes.trim_start_matches('\n')), start);
        rig.start();
        for symbol in [ORE, ROCK, COIN] {
            rig.days(symbol, "10000", &["1000"; 3]);
            rig.warm(symbol, "10000", "250", "300");
        }
        rig
    }

    fn days(&mut self, symbol: Symbol, close: &str, ranges: &[&str]) {
        for (range, age) in ranges.iter().zip((1..=ranges.len() as u32).rev()) {
            self.close_bar_of(
                symbol,
                Timeframe::M5,
                self.now - Span::days(age),
                v(close),
                v(range),
            );
        }
    }

    fn volumes_at(&mut self, time: &str) -> Vec<Lots> {
        self.wait_until(v(time));
        self.held().into_iter().map(|(volume, _)| volume).collect()
    }

    fn open(&mut self, symbol: Symbol) {
        assert_eq!(self.try_buy(symbol), None);
    }
}

fn lots<const COUNT: usize>(volumes: [&str; COUNT]) -> [Lots; COUNT] {
    volumes.map(v)
}

#[test]
fn what_would_not_survive_is_trimmed_six_hours_before_the_break() {
    // Three ATRs are 3,000 a lot, and 4,500 or 2,700 lie above the kill level.
    for (preset, kept) in [("ftmo-swing", "1.49"), ("ftmo-1step", "0.89")] {
        let mut rig = Rig::with_days(preset, "", "", FRIDAY);
        rig.open(ORE);
        assert_eq!(rig.volumes_at("2025-01-17T15:59:59Z"), lots(["2"]));
        assert_eq!(rig.volumes_at("2025-01-17T16:00:00Z"), lots([kept]));
        rig.wait_until(v("2025-01-19T22:00:00Z"));
        rig.tick(ORE, v("7000"), v("7000"));
        assert_eq!((recorded!(rig, Breached), rig.requests()), (vec![], vec!["buy", "close"]));
    }
}

#[test]
fn the_key_sets_the_gap_and_zero_turns_the_rule_off() {
    for (keys, kept) in
        [(", gap_atr: 0", "2"), (", gap_atr: 2.49", "2"), (", gap_atr: 2.5", "1.79")]
    {
        let mut rig = Rig::with_days("ftmo-swing", "", keys, FRIDAY);
        rig.open(ORE);
        assert_eq!(rig.volumes_at("2025-01-17T21:00:00Z"), lots([kept]));
    }
}

#[test]
fn a_fall_late_in_the_day_trims_again_but_a_small_one_does_not() {
    let mut rig = Rig::with_days("ftmo-swing", "", "", FRIDAY);
    rig.open(ORE);
    rig.wait_until(v("2025-01-17T21:58:00Z"));
    for (bid, kept) in [("9700", "1.49"), ("9600", "1.32")] {
        rig.tick(ORE, v(bid), v(bid));
        assert_eq!(rig.held()[0].0, v(kept));
    }
}

#[test]
fn so_does_a_spread_that_widens_step_by_step() {
    let mut rig = Rig::with_days("ftmo-swing", "", "", FRIDAY);
    rig.open(ORE);
    rig.wait_until(v("2025-01-17T21:58:00Z"));
    // The gap takes 4,470 of the 5,000 above the floor, and closing takes the spread.
    for spread in (5..=360).step_by(5) {
        rig.tick(ORE, v("10000"), Price::new(10_000 + spread, 0));
        assert_eq!(rig.held()[0].0 < v("1.49"), spread == 360, "{spread}");
    }
}

#[test]
fn and_an_exchange_rate_that_creeps_up_while_the_price_stands() {
    let pair = format!("  EURUSD: {{ {SPEC}, base_currency: EUR }}\nexchange_rates: {{ EUR: 1 }}");
    let pair = pair.replace("digits: 2", "digits: 3");
    let mut rig = Rig::with_days("ftmo-swing", &pair, ", profit_currency: EUR", FRIDAY);
    rig.open(ORE);
    rig.wait_until(v("2025-01-17T21:58:00Z"));
    for thousandths in 1_000..=1_119 {
        let rate = Price::new(thousandths, 3);
        rig.tick(v("EURUSD"), rate, rate);
        assert_eq!(rig.held()[0].0 < v("1.49"), thousandths == 1_119, "{rate}");
    }
}

#[test]
fn an_entry_near_a_break_is_sized_to_fit() {
    let mut rig = Rig::with_days("ftmo-swing", "", "", "2025-01-17T10:00:00Z");
    rig.open(ORE);
    assert_eq!(
        (rig.approval().volume, rig.approval().limited_by.to_string()),
        (v("1.49"), "the gap rule".to_owned())
    );
    // Another symbol's stop must fit in what is left, over the weekend too.
    rig.wait_until(v("2025-01-18T12:00:00Z"));
    rig.open(COIN);
    assert_eq!((rig.approval().volume, rig.requests()), (v("0.05"), vec!["buy", "buy"]));
}

#[test]
fn a_group_gaps_together_and_others_stand_at_their_stops() {
    for (groups, kept) in
        [("", ["1.3", "1.16"]), ("correlation_groups: [[ORE, ROCK]]", ["1.49", "0"])]
    {
        let mut rig = Rig::with_days("ftmo-swing", "", "", FRIDAY);
        [ORE, ROCK].into_iter().for_each(|symbol| rig.open(symbol));
        rig.config = Rig::with_days("ftmo-swing", groups, "", FRIDAY).config;
        rig.start();
        let mut expected = lots(kept).to_vec();
        expected.retain(|volume| volume.is_positive());
        expected.sort();
        let mut held = rig.volumes_at("2025-01-17T16:00:00Z");
        held.sort();
        assert_eq!(held, expected);
    }
}

#[test]
fn the_floors_are_those_of_the_reopening() {
    // Today's loss is behind Monday's anchor, but open profit is in it where the firm counts that.
    for (preset, earned, bid, kept) in [
        ("fundednext", "-3000", "10000", "1.49"),
        ("fundednext", "0", "10499", "1.79"),
        ("the5ers", "0", "10499", "1.51"),
    ] {
        let mut rig = Rig::with_days(preset, "", "", FRIDAY);
        rig.calendar(&[]);
        rig.open(ORE);
        rig.earn(earned);
        rig.tick(ORE, v(bid), v(bid));
        assert_eq!(rig.volumes_at("2025-01-17T16:00:00Z"), lots([kept]), "{preset} {earned} {bid}");
    }
}

#[test]
fn swap_spread_and_slippage_count() {
    // Three nights cost 30 a lot, and closing costs 70, which is also paid on what is trimmed.
    let keys = ", swap_long_pct_year: -0.36, spread: 50, slippage: 20";
    let mut rig = Rig::with_days("ftmo-swing", "", keys, FRIDAY);
    rig.open(ORE);
    assert_eq!(rig.volumes_at("2025-01-17T16:00:00Z"), lots(["1.42"]));
}

#[test]
fn the_atr_is_the_mean_of_the_first_days_and_wilders_from_the_fifteenth() {
    let early = [["2400"].as_slice(), &["1000"; 13]].concat();
    for (ranges, kept) in [
        (vec!["600", "1400"], "1.49"),
        (early.clone(), "1.36"),
        ([early, vec!["2500"]].concat(), "1.24"),
    ] {
        let mut rig = Rig::new(config("ftmo-swing", &format!("  ORE: {{ {SPEC} }}")), FRIDAY);
        rig.start();
        rig.days(ORE, "10000", &ranges);
        rig.warm(ORE, "10000", "250", "300");
        rig.open(ORE);
        assert_eq!(rig.volumes_at("2025-01-17T16:00:00Z"), lots([kept]));
    }
}

#[test]
fn good_friday_and_christmas_need_no_listing() {
    for (start, late) in [
        ("2025-04-17T06:00:00Z", "2025-04-17T15:00:00Z"),
        ("2025-12-24T06:00:00Z", "2025-12-24T16:00:00Z"),
    ] {
        let mut rig = Rig::with_days("ftmo-swing", "", "", start);
        rig.open(ORE);
        assert_eq!(rig.volumes_at(late), lots(["1.49"]));
    }
}

#[test]
fn a_manual_position_is_not_trimmed_but_told_of() {
    let mut rig = Rig::with_days("ftmo-swing", "", "", FRIDAY);
    rig.open(COIN);
    rig.buy_by_hand(ORE, "3", "9900");
    assert_eq!(rig.volumes_at("2025-01-17T16:30:00Z"), lots(["2", "3"]));
    assert_eq!(rig.alerts(), ["gap_risk"]);
}

#[test]
fn an_hours_break_on_a_weeknight_is_no_gap() {
    let mut rig = Rig::new(config("ftmo-swing", ""), "2025-01-14T12:00:00Z");
    rig.start();
    rig.days(GOLD, "2700", &["100"; 3]);
    rig.warm(GOLD, "2700", "5", "10");
    rig.open(GOLD);
    rig.wait(Span::days(1));
    assert_eq!(rig.requests(), ["buy"]);
}

#[test]
fn a_wild_last_day_counts_before_it_is_complete() {
    let mut rig = Rig::with_days("ftmo-swing", "", "", FRIDAY);
    rig.open(ORE);
    rig.close_bar_of(ORE, Timeframe::M5, rig.now, v("10000"), v("3000"));
    assert_eq!(rig.volumes_at("2025-01-17T16:00:00Z"), lots(["0.99"]));
}

#[test]
fn a_firm_that_bans_long_breaks_is_flat_for_a_holiday_that_nobody_listed() {
    let mut rig =
        Rig::with_days("ftmo-swing", "close_before_long_break: true", "", "2025-04-17T06:00:00Z");
    rig.open(ORE);
    rig.wait_until(v("2025-04-17T20:50:00Z"));
    rig.assert_closed_by(ExitReason::MarketBreak);
}

#[test]
fn a_position_without_a_spec_is_taken_to_close_for_the_weekend() {
    let mut rig = Rig::with_days("ftmo-swing", "", "", FRIDAY);
    let mut text = rig.config.text().clone();
    text.compliance = text.compliance.replace("  COIN:", "  OTHER:");
    rig.config = rickbrain_config::Config::parse(&text).unwrap();
    rig.start();
    rig.buy_by_hand(COIN, "2", "9500");
    let (step, tick) = (v("0.01"), v("0.01"));
    rig.tell(Event::SymbolSpecified(SymbolSpecified {
        symbol: COIN,
        tick_size: v("0.01"),
        volume_min: step,
        volume_step: step,
        volume_max: v("100"),
        stops_level: Price::ZERO,
        tick_value: tick,
        tick_profit: tick,
    }));
    rig.wait_until(v("2025-01-17T14:00:00Z"));
    assert_eq!(rig.alerts(), [""; 0]);
    rig.wait_until(v("2025-01-17T15:00:00Z"));
    assert_eq!(rig.alerts(), ["gap_risk"]);
}

fn desks(start: &str) -> impl Iterator<Item = Desk> {
    let rig = move || Rig::with_days("ftmo-swing", "allow_short: true", "", start);
    SIDES.into_iter().map(move |side| Desk::around(rig(), side, ORE))
}

#[test]
fn an_instruction_of_either_side_is_trimmed_or_sized_to_fit() {
    for mut desk in desks(FRIDAY) {
        desk.enter();
        assert_eq!(desk.volumes_at("2025-01-17T16:00:00Z"), lots(["1.49"]));
        desk.assert_position("1.49", "9500", Some("11000"));
        desk.wait_until(v("2025-01-19T22:00:00Z"));
        desk.go("7000");
        desk.assert_ended(ExitReason::InitialStop, "95530");
        assert_eq!(recorded!(desk, Breached), []);
    }
    for mut desk in desks("2025-01-17T10:00:00Z") {
        desk.enter();
        assert_eq!(desk.size(), (v("1.49"), SizeLimit::Gap));
    }
}

#[test]
fn a_trade_of_which_nothing_fits_ends_in_the_gap_rules_name() {
    for mut desk in desks(FRIDAY) {
        desk.enter();
        desk.buy_by_hand(ORE, "3", "9900");
        assert_eq!(desk.volumes_at("2025-01-17T16:00:00Z"), lots(["3"]));
        assert_eq!(recorded!(desk, PositionClosed)[0].reason, ExitReason::GapRule);
    }
}

/// The market pauses from 21:00 to 22:00 UTC, and the daily ATR is 1,000.
fn before_a_pause(keys: &str) -> impl Iterator<Item = Desk> {
    let spec = SPEC.replace("24:00", "23:00");
    let config = two_sided("ftmo-swing", &format!("  ORE: {{ {spec}{keys} }}"));
    Desk::both_of(config, ORE, "2025-01-14T19:00:00Z").map(|mut desk| {
        desk.days(ORE, "10000", &["1000"; 3]);
        desk.go("10000");
        desk
    })
}

#[test]
fn a_near_stop_is_trimmed_to_survive_a_third_of_the_gap_over_a_nightly_pause() {
    for mut desk in before_a_pause("") {
        desk.say("enter stop=9900");
        assert_eq!(desk.volumes_at("2025-01-14T20:29:59Z"), lots(["10"]));
        assert_eq!(desk.volumes_at("2025-01-14T20:30:00Z"), lots(["4.49"]));
        desk.wait_until(v("2025-01-14T22:00:00Z"));
        desk.go("9000");
        assert_eq!(recorded!(desk, Breached), []);
    }
}

#[test]
fn an_instruction_is_sized_for_a_pause_in_the_hour_before_it() {
    for (keys, time, size) in [
        ("", "19:59:59", (v("10"), SizeLimit::RiskPerTrade)),
        ("", "20:00:00", (v("4.49"), SizeLimit::Gap)),
        (", gap_atr: 0", "20:00:00", (v("10"), SizeLimit::RiskPerTrade)),
    ] {
        for mut desk in before_a_pause(keys) {
            desk.wait_until(v(&format!("2025-01-14T{time}Z")));
            desk.go("10000");
            desk.say("enter stop=9900");
            assert_eq!(desk.size(), size);
        }
    }
}
