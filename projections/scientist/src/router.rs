//! Which service gets a question, and which calls are still out. It makes no call itself.

use std::collections::BTreeMap;

use rickbrain_config::Agents;
use rickbrain_events::{
    AgentName, Asked, Cause, Heard, Record, RecordId, Replied, Service, ServiceError, ServiceName,
    ServiceStanding, Span, Symbol, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::meter::Meter;

/// Calls that were given up are remembered, to put a late answer in its trace.
const GIVEN_UP_MAX: usize = 64;
/// With less than this left, another backend would only be charged for nothing.
const ATTEMPT_MIN: Span = Span::from_millis(250);
/// Each call is a connection, and a process is often allowed only 1,024 files.
const OPEN_CALLS_MAX: usize = 512;
/// The questions of all the bars that close together must fit one commit.
const OPEN_BYTES_MAX: usize = 4 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ServiceRouter {
    services: Vec<Service>,
    /// Also of services that are no longer chosen: leaving one out for a start resets nothing.
    meters: BTreeMap<ServiceName, Meter>,
    open: Vec<Call>,
    given_up: Vec<Cause>,
    settled: Option<Settled>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Call {
    place: Cause,
    asked: Asked,
}

/// The call that the latest timely reply closed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Settled {
    by: RecordId,
    pub(crate) asked: Asked,
    /// Why the service is now paused, if that is news.
    pub(crate) pause: Option<ServiceError>,
}

/// A service, and how much of a question's time it gets.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub(crate) service: ServiceName,
    pub(crate) within: Span,
    pub(crate) spare: Span,
}

fn serves(service: &Service, agent: AgentName) -> bool {
    match service.model {
        Some(_) => Agents::asks_llm(agent),
        None => service.name.as_str() == agent.as_str(),
    }
}

impl ServiceRouter {
    pub(crate) fn choose(&mut self, services: &[Service]) {
        self.services = services.to_vec();
        services.iter().for_each(|service| _ = self.meters.entry(service.name).or_default());
    }

    pub(crate) fn has_llm(&self) -> bool {
        self.services.iter().any(|service| service.model.is_some())
    }

    /// The first service that may be called, or why the first of all may not.
    pub(crate) fn first_turn(
        &self,
        agent: AgentName,
        time: Span,
        now: Timestamp,
    ) -> Result<Turn, ServiceError> {
        let candidates = self.services.iter().filter(|service| serves(service, agent));
        let turns = candidates.map(|service| self.turn(service, time, now));
        let turn = turns
            .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
            .unwrap_or(Err(ServiceError::NotConfigured))?;
        if self.is_busy() { Err(ServiceError::Busy) } else { Ok(turn) }
    }

    fn is_busy(&self) -> bool {
        let prompts = self.open.iter().map(|call| &call.asked.prompt);
        let bytes: usize = prompts.map(|it| it.instructions.len() + it.facts.len()).sum();
        self.open.len() >= OPEN_CALLS_MAX || bytes >= OPEN_BYTES_MAX
    }

    /// The backend after the one that has failed, if there is time for it.
    pub(crate) fn next_turn(&self, failed: &Asked, took: Span, now: Timestamp) -> Option<Turn> {
        let left = failed.within.millis() + failed.spare.millis() - took.millis();
        let time = Some(Span::from_millis(left)).filter(|&time| time >= ATTEMPT_MIN)?;
        let later = self.services.iter().skip_while(|service| service.name != failed.service);
        let mut candidates = later.skip(1).filter(|service| serves(service, failed.agent));
        candidates.find_map(|service| self.turn(service, time, now).ok())
    }

    fn turn(&self, service: &Service, time: Span, now: Timestamp) -> Result<Turn, ServiceError> {
        let meter = self.meters.get(&service.name).ok_or(ServiceError::NotConfigured)?;
        meter.bar(service, now).map_or(Ok(()), |(error, _)| Err(error))?;
        if meter.is_on_trial() && self.open.iter().any(|call| call.asked.service == service.name) {
            return Err(ServiceError::Breaker);
        }
        let within = service.timeout.map_or(time, |most| most.min(time));
        let spare = Span::from_millis(time.millis() - within.millis());
        Ok(Turn { service: service.name, within, spare })
    }

    pub(crate) fn ask(&mut self, asked: &Asked, record: &Record) {
        self.meters.entry(asked.service).or_default().charge_request(record.at);
        self.open.push(Call { place: record.as_cause(), asked: asked.clone() });
    }

    /// Returns the call that this closes. A late reply closes none.
    pub(crate) fn hear(&mut self, replied: &Replied, record: &Record) -> Option<&Asked> {
        let (meter, now) = (self.meters.entry(replied.service).or_default(), record.at);
        meter.charge_tokens(replied.tokens(), now);
        self.given_up.retain(|place| place.record != replied.asked);
        let index = self.open.iter().position(|call| call.place.record == replied.asked)?;
        let service = self.services.iter().find(|service| service.name == replied.service);
        let pause = service.and_then(|service| {
            match &replied.outcome {
                Heard::Valid(_) => meter.succeed(),
                // No call was made, so it says nothing of the service.
                Heard::Failed(fault) if fault.error == ServiceError::NotRecorded => {
                    meter.refund_request();
                }
                Heard::Failed(fault) => {
                    if meter.fail(fault, service, now) {
                        return Some(fault.error);
                    }
                }
            }
            meter.runs_out(service, now).then_some(ServiceError::Budget)
        });
        let Call { place, asked } = self.open.remove(index);
        if replied.error() == Some(ServiceError::Timeout) {
            self.remember(place);
        }
        Some(&self.settled.insert(Settled { by: record.id, asked, pause }).asked)
    }

    pub(crate) fn settled_by(&self, reply: RecordId) -> Option<&Settled> {
        self.settled.as_ref().filter(|settled| settled.by == reply)
    }

    /// Its bar is over, so no answer can count any more.
    pub(crate) fn give_up_on(&mut self, symbol: Symbol) {
        while let Some(index) = self.open.iter().position(|call| call.asked.symbol == symbol) {
            let call = self.open.remove(index);
            self.remember(call.place);
        }
    }

    fn remember(&mut self, place: Cause) {
        if self.given_up.len() == GIVEN_UP_MAX {
            self.given_up.remove(0);
        }
        self.given_up.push(place);
    }

    /// The calls died with the process.
    pub(crate) fn restart(&mut self) {
        self.open.clear();
        self.given_up.clear();
    }

    pub(crate) fn open_calls(&self) -> impl Iterator<Item = (RecordId, &Asked)> {
        self.open.iter().map(|call| (call.place.record, &call.asked))
    }

    pub(crate) fn place_of(&self, asked: RecordId) -> Option<Cause> {
        let open = self.open.iter().map(|call| &call.place);
        open.chain(&self.given_up).find(|place| place.record == asked).copied()
    }

    pub(crate) fn standings(&self, now: Timestamp) -> Vec<ServiceStanding> {
        let standing = |one: &Service| Some(self.meters.get(&one.name)?.standing(one, now));
        self.services.iter().filter_map(standing).collect()
    }
}
