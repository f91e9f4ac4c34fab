//! What choices did on days that they had not seen, beside controls and under stress.

use rickbrain_audit::metrics::Moments;
use rickbrain_config::Config;
use rickbrain_events::{ConfigHash, ConfigText, Spell, Timestamp, TrialOutcome};
use serde::{Deserialize, Serialize};

use crate::drift::{Range, ranges};
use crate::lab::Session;
use crate::rivals::{Rival, foresight};
use crate::statistics::{Score, Statistics, buy_and_hold, mean, quantile, returns, times};
use crate::train::Foresight;
use crate::trial::Purpose;
use crate::{Change, Period, Result, Trial, controls, training_flags};

#[derive(Debug, Clone)]
pub(crate) struct Choice {
    pub(crate) config: Config,
    pub(crate) changes: Vec<Change>,
    pub(crate) chosen_on: Period,
    pub(crate) score: Score,
    /// How much of its Sharpe ratio there comes of its being the best of many.
    pub(crate) luck: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    pub(crate) candidate: Candidate,
    pub(crate) tested: Period,
    /// The mean over the windows in which the choices were made.
    pub(crate) in_sample_sharpe: f64,
    /// How much of that the choosing added. Format 1 has none.
    #[serde(default)]
    pub(crate) in_sample_luck: f64,
    pub(crate) out_of_sample: Statistics,
    /// Of the series whose Sharpe ratio is to be deflated, and of its rivals' ratios.
    pub(crate) moments: Option<Moments>,
    pub(crate) sharpe_variance: f64,
    pub(crate) saw_its_test_days: bool,
    /// None where it would replace nothing that can trade these prices.
    pub(crate) in_production: Option<Score>,
    /// Only between two versions of one strategy.
    pub(crate) signal_overlap: Option<f64>,
    pub(crate) without_entropy_gate: Option<Score>,
    /// The simple rules in place of each learned model that is new to production.
    pub(crate) rivals: Vec<(Rival, Score)>,
    pub(crate) foresight: Option<Foresight>,
    pub(crate) random_entries: Option<RandomEntries>,
    /// Over the test windows and the days on which the candidate was chosen.
    pub(crate) unstressed: Score,
    pub(crate) doubled_costs: Score,
    pub(crate) injected_gaps: Score,
    pub(crate) gaps: usize,
    pub(crate) ranges: Vec<Range>,
    /// What 1 grew to, out of sample: with the strategy, and bought and held.
    pub(crate) curve: Vec<(Timestamp, f64, f64)>,
}

/// What promoting the run would put into production.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) config_hash: ConfigHash,
    pub(crate) changes: Vec<Change>,
    pub(crate) chosen_on: Period,
    pub(crate) score: Score,
    pub(crate) config: ConfigText,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RandomEntries {
    pub(crate) runs: usize,
    /// The run in the middle, by Sharpe ratio.
    pub(crate) median: Score,
    /// The 5th and 95th percentiles.
    pub(crate) sharpe_range: [Option<f64>; 2],
    /// Runs whose Sharpe ratio was at least the strategy's.
    pub(crate) as_good: usize,
}

