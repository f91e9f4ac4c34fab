//! Each rule, on closed deals alone. The account holds 10,000, and the firm's 100,000.

use rickbrain_events::{Calendar, Currency, Release, Ticket};
use rickbrain_statements::{Doubt, Rule, Setting, Statement, Verdict};

use crate::support::*;

/// A trade of no time at all for each `MM.DD HH:MM profit`.
fn results(words: &str) -> Statement {
    let trade = |words: &str| {
        let (time, profit) = words.rsplit_once(' ').unwrap();
        format!("{time} BTCUSD buy in 1 90000 0\n{time} BTCUSD sell out 1 90000 {profit}\n")
    };
    history(&format!(
        "01.01 00:00 balance 10000\n{}",
        words.split(", ").map(trade).collect::<String>()
    ))
}

fn daily(equity: &str, floor: &str) -> Rule {
    Rule::Daily { equity: money(equity), floor: money(floor) }
}

fn broken(statement: &Statement, rules: &str) -> Vec<Rule> {
    review(statement, rules).breaches.into_iter().map(|breach| breach.rule).collect()
}

#[test]
fn touching_the_daily_floor_is_a_breach_and_a_cent_above_is_none() {
    assert_eq!(broken(&results("03.03 10:00 -499.99"), "ftmo-swing"), []);
    let review = review(
        &results("03.02 10:00 50, 03.03 10:00 -100, 03.03 11:00 -400, 03.04 10:00 -551"),
        "ftmo-swing",
    );
    let [first, overall] = &review.breaches[..] else { panic!("{review:?}") };
    assert_eq!((review.verdict, &first.rule), (Verdict::Breached, &daily("95500", "95500")));
    assert_eq!((first.day.to_string().as_str(), first.proven), ("2025-03-03", true));
    assert_eq!(
        first.trades.iter().map(|one| one.position).collect::<Vec<_>>(),
        [Ticket(6), Ticket(4)]
    );
    assert_eq!(overall.rule, Rule::Overall { equity: money("89990"), floor: money("90000") });
}

#[test]
fn the_day_turns_in_the_firms_zone_and_the_base_is_the_firms() {
    // Midnight is at 22:00 UTC on the server, and at 23:00 in Prague.
    let statement = results("03.03 21:30 -300, 03.03 22:30 -300");
    assert_eq!(broken(&statement, "ftmo-swing"), [daily("94000", "95000")]);
    assert_eq!(broken(&statement, "fundednext"), []);
    let statement = results("03.03 10:00 400, 03.04 10:00 -510");
    assert_eq!(broken(&statement, "ftmo-swing"), [daily("98900", "99000")]);
    assert_eq!(broken(&statement, "the5ers"), []);
}

#[test]
fn a_trailing_floor_follows_midnight_balances_or_equity() {
    let falls = "03.04 10:00 -290, 03.05 10:00 -290, 03.06 10:00 -290, 03.07 10:00 -50";
    let statement = results(&format!("03.03 10:00 500, 03.03 11:00 -100, {falls}"));
    assert_eq!(broken(&statement, "ftmo-1step"), []);
    let overall = |equity, floor| [Rule::Overall { equity: money(equity), floor: money(floor) }];
    assert_eq!(broken(&statement, "ftmo-1step trailing_basis=equity"), overall("94800", "95000"));
    let statement = results(&format!("03.03 10:00 400, {falls}, 03.08 10:00 -80"));
    assert_eq!(broken(&statement, "ftmo-1step"), overall("94000", "94000"));
    assert_eq!(broken(&statement, "ftmo-swing"), []);
}

#[test]
fn a_pass_takes_the_target_the_days_and_the_best_day() {
    let verdict = |words, rules| review(&results(words), rules).verdict;
    let three = "03.03 10:00 900, 03.04 10:00 60, 03.05 10:00 40";
    let four = format!("{three}, 03.06 10:00 0");
    assert_eq!(verdict(three, "ftmo-swing"), Verdict::Unfinished);
    assert_eq!(verdict(&four, "ftmo-swing"), Verdict::PassUnproven);
    assert_eq!(verdict(&four, "ftmo-1step"), Verdict::Unfinished);
    assert_eq!(verdict("03.03 10:00 500, 03.04 10:00 500", "ftmo-1step"), Verdict::PassUnproven);
    // Only a day of 0.5% counts there.
    assert_eq!(verdict(&four, "the5ers"), Verdict::Unfinished);
    assert_eq!(
        verdict("03.03 10:00 900, 03.04 10:00 50, 03.05 10:00 50", "the5ers"),
        Verdict::PassUnproven
    );
}

