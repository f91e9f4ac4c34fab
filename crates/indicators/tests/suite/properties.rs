use proptest::prelude::*;
use rickbrain_events::Graph;
use rickbrain_indicators::{
    AllIndicators, Aroon, Atr, Candle, Choppiness, Directional, GateFeatures, JumpDecoder,
    MODEL_HISTORY_BARS, ObvFlow, RegimeFeatures, Swings, Vhf, graphs,
};
use serde::{Deserialize, Serialize};

use crate::market::{Spell, market, ohlcv, rough_market, seeded};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Everything {
    all: AllIndicators,
    windows: (Aroon, Choppiness, Vhf, ObvFlow, Swings),
    averages: (Atr, Directional, GateFeatures, RegimeFeatures),
}

impl Everything {
    fn new(n: usize) -> Self {
        let regime = RegimeFeatures::new([n as f64, 48.0, 168.0]);
        Self {
            all: AllIndicators::default(),
            windows: (
                Aroon::new(n),
                Choppiness::new(n),
                Vhf::new(n),
                ObvFlow::new(n),
                Swings::new(n, n * 5),
            ),
            averages: (Atr::new(n), Directional::new(n), GateFeatures::new(n, n), regime),
        }
    }

    fn update(&mut self, bar: &Candle) -> Vec<Option<f64>> {
        let (aroon, choppiness, vhf, flow, swings) = &mut self.windows;
        let (atr, directional, gate, regime) = &mut self.averages;
        aroon.update(bar);
        choppiness.update(bar);
        vhf.update(bar);
        flow.update(bar);
        swings.update(bar);
        atr.update(bar);
        directional.update(bar);
        gate.update(bar);
        regime.update(bar.close);
        let values = [
            [aroon.up(), aroon.down(), choppiness.value(), vhf.value()],
            [flow.value(), swings.nearest_distance(bar.low, bar.high), atr.value(), gate.entropy()],
            [directional.adx(), directional.plus_di(), gate.bbw_expansion(), gate.natr_expansion()],
        ];
        [values.as_flattened(), &regime.row(), &self.all.update(bar)].concat()
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn no_value_is_nan_or_infinite(candles in rough_market(), period in 0..5_usize) {
        let mut everything = Everything::new(period);
        for candle in &candles {
            prop_assert!(everything.update(candle).into_iter().flatten().all(f64::is_finite));
        }
        let inputs = graphs(&ohlcv(&candles));
        prop_assert_eq!(inputs.is_some(), candles.len() >= MODEL_HISTORY_BARS);
        prop_assert!(inputs.iter().flatten().flat_map(numbers).all(f32::is_finite));
    }

    #[test]
    fn a_snapshot_carries_on_bit_for_bit(candles in rough_market(), cut: prop::sample::Index) {
        let (before, after) = candles.split_at(cut.index(candles.len()));
        let mut original = Everything::new(7);
        for candle in before {
            original.update(candle);
        }
        let snapshot = serde_json::to_string(&original).unwrap();
        let mut restored: Everything = serde_json::from_str(&snapshot).unwrap();
        for candle in after {
            prop_assert_eq!(original.update(candle), restored.update(candle));
        }
        prop_assert_eq!(original, restored);
    }

    #[test]
    fn the_decoder_ends_the_cheapest_of_all_paths(
        rows in prop::collection::vec(-2.0..2.0_f64, 1..7),
        penalty in 0.0..3.0_f64,
    ) {
        let centres = [1.0, 0.0, -1.0];
        let mut decoder = JumpDecoder::new(centres.map(|centre| vec![centre]).to_vec(), penalty);
        let mut paths = vec![(0.0, None)];
        for x in rows {
            let extend = |(cost, last): (f64, Option<usize>)| (0..3).map(move |state| {
                let jump = if last.is_some_and(|last| last != state) { penalty } else { 0.0 };
                (cost + jump + 0.5 * (x - centres[state]) * (x - centres[state]), Some(state))
            });
            paths = paths.into_iter().flat_map(extend).collect();
            let cheapest = paths.iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            prop_assert_eq!(Some(decoder.update(&[x])), cheapest.1);
        }
    }
}

#[test]
fn averages_that_decay_to_nothing_stay_finite() {
    let mut everything = Everything::new(2);
    for candle in market(1, &[(Spell::Normal, 100), (Spell::Flat, 11_000), (Spell::Normal, 100)]) {
        assert!(everything.update(&candle).into_iter().flatten().all(f64::is_finite));
    }
}

#[test]
fn graphs_read_neither_later_bars_nor_older_history() {
    let mut bars = ohlcv(&market(4, &[(Spell::Normal, 400)]));
    let before = graphs(&bars).unwrap();
    assert_eq!(graphs(&bars[400 - 297..]), Some(before));
    assert_eq!(graphs(&bars[400 - 296..]), None);

    bars[390..].copy_from_slice(&ohlcv(&market(5, &[(Spell::Normal, 10)])));
    let altered = graphs(&bars).unwrap();
    assert_eq!(altered[..4], before[..4]);
    assert!(numbers(&altered[4]).zip(numbers(&before[4])).all(|(new, old)| new != old));
}

fn numbers(graph: &Graph) -> impl Iterator<Item = f32> {
    graph.nodes.into_iter().chain(graph.edges).chain(graph.context)
}

#[test]
fn graphs_of_a_straight_line_and_of_a_standstill() {
    let line: Vec<_> = (1..300)
        .map(f64::from)
        .map(|price| Candle { high: price, low: price, close: price, volume: 0.1 })
        .collect();
    // The last of 200 consecutive integers is 99.5 above their mean; their variance is (200² − 1) / 12.
    for Graph { context, edges, .. } in graphs(&ohlcv(&line)).unwrap() {
        assert_eq!(context[3..5], [(99.5 / (39_999.0_f64 / 12.0).sqrt()) as f32, 0.0]);
        // Both BBW and NATR fall as 1 / price, and RSI stays at 100.
        assert_eq!(edges[..2], [0.0, 0.0]);
        assert!(edges[2] > 0.999, "{edges:?}");
    }
    assert_eq!(graphs(&ohlcv(&market(0, &[(Spell::Flat, 300)]))), Some(Default::default()));
}
