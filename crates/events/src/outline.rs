//! Records as an outline: each as it is, but ticks in stretches. `schemas/segments.md` has the layout.

use crate::varint::{self, Cursor};
use crate::{
    Arrival, BySymbol, DecodeError, Decoder, Encoder, Event, Extremes, Origin, Part, Price, Record,
    RecordId, Run, Span, Stretch, Symbol, Tick, Timeframe, Timestamp,
};

/// Raise it with any change to the layout, or to which ticks may join a run.
pub const OUTLINE_VERSION: u32 = 1;

const RECORD: u8 = 0;
const STRETCH: u8 = 1;
/// Differences of lower prices fit the round coding.
const PRICE_MAX: Price = Price::from_raw(1 << 58);

/// Builds the outline of records that follow on from each other.
pub struct Outliner {
    bytes: Vec<u8>,
    encoder: Encoder,
    next: RecordId,
    /// The open stretch. There is none while it has no run.
    first_seq: u64,
    until: Timestamp,
    runs: Vec<Run>,
    closes: Vec<Record>,
    symbols: BySymbol<Slot>,
    symbols_written: usize,
}

#[derive(Default)]
struct Slot {
    /// Its latest run, which takes ticks that are dated before `run_ends`.
    run: Option<usize>,
    run_ends: Timestamp,
    written_bid: Price,
}

impl Outliner {
    pub fn new(first: RecordId) -> Self {
        Self {
            bytes: Vec::new(),
            encoder: Encoder::default(),
            next: first,
            first_seq: first.seq,
            until: Timestamp::EPOCH,
            runs: Vec::new(),
            closes: Vec::new(),
            symbols: BySymbol::default(),
            symbols_written: 0,
        }
    }

    pub fn take_commit(&mut self, commit: &mut Decoder) -> Result<(), DecodeError> {
        loop {
            commit.take_timed_ticks(|at, tick| self.take_tick(at, &tick))?;
            if commit.is_exhausted() {
                return Ok(());
            }
            self.take_record(commit.next_record()?);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.write_stretch();
        self.bytes
    }

    #[inline]
    fn take_tick(&mut self, at: Timestamp, tick: &Tick) {
        if !tick.is_usable_at(at) || tick.ask >= PRICE_MAX {
            return self.take_record(Record::root(self.next, at, Event::Tick(*tick)));
        }
        if self.runs.is_empty() {
            self.first_seq = self.next.seq;
        }
        let slot = self.symbols.get_or_insert_with(tick.symbol, Slot::default);
        match slot.run.map(|index| &mut self.runs[index]) {
            Some(run) if (run.last.tick.time..slot.run_ends).contains(&tick.time) => {
                run.extend(at, tick);
            }
            _ => {
                let bar = Timeframe::M5.span();
                (slot.run, slot.run_ends) = (Some(self.runs.len()), tick.time.floor_to(bar) + bar);
                self.runs.push(Run::of(Arrival { at, tick: *tick }));
            }
        }
        (self.until, self.next.seq) = (at, self.next.seq + 1);
    }

    fn take_record(&mut self, record: Record) {
        let is_close = record.origin == Origin::Decided
            && matches!(record.event, Event::BarClosed(_) | Event::PeriodEnded(_));
        if is_close && !self.runs.is_empty() {
            self.until = record.at;
            self.closes.push(record);
        } else {
            self.write_stretch();
            self.bytes.push(RECORD);
            self.write_record(&record);
        }
        self.next.seq += 1;
    }

    fn write_record(&mut self, record: &Record) {
        self.encoder.clear();
        self.encoder.push(record);
        put_counted(&mut self.bytes, self.encoder.payload());
    }

    fn write_stretch(&mut self) {
        let Some(from) = self.runs.first().map(|run| run.first.at) else { return };
        self.bytes.push(STRETCH);
        varint::put(&mut self.bytes, self.next.seq - self.first_seq - 1);
        put_time(&mut self.bytes, from, Timestamp::EPOCH);
        put_time(&mut self.bytes, self.until, from);
        varint::put(&mut self.bytes, self.runs.len() as u64);
        let mut runs = std::mem::take(&mut self.runs);
        runs.drain(..).for_each(|run| self.write_run(&run, from));
        self.runs = runs;
        varint::put(&mut self.bytes, self.closes.len() as u64);
        for close in std::mem::take(&mut self.closes) {
            varint::put(&mut self.bytes, close.id.seq - self.first_seq);
            self.write_record(&close);
        }
    }

    fn write_run(&mut self, run: &Run, from: Timestamp) {
        let (bytes, Tick { symbol, bid, .. }) = (&mut self.bytes, run.first.tick);
        let index = self.symbols.index_of(symbol).unwrap_or_default();
        varint::put(bytes, index as u64);
        if index == self.symbols_written {
            put_counted(bytes, symbol.as_str().as_bytes());
            self.symbols_written += 1;
        }
        let slot = &mut self.symbols[index];
        slot.run = None;
        put_arrival(bytes, &run.first, from, std::mem::replace(&mut slot.written_bid, bid));
        varint::put(bytes, run.ticks.into());
        if run.ticks == 1 {
            return;
        }
        put_arrival(bytes, &run.last, run.first.at, bid);
        varint::put(bytes, run.ticks_at_last_time.into());
        for price in [run.bids.low, run.bids.high, run.asks.low, run.asks.high] {
            varint::put_round(bytes, (price - bid).raw());
        }
        varint::put_round(bytes, run.least_spread.raw());
        let above_low = run.bid_sum - i128::from(run.ticks) * i128::from(run.bids.low.raw());
        varint::put(bytes, (above_low >> 64) as u64);
        varint::put(bytes, above_low as u64);
        varint::put_signed(bytes, run.worst_delay.millis());
    }
}

fn put_counted(into: &mut Vec<u8>, bytes: &[u8]) {
    varint::put(into, bytes.len() as u64);
    into.extend_from_slice(bytes);
}

fn put_time(into: &mut Vec<u8>, time: Timestamp, origin: Timestamp) {
    varint::put_signed(into, time.millis().wrapping_sub(origin.millis()));
}

fn put_arrival(into: &mut Vec<u8>, Arrival { at, tick }: &Arrival, from: Timestamp, bid: Price) {
    put_time(into, *at, from);
    put_time(into, tick.time, *at);
    varint::put_round(into, (tick.bid - bid).raw());
    varint::put_round(into, (tick.ask - tick.bid).raw());
}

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
        let name = str::from_utf8(cursor.counted()?).ok().and_then(|name| name.parse().ok());
        symbols.push((name.ok_or(DecodeError::Malformed)?, Price::ZERO));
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

#[inline]
fn read_count(cursor: &mut Cursor<'_>) -> Result<u32, DecodeError> {
    cursor.unsigned()?.try_into().map_err(|_| DecodeError::Malformed)
}

#[inline]
fn read_time(cursor: &mut Cursor<'_>, origin: Timestamp) -> Result<Timestamp, DecodeError> {
    Ok(Timestamp::from_millis(origin.millis().wrapping_add(cursor.signed()?)))
}

#[inline]
fn read_price(cursor: &mut Cursor<'_>, origin: Price) -> Result<Price, DecodeError> {
    Ok(Price::from_raw(origin.raw().wrapping_add(cursor.round()?)))
}
