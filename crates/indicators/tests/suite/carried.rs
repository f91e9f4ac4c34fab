//! A carried mean against its definition, summed in the plainest way.

use proptest::prelude::*;
use rickbrain_indicators::{Carried, CarriedKind};

use crate::market::{candle, seeded};

fn ema_to_ten_digits(window: &[f64], period: usize) -> f64 {
    let (seed, tail) = window.split_at(period);
    let (start, alpha) = (seed.iter().sum::<f64>() / period as f64, 2.0 / (period as f64 + 1.0));
    let mean = tail.iter().fold(start, |mean, value| (1.0 - alpha) * mean + alpha * value);
    format!("{mean:.9e}").parse().unwrap()
}

proptest! {
    #![proptest_config(seeded(60))]

    /// A sum from which a value is subtracted would keep the errors of its largest one.
    #[test]
    fn a_carried_ema_is_its_windows_however_wild_the_earlier_values(
        closes in prop::collection::vec((1.0..10.0_f64, 0..17_u32), 300),
        period in 1..30_usize,
        spare in 0..40_usize,
    ) {
        let close = |&(digits, power): &(f64, u32)| digits * 1e-8 * 10_u64.pow(power) as f64;
        let closes = Vec::from_iter(closes.iter().map(close));
        let history = period + spare;
        let mut carried = Carried::new(CarriedKind::Ema, period, history).unwrap();
        let given = Vec::from_iter(closes.iter().map(|&at| carried.update(&candle(at, at, at))));
        prop_assert!(given[..history - 1].iter().all(Option::is_none));
        prop_assert!(given.iter().flatten().count() > 290 - history);
        for (window, given) in closes.windows(history).zip(&given[history - 1..]) {
            prop_assert!(given.is_none_or(|given| given == ema_to_ten_digits(window, period)));
        }
    }
}

#[test]
fn a_mean_that_could_round_either_way_is_left_to_the_program() {
    let mut carried = Carried::new(CarriedKind::Sma, 2, 50).unwrap();
    let closes = [1.000_000_001, 1.000_000_002, 1.000_000_004];
    let given = closes.map(|close| carried.update(&candle(close, close, close)));
    assert_eq!(given, [None, None, Some(1.000_000_003)]);
}

#[test]
fn a_period_that_no_window_holds_is_not_carried() {
    use CarriedKind::{Atr, Ema, Rsi, Sma};
    for (kind, longest) in [(Sma, 20), (Ema, 20), (Atr, 19), (Rsi, 19)] {
        let periods = [0, 1, longest, longest + 1, usize::MAX];
        let is_carried = periods.map(|period| Carried::new(kind, period, 20).is_some());
        assert_eq!(is_carried, [false, true, true, false, false], "{kind:?}");
    }
}
