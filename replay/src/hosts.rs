//! Muscle and brain joined in one thread, with no delay between them.

use std::collections::VecDeque;
use std::sync::Arc;

use rickbrain_brain::{BarStep, Brain};
use rickbrain_events::engine::{Engine, Outbox, StepError};
use rickbrain_events::{
    Bar, BarClosed, Cause, Event, HaltKind, Origin, Polled, Record, Strategy, Tick, Timestamp,
};
use rickbrain_muscle::{BrokerClient, BrokerRequest, Muscle};

use crate::answers::Answers;
use crate::programs::Programs;
use crate::{Detail, Error};

/// Not generic, so that the hot loop is compiled once, and in this crate, which is built for speed.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[Record]) -> Result<(), Error>;

/// Why messages have stopped passing, though some are left.
pub(crate) enum Interruption {
    /// They may go on once the muscle has every symbol's quote.
    LacksQuotes,
    Failed(Error),
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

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
    pub(crate) detail: Detail,
    /// Whether a dormant M1 or M5 bar needs no record, nor the bars that it closes.
    pub(crate) passes_bars: bool,
    /// Some symbol's quotes are not being played, so the muscle must not be asked to trade.
    pub(crate) lacks_quotes: bool,
    sink: Sink<'a>,
}

impl<'a> Hosts<'a> {
    pub(crate) fn new(
        muscle: Engine<Muscle>,
        brain: Option<Engine<Brain>>,
        sink: Sink<'a>,
    ) -> Self {
        let (to_brain, to_muscle, polls, answers, replies) = Default::default();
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
            detail: Detail::Records,
            passes_bars: false,
            lacks_quotes: false,
            sink,
        }
    }

    pub(crate) fn schedule(&mut self, polls: VecDeque<(Timestamp, Polled)>) {
        self.brain_due = next_due(self.brain.as_ref(), &polls);
        self.polls = polls;
    }

    pub(crate) fn tell_muscle(&mut self, at: Timestamp, event: Event) -> Result<(), Error> {
        self.muscle.input(at, event)?;
        self.pass_on()
    }

    /// Says whether anything was decided on it.
    #[inline(always)]
    pub(crate) fn play_quote(
        &mut self,
        at: Timestamp,
        quote: impl FnOnce() -> Event,
    ) -> Result<bool, Error> {
        match self.muscle.input_price(at, quote)? {
            [_] if self.detail == Detail::Account => Ok(false),
            alone @ [_] => (self.sink)(alone).map(|()| false),
            _ => self.pass_on().map(|()| true),
        }
    }

    #[inline(never)]
    pub(crate) fn play_bar(&mut self, bar: &Bar) -> Result<(), Error> {
        self.muscle.input_price(bar.end(), || Event::Bar(*bar))?;
        self.pass_on()
    }

    /// Shows quotes of one dormant bar, in order, to the muscle and the sink.
    #[inline(always)]
    pub(crate) fn show<const N: usize>(&mut self, quotes: &[Tick; N]) -> Result<(), Error> {
        let (id, muscle) = (self.muscle.last(), self.muscle.off_the_record());
        if let Some(last) = quotes.last() {
            muscle.glance_at(last);
        }
        if self.detail == Detail::Account {
            return Ok(());
        }
        let record =
            |index: usize| Record::root(id, quotes[index].time, Event::PathQuote(quotes[index]));
        (self.sink)(&std::array::from_fn::<_, N, _>(record))
    }

    /// As [`Self::play_bar`], for one that the bridge does not heed.
    #[inline(always)]
    pub(crate) fn pass_bar(&mut self, bar: &Bar) -> Result<(), Error> {
        if !self.passes_bars || bar.timeframe.is_coarse() {
            return self.play_bar(bar);
        }
        let (muscle, cause) = self.muscle.input_off_the_record(bar.end());
        let all_closed = muscle.pass_bar(bar);
        let Some(brain) = &mut self.brain else { return Ok(()) };
        for closed in all_closed {
            hand_bar(brain, (cause, bar.end(), closed), &mut self.to_brain, false, |_| {});
        }
        Ok(())
    }

    /// For a sink that has been spared the last prices, and so does not know when the run ended.
    pub(crate) fn show_the_time(&mut self) -> Result<(), Error> {
        let end = Record::root(self.muscle.last(), self.muscle.now(), Event::TIMER);
        if self.detail == Detail::Account { (self.sink)(&[end]) } else { Ok(()) }
    }

    pub(crate) fn has_brain(&self) -> bool {
        self.brain.is_some()
    }

    pub(crate) fn tell_brain(&mut self, at: Timestamp, event: Event) -> Result<(), Error> {
        self.step_brain(|brain| brain.input(at, event))
    }

    /// Gives the muscle's latest step to whoever it concerns.
    #[inline(never)]
    fn pass_on(&mut self) -> Result<(), Error> {
        let Self { muscle, brain, to_brain, to_broker, sink, .. } = self;
        let records = muscle.last_step();
        sink(records)?;
        // A coarse bar is the one input that the brain takes as it is.
        let is_for_brain =
            matches!(&records[0].event, Event::Bar(bar) if bar.timeframe.is_coarse());
        for record in &records[usize::from(!is_for_brain)..] {
            match (&record.event, &mut *brain) {
                (Event::OrderRequested(_) | Event::BrokerQueried(_), _) => {
                    to_broker.hold(record.id.seq, record.clone());
                }
                (Event::BarClosed(closed), Some(brain)) if self.detail != Detail::Records => {
                    let (id, Record { at, trace, .. }, mut sunk) = (brain.last(), record, Ok(()));
                    let is_shown = self.detail == Detail::Figures;
                    let (origin, cause) = (Origin::Decided, Some(record.id));
                    hand_bar(
                        brain,
                        (record.as_cause(), *at, closed),
                        to_brain,
                        is_shown,
                        |event| {
                            if is_shown && sunk.is_ok() {
                                sunk = sink(&[Record {
                                    id,
                                    at: *at,
                                    origin,
                                    cause,
                                    trace: *trace,
                                    event,
                                }]);
                            }
                        },
                    );
                    sunk?;
                }
                (event, Some(_)) if Brain::subscribes_to(record) => {
                    to_brain.push_back((record.as_cause(), event.clone()));
                }
                _ => {}
            }
        }
        Ok(())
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

    #[inline]
    pub(crate) fn is_challenge_over(&self) -> bool {
        let bridge = self.muscle.state().bridge();
        let is_final = |halt| matches!(halt, HaltKind::Target | HaltKind::Overall);
        bridge.halts().any(is_final) && bridge.is_flat()
    }

    /// For good, and the scientist knows it and has nothing left to say.
    #[inline]
    pub(crate) fn is_lost(&self) -> bool {
        let bridge = self.muscle.state().bridge();
        bridge.halts().any(|halt| halt == HaltKind::Overall)
            && bridge.is_flat()
            && self.is_quiet()
            && self.brain_due == Timestamp::NEVER
    }

    /// When either host next wants a timer.
    #[inline(always)]
    pub(crate) fn next_timer(&self) -> Timestamp {
        self.muscle.deadline().map_or(self.brain_due, |muscles| muscles.min(self.brain_due))
    }

    /// Records the earliest timer or poll that is due by `until` on both hosts, and says when it was.
    #[inline(always)]
    pub(crate) fn fire_timer(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        if self.next_timer() <= until { self.fire_earliest(until) } else { Ok(None) }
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
    type Error = Interruption;

    fn hear(&mut self, reply: Event) -> Result<(), Interruption> {
        if self.muscle.state().is_news(&reply) {
            self.tell_muscle(self.now, reply)?;
        }
        Ok(())
    }

    /// A simulation has no real effects, so a record counts as committed once the sink has had it.
    fn next_request(&mut self) -> Option<(BrokerRequest, Timestamp)> {
        let record = self.to_broker.release(self.muscle.last().seq)?;
        BrokerRequest::of(&record).map(|request| (request, record.at))
    }

    /// Delivers one message between the hosts.
    fn work(&mut self) -> Result<bool, Interruption> {
        let now = self.now;
        if let Some((original, event)) = self.to_brain.pop_front() {
            self.step_brain(|brain| brain.receive(now, original, event))?;
        } else if let Some(reply) = self.replies.pop_front() {
            self.tell_brain(now, reply)?;
        } else if let Some((strategy, brain)) = self.consulted.pop_front().zip(self.brain.as_ref())
        {
            let answer = self.programs.ask(brain.state(), strategy)?;
            answer.into_iter().try_for_each(|answer| self.tell_brain(now, answer))?;
        } else if self.lacks_quotes && !self.to_muscle.is_empty() {
            return Err(Interruption::LacksQuotes);
        } else if let Some((original, event)) = self.to_muscle.pop_front() {
            self.muscle.receive(now, original, event).map_err(Error::from)?;
            self.pass_on()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// The brain decides on a bar at once if it can, and `show` then hears what it decides.
#[inline(always)]
fn hand_bar(
    brain: &mut Engine<Brain>,
    (cause, at, closed): (Cause, Timestamp, &BarClosed),
    to_brain: &mut VecDeque<(Cause, Event)>,
    wants_reasons: bool,
    mut show: impl FnMut(Event),
) {
    let is_taken = to_brain.is_empty()
        && brain.off_the_record().decide_at_once(closed, at, wants_reasons, |step| match step {
            BarStep::Gate(gate) => show(Event::GateEvaluated(*gate)),
            BarStep::Fusion(fusion) => show(Event::Fusion(*fusion)),
            BarStep::Confirmed(fusion) => {
                show(Event::Fusion(*fusion));
                to_brain.push_back((cause, Event::Fusion(*fusion)));
            }
        });
    if !is_taken {
        to_brain.push_back((cause, Event::BarClosed(*closed)));
    }
}

fn next_due(brain: Option<&Engine<Brain>>, polls: &VecDeque<(Timestamp, Polled)>) -> Timestamp {
    let due =
        brain.into_iter().flat_map(|brain| [brain.deadline(), polls.front().map(|poll| poll.0)]);
    due.flatten().min().unwrap_or(Timestamp::NEVER)
}
