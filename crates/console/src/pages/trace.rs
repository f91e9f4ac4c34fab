//! One story as a tree of causes. Every search ends here.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::{Line, Story, TraceError, describe};
use rickbrain_events::{Event, Span, Symbol};
use rickbrain_report::Period;
use rickbrain_report::figures::short_time;
use serde::Deserialize;

use super::market::markets;
use super::parts::{json, step_link, trace_link};
use super::{Page, Scene};

const TITLE: &str = "Trace";
/// How much of the market is drawn before and after a story.
const MARGIN: Span = Span::hours(12);

#[derive(Deserialize)]
pub(crate) struct Asked {
    id: String,
    symbol: Option<Symbol>,
}

pub(crate) fn trace(scene: &Scene<'_>, Asked { id, symbol }: Asked) -> Page {
    let choose = |what: &str, choices: Markup| {
        Page::still(TITLE, html! { p.banner { (what) } div.choices { (choices) } })
    };
    match scene.model.index.explain(scene.log, &id, symbol) {
        Ok(story) => Page::still(TITLE, told(scene, &story)),
        Err(TraceError::Ambiguous(_, traces)) => choose(
            "That fits several traces.",
            html! { @for trace in traces { a href=(trace_link(&trace)) { code { (trace) } } } },
        ),
        Err(TraceError::SeveralBars(symbols)) => choose(
            "Several symbols have a bar then.",
            html! { form action="/trace" {
                input type="hidden" name="id" value=(id);
                @for symbol in symbols { button name="symbol" value=(symbol) { (symbol) } }
            } },
        ),
        Err(error @ TraceError::Log(_)) => {
            Page::failed(TITLE, StatusCode::INTERNAL_SERVER_ERROR, error)
        }
        Err(error) => Page::failed(TITLE, StatusCode::NOT_FOUND, error),
    }
}

fn told(scene: &Scene<'_>, story: &Story) -> Markup {
    let records = || story.lines.iter().map(|line| &line.record);
    let times = || records().map(|record| record.at);
    let (from, to) = times().min().zip(times().max()).unwrap_or_default();
    let period = Period { from: from - MARGIN, to: (to + MARGIN).min(scene.model.now.at) };
    let opened = records().find_map(|record| match record.event {
        Event::PositionOpened(opened) => Some(opened),
        _ => None,
    });
    let symbol = opened.map(|one| one.symbol).or(records().find_map(|one| one.event.symbol()));
    let closed = records().find(|record| matches!(record.event, Event::PositionClosed(_)));
    let earlier = [None].into_iter().chain(story.lines.iter().map(Some));
    html! {
        header {
            h1 { @match opened {
                Some(opened) => { "Position " (opened.position) }
                None => { "What happened at " (short_time(from)) }
            } }
            p.muted { "Trace " code #trace-id { (story.trace) } }
            @if let Some(closed) = closed { p.banner { (describe(&closed.event)) } }
            @for sentence in &story.why_not { p.banner.why-not { (sentence) } }
        }
        @if symbol.is_some() { (markets(scene.model, symbol, period)) }
        section {
            h2 { "Each record under its cause" }
            ol.story { @for (line, before) in story.lines.iter().zip(earlier) { (step(line, before)) } }
        }
    }
}

fn step(Line { depth, record, .. }: &Line, before: Option<&Line>) -> Markup {
    let minute = short_time(record.at);
    let is_later = before.is_none_or(|before| short_time(before.record.at) != minute);
    html! {
        li class=(record.event.name()) {
            time.muted { @if is_later { (minute) } }
            div.branch {
                @for _ in 0..*depth { span.rail {} }
                details {
                    summary { (describe(&record.event)) }
                    p { a href=(step_link(record)) { "Step through the day from here" } }
                    (json(&record.view()))
                }
            }
        }
    }
}
