//! A chart as data, which the page's script draws. Times are in seconds, and UTC.

pub(crate) mod detail;
pub(crate) mod packed;
mod sketch;
pub(crate) mod thin;

use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_events::Timestamp;
use serde_json::{Value, json};

pub(crate) type Point = (Timestamp, f64);

/// The time that a chart spans.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Period {
    pub fn contains(self, time: Timestamp) -> bool {
        self.from <= time && time <= self.to
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.from <= other.to && other.from <= self.to
    }
}

pub(crate) fn seconds(time: Timestamp) -> i64 {
    time.millis().div_euclid(1_000)
}

/// How a series is drawn.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Line,
    /// Each value holds until the next.
    Steps,
    /// Filled up to zero.
    Area,
    /// Only under the pointer.
    Unseen,
}

impl Shape {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Steps => "steps",
            Self::Area => "area",
            Self::Unseen => "unseen",
        }
    }
}

/// A series of values with two decimals. `class` is the style sheet's.
pub(crate) fn line(name: &str, class: &str, shape: Shape, points: &[Point]) -> Value {
    json!({
        "name": name,
        "class": class,
        "shape": shape.name(),
        "times": packed::times(points.iter().map(|point| point.0)),
        "hundredths": packed::changes(points.iter().map(|point| (point.1 * 100.0).round() as i64)),
    })
}

pub(crate) struct Figure<'a> {
    /// By this the script knows it again after a refresh.
    pub(crate) id: &'a str,
    pub(crate) name: &'a str,
    /// A class that sets the height.
    pub(crate) size: &'a str,
    pub(crate) period: Period,
    /// What stands in for the chart where no script runs.
    pub(crate) outline: &'a [Point],
}

impl Figure<'_> {
    /// `data` is an object.
    pub(crate) fn of(self, mut data: Value) -> Markup {
        let name = printable(self.name);
        data["from"] = seconds(self.period.from).into();
        data["to"] = seconds(self.period.to).into();
        html! {
            figure id=(printable(self.id)) class={ "plot " (self.size) } aria-label=(name) data-chart=(data) {
                (sketch::sketch(&name, self.outline))
            }
        }
    }
}
