//! Charts of the account.

use maud::Markup;
use rickbrain_audit::{History, Summary};
use rickbrain_events::{Money, Standing, Timestamp};
use serde_json::json;

use super::standing::halt_in_words;
use super::within;
use crate::chart::thin::keeping_extremes;
use crate::chart::{Figure, Point, Shape, line, seconds};
use crate::{Period, breach_in_words};

const POINTS_MAX: usize = 3_000;

type Level = fn(&Standing) -> Money;

const LEVELS: [(&str, &str, Shape, Level); 7] = [
    ("equity", "equity", Shape::Line, |standing| standing.equity),
    ("its low since the point before", "lows", Shape::Line, |standing| standing.lowest_equity),
    ("balance", "balance", Shape::Unseen, |standing| standing.balance),
    ("daily kill level", "daily kill", Shape::Steps, |standing| standing.daily.kill),
    ("daily floor", "daily", Shape::Steps, |standing| standing.daily.floor),
    ("overall kill level", "overall kill", Shape::Steps, |standing| standing.overall.kill),
    ("overall floor", "overall", Shape::Steps, |standing| standing.overall.floor),
];

pub fn equity_chart(history: &History, summary: &Summary, period: Period) -> Markup {
    // A standing holds until the next, so the one before the period is its first.
    let earlier = history.standings.partition_point(|&(time, _)| time <= period.from);
    let from = history.standings[..earlier].last().map_or(period.from, |&(time, _)| time);
    let standings = within(&history.standings, Period { from, ..period });
    let mut standings = keeping_extremes(standings, POINTS_MAX, |(_, one)| {
        (one.lowest_equity.to_f64(), one.equity.to_f64())
    });
    // The caller's may be newer than the log's last.
    if let Some(now) = summary.standing.filter(|_| period.contains(summary.to))
        && standings.last().is_some_and(|&(time, _)| time < summary.to)
    {
        let is_new = standings.last().is_some_and(|(_, last)| *last != now);
        let lowest_equity = if is_new { now.lowest_equity } else { now.equity };
        standings.push((summary.to, Standing { lowest_equity, ..now }));
    }
    let points = |level: Level| -> Vec<Point> {
        standings.iter().map(|(time, standing)| (*time, level(standing).to_f64())).collect()
    };
    let lines = LEVELS.map(|(name, class, shape, level)| line(name, class, shape, &points(level)));

    let halts = summary.halts.iter().map(|one| (one.at, one.equity, "halt", halt_in_words(one)));
    let breaches =
        summary.breaches.iter().map(|one| (one.at, one.equity, "breach", breach_in_words(one)));
    let mark = |(time, equity, class, words): (Timestamp, Money, &str, String)| json!({ "time": seconds(time), "value": equity.to_f64(), "class": class, "words": rickbrain_audit::printable(&words) });
    let marks: Vec<_> =
        halts.chain(breaches).filter(|one| period.contains(one.0)).map(mark).collect();

    let outline = &points(|standing| standing.equity);
    Figure { id: "equity-chart", name: "Equity", size: "tall", period, outline }
        .of(json!({ "lines": lines, "marks": marks }))
}

fn thinned(points: &[Point]) -> Vec<Point> {
    keeping_extremes(points, POINTS_MAX, |point| (point.1, point.1))
}

/// One line, in order of time. `class` and `size` are the style sheet's.
pub fn curve_chart(class: &str, size: &str, name: &str, points: &[Point]) -> Markup {
    let time = |point: Option<&Point>| point.map(|&(time, _)| time).unwrap_or_default();
    let period = Period { from: time(points.first()), to: time(points.last()) };
    let outline = &thinned(points);
    Figure { id: &format!("{class}-curve"), name, size, period, outline }
        .of(json!({ "lines": [line(name, class, Shape::Line, outline)] }))
}

pub(super) fn drawdown_chart(history: &History, period: Period) -> Markup {
    let depths: Vec<_> = history.drawdowns().map(|(time, depth)| (time, depth * 100.0)).collect();
    let outline = &thinned(&depths);
    let depth = line("below the highest equity so far", "drawdown", Shape::Area, outline);
    Figure { id: "drawdown-chart", name: "Drawdown in percent", size: "short", period, outline }
        .of(json!({ "lines": [depth], "unit": "%" }))
}
