//! Records as the payload of a commit. `schemas/records.md` gives the layout.
//!
//! Each record is coded against the one before it. Nothing carries over between commits, so a
//! reader can start at any of them.

use crate::varint::{self, Cursor};
use crate::{BySymbol, Event, Origin, Price, Record, RecordId, StreamId, Tick, Timestamp, TraceId};

const ORIGIN: u8 = 0b11;
const HAS_CAUSE: u8 = 1 << 2;
const SAME_TRACE: u8 = 1 << 3;
const COMPACT_TICK: u8 = 1 << 4;
const COMPACT_PATH_QUOTE: u8 = 1 << 5;
pub(crate) const INPUT_TICK: u8 = Origin::Input as u8 | COMPACT_TICK;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("its bytes are malformed")]
    Malformed,
    #[error("event kind {kind}, version {version}, needs a newer rickbrain")]
    UnknownKind { kind: u8, version: u8 },
}

/// What the previous records of this commit left behind.
#[derive(Default)]
struct Context {
    at_ms: i64,
    trace: Option<TraceId>,
    /// In the order in which the symbols were first quoted.
    bids: BySymbol<i64>,
}

impl Context {
    fn clear(&mut self) {
        self.at_ms = 0;
        self.trace = None;
        self.bids.clear();
    }

    #[cold]
    fn add_symbol(&mut self, name: &[u8]) -> Result<usize, DecodeError> {
        let symbol = str::from_utf8(name).ok().and_then(|name| name.parse().ok());
        Ok(self.bids.insert(symbol.ok_or(DecodeError::Malformed)?, 0))
    }
}

/// Builds one commit's payload. Its buffers are reused, so a tick allocates nothing.
#[derive(Default)]
pub struct Encoder {
    payload: Vec<u8>,
    body: Vec<u8>,
    records: u32,
    context: Context,
}

impl Encoder {
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    pub fn records(&self) -> u32 {
        self.records
    }

    pub fn clear(&mut self) {
        self.payload.clear();
        self.records = 0;
        self.context.clear();
    }

    pub fn push(&mut self, record: &Record) {
        let compact = compact_form(record);
        let same_trace = self.context.trace == Some(record.trace);
        let links = match record.cause {
            Some(_) if same_trace => HAS_CAUSE | SAME_TRACE,
            Some(_) => HAS_CAUSE,
            None => 0,
        };
        self.payload.push(record.origin as u8 | links | compact.map_or(0, |(flag, _)| flag));
        varint::put_signed(&mut self.payload, record.at.millis().wrapping_sub(self.context.at_ms));
        if let Some(cause) = record.cause {
            self.push_reference(record.id, cause);
            if !same_trace {
                self.push_reference(record.id, record.trace.root());
            }
        }
        match compact {
            Some((_, tick)) => self.push_tick(record.at, tick),
            None => self.push_frame(&record.event),
        }
        self.context.at_ms = record.at.millis();
        self.context.trace = Some(record.trace);
        self.records += 1;
    }

    fn push_reference(&mut self, from: RecordId, to: RecordId) {
        if to.stream == from.stream && to.seq < from.seq {
            varint::put(&mut self.payload, from.seq - to.seq);
        } else {
            self.payload.push(0);
            varint::put(&mut self.payload, to.stream.bits());
            varint::put(&mut self.payload, to.seq);
        }
    }

    fn push_tick(&mut self, at: Timestamp, tick: &Tick) {
        let bids = &mut self.context.bids;
        let slot = bids.index_of(tick.symbol).unwrap_or(bids.len());
        varint::put(&mut self.payload, slot as u64);
        if slot == bids.len() {
            bids.insert(tick.symbol, 0);
            let name = tick.symbol.as_str().as_bytes();
            varint::put(&mut self.payload, name.len() as u64);
            self.payload.extend_from_slice(name);
        }
        let last_bid = std::mem::replace(&mut bids[slot], tick.bid.raw());
        varint::put_signed(&mut self.payload, at.millis().wrapping_sub(tick.time.millis()));
        varint::put_round(&mut self.payload, tick.bid.raw() - last_bid);
        varint::put_round(&mut self.payload, tick.ask.raw() - tick.bid.raw());
    }

    fn push_frame(&mut self, event: &Event) {
        self.body.clear();
        event.encode_body(&mut self.body);
        self.payload.extend(event.kind_and_version());
        varint::put(&mut self.payload, self.body.len() as u64);
        self.payload.extend_from_slice(&self.body);
    }
}

/// A quote whose differences fit the compact coding. Absurd prices take the general frame.
fn compact_form(record: &Record) -> Option<(u8, &Tick)> {
    let (flag, tick) = match &record.event {
        Event::Tick(tick) => (COMPACT_TICK, tick),
        Event::PathQuote(tick) => (COMPACT_PATH_QUOTE, tick),
        _ => return None,
    };
    let fits = |price: Price| price.raw().unsigned_abs() < 1 << 58;
    (fits(tick.bid) && fits(tick.ask)).then_some((flag, tick))
}

