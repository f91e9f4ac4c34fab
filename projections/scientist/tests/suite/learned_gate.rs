//! A learned gate can shut what the plain gate opened, and nothing else.

use rickbrain_config::{Judge, LearnedGate, Model, Parameters, SharpFall, Training};
use rickbrain_events::*;
use rickbrain_indicators::networks::{Dense, Encoder};

use crate::support::*;

/// Sees more danger the higher the one-bar returns lie in the last step.
fn encoder() -> Encoder {
    let only = |place: usize, count: usize| (0..count).map(|at| f32::from(at == place)).collect();
    Encoder {
        step: Dense::new(only(45, 55 * 16), vec![0.0; 16]).unwrap(),
        verdict: Dense::new(only(16, 32), vec![0.0]).unwrap(),
        ..Encoder::default()
    }
}

fn install(bench: &mut Bench, limit: f64) {
    let (sharp_fall, judge) = (SharpFall { hours: 4, atrs: 2.0 }, Judge::Encoder);
    let gate = LearnedGate { sharp_fall, judge, limits: [limit; 3], encoder: encoder() };
    let training = Training { symbols: vec![BTC], from: Timestamp::EPOCH, to: bench.now };
    let model = Model { parameters: Parameters::Gate(Box::new(gate)), training };
    bench.config = bench.config.with_model(&model.text(), "the gate").unwrap();
    bench.input(Event::ConfigLoaded(bench.config.record()));
}

/// So high a score is never reached, so the symbol stays flat.
const NEVER_ENTERS: &str = r#"{"hysteresis": {"entry_confidence_min": 1.0}}"#;

#[test]
fn it_is_asked_only_where_agents_would_be_and_above_its_limit_none_is() {
    let mut bench = Bench::new(NEVER_ENTERS);
    install(&mut bench, 0.5);
    let mut outcomes = Vec::new();
    for (plain, gated) in Bench::new(NEVER_ENTERS).wander(2_000).iter().zip(bench.wander(2_000)) {
        assert_eq!(all!(GateEvaluated in gated), all!(GateEvaluated in plain));
        let (verdicts, forecasts) = (all!(Verdict in plain), all!(Forecast in gated));
        assert_eq!(forecasts.len(), usize::from(!verdicts.is_empty()));
        for Forecast { graphs, danger, .. } in forecasts.into_iter().map(|boxed| *boxed) {
            assert_eq!(danger.value, graphs.map(|graphs| encoder().danger(&graphs)));
            assert_eq!(danger.passed, danger.value.is_some_and(|value| value <= 0.5));
            assert_eq!(all!(Verdict in gated), verdicts[..if danger.passed { 4 } else { 0 }]);
            outcomes.push(danger.passed);
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn one_that_is_always_shut_lets_nothing_in_and_delays_no_exit() {
    let eager = r#"{"hysteresis": {"entry_confidence_min": 0.6, "exit_confidence_max": 0.55}}"#;
    let signals = |bench: &mut Bench| -> Vec<_> {
        let signals = all!(Signal in bench.wander(3_000).concat());
        signals.iter().map(|signal| (signal.time, signal.state)).collect()
    };
    assert!(!signals(&mut Bench::new(eager)).is_empty());
    let mut shut = Bench::new(eager);
    install(&mut shut, 0.0);
    assert_eq!(signals(&mut shut), []);

    let mut holding = Bench::long(eager);
    install(&mut holding, 0.0);
    let exit = signals(&mut Bench::long(eager))[0];
    assert_eq!((signals(&mut holding)[0], exit.1), (exit, State::Flat));
}
