//! A day, one record at a time, with what both hosts believed after it.

use std::collections::VecDeque;
use std::sync::PoisonError;

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::{Timeline, concerns_a_trade, describe, host_streams, moment, printable};
use rickbrain_events::{Event, Origin, Record, RecordId, Span, Timestamp};
use rickbrain_journal::{Error, Log, StreamName};
use rickbrain_replay::Beliefs;
use rickbrain_report::Period;
use rickbrain_report::figures::{count, short_time};
use serde::Deserialize;

use super::market::market;
use super::parts::{date, json, no_account, time_of_day, trace_link};
use super::symbols::ranked;
use super::{Page, Scene};
use crate::Shared;
use crate::model::{Bookmark, DAY, is_alerting};

const TITLE: &str = "Day";
/// How many records are listed on each side of the present one.
const NEIGHBOURS: usize = 5;

#[derive(Deserialize)]
pub(crate) struct Asked {
    /// A day, or a time in it.
    date: Option<String>,
    /// As `stream:seq`. Without it, the first record from that time on.
    at: Option<String>,
    #[serde(default)]
    show: Detail,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Detail {
    Trades,
    #[default]
    Decisions,
    Everything,
}

impl Detail {
    const ALL: [Self; 3] = [Self::Trades, Self::Decisions, Self::Everything];

    fn name(self) -> &'static str {
        match self {
            Self::Trades => "trades",
            Self::Decisions => "decisions",
            Self::Everything => "everything",
        }
    }

    fn admits(self, record: &Record) -> bool {
        let event = &record.event;
        let is_routine = event.quote().is_some()
            || matches!(event, Event::Bar(_) | Event::Timer(_) | Event::PeerNoted(_));
        match self {
            Self::Everything => true,
            _ if record.origin == Origin::Peer => false,
            Self::Decisions => !is_routine,
            Self::Trades => concerns_a_trade(record) || is_alerting(event),
        }
    }
}

/// The place in a day, and what lies around it.
#[derive(Default)]
struct Step {
    before: VecDeque<Record>,
    present: Option<Record>,
    after: Vec<Record>,
    /// Counted from 1.
    number: u64,
    total: u64,
    last: Option<RecordId>,
    beliefs: Beliefs,
}

impl Step {
    fn find(
        log: &Log,
        Bookmark { beliefs, last_seqs, .. }: Bookmark,
        time: Timestamp,
        wanted: Option<RecordId>,
        detail: Detail,
    ) -> Result<Self, Error> {
        let day = time.floor_to(DAY);
        let first_seq = |name: &StreamName| Ok(last_seqs.get(&name.id()).map_or(1, |seq| seq + 1));
        let mut step = Self { beliefs, ..Self::default() };
        let streams = host_streams(log)?;
        for record in Timeline::starting_at(log, &streams, first_seq, day + DAY)? {
            let record = record?;
            if step.present.is_none() {
                step.beliefs.observe(&record)?;
            }
            if record.at >= day && (detail.admits(&record) || wanted == Some(record.id)) {
                let is_wanted = wanted.map_or(record.at >= time, |id| id == record.id);
                step.list(record, is_wanted);
            }
        }
        Ok(step)
    }

    fn list(&mut self, record: Record, is_wanted: bool) {
        (self.total, self.last) = (self.total + 1, Some(record.id));
        if self.present.is_some() {
            self.after.extend((self.after.len() < NEIGHBOURS).then_some(record));
        } else if is_wanted {
            (self.present, self.number) = (Some(record), self.total);
        } else {
            self.before.push_back(record);
            self.before.drain(..self.before.len().saturating_sub(NEIGHBOURS));
        }
    }
}

#[derive(Clone, Copy)]
struct Address {
    day: Timestamp,
    detail: Detail,
}

impl Address {
    fn link(self, record: Option<RecordId>) -> String {
        let at = record.map(|id| format!("&at={id}")).unwrap_or_default();
        format!("/day?date={}&show={}{at}", date(self.day), self.detail.name())
    }
}

fn place(text: &str) -> Option<RecordId> {
    let (stream, seq) = text.split_once(':')?;
    Some(RecordId { stream: stream.parse().ok()?, seq: seq.parse().ok()? })
}

pub(crate) struct Found {
    address: Address,
    wanted: Option<RecordId>,
    step: Step,
}

