//! Prices, with what was done on them.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_events::{Symbol, Timestamp};
use rickbrain_report::Period;
use rickbrain_report::html::{Focus, Framing, price_chart};
use serde::Deserialize;

use super::parts::{encoded, trade_link};
use super::{Page, Scene};
use crate::model::Model;

const TITLE: &str = "Chart";
/// Pages refresh often, so they carry few. The script asks for finer ones as it zooms.
const CANDLES_MAX: usize = 2_000;
const CANDLES_IN_FOCUS_MAX: usize = 5_000;

/// `present` is marked with a line.
pub(super) fn market(
    model: &Model,
    symbol: Symbol,
    period: Period,
    present: Option<Timestamp>,
) -> Markup {
    focused(model, symbol, period, present, None)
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
    Page::still(TITLE, focused(scene.model, asked.symbol, period, None, Some(focus)))
}

fn focused(
    model: &Model,
    symbol: Symbol,
    period: Period,
    present: Option<Timestamp>,
    focus: Option<Period>,
) -> Markup {
    let address = address(symbol, period);
    let framing = Framing {
        period,
        focus: focus.map_or(Focus::Nowhere, Focus::On),
        candles_max: focus.map_or(CANDLES_MAX, |_| CANDLES_IN_FOCUS_MAX),
        present,
        link: Some(trade_link),
        finer_at: Some(&address),
    };
    html! { section.market {
        h2 { (printable(symbol.as_str())) }
        (price_chart(&model.history, &model.series, symbol, framing))
    } }
}

fn address(symbol: Symbol, period: Period) -> String {
    let symbol = encoded(symbol.as_str());
    let [from, to] = [period.from, period.to].map(|time| time.millis().max(0) / 1_000);
    format!("/chart?symbol={symbol}&from={from}&to={to}")
}
