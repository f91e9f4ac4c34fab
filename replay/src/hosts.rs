//! Muscle and brain joined in one thread, with no delay between them.

use std::collections::VecDeque;
use std::sync::Arc;

use rickbrain_brain::Brain;
use rickbrain_events::engine::{Engine, Outbox, StepError};
use rickbrain_events::{
    BySymbol, Cause, Event, HaltKind, Polled, Record, Strategy, Tick, Timestamp,
};
use rickbrain_market_data::Play;
use rickbrain_muscle::{BrokerClient, BrokerRequest, Muscle};

use crate::Error;
use crate::answers::Answers;
use crate::programs::Programs;

/// Not generic, so that the hot loop is compiled once, and in this crate, which is built for speed.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[Record]) -> Result<(), Error>;

trait Step<P>: FnOnce(&mut Engine<P>) -> Result<&[Record], StepError> {}

impl<P, F: FnOnce(&mut Engine<P>) -> Result<&[Record], StepError>> Step<P> for F {}

pub(crate) struct Hosts<'a> {
    pub(crate) muscle: Engine<Muscle>,
    /// None where files stand in for every strategy.
    brain: Option<Engine<Brain>>,
    /// The time at which queued messages arrive.
    pub(crate) now: Timestamp,
    to_broker: Outbox<Record>,
    to_brain: VecDeque<(Cause, Event)>,
    to_muscle: VecDeque<(Cause, Event)>,
    /// Context that has yet to become known, in order of time.
    polls: VecDeque<(Timestamp, Polled)>,
    /// The brain's next timer or poll. It is kept here, since every tick asks for it.
    brain_due: Timestamp,
    pub(crate) answers: Arc<Answers>,
    replies: VecDeque<Event>,
    pub(crate) programs: Programs,
    consulted: VecDeque<Strategy>,
    /// The latest quote of each symbol, where the muscle has yet to see it.
    held_back: BySymbol<Tick>,
    sink: Sink<'a>,
}

impl<'a> Hosts<'a> {
    pub(crate) fn new(
        muscle: Engine<Muscle>,
        brain: Option<Engine<Brain>>,

        sink: Sink<'a>,
    ) -> Self {
        let (to_brain, to_muscle, held_back, polls, answers, replies) = Default::default();
        let brain_due = next_due(brain.as_ref(), &polls);
        Self {
            muscle,
            brain,
            now: Timestamp::EPOCH,
            to_broker: Outbox::default(),
            to_brain,
            to_muscle,
            polls,
            brain_due,
            answers,
            replies,
            programs: Programs::default(),
            consulted: VecDeque::new(),
            held_back,
            sink,
        }
    }

    pub(crate) fn schedule(&mut self, polls: VecDeque<(Timestamp, Polled)>) {
        self.brain_due = next_due(self.brain.as_ref(), &polls);
        self.polls = polls;
    }

    pub(crate) fn tell_muscle(&mut self, at: Timestamp, event: Event) -> Result<(), Error> {
        self.release_quotes()?;
        self.step_muscle(|muscle| muscle.input(at, event))
    }

    pub(crate) fn hold_back(&mut self, quote: Tick) {
        *self.held_back.get_or_insert_with(quote.symbol, || quote) = quote;
    }

    /// With nothing open, a bar is the only input that needs no price before it.
    #[inline]
    pub(crate) fn release_quotes(&mut self) -> Result<(), Error> {
        if self.held_back.is_empty() { Ok(()) } else { self.play_held_back() }
    }

    fn play_held_back(&mut self) -> Result<(), Error> {
        let quotes: Vec<Tick> = self.held_back.values().copied().collect();
        self.held_back.clear();
        quotes.into_iter().try_for_each(|quote| self.play(&Play::PathQuote(quote)))
    }

    #[inline(always)]
    pub(crate) fn play(&mut self, play: &Play) -> Result<(), Error> {
        self.step_muscle(|muscle| muscle.input_with(play.at(), || play.event()))
    }

    pub(crate) fn tell_brain(&mut self, at: Timestamp, event: Event) -> Result<(), Error> {
        self.step_brain(|brain| brain.input(at, event))
    }

    #[inline(always)]
    fn step_muscle(&mut self, step: impl Step<Muscle>) -> Result<(), Error> {
        let records = step(&mut self.muscle)?;
        // A coarse bar is the one input that the brain takes as it is.
        let is_for_brain =
            matches!(&records[0].event, Event::Bar(bar) if bar.timeframe.is_coarse());
        for record in &records[usize::from(!is_for_brain)..] {
            match &record.event {
                Event::OrderRequested(_) | Event::BrokerQueried(_) => {
                    self.to_broker.hold(record.id.seq, record.clone());
                }
                event if self.brain.is_some() && Brain::subscribes_to(record) => {
                    self.to_brain.push_back((record.as_cause(), event.clone()));
                }
                _ => {}
            }
        }
        (self.sink)(records)
    }

