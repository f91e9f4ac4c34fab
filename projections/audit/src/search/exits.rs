//! What brought each exit about. That is mostly a record of another trace.

use rickbrain_events::{
    Directive, Event, ExitPlanned, ExitReason, HaltKind, Origin, Record, State, Strategy, Verb,
};
use rickbrain_journal::Error;

use super::shelf::Shelf;
use crate::index::Turn;
use crate::story::strategy_of;
use crate::{Gathering, Index};

/// From a plan back to a program's bar: the instruction's copy, itself, the answer and the question.
const STEPS_MAX: usize = 4;

pub(super) fn add_causes(
    index: &Index,
    shelf: &mut Shelf<'_>,
    into: &mut Gathering,
) -> Result<(), Error> {
    for (record, plan) in into.decisive_plans() {
        let life: Vec<Record> = into.entry_of(plan.position).cloned().collect();
        let strategy = life.iter().find_map(|one| strategy_of(&one.event));
        let mut latest = |is_wanted: &dyn Fn(Turn) -> bool| {
            let mut earlier = index.turnings();
            earlier.retain(|one| one.record.stream == record.id.stream && one.record < record.id);
            let found = earlier.iter().rfind(|one| is_wanted(one.turn));
            shelf.all(found.map(|one| one.record))
        };
        // These follow from a state, so the plan's own cause may be any price or timer.
        let causes = match plan.reason {
            ExitReason::KillSwitch => {
                latest(&|turn| matches!(turn, Turn::Halted(HaltKind::Daily | HaltKind::Overall)))?
            }
            ExitReason::Flatten => latest(&|turn| turn == Turn::Flatten)?,
            ExitReason::PanicClose => latest(
                &|turn| matches!(turn, Turn::Suspended(one) if one == Strategy::BRAIN || Some(one) == strategy),
            )?,
            _ => match wish_behind(shelf, &record, &plan)? {
                none if none.is_empty() => wish_in_flight(index, shelf, &life, &plan)?,
                found => found,
            },
        };
        into.lead_to(record.id, causes);
    }
    Ok(())
}

/// The wish that `answer` answers, after what led to the wish.
fn wish_behind(
    shelf: &mut Shelf<'_>,
    answer: &Record,
    plan: &ExitPlanned,
) -> Result<Vec<Record>, Error> {
    let (mut chain, mut later) = (Vec::<Record>::new(), answer.clone());
    for _ in 0..STEPS_MAX {
        let Some(cause) = shelf.cause_of(&later)? else { break };
        let is_last = match &cause.event {
            Event::Signal(signal)
                if (signal.symbol, signal.state) == (plan.symbol, State::Flat) =>
            {
                false
            }
            Event::Instruction(told) if told.symbol == plan.symbol => match told.directive {
                Directive::Buy(_) | Directive::Sell(_) => break,
                _ => false,
            },
            Event::Answered(_) => false,
            // Only the target of a move was refused.
            Event::InstructionRefused(no) if no.action == Verb::Move => false,
            Event::Heartbeat(beat) if beat.states.contains(&(plan.symbol, State::Flat)) => true,
            Event::Commanded(_) if plan.reason == ExitReason::Operator => true,
            Event::Fusion(_) | Event::Consulted(_) => true,
            _ => break,
        };
        // An original takes the place of its copy.
        chain.pop_if(|copy| copy.origin == Origin::Peer);
        chain.push(cause.clone());
        later = cause;
        if is_last {
            break;
        }
    }
    chain.reverse();
    Ok(chain)
}

/// A wish to leave that comes while the entry is at the broker is acted on after the fill.
fn wish_in_flight(
    index: &Index,
    shelf: &mut Shelf<'_>,
    entry: &[Record],
    plan: &ExitPlanned,
) -> Result<Vec<Record>, Error> {
    let Some((approved, opened)) = entry.first().zip(entry.last()) else { return Ok(Vec::new()) };
    let ours = (strategy_of(&opened.event), Some(plan.symbol));
    let mut deeds = index.deeds(approved.at..=opened.at);
    deeds.retain(|deed| (approved.id..opened.id).contains(deed));
    let put_off = shelf.all(deeds)?.into_iter().find(|one| {
        let is_to_leave = match one.event {
            Event::SignalIgnored(ignored) => ignored.state == State::Flat,
            Event::InstructionIgnored(ignored) => ignored.action == Verb::Close,
            _ => false,
        };
        is_to_leave && (strategy_of(&one.event), one.event.symbol()) == ours
    });
    put_off.map_or(Ok(Vec::new()), |answer| wish_behind(shelf, &answer, plan))
}
