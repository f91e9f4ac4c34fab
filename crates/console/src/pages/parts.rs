//! Pieces that several pages show.

use std::fmt::Display;

use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rickbrain_audit::{Trade, describe, is_unprintable};
use rickbrain_bridge::Bridge;
use rickbrain_events::{Event, Price, Record, Symbol, Timestamp, counted};
use rickbrain_report::figures::short_time;
use serde::Serialize;

use super::Scene;

/// The whole record is a link away.
const NOTICE_CHARACTERS_MAX: usize = 400;

/// As one value in an address.
pub(super) fn encoded(text: &str) -> impl Display {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, ENCODED)
}

/// With all of its symbol's digits, so that a column of them lines up.
pub(super) fn price(bridge: &Bridge, symbol: Symbol, price: Price) -> String {
    match bridge.config().spec(symbol) {
        Some(spec) => format!("{price:.*}", spec.digits as usize),
        None => price.to_string(),
    }
}

/// A run on a whole catalogue names every symbol in its start.
pub(super) fn brief(text: &str, characters_max: usize) -> String {
    match text.char_indices().nth(characters_max) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(super) fn no_account(scene: &Scene<'_>) -> Markup {
    let runs = scene.model.lab.runs().len();
    html! { p #no-account .banner {
        @if !scene.model.is_loaded {
            "The log is still being read. The account appears when that is done."
        } @else if runs > 0 {
            "This log holds no backtest and no account, only " a href="/lab" { (counted(runs, "lab run")) } "."
        } @else {
            "This log holds no run yet. It will appear here as soon as one starts."
        }
    } }
}

pub(super) fn trace_link(trace: impl Display) -> String {
    format!("/trace?id={trace}")
}

pub(super) fn trade_link(trade: &Trade) -> String {
    trace_link(trade.trace_id)
}

/// To the day's page, at this record.
pub(super) fn step_link(record: &Record) -> String {
    format!("/day?date={}&at={}", date(record.at), record.id)
}

pub(super) fn date(time: Timestamp) -> String {
    time.to_utc().date_naive().to_string()
}

pub(super) fn time_of_day(time: Timestamp) -> String {
    format!("{:.8}", time.to_utc().time().to_string())
}

pub(super) fn notices<'a>(records: impl Iterator<Item = &'a Record>) -> Markup {
    let records: Vec<_> = records.collect();
    html! {
        @if records.is_empty() { p.muted { "None." } }
        table { tbody { @for record in records {
            tr {
                td { a href=(step_link(record)) { time { (short_time(record.at)) } } }
                td.minor.muted { (record.id.stream.role().name()) }
                td.wide.loss[matches!(record.event, Event::Alert(_))] { (brief(&describe(&record.event), NOTICE_CHARACTERS_MAX)) }
            }
        } } }
    }
}

pub(super) fn json(value: &impl Serialize) -> Markup {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let is_shown = |character: &char| *character == '\n' || !is_unprintable(*character);
    let shown = |character| Some(character).filter(is_shown).unwrap_or(char::REPLACEMENT_CHARACTER);
    html! { pre { (text.chars().map(shown).collect::<String>()) } }
}
