//! Runs of prices at which nothing else is due, each in a loop of its own.
//!
//! The general loop would play the same, and takes over at the first price that brings anything about.

use rickbrain_events::{Bar, Event, Span, Timestamp};
use rickbrain_sim_broker::Path;

use super::Simulation;
use crate::Error;

const INSTANT: Span = Span::from_millis(1);

impl Simulation<'_> {
    #[inline(always)]
    pub(super) fn hurry(&mut self, until: Timestamp) -> Result<(), Error> {
        let next_order = self.orders.front().map_or(Timestamp::NEVER, |&(due, _)| due);
        let until = until.min(next_order).min(self.script.next_time());
        let last = if !self.tape.is_between_bars() {
            self.play_path_quotes(until)?
        } else if self.tape.is_on_ticks() {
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
        while let Some(&tick) = self.tape.next_tick(until.min(self.hosts.next_timer())) {
            self.tape.pass_tick()?;
            if self.play_tick(&tick)? && !(self.is_settled() && self.endings.is_empty()) {
                return Ok(Some(tick.time));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn play_path_quotes(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        // A quote that decides nothing moves no deadline.
        let until = until.min(self.hosts.next_timer());
        let until = until.min(self.tape.next_row_time().unwrap_or(until));
        while let Some((quote, (moves_from, close))) =
            self.tape.take_path_quote(until, self.hosts.muscle.state())
        {
            self.broker.quote_on(&quote, Some(Path { moves_from, close }));
            let has_decided = self.hosts.play_quote(quote.time, || Event::PathQuote(quote))?;
            if has_decided || !self.broker.is_idle() {
                return Ok(Some(quote.time));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn pass_idle_bars(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        if self.hosts.muscle.state().bridge().heeds_any() {
            return Ok(None);
        }
        let until = (until - INSTANT).min(self.broker.next_rollover());
        if self.hosts.passes_bars {
            self.pass_bars_unseen(until)
        } else {
            self.pass_bars_in_sight(until)
        }
    }

    #[inline(never)]
    fn pass_bars_in_sight(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        while let Some(&bar) = self.next_whole_bar(until) {
            if self.tape.pass_whole_bar(&bar)? {
                self.show_spared(&self.tape.quotes_of_whole(&bar))?;
            }
            self.hosts.play_bar(&bar)?;
            if !self.hosts.is_quiet() {
                return Ok(Some(bar.end()));
            }
        }
        Ok(None)
    }

    /// Of all their quotes, only the last is left standing.
    #[inline(never)]
    fn pass_bars_unseen(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        let mut last_quoted = None;
        while self.hosts.is_quiet()
            && let Some(&bar) = self.next_whole_bar(until)
        {
            let is_quoted = self.tape.pass_whole_bar(&bar)?;
            self.hosts.pass_bar(&bar)?;
            if is_quoted {
                last_quoted = Some(bar);
            }
        }
        if let Some(bar) = last_quoted {
            self.show_spared(&self.tape.quotes_of_whole(&bar))?;
            self.hosts.muscle.off_the_record().end_path(&bar);
        }
        Ok(Some(self.hosts.muscle.now()))
    }

    #[inline(always)]
    fn next_whole_bar(&self, until: Timestamp) -> Option<&Bar> {
        self.tape.next_whole_bar(until.min(self.hosts.next_timer() - INSTANT))
    }
}
