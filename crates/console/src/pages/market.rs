//! Prices, with what was done on them.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_events::{Symbol, Timestamp};
use rickbrain_report::Period;
use rickbrain_report::html::{Focus, Framing, price_chart};
use serde::Deserialize;

use super::parts::trade_link;
use super::{Page, Scene};
use crate::model::Model;

const TITLE: &str = "Chart";
/// Pages refresh often, so they carry few. The script asks for finer ones as it zooms.
const CANDLES_MAX: usize = 2_000;
const CANDLES_IN_FOCUS_MAX: usize = 5_000;

/// The chart of one symbol, or of each.
pub(super) fn markets(model: &Model, only: Option<Symbol>, period: Period) -> Markup {
    charts(model, only, period, None, None)
}

/// The same, with a line at that instant.
#[allow(dead_code)]
pub(super) fn markets_at(
    model: &Model,
    only: Option<Symbol>,
    period: Period,
    present: Timestamp,
) -> Markup {
    charts(model, only, period, Some(present), None)
}

/// Times are in seconds since 1970.
#[derive(Deserialize)]
pub(crate) struct Asked {
    symbol: Symbol,
    from: u32,
    to: u32,
    focus_from: u32,
    focus_to: u32,
}

/// One chart, with finer candles in a part of it.
pub(crate) fn chart(scene: &Scene<'_>, asked: Asked) -> Page {
    if scene.model.series.of(asked.symbol).is_none() {
        return Page::failed(TITLE, StatusCode::NOT_FOUND, "This log has no bar of that symbol.");
    }
    let time = |seconds: u32| Timestamp::from_millis(i64::from(seconds) * 1_000);
    let period = Period { from: time(asked.from), to: time(asked.to) };
    let focus = Period { from: time(asked.focus_from), to: time(asked.focus_to) };
    Page::still(TITLE, charts(scene.model, Some(asked.symbol), period, None, Some(focus)))
}

fn charts(
    model: &Model,
    only: Option<Symbol>,
    period: Period,
    present: Option<Timestamp>,
    focus: Option<Period>,
) -> Markup {
    let symbols = model.history.symbols.values().map(|one| one.symbol);
    let framing = Framing {
        period,
        focus: focus.map_or(Focus::Nowhere, Focus::On),
        candles_max: focus.map_or(CANDLES_MAX, |_| CANDLES_IN_FOCUS_MAX),
        present,
        link: Some(trade_link),
        finer_at: None,
    };
    html! { @for symbol in symbols.filter(|&symbol| only.is_none_or(|it| it == symbol)) {
        @let address = address(symbol, period);
        section.market {
            h2 { (printable(symbol.as_str())) }
            (price_chart(&model.history, &model.series, symbol, Framing { finer_at: Some(&address), ..framing }))
        }
    } }
}

fn address(symbol: Symbol, period: Period) -> String {
    let symbol: String = symbol.as_str().bytes().map(|byte| format!("%{byte:02X}")).collect();
    let [from, to] = [period.from, period.to].map(|time| time.millis().max(0) / 1_000);
    format!("/chart?symbol={symbol}&from={from}&to={to}")
}
