//! The report as one page, and the parts that the console shares with it.

mod account;
mod market;
mod standing;
mod tables;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rickbrain_audit::{History, Summary, Trade, WarningCode};
use rickbrain_events::{HaltKind, Money, Timestamp};

pub use account::{curve_chart, equity_chart};
pub use market::{entropy_chart, price_chart};
pub use standing::{card, standing_cards};
pub use tables::{funnel_table, strategies_table, trades_table};

use crate::assumptions::assumptions;
use crate::figures::{count, money, percent, short_time, signed_money, signed_percent};
use crate::{Period, text};

pub const STYLE: &str = include_str!("html/style.css");
pub const SCRIPT: &str = include_str!("html/script.js");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// Where a click on a trade leads.
pub type TradeLink = fn(&Trade) -> String;

pub fn html(history: &History, summary: &Summary) -> String {
    let title = format!("RickBrain backtest of {}", summary.source);
    page(&title, html! { (headline(history, summary)) (sections(history, summary)) })
}

/// A whole document, which loads nothing and runs nothing.
pub fn page(title: &str, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (content) } }
        }
    };
    page.into_string()
}

fn sections(history: &History, summary: &Summary) -> Markup {
    let period = Period { from: summary.from, to: summary.to };
    let link: TradeLink = |trade| format!("#position-{}", trade.position);
    html! {
        section #equity { h2 { "Equity and the firm's floors" } (equity_chart(history, summary, period)) }
        section #drawdown { h2 { "Drawdown" } (account::drawdown_chart(history, period)) }
        section #standing {
            h2 { "Standing with the firm" }
            (standing_cards(summary))
            (tables::guards_table(summary))
        }
        section #strategies {
            h2 { "By strategy and symbol" }
            (strategies_table(summary))
        }
        section #months { h2 { "Monthly returns" } (tables::months_table(&history.months())) }
        @for one in history.symbols.values() {
            @let trades = history.trades().iter().filter(|trade| trade.symbol == one.symbol);
            section.market {
                h2 { (one.symbol) ": price" @if !one.gates.is_empty() { ", regime" } " and trades" }
                (price_chart(&one.prices, &one.gates, trades, period, link))
            }
        }
        section #tester {
            h2 { "As MetaTrader's tester counts" }
            dl { @for (label, value) in text::tester(summary) { dt { (label) } dd { (value) } } }
        }
        section #costs { h2 { "Costs" } (tables::costs_table(summary)) }
        section #funnel { h2 { "From bars to trades" } (funnel_table(&summary.funnel)) }
        section #trades { h2 { "Trades" } (trades_table(history.trades(), None)) }
        section #assumed {
            h2 { "Assumed" }
            dl {
                @for (label, value) in assumptions(history, summary) {
                    dt { (label) } dd { (value) }
                }
                dt { "Config" } dd { code { (summary.config_hash) } }
                dt { "Decisions" } dd { code { (summary.decisions_hash) } }
            }
        }
    }
}

fn headline(history: &History, summary: &Summary) -> Markup {
    let currency = history.config.rules.account_currency;
    let growth = summary.profit.ratio(summary.initial_balance).to_f64();
    let ratio = |value: Option<f64>| value.map_or("n/a".to_owned(), |value| format!("{value:.2}"));
    html! {
        header {
            p.muted { "RickBrain backtest, " time { (short_time(summary.from)) } " to " time { (short_time(summary.to)) " UTC" } }
            h1 { (summary.source) }
        }
        @if let Some(first) = summary.breaches.first() {
            p.banner.bad {
                strong { "The account is lost. " }
                "On " (short_time(first.at)) " " (text::breach_in_words(first))
                ". Nothing after that would count."
            }
        } @else if let Some(halt) = summary.halts.iter().find(|halt| halt.kind == HaltKind::Overall) {
            p.banner {
                "Our overall loss guard ended trading on " (short_time(halt.at))
                ". The firm's floor was not crossed."
            }
        } @else if summary.trades == 0 {
            p.banner { "No trades. " a href="#funnel" { "The funnel" } " shows what stopped them." }
        }
        @for warning in &summary.warnings {
            p.banner.bad[warning.code == WarningCode::Hindsight] { (warning.message) }
        }
        div.cards {
            (card("Result, after all costs", tone(summary.profit), &signed_percent(growth), html! {
                (signed_money(summary.profit)) " " (currency) ", to " (money(summary.final_balance))
            }))
            @for (name, run, how) in text::second_runs(summary) {
                @let growth = run.profit.ratio(summary.initial_balance).to_f64();
                (card(name, tone(run.profit), &signed_percent(growth), html! { (how) }))
            }
            @for held in &summary.buy_and_hold {
                (card(&format!("Buy and hold {}", held.symbol), "", &signed_percent(held.total_return), html! {
                    (held.first_price) " to " (held.last_price) ", before costs"
                }))
            }
            (card("Worst drawdown", "", &percent(summary.max_drawdown_intraday.abs()), html! {
                "Sharpe " (ratio(summary.metrics.sharpe)) ", Sortino " (ratio(summary.metrics.sortino))
            }))
            (card("Trades", "", &count(summary.trades as u64), html! {
                (summary.winners) " won"
                @if let Some(hours) = summary.median_hold_hours {
                    "; median hold " (format!("{hours:.1}")) " h"
                }
            }))
        }
    }
}

/// The class that colours an amount.
pub fn tone(amount: Money) -> &'static str {
    match amount.cmp(&Money::ZERO) {
        std::cmp::Ordering::Greater => "gain",
        std::cmp::Ordering::Equal => "",
        std::cmp::Ordering::Less => "loss",
    }
}

/// The points inside `period`, of a series in order of time.
fn within<T>(points: &[T], period: Period, time: fn(&T) -> Timestamp) -> &[T] {
    let points = &points[points.partition_point(|point| time(point) < period.from)..];
    &points[..points.partition_point(|point| time(point) <= period.to)]
}