/// Reads one commit's payload, a record at a time.
pub struct Decoder {
    payload: Vec<u8>,
    offset: usize,
    next: RecordId,
    context: Context,
}

impl Decoder {
    pub fn new(stream: StreamId) -> Self {
        let next = RecordId { stream, seq: 1 };
        Self { payload: Vec::new(), offset: 0, next, context: Context::default() }
    }

    pub fn load(&mut self, first_seq: u64, payload: &[u8]) {
        self.payload.clear();
        self.payload.extend_from_slice(payload);
        self.offset = 0;
        self.next.seq = first_seq;
        self.context.clear();
    }

    pub fn is_exhausted(&self) -> bool {
        self.offset == self.payload.len()
    }

    pub fn next_id(&self) -> RecordId {
        self.next
    }

    pub fn next_record(&mut self) -> Result<Record, DecodeError> {
        let mut cursor = Cursor(&self.payload[self.offset..]);
        let record = read_record(&mut cursor, self.next, &mut self.context)?;
        self.offset = self.payload.len() - cursor.0.len();
        self.next.seq = self.next.seq.wrapping_add(1);
        Ok(record)
    }

    /// Reads on while the records are ticks that came from outside, up to `count_max` of them.
    /// It spares whoever wants only prices the making of a [`Record`] for each.
    pub fn take_ticks(
        &mut self,
        count_max: usize,
        mut take: impl FnMut(Tick),
    ) -> Result<(), DecodeError> {
        let (mut rest, mut count) = (&self.payload[self.offset..], 0);
        let mut read = || {
            while let (true, [INPUT_TICK, tick @ ..]) = (count < count_max, rest) {
                let mut cursor = Cursor(tick);
                self.context.at_ms = self.context.at_ms.wrapping_add(cursor.signed()?);
                take(read_tick(&mut cursor, &mut self.context)?);
                (rest, count) = (cursor.0, count + 1);
            }
            Ok(())
        };
        let outcome = read();
        self.offset = self.payload.len() - rest.len();
        self.next.seq = self.next.seq.wrapping_add(count as u64);
        if count > 0 {
            let last = RecordId { seq: self.next.seq.wrapping_sub(1), ..self.next };
            self.context.trace = Some(TraceId::rooted_at(last));
        }
        outcome
    }
}

fn read_record(
    cursor: &mut Cursor<'_>,
    id: RecordId,
    context: &mut Context,
) -> Result<Record, DecodeError> {
    let flags = cursor.byte()?;
    let origins = [Origin::Input, Origin::Peer, Origin::Decided];
    let origin = *origins.get(usize::from(flags & ORIGIN)).ok_or(DecodeError::Malformed)?;
    context.at_ms = context.at_ms.wrapping_add(cursor.signed()?);
    let cause = (flags & HAS_CAUSE != 0).then(|| read_reference(cursor, id)).transpose()?;
    let trace = match cause {
        None => TraceId::rooted_at(id),
        Some(_) if flags & SAME_TRACE != 0 => context.trace.ok_or(DecodeError::Malformed)?,
        Some(_) => TraceId::rooted_at(read_reference(cursor, id)?),
    };
    context.trace = Some(trace);
    let event = match flags & !(ORIGIN | HAS_CAUSE | SAME_TRACE) {
        COMPACT_TICK => Event::Tick(read_tick(cursor, context)?),
        COMPACT_PATH_QUOTE => Event::PathQuote(read_tick(cursor, context)?),
        0 => Event::decode_body(cursor.byte()?, cursor.byte()?, cursor.counted()?)?,
        _ => return Err(DecodeError::Malformed),
    };
    Ok(Record { id, at: Timestamp::from_millis(context.at_ms), origin, cause, trace, event })
}

fn read_reference(cursor: &mut Cursor<'_>, from: RecordId) -> Result<RecordId, DecodeError> {
    Ok(match cursor.unsigned()? {
        0 => RecordId { stream: StreamId::from_bits(cursor.unsigned()?), seq: cursor.unsigned()? },
        back => RecordId { seq: from.seq.checked_sub(back).ok_or(DecodeError::Malformed)?, ..from },
    })
}

#[inline(always)]
fn read_tick(cursor: &mut Cursor<'_>, context: &mut Context) -> Result<Tick, DecodeError> {
    let slot = usize::try_from(cursor.unsigned()?).map_err(|_| DecodeError::Malformed)?;
    if slot == context.bids.len() {
        context.add_symbol(cursor.counted()?)?;
    }
    let (symbol, bid) = context.bids.at_mut(slot).ok_or(DecodeError::Malformed)?;
    let time = Timestamp::from_millis(context.at_ms.wrapping_sub(cursor.signed()?));
    *bid = bid.wrapping_add(cursor.round()?);
    let ask = Price::from_raw(bid.wrapping_add(cursor.round()?));
    Ok(Tick { symbol, time, bid: Price::from_raw(*bid), ask })
}
