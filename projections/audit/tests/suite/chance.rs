//! The figures that tell skill from luck, on series whose truth is known.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_audit::metrics::{
    DailyReturns, Interval, Intervals, Moments, overfitting_probability,
};

/// A deviation of 1% a day, and the given annual Sharpe ratio.
fn noise(seed: u64, days: usize, sharpe: f64) -> DailyReturns {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut shock = || ((0..3).map(|_| random.random::<f64>()).sum::<f64>() - 1.5) * 2.0;
    DailyReturns((0..days).map(|_| 0.01 * (sharpe / 365_f64.sqrt() + shock())).collect())
}

/// The worked example of "The Deflated Sharpe Ratio" (2014), whose year has 250 days.
#[test]
fn deflation_matches_the_published_example() {
    let stretch = 365.0 / 250.0_f64;
    let found =
        Moments { days: 1_250, sharpe: 2.5 * stretch.sqrt(), skew: -3.0, excess_kurtosis: 7.0 };
    for (trials, expected) in [(100, 0.9004), (46, 0.9505)] {
        let deflated = found.deflated_sharpe(trials, 0.5 * stretch).unwrap();
        assert!((deflated - expected).abs() < 1e-4, "{trials}: {deflated}");
    }
}

#[test]
fn the_luckiest_of_many_convinces_only_until_the_others_are_counted() {
    let all = (0..500).map(|seed| Moments::of(&noise(seed, 365, 0.0)).unwrap());
    let best = all.max_by(|a, b| a.sharpe.total_cmp(&b.sharpe)).unwrap();
    assert!(best.deflated_sharpe(1, 0.0).unwrap() > 0.99);
    assert!(best.deflated_sharpe(500, 0.0).unwrap() < 0.8);
}

#[test]
fn choosing_among_noise_is_a_coin_toss_and_among_skill_is_not() {
    let probability = |seed: u64, best_sharpe: f64| {
        let sharpe = |index| if index == 0 { best_sharpe } else { 0.0 };
        let all: Vec<_> = (0..10).map(|at| noise(seed * 10 + at, 720, sharpe(at))).collect();
        overfitting_probability(&all.iter().collect::<Vec<_>>()).unwrap()
    };
    let blind = (0..20).map(|seed| probability(seed, 0.0)).sum::<f64>() / 20.0;
    assert!((0.38..0.62).contains(&blind), "{blind}");
    assert!(probability(0, 6.0) < 0.02);
    let same = noise(1, 100, 0.0);
    assert_eq!(overfitting_probability(&[&same, &same]), Some(0.5));
    assert_eq!(overfitting_probability(&[&same]), None);
}

#[test]
fn bootstrap_intervals_usually_hold_the_truth() {
    let holds = |seed: &u64| {
        let Interval { low, high } =
            Intervals::bootstrap(&noise(*seed, 200, 1.0), *seed).sharpe.unwrap();
        assert!((3.0..8.0).contains(&(high - low)), "theory gives 5.3, not {}", high - low);
        (low..high).contains(&1.0)
    };
    assert!((0..12).filter(holds).count() >= 10);
    assert_eq!(Intervals::bootstrap(&noise(0, 55, 0.0), 0), Intervals::default());
}

#[test]
fn wilson_intervals_match_the_tables() {
    let Interval { low, high } = Interval::of_rate(0.5, 100.0);
    assert!((low - 0.4038).abs() < 1e-4 && (high - 0.5962).abs() < 1e-4);
    let Interval { low, high } = Interval::of_rate(0.0, 10.0);
    assert!(low == 0.0 && (high - 0.2775).abs() < 1e-4);
}

#[test]
fn drawdown_length_shortfall_and_information_ratio_by_hand() {
    let levels = DailyReturns::of_levels(&[100.0, 90.0, 95.0, 101.0, 99.0, 98.0, 97.0]);
    assert_eq!(levels.longest_drawdown_days(), 3);
    assert_eq!(levels.expected_shortfall_95(), None);
    let days = DailyReturns([vec![0.01; 38], vec![-0.02, -0.04]].concat());
    assert!((days.expected_shortfall_95().unwrap() + 0.03).abs() < 1e-12);
    // The differences are 1%, 2% and 3%: a mean of two deviations.
    let ratio = DailyReturns(vec![0.02, 0.0, 0.03])
        .information_ratio(&DailyReturns(vec![0.01, -0.02, 0.0]));
    assert!((ratio.unwrap() - 2.0 * 365_f64.sqrt()).abs() < 1e-9);
}
