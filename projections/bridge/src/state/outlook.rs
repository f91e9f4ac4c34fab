//! The next rollover and the next break of a symbol, worked out once so that a tick need not.

use chrono::{Datelike, Weekday};
use rickbrain_config::{InForce, Period};
use rickbrain_events::{Factor, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::breaks::Breaks;
use crate::state::calendar::last_chance;

const GAP_MIN: Span = Span::hours(2);
/// A night's swap counts from this long before the last chance to close ahead of it.
const SWAP_LEAD: Span = Span::hours(1);
/// Trimming starts this long before a break, since a broker may close hours before its exchange.
const TRIM_LEAD: Span = Span::hours(6);
/// Entries are sized for a break from earlier still, so that none is trimmed as soon as it opens.
const SIZING_LEAD: Span = Span::hours(12);
/// A shorter break, such as gold's each night, is a pause. A signal's stop is wide enough for its gap,
/// but an instruction's may be so near that its size is not. Entries are sized from twice this before.
const PAUSE_MIN: Span = Span::minutes(30);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Outlook {
    rollover: Timestamp,
    /// The server's day that it ends.
    day: Weekday,
    swap_due_from: Timestamp,
    pub(crate) gap: Option<Period>,
    minds_pauses: bool,
}

impl Outlook {
    pub(crate) fn of(
        breaks: &Breaks,
        now: Timestamp,
        minds_pauses: bool,
        config: &InForce,
    ) -> Self {
        let (symbol, server) = (breaks.symbol, config.rules.server_zone);
        let rollover = server.next_midnight(now);
        let ahead = Period { from: now, until: rollover + SIZING_LEAD };
        let gap_atr = config.spec(symbol).and_then(|spec| spec.gap_atr).unwrap_or_default();
        let schedule = config.schedule(symbol).filter(|_| gap_atr.is_positive());
        // A symbol that only the broker knows has no sessions, and most close for the weekend.
        let long = schedule.and_then(|schedule| match config.is_assumed(symbol) {
            true => schedule.weekends(ahead).first().copied(),
            false => breaks.first_long(ahead, GAP_MIN, config),
        });
        let pause = (schedule.filter(|_| minds_pauses))
            .and_then(|_| breaks.first_long(ahead, PAUSE_MIN, config));
        let is_first =
            |pause: &Period| long.is_none_or(|gap| pause.until <= gap.from - SIZING_LEAD);
        Self {
            rollover,
            day: server.date(now).weekday(),
            swap_due_from: last_chance(breaks, rollover, config) - SWAP_LEAD,
            gap: pause.filter(is_first).or(long),
            minds_pauses,
        }
    }

    pub(crate) fn holds(&self, now: Timestamp, minds_pauses: bool) -> bool {
        now < self.expires() && self.minds_pauses == minds_pauses
    }

    fn is_pause(&self) -> bool {
        self.gap.is_some_and(|gap| gap.length() < GAP_MIN)
    }

    /// In daily ATRs, given the symbol's `gap_atr`.
    pub(crate) fn gap_atr(&self, stated: Factor) -> Factor {
        if self.is_pause() { stated.over(Factor::new(3, 0)) } else { stated }
    }

    pub(crate) fn expires(&self) -> Timestamp {
        self.gap.map_or(self.rollover, |gap| gap.until.min(self.rollover))
    }

    /// The day whose night is about to be charged.
    pub(crate) fn night_due(&self, now: Timestamp) -> Option<Weekday> {
        (self.swap_due_from <= now).then_some(self.day)
    }

    pub(crate) fn nights_until(&self, end: Timestamp) -> impl Iterator<Item = Weekday> {
        let next =
            |&(rollover, day): &(Timestamp, Weekday)| Some((rollover + Span::days(1), day.succ()));
        let nights = std::iter::successors(Some((self.rollover, self.day)), next);
        nights.take_while(move |&(rollover, _)| rollover <= end).map(|(_, day)| day)
    }

    pub(crate) fn trims_from(&self) -> Timestamp {
        let lead = if self.is_pause() { PAUSE_MIN } else { TRIM_LEAD };
        self.gap.map_or(Timestamp::NEVER, |gap| gap.from - lead)
    }

    pub(crate) fn sizes_from(&self) -> Timestamp {
        let lead = if self.is_pause() { PAUSE_MIN.times(2) } else { SIZING_LEAD };
        self.gap.map_or(Timestamp::NEVER, |gap| gap.from - lead)
    }

    pub(crate) fn deadlines(&self) -> [Timestamp; 3] {
        [self.swap_due_from, self.trims_from(), self.expires()]
    }
}
