//! A fingerprint of what a run decided, free of ids and sequence numbers.

use rickbrain_events::{Action, Event, Symbol, Timestamp};

#[derive(Debug, Clone, Default)]
pub(crate) struct DecisionsHash(blake3::Hasher);

impl DecisionsHash {
    /// The encoding is spelled out here, so that it outlives any change to the log's format.
    pub(crate) fn observe(&mut self, event: &Event) {
        match event {
            Event::Signal(signal) => {
                let fields = [i64::from(signal.state.digit()), signal.confidence.to_bits() as i64];
                self.add(b'S', signal.symbol, signal.time, fields);
            }
            Event::OrderRequested(order) => {
                let (tag, fields) = match order.action {
                    Action::Buy(opening) => (b'B', [opening.volume.raw(), opening.stop.raw()]),
                    Action::Sell(opening) => (b'L', [opening.volume.raw(), opening.stop.raw()]),
                    Action::Close { volume, .. } => (b'C', [volume.raw(), 0]),
                    Action::MoveStop { stop, .. } => (b'M', [0, stop.raw()]),
                    Action::Cancel { .. } => (b'X', [0, 0]),
                };
                self.add(tag, order.symbol, order.market_time, fields);
                let target = match order.action {
                    Action::MoveStop { target, .. } => target.applied_to(None),
                    action => action.opening().and_then(|(_, opening)| opening.target),
                };
                if let Some(target) = target {
                    self.add(b'T', order.symbol, order.market_time, [0, target.raw()]);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, tag: u8, symbol: Symbol, time: Timestamp, [first, second]: [i64; 2]) {
        self.0.update(&[tag]).update(symbol.as_str().as_bytes()).update(&[0]);
        for number in [time.millis(), first, second] {
            self.0.update(&number.to_le_bytes());
        }
    }

    pub(crate) fn hex(&self) -> String {
        self.0.finalize().to_string()
    }
}
