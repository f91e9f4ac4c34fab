//! One bare line, for mail and viewers that strip scripts.

use maud::{Markup, html};

use super::thin::keeping_extremes;
use super::{Point, seconds};
use crate::figures::{grouped, short_time};

const POINTS_MAX: usize = 240;
/// The width and the height of the grid, which the browser stretches.
const GRID: f64 = 999.0;

pub(super) fn sketch(name: &str, points: &[Point]) -> Markup {
    let points = keeping_extremes(points, POINTS_MAX, |point| (point.1, point.1));
    let Some((&(from, _), &(to, _))) = points.first().zip(points.last()) else {
        return html! {};
    };
    let values = || points.iter().map(|point| point.1);
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let corner = |&(time, value): &Point| {
        let x =
            (seconds(time) - seconds(from)) as f64 / (seconds(to) - seconds(from)).max(1) as f64;
        let y = if high > low { (high - value) / (high - low) } else { 0.5 };
        format!("{:.0} {:.0}", x * GRID, y * GRID)
    };
    let corners: Vec<String> = points.iter().map(corner).collect();
    let figure = |value: f64| {
        let decimals = if value != 0.0 && value.abs() < 10.0 && low > 0.0 { 5 } else { 2 };
        grouped(&format!("{value:.decimals$}"))
    };
    html! {
        svg.sketch viewBox={ "0 0 " (GRID) " " (GRID) } preserveAspectRatio="none" {
            path d={ "M" (corners.join(" ")) } fill="none" stroke="currentColor" vector-effect="non-scaling-stroke" {}
        }
        figcaption {
            (name) ": between " (figure(low)) " and " (figure(high)) ", from " (short_time(from))
            " to " (short_time(to)) " UTC. The whole chart needs scripts."
        }
    }
}
