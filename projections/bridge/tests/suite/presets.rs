//! Each firm's floors and day, against figures worked out from its terms.

use rickbrain_events::*;

use crate::rig::{BTC, COIN, Rig, START, v};

/// The daily and overall floor on 100,000: on the first day; after a midnight at 104,000; after one
/// at 104,000 with 800 of open profit; and after one at 98,000.
const FLOORS: [(&str, [(&str, &str); 4]); 7] = [
    ("ftmo-swing", FROM_INITIAL),
    ("ftmo-standard", FROM_INITIAL),
    (
        "ftmo-1step",
        [("97000", "90000"), ("101000", "94000"), ("101000", "94000"), ("95000", "94000")],
    ),
    ("fundednext", FROM_INITIAL),
    ("the5ers", FROM_ANCHOR),
    ("the5ers-classic", FROM_ANCHOR),
    ("fundingpips", FROM_ANCHOR),
];
const FROM_INITIAL: [(&str, &str); 4] =
    [("95000", "90000"), ("99000", "90000"), ("99000", "90000"), ("93000", "90000")];
const FROM_ANCHOR: [(&str, &str); 4] =
    [("95000", "90000"), ("98800", "90000"), ("99560", "90000"), ("93100", "90000")];

#[test]
fn every_preset_has_its_firm_s_floors() {
    assert!(FLOORS.iter().map(|row| row.0).eq(rickbrain_config::Preset::ALL.map(|one| one.name)));
    for (preset, expected) in FLOORS {
        let mut rig = Rig::of(preset, "", START);
        let floors = |rig: &Rig| (rig.standing().daily.floor, rig.standing().overall.floor);
        rig.calendar(&[]);
        rig.earn("4000");
        let mut found = vec![floors(&rig)];
        rig.wait(Span::days(1));
        found.push(floors(&rig));

        rig.buy_by_hand(COIN, "2", "9000");
        rig.price("10400");
        rig.wait(Span::days(1));
        found.push(floors(&rig));

        rig.price("9000");
        for _ in 0..2 {
            rig.wait(Span::days(1));
            rig.earn("-2000");
        }
        rig.wait(Span::days(1));
        found.push(floors(&rig));
        assert_eq!(found, expected.map(|(daily, overall)| (v(daily), v(overall))), "{preset}");
        assert_eq!(recorded!(rig, Halted), [], "{preset}");
    }
}

#[test]
fn each_firm_s_day_turns_at_its_own_midnight_whoever_is_on_summer_time() {
    // In winter, with only the US on summer time, in summer, and with only the US again.
    let dates = ["2026-01-14", "2026-03-15", "2026-07-14", "2026-10-27"];
    for (preset, utc_hours) in [
        ("ftmo-swing", [23, 23, 22, 23]),
        ("ftmo-standard", [23, 23, 22, 23]),
        ("ftmo-1step", [23, 23, 22, 23]),
        ("fundednext", [22, 21, 21, 21]),
        ("the5ers", [22, 21, 21, 21]),
        ("fundingpips", [21, 21, 21, 21]),
    ] {
        for (date, hour) in dates.into_iter().zip(utc_hours) {
            let mut rig = Rig::of(preset, "", &format!("{date}T20:00:00Z"));
            rig.earn("4000");
            let floor = rig.standing().daily.floor;
            rig.wait_until(v::<Timestamp>(date) + Span::hours(hour) - Span::from_millis(1));
            assert_eq!(rig.standing().daily.floor, floor, "{preset} {date}");
            rig.wait(Span::from_millis(1));
            assert!(rig.standing().daily.floor >= floor + v("3800"), "{preset} {date}");
        }
    }
}

#[test]
fn a_floating_loss_carried_over_midnight_counts_in_full() {
    for preset in ["ftmo-swing", "ftmo-standard", "fundednext", "the5ers", "fundingpips"] {
        let mut rig = Rig::of(preset, "", START);
        rig.buy_by_hand(COIN, "10", "1");
        rig.price("9700");
        rig.wait(Span::days(1));
        rig.assert_floors("95000", "90000");
        rig.price("9550.01");
        assert_eq!(rig.halts(), [], "{preset}");
        rig.price("9550");
        assert_eq!(rig.halts(), [HaltKind::Daily], "{preset}: 1,500 lost today, 3,000 before");
    }
}

#[test]
fn each_phase_has_its_own_target_days_and_risk() {
    for (preset, phase, target, days, lots) in [
        ("ftmo-swing", "challenge", Some("10000"), 4, "2"),
        ("ftmo-swing", "verification", Some("5000"), 4, "2"),
        ("ftmo-swing", "funded", None, 0, "1"),
        ("ftmo-standard", "challenge", Some("10000"), 4, "2"),
        ("ftmo-standard", "verification", Some("5000"), 4, "2"),
        ("ftmo-standard", "funded", None, 0, "1"),
        ("ftmo-1step", "challenge", Some("10000"), 0, "2"),
        ("ftmo-1step", "funded", None, 0, "1"),
        ("fundednext", "challenge", Some("8000"), 5, "2"),
        ("fundednext", "verification", Some("5000"), 5, "2"),
        ("fundednext", "funded", None, 0, "1"),
        ("the5ers-classic", "challenge", Some("8000"), 3, "2"),
        ("the5ers", "challenge", Some("10000"), 3, "2"),
        ("the5ers", "verification", Some("5000"), 3, "2"),
        ("the5ers", "funded", None, 0, "1"),
        ("fundingpips", "challenge", Some("8000"), 3, "2"),
        ("fundingpips", "verification", Some("5000"), 3, "2"),
        ("fundingpips", "funded", None, 0, "1"),
    ] {
        let mut rig = Rig::of(preset, &format!("phase: {phase}"), START);
        rig.calendar(&[]);
        rig.buy();
        let Standing { profit_target, days_required, .. } = rig.standing();
        let found = (profit_target, days_required, rig.trade().volume);
        assert_eq!(found, (target.map(v), days, v(lots)), "{preset} {phase}");
    }
}

#[test]
fn fundednexts_margin_stays_under_its_warning_through_a_days_worst_loss() {
    let mut rig = Rig::of("fundednext", "", START);
    rig.warm(BTC, "100000", "250", "300");
    assert_eq!(rig.try_buy(BTC), None);
    let approved = *recorded!(rig, RiskApproved)[0];
    assert_eq!(approved.limited_by, SizeLimit::Margin);
    assert!(approved.volume.to_f64() * 100_000.0 < 0.70 * 95_000.0);
}

#[test]
fn an_intraday_trailing_floor_follows_equity_and_may_lock() {
    for (locks, last_floor) in [(false, "102000"), (true, "100000")] {
        let changes = format!("drawdown_type: trailing\ntrailing_locks_at_initial: {locks}");
        let mut rig = Rig::with(&format!("{changes}\nphase: funded"));
        rig.buy_by_hand(COIN, "10", "1");
        for (price, floor) in [("10300", "93000"), ("10100", "93000"), ("11200", last_floor)] {
            rig.price(price);
            assert_eq!(rig.standing().overall.floor, v(floor));
        }
        rig.start();
        rig.price("11000");
        assert_eq!(rig.standing().overall.floor, v(last_floor));
    }
}
