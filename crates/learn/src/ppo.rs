//! Proximal policy optimisation, with the clipped objective and generalised advantage estimation.

use std::array::from_fn;

use candle_core::Tensor;
use candle_nn::Optimizer;
use candle_nn::ops::log_softmax;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_events::{Factor, Situation};
use rickbrain_indicators::networks::{Policy, Scale};

use crate::layer::{Layer, optimizer, rows, values};
use crate::{Error, Result, disagreement};

const EPISODES_PER_ROUND: usize = 16;
const EPOCHS_PER_ROUND: usize = 4;
const BATCHES_PER_EPOCH: usize = 4;
const CLIP: f64 = 0.2;
// One size bears on later trades only through the room that is left, so credit fades quickly.
const DISCOUNT: f32 = 0.9;
const LAMBDA: f32 = 0.5;
const VALUE_WEIGHT: f64 = 0.5;
const ENTROPY_WEIGHT: f64 = 0.01;
const CRITIC_WIDTH: usize = 16;
const ACTIONS: usize = Policy::SIZES.len();

/// One entry in an episode.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    pub situation: Situation,
    /// As [`Policy::sample`] drew it.
    pub size: Factor,
    pub reward: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TrainedPolicy {
    pub policy: Policy,
    /// An episode's mean reward in each round. In the first, every size is as likely.
    pub rewards: Vec<f64>,
    /// Those of the last round that had any.
    pub situations: Vec<Situation>,
    /// Between the live pass and candle's, at most, in those situations.
    pub disagreement: f64,
}

/// A step with what its episode made of it.
struct Lesson {
    inputs: [f32; Policy::INPUTS],
    /// 1 for the size that was taken.
    action: [f32; ACTIONS],
    log_chance: f32,
    advantage: f32,
    value: f32,
}

/// `play` gives one episode for each seed.
pub fn train_policy<E: From<Error>>(
    mut play: impl FnMut(&Policy, &[u64]) -> Result<Vec<Vec<Step>>, E>,
    rounds: u32,
    seed: u64,
) -> Result<TrainedPolicy, E> {
    let mut draws = ChaCha8Rng::seed_from_u64(seed);
    let network = Network::new(&mut draws)?;
    let mut optimizer = optimizer(&network.layers())?;
    let mut policy = network.export(Default::default())?;
    let (mut rewards, mut situations) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        let episodes = play(&policy, &draws.random::<[u64; EPISODES_PER_ROUND]>())?;
        let steps = episodes.iter().flatten();
        rewards.push(steps.clone().map(|step| step.reward).sum::<f64>() / episodes.len() as f64);
        let seen: Vec<Situation> = steps.map(|step| step.situation).collect();
        if seen.is_empty() {
            continue;
        }
        if situations.is_empty() {
            // The policy is still even whatever it is shown, so these episodes stay its own.
            policy.scales = scales(&seen);
        }
        situations = seen;
        let mut lessons = network.lessons(&policy, &episodes)?;
        for _ in 0..EPOCHS_PER_ROUND {
            lessons.shuffle(&mut draws);
            for batch in lessons.chunks(lessons.len().div_ceil(BATCHES_PER_EPOCH)) {
                optimizer.backward_step(&network.loss(batch)?).map_err(Error::from)?;
            }
        }
        policy = network.export(policy.scales)?;
    }
    let disagreement = network.disagreement(&policy, &situations)?;
    Ok(TrainedPolicy { policy, rewards, situations, disagreement })
}

fn scales(situations: &[Situation]) -> [Scale; Policy::INPUTS] {
    from_fn(|input| {
        let known = situations.iter().filter_map(|one| Policy::raw_inputs(one)[input]);
        let (mean, deviation) = spread(&Vec::from_iter(known));
        // Scaling rounding up to unit variance would pass it off as information.
        Scale { mean, deviation: if deviation > 1e-9 { deviation } else { 0.0 } }
    })
}

/// The mean and the standard deviation.
fn spread(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    let scatter: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (mean, (scatter / count).sqrt())
}

/// Of one episode's steps, each with the value that the critic gave its situation.
fn advantages(rewards: &[f32], values: &[f32]) -> Vec<f32> {
    let mut advantages = vec![0.0; rewards.len()];
    let (mut next_value, mut next_advantage) = (0.0, 0.0);
    for step in (0..rewards.len()).rev() {
        let surprise = rewards[step] + DISCOUNT * next_value - values[step];
        advantages[step] = surprise + DISCOUNT * LAMBDA * next_advantage;
        (next_value, next_advantage) = (values[step], advantages[step]);
    }
    advantages
}

/// Nothing is gained by moving a chance further than the clip, and nothing forgiven.
fn clipped_objective(ratios: &Tensor, advantages: &Tensor) -> Result<Tensor> {
    let clipped = (ratios.clamp(1.0 - CLIP, 1.0 + CLIP)? * advantages)?;
    Ok((ratios * advantages)?.minimum(&clipped)?)
}

/// [`Policy`], and the critic that only training needs.
struct Network {
    hidden: Layer,
    sizes: Layer,
    critic: Layer,
    value: Layer,
}

