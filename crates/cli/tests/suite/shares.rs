//! Splits and dividends.

use rickbrain_events::{Span, Timestamp};

use crate::markets::*;
use crate::support::Scratch;

const RUN: &str = "share.csv --symbol AAPL --orders orders.csv";
const SPLIT: &str = "--set symbols.AAPL.splits.2025-06-11";

/// A week and a half at 400, and from its Wednesday at `after`. Ten shares are held over that night.
fn scratch(after: f64) -> Scratch {
    let (scratch, times) = (Scratch::new(), sessions("AAPL", ["2025-06-02", "2025-06-13"], H1));
    let price = |time: Timestamp| if time < at("2025-06-11") { 400.0 } else { after };
    scratch.bars("share.csv", &times, None, |time| level(price(time), price(time) / 400.0));
    scratch.orders("2025-06-10T15:00Z,AAPL,buy,380,10");
    scratch
}

#[test]
fn a_jump_is_refused_until_it_is_declared_a_split_or_real() {
    let (scratch, run) = (scratch(101.0), format!("{RUN} {}", free("AAPL")));
    let real = "--set symbols.AAPL.real_jumps.2025-06-11=true";
    scratch.refuses(&format!("backtest {run}"), &["4:1 split", &format!("{SPLIT}=4"), real]);
    scratch.refuses(&format!("backtest {run} {SPLIT}=2.5"), &["split of 2.5 does not explain"]);
    scratch.refuses(
        &format!("backtest {run} --set symbols.AAPL.splits.2025-06-12=4"),
        &["2025-06-11"],
    );
    scratch.exits(0, &format!("backtest {run} --to 2025-06-11"));

    let (summary, trades) = scratch.traded(&format!("{run} {SPLIT}=4 --log run"));
    let columns = ["volume", "entry_price", "initial_stop"].map(|name| trades[0][name].as_str());
    assert_eq!((columns, &summary["profit"]), (["40", "100", "95"], &40.0.into()));
    assert_eq!(scratch.json("replay --log run")["identical"], true);
    assert_eq!(scratch.traded(&format!("{run} {real}")).0["profit"], -2_990.0);

    scratch.exits(0, "import share.csv --symbol AAPL --log prices");
    scratch.refuses("backtest --from-log prices --orders orders.csv", &["4:1 split"]);
}

#[test]
fn the_limit_is_a_ratio_of_1_8_either_way_and_only_for_shares() {
    scratch(4_000.0).refuses(&format!("backtest {RUN}"), &["1:10 split", &format!("{SPLIT}=0.1")]);
    for (after, code) in [(720.0, 2), (719.0, 0), (222.0, 2), (223.0, 0)] {
        scratch(after).exits(code, &format!("backtest {RUN}"));
    }
    let scratch = scratch(100.0);
    scratch.orders("");
    scratch.exits(0, "backtest share.csv --symbol BTCUSD --orders orders.csv");
    let like = "backtest share.csv --symbol ACME --set symbols.ACME.like=AAPL --orders orders.csv";
    scratch.refuses(&format!("{like} {SPLIT}=4"), &["ACME goes from 400 to 100"]);
}

#[test]
fn an_order_that_is_made_as_the_first_new_bar_starts_is_in_old_shares() {
    let scratch = scratch(100.0);
    scratch.orders("2025-06-11T13:00Z,AAPL,buy,380,10");
    let (_, trades) = scratch.traded(&format!("{RUN} {SPLIT}=4"));
    assert_eq!([&trades[0]["volume"], &trades[0]["initial_stop"]], ["40", "95"]);
}

#[test]
fn a_split_that_the_prices_cannot_confirm_is_refused() {
    let (scratch, key) = (scratch(267.0), "--set symbols.AAPL");
    scratch.exits(0, &format!("backtest {RUN} {SPLIT}=1.5"));
    for (declared, said) in [
        ("splits.2025-06-06=1.5".to_owned(), "date it 2025-06-11"),
        ("splits.2025-06-11=1.05".to_owned(), "too near 1"),
        (format!("splits.2026-01-05=2 {key}.dividends.2025-06-09=1"), "end before its split"),
    ] {
        scratch.refuses(&format!("backtest {RUN} {key}.{declared}"), &[said]);
    }
}

#[test]
fn prices_that_are_adjusted_already_are_not_adjusted_again() {
    let (summary, trades) = scratch(401.0).traded(&format!("{RUN} {} {SPLIT}=4", free("AAPL")));
    assert_eq!((trades[0]["entry_price"].as_str(), &summary["profit"]), ("400", &10.0.into()));
}

#[test]
fn a_dividend_is_paid_once_it_is_declared_and_otherwise_named_as_left_out() {
    let (scratch, run) = (scratch(399.0), format!("{RUN} {} --set allow_short=true", free("AAPL")));
    let (summary, _) = scratch.traded(&run);
    assert_eq!(summary["profit"], -10.0);
    assert!(warning(&summary, "dividends_left_out").unwrap().contains("symbols.AAPL.dividends"));

    let declared = format!("{run} --set symbols.AAPL.dividends.2025-06-11=0.82");
    for (order, profit) in [
        ("10T15:00Z,AAPL,buy,380", -1.8),
        ("10T15:00Z,AAPL,sell,420", 1.8),
        ("11T15:00Z,AAPL,buy,380", 0.0),
    ] {
        scratch.orders(&format!("2025-06-{order},10"));
        let (summary, _) = scratch.traded(&declared);
        assert_eq!(
            (&summary["profit"], warning(&summary, "dividends_left_out")),
            (&profit.into(), None)
        );
    }
}

#[test]
fn a_dividend_before_a_split_is_of_the_shares_of_its_day() {
    let scratch = scratch(100.0);
    scratch.orders("2025-06-06T15:00Z,AAPL,buy,380,10");
    let dividend = "--set symbols.AAPL.dividends.2025-06-09=2";
    assert_eq!(
        scratch.traded(&format!("{RUN} {} {SPLIT}=4 {dividend}", free("AAPL"))).0["profit"],
        20.0
    );
}

#[test]
fn the_warm_up_that_the_summary_names_is_the_true_one() {
    let (scratch, times) = (Scratch::new(), sessions("AAPL", ["2025-06-02", "2025-06-14"], M5));
    scratch.bars("share.csv", &times, None, |_| level(200.0, 0.5));
    // Two H4 bars a day make the fifteenth on the eighth day.
    let ready = at("2025-06-11T16:00");
    for (time, trades) in [(ready - Span::minutes(5), 0), (ready, 1)] {
        scratch.signals(&format!("{time},AAPL,1,1"));
        let run = "backtest share.csv --symbol AAPL --signals signals.csv";
        assert_eq!(scratch.json(run)["trades"], trades);
        assert!(
            scratch
                .exits(0, run)
                .out
                .contains(&format!("no signal could enter AAPL before {ready}"))
        );
    }
}
