//! Charts of the account.

use maud::Markup;
use rickbrain_audit::{History, Summary};
use rickbrain_events::{Money, Standing};

use super::within;
use crate::Period;
use crate::chart::{Chart, Key, Mark, Point, Scale, Shape};
use crate::figures::{money, short_time};

type Level = fn(&Standing) -> Money;

const LEVELS: [(&str, &str, Level); 4] = [
    ("daily kill", "daily kill level", |standing| standing.daily.kill),
    ("daily", "daily floor", |standing| standing.daily.floor),
    ("overall kill", "overall kill level", |standing| standing.overall.kill),
    ("overall", "overall floor", |standing| standing.overall.floor),
];

pub fn equity_chart(history: &History, summary: &Summary, period: Period) -> Markup {
    // A standing holds until the next, so the one before the period is its first.
    let earlier = history.standings.partition_point(|&(time, _)| time <= period.from);
    let from = history.standings[..earlier].last().map_or(period.from, |&(time, _)| time);
    let standings = within(&history.standings, Period { from, ..period }, |&(time, _)| time);
    let end = standings.last().map(|&(_, standing)| (period.to, standing));
    let series = |level: Level| {
        let all = standings.iter().copied().chain(end);
        all.map(move |(time, standing)| (time, level(&standing).to_f64()))
    };
    let reach = standings.iter().flat_map(|(_, one)| {
        [one.equity, one.lowest_equity, one.daily.floor, one.overall.floor].map(Money::to_f64)
    });
    let mut chart = Chart::new(period, Scale::of(reach, ""));
    let mut legend = vec![(Key::Line, "equity", "equity, with its lows")];
    for (class, name, level) in LEVELS {
        chart.steps(class, series(level));
        legend.push((Key::Line, class, name));
    }
    let lows = series(|standing| standing.lowest_equity).take(standings.len());
    let mut equity = series(|standing| standing.equity);
    let mut points: Vec<_> = lows.zip(&mut equity).flat_map(<[_; 2]>::from).collect();
    points.extend(equity);
    chart.line("equity", points);

    for halt in summary.halts.iter().filter(|halt| period.contains(halt.at)) {
        let (time, equity) = (short_time(halt.at), money(halt.equity));
        chart.mark(Mark {
            at: (halt.at, halt.equity.to_f64()),
            shape: Shape::Diamond,
            class: "halt",
            title: format!("{time}: halted by {} at {equity}", halt.kind),
            link: None,
        });
    }
    for breach in summary.breaches.iter().filter(|breach| period.contains(breach.at)) {
        chart.mark(Mark {
            at: (breach.at, breach.equity.to_f64()),
            shape: Shape::Cross,
            class: "breach",
            title: format!("{}: BREACH, {}", short_time(breach.at), crate::breach_in_words(breach)),
            link: None,
        });
    }
    if !summary.halts.is_empty() {
        legend.push((Key::Mark(Shape::Diamond), "halt", "halt: our guard fired"));
    }
    if !summary.breaches.is_empty() {
        legend.push((Key::Mark(Shape::Cross), "breach", "breach: a rule of the firm's was broken"));
    }
    chart.draw("Equity against the firm's floors", "tall", &legend)
}

/// One line, in order of time. `class` and `size` are the style sheet's.
pub fn curve_chart(class: &'static str, size: &str, name: &str, points: Vec<Point>) -> Markup {
    let time = |point: Option<&Point>| point.map(|&(time, _)| time).unwrap_or_default();
    let period = Period { from: time(points.first()), to: time(points.last()) };
    let mut chart = Chart::new(period, Scale::of(points.iter().map(|&(_, value)| value), ""));
    chart.line(class, points);
    chart.draw(name, size, &[(Key::Line, class, name)])
}

pub(super) fn drawdown_chart(history: &History, period: Period) -> Markup {
    let depths: Vec<_> = history.drawdowns().map(|(time, depth)| (time, depth * 100.0)).collect();
    let scale = Scale::of(depths.iter().map(|&(_, depth)| depth).chain([0.0, -1.0]), "%");
    let mut chart = Chart::new(period, scale);
    let end = depths.last().map(|&(_, depth)| (period.to, depth));
    let outline = [(period.from, 0.0)].into_iter().chain(depths).chain(end);
    chart.line("drawdown", outline.chain([(period.to, 0.0)]));
    chart.draw("Drawdown", "short", &[(Key::Line, "drawdown", "below the highest equity so far")])
}
