//! The real code, on a few seeds. `rickbrain simulate` runs as many as one likes.

use rickbrain_fault_sim::{Circumstance, Honest, Tally, simulate};

#[test]
fn nothing_is_violated_while_faults_strike_and_trades_happen() {
    let mut tally = Tally::default();
    for seed in 1..=12 {
        let run = simulate(seed, &mut Honest);
        assert_eq!(run.violation, None, "seed {seed}:\n{}", run.story.join("\n"));
        tally.add(&run.tally);
    }
    assert!(tally.faults.len() >= 18 && tally.faults_with_an_order_in_flight > 20, "{tally:?}");
    assert!(tally.trades > 20 && tally.trades_of_the_brain > 0 && tally.forks > 0, "{tally:?}");
    assert!(tally.circumstances.len() >= 18 && tally.presets.len() >= 5, "{tally:?}");

    let count = |kind| tally.circumstances.get(&kind).copied().unwrap_or_default();
    for kind in [
        Circumstance::Short,
        Circumstance::TargetHit,
        Circumstance::WaitingEntryFilled,
        Circumstance::WaitingEntryDropped,
        Circumstance::TwoStrategiesOnASymbol,
        Circumstance::InstructionRetried,
        Circumstance::PartialCloseAsked,
        Circumstance::LevelMoved,
        Circumstance::StrategyHalted,
    ] {
        assert!(count(kind) >= 3, "too few of {kind}: {tally:?}");
    }
    for kind in [Circumstance::RunWithInstructions, Circumstance::RunWithStrategiesFile] {
        assert!((1..12).contains(&count(kind)), "runs are all alike in {kind}: {tally:?}");
    }
}

#[test]
fn a_seed_fixes_the_whole_story() {
    assert_eq!(simulate(3, &mut Honest), simulate(3, &mut Honest));
}
