//! The cost of holding a position over the server's midnight.

use chrono::{Datelike, Weekday};
use rickbrain_events::{Factor, Money, Position, Span};

use crate::SimulatedBroker;

const YEAR_DAYS: Factor = Factor::new(360, 0);

impl SimulatedBroker {
    /// Charges every midnight that has passed, at the last price before it. Says whether any had.
    pub(crate) fn roll_over(&mut self) -> bool {
        let zone = self.config.rules.server_zone;
        let charges = self.has_positions() && self.next_rollover <= self.now;
        while self.has_positions() && self.next_rollover <= self.now {
            let day = zone.date(self.next_rollover - Span::from_millis(1)).weekday();
            for index in 0..self.positions.len() {
                let swap = self.night(&self.positions[index], day).unwrap_or_default();
                self.positions[index].swap += swap;
            }
            self.next_rollover = zone.next_midnight(self.next_rollover);
        }
        if self.next_rollover <= self.now {
            self.next_rollover = zone.next_midnight(self.now);
        }
        charges
    }

    fn night(&self, position: &Position, after: Weekday) -> Option<Money> {
        let market = self.market(position.symbol)?;
        let nights = match market.spec.swap_triple_day {
            None => 1,
            Some(triple) if triple == after => 3,
            Some(_) if matches!(after, Weekday::Sat | Weekday::Sun) => 0,
            Some(_) => 1,
        };
        let value = Money::of(market.quote.bid, position.volume, market.lot_value);
        let yearly = value * market.spec.swap_long_pct_year;
        Some((yearly * Factor::new(nights, 0)).over(YEAR_DAYS).to_cents())
    }
}
