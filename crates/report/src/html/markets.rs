//! A report's price charts, which share its room.

use std::cmp::Reverse;

use maud::{Markup, html};
use rickbrain_audit::charts::Charts;
use rickbrain_audit::{History, Summary, printable};
use rickbrain_events::{Symbol, Zone};

use super::{FEW_SYMBOLS, Focus, Framing, price_chart};
use crate::Period;

/// A candle takes about 12 bytes of the page.
const CANDLES_MAX: usize = 160_000;
const CANDLES_A_SYMBOL_MAX: usize = 50_000;
const SYMBOLS_MAX: usize = 250;
/// And 48 bytes of memory while the run lasts. Ten years of one symbol's M5 bars are fewer.
const CANDLES_HELD_MAX: usize = 1_200_000;

/// To show a run's records to, for [`super::html`].
pub fn charts_for_a_report(server: Zone) -> Charts {
    Charts::holding_at_most(CANDLES_HELD_MAX, server)
}

/// Of many, one is shown at a time: at first the most traded.
pub(super) fn markets(history: &History, summary: &Summary, charts: &Charts) -> Markup {
    let trades = |symbol: &Symbol| summary.by_symbol.get(symbol).map_or(0, |tally| tally.trades);
    let mut symbols: Vec<Symbol> = history.symbols.values().map(|one| one.symbol).collect();
    symbols.sort_by_key(|symbol| (Reverse(trades(symbol)), *symbol));
    symbols.truncate(SYMBOLS_MAX);
    let (first, are_many) = (symbols.first().copied(), symbols.len() > FEW_SYMBOLS);
    symbols.sort_unstable();
    let framing = Framing {
        period: Period { from: summary.from, to: summary.to },
        focus: Focus::OnTrades,
        candles_max: (CANDLES_MAX / symbols.len().max(1)).min(CANDLES_A_SYMBOL_MAX),
        present: None,
        link: None,
        finer_at: None,
    };
    html! {
        @if are_many {
            h2 { "Prices and trades" }
            select #market-choice .scripted aria-label="Symbol to chart" { @for symbol in &symbols {
                option selected[first == Some(*symbol)] { (printable(symbol.as_str())) }
            } }
            @if history.symbols.len() > SYMBOLS_MAX {
                p.muted { "Only the " (SYMBOLS_MAX) " most traded symbols have a chart." }
            }
        }
        @for &symbol in &symbols {
            @let name = printable(symbol.as_str());
            section.market data-symbol=(name) hidden[are_many && first != Some(symbol)] {
                @if !are_many { h2 { (name) ": price and trades" } }
                (price_chart(history, charts, symbol, framing))
            }
        }
    }
}
