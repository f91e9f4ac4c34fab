//! A symbol's spec in config against the broker's.

use rickbrain_config::{Config, SymbolSpec};
use rickbrain_events::{Factor, Lots, Side, Span, Timestamp};

use super::Finding;
use super::Grade::{Fail, Pass, Warn};
use crate::block::block;
use crate::clock::ServerClock;
use crate::reply::Terms;

const WEEK_MINUTES: i64 = 7 * 1_440;
/// A swap that is nearer than this, as a share of the position's value a year, agrees.
const SWAP_TOLERANCE: f64 = 0.02;

pub(super) fn is_near(left: f64, right: f64, share: f64) -> bool {
    (left - right).abs() <= left.abs().max(right.abs()) * share
}

pub(super) fn compare(
    terms: &Terms,
    config: &Config,
    clock: &ServerClock,
    now: Timestamp,
) -> Finding {
    let (symbol, currency) = (terms.specified.symbol, config.rules.account_currency);
    let step = format!("{symbol} spec");
    let Some(block) = block(terms, config) else {
        return Warn.of(step, "the terminal has not stated it yet");
    };
    let ours = config.spec(symbol);
    let Some((ours, theirs)) = ours.zip(terms.word().laid_over(ours, currency)) else {
        return Fail
            .of(step, format_args!("there is none. Add to compliance.yaml:\nsymbols:\n{block}"));
    };
    let mut differing = differences(terms, ours, &theirs, config.rules.allow_short);
    differing.extend((!has_same_sessions(terms, config, clock, now)).then_some("sessions"));
    if differing.is_empty() {
        return Pass.of(step, "compliance.yaml agrees with the broker");
    }
    let detail = format_args!(
        "the broker differs in {}. Its word applies live; for backtests, put in compliance.yaml:\n\
         symbols:\n{block}",
        differing.join(", ")
    );
    Warn.of(step, detail)
}

fn differences(
    terms: &Terms,
    ours: &SymbolSpec,
    theirs: &SymbolSpec,
    has_shorts: bool,
) -> Vec<&'static str> {
    let has_same_swap = |side| {
        let [ours, theirs] = [ours, theirs].map(|spec| spec.yearly_swap(side, terms.bid).to_f64());
        (ours - theirs).abs() < SWAP_TOLERANCE
    };
    let leverage = |spec: &SymbolSpec| Factor::to_f64(spec.leverage);
    let limit = |spec: &SymbolSpec| spec.volume_limit.unwrap_or(Lots::MAX);
    let agreements = [
        ("digits", ours.digits == theirs.digits),
        ("tick_size", ours.tick_size() == theirs.tick_size()),
        ("contract_size", ours.contract_size == theirs.contract_size),
        ("volume_min", ours.volume_min == theirs.volume_min),
        ("volume_step", ours.volume_step == theirs.volume_step),
        ("volume_max", ours.volume_max == theirs.volume_max),
        ("volume_limit", limit(ours) == limit(theirs)),
        ("stops_level", ours.stops_level == theirs.stops_level),
        ("profit_currency", ours.profit_currency == theirs.profit_currency),
        ("base_currency", theirs.base_currency.is_none_or(|base| ours.reacts_to(base))),
        ("leverage", is_near(leverage(ours), leverage(theirs), 0.1)),
        ("swap", has_same_swap(Side::Long) && (!has_shorts || has_same_swap(Side::Short))),
    ];
    agreements.into_iter().filter(|(_, agrees)| !agrees).map(|(key, _)| key).collect()
}

/// Minute by minute over the coming week, since the two may be written in different zones.
fn has_same_sessions(terms: &Terms, config: &Config, clock: &ServerClock, now: Timestamp) -> bool {
    let sessions = terms.described.as_ref().map(|symbol| &symbol.sessions);
    let Some((schedule, sessions)) = config.schedule(terms.specified.symbol).zip(sessions) else {
        return false;
    };
    let first = now.floor_to(Span::minutes(1));
    let times = (0..WEEK_MINUTES).map(|minute| first + Span::minutes(1).times(minute));
    let is_holiday =
        |time| config.rules.closures.iter().any(|it| (it.from..it.until).contains(&time));
    sessions.is_empty()
        || times.filter(|&time| !is_holiday(time)).all(|time| {
            let (day, minute) = clock.server_time(time).in_week();
            let mut today = sessions.iter().filter(|one| one.day == day);
            let is_open = today.any(|one| (one.opens_minute..one.closes_minute).contains(&minute));
            is_open == schedule.closed_until(time).is_none()
        })
}
