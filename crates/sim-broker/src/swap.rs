//! What a position pays or earns over the server's midnight: swap, and a share's dividend.

use chrono::{Datelike, NaiveDate};
use rickbrain_events::{Money, Position, Span};

use crate::SimulatedBroker;

impl SimulatedBroker {
    /// Charges every midnight that has passed, at the last price before it. Says whether any had.
    pub(crate) fn roll_over(&mut self) -> bool {
        let zone = self.config.rules.server_zone;
        let charges = self.has_positions() && self.next_rollover <= self.now;
        while self.has_positions() && self.next_rollover <= self.now {
            let date = zone.date(self.next_rollover - Span::from_millis(1));
            for index in 0..self.positions.len() {
                let swap = self.night(&self.positions[index], date).unwrap_or_default();
                self.positions[index].swap += swap;
            }
            self.marks.are_current = false;
            self.next_rollover = zone.next_midnight(self.next_rollover);
        }
        if self.next_rollover <= self.now {
            self.next_rollover = zone.next_midnight(self.now);
        }
        charges
    }

    fn night(&self, position: &Position, after: NaiveDate) -> Option<Money> {
        let Position { symbol, side, volume, .. } = *position;
        let priced = self.priced(symbol)?;
        let valuation = priced.valuation;
        let dividend = valuation.spec.dividend_on(after.succ_opt()?).unwrap_or_default();
        Some(
            valuation.swap(side, priced.quote.bid, volume, after.weekday())
                + valuation.amount(side.signed(dividend), volume).to_cents(),
        )
    }
}
