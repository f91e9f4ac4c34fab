//! How far each symbol's prices are in the log, so that a feed resumes with none lost or doubled.

use rickbrain_events::{BySymbol, Event, Run, Span, Symbol, Timestamp};
use serde::{Deserialize, Serialize};

/// No clock and no zone is wrong by more.
pub const CLOCK_ERROR_MAX: Span = Span::hours(26);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Seen(BySymbol<Mark>);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Mark {
    bar_end: Timestamp,
    quote_time: Timestamp,
    /// Several ticks can share a millisecond.
    ticks_at_quote_time: u32,
}

impl Seen {
    pub fn note(&mut self, event: &Event, now: Timestamp) {
        match event {
            // The feed must not resume from a date that is a fault.
            Event::Tick(quote) if quote.time > now + CLOCK_ERROR_MAX => {}
            Event::Bar(bar) => {
                let mark = self.mark(bar.symbol);
                mark.bar_end = mark.bar_end.max(bar.end());
            }
            Event::Tick(quote) | Event::PathQuote(quote) => {
                let mark = self.mark(quote.symbol);
                if quote.time > mark.quote_time {
                    (mark.quote_time, mark.ticks_at_quote_time) = (quote.time, 0);
                }
                let counts = quote.time == mark.quote_time && matches!(event, Event::Tick(_));
                mark.ticks_at_quote_time = mark.ticks_at_quote_time.saturating_add(counts.into());
            }
            _ => {}
        }
    }

    pub(crate) fn note_run(&mut self, run: &Run) {
        let (time, mark) = (run.last.tick.time, self.mark(run.last.tick.symbol));
        if time > mark.quote_time {
            (mark.quote_time, mark.ticks_at_quote_time) = (time, 0);
        }
        let counted = if time == mark.quote_time { run.ticks_at_last_time } else { 0 };
        mark.ticks_at_quote_time = mark.ticks_at_quote_time.saturating_add(counted);
    }

    /// Where the symbol's prices end, and how many ticks of that millisecond are recorded.
    pub fn end_of(&self, symbol: Symbol) -> (Timestamp, u32) {
        let mark = self.0.get(symbol);
        let end = |mark: &Mark| (mark.quote_time, mark.ticks_at_quote_time).max((mark.bar_end, 0));
        mark.map_or((Timestamp::EPOCH, 0), end)
    }

    /// For a feed that plays its prices again from an earlier point: whether this one is recorded.
    pub fn strike_off(&mut self, price: &Event) -> bool {
        match price {
            Event::Bar(bar) => bar.end() <= self.mark(bar.symbol).bar_end,
            Event::Tick(quote) | Event::PathQuote(quote) => {
                let mark = self.mark(quote.symbol);
                let is_counted = quote.time == mark.quote_time && mark.ticks_at_quote_time > 0;
                mark.ticks_at_quote_time -= u32::from(is_counted);
                is_counted || quote.time < mark.quote_time.max(mark.bar_end)
            }
            _ => false,
        }
    }

    fn mark(&mut self, symbol: Symbol) -> &mut Mark {
        self.0.get_or_insert_with(symbol, Mark::default)
    }
}
