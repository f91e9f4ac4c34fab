//! What the engine asks of a piece of state.

use crate::{Cause, Event, Record, RecordId, StreamId, Timestamp, UnreadableConfig};

/// State that is a pure function of a stream: no clock, I/O, thread or chance.
pub trait Projection {
    /// Takes on the config in a `config_loaded` record, just before that is evolved. It is the one
    /// part of a fold that can fail.
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig>;

    /// Folds a record in. A restart decides nothing, and only does this.
    fn evolve(&mut self, record: &Record);

    /// Answers a record. By now every record emitted so far has been evolved, later ones
    /// included, so two records of one step cannot both find that the same order is missing.
    fn decide(&self, record: &Record, out: &mut Decisions);

    /// The first moment later than `after` at which this projection wants a timer record.
    fn deadline(&self, after: Timestamp) -> Option<Timestamp>;

    /// The record that an input replies to, which keeps a fill in the trace of its order.
    fn cause_of(&self, _input: &Event) -> Option<Cause> {
        None
    }
}

const NOWHERE: RecordId = RecordId { stream: StreamId::from_bits(0), seq: 0 };
pub(super) const ANEW: RecordId = RecordId { seq: 1, ..NOWHERE };

/// What `decide` emits, as records that the engine has yet to give their place and time.
#[derive(Debug, Clone, Default)]
pub struct Decisions(pub(crate) Vec<Record>);

impl Decisions {
    /// Emits an answer to the record being decided.
    #[inline(always)]
    pub fn emit(&mut self, event: Event) {
        self.0.push(Record::root(NOWHERE, Timestamp::EPOCH, event));
    }

    /// As [`Self::emit`], but the event is built where it is to stay, and not copied there.
    #[inline(always)]
    pub fn emit_with(&mut self, event: impl FnOnce() -> Event) {
        self.0.extend(std::iter::once_with(|| Record::root(NOWHERE, Timestamp::EPOCH, event())));
    }

    /// As [`Self::emit`], for an answer that begins a trace of its own.
    pub fn emit_anew(&mut self, event: Event) {
        self.0.push(Record::root(ANEW, Timestamp::EPOCH, event));
    }

    /// Emits a late answer to an earlier record, for which the present one is only the occasion.
    pub fn emit_for(&mut self, cause: Cause, event: Event) {
        self.emit(event);
        self.0.last_mut().into_iter().for_each(|record| link(record, cause));
    }
}

pub(crate) fn link(record: &mut Record, cause: Cause) {
    (record.cause, record.trace) = (Some(cause.record), cause.trace);
}
