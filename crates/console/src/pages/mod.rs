//! One module for each page. Text reaches a page only through maud, which escapes it.

mod account;
mod alerts;
mod command;
mod condition;
mod day;
mod frame;
mod lab;
mod market;
mod overview;
mod parts;
mod positions;
mod sign_in;
mod symbols;
mod trace;
mod trades;

use std::path::Path;

use axum::http::{StatusCode, Uri};
use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_events::{Span, Timestamp};
use rickbrain_journal::Log;

pub(crate) use alerts::alerts;
pub(crate) use command::{Order, Verb, confirm, outcome};
pub(crate) use day::{day, find as find_day};
pub(crate) use lab::lab;
pub(crate) use market::chart;
pub(crate) use overview::overview;
pub(crate) use sign_in::sign_in;
pub(crate) use symbols::symbols;
pub(crate) use trace::trace;
pub(crate) use trades::trades;

use crate::Shared;
use crate::access::Visitor;
use crate::condition::{Condition, present};
use crate::hosts::Hosts;
use crate::model::Model;

/// What is younger than this needs no mention of its age, while all is well.
const FRESH_MAX: Span = Span::minutes(1);

/// What a page is drawn from.
pub(crate) struct Scene<'a> {
    log: &'a Log,
    directory: &'a Path,
    model: &'a Model,
    hosts: &'a Hosts,
    condition: Condition,
    present: Timestamp,
    visitor: &'a Visitor,
    takes_tokens: bool,
    uri: &'a Uri,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(
        shared: &'a Shared,
        model: &'a Model,
        hosts: &'a Hosts,
        visitor: &'a Visitor,
        uri: &'a Uri,
    ) -> Self {
        Self {
            log: &shared.log,
            directory: &shared.console.log,
            model,
            hosts,
            condition: Condition::of(model, hosts),
            present: present(model, hosts),
            visitor,
            takes_tokens: shared.console.muscle.is_some(),
            uri,
        }
    }

    /// How old a figure of that time is, if its reader should know. A backtest's have no age.
    fn age(&self, time: Timestamp) -> Option<Span> {
        let age = (self.present - time).max(Span::seconds(1));
        let is_told = age >= FRESH_MAX || self.condition.is_stale();
        (is_told && matches!(self.condition, Condition::Account(_))).then_some(age)
    }
}

pub(crate) struct Page {
    pub(crate) status: StatusCode,
    title: &'static str,
    /// Whether the browser keeps it current. It replaces each child of `main` that has changed.
    is_live: bool,
    body: Markup,
}

impl Page {
    fn live(title: &'static str, body: Markup) -> Self {
        Self { status: StatusCode::OK, title, is_live: true, body }
    }

    /// For a page that reads the log anew each time, or that has a form.
    fn still(title: &'static str, body: Markup) -> Self {
        Self { is_live: false, ..Self::live(title, body) }
    }

    fn failed(title: &'static str, status: StatusCode, why: impl ToString) -> Self {
        let body = html! { p.banner.bad role="alert" { (printable(&why.to_string())) } };
        Self { status, ..Self::still(title, body) }
    }

    pub(crate) fn misaddressed() -> Self {
        let why = "Something after the ? in this address is missing or mistyped. The links above \
                   lead to each page as it starts.";
        Self::failed("Bad address", StatusCode::BAD_REQUEST, why)
    }
}

/// The query of a page that takes none.
#[derive(serde::Deserialize)]
pub(crate) struct Nothing {}

pub(crate) fn missing(_: &Scene<'_>, _: Nothing) -> Page {
    Page::failed("Not found", StatusCode::NOT_FOUND, "There is no such page.")
}

/// The frame and nothing in it. Every open page asks for this, however slow or still it is itself.
pub(crate) fn condition_alone(_: &Scene<'_>, _: Nothing) -> Page {
    Page::still("Condition", html! {})
}
