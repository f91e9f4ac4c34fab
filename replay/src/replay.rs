//! Feeding a stream's inputs to fresh projections, and comparing all that they decide.
//!
//! A start record names the revision of the rules that decided what follows it. Under this build's
//! own, the first difference ends the replay. Under any other, differences are expected: they are
//! listed, and the replay goes on from the recorded state.

mod earlier;
mod findings;
mod originals;

use std::iter::Peekable;
use std::ops::Range;

use rickbrain_audit::pruned_until;
#[cfg(feature = "brain")]
use rickbrain_brain::Brain;
use rickbrain_events::engine::{Divergence, Engine, Projection, STEP_RECORDS_MAX};
use rickbrain_events::{Event, Origin, Record, Role, RulesRevision, Span, Started, Timestamp};
use rickbrain_journal::{Log, RecordReader, StreamName};
use rickbrain_muscle::Muscle;
use rickbrain_node::link::branches;
use rickbrain_node::snapshot::{self, Build};
use rickbrain_node::{Host, catch_up};

use self::earlier::Earlier;
pub use self::findings::{Difference, Differences, OtherRules, Replayed};
use self::originals::Originals;
use crate::Error;

/// Replays every host's stream in the log, and checks what each took from the other.
pub fn replay(log: &Log) -> Result<Replayed, Error> {
    replay_period(log, Timestamp::EPOCH..Timestamp::NEVER, None)
}

/// Earlier records are only folded in, from the nearest snapshot of `build` if there is one. So the
/// period is decided with the config and the state that its hosts had.
pub fn replay_period(
    log: &Log,
    period: Range<Timestamp>,
    build: Option<Build>,
) -> Result<Replayed, Error> {
    let mut all = Replayed::default();
    for name in log.streams()? {
        all.add(match name.id().role() {
            _ if branches::is_damaged(&name) || branches::is_in_transit(&name) => continue,
            Role::Muscle => resume::<Muscle>(log, &name, &period, build)?,
            #[cfg(feature = "brain")]
            Role::Brain => resume::<Brain>(log, &name, &period, build)?,
            #[cfg(not(feature = "brain"))]
            Role::Brain => continue,
            Role::Import | Role::Lab => continue,
        });
    }
    Ok(all)
}

pub fn replay_stream<P: Projection + Clone>(
    log: &Log,
    name: &StreamName,
    state: P,
) -> Result<Replayed, Error> {
    decide_again(log, name, Engine::new(name.id(), state), None, Timestamp::NEVER)
}

fn resume<P: Host>(
    log: &Log,
    name: &StreamName,
    period: &Range<Timestamp>,
    build: Option<Build>,
) -> Result<Replayed, Error> {
    let period = &(period.start.max(whole_from(log, name)?)..period.end);
    let loaded = build.and_then(|build| snapshot::load(log, name, build, period.start));
    let snapshots = usize::from(loaded.is_some());
    let mut engine = loaded.unwrap_or_else(|| Engine::new(name.id(), P::default()));
    let mut earlier = Earlier::default();
    let before = period.start.min(period.end);
    let folded = if before > Timestamp::EPOCH {
        catch_up(log, name, before, &mut engine, &mut earlier)?.records
    } else {
        0
    };
    let replayed = decide_again(log, name, engine, earlier.last_start, period.end)?;
    Ok(Replayed { snapshots, folded, ..replayed })
}

/// Without its ticks a pruned part cannot be decided again. A day of them mends the bars' state.
pub(crate) fn whole_from(log: &Log, name: &StreamName) -> Result<Timestamp, Error> {
    Ok(pruned_until(log, name)?.map_or(Timestamp::EPOCH, |cut| cut + Span::days(1)))
}

