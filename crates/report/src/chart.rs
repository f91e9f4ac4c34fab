//! Time series as SVG that fits any width without a script.
//!
//! Lines are drawn on a fixed grid that the browser stretches. Labels and marks are placed in
//! percent outside that grid, so they keep their size on a phone.

mod axes;
mod thin;

use std::fmt::Write;

use maud::{Markup, html};
use rickbrain_events::Timestamp;

pub(crate) use axes::{MONTHS, Scale};

/// The grid's width and height.
const GRID: f64 = 2_000.0;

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

    /// From 0 at the start to 1 at the end.
    fn place(self, time: Timestamp) -> f64 {
        let length_ms = (self.to - self.from).millis().max(1);
        ((time - self.from).millis() as f64 / length_ms as f64).clamp(0.0, 1.0)
    }
}

pub(crate) struct Chart {
    period: Period,
    scale: Scale,
    paths: Vec<(&'static str, String)>,
    marks: Vec<Markup>,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Up,
    Down,
    Dot,
    Diamond,
    Cross,
}

impl Shape {
    fn outline(self) -> &'static str {
        match self {
            Self::Up => "M0-5 5 4H-5z",
            Self::Down => "M0 5 5-4H-5z",
            Self::Dot => "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
            Self::Diamond => "M0-6 6 0 0 6-6 0z",
            Self::Cross => "M0-3 4-7 7-4 3 0 7 4 4 7 0 3-4 7-7 4-3 0-7-4-4-7z",
        }
    }
}

/// How a legend shows a series.
#[derive(Clone, Copy)]
pub(crate) enum Key {
    Line,
    Fill,
    Mark(Shape),
}

fn in_percent(fraction: f64) -> String {
    format!("{:.2}%", fraction * 100.0)
}

fn outline(corners: impl IntoIterator<Item = (i32, i32)>) -> String {
    let mut outline = String::new();
    for (x, y) in corners {
        // Writing to a string cannot fail.
        let _ = write!(outline, "{}{x} {y}", if outline.is_empty() { 'M' } else { ' ' });
    }
    outline
}

impl Chart {
    pub(crate) fn new(period: Period, scale: Scale) -> Self {
        Self { period, scale, paths: Vec::new(), marks: Vec::new() }
    }

    fn corners(&self, points: impl IntoIterator<Item = Point>) -> Vec<(i32, i32)> {
        let placed = points.into_iter().map(|(time, value)| {
            let (x, y) = (self.period.place(time), self.scale.place(value));
            ((x * GRID).round() as i32, (y * GRID).round() as i32)
        });
        thin::keeping_extremes(placed)
    }

    pub(crate) fn line(&mut self, class: &'static str, points: impl IntoIterator<Item = Point>) {
        self.paths.push((class, outline(self.corners(points))));
    }

    /// The area between two lines.
    pub(crate) fn band(&mut self, class: &'static str, edges: [Vec<Point>; 2]) {
        let [there, back] = edges.map(|edge| self.corners(edge));
        self.paths.push((class, outline(there.into_iter().chain(back.into_iter().rev()))));
    }

    /// Each value holds until the next.
    pub(crate) fn steps(&mut self, class: &'static str, points: impl IntoIterator<Item = Point>) {
        let mut held = None;
        let corners = points.into_iter().flat_map(|(time, value)| {
            [(time, held.replace(value).unwrap_or(value)), (time, value)]
        });
        self.line(class, corners);
    }

    /// A band along the foot, for each span of time.
    pub(crate) fn strip(&mut self, class: &'static str, spans: impl IntoIterator<Item = Period>) {
        let band = |span: Period| {
            let [left, right] = [span.from, span.to].map(|time| self.period.place(time) * GRID);
            format!("M{left:.0} {GRID}H{right:.0}")
        };
        self.paths.push((class, spans.into_iter().map(band).collect()));
    }

    pub(crate) fn mark(&mut self, mark: Mark<'_>) {
        let (x, y) = (self.period.place(mark.at.0), self.scale.place(mark.at.1));
        let drawn = html! {
            svg x=(in_percent(x)) y=(in_percent(y)) {
                path class={ "mark " (mark.class) } d=(mark.shape.outline()) {
                    title { (mark.title) }
                }
            }
        };
        self.marks.push(match mark.link {
            Some(link) => html! { a href=(link) tabindex="-1" { (drawn) } },
            None => drawn,
        });
    }

    /// `size` is a class that sets the height. The legend holds a key, a class and a name.
    pub(crate) fn draw(self, name: &str, size: &str, legend: &[(Key, &str, &str)]) -> Markup {
        html! {
            figure {
                svg class={ "chart " (size) } role="img" aria-label=(name) {
                    @for (value, label) in self.scale.ticks() {
                        @let y = in_percent(self.scale.place(value));
                        line.rule x2="100%" y1=(y) y2=(y) {}
                        text.value x="-6" y=(y) { (label) }
                    }
                    @for (time, label) in axes::time_ticks(self.period) {
                        @let x = in_percent(self.period.place(time));
                        line.rule x1=(x) x2=(x) y2="100%" {}
                        text.time x=(x) y="100%" dy="20" { (label) }
                    }
                    svg viewBox={ "0 0 " (GRID) " " (GRID) } preserveAspectRatio="none" {
                        @for (class, outline) in &self.paths {
                            path class={ "series " (class) } d=(outline) {}
                        }
                    }
                    @for mark in &self.marks { (mark) }
                }
                figcaption {
                    @for &(key, class, name) in legend { span { (key.draw(class)) (name) } }
                }
            }
        }
    }
}

pub(crate) struct Mark<'a> {
    pub(crate) at: Point,
    pub(crate) shape: Shape,
    pub(crate) class: &'a str,
    pub(crate) title: String,
    pub(crate) link: Option<String>,
}

impl Key {
    fn draw(self, class: &str) -> Markup {
        let (kind, outline) = match self {
            Self::Line => ("series", "M-10 0H10"),
            Self::Fill => ("series", "M-7 0H7"),
            Self::Mark(shape) => ("mark", shape.outline()),
        };
        html! { svg.key viewBox="-10 -7 20 14" { path class={ (kind) " " (class) } d=(outline) {} } }
    }
}
