//! The rules on when to be flat: weekends, long breaks and news.

use rickbrain_audit::BannedBreak;
use rickbrain_config::Period;
use rickbrain_events::{Calendar, Release, Span, Timestamp};

use crate::judge::Findings;
use crate::prices::Markets;
use crate::review::{Doubt, Rule};
use crate::statement::{DealKind, Fill};
use crate::{Statement, Trade};

/// What firms ban to either side of a release. A config's blackout is wider, to be safe.
const FIRM_WINDOW: Span = Span::minutes(2);
/// Longer than any release of which only the day is known, with its blackout.
const RELEASE_REACH: Span = Span::days(3);

pub(crate) fn judge_breaks(statement: &Statement, markets: &Markets, found: &mut Findings) {
    let (rules, whole) = (&markets.config.rules, statement.period());
    if !rules.close_on_friday_eod && !rules.close_before_long_break {
        return;
    }
    let (mut weekends, mut long_breaks) = (Vec::new(), Vec::new());
    for trade in &statement.trades {
        let from = trade.opened_at.unwrap_or(whole.from).max(whole.from);
        let Some(symbol) = markets.spec_name(trade.symbol) else {
            found.doubt(from, Doubt::NoSpec { symbol: trade.symbol });
            continue;
        };
        let held = Period { from, until: trade.closed_at.unwrap_or(whole.until) };
        match BannedBreak::first(&markets.config, symbol, held, &[]) {
            Some(BannedBreak::Weekend(closed)) => {
                weekends.push((closed.from.max(from), closed.until, *trade))
            }
            Some(BannedBreak::Long(closed)) => {
                long_breaks.push((closed.from.max(from), closed.until, *trade))
            }
            None => {}
        }
    }
    add_first(&weekends, |until| Rule::Weekend { until }, found);
    add_first(&long_breaks, |until| Rule::LongBreak { until }, found);
}

/// With every trade that was held over that break.
fn add_first(
    held: &[(Timestamp, Timestamp, Trade)],
    rule: fn(Timestamp) -> Rule,
    found: &mut Findings,
) {
    if let Some(&(at, until, _)) = held.iter().min_by_key(|(at, ..)| *at) {
        let trades = held.iter().filter(|one| one.0 < until).map(|one| one.2);
        found.breach(at, rule(until), true, trades.collect());
    }
}

pub(crate) fn judge_news(
    statement: &Statement,
    markets: &Markets,
    calendars: &[Calendar],
    found: &mut Findings,
) {
    let config = &markets.config;
    if !config.rules.news_trading_forbidden {
        return;
    }
    let mut releases: Vec<&Release> = calendars.iter().flat_map(|one| &one.releases).collect();
    releases.sort();
    for deal in &statement.deals {
        let (time, Some(Fill { symbol, position, .. })) = (deal.time, deal.fill()) else {
            continue;
        };
        let Some(spec) = markets.spec_name(symbol).and_then(|name| config.spec(name)) else {
            found.doubt(time, Doubt::NoSpec { symbol });
            continue;
        };
        if !calendars.iter().any(|one| (one.from..one.until).contains(&time)) {
            found.doubt(time, Doubt::NoCalendar);
        }
        let near =
            releases[releases.partition_point(|one| one.time < time - RELEASE_REACH)..].iter();
        let near = near.take_while(|one| one.time < time + RELEASE_REACH);
        for release in near.filter(|one| {
            spec.reacts_to(one.currency) && config.rules.blackout_around(one).contains(time)
        }) {
            let (title, released) = (release.title.clone(), release.time);
            if release.latest > released
                || !(released - FIRM_WINDOW..=released + FIRM_WINDOW).contains(&time)
            {
                found.doubt(time, Doubt::NearNews { position, title });
                continue;
            }
            let is_exit = matches!(deal.kind, DealKind::Exit(_));
            let is_dealt = |trade: &&Trade| {
                trade.symbol == symbol
                    && (trade.opened_at == Some(time) || (is_exit && trade.closed_at == Some(time)))
            };
            let trades = statement.trades.iter().filter(is_dealt).copied().collect();
            return found.breach(time, Rule::News { title, released }, true, trades);
        }
    }
}
