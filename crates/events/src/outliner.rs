//! Makes an [`Outline`](crate::Outline) of commits.

use crate::codec::INPUT_TICK;
use crate::outline::{RECORD, STRETCH, parse_name, read_count, read_price, read_time};
use crate::varint::{self, Cursor};
use crate::{
    Arrival, BySymbol, DecodeError, Decoder, Encoder, Event, Origin, Price, Record, RecordId, Run,
    Symbol, Tick, Timeframe, Timestamp,
};

const SPELLING_BITS: u32 = 12;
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
    /// Names as commits spell them, each with its index in `symbols`, at the place of its hash.
    spellings: Vec<(u128, usize)>,
    /// Each symbol of the commit, in its order there: its index in `symbols`, and its last bid.
    quoted: Vec<(usize, Price)>,
    decoder: Decoder,
}

#[derive(Default)]
struct Slot {
    /// Its latest run, which takes ticks that are dated before `run_ends`.
    run: Option<usize>,
    run_ends: Timestamp,
    /// Its index in the outline, once a run has named it.
    written_as: Option<usize>,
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
            spellings: vec![(u128::MAX, 0); 1 << SPELLING_BITS],
            quoted: Vec::new(),
            decoder: Decoder::new(first.stream),
        }
    }

    /// The first record that it has not taken.
    pub fn next_id(&self) -> RecordId {
        self.next
    }

    pub fn take_commit(&mut self, payload: &[u8]) -> Result<(), DecodeError> {
        let first_seq = self.next.seq;
        if self.take_leading_ticks(Cursor(payload))?.0.is_empty() {
            return Ok(());
        }
        self.decoder.load(first_seq, payload);
        self.decoder.take_ticks((self.next.seq - first_seq) as usize, drop)?;
        while !self.decoder.is_exhausted() {
            match self.decoder.next_record()? {
                Record {
                    at, origin: Origin::Input, cause: None, event: Event::Tick(tick), ..
                } => {
                    let index = self.index_of(tick.symbol);
                    self.take_tick(index, at, &tick);
                }
                record => self.take_record(record),
            }
        }
        Ok(())
    }

    /// Most commits of a live host are ticks alone, and name every symbol anew. A [`Decoder`] would
    /// spend most of its time on those names.
    fn take_leading_ticks<'a>(
        &mut self,
        mut cursor: Cursor<'a>,
    ) -> Result<Cursor<'a>, DecodeError> {
        self.quoted.clear();
        let mut at = Timestamp::EPOCH;
        while let [INPUT_TICK, rest @ ..] = cursor.0 {
            cursor.0 = rest;
            at = read_time(&mut cursor, at)?;
            let place = read_count(&mut cursor)? as usize;
            if place == self.quoted.len() {
                let index = self.index_of_name(cursor.counted()?)?;
                self.quoted.push((index, Price::ZERO));
            }
            let time = Timestamp::from_millis(at.millis().wrapping_sub(cursor.signed()?));
            let (index, bid) = self.quoted.get_mut(place).ok_or(DecodeError::Malformed)?;
            *bid = read_price(&mut cursor, *bid)?;
            let (index, bid, ask) = (*index, *bid, read_price(&mut cursor, *bid)?);
            let (&symbol, _) = self.symbols.at_mut(index).ok_or(DecodeError::Malformed)?;
            self.take_tick(index, at, &Tick { symbol, time, bid, ask });
        }
        Ok(cursor)
    }

    #[inline]
    fn index_of_name(&mut self, name: &[u8]) -> Result<usize, DecodeError> {
        let spelling = name.iter().fold(1_u128, |bits, &byte| bits << 8 | u128::from(byte));
        let hash = (spelling as u64 ^ (spelling >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (hash >> (u64::BITS - SPELLING_BITS)) as usize;
        let is_whole = name.len() < size_of::<u128>();
        match self.spellings[place] {
            (known, index) if is_whole && known == spelling => Ok(index),
            _ => {
                let index = self.index_of(parse_name(name)?);
                self.spellings[place] = (if is_whole { spelling } else { u128::MAX }, index);
                Ok(index)
            }
        }
    }

    fn index_of(&mut self, symbol: Symbol) -> usize {
        self.symbols
            .index_of(symbol)
            .unwrap_or_else(|| self.symbols.insert(symbol, Slot::default()))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.write_stretch();
        self.bytes
    }

    #[inline(always)]
    fn take_tick(&mut self, index: usize, at: Timestamp, tick: &Tick) {
        if !tick.is_usable_at(at) || tick.ask >= PRICE_MAX {
            return self.take_record(Record::root(self.next, at, Event::Tick(*tick)));
        }
        if self.runs.is_empty() {
            self.first_seq = self.next.seq;
        }
        let slot = &mut self.symbols[index];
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

    #[inline(never)]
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
        let slot = self.symbols.get_or_insert_with(symbol, Slot::default);
        let index = *slot.written_as.get_or_insert(self.symbols_written);
        varint::put(bytes, index as u64);
        if index == self.symbols_written {
            put_counted(bytes, symbol.as_str().as_bytes());
            self.symbols_written += 1;
        }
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