/// None while the log shows no account. A day's ticks take long to read, so the model is let go
/// first: the follower would wait for it, and every page and command behind the follower.
pub(crate) fn find(shared: &Shared, asked: Asked) -> Result<Option<Found>, Page> {
    let bad = |why: String| Page::failed(TITLE, StatusCode::BAD_REQUEST, why);
    let time = asked.date.as_deref().map(moment).transpose().map_err(|it| bad(it.to_string()))?;
    let wanted = asked.at.as_deref().map(|at| place(at).ok_or("`at` names no record"));
    let wanted = wanted.transpose().map_err(|why| bad(why.to_owned()))?;

    let model = shared.model.read().unwrap_or_else(PoisonError::into_inner);
    if model.now.beliefs.bridge().is_none() || (time.is_none() && !model.is_loaded) {
        return Ok(None);
    }
    // A log that ends at midnight has nothing to tell of the day that then begins.
    let time = time.unwrap_or((model.now.at - Span::from_millis(1)).floor_to(DAY));
    let day = time.floor_to(DAY);
    // Without its bookmark, a late day would take as long as the whole log.
    if !model.is_loaded && day + DAY > model.now.at {
        return Err(Page::live(TITLE, html! { p.banner { "This day has not been read yet." } }));
    }
    let bookmark = model.bookmark_before(day);
    drop(model);

    let step = Step::find(&shared.log, bookmark, time, wanted, asked.show);
    let step =
        step.map_err(|error| Page::failed(TITLE, StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(Some(Found { address: Address { day, detail: asked.show }, wanted, step }))
}

pub(crate) fn day(scene: &Scene<'_>, found: Option<Found>) -> Page {
    let model = scene.model;
    let Some((Found { address, wanted, step }, bridge)) = found.zip(model.now.beliefs.bridge())
    else {
        return Page::live(TITLE, no_account(scene));
    };
    let day = address.day;
    let (period, present) =
        (Period { from: day, to: day + DAY }, step.present.as_ref().map(|it| it.at));
    let nearest = step.present.iter().chain(step.before.iter().rev()).chain(&step.after);
    let drawn = (nearest.filter_map(|record| record.event.symbol()).next())
        .or_else(|| ranked(scene, bridge).first().map(|first| first.0));
    let body = html! {
        h1 { (date(day)) }
        (chooser(address, step.present.as_ref().filter(|_| step.number > 1)))
        div #market { @if let Some(symbol) = drawn { (market(model, symbol, period, present)) } }
        @match &step.present {
            Some(present) => (stepper(&step, present, address)),
            None if wanted.is_some() => p.banner { "That record is not of this day." },
            None => p.banner { "There are no such records from then to the end of the day." },
        }
    };
    Page::still(TITLE, body)
}

fn chooser(address: Address, kept: Option<&Record>) -> Markup {
    let on = |day| Address { day, ..address }.link(None);
    let time = short_time(kept.map_or(address.day, |record| record.at)).replace(' ', "T");
    html! {
        div #chooser .toolbar {
            form.choices action="/day" {
                a href=(on(address.day - DAY)) aria-label="The day before" { "‹" }
                input type="datetime-local" name="date" value=(time) required aria-label="Time, in UTC";
                input type="hidden" name="show" value=(address.detail.name());
                button { "Go" }
                a href=(on(address.day + DAY)) aria-label="The day after" { "›" }
            }
            nav.choices aria-label="Detail" { @for detail in Detail::ALL {
                a href=(Address { detail, ..address }.link(kept.map(|record| record.id)))
                    aria-current=[(detail == address.detail).then_some("true")] { (detail.name()) }
            } }
        }
    }
}

fn stepper(step: &Step, present: &Record, address: Address) -> Markup {
    let link = |record: &Record| address.link(Some(record.id));
    let listed = step.before.iter().chain([present]).chain(&step.after);
    html! {
        nav.choices #steps aria-label="Step" {
            a #first href=(address.link(None)) { "First" }
            a #back rel="prev" href=[step.before.back().map(link)] { "← Back" }
            a #next rel="next" href=[step.after.first().map(link)] { "Next →" }
            a #last href=(address.link(step.last)) { "Last" }
            span.muted #number { (count(step.number)) " of " (count(step.total)) }
        }
        div #step .columns {
            table.steps { tbody { @for record in listed {
                tr aria-current=[(record.id == present.id).then_some("step")] {
                    td { a href=(link(record)) { time { (time_of_day(record.at)) } } }
                    td.minor.muted { (record.id.stream.role().name()) }
                    td.wide {
                        @if record.origin == Origin::Peer { span.muted { "Received: " } }
                        (describe(&record.event))
                    }
                }
            } } }
            div #beliefs {
                @for said in step.beliefs.in_words() {
                    h3 { (said.heading) }
                    dl { @for (label, value) in &said.rows {
                        dt { (printable(label)) } dd { (printable(value)) }
                    } }
                }
                p { a href=(trace_link(present.trace)) { "This record's whole trace" } }
                details { summary { "As it is stored" } (json(&present.view())) }
            }
        }
    }
}
