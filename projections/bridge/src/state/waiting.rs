//! An entry that waits for its price, its market or its turn. It reserves no risk.

use rickbrain_config::Config;
use rickbrain_events::{Bar, Cause, EntryPlan, Instruction, Level, Price, Side, Tick, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub(crate) instruction: Instruction,
    pub(crate) side: Side,
    /// On the symbol's ticks.
    pub(crate) plan: EntryPlan,
    /// Its latest record.
    pub(crate) cause: Cause,
    /// How often its order has been sent, and has surely not executed.
    pub(crate) tries: u32,
    /// When prices first showed the market open since it was given, and first within the spread
    /// limit. A schedule knows no holidays, so only prices can start its age.
    pub(crate) opened_at: Option<Timestamp>,
    pub(crate) tradable_at: Option<Timestamp>,
    pub(crate) stop: StopWatch,
    /// Records have been lost or set aside since it was given.
    pub(crate) is_in_doubt: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StopWatch {
    Clear,
    Passed,
    /// Its stop lay between the price and its trigger, where it says nothing until the entry.
    Ahead,
}

/// A limit is rounded in the trader's favour, and a trigger away from the price.
pub(crate) fn on_ticks(side: Side, plan: EntryPlan, tick: Price) -> EntryPlan {
    let level = plan.level.map(|level| match level {
        Level::Limit(price) => Level::Limit(side.round_back(price, tick)),
        Level::Trigger(price) => Level::Trigger(side.opposite().round_back(price, tick)),
    });
    let round = |price| side.round(price, tick);
    EntryPlan { stop: round(plan.stop), target: plan.target.map(round), level, ..plan }
}

impl Waiting {
    pub(crate) fn new(
        instruction: Instruction,
        cause: Cause,
        quote: Option<Tick>,
        config: &Config,
    ) -> Option<Self> {
        let (side, plan) = instruction.directive.entry()?;
        let plan = on_ticks(side, plan, config.spec(instruction.symbol)?.tick_size());
        let is_clear = quote.is_some_and(|last| side.is_beyond(side.exit_price(&last), plan.stop));
        let stop = match plan.level {
            Some(Level::Trigger(_)) if !is_clear => StopWatch::Ahead,
            _ => StopWatch::Clear,
        };
        Some(Self {
            instruction,
            side,
            plan,
            cause,
            tries: 0,
            opened_at: None,
            tradable_at: None,
            stop,
            is_in_doubt: false,
        })
    }

    pub(crate) fn take_quote(&mut self, quote: &Tick, config: &Config) {
        self.take_price(quote, self.side.exit_price(quote), config);
    }

    /// History from a time without quotes.
    pub(crate) fn take_bar(&mut self, bar: &Bar, config: &Config) {
        let Bar { symbol, time, open: bid, spread, .. } = *bar;
        let worst = if self.side == Side::Long { bar.low } else { bar.high + spread };
        self.take_price(&Tick { symbol, time, bid, ask: bid + spread }, worst, config);
    }

    fn take_price(&mut self, quote: &Tick, worst: Price, config: &Config) {
        let passes = self.stop == StopWatch::Clear && !self.side.is_beyond(worst, self.plan.stop);
        let starts_age = self.plan.level.is_none() && self.tradable_at.is_none();
        if quote.time < self.instruction.time || !(passes || starts_age) {
            return;
        }
        let schedule = config.schedule(quote.symbol);
        if schedule.is_none_or(|on| on.closed_until(quote.time).is_some()) {
            return;
        }
        self.opened_at.get_or_insert(quote.time);
        // A rollover's spread is no move of the price.
        if config.spec(quote.symbol).is_some_and(|spec| spec.check_spread(quote).is_ok()) {
            self.tradable_at.get_or_insert(quote.time);
            self.stop = if passes { StopWatch::Passed } else { self.stop };
        }
    }
}
