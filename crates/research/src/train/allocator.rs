//! Trains the learned allocator on the real bridge and the simulated broker.

use rayon::prelude::*;
use rickbrain_config::{Config, ModelKind, Parameters};
use rickbrain_events::{Event, Origin, Span, State, counted};
use rickbrain_indicators::networks::Policy;
use rickbrain_learn::{Step, TrainedPolicy, train_policy};
use rickbrain_replay::ScriptedSignal;
use serde::{Deserialize, Serialize};

use super::episode::Episode;
use super::{Fit, Recorded, TrainingData};
use crate::statistics::{mean, quantile};
use crate::trial::backtest;
use crate::{Period, Result, require};

const EPISODE: Span = Span::days(180);
/// The scientist gets a fresh account this often, since a halted one gives no signals.
const RECORDING_DAYS: u32 = 91;
const ENTRIES_MIN: usize = 10;
/// The rounds at the end whose rewards are reported.
const LAST_ROUNDS: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AllocatorFit {
    pub(crate) source: Source,
    pub(crate) entries: usize,
    pub(crate) rounds: u32,
    /// An episode's mean reward in the first round, and in the last ones.
    pub(crate) rewards: [f64; 2],
    /// The 10th, 50th and 90th percentiles, in the last round's situations.
    pub(crate) multipliers: [Option<f64>; 3],
    pub(crate) disagreement: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Source {
    File,
    Log,
    Scientist,
}

pub(super) fn train(
    data: &TrainingData<'_>,
    rounds: u32,
    drawdown_penalty: f64,
) -> Result<(Parameters, Fit)> {
    let TrainingData { prices, period, seed, progress, .. } = *data;
    progress.begin(&format!("Training the allocator on {period} (rounds)"), rounds as usize, 0);
    let (source, mut scripted_signals) = match (&prices.signals, data.recorded) {
        (Some(scripted_signals), _) => (Source::File, scripted_signals.clone()),
        (None, Some(Recorded::Signals(scripted_signals))) => {
            (Source::Log, scripted_signals.clone())
        }
        (None, _) => (Source::Scientist, scientists_signals(data)?),
    };
    let symbols = prices.symbols();
    scripted_signals
        .retain(|scripted| period.contains(scripted.time) && symbols.contains(&scripted.symbol));
    let entries = scripted_signals.iter().filter(|scripted| scripted.state == State::Long).count();
    let cause = format!(
        "the {source} gave {} from {period}, and training takes {ENTRIES_MIN} or more",
        counted(entries, "entry signal")
    );
    require(entries >= ENTRIES_MIN, cause)?;

    let play_round = |policy: &Policy, seeds: &[u64]| -> Result<Vec<Vec<Step>>> {
        let model = data.model(Parameters::Allocator(Box::new(policy.clone())));
        let config = data.config.with_model(&model.text(), "the allocator in training")?;
        let play = |&seed: &u64| play(data, &config, &scripted_signals, drawdown_penalty, seed);
        let episodes = seeds.par_iter().map(play).collect();
        progress.advance();
        episodes
    };
    let TrainedPolicy { policy, rewards, situations, disagreement } =
        train_policy(play_round, rounds, seed)?;
    let sizes: Vec<f64> = situations.iter().map(|one| policy.multiplier(one).to_f64()).collect();
    let fit = AllocatorFit {
        source,
        entries,
        rounds,
        rewards: [&rewards[..1], &rewards[rewards.len().saturating_sub(LAST_ROUNDS)..]].map(mean),
        multipliers: [0.1, 0.5, 0.9].map(|fraction| quantile(&sizes, fraction)),
        disagreement,
    };
    Ok((Parameters::Allocator(Box::new(policy)), Fit::Allocator(fit)))
}

fn scientists_signals(data: &TrainingData<'_>) -> Result<Vec<ScriptedSignal>> {
    let (config, whole) = (data.config.without_model(ModelKind::Allocator)?, data.period);
    let starts = (0..).map(|index| whole.from + Span::days(RECORDING_DAYS).times(index));
    let slice = |from| Period { from, to: whole.to.min(from + Span::days(RECORDING_DAYS)) };
    let slices = starts.take_while(|&from| from < whole.to).map(slice);
    let mut scripted_signals = Vec::new();
    for slice in slices.filter(|&slice| data.prices.has_rows_in(slice)) {
        backtest(data.prices, config.clone(), slice).run(|step| {
            let decided = step.iter().filter(|record| record.origin == Origin::Decided);
            scripted_signals.extend(decided.filter_map(|record| match &record.event {
                Event::Signal(signal) => Some(ScriptedSignal::from(signal)),
                _ => None,
            }));
            Ok(())
        })?;
    }
    Ok(scripted_signals)
}

/// A fresh account from a day that the seed picks. Near the period's ends an episode is cut short,
/// so that every day is played about as often.
fn play(
    data: &TrainingData<'_>,
    config: &Config,
    scripted_signals: &[ScriptedSignal],
    drawdown_penalty: f64,
    seed: u64,
) -> Result<Vec<Step>> {
    let whole = data.period;
    let days = whole.days() as u64 + (EPISODE.millis() / Span::days(1).millis()) as u64;
    let to = whole.from + Span::days(1 + (seed % days) as u32);
    let period = Period { from: whole.from.max(to - EPISODE), to: whole.to.min(to) };
    let scripted_signals: Vec<ScriptedSignal> = scripted_signals
        .iter()
        .filter(|scripted| period.contains(scripted.time))
        .copied()
        .collect();
    if scripted_signals.is_empty() || !data.prices.has_rows_in(period) {
        return Ok(Vec::new());
    }
    let unit = config.rules.initial_balance * config.rules.risk_per_trade_pct;
    let mut episode = Episode::new(unit.to_f64(), drawdown_penalty);
    let mut backtest = backtest(data.prices, config.clone(), period);
    (backtest.signals, backtest.exploration) = (Some(scripted_signals), Some(seed));
    backtest.run(|step| {
        step.iter().for_each(|record| episode.observe(record));
        Ok(())
    })?;
    Ok(episode.into_steps())
}
