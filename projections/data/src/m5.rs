//! M5 bars from finer prices, outside any host.

use rickbrain_events::engine::{Engine, StepError};
use rickbrain_events::{Bar, Event, Role, StreamId, Timeframe, Timestamp};

use crate::Data;

/// By the projection that builds them for trading.
pub fn m5_bars(prices: impl Iterator<Item = (Timestamp, Event)>) -> Result<Vec<Bar>, StepError> {
    let mut engine = Engine::new(StreamId::new(Role::Muscle, 0), Data::default());
    let mut bars = Vec::new();
    for (at, event) in prices.chain([(Timestamp::NEVER, Event::TIMER)]) {
        bars.extend(engine.input(at, event)?.iter().filter_map(|record| match record.event {
            Event::BarClosed(closed) if closed.bar.timeframe == Timeframe::M5 => Some(closed.bar),
            _ => None,
        }));
    }
    Ok(bars)
}
