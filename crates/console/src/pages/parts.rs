//! Pieces that several pages show.

use std::fmt::Display;

use maud::{Markup, html};
use rickbrain_audit::{Trade, describe, is_unprintable, printable};
use rickbrain_events::{Event, Record, Symbol, Timestamp};
use rickbrain_report::Period;
use rickbrain_report::figures::short_time;
use rickbrain_report::html::{entropy_chart, price_chart};
use serde::Serialize;

use crate::model::Model;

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

/// Price and entropy of one symbol, or of each.
pub(super) fn markets(model: &Model, only: Option<Symbol>, period: Period) -> Markup {
    let symbols =
        model.history.symbols.values().filter(|one| only.is_none_or(|it| it == one.symbol));
    html! { @for hourly in symbols {
        @let (prices, gates) = model.series(hourly, period);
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