impl Evaluation {
    /// Each leg is a choice and its test window, on a fresh account. Also gives each leg's score.
    pub(crate) fn of(
        session: &mut Session<'_>,
        legs: &[(Choice, Period)],
        candidate: &Choice,
        random_runs: u32,
    ) -> Result<(Self, Vec<Score>)> {
        let (study, prices) = (session.study, session.prices);
        let own = legs.iter().map(|(choice, test)| (&choice.config, *test));
        let own = own.chain([(&candidate.config, candidate.chosen_on)]);
        let trials: Vec<_> =
            own.map(|(config, period)| session.trial(config, period, Purpose::Test)).collect();
        let all = session.run("Testing", &trials)?;
        let (tests, outcomes) = (&trials[..legs.len()], &all[..legs.len()]);

        let production = Config::recorded(&study.config)?;
        let incumbent = study.incumbent(prices)?;
        let theirs: Vec<Trial> = incumbent
            .iter()
            .flat_map(|one| tests.iter().map(|test| one.on_days_of(test)))
            .collect();
        let ungated = tests.iter().filter(|_| study.runs_the_scientist(&candidate.config));
        let mut groups: Vec<Vec<Trial>> = vec![
            theirs.clone(),
            ungated.map(controls::without_entropy_gate).collect::<Result<_>>()?,
            trials
                .iter()
                .map(|one| controls::doubled_costs(one, &study.symbols))
                .collect::<Result<_>>()?,
        ];
        let mut chance = controls::Chance::new(study.seed);
        let gapped =
            trials.iter().zip(&all).map(|(trial, outcome)| chance.gaps(trial, outcome, prices));
        let (gapped, gaps): (Vec<Trial>, Vec<usize>) = gapped.unzip();
        groups.push(gapped);
        let rivals = Rival::of(&candidate.config, &production);
        for rival in &rivals {
            groups.push(tests.iter().map(|test| rival.in_place(test)).collect::<Result<_>>()?);
        }
        for _ in 0..random_runs {
            let random = |(test, outcome)| chance.entries(test, outcome, prices);
            groups.push(tests.iter().zip(outcomes).map(random).collect::<Result<_>>()?);
        }
        let compared = run_groups(session, "Controls and stress", groups)?;
        let scores: Vec<Score> = compared.iter().map(|group| Score::of(group)).collect();
        let (of_rivals, of_random_runs) = scores[4..].split_at(rivals.len());

        let has_allocator = |config: &Config| config.thresholds.trained.allocator().is_some();
        let signal_overlap = if !incumbent.is_some_and(|one| one.is_a_version) {
            None
        } else if has_allocator(&candidate.config) || has_allocator(&production) {
            Some(overlap_without_allocators(session, tests, &theirs)?)
        } else {
            Some(overlap(outcomes, &compared[0]))
        };
        let if_run = |group: usize| (!compared[group].is_empty()).then_some(scores[group]);
        let promoted = study.in_production(&candidate.config)?;

        let out_of_sample = Statistics::of(outcomes, prices, study.seed);
        let in_sample: Vec<f64> =
            legs.iter().map(|(choice, _)| choice.score.sharpe_or_zero()).collect();
        let is_seen = |(choice, test): &(Choice, Period)| {
            choice.config.has_seen(test.from) || !training_flags(&choice.config, *test).is_empty()
        };
        let evaluation = Self {
            candidate: Candidate {
                config_hash: promoted.hash(),
                changes: [study.changes.clone(), candidate.changes.clone()].concat(),
                chosen_on: candidate.chosen_on,
                score: candidate.score,
                config: promoted.text().clone(),
            },
            tested: Period { from: tests[0].period.from, to: tests[tests.len() - 1].period.to },
            in_sample_sharpe: mean(&in_sample),
            in_sample_luck: mean(&Vec::from_iter(legs.iter().map(|(choice, _)| choice.luck))),
            moments: Moments::of(&returns(outcomes)),
            sharpe_variance: 0.0,
            saw_its_test_days: legs.iter().any(is_seen) || study.hindsight().is_some(),
            in_production: if_run(0),
            signal_overlap,
            without_entropy_gate: if_run(1),
            rivals: rivals.into_iter().zip(of_rivals.iter().copied()).collect(),
            foresight: foresight(legs, &production, prices)?,
            random_entries: RandomEntries::of(of_random_runs, &out_of_sample.score),
            unstressed: Score::of(&all),
            doubled_costs: scores[2],
            injected_gaps: scores[3],
            gaps: gaps.iter().sum(),
            ranges: ranges(outcomes, &all[legs.len()]),
            curve: curve(outcomes, session),
            out_of_sample,
        };
        Ok((evaluation, outcomes.chunks(1).map(Score::of).collect()))
    }
}

