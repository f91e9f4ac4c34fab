//! Sets what caused each exit before it, and sums that up.

use rickbrain_events::{Event, ExitPlanned, ExitReason, Origin, Record, RecordId, Ticket};

use super::{Finding, Gathering, Line, narrow};
use crate::describe;
use crate::words::time_in_words;

pub(super) fn can_cause_an_exit(event: &Event) -> bool {
    use Event::{Commanded, Halted, Heartbeat, Instruction, Signal, Suspended};
    matches!(
        event,
        Signal(_) | Instruction(_) | Commanded(_) | Halted(_) | Suspended(_) | Heartbeat(_)
    )
}

impl Gathering {
    /// The plans that a strategy, a person or a halt may have asked for, and that set how a position
    /// left: each close, the start of tight trailing, and a strategy's last move.
    pub(crate) fn decisive_plans(&self) -> Vec<(Record, ExitPlanned)> {
        let mut decisive = Vec::<(Record, ExitPlanned)>::new();
        for record in self.records.values() {
            let Event::ExitPlanned(plan) = record.event else { continue };
            let is_alike = |(_, other): &(Record, ExitPlanned)| {
                (other.position, other.reason) == (plan.position, plan.reason)
            };
            match plan.reason {
                ExitReason::TightStop if decisive.iter().any(is_alike) => continue,
                ExitReason::MovedStop => decisive.retain(|earlier| !is_alike(earlier)),
                ExitReason::TightStop
                | ExitReason::Strategy
                | ExitReason::RequestBudget
                | ExitReason::Operator
                | ExitReason::Flatten
                | ExitReason::KillSwitch
                | ExitReason::PanicClose => {}
                _ => continue,
            }
            decisive.push((record.clone(), plan));
        }
        decisive
    }

    /// Its approvals, and then its opening.
    pub(crate) fn entry_of(&self, position: Ticket) -> impl Iterator<Item = &Record> {
        let opened = self.records.values().find(
            |one| matches!(one.event, Event::PositionOpened(opened) if opened.position == position),
        );
        let approvals = self.records.values().filter(move |one| {
            let is_its = |opened: &Record| {
                (opened.trace, opened.event.symbol()) == (one.trace, one.event.symbol())
            };
            matches!(one.event, Event::RiskApproved(_)) && opened.is_some_and(is_its)
        });
        approvals.chain(opened)
    }

    pub(crate) fn lead_to(&mut self, plan: RecordId, causes: Vec<Record>) {
        self.causes.insert(plan, causes);
    }

    pub(super) fn with_causes(&mut self, own: Vec<Line>) -> Vec<Line> {
        let mut lines = Vec::new();
        for line in own {
            let mut causes = self.causes.remove(&line.record.id).unwrap_or_default();
            causes.retain_mut(|cause| {
                let is_here = |id| self.records.contains_key(&id);
                let original = cause.cause.filter(|_| cause.origin == Origin::Peer);
                let is_new = !is_here(cause.id) && !original.is_some_and(is_here);
                is_new && line.record.event.symbol().is_none_or(|of| narrow(&mut cause.event, of))
            });
            lines.extend(causes.into_iter().map(|record| Line { depth: line.depth, record }));
            lines.push(line);
        }
        lines
    }

    pub(super) fn exit_causes(&self) -> Vec<Finding> {
        let cause =
            |(record, plan): &(Record, _)| exit_cause(record, plan, self.causes.get(&record.id)?);
        self.decisive_plans().iter().filter_map(cause).collect()
    }
}

fn exit_cause(record: &Record, plan: &ExitPlanned, causes: &[Record]) -> Option<Finding> {
    let at = time_in_words(record.at);
    let Some(cause) = causes.iter().rfind(|cause| can_cause_an_exit(&cause.event)) else {
        let text = format!(
            "The stop was tightened at {at} without a signal: news was near, or a heartbeat said 0."
        );
        let finding = Finding { trace: record.trace, ..Finding::of(record, &text) };
        return (plan.reason == ExitReason::TightStop).then_some(finding);
    };
    let effect = match plan.reason {
        ExitReason::TightStop => "The stop was tightened",
        ExitReason::MovedStop => "The stop or target was last moved",
        _ if plan.keep.is_some_and(|keep| keep.is_positive()) => "A partial close was decided",
        _ => "The close was decided",
    };
    let text = format!("{effect} at {at}, because of this. {}.", describe(&cause.event));
    // A program's instruction is told in the trace of the bar that it answered.
    let trace = causes.first()?.trace;
    let (symbol, position) = (Some(plan.symbol), Some(plan.position));
    Some(Finding { symbol, position, trace, ..Finding::of(cause, &text) })
}
