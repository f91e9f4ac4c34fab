//! Each learner finds what was planted for it, and nothing once the labels are shuffled.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_audit::metrics::auc;
use rickbrain_events::{Graph, Situation};
use rickbrain_indicators::networks::{Encoder, Policy};
use rickbrain_learn::{Error, Example, Step, TrainedPolicy, train_encoder, train_policy};

/// All is noise, but for the second node's edges in the last two steps of one example in three.
fn examples(count: usize, seed: u64) -> Vec<Example> {
    let mut draws = ChaCha8Rng::seed_from_u64(seed);
    let example = |_| {
        let mut noise = |reach: f32| draws.random_range(-reach..reach);
        let mut graphs = [(); Graph::STEPS].map(|()| Graph {
            nodes: std::array::from_fn(|_| noise(1.0)),
            edges: std::array::from_fn(|_| noise(0.5)),
            context: std::array::from_fn(|_| noise(1.0)),
        });
        let fell = draws.random_ratio(1, 3);
        for graph in graphs[3..].iter_mut().filter(|_| fell) {
            let edges = graph.edges.iter_mut().zip(Graph::pairs());
            edges.filter(|(_, (a, b))| *a == 1 || *b == 1).for_each(|(edge, _)| *edge += 0.5);
        }
        Example { graphs, fell }
    };
    (0..count).map(example).collect()
}

fn shuffled(mut examples: Vec<Example>, seed: u64) -> Vec<Example> {
    let mut labels: Vec<bool> = examples.iter().map(|example| example.fell).collect();
    labels.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    examples.iter_mut().zip(labels).for_each(|(example, label)| example.fell = label);
    examples
}

/// On examples that training never saw, with their true labels.
fn foresight(encoder: &Encoder) -> f64 {
    let cases = examples(2_000, 99).into_iter().map(|one| (encoder.danger(&one.graphs), one.fell));
    auc(cases).unwrap_or(f64::NAN)
}

#[test]
fn the_encoder_finds_a_precursor_that_lies_in_the_edges_alone() {
    let trained = train_encoder(&examples(768, 1), &examples(128, 2), 0, || ()).unwrap();
    let found = foresight(&trained.encoder);
    println!("AUC {found:.3}, disagreement {:e}", trained.disagreement);
    assert!(found > 0.95, "{found}");
    assert!(trained.disagreement < 1e-5);
}

#[test]
fn on_shuffled_labels_the_encoder_is_a_coin() {
    let (taught, held_out) = (shuffled(examples(768, 1), 3), shuffled(examples(128, 2), 4));
    let found = foresight(&train_encoder(&taught, &held_out, 0, || ()).unwrap().encoder);
    println!("AUC {found:.3}");
    assert!((found - 0.5).abs() < 0.1, "{found}");
}

#[test]
fn the_seed_decides_the_encoders_weights() {
    let (taught, held_out) = (examples(40, 1), examples(20, 2));
    let [first, again, other] =
        [5, 5, 6].map(|seed| train_encoder(&taught, &held_out, seed, || ()));
    let first = first.unwrap();
    assert_eq!(first, again.unwrap());
    assert_ne!(first.encoder, other.unwrap().encoder);
}

/// Three kinds of entry, told apart by confidence. The other inputs are noise.
fn situation(kind: usize, draws: &mut ChaCha8Rng) -> Situation {
    Situation {
        confidence: [0.6, 0.75, 0.9][kind],
        entropy: Some(draws.random_range(0.5..1.0)),
        volatility: draws.random_range(0.005..0.02),
        ..Situation::default()
    }
}

/// With a cost that grows as its square, the best size is 0, a half and 1 for the three kinds.
fn worth(kind: usize, size: f64) -> f64 {
    [-1.0, 2.0, 5.0][kind] * size - 2.0 * size * size
}

fn episode(policy: &Policy, seed: u64, is_shuffled: bool) -> Vec<Step> {
    let mut draws = ChaCha8Rng::seed_from_u64(seed);
    let step = |_| {
        let kind = draws.random_range(0..3);
        let situation = situation(kind, &mut draws);
        let size = policy.sample(&situation, draws.random());
        let paid_as = if is_shuffled { draws.random_range(0..3) } else { kind };
        let luck = size.to_f64() * draws.random_range(-1.0..1.0);
        Step { situation, size, reward: worth(paid_as, size.to_f64()) + luck }
    };
    (0..16).map(step).collect()
}

fn train(rounds: u32, seed: u64, is_shuffled: bool) -> Result<TrainedPolicy, Error> {
    let play = |policy: &Policy, seeds: &[u64]| {
        Ok(seeds.iter().map(|&seed| episode(policy, seed, is_shuffled)).collect())
    };
    train_policy(play, rounds, seed)
}

/// For each kind, the mean over fresh situations.
fn sizes(policy: &Policy) -> [f64; 3] {
    let mut draws = ChaCha8Rng::seed_from_u64(99);
    [0, 1, 2].map(|kind| {
        (0..100).map(|_| policy.multiplier(&situation(kind, &mut draws)).to_f64() / 100.0).sum()
    })
}

#[test]
fn ppo_finds_the_best_size_for_each_kind_of_entry() {
    let trained = train(60, 0, false).unwrap();
    let found = sizes(&trained.policy);
    println!("sizes {found:.3?}, disagreement {:e}", trained.disagreement);
    assert!(found.iter().zip([0.0, 0.5, 1.0]).all(|(a, b)| (a - b).abs() < 0.1), "{found:?}");
    assert!(trained.disagreement < 1e-5);
}

#[test]
fn with_shuffled_rewards_ppo_does_no_better_than_one_size_for_all() {
    let found = sizes(&train(60, 0, true).unwrap().policy);
    let earned = |sizes: [f64; 3]| (0..3).map(|kind| worth(kind, sizes[kind])).sum::<f64>() / 3.0;
    let (blind, best) = (earned([0.5; 3]), earned([0.0, 0.5, 1.0]));
    println!("sizes {found:.3?} earn {:.3}; blind {blind:.3}, best {best:.3}", earned(found));
    assert!(earned(found) < blind + 0.05 * (best - blind), "{found:?}");
}

#[test]
fn the_seed_decides_the_policys_weights() {
    let first = train(3, 5, false).unwrap();
    assert_eq!(first, train(3, 5, false).unwrap());
    assert_ne!(first.policy, train(3, 6, false).unwrap().policy);
}

#[test]
fn with_nothing_to_learn_from_there_is_no_model() {
    let idle = train_policy(|_, seeds| Ok::<_, Error>(vec![Vec::new(); seeds.len()]), 2, 0);
    assert!(matches!(idle, Err(Error::NoExamples)));
    assert!(matches!(train_encoder(&examples(9, 1), &[], 0, || ()), Err(Error::NoExamples)));
}
