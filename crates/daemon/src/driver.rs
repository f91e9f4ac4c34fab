//! A host's thread: take what has arrived, decide, commit, and only then speak.

use std::time::Duration;

use rickbrain_api::{Health, Published, Stage, Status, StreamEnd};
use rickbrain_events::{Alert, Event, Span, Timestamp};
use rickbrain_muscle::paper::Progress;
use rickbrain_node::link::{Comparison, Side};
use rickbrain_node::{Now, Setup};
use tracing::{error, info, warn};

use crate::Error;
use crate::duty::Duty;
use crate::inbox::Message;
use crate::sockets::Sockets;
use crate::station::Station;

/// Timers, heartbeats and waiting prices are looked at this often, at least.
const PERIOD: Span = Span::from_millis(100);
/// However many are waiting, prices get their turn after this many.
const MESSAGES_A_TURN: usize = 64;
/// For orders in flight, and again for the partner to store the end of the stream.
const STOP_STEP_MAX: Span = Span::seconds(5);
const DISK_PERIOD: Span = Span::minutes(1);
const DISK_ALERT_PERIOD: Span = Span::hours(6);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    Finishing {
        until: Timestamp,
    },
    /// The stream is sealed, and nothing more is written to it.
    Draining {
        until: Timestamp,
    },
    Stopped,
}

/// Runs a host until it is told to stop. It is opened again whenever its log has been mended.
pub(crate) fn drive<D: Duty>(
    station: &Station,
    mut open: impl FnMut(Setup) -> Result<D, Error>,
) -> Result<(), Error> {
    while !station.inbox.must_stop() {
        station.status.send_replace(Published::now(station.blank_status()));
        let setup = station.setup()?;
        let (log, is_paired) = (setup.log.clone(), setup.is_paired);
        match open(setup).and_then(|duty| Driver::new(station, duty).serve()) {
            Err(Error::Host(problem)) => {
                error!(event = "host_failed", "{problem}");
                rickbrain_node::mend(&log, station.side.role(), is_paired, problem)?;
                warn!(event = "stream_set_aside", "The damaged stream will be fetched afresh");
            }
            outcome => outcome?,
        }
    }
    info!(event = "stopped", "The {} has stopped in good order", station.side.name());
    Ok(())
}

struct Driver<'a, D> {
    station: &'a Station,
    duty: D,
    sockets: Sockets,
    phase: Phase,
    is_connected: bool,
    link_problem: Option<String>,
    disk_due: Timestamp,
}

impl<'a, D: Duty> Driver<'a, D> {
    fn new(station: &'a Station, duty: D) -> Self {
        let (sockets, phase, disk_due) = (Sockets::default(), Phase::Running, Timestamp::EPOCH);
        Self { station, duty, sockets, phase, is_connected: false, link_problem: None, disk_due }
    }

    fn serve(mut self) -> Result<(), Error> {
        let mut wait = Span::ZERO;
        while self.phase != Phase::Stopped {
            let patience = Duration::from_millis(wait.millis().unsigned_abs());
            let mut messages = self.station.inbox.take(patience).take(MESSAGES_A_TURN);
            messages.try_for_each(|message| self.handle(message))?;
            wait = self.turn()?;
            let now = self.station.clock.now();
            self.sockets.flush(self.duty.link_mut(), now.wall);
            // A caller who is answered looks at the status next, and must find its own doing there.
            self.publish(now);
            self.duty.send_replies();
            if self.duty.must_reopen() {
                warn!(event = "restored", "The partner held more of this stream; starting from it");
                return Ok(());
            }
            self.duty.upkeep()?;
            self.wind_down(now)?;
        }
        Ok(())
    }

