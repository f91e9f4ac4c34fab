//! A statement that is made from a backtest gets that backtest's verdict.

use rickbrain_events::{Timestamp, Zone};
use serde_json::Value;

use crate::markets::*;
use crate::support::Scratch;

const HEADING: &str =
    "Time|Deal|Symbol|Type|Direction|Volume|Price|Order|Commission|Swap|Profit|Balance|Comment";

/// Gold's week from 3 March, which holds each level from its time on, and a backtest of the orders.
/// Its deals are saved as `report.html`, under another broker's name for gold.
fn traded(levels: &[(&str, f64)], orders: &str, rules: &str) -> (Scratch, Value) {
    let scratch = Scratch::new();
    scratch.bars("gold.csv", &sessions("XAUUSD", ["2025-03-03", "2025-03-08"], M5), None, |time| {
        level(levels.iter().rfind(|(from, _)| at(from) <= time).map_or(3_000.0, |one| one.1), 1.0)
    });
    scratch.orders(orders);
    let (summary, _) =
        scratch.traded(&format!("gold.csv --symbol XAUUSD --orders orders.csv --log run {rules}"));
    let (mut rows, mut balance) = (vec![HEADING.to_owned()], 100_000.0);
    for line in scratch.exits(0, "log show --log run --type deal --json").out.lines() {
        let deal = &serde_json::from_str::<Value>(line).unwrap()["data"];
        let is_entry = deal["kind"]["entry"].is_object();
        let (fill, direction) =
            if is_entry { (&deal["kind"]["entry"], "in") } else { (&deal["kind"]["exit"], "out") };
        let kind = if (fill["side"] == "long") == is_entry { "buy" } else { "sell" };
        let time: Timestamp = deal["time"].as_str().unwrap().parse().unwrap();
        let time = Zone::NewYorkPlus7.wall_clock(time).to_string()[..19].replace('-', ".");
        let [commission, swap, profit] =
            ["commission", "swap", "profit"].map(|key| deal[key].as_f64().unwrap());
        balance += commission + swap + profit;
        rows.push(format!(
            "{time}|{}|GOLD|{kind}|{direction}|{}|{}|{}|{commission:.2}|{swap:.2}|{profit:.2}|{balance:.2}|",
            deal["ticket"], fill["volume"], fill["price"], fill["position"]
        ));
    }
    let rows =
        rows.iter().map(|row| format!("<tr><td>{}</td></tr>", row.replace('|', "</td><td>")));
    scratch.write("report.html", format!("<table>{}</table>", rows.collect::<String>()));
    (scratch, summary)
}

/// Of the MT5 report and of our own trades, with prices.
#[track_caller]
fn reviewed_alike(scratch: &Scratch, summary: &Value, rules: &str, verdict: &str) {
    for file in ["report.html", "trades.csv"] {
        let review = scratch.json(&format!("review {file} gold.csv {rules}"));
        assert_eq!(review["verdict"], verdict, "{file}: {review}");
        assert_eq!(
            [&review["net_profit"], &review["trades"]],
            [&summary["profit"], &summary["closing_deals"]]
        );
        let first = |of: &Value| ["kind", "at", "floor"].map(|key| of["breaches"][0][key].clone());
        assert_eq!(review["passed_at"], summary["passed_at"], "{file}");
        assert_eq!(first(&review), first(summary), "{file}");
    }
}

