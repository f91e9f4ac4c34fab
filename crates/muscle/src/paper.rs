//! Paper trading: stored or synthetic prices and the simulated broker, in the terminal's place.
//!
//! The feed sets the muscle's clock. Both are restored from the log, so a paper account goes on
//! after a restart from the price at which it stopped.

use crate::{MuscleHost, Seen, Simulated};
use rickbrain_config::Config;
use rickbrain_events::{Calendar, Event, Span, Timestamp};
use rickbrain_market_data::{Play, Source, Tape, Window};
use rickbrain_node::{Error, Now};
use rickbrain_sim_broker::{Path, SimulatedBroker};

/// A few milliseconds' worth, after which callers and the link have their turn.
const MOVES_A_TURN: usize = 4_000;
/// Further back than any bar that was still being played when the host stopped.
const REWIND: Span = Span::minutes(10);

pub struct PaperSetup {
    pub sources: Vec<Source>,
    pub window: Window,
    /// Feed time for each unit of real time. It may be infinite.
    pub speed: f64,
    pub calendars: Vec<Calendar>,
    /// Where the prices come from, in words.
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// More is due at once.
    Busy,
    /// Nothing is due for this much real time, unless something arrives.
    Idle(Span),
    Ended,
}

pub struct PaperFeed {
    tape: Tape,
    from: Timestamp,
    speed: f64,
    calendars: Vec<Calendar>,
    label: String,
    broker: SimulatedBroker,
    seen: Seen,
    clock: Timestamp,
    /// As in a backtest, the brain answers before the next move, though that comes at the same time:
    /// bars have just closed, or a tick is followed by another of its symbol.
    awaits_answers: bool,
    /// A moment by the feed's clock and by real time, from which the pace is measured.
    anchor: (Timestamp, Timestamp),
}

const WAITING: Progress = Progress::Idle(Span::seconds(1));

impl PaperFeed {
    pub fn new(paper_setup: PaperSetup, host: &MuscleHost) -> Result<Self, Error> {
        let PaperSetup { sources, window, speed, calendars, label } = paper_setup;
        let (node, stopped_at) = (host.node(), host.time());
        let mut tape = Tape::new(sources, window, &node.setup().config)?;
        tape.skip_rows_ending_by(stopped_at - REWIND)?;
        let clock = stopped_at.max(tape.next_time()?.unwrap_or(stopped_at));
        let (broker, seen) =
            (node.bookkeeping().paper_broker.clone(), node.bookkeeping().seen.clone());
        let (from, anchor) = (window.from, (clock, Timestamp::EPOCH));
        Ok(Self {
            tape,
            from,
            speed,
            calendars,
            label,
            broker,
            seen,
            clock,
            awaits_answers: false,
            anchor,
        })
    }

    pub fn clock(&self) -> Timestamp {
        self.clock
    }

    /// Once the host has reloaded.
    pub fn take_config(&mut self, config: &Config) {
        self.tape.take_config(config);
        self.broker.take_config(config.clone());
    }

    /// Starts the host when it may start, plays what is due, and serves the bridge's requests.
    pub fn advance(&mut self, host: &mut MuscleHost, wall: Timestamp) -> Result<Progress, Error> {
        if host.may_start(wall) {
            self.start(host, wall)?;
        }
        if !host.node().is_started() {
            return Ok(WAITING);
        }
        for _ in 0..MOVES_A_TURN {
            self.serve(host, wall)?;
            if let Some(progress) = self.step(host, wall)? {
                return Ok(progress);
            }
            // As with a terminal, the brain is sent its records while the broker works on its own.
            let (books, synced_seq) = (host.node().bookkeeping(), host.node().tip().head.seq);
            if books.for_brain_seq > synced_seq && books.for_broker_seq > synced_seq {
                break;
            }
        }
        Ok(Progress::Busy)
    }

    fn start(&mut self, host: &mut MuscleHost, wall: Timestamp) -> Result<(), Error> {
        host.start(Now { at: self.clock, wall }, self.from, &self.label)?;
        self.broker = host.node().bookkeeping().paper_broker.clone();
        self.anchor = (self.clock, wall);
        let mut calendars = self.calendars.drain(..);
        calendars.try_for_each(|calendar| host.input(self.clock, Event::Calendar(calendar)))
    }

    /// Records one timer or one price, or says why it cannot.
    fn step(&mut self, host: &mut MuscleHost, wall: Timestamp) -> Result<Option<Progress>, Error> {
        let next = self.tape.next_time()?;
        let is_backfill = self.clock < self.from;
        let would_move_on = self.awaits_answers || next.is_none_or(|next| next > self.clock);
        let is_held = (self.speed > 1.0 && !is_backfill && host.is_waiting_for_brain())
            || (host.is_stopping() && host.is_quiet());
        if is_backfill || (would_move_on && is_held) {
            self.anchor = (self.clock.max(self.from), wall);
        }
        if would_move_on && is_held {
            return Ok(Some(WAITING));
        }
        let Some(next) = next else { return Ok(Some(Progress::Ended)) };
        let due = self.due_by(wall).max(self.clock);
        if let Some(at) = host.fire_timer(next.min(due))? {
            self.clock = self.clock.max(at);
        } else if next <= due {
            self.play(host)?;
        } else {
            self.clock = due;
            let event = host.node().engine().deadline().map_or(next, |deadline| deadline.min(next));
            let wait_ms = (event - due).millis() as f64 / self.speed;
            return Ok(Some(Progress::Idle(Span::from_millis(wait_ms.ceil() as i64))));
        }
        Ok(None)
    }

    fn due_by(&self, wall: Timestamp) -> Timestamp {
        let (clock, since) = self.anchor;
        if self.speed.is_infinite() {
            return Timestamp::NEVER;
        }
        clock + Span::from_millis(((wall - since).millis() as f64 * self.speed) as i64)
    }

    fn play(&mut self, host: &mut MuscleHost) -> Result<(), Error> {
        let Some(play) = self.tape.next_play(host.node().engine().state())? else { return Ok(()) };
        let event = play.event();
        let is_old = matches!(play, Play::Delivered(at) if at < self.clock);
        if is_old || self.seen.strike_off(&event) {
            return Ok(());
        }
        self.clock = self.clock.max(play.at());
        self.awaits_answers = match play {
            Play::Delivered(_) => true,
            Play::Tick(tick) => self.tape.next_row_symbol() == Some(tick.symbol),
            Play::PathQuote(_) | Play::Bar(_) => false,
        };
        if let Some(quote) = event.quote() {
            let path =
                self.tape.course_of(quote).map(|(moves_from, close)| Path { moves_from, close });
            self.broker.quote_on(quote, path);
        }
        host.input(self.clock, event)
    }

    /// Call it before the host takes the brain's records: in a backtest the broker answers first.
    pub fn serve(&mut self, host: &mut MuscleHost, wall: Timestamp) -> Result<(), Error> {
        let stands = &|quote: &_| self.tape.stands(quote, self.clock);
        host.serve(
            &mut Simulated { broker: &mut self.broker, stands },
            Now { at: self.clock, wall },
        )
    }
}
