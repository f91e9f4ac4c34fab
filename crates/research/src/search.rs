//! Choosing a config on some days and testing it on later ones: once, or window after window.

use std::collections::BTreeSet;
use std::slice;

use rickbrain_audit::metrics::{Moments, expected_maximum, overfitting_probability};
use rickbrain_config::Config;
use rickbrain_events::{ConfigHash, Money, Span, TrialOutcome, counted};
use serde::{Deserialize, Serialize};

use crate::evaluation::{Choice, Evaluation};
use crate::lab::Session;
use crate::relevance::{idle_keys, require_effect};
use crate::space::{Varied, configs_at};
use crate::statistics::{Score, Statistics, mean, quantile, returns, variance};
use crate::train::TrainingData;
use crate::trial::Purpose;
use crate::{Change, Period, Prices, Recipe, Result, Space, Study, Trial, require};

const WINDOW_DAYS_MIN: u32 = 7;
const TRIALS_MAX: usize = 200_000;
const RANDOM_RUNS_MAX: u32 = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub space: Space,
    /// The share of the days, at the end, that only the best trial gets to see.
    pub holdout: f64,
    pub gap_days: u32,
    pub random_runs: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WalkForward {
    pub space: Space,
    /// Models that are trained afresh on each training window.
    pub recipes: Vec<Recipe>,
    pub train_days: u32,
    pub gap_days: u32,
    pub test_days: u32,
    pub random_runs: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepReport {
    pub(crate) searched: Period,
    /// The best first.
    pub(crate) trials: Vec<Ranked>,
    pub(crate) refused: Refused,
    pub(crate) overfitting_probability: Option<f64>,
    /// Of the best trial.
    pub(crate) in_sample: Statistics,
    pub(crate) evaluation: Option<Evaluation>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WalkForwardReport {
    pub(crate) configs: usize,
    pub(crate) refused: Refused,
    pub(crate) windows: Vec<Window>,
    /// The mean over the training windows.
    pub(crate) overfitting_probability: Option<f64>,
    pub(crate) evaluation: Evaluation,
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ranked {
    pub(crate) changes: Vec<Change>,
    pub(crate) config_hash: ConfigHash,
    pub(crate) score: Score,
    pub(crate) final_balance: Money,
    pub(crate) decisions_hash: String,
}

/// Combinations that are no valid config, and were left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Refused {
    pub(crate) count: usize,
    pub(crate) first_cause: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub(crate) train: Period,
    pub(crate) test: Period,
    pub(crate) changes: Vec<Change>,
    pub(crate) in_sample: Score,
    pub(crate) out_of_sample: Score,
}

struct Search {
    ranking: Vec<Ranked>,
    best: Choice,
    best_outcome: TrialOutcome,
    overfitting_probability: Option<f64>,
    idle_keys: BTreeSet<String>,
}

/// Tries every point on `period`. The best has the highest Sharpe ratio, but one that never traded
/// or that lost the account comes after all others.
fn search(
    session: &mut Session<'_>,
    base: &Config,
    (points, configs): (&[Vec<Change>], Vec<Varied>),
    period: Period,
) -> Result<Search> {
    let plain = session.trial(base, period, Purpose::Candidate);
    let trial = |(config, hash)| (Trial { config, ..plain.clone() }, hash);
    let (trials, hashes): (Vec<_>, Vec<_>) = configs.into_iter().map(trial).unzip();
    let mut outcomes = session.run(&format!("Searching {period}"), &trials)?;
    let ranked = |(index, outcome): (usize, &TrialOutcome)| {
        let ranked = Ranked {
            changes: points[index].clone(),
            config_hash: hashes[index],
            score: Score::of(slice::from_ref(outcome)),
            final_balance: outcome.final_balance,
            decisions_hash: outcome.decisions_hash.clone(),
        };
        (index, ranked)
    };
    let mut ranking: Vec<_> = outcomes.iter().enumerate().map(ranked).collect();
    let merit = |Ranked { score, .. }: &Ranked| {
        score.sharpe.filter(|_| score.breaches == 0).unwrap_or(f64::NEG_INFINITY)
    };
    ranking.sort_by(|(_, left), (_, right)| merit(right).total_cmp(&merit(left)));
    let daily: Vec<_> = outcomes.chunks(1).map(returns).collect();
    let (index, Ranked { changes, score, .. }) = ranking[0].clone();
    let decided = ranking.iter().map(|(_, one)| (&one.changes[..], one.decisions_hash.as_str()));
    let luck = luck(ranking.iter().map(|(_, one)| one.score), period);
    Ok(Search {
        idle_keys: idle_keys(&decided.collect::<Vec<_>>()),
        best: Choice { config: base.with(&changes)?, changes, chosen_on: period, score, luck },
        best_outcome: outcomes.swap_remove(index),
        ranking: ranking.into_iter().map(|(_, ranked)| ranked).collect(),
        overfitting_probability: overfitting_probability(&daily.iter().collect::<Vec<_>>()),
    })
}

/// What the best of these Sharpe ratios owes to being the best: its lead over the median, as far as
/// chance gives such a lead on so many days. Any more is a true difference.
fn luck(scores: impl Iterator<Item = Score>, period: Period) -> f64 {
    let sharpes: Vec<f64> = scores.filter_map(|score| score.sharpe).collect();
    let [best, median] = [1.0, 0.5].map(|share| quantile(&sharpes, share).unwrap_or_default());
    (best - median).min((365.0 / period.days()).sqrt() * expected_maximum(sharpes.len()))
}

fn idle_warnings(keys: BTreeSet<String>) -> impl Iterator<Item = String> {
    keys.into_iter()
        .map(|key| format!("`{key}` changed no decision, so varying it only added trials."))
}

fn points(
    space: &Space,
    study: &Study,
    most: usize,
) -> Result<(Vec<Vec<Change>>, Vec<Varied>, Refused)> {
    let subject = study.subject()?;
    require_effect(&space.axes, study, &subject)?;
    let points = space.points(&subject, study.seed, most)?;
    let (count, first_cause) = (points.refused.len(), points.refused.into_iter().next());
    Ok((points.valid, points.configs, Refused { count, first_cause }))
}

fn check_random_runs(runs: u32) -> Result<()> {
    require(runs <= RANDOM_RUNS_MAX, format!("--random-runs is at most {RANDOM_RUNS_MAX}"))
}

impl Sweep {
    /// The days to search, and those held out.
    fn split(&self, whole: Period) -> (Period, Option<Period>) {
        if self.holdout == 0.0 {
            return (whole, None);
        }
        let held = Span::days((whole.days() * self.holdout).round() as u32);
        let test = Period { from: whole.to - held, ..whole };
        (Period { to: test.from - Span::days(self.gap_days), ..whole }, Some(test))
    }

    pub(crate) fn check(&self, study: &Study, prices: &Prices) -> Result<()> {
        require((0.0..=0.9).contains(&self.holdout), "--holdout is a fraction from 0 to 0.9")?;
        check_random_runs(self.random_runs)?;
        if let (train, Some(test)) = self.split(study.period) {
            let is_enough = |part: Period| {
                part.days() >= f64::from(WINDOW_DAYS_MIN) && prices.has_rows_in(part)
            };
            let cause = format!(
                "{} cannot leave {WINDOW_DAYS_MIN} days of prices on either side of the gap; give \
                 more data, a shorter --gap-days, or --holdout 0",
                counted(study.period.days().round(), "day")
            );
            require(is_enough(train) && is_enough(test), cause)?;
        }
        points(&self.space, study, 1).map(drop)
    }

    pub(crate) fn conduct(&self, session: &mut Session<'_>) -> Result<SweepReport> {
        let (study, prices) = (session.study, session.prices);
        let ((searched, test), (points, configs, refused)) =
            (self.split(study.period), points(&self.space, study, usize::MAX)?);
        let Search { ranking, best, best_outcome, overfitting_probability, idle_keys } =
            search(session, &study.subject()?, (&points, configs), searched)?;
        let best_outcome = [best_outcome];
        let mut evaluation = None;
        if let Some(test) = test {
            let (tested, _) =
                Evaluation::of(session, &[(best.clone(), test)], &best, self.random_runs)?;
            // What the search flatters is the best trial's own Sharpe ratio, so that is deflated.
            let sharpes: Vec<f64> = ranking.iter().filter_map(|one| one.score.sharpe).collect();
            let (moments, sharpe_variance) =
                (Moments::of(&returns(&best_outcome)), variance(&sharpes));
            evaluation = Some(Evaluation { moments, sharpe_variance, ..tested });
        }
        Ok(SweepReport {
            searched,
            trials: ranking,
            refused,
            overfitting_probability,
            in_sample: Statistics::of(&best_outcome, prices, study.seed),
            evaluation,
            warnings: study
                .flags(&best.config)
                .into_iter()
                .chain(idle_warnings(idle_keys))
                .collect(),
        })
    }
}

impl WalkForward {
    /// Training and test windows. The tests follow on from each other, and the last may be short.
    fn windows(&self, whole: Period, prices: &Prices) -> Vec<(Period, Period)> {
        let window = |index: i64| {
            let from = whole.from + Span::days(self.test_days).times(index);
            let train = Period::of_days(from, self.train_days);
            let test = Period::of_days(train.to + Span::days(self.gap_days), self.test_days);
            (train, Period { to: test.to.min(whole.to), ..test })
        };
        let all =
            (0..).map(window).take_while(|(_, test)| test.days() >= f64::from(WINDOW_DAYS_MIN));
        all.filter(|&(train, test)| prices.has_rows_in(train) && prices.has_rows_in(test)).collect()
    }

    pub(crate) fn check(&self, study: &Study, prices: &Prices) -> Result<()> {
        let shortest = self.train_days.min(self.test_days);
        require(
            shortest >= WINDOW_DAYS_MIN,
            format!("a window is {WINDOW_DAYS_MIN} days or more"),
        )?;
        check_random_runs(self.random_runs)?;
        let windows = self.windows(study.period, prices);
        let cause = format!(
            "{} cannot hold {} of training, a gap of {} and a test; give more data, or a shorter \
             --train-days",
            counted(study.period.days().round(), "day"),
            self.train_days,
            self.gap_days
        );
        require(!windows.is_empty(), cause)?;
        for &recipe in &self.recipes {
            study.require_use_for(recipe).and(recipe.check(windows[0].0))?;
        }
        let trials = windows.len()
            * (points(&self.space, study, usize::MAX)?.0.len() + self.random_runs as usize);
        require(trials <= TRIALS_MAX, format!("that is {trials} trials; the limit is {TRIALS_MAX}"))
    }

    pub(crate) fn conduct(&self, session: &mut Session<'_>) -> Result<WalkForwardReport> {
        let (study, prices) = (session.study, session.prices);
        let (subject, (points, _, refused)) =
            (study.subject()?, points(&self.space, study, usize::MAX)?);
        let mut recipes = self.recipes.clone();
        recipes.sort_by_key(|recipe| recipe.kind());
        let mut choose = |period: Period| {
            let mut base = subject.clone();
            for recipe in &recipes {
                let model = recipe.train(&TrainingData::new(session, &base, period))?.model;
                base = base.with_model(&model.text(), "the trained model")?;
            }
            let configs = configs_at(&points, &base).into_iter().collect::<Result<_, _>>()?;
            search(session, &base, (&points, configs), period)
        };
        let (mut legs, mut chances) = (Vec::new(), Vec::new());
        let mut idle: BTreeSet<_> = self.space.axes.iter().map(|axis| axis.key.clone()).collect();
        for (train, test) in self.windows(study.period, prices) {
            let found = choose(train)?;
            chances.extend(found.overfitting_probability);
            idle.retain(|key| found.idle_keys.contains(key));
            legs.push((found.best, test));
        }
        // What the same procedure chooses today is what there is to promote.
        let latest = Period { from: study.period.to - Span::days(self.train_days), ..study.period };
        let candidate = choose(latest)?.best;
        let (evaluation, scores) = Evaluation::of(session, &legs, &candidate, self.random_runs)?;
        let window = |((choice, test), out_of_sample): ((Choice, Period), Score)| Window {
            train: choice.chosen_on,
            test,
            changes: choice.changes,
            in_sample: choice.score,
            out_of_sample,
        };
        let flags = match self.recipes.is_empty() {
            true => study.flags(&subject),
            false => study.hindsight().cloned().into_iter().collect(),
        };
        Ok(WalkForwardReport {
            configs: points.len(),
            refused,
            windows: legs.into_iter().zip(scores).map(window).collect(),
            overfitting_probability: (!chances.is_empty()).then(|| mean(&chances)),
            evaluation,
            warnings: flags.into_iter().chain(idle_warnings(idle)).collect(),
        })
    }
}
