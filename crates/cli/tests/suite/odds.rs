//! `lab challenge --statement`

use rickbrain_events::{Span, Timestamp};

use crate::support::Scratch;

/// FTMO's journal of a trade each day, with these results over and over.
fn journal(results: &[i32]) -> Scratch {
    let (scratch, first): (_, Timestamp) = (Scratch::new(), "2025-01-01".parse().unwrap());
    let row = |(day, profit): (u32, &i32)| {
        let date = (first + Span::days(day)).to_utc().date_naive();
        let (times, ticket) = ([10, 12].map(|hour| format!("{date} {hour}:00:00")), day + 1);
        let exit = 60_000 + profit;
        format!("{ticket};{};buy;1;BTCUSD;60000;0;0;{};{exit};0;0;{profit}\n", times[0], times[1])
    };
    let rows: String = (0..200).zip(results.iter().cycle()).map(row).collect();
    let heads = "Ticket;Open;Type;Volume;Symbol;Price;SL;TP;Close;Price;Swap;Commissions;Profit";
    scratch.write("journal.csv", format!("{heads}\n{rows}"));
    scratch
}

const ODDS: &str = "lab challenge --statement journal.csv --balance 50000 --paths 20 --days 90";

#[test]
fn a_steady_winner_is_funded_but_unproven_without_prices() {
    let found = journal(&[400, -200, 300]).json(&format!("{ODDS} --fee 540"));
    assert_eq!([found["funded_rate"].as_f64(), found["trades"].as_f64()], [Some(1.0), Some(200.0)]);
    assert!(found["no_skill"]["funded_rate"].as_f64() < Some(0.1), "{found}");
    assert_eq!(
        (&found["verdict"]["is_favourable"], found["buy_and_hold"].is_null()),
        (&false.into(), true)
    );
    assert!(found["warnings"][0].as_str().unwrap().contains("floating loss is not counted"));
    assert_eq!(found["presets"].as_array().unwrap().len(), 7);
}

#[test]
fn no_guard_stops_a_day_by_hand_and_half_the_size_survives_it() {
    // 5.6% of the account, every tenth day.
    let scratch = journal(&[-2_800, 500, 500, 500, 500, 500, 500, 500, 500, 500]);
    let found = scratch.json(ODDS);
    let breaches = |size: usize| found["bootstrapped"][size]["breach"]["rate"].as_f64().unwrap();
    assert!(breaches(0) == 0.0 && breaches(1) > 0.5 && found["halt_rate"] == 0.0, "{found}");
    // The account has grown by the last of them, which is no smaller for that.
    assert!(found["payout_rate"].as_f64() < Some(0.02), "{found}");
    for (wrong, cause) in [("--risk 0.02", "cannot be used with"), ("--split 80", "0.8 is 80%")] {
        assert!(scratch.exits(2, &format!("{ODDS} {wrong}")).err.contains(cause));
    }
    assert!(scratch.exits(2, "lab challenge").err.contains("FILE"));
}
