//! Runs of prices at which nothing else is due, each in a loop of its own.
//!
//! The general loop would play the same, and takes over at the first price that brings anything about.

use rickbrain_events::{Span, Timestamp};

use super::Simulation;
use crate::Error;

const INSTANT: Span = Span::from_millis(1);

impl Simulation<'_> {
    #[inline(always)]
    pub(super) fn hurry(&mut self, until: Timestamp) -> Result<(), Error> {
        let next_order = self.orders.front().map_or(Timestamp::NEVER, |&(due, _)| due);
        let until = until.min(next_order).min(self.script.next_time());
        let last = if self.tape.is_on_ticks() {
            self.play_ticks(until)?
        } else if self.spares_quotes && self.tape.can_take_whole_bars() {
            self.pass_idle_bars(until)?
        } else {
            None
        };
        last.map_or(Ok(()), |at| self.settle(at, None))
    }

    /// Says when the last was, if something came of it.
    #[inline(never)]
    fn play_ticks(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        while let Some(tick) = self.tape.take_tick(until.min(self.hosts.next_timer()))? {
            if self.play_tick(&tick)? && !(self.is_settled() && self.endings.is_empty()) {
                return Ok(Some(tick.time));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn pass_idle_bars(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        if self.hosts.muscle.state().bridge().heeds_any() {
            return Ok(None);
        }
        let until = (until - INSTANT).min(self.broker.next_rollover());
        while let Some((bar, spared)) = self.tape.take_whole_bar(until.min(self.hosts.next_timer() - INSTANT))? {
            self.pass_bar(&bar, spared.as_ref())?;
            if !self.hosts.is_quiet() {
                return Ok(Some(bar.end()));
            }
        }
        Ok(None)
    }
}
