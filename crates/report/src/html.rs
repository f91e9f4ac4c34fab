//! The report as one page, and the parts that the console shares with it.

mod account;
mod market;
mod markets;
mod page;
mod results;
mod standing;
mod tables;
mod trades;

use maud::{Markup, html};
use rickbrain_audit::charts::Charts;
use rickbrain_audit::{History, Summary, Trade, WarningCode, printable};
use rickbrain_events::{Money, Timestamp};

pub use account::{curve_chart, equity_chart};
pub use market::{Focus, Framing, price_chart};
pub use markets::charts_for_a_report;
pub use page::{SCRIPT, STYLE, page};
pub use results::results_tables;
pub use standing::{card, progress_cards};
pub use tables::funnel_table;
pub use trades::{all_trades_table, trades_table};

use crate::assumptions::assumptions;
use crate::figures::{count, money, percent, short_time, signed_money, signed_percent};
use crate::{Period, text};

/// With more, what is said of each symbol is folded away.
const FEW_SYMBOLS: usize = 4;

/// Where a click on a trade leads.
pub type TradeLink = fn(&Trade) -> String;

pub fn html(history: &History, summary: &Summary, charts: &Charts) -> String {
    let title = format!("RickBrain backtest of {}", printable(&summary.source));
    page(&title, html! { (headline(history, summary)) (sections(history, summary, charts)) })
}

fn sections(history: &History, summary: &Summary, charts: &Charts) -> Markup {
    let period = Period { from: summary.from, to: summary.to };
    html! {
        section #equity { h2 { "Equity and the firm's floors" } (equity_chart(history, summary, period)) }
        section #drawdown { h2 { "Drawdown" } (account::drawdown_chart(history, period)) }
        section #standing {
            h2 { "Standing with the firm" }
            (standing::standing_cards(summary))
            (tables::guards_table(summary))
        }
        section #strategies {
            h2 { "By strategy and symbol" }
            (results_tables(summary))
        }
        section #months { h2 { "Monthly returns" } (tables::months_table(&history.months())) }
        section #markets { (markets::markets(history, summary, charts)) }
        section #trades { h2 { "Trades" } (all_trades_table(history.trades(), None)) }
        section #tester {
            h2 { "As MetaTrader's tester counts" }
            dl { @for (label, value) in text::tester(summary) { dt { (label) } dd { (value) } } }
        }
        section #costs { h2 { "Costs" } (tables::costs_table(summary)) }
        section #funnel { h2 { "From bars to trades" } (funnel_table(&summary.funnel)) }
        details #assumed open[history.symbols.len() <= FEW_SYMBOLS] {
            summary { h2 { "Assumed" } }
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
            h1 { (printable(&summary.source)) }
        }
        @if let Some(first) = summary.breaches.first() {
            p.banner.bad {
                strong { "The account is lost. " }
                "On " (short_time(first.at)) " " (text::breach_in_words(first))
                ". Nothing after that would count."
            }
        } @else if let Some(halt) = summary.final_halt() {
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
            @if summary.buy_and_hold.len() > FEW_SYMBOLS {
                @let (all, symbols) = (summary.buy_and_hold.iter(), summary.buy_and_hold.len());
                @let mean = all.map(|held| held.total_return).sum::<f64>() / symbols as f64;
                (card("Buy and hold", "", &signed_percent(mean), html! {
                    "the mean of " (symbols) " symbols, before costs"
                }))
            }
            @for held in summary.buy_and_hold.iter().filter(|_| summary.buy_and_hold.len() <= FEW_SYMBOLS) {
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
fn within<T>(points: &[(Timestamp, T)], period: Period) -> &[(Timestamp, T)] {
    let points = &points[points.partition_point(|point| point.0 < period.from)..];
    &points[..points.partition_point(|point| point.0 <= period.to)]
}
