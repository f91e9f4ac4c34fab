//! With prices, what is open counts. The account holds 10,000, and the firm's 100,000.

use rickbrain_events::{Bar, Price, Span, Symbol, Tick, Timeframe, Volume};
use rickbrain_market_data::Source;
use rickbrain_statements::{Doubt, Review, Rule, Setting, Verdict};

use crate::support::*;

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
const FREE: &str = "symbols.BTCUSD.spread=0 min_trading_days=1";

/// Three days of M5 bars from 3 March. Each `DD HH:MM level` holds from then on, but one with a `!`
/// is only that bar's low.
fn bars(levels: &str) -> Vec<Bar> {
    let step = |words: &str| {
        let (time, level) = words.rsplit_once(' ').unwrap();
        let price: Price = level.trim_end_matches('!').parse().unwrap();
        (at(&format!("2025-03-{}", time.replace(' ', "T"))), price, level.ends_with('!'))
    };
    let steps: Vec<_> = format!("03 00:00 90000, {levels}").split(", ").map(step).collect();
    let bar = |index| {
        let time = steps[0].0 + Span::minutes(5).times(index);
        let (_, open, _) = *steps.iter().rfind(|one| one.0 <= time && !one.2).unwrap();
        let low = steps.iter().find(|one| one.0 == time && one.2).map_or(open, |one| one.1);
        let (timeframe, volume, spread) = (Timeframe::M5, Volume::ZERO, Price::ZERO);
        Bar { symbol: BTC, timeframe, time, open, high: open, low, close: open, volume, spread }
    };
    (0..3 * 288).map(bar).collect()
}

fn priced(bars: Vec<Bar>) -> Setting {
    Setting { prices: Source::of_bars(bars).into_iter().collect(), ..in_utc() }
}

fn judged(deals: &str, preset: &str, setting: &Setting) -> Review {
    let statement = history(&format!("03.01 00:00 balance 10000\n{deals}"));
    statement.review(&config(&format!("{preset} {FREE}")), setting).unwrap()
}

fn daily(equity: &str, floor: &str) -> Rule {
    Rule::Daily { equity: money(equity), floor: money(floor) }
}

const WINNER: &str =
    "03.03 10:02 BTCUSDm buy in 1 90000 0\n03.03 16:02 BTCUSDm sell out 1 91000 1000";

#[test]
fn a_winner_that_was_too_far_down_is_a_breach() {
    let dipping = |low| priced(bars(&format!("03 12:00 {low}!, 03 15:00 91000")));
    assert_eq!(judged(WINNER, "ftmo-swing", &in_utc()).verdict, Verdict::PassUnproven);
    let passed = judged(WINNER, "ftmo-swing", &dipping("89501"));
    assert_eq!((passed.verdict, passed.closest_to_daily_floor), (Verdict::Passed, money("10")));
    let failed = judged(WINNER, "ftmo-swing", &dipping("89500"));
    assert_eq!(
        (failed.verdict, &failed.breaches[0].rule),
        (Verdict::Breached, &daily("95000", "95000"))
    );
    assert!(failed.breaches[0].proven && failed.breaches[0].trades.len() == 1);
}

#[test]
fn a_lot_is_worth_what_the_statement_shows_or_else_what_the_spec_says() {
    let setting = priced(bars("03 12:00 89400!, 03 15:00 91000, 03 17:00 90000"));
    // At this broker a lot is a tenth of a coin.
    let small = judged(&WINNER.replace("91000 1000", "91000 100"), "ftmo-swing", &setting);
    assert_eq!(small.closest_to_daily_floor, money("4400"));
    let even = WINNER.replace("16:02", "18:02").replace("91000 1000", "90000 0");
    assert_eq!(judged(&even, "ftmo-swing", &setting).breaches[0].rule, daily("94000", "95000"));
}

#[test]
fn a_short_is_valued_at_the_ask() {
    let tick = |(time, bid, ask)| Tick {
        symbol: BTC,
        time: at(time),
        bid: Price::new(bid, 0),
        ask: Price::new(ask, 0),
    };
    let ticks = [
        ("2025-03-03T09:59", 90_000, 90_010),
        ("2025-03-03T10:30", 90_450, 90_510),
        ("2025-03-03T11:00", 89_890, 89_900),
    ];
    let setting = Setting {
        prices: Source::of_ticks(ticks.map(tick).into()).into_iter().collect(),
        ..in_utc()
    };
    let short = "03.03 10:00 BTCUSD sell in 1 90000 0\n03.03 11:00 BTCUSD buy out 1 89900 100";
    assert_eq!(judged(short, "ftmo-swing", &setting).breaches[0].rule, daily("94900", "95000"));
}

