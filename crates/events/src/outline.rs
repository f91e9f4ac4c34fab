//! Records as an outline: each as it is, but ticks in stretches. `schemas/segments.md` has the layout.

use crate::varint::Cursor;
use crate::{
    Arrival, DecodeError, Decoder, Extremes, Part, Price, Record, RecordId, Run, Span, Stretch,
    Symbol, Tick, Timestamp,
};

/// Raise it with any change to the layout, or to which ticks may join a run.
pub const OUTLINE_VERSION: u32 = 1;

pub(crate) const RECORD: u8 = 0;
pub(crate) const STRETCH: u8 = 1;

/// Reads an outline, a part at a time. No stretch is settled yet.
pub struct Outline {
    bytes: Vec<u8>,
    offset: usize,
    next: RecordId,
    decoder: Decoder,
    /// Each with the first bid of its latest run.
    symbols: Vec<(Symbol, Price)>,
}

impl Outline {
    pub fn new(first: RecordId, bytes: Vec<u8>) -> Self {
        let decoder = Decoder::new(first.stream);
        Self { bytes, offset: 0, next: first, decoder, symbols: Vec::new() }
    }

    /// The first record that it has not given.
    pub fn next_seq(&self) -> u64 {
        self.next.seq
    }

    pub fn next_part(&mut self) -> Result<Option<Part>, DecodeError> {
        let Some((&tag, rest)) = self.bytes[self.offset..].split_first() else { return Ok(None) };
        let (cursor, first) = (&mut Cursor(rest), self.next);
        let (last, part) = match tag {
            RECORD => (first, Part::Record(read_record(cursor, &mut self.decoder, first.seq)?)),
            STRETCH => {
                let stretch = read_stretch(cursor, first, &mut self.decoder, &mut self.symbols)?;
                (stretch.last, Part::Stretch(stretch))
            }
            _ => return Err(DecodeError::Malformed),
        };
        self.offset = self.bytes.len() - cursor.0.len();
        self.next.seq = last.seq.saturating_add(1);
        Ok(Some(part))
    }
}

fn read_record(
    cursor: &mut Cursor<'_>,
    decoder: &mut Decoder,
    seq: u64,
) -> Result<Record, DecodeError> {
    decoder.load(seq, cursor.counted()?);
    decoder.next_record()
}

fn read_stretch(
    cursor: &mut Cursor<'_>,
    first: RecordId,
    decoder: &mut Decoder,
    symbols: &mut Vec<(Symbol, Price)>,
) -> Result<Stretch, DecodeError> {
    let last = RecordId { seq: first.seq.saturating_add(cursor.unsigned()?), ..first };
    let from = read_time(cursor, Timestamp::EPOCH)?;
    let until = read_time(cursor, from)?;
    let mut runs = Vec::with_capacity(symbols.len());
    for _ in 0..cursor.unsigned()? {
        runs.push(read_run(cursor, from, symbols)?);
    }
    let mut closes = Vec::new();
    for _ in 0..cursor.unsigned()? {
        let seq = first.seq.saturating_add(cursor.unsigned()?);
        closes.push(read_record(cursor, decoder, seq)?);
    }
    Ok(Stretch { first, last, from, until, runs, closes, is_settled: false })
}

fn read_run(
    cursor: &mut Cursor<'_>,
    from: Timestamp,
    symbols: &mut Vec<(Symbol, Price)>,
) -> Result<Run, DecodeError> {
    let index = read_count(cursor)? as usize;
    if index == symbols.len() {
        symbols.push((parse_name(cursor.counted()?)?, Price::ZERO));
    }
    let (symbol, bid) = symbols.get_mut(index).ok_or(DecodeError::Malformed)?;
    let first = read_arrival(cursor, *symbol, from, *bid)?;
    *bid = first.tick.bid;
    let ticks = read_count(cursor)?;
    if ticks == 1 {
        return Ok(Run::of(first));
    }
    let last = read_arrival(cursor, *symbol, first.at, *bid)?;
    let ticks_at_last_time = read_count(cursor)?;
    let bids = Extremes { low: read_price(cursor, *bid)?, high: read_price(cursor, *bid)? };
    let asks = Extremes { low: read_price(cursor, *bid)?, high: read_price(cursor, *bid)? };
    let least_spread = read_price(cursor, Price::ZERO)?;
    let above_low = i128::from(read_count(cursor)?) << 64 | i128::from(cursor.unsigned()?);
    let bid_sum = above_low + i128::from(ticks) * i128::from(bids.low.raw());
    let worst_delay = Span::from_millis(cursor.signed()?);
    Ok(Run {
        first,
        last,
        ticks,
        ticks_at_last_time,
        bids,
        asks,
        least_spread,
        bid_sum,
        worst_delay,
    })
}

#[inline]
fn read_arrival(
    cursor: &mut Cursor<'_>,
    symbol: Symbol,
    from: Timestamp,
    bid: Price,
) -> Result<Arrival, DecodeError> {
    let at = read_time(cursor, from)?;
    let (time, bid) = (read_time(cursor, at)?, read_price(cursor, bid)?);
    Ok(Arrival { at, tick: Tick { symbol, time, bid, ask: read_price(cursor, bid)? } })
}

#[inline(always)]
pub(crate) fn read_count(cursor: &mut Cursor<'_>) -> Result<u32, DecodeError> {
    cursor.unsigned()?.try_into().map_err(|_| DecodeError::Malformed)
}

#[inline(always)]
pub(crate) fn read_time(
    cursor: &mut Cursor<'_>,
    origin: Timestamp,
) -> Result<Timestamp, DecodeError> {
    Ok(Timestamp::from_millis(origin.millis().wrapping_add(cursor.signed()?)))
}

#[inline(always)]
pub(crate) fn read_price(cursor: &mut Cursor<'_>, origin: Price) -> Result<Price, DecodeError> {
    Ok(Price::from_raw(origin.raw().wrapping_add(cursor.round()?)))
}

#[cold]
pub(crate) fn parse_name(name: &[u8]) -> Result<Symbol, DecodeError> {
    str::from_utf8(name).ok().and_then(|name| name.parse().ok()).ok_or(DecodeError::Malformed)
}
