//! Every closed trade, and what became of the bars that made none.

use maud::html;
use rickbrain_report::html::{all_trades_table, funnel_table, results_tables};

use super::parts::trade_link;
use super::{Nothing, Page, Scene};

/// The script reads the filters from the address.
pub(crate) fn trades(scene: &Scene<'_>, _: Nothing) -> Page {
    let history = &scene.model.history;
    let body = html! {
        section #trades { h1 { "Trades" } (all_trades_table(history.trades(), Some(trade_link))) }
        section #strategies { h2 { "By strategy and symbol" } (results_tables(&history.summary())) }
        section #funnel { h2 { "From bars to trades" } (funnel_table(&history.funnel)) }
    };
    Page::live("Trades", body)
}