#[test]
fn a_pass_waits_until_nothing_is_open_and_a_later_breach_does_not_undo_it() {
    let statement = history(
        "03.03 09:00 balance 3000
         03.03 10:00 EURUSD buy in 1 1.10000 0
         03.03 10:05 GBPUSD buy in 1 1.30000 0
         03.03 11:00 EURUSD sell out 1 1.10300 300
         03.04 11:00 GBPUSD sell out 1 1.30000 0
         03.05 10:00 EURUSD buy in 1 1.10000 0
         03.05 11:00 EURUSD sell out 1 1.09800 -200",
    );
    let review = review(&statement, "ftmo-swing min_trading_days=1");
    assert_eq!(
        (review.verdict, review.passed_at),
        (Verdict::PassUnproven, Some(at("2025-03-04T11:00")))
    );
    assert_eq!((review.profit, review.breaches.len()), (money("10000"), 1));
}

#[test]
fn a_hedge_that_closes_its_loser_first_is_at_most_a_probable_breach() {
    let hedge = |time: &str| {
        history(&format!(
            "03.03 09:00 balance 10000
             03.03 10:00 EURUSD buy in 1 1.10000 0
             03.03 10:00 EURUSD sell in 1 1.10000 0
             03.03 11:00 EURUSD sell out 1 1.09400 -600
             03.03 {time} EURUSD buy out 1 1.09400 600"
        ))
    };
    assert_eq!(broken(&hedge("11:00"), "ftmo-swing"), []);
    assert!(!review(&hedge("11:01"), "ftmo-swing").breaches[0].proven);
}

fn held(symbol: &str, from: &str, until: &str) -> Statement {
    history(&format!(
        "01.01 00:00 balance 10000\n{from} {symbol} buy in 1 2900 0\n{until} {symbol} sell out 1 2900 0"
    ))
}

#[test]
fn weekends_and_long_breaks_are_judged_where_they_are_banned() {
    const FUNDED: &str = "ftmo-standard phase=funded";
    let weekend = held("GOLD", "03.07 10:00", "03.10 10:00");
    assert_eq!(broken(&weekend, FUNDED), [Rule::Weekend { until: at("2025-03-09T21:00") }]);
    assert_eq!(broken(&weekend, "ftmo-swing phase=funded"), []);
    assert_eq!(broken(&held("GOLD", "03.04 10:00", "03.07 20:00"), FUNDED), []);
    let christmas = held("XAUUSD.r", "12.24 10:00", "12.26 10:00");
    assert!(matches!(broken(&christmas, FUNDED)[..], [Rule::LongBreak { .. }]));
    let doubts = review(&held("RYE", "03.07 10:00", "03.10 10:00"), FUNDED).doubts;
    assert!(doubts.iter().any(|one| matches!(one.doubt, Doubt::NoSpec { .. })));
}

#[test]
fn news_is_judged_where_it_is_banned_and_a_calendar_is_given() {
    let (time, title) = (at("2025-03-06T13:30"), "Claims".to_owned());
    let release =
        Release { time, latest: time, currency: Currency::literal("USD"), title: title.clone() };
    let week = Calendar {
        from: at("2025-03-02T00:00"),
        until: at("2025-03-09T00:00"),
        releases: vec![release],
    };
    let judged = |symbol, closed, rules, calendars: &[Calendar]| {
        let setting = Setting { calendars: calendars.to_vec(), ..in_utc() };
        let review = held(symbol, "03.06 10:00", closed).review(&config(rules), &setting).unwrap();
        let doubts = review.doubts.into_iter().map(|one| one.doubt);
        let doubts = doubts.filter(|one| !matches!(one, Doubt::NoPrices { .. }));
        (Vec::from_iter(review.breaches.into_iter().map(|one| one.rule)), Vec::from_iter(doubts))
    };
    let (funded, week) = ("ftmo-standard phase=funded", &[week]);
    let breach = Rule::News { title: title.clone(), released: time };
    assert_eq!(judged("XAUUSD", "03.06 13:32", funded, week), (vec![breach], vec![]));
    let near = Doubt::NearNews { position: Ticket(3), title };
    assert_eq!(judged("XAUUSD", "03.06 13:40", funded, week), (vec![], vec![near]));
    assert_eq!(judged("XAUUSD", "03.06 13:32", funded, &[]), (vec![], vec![Doubt::NoCalendar]));
    assert_eq!(judged("XAUUSD", "03.06 13:46", funded, week), (vec![], vec![]));
    assert_eq!(judged("EURGBP", "03.06 13:30", funded, week), (vec![], vec![]));
    assert_eq!(judged("XAUUSD", "03.06 13:30", "ftmo-standard", week), (vec![], vec![]));
}
