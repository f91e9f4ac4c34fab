//! Pieces that several pages show.

use std::fmt::Display;

use maud::{Markup, html};
use rickbrain_audit::{Trade, describe, is_unprintable};
use rickbrain_events::{Event, Record, Timestamp};
use rickbrain_report::figures::short_time;
use serde::Serialize;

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
                td.wide.loss[matches!(record.event, Event::Alert(_))] { (describe(&record.event)) }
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