impl Network {
    fn new(draws: &mut ChaCha8Rng) -> Result<Self> {
        let blank = Policy::default();
        Ok(Self {
            hidden: Layer::shaped_as(&blank.hidden, draws)?,
            sizes: Layer::shaped_as(&blank.sizes, draws)?.silenced()?,
            critic: Layer::new(Policy::INPUTS, CRITIC_WIDTH, draws)?,
            value: Layer::new(CRITIC_WIDTH, 1, draws)?.silenced()?,
        })
    }

    fn layers(&self) -> [&Layer; 4] {
        [&self.hidden, &self.sizes, &self.critic, &self.value]
    }

    fn export(&self, scales: [Scale; Policy::INPUTS]) -> Result<Policy> {
        Ok(Policy { scales, hidden: self.hidden.export()?, sizes: self.sizes.export()? })
    }

    fn log_chances(&self, inputs: &Tensor) -> Result<Tensor> {
        Ok(log_softmax(&self.sizes.linear(&self.hidden.tanh(inputs)?)?, 1)?)
    }

    fn values(&self, inputs: &Tensor) -> Result<Tensor> {
        self.value.linear(&self.critic.tanh(inputs)?)
    }

    fn lessons(&self, policy: &Policy, episodes: &[Vec<Step>]) -> Result<Vec<Lesson>> {
        let mut lessons = Vec::new();
        for steps in episodes.iter().filter(|steps| !steps.is_empty()) {
            let inputs: Vec<_> = steps.iter().map(|step| policy.inputs(&step.situation)).collect();
            let table = rows(inputs.concat(), Policy::INPUTS)?;
            let (expected, log_chances) =
                (values(&self.values(&table)?)?, values(&self.log_chances(&table)?)?);
            let rewards: Vec<f32> = steps.iter().map(|step| step.reward as f32).collect();
            for (step, advantage) in advantages(&rewards, &expected).into_iter().enumerate() {
                let action = Policy::SIZES.map(|size| size == steps[step].size.to_f64() as f32);
                let taken =
                    action.iter().position(|&is_taken| is_taken).ok_or(Error::NoExamples)?;
                lessons.push(Lesson {
                    inputs: inputs[step],
                    action: action.map(f32::from),
                    log_chance: log_chances[step * ACTIONS + taken],
                    advantage,
                    value: expected[step] + advantage,
                });
            }
        }
        let all = lessons.iter().map(|lesson| f64::from(lesson.advantage));
        let (mean, deviation) = spread(&Vec::from_iter(all));
        for lesson in &mut lessons {
            lesson.advantage = ((f64::from(lesson.advantage) - mean) / (deviation + 1e-6)) as f32;
        }
        Ok(lessons)
    }

    fn loss(&self, batch: &[Lesson]) -> Result<Tensor> {
        let column = |of: fn(&Lesson) -> f32| rows(batch.iter().map(of).collect(), 1);
        let inputs = rows(batch.iter().flat_map(|one| one.inputs).collect(), Policy::INPUTS)?;
        let actions = rows(batch.iter().flat_map(|one| one.action).collect(), ACTIONS)?;

        let log_chances = self.log_chances(&inputs)?;
        let taken = (&log_chances * actions)?.sum_keepdim(1)?;
        let ratios = (taken - column(|one| one.log_chance)?)?.exp()?;
        let gain = clipped_objective(&ratios, &column(|one| one.advantage)?)?.mean_all()?;
        let entropy = (log_chances.exp()? * log_chances)?.sum(1)?.mean_all()?.neg()?;
        let misjudged = (self.values(&inputs)? - column(|one| one.value)?)?.sqr()?.mean_all()?;
        Ok((((misjudged * VALUE_WEIGHT)? - gain)? - (entropy * ENTROPY_WEIGHT)?)?)
    }

    fn disagreement(&self, policy: &Policy, situations: &[Situation]) -> Result<f64> {
        if situations.is_empty() {
            return Err(Error::NoExamples);
        }
        let inputs = situations.iter().flat_map(|one| policy.inputs(one)).collect();
        let candles = self.log_chances(&rows(inputs, Policy::INPUTS)?)?.exp()?;
        let live = situations.iter().flat_map(|one| policy.chances(one)).map(f64::from);
        disagreement(live, values(&candles)?)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Var;

    use super::*;

    #[test]
    fn an_advantage_is_the_fading_sum_of_later_surprises() {
        // The surprises are 1 + 0.9 × 2 − 0.5, 0 + 0.9 × 1 − 2, and 3 − 1.
        let expected = [2.3 + 0.45 * (-1.1 + 0.45 * 2.0), -1.1 + 0.45 * 2.0, 2.0];
        let found = advantages(&[1.0, 0.0, 3.0], &[0.5, 2.0, 1.0]);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
    }

    #[test]
    fn past_the_clip_a_step_can_only_be_pulled_back() {
        let ratios = Var::from_tensor(&rows(vec![1.5, 0.5, 1.5, 0.5, 1.1], 1).unwrap()).unwrap();
        let advantages = rows(vec![2.0, 2.0, -2.0, -2.0, 2.0], 1).unwrap();
        let objective = clipped_objective(&ratios, &advantages).unwrap();
        assert_eq!(values(&objective).unwrap(), [2.4, 1.0, -3.0, -1.6, 2.2]);
        let gradients = objective.sum_all().unwrap().backward().unwrap();
        assert_eq!(values(gradients.get(&ratios).unwrap()).unwrap(), [0.0, 2.0, -2.0, 0.0, 2.0]);
    }
}
