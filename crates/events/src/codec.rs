//! Records as the payload of a commit. `schemas/records.md` gives the layout.
//!
//! Each record is coded against the one before it. Nothing carries over between commits, so a
//! reader can start at any of them.

mod prices;

use self::prices::{LastPrices, bar_fits, tick_fits};
use crate::varint::{self, Cursor};
use crate::{Bar, Event, Origin, Record, RecordId, StreamId, Tick, Timestamp, TraceId};

const ORIGIN: u8 = 0b11;
const HAS_CAUSE: u8 = 1 << 2;
const SAME_TRACE: u8 = 1 << 3;
const COMPACT_TICK: u8 = 1 << 4;
const COMPACT_PATH_QUOTE: u8 = 1 << 5;
const COMPACT_BAR: u8 = COMPACT_TICK | COMPACT_PATH_QUOTE;
const INPUT_BAR: u8 = Origin::Input as u8 | COMPACT_BAR;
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
    bids: LastPrices,
    closes: LastPrices,
}

impl Context {
    fn clear(&mut self) {
        self.at_ms = 0;
        self.trace = None;
        self.bids.clear();
        self.closes.clear();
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
        self.payload.push(record.origin as u8 | links | compact);
        varint::put_signed(&mut self.payload, record.at.millis().wrapping_sub(self.context.at_ms));
        if let Some(cause) = record.cause {
            self.push_reference(record.id, cause);
            if !same_trace {
                self.push_reference(record.id, record.trace.root());
            }
        }
        let (Context { bids, closes, .. }, payload) = (&mut self.context, &mut self.payload);
        match &record.event {
            Event::Tick(tick) | Event::PathQuote(tick) if compact != 0 => {
                bids.put_tick(payload, record.at, tick)
            }
            Event::Bar(bar) if compact != 0 => closes.put_bar(payload, record.at, bar),
            event => self.push_frame(event),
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

    fn push_frame(&mut self, event: &Event) {
        self.body.clear();
        event.encode_body(&mut self.body);
        self.payload.extend(event.kind_and_version());
        varint::put(&mut self.payload, self.body.len() as u64);
        self.payload.extend_from_slice(&self.body);
    }
}

/// The flags of a price whose differences fit the compact coding. An absurd one takes the general frame.
fn compact_form(record: &Record) -> u8 {
    match &record.event {
        Event::Tick(tick) if tick_fits(tick) => COMPACT_TICK,
        Event::PathQuote(tick) if tick_fits(tick) => COMPACT_PATH_QUOTE,
        Event::Bar(bar) if bar_fits(bar) => COMPACT_BAR,
        _ => 0,
    }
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
    #[inline(always)]
    pub fn take_ticks(
        &mut self,
        count_max: usize,
        mut take: impl FnMut(Tick),
    ) -> Result<(), DecodeError> {
        self.take_inputs(INPUT_TICK, count_max, |cursor, at, context| {
            context.bids.read_tick(cursor, at).map(&mut take)
        })
    }

    /// As [`Self::take_ticks`], for bars.
    #[inline(always)]
    pub fn take_bars(
        &mut self,
        count_max: usize,
        mut take: impl FnMut(Bar),
    ) -> Result<(), DecodeError> {
        self.take_inputs(INPUT_BAR, count_max, |cursor, at, context| {
            context.closes.read_bar(cursor, at).map(&mut take)
        })
    }

    #[inline(always)]
    fn take_inputs(
        &mut self,
        flags: u8,
        count_max: usize,
        mut take: impl FnMut(&mut Cursor<'_>, i64, &mut Context) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        let (mut rest, mut at_ms, mut count) =
            (&self.payload[self.offset..], self.context.at_ms, 0);
        let outcome = loop {
            let mut cursor = match rest {
                [first, body @ ..] if *first == flags && count < count_max => Cursor(body),
                _ => break Ok(()),
            };
            let Ok(later) = cursor.signed() else { break Err(DecodeError::Malformed) };
            at_ms = at_ms.wrapping_add(later);
            if let failure @ Err(_) = take(&mut cursor, at_ms, &mut self.context) {
                break failure;
            }
            (rest, count) = (cursor.0, count + 1);
        };
        (self.offset, self.context.at_ms) = (self.payload.len() - rest.len(), at_ms);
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
        COMPACT_TICK => Event::Tick(context.bids.read_tick(cursor, context.at_ms)?),
        COMPACT_PATH_QUOTE => Event::PathQuote(context.bids.read_tick(cursor, context.at_ms)?),
        COMPACT_BAR => Event::Bar(context.closes.read_bar(cursor, context.at_ms)?),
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
