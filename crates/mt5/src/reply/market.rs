//! Ticks, bars and the calendar.

use rickbrain_config::Compliance;
use rickbrain_events::{
    Bar, Calendar, ChartHistory, Currency, Price, Release, Span, Symbol, Tick, Timeframe,
    Timestamp, Volume,
};

use super::{Reader, Reply};
use crate::clock::ServerTime;
use crate::fields::{Fields, Malformed};

const IMPORTANCE_HIGH: u8 = 3;

/// Every release of a period, as MetaQuotes has it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Releases {
    from: Timestamp,
    until: Timestamp,
    /// Each with its code, and whether it is rated high.
    all: Vec<(Release, String, bool)>,
}

impl Releases {
    pub(crate) fn that_count(&self, rules: &Compliance) -> Calendar {
        let counted =
            self.all.iter().flat_map(|(one, code, high)| rules.blackouts_of(one, code, *high));
        Calendar { from: self.from, until: self.until, releases: counted.collect() }
    }
}

pub(super) fn price(row: &mut Fields<'_>) -> Result<Price, Malformed> {
    row.figure(Price::from_raw)
}

impl Reader<'_> {
    /// Fresh ticks are the one sure sign of what time the server keeps.
    pub(super) fn ticks<'a>(
        &mut self,
        mut head: Fields<'_>,
        rows: impl Iterator<Item = Fields<'a>>,
    ) -> Result<Reply, Malformed> {
        let (symbol, fresh) = (head.symbol()?, head.flag()?);
        let quote = |mut row: Fields<'_>| {
            Ok((ServerTime::from_millis(row.parse()?), price(&mut row)?, price(&mut row)?))
        };
        let quotes: Vec<_> = rows.map(quote).collect::<Result<_, _>>()?;
        if let Some(&(newest, ..)) = quotes.last() {
            self.observe(newest, fresh);
        }
        let tick =
            |(time, bid, ask)| Tick { symbol, time: self.clock.utc(time, self.now), bid, ask };
        Ok(Reply::Ticks { ticks: quotes.into_iter().map(tick).collect(), fresh })
    }

    pub(super) fn bars<'a>(
        &self,
        symbol: Symbol,
        timeframe: Timeframe,
        rows: impl Iterator<Item = Fields<'a>>,
    ) -> Result<Vec<Bar>, Malformed> {
        let bar = |mut row: Fields<'_>| {
            Ok(Bar {
                symbol,
                timeframe,
                time: self.clock.utc(ServerTime::from_seconds(row.parse()?), self.now),
                open: price(&mut row)?,
                high: price(&mut row)?,
                low: price(&mut row)?,
                close: price(&mut row)?,
                volume: row.figure(Volume::from_raw)?,
                spread: price(&mut row)?,
            })
        };
        let mut bars: Vec<Bar> = rows.map(bar).collect::<Result<_, _>>()?;
        bars.retain(|bar| bar.low.is_positive() && bar.low <= bar.high);
        Ok(bars)
    }

    pub(super) fn chart<'a>(
        &self,
        mut head: Fields<'_>,
        rows: impl Iterator<Item = Fields<'a>>,
    ) -> Result<Reply, Malformed> {
        let (symbol, timeframe, asked) = (head.symbol()?, Timeframe(head.parse()?), head.parse()?);
        if !Timeframe::OF_CHARTS.contains(&timeframe) {
            return Err(Malformed::at(&timeframe.0.to_string()));
        }
        let mut bars = self.bars(symbol, timeframe, rows)?;
        // A bar that is dated ahead would hold back every true one until its date.
        bars.retain(|bar| bar.time < self.now);
        Ok(Reply::Chart { asked, history: ChartHistory { symbol, timeframe, bars } })
    }

    pub(super) fn calendar<'a>(
        &self,
        mut head: Fields<'_>,
        rows: impl Iterator<Item = Fields<'a>>,
    ) -> Result<Releases, Malformed> {
        let utc = |time| self.clock.utc_of_release(time, self.now);
        let release = |mut row: Fields<'_>| {
            let (time, exact) = (ServerTime::from_seconds(row.parse()?), row.flag()?);
            let day = utc(time.start_of_day());
            let (time, latest) =
                if exact { (utc(time), utc(time)) } else { (day, day + Span::days(1)) };
            let currency = row.text()?.parse().unwrap_or(Currency::literal("ALL"));
            let release = Release { time, latest, currency, title: row.text()? };
            let is_high = row.parse::<u8>()? == IMPORTANCE_HIGH;
            Ok((release, row.text()?, is_high))
        };
        Ok(Releases {
            from: utc(ServerTime::from_seconds(head.parse()?)),
            until: utc(ServerTime::from_seconds(head.parse()?)),
            all: rows.map(release).collect::<Result<_, _>>()?,
        })
    }
}
