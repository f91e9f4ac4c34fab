//! The real code, on a few seeds. `rickbrain simulate` runs as many as one likes.

use rickbrain_fault_sim::{Honest, Tally, simulate};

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
}

#[test]
fn a_fast_clock_does_not_spend_tomorrows_room_for_loss() {
    let run = simulate(3_350, &mut Honest);
    assert_eq!(run.violation, None);
    assert!(run.story.iter().any(|line| line.contains("(9007)")), "{}", run.story.join("\n"));
}

#[test]
fn a_gap_that_waited_for_an_order_in_flight_is_still_a_gap() {
    let run = simulate(7_178, &mut Honest);
    assert_eq!(run.violation, None);
    assert!(run.story.iter().any(|line| line.contains("BREACH")), "{}", run.story.join("\n"));
}

#[test]
fn a_seed_fixes_the_whole_story() {
    assert_eq!(simulate(3, &mut Honest), simulate(3, &mut Honest));
}
