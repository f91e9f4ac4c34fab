//! Giving the simulated hosts their inputs.

use rickbrain_config::Config;
use rickbrain_events::{BrokerQueried, Event, Heartbeat, Record, Role, Timestamp};
use rickbrain_market_data::{Move, Tape};

use crate::Error;
use crate::hosts::Hosts;

/// Loads the config, and ends whatever outage the recording was in.
pub(super) fn mend(
    hosts: &mut Hosts<'_>,
    at: Timestamp,
    config: Option<&Config>,
) -> Result<(), Error> {
    if let Some(config) = config {
        load(hosts, at, config)?;
    }
    heal(hosts, at)?;
    if hosts.muscle.state().bridge().connection().is_none() {
        hosts.broker.query(at, &BrokerQueried { deals_since: at, in_doubt: Vec::new() });
    }
    hosts.settle(at, None)
}

fn load(hosts: &mut Hosts<'_>, at: Timestamp, config: &Config) -> Result<(), Error> {
    let event = Event::ConfigLoaded(config.record());
    hosts.broker.restore(&Record::root(hosts.muscle.last(), at, event.clone()))?;
    hosts.tell_muscle(at, event.clone())?;
    hosts.tell_brain(at, event)
}

/// Has every strategy that the muscle doubts speak up, with the muscle's own config.
fn heal(hosts: &mut Hosts<'_>, at: Timestamp) -> Result<(), Error> {
    let bridge = hosts.muscle.state().bridge();
    let config_hash = bridge.config().hash();
    let doubted: Vec<_> =
        bridge.strategies().filter(|one| one.suspended || !one.config_matches).collect();
    doubted.into_iter().try_for_each(|one| {
        let heartbeat = Heartbeat { strategy: one.strategy, config_hash, states: Vec::new() };
        hosts.tell_muscle(at, Event::Heartbeat(heartbeat))
    })
}

pub(super) fn fire_timers(
    hosts: &mut Hosts<'_>,
    tape: &Tape,
    until: Timestamp,
) -> Result<(), Error> {
    while let Some(now) = hosts.fire_timer(until)? {
        hosts.settle(now, tape.standing_since(now))?;
    }
    Ok(())
}

/// Plays the made-up quotes that come before `until`.
pub(super) fn play(hosts: &mut Hosts<'_>, tape: &mut Tape, until: Timestamp) -> Result<(), Error> {
    while let Some(next) = tape.next_time()?.filter(|&next| next < until) {
        fire_timers(hosts, tape, next)?;
        let bridge = hosts.muscle.state().bridge();
        if let Some(Move { at, event }) =
            tape.next_move(&|symbol, to| bridge.next_level(symbol, to))?
        {
            feed(hosts, tape, Record::root(hosts.muscle.last(), at, event))?;
        }
    }
    Ok(())
}

pub(super) fn feed(hosts: &mut Hosts<'_>, tape: &Tape, mut input: Record) -> Result<(), Error> {
    let (at, mut standing_since) = (input.at, tape.standing_since(input.at));
    fire_timers(hosts, tape, at)?;
    if input.id.stream.role() == Role::Brain {
        hosts.tell_brain(at, input.event)?;
        return hosts.settle(at, standing_since);
    }
    let is_config = matches!(input.event, Event::ConfigLoaded(_));
    match &mut input.event {
        Event::Tick(quote) | Event::PathQuote(quote) => hosts.broker.quote(quote),
        Event::Signal(signal) => {
            signal.config_hash = hosts.muscle.state().bridge().config().hash();
            standing_since = standing_since.or(Some(at));
        }
        Event::ConfigLoaded(text) => {
            // A brain that had yet to load it was an outage, which the simulation does not have.
            hosts.tell_brain(at, Event::ConfigLoaded(text.clone()))?;
            hosts.broker.restore(&input)?;
        }
        _ => {}
    }
    hosts.tell_muscle(at, input.event)?;
    if is_config {
        heal(hosts, at)?;
    }
    hosts.settle(at, standing_since)
}
