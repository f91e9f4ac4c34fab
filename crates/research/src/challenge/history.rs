//! The road from real start dates. Each phase with a target runs through the live code, as long as
//! history has all its days ahead. No walk goes back to days that it has lived.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_config::Config;
use rickbrain_events::{HaltKind, Span, Timestamp, TrialOutcome};

use super::account::{Attempt, Ending};
use super::road::{Road, Walk};
use super::{Challenge, Odds};
use crate::lab::Session;
use crate::trial::Purpose;
use crate::{Period, Result, Trial, require};

/// Neighbours share their luck, so more would cost time and tell little.
const USUAL_STARTS: f64 = 50.0;
const TRIALS_MAX: usize = 200_000;
const TESTS_MAX: usize = 2;

/// Only those with all their days ahead: counting quick endings alone would tilt the odds.
fn starts(challenge: &Challenge, whole: Period) -> impl Iterator<Item = Period> {
    let days = challenge.days_allowed(whole);
    let usual = ((whole.days() - f64::from(days)) / (USUAL_STARTS - 1.0)).ceil().max(1.0);
    let step = Span::days(challenge.every_days.unwrap_or(usual as u32));
    let attempt = move |index| Period::of_days(whole.from + step.times(index), days);
    (0..).map(attempt).take_while(move |attempt| attempt.to <= whole.to)
}

pub(super) fn check(challenge: &Challenge, whole: Period, sizes: usize) -> Result<()> {
    let trials = starts(challenge, whole).count() * sizes * TESTS_MAX;
    require(trials <= TRIALS_MAX, format!("that is {trials} trials; the limit is {TRIALS_MAX}"))
}

/// A walk, at one of the sizes, and when its latest phase ended.
struct Walker {
    size: usize,
    walk: Walk,
    at: Timestamp,
}

/// For each size, with its phases and its road. None if history is too short for one attempt.
pub(super) fn odds(
    challenge: &Challenge,
    session: &mut Session<'_>,
    sized: &[(f64, Vec<Config>)],
    roads: &[Road],
) -> Result<Vec<Odds>> {
    let (whole, prices) = (session.study.period, session.prices);
    let starts: Vec<Period> =
        starts(challenge, whole).filter(|&one| prices.has_rows_in(one)).collect();
    let (Some(first), Some(last)) = (starts.first(), starts.last()) else { return Ok(Vec::new()) };
    let spread = Period { from: first.from, to: last.from };
    let from_each = |size| {
        starts.iter().map(move |start| Walker { size, walk: Walk::default(), at: start.from })
    };
    let mut walkers: Vec<Walker> = (0..sized.len()).flat_map(from_each).collect();

    for phase in 0..sized[0].1.len() - 1 {
        let wish = |one: &Walker| {
            let next = starts.partition_point(|start| start.from < one.at);
            (one.walk.is_alive() && next < starts.len()).then_some((one.size, next))
        };
        let wanted: BTreeSet<_> = walkers.iter().filter_map(wish).collect();
        let trial = |&(size, start): &(usize, usize)| Trial {
            running: whole,
            ..session.trial(&sized[size].1[phase], starts[start], Purpose::Challenge)
        };
        let trials: Vec<Trial> = wanted.iter().map(trial).collect();
        let stage = format!("The {} phase, from real dates", sized[0].1[phase].rules.phase);
        let outcomes: BTreeMap<_, _> =
            wanted.into_iter().zip(session.run(&stage, &trials)?).collect();
        for walker in &mut walkers {
            let Some(outcome) = wish(walker).and_then(|wish| outcomes.get(&wish)) else { continue };
            walker.at = outcome.passed_at.unwrap_or(outcome.to);
            walker.walk.attempts.push(attempt(outcome));
        }
    }

    let attempts = starts.len() as f64;
    let end_to_end =
        |days: f64| ((spread.days() + days).min(whole.days()) / days).clamp(1.0, attempts);
    let of_size = |(walkers, road): (&[Walker], &Road)| {
        let walks = walkers.iter().zip(0..).map(|(Walker { walk, at, .. }, path)| {
            let share = Period { to: *at, ..whole }.days() / whole.days();
            road.finish(walk.clone(), share, session.study.seed, path)
        });
        Odds::of(road, &walks.collect::<Vec<_>>(), end_to_end)
    };
    Ok(walkers.chunks(starts.len()).zip(roads).map(of_size).collect())
}

pub(super) fn attempt(outcome: &TrialOutcome) -> Attempt {
    let was_halted = |by: HaltKind| outcome.halts.iter().any(|&(_, kind)| kind == by);
    let ending = match outcome.passed_at {
        _ if outcome.breaches > 0 => Ending::Breach,
        Some(_) => Ending::Pass,
        None if was_halted(HaltKind::Overall) => Ending::Halt,
        None => Ending::Undecided,
    };
    let days = Period { from: outcome.from, to: outcome.passed_at.unwrap_or(outcome.to) }.days();
    Attempt { ending, days, had_a_daily_halt: was_halted(HaltKind::Daily) }
}
