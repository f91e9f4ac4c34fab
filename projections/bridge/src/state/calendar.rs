//! News and market breaks: when entries are barred, and by when a position must be gone.

use rickbrain_config::{BeforeNews, Config, Period};
use rickbrain_events::{Calendar, ExitReason, Release, Span, Symbol, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::breaks::Breaks;

/// Cutoffs are looked for this far ahead, and again each day.
const HORIZON: Span = Span::days(10);
/// Longer than a release of which only the day is known.
const RELEASE_SPAN_MAX: Span = Span::days(2);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct News {
    /// In order of time, each with its source, unless that is the terminal or the run's own files.
    releases: Vec<(Release, Option<String>)>,
    covered: Vec<Period>,
}

/// What the clock will demand of a position.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Cutoffs {
    pub(crate) close: Option<(Timestamp, ExitReason)>,
    pub(crate) tighten: Option<Timestamp>,
}

/// What whoever guards a symbol in the bridge's absence must keep to.
#[derive(Debug, Clone, PartialEq)]
pub struct Timetable {
    pub symbol: Symbol,
    pub close_at: Option<Timestamp>,
    pub closing_bans: Vec<Period>,
}

impl News {
    pub(crate) fn load(&mut self, calendar: &Calendar, source: Option<&String>) {
        let period = Period { from: calendar.from, until: calendar.until };
        self.releases.retain(|(one, from)| from.as_ref() != source || !period.contains(one.time));
        self.releases.extend(calendar.releases.iter().map(|one| (one.clone(), source.cloned())));
        self.releases.sort();
        self.releases.dedup();
        self.covered.retain(|known| known.from < period.from || period.until < known.until);
        self.covered.push(period);
    }

    /// Whether the calendar reaches far enough ahead to get flat for a release just beyond it.
    pub(crate) fn covers(&self, now: Timestamp, config: &Config) -> bool {
        let notice =
            Span::minutes(config.rules.news_blackout_before_min + config.rules.close_lead_min);
        let is_covered = |time| self.covered.iter().any(|period| period.contains(time));
        is_covered(now) && is_covered(now + notice)
    }

    /// The symbol's first blackout that has not ended by `now`.
    pub(crate) fn next_blackout(
        &self,
        symbol: Symbol,
        now: Timestamp,
        config: &Config,
    ) -> Option<(Period, &Release)> {
        let (spec, rules) = (config.spec(symbol)?, &config.rules);
        let before = Span::minutes(rules.news_blackout_before_min);
        let after = Span::minutes(rules.news_blackout_after_min);
        if before == Span::ZERO && after == Span::ZERO {
            return None;
        }
        let earliest = now - after - RELEASE_SPAN_MAX;
        let first = self.releases.partition_point(|(one, _)| one.time < earliest);
        let near = self.releases[first..].iter().map(|(release, _)| release);
        near.take_while(|one| one.time < now + HORIZON)
            .filter(|release| spec.reacts_to(release.currency))
            .map(|release| (rules.blackout_around(release), release))
            .find(|(blackout, _)| now < blackout.until)
    }

    /// The blackouts ahead in which the firm bans closing the symbol.
    pub(crate) fn bans(&self, symbol: Symbol, now: Timestamp, config: &Config) -> Vec<Period> {
        let next = |after| self.next_blackout(symbol, after, config).map(|(period, _)| period);
        let first = next(now).filter(|_| config.rules.news_trading_forbidden);
        let bans = std::iter::successors(first, |ban| next(ban.until));
        bans.take_while(|ban| ban.from < now + HORIZON).collect()
    }

    pub(crate) fn cutoffs(&self, breaks: &Breaks, now: Timestamp, config: &Config) -> Cutoffs {
        let (symbol, rules) = (breaks.symbol, &config.rules);
        let act_before = |period: Period| last_chance(breaks, period.from, config);
        let news = || self.next_blackout(symbol, now, config).map(|(period, _)| act_before(period));
        let (news_close, tighten) = match rules.news_action() {
            BeforeNews::Hold => (None, None),
            BeforeNews::Tighten => (None, news()),
            BeforeNews::Close => (news(), None),
        };
        let ahead = Period { from: now, until: now + HORIZON };
        let pause = first_break(breaks, ahead, rules.close_before_long_break, config);
        let closes = [
            news_close.map(|time| (time, ExitReason::News)),
            pause.map(|pause| (act_before(pause), ExitReason::MarketBreak)),
        ];
        Cutoffs { close: closes.into_iter().flatten().min(), tighten }
    }
}

/// The first weekend to be flat for in `window`, or long break if those count.
pub(crate) fn first_break(
    breaks: &Breaks,
    window: Period,
    long_breaks: bool,
    config: &Config,
) -> Option<Period> {
    let (schedule, rules) = (config.schedule(breaks.symbol)?, &config.rules);
    let least = Span::minutes(rules.long_break_min);
    let long = long_breaks.then(|| breaks.first_long(window, least, config)).flatten();
    let weekends = rules.close_on_friday_eod.then(|| schedule.weekends(window));
    weekends.into_iter().flatten().chain(long).min()
}

/// When to act so as to be done by `deadline`: the lead time, in a market that is still open.
pub(crate) fn last_chance(breaks: &Breaks, deadline: Timestamp, config: &Config) -> Timestamp {
    let lead = Span::minutes(config.rules.close_lead_min);
    let run_up = Period { from: deadline - lead, until: deadline };
    breaks.first(run_up, config).map_or(deadline, |closed| closed.from) - lead
}