fn decide_again<P: Projection + Clone>(
    log: &Log,
    name: &StreamName,
    mut engine: Engine<P>,
    last_start: Option<Started>,
    end: Timestamp,
) -> Result<Replayed, Error> {
    let mut recorded = log.records(name, engine.last().seq + 1)?.peekable();
    let mut originals = Originals::of(log)?;
    let mut result = Replayed { streams: 1, ..Replayed::default() };
    // Only this build can have left the snapshot that it may start from.
    let mut revision = last_start.as_ref().map_or(RulesRevision::CURRENT, |it| it.rules_revision);
    result.versions.extend(last_start.map(|started| started.version));
    let mut step = Vec::new();
    while read_step(&mut recorded, &mut step)? && step[0].at < end {
        let input = &step[0];
        match &input.event {
            Event::ConfigLoaded(_) => {
                revision = coming_revision(log, name, input)?.unwrap_or(revision)
            }
            Event::Started(started) => {
                revision = started.rules_revision;
                result.versions.push(started.version.clone());
            }
            _ => {}
        }
        // A copy must equal its original under any rules.
        result.first_difference = originals.check(input)?;
        if result.first_difference.is_none() {
            replay_step(&mut engine, &step, revision, &mut result)?;
        }
        if result.first_difference.is_some() {
            break;
        }
    }
    Ok(result)
}

/// Reads an input with all that was decided on it. False at the end of the stream.
fn read_step(recorded: &mut Peekable<RecordReader>, step: &mut Vec<Record>) -> Result<bool, Error> {
    step.clear();
    step.extend(recorded.next().transpose()?);
    let is_decided =
        |next: &Result<Record, _>| matches!(next, Ok(one) if one.origin == Origin::Decided);
    while step.len() < STEP_RECORDS_MAX
        && let Some(decided) = recorded.next_if(is_decided)
    {
        step.push(decided?);
    }
    // A step that is cut short by damage must not pass for a difference.
    recorded.next_if(Result::is_err).transpose()?;
    Ok(!step.is_empty())
}

/// What a host records as it comes up, ending with its start.
fn is_part_of_a_start(event: &Event) -> bool {
    use Event::{ConfigLoaded, ExecutionChosen, ServicesChosen, Started};
    matches!(event, ConfigLoaded(_) | ExecutionChosen(_) | ServicesChosen(_) | Started(_))
}

/// A build loads its config before it records its start, and both are under its own rules.
fn coming_revision(
    log: &Log,
    name: &StreamName,
    config: &Record,
) -> Result<Option<RulesRevision>, Error> {
    for record in log.records(name, config.id.seq + 1)? {
        match record? {
            Record { event: Event::Started(started), .. } => {
                return Ok(Some(started.rules_revision));
            }
            Record { event: Event::ConfigLoaded(_), .. } => break,
            next if next.origin == Origin::Decided || is_part_of_a_start(&next.event) => {}
            _ => break,
        }
    }
    Ok(None)
}

fn replay_step<P: Projection + Clone>(
    engine: &mut Engine<P>,
    step: &[Record],
    revision: RulesRevision,
    result: &mut Replayed,
) -> Result<(), Error> {
    let is_strict = revision == RulesRevision::CURRENT;
    // A host that was down records no timers for the time that it missed.
    let due = engine.due(step[0].at).filter(|_| !is_part_of_a_start(&step[0].event));
    if let Some(deadline) = due.filter(|&due| (due, &Event::TIMER) != (step[0].at, &step[0].event))
    {
        let ours = engine.clone().input(deadline, Event::TIMER)?.to_vec();
        if is_strict {
            result.first_difference = Some(Difference::first(step, &ours));
            return Ok(());
        }
        result.other_rules.compare(&[], &ours[1..]);
    }
    let Divergence { index, ours } =
        engine.follow(step)?.unwrap_or(Divergence { index: step.len(), ours: Vec::new() });
    result.records += index as u64;
    if !is_strict {
        result.other_rules.revisions.insert(revision);
        result.other_rules.compare(&step[index..], &ours);
    } else if index < step.len() || !ours.is_empty() {
        result.first_difference = Some(Difference::first(&step[index..], &ours));
    }
    Ok(())
}
