//! Candles, and longer ones made of them.

use chrono::{Datelike, Days};
use rickbrain_events::{Bar, Price, Timeframe, Timestamp, Zone};

const WEEK: Timeframe = Timeframe(7 * 1_440);
/// Each is made of whole candles of the one before.
pub const TIMEFRAMES: [Timeframe; 7] = [
    Timeframe::M5,
    Timeframe(15),
    Timeframe(30),
    Timeframe::H1,
    Timeframe::H4,
    Timeframe::D1,
    WEEK,
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Candle {
    pub start: Timestamp,
    pub timeframe: Timeframe,
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
}

impl Candle {
    pub fn end(&self) -> Timestamp {
        self.start + self.timeframe.span()
    }
}

impl From<&Bar> for Candle {
    fn from(&Bar { time, timeframe, open, high, low, close, .. }: &Bar) -> Self {
        Self { start: time, timeframe, open, high, low, close }
    }
}

/// A week starts on Sunday, as MetaTrader's does.
fn period(timeframe: Timeframe, time: Timestamp, server: Zone) -> (Timestamp, Timestamp) {
    if timeframe != WEEK {
        return timeframe.period(time, server);
    }
    let date = server.date(time);
    let sunday = date - Days::new(date.weekday().num_days_from_sunday().into());
    (server.start_of(sunday), server.start_of(sunday + Days::new(7)))
}

/// On the server's clock, as a strategy's bars are. A candle that is longer stays as it is.
pub fn merged(
    mut candles: &[Candle],
    timeframe: Timeframe,
    server: Zone,
) -> impl Iterator<Item = Candle> {
    std::iter::from_fn(move || {
        let (&first, rest) = candles.split_first()?;
        let mut whole = first;
        candles = rest;
        let is_part = |one: &Candle| one.timeframe < timeframe;
        if is_part(&first) || first.timeframe == timeframe && rest.first().is_some_and(is_part) {
            let (start, end) = period(timeframe, first.start, server);
            (whole.start, whole.timeframe) = (start, timeframe);
            while let [next, rest @ ..] = candles
                && next.start < end
                && is_part(next)
            {
                (whole.high, whole.low) = (whole.high.max(next.high), whole.low.min(next.low));
                (whole.close, candles) = (next.close, rest);
            }
        }
        Some(whole)
    })
}

/// For each candle, the last point that is dated after its start and by the start of the next.
pub fn last_of_each<'a, T>(
    mut points: &'a [(Timestamp, T)],
    candles: &'a [Candle],
) -> impl Iterator<Item = &'a (Timestamp, T)> {
    let ends = candles.iter().skip(1).map(|next| next.start).chain([Timestamp::NEVER]);
    ends.filter_map(move |end| {
        let own;
        (own, points) = points.split_at(points.partition_point(|point| point.0 <= end));
        own.last()
    })
}

#[cfg(test)]
mod tests {
    use rickbrain_events::Span;

    use super::*;

    /// Each an hour long, and one higher than the last.
    fn hours(from: &str, count: i64) -> Vec<Candle> {
        let candle = |index| {
            let [low, open, close, high] = [0, 1, 2, 3].map(|by| Price::new(100 + index + by, 0));
            let start = from.parse::<Timestamp>().unwrap() + Span::hours(1).times(index);
            Candle { start, timeframe: Timeframe::H1, open, high, low, close }
        };
        (0..count).map(candle).collect()
    }

    #[test]
    fn days_follow_the_servers_clock_into_summer_time() {
        let hours = hours("2025-03-07T22:00:00Z", 71);
        let days: Vec<_> = merged(&hours, Timeframe::D1, Zone::NewYorkPlus7).collect();
        let starts: Vec<_> = days.iter().map(|day| day.start.to_string()).collect();
        assert_eq!(starts, ["07T22", "08T22", "09T21"].map(|at| format!("2025-03-{at}:00:00Z")));
        let prices = [days[1].open, days[1].high, days[1].low, days[1].close];
        assert_eq!(prices, [125, 149, 124, 148].map(|price| Price::new(price, 0)));
    }

    #[test]
    fn merging_in_two_goes_gives_what_one_does() {
        let hours = hours("2025-03-04T05:00:00Z", 500);
        for timeframe in TIMEFRAMES {
            let merge = |some: &[Candle]| merged(some, timeframe, Zone::UTC).collect::<Vec<_>>();
            let partly = [merge(&hours[..205]), hours[205..].to_vec()].concat();
            assert_eq!(merge(&partly), merge(&hours), "{timeframe}");
        }
    }

    #[test]
    fn a_point_belongs_to_the_candle_that_it_ends() {
        let hours = hours("2025-03-04", 48);
        let points: Vec<_> = hours.iter().map(Candle::end).zip(1..).collect();
        let days: Vec<_> = merged(&hours, Timeframe::D1, Zone::UTC).collect();
        assert_eq!(last_of_each(&points, &days).map(|one| one.1).collect::<Vec<_>>(), [24, 48]);
    }
}