#[test]
fn a_bar_with_a_deal_inside_proves_no_breach_and_no_pass() {
    for time in ["10:00", "16:00"] {
        let review = judged(
            WINNER,
            "ftmo-swing",
            &priced(bars(&format!("03 {time} 89000!, 03 15:00 91000"))),
        );
        assert_eq!(
            (review.verdict, &review.doubts[0].doubt),
            (Verdict::PassUnproven, &Doubt::InsideBar)
        );
    }
    let outside = priced(bars("03 09:55 80000!, 03 15:00 91000, 03 16:05 80000!"));
    assert_eq!(judged(WINNER, "ftmo-swing", &outside).verdict, Verdict::Passed);
}

#[test]
fn a_hole_in_the_prices_leaves_a_pass_unproven() {
    let mut bars = bars("03 15:00 91000");
    bars.retain(|bar| !(at("2025-03-03T11:00")..at("2025-03-03T14:00")).contains(&bar.time));
    let review = judged(WINNER, "ftmo-swing", &priced(bars));
    assert_eq!(
        (review.verdict, review.doubts[0].at),
        (Verdict::PassUnproven, at("2025-03-03T11:00"))
    );
}

#[test]
fn prices_that_do_not_fit_the_deals_are_refused() {
    let statement = history(&format!("03.01 00:00 balance 10000\n{WINNER}"));
    let error =
        statement.review(&config("ftmo-swing"), &priced(bars("03 01:00 3000"))).unwrap_err();
    assert!(error.to_string().contains("2 of 2 deals in BTCUSD lie outside"), "{error}");
}

#[test]
fn open_profit_raises_an_anchor_and_an_open_loss_is_carried_over_midnight() {
    let deals = "03.03 10:00 BTCUSD buy in 1 90000 0\n03.04 12:00 BTCUSD sell out 1 89750 -250";
    let setting = priced(bars("03 15:00 90300, 04 09:00 89750"));
    assert_eq!(judged(deals, "the5ers", &setting).breaches[0].rule, daily("97500", "97850"));
    assert_eq!(judged(deals, "fundednext", &setting).breaches, []);

    let deals = "03.03 10:00 BTCUSD buy in 1 90000 0
        03.03 10:00 BTCUSD sell in 1 90000 0
        03.03 16:00 BTCUSD buy out 1 89400 600
        03.04 12:00 BTCUSD sell out 1 90000 0";
    let review = judged(deals, "ftmo-swing", &priced(bars("03 15:00 89400, 04 09:00 90000")));
    let breach = &review.breaches[0];
    assert_eq!((&breach.rule, breach.at), (&daily("100000", "101000"), at("2025-03-03T23:00")));
}

#[test]
fn a_netting_accounts_rest_stands_at_the_mean_of_its_entries() {
    let deals = "03.03 10:00 BTCUSD buy in 1 90000 0
        03.03 11:00 BTCUSD buy in 1 89800 0
        03.03 12:00 BTCUSD sell out 1 90000 100
        03.03 16:00 BTCUSD sell out 1 90000 100";
    let setting = priced(bars("03 11:00 89800, 03 12:00 90000, 03 14:00 89450!"));
    // 100 booked, and 450 down from 89,900.
    assert_eq!(judged(deals, "ftmo-swing", &setting).closest_to_daily_floor, money("1500"));
}

#[test]
fn days_are_scaled_and_have_swap_as_it_grows() {
    let statement = history(
        "03.01 00:00 balance 10000
         03.03 10:00 BTCUSD buy in 1 90000 0 -10 0 0
         03.05 12:00 BTCUSD sell out 1 90200 200 -10 0 -40",
    );
    let days = |setting| {
        let days = statement.days(&config(&format!("ftmo-swing {FREE}")), &setting).unwrap();
        assert_eq!(days[1].starts, at("2025-03-03T23:00"));
        let figures = days.iter().map(|day| {
            let amounts = [day.net, day.lowest, day.highest, day.floating_at_end];
            (amounts.map(|amount| amount.to_f64() as i32), day.opened, day.open_at_end)
        });
        figures.collect::<Vec<_>>()
    };
    let closed = [
        ([-100, -100, 0, 0], true, true),
        ([0; 4], false, true),
        ([1500, 0, 1500, 0], false, false),
    ];
    assert_eq!(days(in_utc()), closed);
    let floating = [
        ([-100, -1100, 0, -200], true, true),
        ([0, -200, 1800, 1600], false, true),
        ([1500, 1500, 1600, 0], false, false),
    ];
    assert_eq!(days(priced(bars("03 12:00 89900!, 04 09:00 90200"))), floating);
}
