//! Effects, held back until the records that call for them are on disk.

use std::collections::VecDeque;
use std::ops::Deref;

use crate::{Event, OrderRequested, Record};

/// An effect whose record is durable. Only an [`Outbox`] makes one, so whoever asks for this type
/// cannot be handed an order that a crash could still erase from the log.
#[derive(Debug, Clone, PartialEq)]
pub struct Committed<T>(T);

impl<T> Committed<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl Committed<Record> {
    pub fn order(&self) -> Option<Committed<OrderRequested>> {
        match self.0.event {
            Event::OrderRequested(order) => Some(Committed(order)),
            _ => None,
        }
    }
}

impl<T> Deref for Committed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Debug)]
pub struct Outbox<T>(VecDeque<(u64, T)>);

impl<T> Default for Outbox<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Outbox<T> {
    /// Holds `effect` until record `seq` is on disk. Effects leave in the order in which they came.
    pub fn hold(&mut self, seq: u64, effect: T) {
        self.0.push_back((seq, effect));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next effect that a stream synced through `durable_seq` allows.
    pub fn release(&mut self, durable_seq: u64) -> Option<Committed<T>> {
        self.0.front().filter(|(seq, _)| *seq <= durable_seq)?;
        self.0.pop_front().map(|(_, effect)| Committed(effect))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_effect_waits_for_its_record() {
        let mut outbox = Outbox::default();
        outbox.hold(7, "order");
        outbox.hold(9, "mail");
        assert_eq!(outbox.release(6), None);
        assert_eq!(outbox.release(8).as_deref(), Some(&"order"));
        assert_eq!(outbox.release(8), None);
        assert_eq!(outbox.release(9).as_deref(), Some(&"mail"));
    }
}
