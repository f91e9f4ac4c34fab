//! What would end a real account: a floor that was touched, or a position held over a banned break.

use rickbrain_config::{Config, Period};
use rickbrain_events::{
    Breached, HaltKind, Mode, Money, PositionClosed, PositionOpened, RulesRevision, Span, Symbol,
    Ticket, Timestamp,
};
use serde::Serialize;

use crate::History;

/// A break's start is an estimate, and on coarse bars so is a close. This far in, neither matters.
const GRACE: Span = Span::hours(2);
const INSTANT: Span = Span::from_millis(1);

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Breach {
    pub at: Timestamp,
    #[serde(flatten)]
    pub rule: Broken,
    pub equity: Money,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Broken {
    Overall { floor: Money },
    Daily { floor: Money },
    Weekend(Held),
    LongBreak(Held),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Held {
    pub symbol: Symbol,
    pub position: Ticket,
    /// The break's end.
    pub until: Timestamp,
}

impl Breach {
    pub(crate) fn of_floor(at: Timestamp, &Breached { kind, equity, floor }: &Breached) -> Self {
        let rule = if kind == HaltKind::Daily {
            Broken::Daily { floor }
        } else {
            Broken::Overall { floor }
        };
        Self { at, rule, equity }
    }
}

/// A break that the config bans holding a position over.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BannedBreak {
    Weekend(Period),
    Long(Period),
}

impl BannedBreak {
    /// The first that a position was held over. `gaps` in the prices count as breaks too.
    pub fn first(config: &Config, symbol: Symbol, held: Period, gaps: &[Period]) -> Option<Self> {
        let rules = &config.rules;
        let schedule = config.schedule(symbol).filter(|_| held.from < held.until)?;
        let spans =
            |closed: &Period| held.contains((closed.from + GRACE).min(closed.until - INSTANT));
        let weekends = rules.close_on_friday_eod.then(|| schedule.weekends(held));
        let weekend = weekends.into_iter().flatten().find(spans);
        let long_breaks = rules.close_before_long_break.then(|| {
            let least = Span::minutes(rules.long_break_min);
            let gaps = gaps.iter().filter(move |gap| gap.length() >= least);
            schedule.long_breaks(held, least).into_iter().chain(gaps.copied())
        });
        let long_break = long_breaks.into_iter().flatten().filter(spans).min();
        match (weekend, long_break) {
            (Some(weekend), other) if other.is_none_or(|other| weekend.from < other.until) => {
                Some(Self::Weekend(weekend))
            }
            (_, other) => other.map(Self::Long),
        }
    }
}

impl History {
    /// In order of time. An open position is judged as far as it has come.
    pub(crate) fn breaches(&self) -> Vec<Breach> {
        let open = self.trades.still_open().filter_map(|one| self.first_held_over(one, self.until));
        let mut breaches: Vec<Breach> = self.breaches.iter().copied().chain(open).collect();
        breaches.sort_by_key(|breach| breach.at);
        breaches
    }

    /// By the hours that are known now, which a later edit or a terminal's word must not change.
    pub(crate) fn judge_closing(&mut self, closed: &PositionClosed) {
        let opened = self.trades.still_open().find(|one| one.position == closed.position);
        let breach = opened.and_then(|opened| self.first_held_over(opened, closed.time));
        self.breaches.extend(breach);
    }

    fn first_held_over(&self, opened: &PositionOpened, until: Timestamp) -> Option<Breach> {
        let &PositionOpened { symbol, position, time, .. } = opened;
        let held = Period { from: time.max(self.bans_since), until };
        // The first release knew no holidays, and what it reported of its accounts stands.
        let is_judged =
            self.started.as_ref().is_some_and(|one| one.rules_revision > RulesRevision::FIRST);
        if !is_judged || held.from >= until {
            return None;
        }
        let breach = |closed: Period, rule: fn(Held) -> Broken| {
            let at = closed.from.max(held.from);
            let before = self.standings.partition_point(|&(time, _)| time <= at).saturating_sub(1);
            let equity = self.standings.get(before)?.1.equity;
            Some(Breach { at, rule: rule(Held { symbol, position, until: closed.until }), equity })
        };
        match BannedBreak::first(&self.config, symbol, held, self.gaps_in(symbol, held))? {
            BannedBreak::Weekend(closed) => breach(closed, Broken::Weekend),
            BannedBreak::Long(closed) => breach(closed, Broken::LongBreak),
        }
    }

    /// A file cannot tell a closed market from missing rows. A live log's gap is our own outage.
    fn gaps_in(&self, symbol: Symbol, period: Period) -> &[Period] {
        let is_live = self.started.as_ref().is_none_or(|started| started.mode == Mode::Live);
        let gaps = self.symbols.get(symbol).filter(|_| !is_live).map_or(&[][..], |one| &one.gaps);
        let gaps = &gaps[gaps.partition_point(|gap| gap.until <= period.from)..];
        &gaps[..gaps.partition_point(|gap| gap.from < period.until)]
    }
}