    fn is_writing(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Finishing { .. })
    }

    fn handle(&mut self, message: Message) -> Result<(), Error> {
        let now = self.station.clock.now();
        match message {
            Message::Connected { id, trust, nonce, outlet } => {
                self.duty.link_mut().connect(id, trust, nonce, now.wall);
                self.sockets.add(id, outlet);
            }
            Message::Frame(id, bytes, _permit) => {
                let received = self.duty.link_mut().receive(id, &bytes, now.wall);
                received.map_err(rickbrain_node::Error::from)?;
            }
            Message::LinkProblem(problem) if self.link_problem.as_ref() != Some(&problem) => {
                if !self.station.inbox.must_stop() {
                    warn!(event = "link_down", "Link: {problem}");
                }
                self.link_problem = Some(problem);
            }
            Message::Ask(request, reply) if self.is_writing() => {
                self.duty.ask(request, reply, now)?;
            }
            Message::Input(event) if self.is_writing() => self.duty.input(event, now)?,
            Message::LinkProblem(_) | Message::Ask(..) | Message::Input(_) | Message::Wake => {}
        }
        Ok(())
    }

    /// Says how long the next turn can wait.
    fn turn(&mut self) -> Result<Span, Error> {
        let now = self.station.clock.now();
        if !self.is_writing() {
            return Ok(PERIOD);
        }
        self.watch_disk(now)?;
        Ok(match self.duty.turn(now)? {
            Progress::Busy => Span::ZERO,
            Progress::Idle(wait) => wait.min(PERIOD),
            Progress::Ended => {
                if !self.station.inbox.must_stop() {
                    info!(event = "feed_ended", "The feed has ended");
                    self.station.inbox.door.ask_to_stop();
                }
                PERIOD
            }
        })
    }

    fn watch_disk(&mut self, now: Now) -> Result<(), Error> {
        if now.wall < self.disk_due || !self.duty.is_started() {
            return Ok(());
        }
        self.disk_due = now.wall + DISK_PERIOD;
        let Some(free_mb) = self.station.free_mb_if_low() else { return Ok(()) };
        self.disk_due = now.wall + DISK_ALERT_PERIOD;
        self.duty.input(Event::Alert(Alert::LowDisk { free_mb }), now)
    }

    fn wind_down(&mut self, now: Now) -> Result<(), Error> {
        let until = now.wall + STOP_STEP_MAX;
        match self.phase {
            Phase::Running if self.station.inbox.must_stop() => {
                info!(event = "stopping", "Stopping: no new signal is taken");
                self.duty.stop_intake();
                self.phase = Phase::Finishing { until };
            }
            Phase::Finishing { until: due } if self.duty.is_quiet() || now.wall >= due => {
                self.duty.seal(now)?;
                self.phase = Phase::Draining { until };
            }
            Phase::Draining { until: due }
                if (self.duty.link().is_drained() && self.sockets.are_empty())
                    || now.wall >= due =>
            {
                self.phase = Phase::Stopped;
            }
            _ => {}
        }
        Ok(())
    }

    fn publish(&mut self, now: Now) {
        let link = self.duty.link();
        let mut status = self.station.blank_status();
        status.clock = now.at;
        status.stage = match link.comparison() {
            _ if self.phase != Phase::Running => Stage::Stopping,
            Comparison::Recovering(_) | Comparison::Recovered => Stage::Restoring,
            _ if self.duty.is_started() => Stage::Running,
            _ => Stage::Starting,
        };
        let ends = link.tips().into_iter().map(|tip| StreamEnd {
            stream: tip.stream,
            seq: tip.head.seq,
            hash: tip.head.hash.to_string(),
        });
        status.streams = ends.collect();
        status.link.mirrors = link.connected().filter(|&side| side == Side::Mirror).count();
        status.link.connected = match self.station.side {
            Side::Mirror => link.connected().next().is_some(),
            Side::Muscle | Side::Brain => link.joined().is_some(),
        };
        if status.link.connected && !self.is_connected {
            info!(event = "link_up", "Link: connected");
            self.link_problem = None;
        }
        self.is_connected = status.link.connected;
        status.link.problem.clone_from(&self.link_problem);
        self.duty.describe(&mut status, now);
        status.health = health(&status, self.duty.needs_link());
        self.station.status.send_replace(Published::now(status));
    }
}

fn health(status: &Status, needs_link: bool) -> Health {
    let cannot_trade = !(status.mt5_connected && status.algo_trading_allowed);
    let is_hampered = !status.halts.is_empty() || status.suspend_active;
    match status.stage {
        _ if status.config_mismatch || (status.mode.is_some() && cannot_trade) => Health::Critical,
        Stage::Running if is_hampered || (needs_link && !status.link.connected) => Health::Degraded,
        Stage::Running => Health::Healthy,
        Stage::Stopping => Health::Degraded,
        Stage::Starting | Stage::Restoring | Stage::Stuck => Health::Critical,
    }
}
