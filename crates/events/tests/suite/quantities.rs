//! Laws of units, times and zones. Worked examples stand beside the code.

use proptest::prelude::*;
use rickbrain_events::{Factor, Lots, Money, Price, Span, Symbol, Timestamp, Zone};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_quantity_survives_text(raw in any::<i64>()) {
        prop_assert_eq!(Price::from_raw(raw).to_string().parse(), Ok(Price::from_raw(raw)));
    }

    /// JSON carries a double, which holds fifteen digits.
    #[test]
    fn a_quantity_under_ten_million_survives_json(raw in -999_999_999_999_999..=999_999_999_999_999_i64) {
        let json = serde_json::to_string(&Money::from_raw(raw)).unwrap();
        prop_assert_eq!(serde_json::from_str::<Money>(&json).unwrap(), Money::from_raw(raw));
    }

    #[test]
    fn rounding_to_a_step_brackets_the_value(raw in any::<i32>(), step in 1..1_000_000_i64) {
        let (value, step) = (Lots::from_raw(raw.into()), Lots::from_raw(step));
        let (floor, ceiling) = (value.floor_to(step), value.ceil_to(step));
        prop_assert!(floor <= value && value - floor < step && floor.raw() % step.raw() == 0);
        prop_assert!(value <= ceiling && ceiling - value < step && ceiling.raw() % step.raw() == 0);
    }

    #[test]
    fn a_product_is_exact(
        [left, right] in prop::array::uniform2((any::<i64>(), 0..64_u32).prop_map(|(raw, shift)| raw >> shift)),
    ) {
        let exact = i128::from(left) * i128::from(right) / 100_000_000;
        let product = Money::from_raw(left) * Factor::from_raw(right);
        prop_assert_eq!(i128::from(product.raw()), exact.clamp((-i64::MAX).into(), i64::MAX.into()));
    }

    #[test]
    fn symbols_sort_as_their_text(stem in "[ab]{0,25}", [left, right] in prop::array::uniform2("[abé]{1,3}")) {
        let [left, right] = [left, right].map(|end| stem.clone() + &end);
        prop_assert_eq!(Symbol::literal(&left).cmp(&Symbol::literal(&right)), left.cmp(&right));
    }

    #[test]
    fn money_prints_as_it_is_booked(raw in prop_oneof![any::<i32>(), -999_999..999_999]) {
        let money = Money::from_raw(raw.into());
        prop_assert_eq!(format!("{money:.2}"), format!("{:.2}", money.to_cents()));
    }

    #[test]
    fn no_arithmetic_panics(
        raws in prop::array::uniform3(prop_oneof![any::<i64>(), Just(i64::MIN), Just(i64::MAX), -1..2_i64]),
    ) {
        let (money, lots) = (Money::from_raw(raws[0]), Lots::from_raw(raws[1]));
        let factor = Factor::from_raw(raws[2]);
        let all = [
            Money::of(money.as_move(lots, factor), lots, factor),
            -(money * factor).over(factor).abs(),
            money.to_cents().pro_rata(lots, money.buys(money)).ceil_to(money),
        ];
        prop_assert!(all.iter().all(|result| result.to_string().parse() == Ok(*result)));

        let (time, span) = (Timestamp::from_millis(raws[0]), Span::from_millis(raws[1]));
        let later = Zone::NewYorkPlus7.next_midnight((time + span.times(raws[2])).floor_to(span));
        prop_assert!(later.to_string().ends_with('Z') && !(later - time).to_string().is_empty());
    }

    #[test]
    fn a_time_survives_text(millis in 0..=Timestamp::NEVER.millis()) {
        let time = Timestamp::from_millis(millis);
        prop_assert_eq!(time.to_string().parse(), Ok(time));
    }

    #[test]
    fn a_wall_clock_leads_back_to_its_instant_and_midnight_turns_the_date(
        minutes in 26_000_000..32_000_000_i64,
        name in prop::sample::select(&["ny+7", "Europe/Prague", "America/Havana", "+05:30"][..]),
    ) {
        let (zone, time): (Zone, _) = (name.parse().unwrap(), Timestamp::from_millis(minutes * 60_000));
        let (first, last) = zone.instants(zone.wall_clock(time)).unwrap();
        prop_assert!(time == first || time == last);
        let midnight = zone.next_midnight(time);
        prop_assert_eq!(zone.date(midnight - Span::from_millis(1)), zone.date(time));
        prop_assert_eq!(zone.date(midnight).pred_opt(), Some(zone.date(time)));
    }
}

#[test]
fn the_servers_clock_repeats_an_hour_in_autumn_and_skips_one_in_spring() {
    let instants = |wall: &str| Zone::NewYorkPlus7.instants(wall.parse().unwrap());
    let [first, last] =
        ["2025-11-02T05:30:00Z", "2025-11-02T06:30:00Z"].map(|at| at.parse().unwrap());
    assert_eq!(instants("2025-11-02T08:30:00"), Some((first, last)));
    assert_eq!(instants("2025-03-09T09:30:00"), None);
}

#[test]
fn a_span_shows_its_two_largest_units() {
    let spans = [Span::from_millis(250), Span::seconds(61), Span::hours(2), Span::minutes(4_565)];
    assert_eq!(spans.map(|span| span.to_string()), ["250 ms", "1 min 1 s", "2 h", "3 d 4 h"]);
}

#[test]
fn a_typed_time_needs_its_year_in_full() {
    assert_eq!("2025-3-1".parse::<Timestamp>().unwrap().to_string(), "2025-03-01T00:00:00Z");
    // The earliest time of Python and Go, which callers send for no bound.
    assert!("0001-01-01T00:00:00Z".parse::<Timestamp>().unwrap() < Timestamp::EPOCH);
    for text in ["25-12-24", "24-12-25"] {
        let refusal = text.parse::<Timestamp>().unwrap_err().to_string();
        assert!(refusal.contains("such as 2025-03-01"), "{refusal}");
    }
}
