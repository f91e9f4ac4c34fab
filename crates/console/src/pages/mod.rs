//! One module for each page. Text reaches a page only through maud, which escapes it.

mod alerts;
mod day;
mod frame;
mod guarded;
mod lab;
mod market;
mod overview;
mod parts;
mod trace;
mod trades;

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_api::Status;
use rickbrain_audit::printable;
use rickbrain_journal::Log;

pub(crate) use alerts::alerts;
pub(crate) use day::day;
pub(crate) use frame::sign_in;
pub(crate) use lab::lab;
pub(crate) use market::chart;
pub(crate) use overview::overview;
pub(crate) use trace::trace;
pub(crate) use trades::trades;

use crate::model::Model;

/// What a page is drawn from.
pub(crate) struct Scene<'a> {
    pub(crate) log: &'a Log,
    pub(crate) model: &'a Model,
    pub(crate) host: Option<&'a Status>,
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

    /// For a page that reads the log anew each time.
    fn still(title: &'static str, body: Markup) -> Self {
        Self { is_live: false, ..Self::live(title, body) }
    }

    fn failed(title: &'static str, status: StatusCode, why: impl ToString) -> Self {
        let body = html! { p.banner.bad role="alert" { (printable(&why.to_string())) } };
        Self { status, ..Self::still(title, body) }
    }
}

/// The query of a page that takes none.
#[derive(serde::Deserialize)]
pub(crate) struct Nothing {}