/// All at once, so that they share their indicators and every core has work.
fn run_groups(
    session: &mut Session<'_>,
    stage: &str,
    groups: Vec<Vec<Trial>>,
) -> Result<Vec<Vec<TrialOutcome>>> {
    let compared = |trial: &Trial| Trial { purpose: Purpose::Comparison, ..trial.clone() };
    let trials: Vec<_> = groups.iter().flatten().map(compared).collect();
    let mut outcomes = session.run(stage, &trials)?.into_iter();
    Ok(groups.iter().map(|group| outcomes.by_ref().take(group.len()).collect()).collect())
}

fn curve(outcomes: &[TrialOutcome], session: &Session<'_>) -> Vec<(Timestamp, f64, f64)> {
    let start = outcomes.first().map(|first| first.from);
    let days = outcomes.iter().flat_map(|outcome| times(outcome).into_iter().skip(1));
    let (ours, held) = (returns(outcomes), buy_and_hold(outcomes, session.prices));
    let levels = start.into_iter().chain(days).zip(ours.growth().zip(held.growth()));
    levels.map(|(time, (ours, held))| (time, ours, held)).collect()
}

/// Of both sides' entries, the share that the other side was in with at some moment. Agreement
/// bar by bar would say little: two strategies that are mostly flat always agree.
fn overlap(ours: &[TrialOutcome], theirs: &[TrialOutcome]) -> f64 {
    let meet = |a: &Spell, b: &Spell| {
        (a.symbol, a.side) == (b.symbol, b.side) && a.from <= b.until && b.from <= a.until
    };
    let (mut shared, mut all) = (0, 0);
    for (one, other) in ours.iter().zip(theirs).flat_map(|(a, b)| [(a, b), (b, a)]) {
        let is_shared = |spell: &&Spell| other.spells.iter().any(|theirs| meet(spell, theirs));
        shared += one.spells.iter().filter(is_shared).count();
        all += one.spells.len();
    }
    if all == 0 { 1.0 } else { shared as f64 / all as f64 }
}

/// An entry that an allocator declines was signalled all the same.
fn overlap_without_allocators(
    session: &mut Session<'_>,
    tests: &[Trial],
    theirs: &[Trial],
) -> Result<f64> {
    let plain =
        |trials: &[Trial]| trials.iter().map(|one| Rival::NoAllocator.in_place(one)).collect();
    let groups = [tests, theirs].into_iter().map(plain).collect::<Result<_>>()?;
    let sides = run_groups(session, "Overlap of signals", groups)?;
    Ok(overlap(&sides[0], &sides[1]))
}

impl RandomEntries {
    fn of(runs: &[Score], strategy: &Score) -> Option<Self> {
        let mut runs = runs.to_vec();
        runs.sort_by(|left, right| left.sharpe_or_zero().total_cmp(&right.sharpe_or_zero()));
        let sharpes: Vec<f64> = runs.iter().map(Score::sharpe_or_zero).collect();
        Some(Self {
            runs: runs.len(),
            median: *runs.get(runs.len() / 2)?,
            sharpe_range: [0.05, 0.95].map(|fraction| quantile(&sharpes, fraction)),
            as_good: sharpes.iter().filter(|&&sharpe| sharpe >= strategy.sharpe_or_zero()).count(),
        })
    }
}

#[cfg(test)]
mod tests {
    use rickbrain_events::{Side, Symbol};

    use super::*;

    fn long(spans: &[(i64, i64)]) -> [TrialOutcome; 1] {
        let spell = |&(from, until): &(i64, i64)| {
            let [from, until] = [from, until].map(Timestamp::from_millis);
            let (symbol, side) = (Symbol::literal("A"), Side::Long);
            Spell { symbol, from, until, confidence: 1.0, side, stop_share: None }
        };
        [TrialOutcome { spells: spans.iter().map(spell).collect(), ..Default::default() }]
    }

    #[test]
    fn overlap_counts_both_sides_entries() {
        assert_eq!(overlap(&long(&[(0, 5)]), &long(&[(3, 9), (20, 21), (30, 31)])), 0.5);
        assert_eq!(overlap(&long(&[]), &long(&[(3, 9)])), 0.0);
    }
}
