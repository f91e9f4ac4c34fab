//! Every closed trade, and what became of the bars that made none.

use maud::html;
use rickbrain_report::html::{funnel_table, strategies_table, trades_table};
use serde::Deserialize;

use super::parts::trade_link;
use super::{Page, Scene};

const TRADES_A_PAGE: usize = 200;

#[derive(Deserialize)]
pub(crate) struct Asked {
    /// Only this many of the earliest trades are looked at.
    first: Option<usize>,
}

pub(crate) fn trades(scene: &Scene<'_>, asked: Asked) -> Page {
    let history = &scene.model.history;
    let all = history.trades();
    let end = asked.first.unwrap_or(usize::MAX).min(all.len());
    let start = end.saturating_sub(TRADES_A_PAGE);
    let body = html! {
        section #trades {
            h1 { "Trades" }
            (trades_table(&all[start..end], Some(trade_link)))
            nav.choices {
                @if end < all.len() { a href={ "/trades?first=" (end + TRADES_A_PAGE) } { "Later" } }
                @if start > 0 { a href={ "/trades?first=" (start) } { "Earlier" } }
            }
        }
        section #strategies { h2 { "By strategy and symbol" } (strategies_table(&history.summary())) }
        section #funnel { h2 { "From bars to trades" } (funnel_table(&history.funnel)) }
    };
    Page::live("Trades", body)
}
