//! The answer to "Why?", and one story as a tree of causes. Every search ends here.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::{Line, Story, TraceError, describe, moment, printable};
use rickbrain_events::{Event, PositionOpened, Span, Symbol, Timestamp, counted};
use rickbrain_report::Period;
use rickbrain_report::figures::short_time;
use serde::Deserialize;

use super::market::market;
use super::parts::{encoded, json, step_link, trace_link};
use super::{Page, Scene};

const TITLE: &str = "Trace";
/// How much of the market is drawn before and after a story.
const MARGIN: Span = Span::hours(12);
/// By this long after a time, its M5 bar has closed and been answered.
const SETTLING: Span = Span::minutes(10);

#[derive(Deserialize)]
pub(crate) struct Asked {
    id: Option<String>,
    symbol: Option<String>,
}

pub(crate) fn trace(scene: &Scene<'_>, asked: Asked) -> Page {
    let id = asked.id.as_deref().unwrap_or_default().trim();
    if id.is_empty() {
        return Page::still(TITLE, html! { h1 { "Why did it trade, or why not?" } (hint()) });
    }
    let symbol = asked.symbol.filter(|name| !name.is_empty()).map(|name| name.parse::<Symbol>());
    let symbol = match symbol.transpose() {
        Ok(symbol) => symbol,
        Err(error) => return refused(StatusCode::BAD_REQUEST, error),
    };
    let model = scene.model;
    let page = match model.index.explain(scene.log, id, symbol) {
        Err(error @ TraceError::BadTime(_)) => refused(StatusCode::BAD_REQUEST, error),
        Err(error @ TraceError::Log(_)) => {
            Page::failed(TITLE, StatusCode::INTERNAL_SERVER_ERROR, error)
        }
        Ok(story) if story.asked_at.is_none() && opened(&story).is_some() => {
            Page::still(TITLE, told(scene, &story, id))
        }
        // Any other answer would rest on the absence of records that may be still to come.
        _ if !model.is_loaded => Page::live(
            TITLE,
            html! { p.banner #reading { "The log is still being read. The answer will appear here." } },
        ),
        Err(TraceError::Ambiguous(_, traces)) => Page::still(
            TITLE,
            html! {
                p.banner { "That fits several traces." }
                div.choices { @for trace in traces { a href=(trace_link(&trace)) { code { (trace) } } } }
            },
        ),
        Ok(story) => Page::still(TITLE, told(scene, &story, id)),
        Err(error) => refused(StatusCode::NOT_FOUND, error),
    };
    let is_unsettled = |time: Timestamp| model.now.at < time + SETTLING;
    Page { is_live: page.is_live || moment(id).is_ok_and(is_unsettled), ..page }
}

fn hint() -> Markup {
    html! { p #hint { (TraceError::HINT) } }
}

fn refused(status: StatusCode, why: impl ToString) -> Page {
    let page = Page::failed(TITLE, status, why);
    Page { body: html! { (page.body) (hint()) }, ..page }
}

fn opened(story: &Story) -> Option<PositionOpened> {
    story.lines.iter().find_map(|line| match line.record.event {
        Event::PositionOpened(opened) => Some(opened),
        _ => None,
    })
}

/// One timer can close the bars of several symbols, so a trace alone may not say which is meant.
fn link(id: impl ToString, symbol: Option<Symbol>) -> String {
    let symbol = symbol.map(|symbol| format!("&symbol={}", encoded(symbol.as_str())));
    trace_link(encoded(&id.to_string())) + &symbol.unwrap_or_default()
}

fn told(scene: &Scene<'_>, story: &Story, id: &str) -> Markup {
    let records = || story.lines.iter().map(|line| &line.record);
    let times = || records().map(|record| record.at);
    let (from, to) = times().min().zip(times().max()).unwrap_or_default();
    let period = Period { from: from - MARGIN, to: (to + MARGIN).min(scene.model.now.at) };
    let opened = opened(story);
    let symbol = opened.map(|one| one.symbol).or(records().find_map(|one| one.event.symbol()));
    let symbol = symbol.or(story.symbols.first().copied());
    let subject = opened.map(|opened| format!("Position {}", opened.position));
    let closed = records().find(|record| matches!(record.event, Event::PositionClosed(_)));
    let earlier = [None].into_iter().chain(story.lines.iter().map(Some));
    let summary = html! {
        p.muted { "Trace " code #trace-id { (story.trace) } }
        @if let Some(closed) = closed { p.banner { (describe(&closed.event)) } }
        @for cause in &story.exit_causes {
            p.banner.exit-cause { (cause.text) " " a href=(link(cause.trace, cause.symbol)) { "Its trace" } }
        }
    };
    html! {
        @if let Some(heading) = story.heading() {
            header { h1 { (heading) } (answer(story, id)) }
            section { h2 { (subject.as_deref().unwrap_or("In full")) } (summary) }
        } @else {
            header {
                h1 { (subject.unwrap_or_else(|| format!("What happened at {} UTC", short_time(from)))) }
                (summary) (answer(story, id))
            }
        }
        @if let Some(symbol) = symbol { (market(scene.model, symbol, period, story.asked_at)) }
        section {
            h2 { "Each record under its cause" }
            ol.story { @for (line, before) in story.lines.iter().zip(earlier) { (step(line, before)) } }
        }
    }
}

/// The obstacles come first, since no strategy's own reason matters while one stands.
fn answer(story: &Story, id: &str) -> Markup {
    let reasons = if story.has_many_symbols() { &[] } else { story.further_reasons() };
    let lists = [
        ("happened", "Done", story.happened.as_slice()),
        ("open", "Open then", &story.open),
        ("reasons", "Each strategy's own reason", reasons),
    ];
    let [happened, open, reasons] = lists.map(|(name, title, findings)| {
        html! { @if !findings.is_empty() { div id=(name) {
            h3 { (title) }
            ul { @for one in findings { li {
                (one.text) " "
                a href=(link(one.trace, one.symbol)) {
                    @match one.position { Some(position) => { "Position " (position) } None => "Trace" }
                }
            } } }
        } } }
    });
    let why_not = html! { @for sentence in &story.why_not { p.banner.why-not { (sentence) } } };
    let symbols = html! { div.choices #symbols { @for &symbol in &story.symbols {
        a href=(link(id, Some(symbol))) { (printable(symbol.as_str())) }
    } } };
    html! {
        @for one in &story.obstacles {
            p.banner.bad.obstacle { (one.text) " " a href=(link(one.trace, None)) { "How it began" } }
        }
        (happened)
        @if story.has_many_symbols() {
            details { summary { "Ask about one of " (counted(story.symbols.len(), "symbol")) } (symbols) }
            @if !story.why_not.is_empty() {
                details { summary { (counted(story.why_not.len(), "symbol")) " without an entry" } (why_not) }
            }
        } @else {
            (why_not)
            @if story.symbols.len() > 1 { (symbols) }
        }
        (open) (reasons)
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

#[cfg(test)]
mod tests {
    use rickbrain_journal::Log;

    use super::*;
    use crate::condition::Condition;
    use crate::model::Model;

    fn page(id: Option<&str>, is_loaded: bool) -> Page {
        let directory = tempfile::tempdir().unwrap();
        let (log, mut model) = (Log::on_disk(directory.path()), Model::default());
        model.is_loaded = is_loaded;
        let asked = Asked { id: id.map(str::to_owned), symbol: None };
        let (hosts, visitor, uri) = Default::default();
        let scene = Scene {
            log: &log,
            directory: directory.path(),
            model: &model,
            hosts: &hosts,
            condition: Condition::of(&model, &hosts),
            present: model.now.at,
            visitor: &visitor,
            takes_tokens: false,
            uri: &uri,
        };
        trace(&scene, asked)
    }

    #[test]
    fn nothing_is_missing_until_the_log_has_been_read() {
        for id in ["100001", "2025-03-04 10:05"] {
            let early = page(Some(id), false);
            assert!(early.status.is_success() && early.is_live, "{id}");
            assert!(early.body.into_string().contains("still being read"), "{id}");
            assert_eq!(page(Some(id), true).status, StatusCode::NOT_FOUND, "{id}");
        }
    }

    #[test]
    fn no_query_and_a_bad_one_get_the_hint() {
        for (id, status) in [(None, 200), (Some("nothing"), 404), (Some("03/04/2025"), 400)] {
            let page = page(id, true);
            assert_eq!(page.status, status);
            assert!(page.body.into_string().contains("2025.03.04 10:05"));
        }
    }
}
