//! Ticks in brief, so that state can be restored without folding each of them.

use std::ops::RangeInclusive;

use crate::{Money, Price, Record, RecordId, Side, Span, Tick, Timestamp};

/// A stream in outline is a sequence of these.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Record(Record),
    Stretch(Stretch),
}

/// Records in a row that are usable ticks, and the closes of bars and periods that they caused.
#[derive(Debug, Clone, PartialEq)]
pub struct Stretch {
    /// It is a tick.
    pub first: RecordId,
    pub last: RecordId,
    /// When those two were recorded.
    pub from: Timestamp,
    pub until: Timestamp,
    /// In the order of their first ticks.
    pub runs: Vec<Run>,
    pub closes: Vec<Record>,
    /// A later standing of the same account ends whatever extremes of equity these ticks set.
    pub is_settled: bool,
}

/// Ticks of one symbol, in order of their own time, and all within one M5 bar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Run {
    pub first: Arrival,
    pub last: Arrival,
    pub ticks: u32,
    /// How many have the time of the last, itself included.
    pub ticks_at_last_time: u32,
    pub bids: Extremes,
    pub asks: Extremes,
    pub least_spread: Price,
    /// Of the raw bids.
    pub bid_sum: i128,
    /// The longest that one was recorded after its own time.
    pub worst_delay: Span,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Arrival {
    pub at: Timestamp,
    pub tick: Tick,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extremes {
    pub low: Price,
    pub high: Price,
}

/// State that can often be brought past a stretch without its ticks.
///
/// The result must be the very state that folding them gives. So whoever makes `evolve` draw
/// something new from a tick must also draw it from a [`Run`], or refuse the stretch.
pub trait Skim {
    fn can_skim(&self, _: &Stretch) -> bool {
        false
    }

    /// Takes in the runs. The closes are folded as records, just before.
    /// Only the highest equity may be left too low.
    fn skim(&mut self, _: &Stretch) {}

    /// What no equity in the stretch can have raised [`Self::highest_equity`] above.
    fn equity_ceiling(&self, _: &Stretch) -> Money {
        Money::ZERO
    }

    fn highest_equity(&self) -> Money {
        Money::ZERO
    }

    fn raise_highest_equity(&mut self, _: Money) {}

    /// Whether folding this record may do more with the highest equity than raise it.
    fn needs_highest_equity(&self, _: &Record) -> bool {
        false
    }
}

/// Nothing to remember.
impl Skim for () {
    fn can_skim(&self, _: &Stretch) -> bool {
        true
    }
}

impl Part {
    pub fn first(&self) -> RecordId {
        match self {
            Self::Record(record) => record.id,
            Self::Stretch(stretch) => stretch.first,
        }
    }

    /// When its last record was written.
    pub fn until(&self) -> Timestamp {
        match self {
            Self::Record(record) => record.at,
            Self::Stretch(stretch) => stretch.until,
        }
    }
}

impl Stretch {
    pub fn seqs(&self) -> RangeInclusive<u64> {
        self.first.seq..=self.last.seq
    }

    pub fn records(&self) -> u64 {
        self.last.seq - self.first.seq + 1
    }

    /// Each run's first tick and its last. They are enough for whoever keeps only the latest quote.
    pub fn ends(&self) -> impl Iterator<Item = &Arrival> {
        self.runs
            .iter()
            .flat_map(|run| [&run.first, &run.last].into_iter().take(run.ticks as usize))
    }
}

impl Run {
    #[inline]
    pub(crate) fn of(first: Arrival) -> Self {
        let Arrival { at, tick: Tick { time, bid, ask, .. } } = first;
        Self {
            first,
            last: first,
            ticks: 1,
            ticks_at_last_time: 1,
            bids: Extremes::of(bid),
            asks: Extremes::of(ask),
            least_spread: ask - bid,
            bid_sum: bid.raw().into(),
            worst_delay: at - time,
        }
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, at: Timestamp, &Tick { time, bid, ask, .. }: &Tick) {
        let last = &mut self.last.tick;
        self.ticks_at_last_time = if time == last.time { self.ticks_at_last_time + 1 } else { 1 };
        (self.last.at, last.time, last.bid, last.ask) = (at, time, bid, ask);
        self.ticks += 1;
        self.bids = self.bids.with(Extremes::of(bid));
        self.asks = self.asks.with(Extremes::of(ask));
        self.least_spread = self.least_spread.min(ask - bid);
        self.bid_sum += i128::from(bid.raw());
        self.worst_delay = self.worst_delay.max(at - time);
    }

    /// The worst price at which a position could have left, and the best.
    pub fn exit_prices(&self, side: Side) -> [Price; 2] {
        match side {
            Side::Long => [self.bids.low, self.bids.high],
            Side::Short => [self.asks.high, self.asks.low],
        }
    }
}

impl Extremes {
    #[inline]
    pub fn of(price: Price) -> Self {
        Self { low: price, high: price }
    }

    #[inline]
    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}