#[test]
fn a_pass_is_a_pass_with_prices_and_unproven_without() {
    let days = ["03", "04", "05", "06"].map(|day| format!("2025-03-{day}T"));
    let noons = days.each_ref().map(|day| format!("{day}12:00"));
    let levels: Vec<_> =
        noons.iter().map(String::as_str).zip([3_060.0, 3_120.0, 3_180.0, 3_240.0]).collect();
    let orders = days.iter().zip([2_985, 3_045, 3_105, 3_165]).map(|(day, stop)| {
        format!("{day}10:00Z,XAUUSD,buy,{stop},0.5\n{day}14:00Z,XAUUSD,close,,\n")
    });
    let rules = "--set phase=challenge";
    let (scratch, summary) = traded(&levels, &orders.collect::<String>(), rules);
    assert_eq!(summary["standing"]["passed"], true);
    reviewed_alike(&scratch, &summary, rules, "passed");
    assert_eq!(scratch.json("review report.html")["balance_drawdown"], summary["balance_drawdown"]);
    let printed = scratch.exits(0, "review report.html").out;
    assert!(printed.starts_with("PASS UNPROVEN") && printed.contains("on 2025-03-06"), "{printed}");
    assert_eq!(scratch.json("review report.html --preset fundednext")["verdict"], "unfinished");
}

#[test]
fn a_closed_loss_through_the_floor_is_a_breach_either_way() {
    let rules = "--set phase=challenge";
    let (scratch, summary) =
        traded(&[("2025-03-03T12:00", 2_880.0)], "2025-03-03T10:00Z,XAUUSD,buy,2985,0.5", rules);
    assert_eq!(summary["breaches"][0]["kind"], "daily");
    reviewed_alike(&scratch, &summary, rules, "breached");
    let printed = scratch.exits(0, "review report.html").out;
    let opening = "FAILED. This trading would have broken the daily loss limit of ftmo-swing (challenge) on 2025-03-03.";
    assert!(printed.starts_with(opening) && printed.contains("100001  long 0.5 GOLD"), "{printed}");
}

/// The trade closes in profit, so no closed deal shows what it gave back.
#[test]
fn a_breach_by_floating_loss_alone_takes_prices() {
    // The gap rule would trim it before the night, and the bridge's anchor leaves that night's swap out.
    let rules = "--set daily_loss_anchor=higher_of_balance_and_equity \
                 --set symbols.XAUUSD.gap_atr=0 --set symbols.XAUUSD.swap_long_pct_year=0";
    let levels = [("2025-03-03T12:00", 3_140.0), ("2025-03-04T12:00", 3_020.0)];
    let (scratch, summary) = traded(&levels, "2025-03-03T10:00Z,XAUUSD,buy,2985,0.5", rules);
    assert!(summary["breaches"][0]["kind"] == "daily" && summary["profit"].as_f64() > Some(0.0));
    reviewed_alike(&scratch, &summary, rules, "breached");
    let blind = scratch.json(&format!("review report.html {rules}"));
    assert_eq!([&blind["verdict"], &blind["doubts"][0]["kind"]], ["unfinished", "no_prices"]);
}

#[test]
fn our_own_row_for_a_position_that_closed_in_parts_is_not_valued() {
    let (rules, levels) = ("--set phase=funded", [("2025-03-03T12:00", 3_060.0)]);
    let (scratch, _) = traded(&levels, "2025-03-03T10:00Z,XAUUSD,buy,2985,0.3", rules);
    assert_eq!(scratch.json(&format!("review trades.csv gold.csv {rules}"))["verdict"], "passed");
    // Half closed 40 higher than the rest, which the row's one exit price does not show.
    scratch.write(
        "parts.csv",
        "symbol,side,position,opened_at,closed_at,volume,entry_price,initial_stop,exit_price,net_profit,commission,swap,r_multiple
         XAUUSD,long,1,2025-03-03T10:00Z,2025-03-04T10:00Z,0.2,3000,2980,3060,1600,0,0,4",
    );
    let review = scratch.json(&format!("review parts.csv gold.csv {rules}"));
    assert_eq!([&review["verdict"], &review["doubts"][0]["kind"]], ["pass_unproven", "no_value"]);
}

#[test]
fn options_that_would_mislead_are_refused() {
    let (scratch, _) =
        traded(&[], "2025-03-03T10:00Z,XAUUSD,buy,2985,0.5", "--set phase=challenge");
    scratch.refuses("review report.html --tz UTC", &["--statement-tz"]);
    scratch.refuses("review report.html --balance 0", &["above zero"]);
    scratch.refuses("review gold.csv", &["gold.csv", "holds no trades"]);
}