    fn step_brain(&mut self, step: impl Step<Brain>) -> Result<(), Error> {
        let Some(brain) = &mut self.brain else { return Ok(()) };
        let records = step(brain)?;
        for record in &records[1..] {
            if let Event::Asked(asked) = &record.event {
                self.replies
                    .push_back(Event::Replied(Box::new(self.answers.reply(record.id, asked))));
            } else if let Event::Consulted(asked) = &record.event {
                self.consulted.push_back(asked.strategy);
            } else if Muscle::subscribes_to(record) {
                self.to_muscle.push_back((record.as_cause(), record.event.clone()));
            }
        }
        (self.sink)(records)?;
        self.brain_due = next_due(Some(brain), &self.polls);
        Ok(())
    }

    /// No message is waiting, for either host or for the broker.
    #[inline]
    pub(crate) fn is_quiet(&self) -> bool {
        self.to_brain.is_empty() && self.to_muscle.is_empty() && self.to_broker.is_empty()
    }

    /// With nothing open or on its way, when either host next wants a timer.
    pub(crate) fn idle_until(&self) -> Option<Timestamp> {
        let bridge = self.muscle.state().bridge();
        bridge
            .is_idle()
            .then(|| self.muscle.deadline().unwrap_or(Timestamp::NEVER).min(self.brain_due))
    }

    pub(crate) fn is_challenge_over(&self) -> bool {
        let bridge = self.muscle.state().bridge();
        let is_final = |halt| matches!(halt, HaltKind::Target | HaltKind::Overall);
        bridge.halts().any(is_final) && bridge.is_flat()
    }

    /// Records the earliest timer or poll that is due by `until` on both hosts, and says when it was.
    #[inline(always)]
    pub(crate) fn fire_timer(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        let is_due = self.brain_due <= until || self.muscle.due(until).is_some();
        if is_due { self.fire_earliest(until) } else { Ok(None) }
    }

    fn fire_earliest(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        let (muscle, brain) =
            (self.muscle.due(until), Some(self.brain_due).filter(|&due| due <= until));
        let Some(at) = muscle.into_iter().chain(brain).min() else { return Ok(None) };
        if muscle == Some(at) {
            self.tell_muscle(at, Event::TIMER)?;
        }
        if brain == Some(at) {
            let is_timer = self.brain.as_ref().is_some_and(|brain| brain.due(at).is_some());
            let poll = if is_timer { None } else { self.polls.pop_front() };
            self.tell_brain(at, poll.map_or(Event::TIMER, |(_, polled)| Event::Polled(polled)))?;
        }
        Ok(Some(at))
    }
}

impl BrokerClient for Hosts<'_> {
    type Error = Error;

    fn hear(&mut self, reply: Event) -> Result<(), Error> {
        if self.muscle.state().is_news(&reply) { self.tell_muscle(self.now, reply) } else { Ok(()) }
    }

    /// A simulation has no real effects, so a record counts as committed once the sink has had it.
    fn next_request(&mut self) -> Option<(BrokerRequest, Timestamp)> {
        let record = self.to_broker.release(self.muscle.last().seq)?;
        BrokerRequest::of(&record).map(|request| (request, record.at))
    }

    /// Delivers one message between the hosts.
    fn work(&mut self) -> Result<bool, Error> {
        let now = self.now;
        if let Some((original, event)) = self.to_brain.pop_front() {
            self.step_brain(|brain| brain.receive(now, original, event))?;
        } else if let Some(reply) = self.replies.pop_front() {
            self.tell_brain(now, reply)?;
        } else if let Some((strategy, brain)) = self.consulted.pop_front().zip(self.brain.as_ref())
        {
            let answer = self.programs.ask(brain.state(), strategy)?;
            answer.into_iter().try_for_each(|answer| self.tell_brain(now, answer))?;
        } else if let Some((original, event)) = self.to_muscle.pop_front() {
            self.release_quotes()?;
            self.step_muscle(|muscle| muscle.receive(now, original, event))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

fn next_due(brain: Option<&Engine<Brain>>, polls: &VecDeque<(Timestamp, Polled)>) -> Timestamp {
    let due =
        brain.into_iter().flat_map(|brain| [brain.deadline(), polls.front().map(|poll| poll.0)]);
    due.flatten().min().unwrap_or(Timestamp::NEVER)
}
