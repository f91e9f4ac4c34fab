//! Prices, with what was done on them.

use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_events::Symbol;
use rickbrain_report::Period;
use rickbrain_report::html::{entropy_chart, price_chart};

use super::parts::trade_link;
use crate::model::Model;

/// Price and entropy of one symbol, or of each.
pub(super) fn markets(model: &Model, only: Option<Symbol>, period: Period) -> Markup {
    let symbols =
        model.history.symbols.values().filter(|one| only.is_none_or(|it| it == one.symbol));
    html! { @for hourly in symbols {
        @let (prices, gates) = model.series.of(hourly, period);
        @let trades = model.history.trades().iter().filter(|trade| trade.symbol == hourly.symbol);
        section.market {
            h2 { (printable(hourly.symbol.as_str())) }
            @if prices.iter().any(|point| period.contains(point.end)) {
                (price_chart(prices, gates, trades, period, trade_link))
                @if !gates.is_empty() { (entropy_chart(gates, period)) }
            } @else {
                p.muted { "No bar closed in this period." }
            }
        }
    } }
}
