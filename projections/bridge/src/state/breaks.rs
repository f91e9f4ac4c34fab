//! One symbol's breaks over the coming weeks, since laying its sessions out for each question is slow.

use rickbrain_config::{Config, Period};
use rickbrain_events::{Span, Symbol, Timestamp};
use serde::{Deserialize, Serialize};

const LIFE: Span = Span::days(28);
/// Few questions look further from their own time than this.
const REACH: Span = Span::days(11);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Breaks {
    pub(crate) symbol: Symbol,
    life: Period,
    all: Vec<Period>,
    with_holidays: Vec<Period>,
}

impl Breaks {
    pub(crate) fn of(symbol: Symbol, now: Timestamp, config: &Config) -> Self {
        let (life, schedule) = (Period { from: now, until: now + LIFE }, config.schedule(symbol));
        let known = Self::reach_of(life);
        let all = schedule.map_or_else(Vec::new, |on| on.breaks(known));
        let with_holidays = schedule.map_or_else(Vec::new, |on| on.long_breaks(known, Span::ZERO));
        Self { symbol, life, all, with_holidays }
    }

    fn reach_of(life: Period) -> Period {
        Period { from: life.from - REACH, until: life.until + REACH }
    }

    pub(crate) fn hold(&self, now: Timestamp) -> bool {
        self.life.contains(now)
    }

    fn know(&self, window: Period) -> bool {
        let known = Self::reach_of(self.life);
        known.from <= window.from && window.until <= known.until
    }

    pub(crate) fn are_on(&self, time: Timestamp, config: &Config) -> bool {
        self.first(Period { from: time, until: time + Span::from_millis(1) }, config).is_some()
    }

    /// The first of the schedule's `breaks`.
    pub(crate) fn first(&self, window: Period, config: &Config) -> Option<Period> {
        match self.know(window) {
            true => self.all.iter().copied().find(|closed| closed.overlaps(window)),
            false => config.schedule(self.symbol)?.breaks(window).first().copied(),
        }
    }

    /// The first of its `long_breaks`.
    pub(crate) fn first_long(
        &self,
        window: Period,
        least: Span,
        config: &Config,
    ) -> Option<Period> {
        let counts = |closed: &Period| closed.overlaps(window) && closed.length() >= least;
        match self.know(window) {
            true => self.with_holidays.iter().copied().find(counts),
            false => config.schedule(self.symbol)?.long_breaks(window, least).first().copied(),
        }
    }
}
