//! Which candles a page carries, where it cannot carry all.

use rickbrain_audit::charts::{Candle, TIMEFRAMES, merged};
use rickbrain_events::{Timeframe, Timestamp, Zone};

use super::Period;

/// How many of the finer candles lie on each side of what is in focus: the first that fits.
const MARGINS: [i64; 2] = [36, 12];

pub(crate) struct Detail<'a> {
    pub(crate) period: Period,
    /// In order of their starts.
    pub(crate) focus: &'a [Period],
    /// The strategy's own.
    pub(crate) timeframe: Timeframe,
    pub(crate) candles_max: usize,
    pub(crate) server: Zone,
}

fn starting_from(candles: &[Candle], time: Timestamp) -> &[Candle] {
    &candles[candles.partition_point(|one| one.start < time)..]
}

fn starting_before(candles: &[Candle], time: Timestamp) -> &[Candle] {
    &candles[..candles.partition_point(|one| one.start < time)]
}

pub(crate) fn within(candles: &[Candle], period: Period) -> &[Candle] {
    starting_before(&candles[candles.partition_point(|one| one.end() <= period.from)..], period.to)
}

fn at_most(most: usize, candles: impl Iterator<Item = Candle>) -> Option<Vec<Candle>> {
    Some(candles.take(most + 1).collect::<Vec<_>>()).filter(|all| all.len() <= most)
}

impl Detail<'_> {
    /// Long candles throughout, but in focus the finest for which there is room.
    pub(crate) fn choose(&self, all: &[Candle]) -> Vec<Candle> {
        let inside = within(all, self.period);
        if inside.len() <= self.candles_max {
            return inside.to_vec();
        }
        let (timeframe, mut long) = self.throughout(inside);
        // The first may begin before the period, and would be false without that part.
        let parts = starting_before(starting_from(all, long[0].start), self.period.to);
        long[0] = merged(parts, timeframe, self.server).next().unwrap_or(long[0]);
        if self.focus.is_empty() {
            return long;
        }
        let finest = parts.iter().map(|one| one.timeframe).min().unwrap_or(timeframe);
        let finer = TIMEFRAMES.into_iter().filter(|one| (finest..timeframe).contains(one));
        let mut ways = finer.flat_map(|finer| MARGINS.map(|margin| (finer, margin)));
        ways.find_map(|way| self.refined(&long, parts, way)).unwrap_or(long)
    }

    /// Half of the room, or more if that gives the strategy's own timeframe.
    fn throughout(&self, candles: &[Candle]) -> (Timeframe, Vec<Candle>) {
        let [shorter @ .., longest] = TIMEFRAMES;
        let fitting = shorter.into_iter().find_map(|timeframe| {
            let tenths = if timeframe == self.timeframe { 9 } else { 5 };
            let long = merged(candles, timeframe, self.server);
            Some((timeframe, at_most(self.candles_max * tenths / 10, long)?))
        });
        fitting.unwrap_or_else(|| (longest, merged(candles, longest, self.server).collect()))
    }

    fn refined(
        &self,
        long: &[Candle],
        parts: &[Candle],
        (finer, margin): (Timeframe, i64),
    ) -> Option<Vec<Candle>> {
        let margin = finer.span().times(margin);
        let (mut focus, mut focus_ends) = (self.focus.iter().peekable(), Timestamp::EPOCH);
        let mut chosen = Vec::new();
        for (index, candle) in long.iter().enumerate() {
            while let Some(one) = focus.next_if(|one| one.from - margin < candle.end()) {
                focus_ends = focus_ends.max(one.to + margin);
            }
            if candle.start < focus_ends {
                let end = long.get(index + 1).map_or(Timestamp::NEVER, |next| next.start);
                let own = starting_before(starting_from(parts, candle.start), end);
                chosen.extend(merged(own, finer, self.server));
            } else {
                chosen.push(*candle);
            }
            if chosen.len() > self.candles_max {
                return None;
            }
        }
        Some(chosen)
    }
}

#[cfg(test)]
mod tests {
    use rickbrain_events::{Price, Span};

    use super::*;

    const START: Timestamp = Timestamp::from_millis(1_735_689_600_000);

    fn day(number: u32) -> Timestamp {
        START + Span::days(number)
    }

    fn a_year() -> Vec<Candle> {
        let candle = |index: i64| {
            let level = 1_000 + index * 37 % 501;
            let [low, open, close, high] = [0, 1, 2, 3].map(|by| Price::new(level + by, 0));
            let (start, timeframe) = (START + Span::minutes(5).times(index), Timeframe::M5);
            Candle { start, timeframe, open, high, low, close }
        };
        (0..365 * 288).map(candle).collect()
    }

    fn detail(focus: &[Period], timeframe: Timeframe, candles_max: usize) -> Detail<'_> {
        let period = Period { from: day(2) + Span::hours(7), to: day(365) };
        Detail { period, focus, timeframe, candles_max, server: Zone::UTC }
    }

    #[test]
    fn what_is_in_focus_is_fine_and_every_candle_is_true() {
        let (all, focus) = (a_year(), [Period { from: day(100), to: day(102) }]);
        let chosen = detail(&focus, Timeframe::M5, 2_000).choose(&all);
        assert!(chosen.len() <= 2_000 && chosen[0].timeframe == Timeframe::D1);
        assert_eq!(within(&chosen, focus[0]), within(&all, focus[0]));
        let days = |some: &[Candle]| merged(some, Timeframe::D1, Zone::UTC).collect::<Vec<_>>();
        assert_eq!(days(&chosen), days(&all)[2..]);
    }

    #[test]
    fn too_much_in_focus_is_less_fine() {
        let focus = [Period { from: day(100), to: day(140) }];
        let chosen = detail(&focus, Timeframe::M5, 2_000).choose(&a_year());
        assert!(chosen.len() <= 2_000);
        assert!(within(&chosen, focus[0]).iter().all(|one| one.timeframe == Timeframe::H1));
    }

    #[test]
    fn the_strategys_own_timeframe_gets_more_room() {
        let chosen = |own| detail(&[], own, 3_000).choose(&a_year())[0].timeframe;
        assert_eq!([Timeframe::H4, Timeframe::M5].map(chosen), [Timeframe::H4, Timeframe::D1]);
    }
}
