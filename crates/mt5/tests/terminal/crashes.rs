//! Killing each party at each step of each kind of order.

use rickbrain_events::*;

use crate::rig::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Victim {
    Expert,
    Terminal,
    Muscle,
}

#[derive(Debug, Clone, Copy)]
enum Request {
    Entry,
    /// Closing half and moving the stop.
    Target,
    Exit,
}

/// A victim that lives this long after the order has outlived every step of it.
const STEPS_OF_AN_ORDER: Span = Span::seconds(2);

fn watch(rig: &mut Rig, span: Span) {
    let until = rig.now() + span;
    while rig.now() < until {
        rig.step(Span::seconds(10));
        let truth = rig.truth();
        assert!(truth.entries() <= 1, "a second entry");
        assert!(truth.positions.iter().all(|held| held.is_buy && held.stop.is_positive()));
    }
}

/// Returns whether the entry was made, or None if the order was over before step `step`.
fn crash(habits: Habits, victim: Victim, request: Request, step: usize) -> Option<bool> {
    let mut rig = Rig::ready(habits).with("set fragment_bytes 0");
    let held = (!matches!(request, Request::Entry)).then(|| rig.buy());
    match victim {
        Victim::Muscle => rig.fuse = Some(step),
        Victim::Expert | Victim::Terminal => rig.tell(format!("set crash_at {}", step + 1)),
    }
    match request {
        Request::Entry => rig.signal(State::Long),
        Request::Target => rig.reach_target(held?),
        Request::Exit => rig.command(Command::Flatten),
    }
    let until = rig.now() + STEPS_OF_AN_ORDER;
    while rig.life == Life::Running && rig.truth().running {
        (rig.now() < until).then(|| rig.step(Span::seconds(1)))?;
    }

    if victim == Victim::Terminal {
        rig.tell("set connected 0");
        watch(&mut rig, Span::seconds(40));
    }
    if victim == Victim::Muscle {
        rig.start_muscle()
    } else {
        rig.start_expert()
    }
    watch(&mut rig, Span::seconds(15));
    rig.tell("set connected 1");
    watch(&mut rig, Span::seconds(30));
    let limit = rig.now() + Span::minutes(15);
    while rig.engine.state().bridge().has_orders_in_flight() && rig.now() < limit {
        watch(&mut rig, Span::seconds(30));
    }

    let truth = rig.truth();
    rig.assert_agrees(truth.positions.len());
    match (request, held) {
        (Request::Target, Some(held)) => {
            let left = truth.positions[0];
            assert!((held.volume * Factor::HALF - left.volume).abs() <= Lots::new(1, 2));
            assert!(left.stop > held.price && truth.deals.len() == 3);
        }
        (Request::Exit, _) => assert_eq!(rig.exits(), [ExitReason::Flatten]),
        _ => assert_eq!(rig.refusals().len() + truth.positions.len(), 1),
    }
    Some(truth.entries() == 1)
}

fn crash_at_every_step(habits: Habits, victim: Victim) {
    for request in [Request::Entry, Request::Target, Request::Exit] {
        let run = |step| {
            eprintln!("{victim:?} dies at step {step} of {request:?}");
            crash(habits, victim, request, step)
        };
        let entered: Vec<bool> = (0..).map_while(run).collect();
        assert!(entered.len() >= 6 && entered.contains(&true));
        assert_eq!(entered.contains(&false), matches!(request, Request::Entry));
    }
}

scenarios! {
    fn the_expert_dies(habits) {
        crash_at_every_step(habits, Victim::Expert);
    }

    fn the_terminal_dies(habits) {
        crash_at_every_step(habits, Victim::Terminal);
    }

    fn the_muscle_dies(habits) {
        crash_at_every_step(habits, Victim::Muscle);
    }

    fn an_intent_file_that_is_lost_voids_nothing_that_filled(habits) {
        let mut rig = Rig::ready(habits).with("mishap 0 1 60000");
        rig.signal(State::Long);
        rig.run(Span::seconds(3));
        rig.tell("kill");
        std::fs::remove_file(rig.terminal.file("5001-intents.txt")).unwrap();
        rig.start_expert();
        watch(&mut rig, Span::minutes(1));
        assert_eq!(logged!(rig, IntentVoided), []);
        rig.assert_agrees(1);
    }
}
