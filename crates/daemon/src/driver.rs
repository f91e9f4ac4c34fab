//! A host's thread: take what has arrived, decide, commit, and only then speak.

use std::time::Duration;

use rickbrain_api::{Health, Published, Stage, Status, StreamEnd};
use rickbrain_events::{Alert, Event, RecordId, Span, Timestamp};
use rickbrain_muscle::paper::Progress;
use rickbrain_node::link::{Ailments, Comparison, HostKind};
use rickbrain_node::{Now, Setup};
use tracing::{error, info, warn};

use crate::Error;
use crate::context::HostContext;
use crate::hush::{Hush, Moment};
use crate::inbox::Message;
use crate::outliner::Outliner;
use crate::reload::Reload;
use crate::sockets::Sockets;
use crate::task::{HostTask, Reloading};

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

/// Runs a host until it is told to stop. It is opened again whenever its log has been mended,
/// and a brain or a mirror for a reload too.
pub(crate) fn drive<D: HostTask>(
    context: &HostContext,
    mut open: impl FnMut(Setup) -> Result<D, Error>,
) -> Result<(), Error> {
    let (mut has_lost_files, mut beating) = (false, None);
    while !context.inbox.must_stop() {
        context.status.send_replace(Published::now(context.blank_status()));
        let setup = context.setup()?;
        let (log, may_set_aside) = (setup.log.clone(), setup.is_paired || has_lost_files);
        let outcome = open(setup).and_then(|task| {
            // Only now is it sure that no other host runs from this log.
            context.note_address();
            beating.get_or_insert_with(|| context.start_beating());
            let outliner = context.keeps_outlines().then(|| Outliner::start(log.clone()));
            let mut driver = Driver::new(context, task, outliner);
            let outcome = driver.serve();
            if outcome.is_err() {
                driver.task.bear_witness();
            }
            has_lost_files =
                matches!(&outcome, Err(Error::Host(problem)) if problem.is_loss_of_files());
            if has_lost_files {
                error!(
                    event = "files_lost",
                    "Files of the log were deleted or cut; going on from what is left"
                );
                return Ok(());
            }
            outcome
        });
        match outcome {
            Err(Error::Host(problem)) => {
                error!(event = "host_failed", "{problem}");
                rickbrain_node::mend(&log, context.side.role(), may_set_aside, problem)?;
                warn!(event = "stream_set_aside", "The damaged stream is set aside");
            }
            outcome => outcome?,
        }
    }
    info!(event = "stopped", "The {} has stopped in good order", context.side.name());
    Ok(())
}

struct Driver<'a, D> {
    context: &'a HostContext,
    task: D,
    outliner: Option<Outliner>,
    sockets: Sockets,
    hush: Hush,
    phase: Phase,
    is_connected: bool,
    has_been_connected: bool,
    link_problem: Option<String>,
    disk_due: Timestamp,
}

impl<'a, D: HostTask> Driver<'a, D> {
    fn new(context: &'a HostContext, task: D, outliner: Option<Outliner>) -> Self {
        Self {
            context,
            outliner,
            task,
            sockets: Sockets::default(),
            hush: Hush::default(),
            phase: Phase::Running,
            is_connected: false,
            has_been_connected: false,
            link_problem: None,
            disk_due: Timestamp::EPOCH,
        }
    }

    fn serve(&mut self) -> Result<(), Error> {
        let mut wait = Span::ZERO;
        while self.phase != Phase::Stopped {
            let patience = Duration::from_millis(wait.millis().unsigned_abs());
            let mut messages = self.context.inbox.take(patience).take(MESSAGES_A_TURN);
            messages.try_for_each(|message| self.handle(message))?;
            wait = self.turn()?;
            let now = self.context.clock.now();
            self.sockets.flush(self.task.link_mut(), now.wall);
            let bar_close = if self.is_writing() { self.task.end_turn(now) } else { None };
            let moment = self.hush.moment(bar_close, now.wall);
            // A caller who is answered looks at the status next, and must find its own doing there.
            if moment != Moment::AfterClose || self.task.has_replies() {
                self.publish(now);
            }
            self.task.send_replies();
            if self.task.must_reopen() {
                warn!(event = "restored", "The partner held more of this stream; starting from it");
                return Ok(());
            }
            if moment != Moment::AfterClose && self.task.write_diary() {
                wait = Span::ZERO;
            }
            if moment == Moment::Free {
                self.upkeep()?;
            }
            self.wind_down(now)?;
        }
        Ok(())
    }

    fn upkeep(&mut self) -> Result<(), Error> {
        self.task.upkeep()?;
        if let Some(outliner) = &mut self.outliner {
            outliner.follow(&self.task.link().tips());
        }
        Ok(())
    }

    fn is_writing(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Finishing { .. })
    }

    fn handle(&mut self, message: Message) -> Result<(), Error> {
        let now = self.context.clock.now();
        match message {
            Message::Connected { id, paired, outlet } => {
                self.task.link_mut().connect(id, paired, now.wall);
                self.sockets.add(id, outlet);
            }
            Message::Frame(id, bytes, _permit) => {
                let received = self.task.link_mut().receive(id, &bytes, now.wall);
                received.map_err(rickbrain_node::Error::from)?;
            }
            Message::LinkProblem(problem) if self.link_problem.as_ref() != Some(&problem) => {
                if !self.context.inbox.must_stop() {
                    warn!(event = "link_down", "Link: {problem}");
                }
                self.link_problem = Some(problem);
            }
            Message::Ask(request, reply) if self.is_writing() => {
                self.task.ask(request, reply, now)?;
            }
            Message::Input(event) if self.is_writing() => self.task.input(event, now)?,
            Message::Reload(reload) if self.phase == Phase::Running => self.reload(*reload, now)?,
            Message::LinkProblem(_)
            | Message::Ask(..)
            | Message::Reload(_)
            | Message::Input(_)
            | Message::Wake => {}
        }
        Ok(())
    }

    fn reload(&mut self, Reload { config, order, reply }: Reload, now: Now) -> Result<(), Error> {
        match self.task.reload(&config, order, now)? {
            Reloading::Done => {}
            Reloading::ByOpeningAgain => self.finish(now),
            Reloading::Refused(why) => return Ok(_ = reply.send(Err(why))),
        }
        info!(
            event = "reloaded",
            "The {} takes config {}",
            self.context.side.name(),
            config.hash()
        );
        self.context.config.send_replace(config);
        // A caller that has hung up finds it in the status.
        let _ = reply.send(Ok(()));
        Ok(())
    }

    fn finish(&mut self, now: Now) {
        self.task.stop_intake();
        self.phase = Phase::Finishing { until: now.wall + STOP_STEP_MAX };
    }

    /// Says how long the next turn can wait.
    fn turn(&mut self) -> Result<Span, Error> {
        let now = self.context.clock.now();
        if !self.is_writing() {
            return Ok(PERIOD);
        }
        self.watch_disk(now)?;
        Ok(match self.task.turn(now)? {
            Progress::Busy => Span::ZERO,
            Progress::Idle(wait) => wait.min(PERIOD),
            Progress::Ended => {
                if !self.context.inbox.must_stop() {
                    info!(event = "feed_ended", "The feed has ended");
                    self.context.inbox.sender.ask_to_stop();
                }
                PERIOD
            }
        })
    }

    fn watch_disk(&mut self, now: Now) -> Result<(), Error> {
        if now.wall < self.disk_due || !self.task.is_started() {
            return Ok(());
        }
        self.disk_due = now.wall + DISK_PERIOD;
        let Some(free_mb) = self.context.free_mb_if_low() else { return Ok(()) };
        self.disk_due = now.wall + DISK_ALERT_PERIOD;
        self.task.input(Event::Alert(Alert::LowDisk { free_mb }), now)
    }

    fn wind_down(&mut self, now: Now) -> Result<(), Error> {
        let until = now.wall + STOP_STEP_MAX;
        match self.phase {
            Phase::Running if self.context.inbox.must_stop() => {
                info!(event = "stopping", "The {} is stopping", self.context.side.name());
                self.finish(now);
            }
            Phase::Finishing { until: due } if self.task.is_quiet() || now.wall >= due => {
                self.task.seal(now)?;
                self.phase = Phase::Draining { until };
            }
            Phase::Draining { until: due }
                if (self.task.link().is_drained() && self.sockets.are_empty())
                    || now.wall >= due =>
            {
                self.phase = Phase::Stopped;
            }
            _ => {}
        }
        Ok(())
    }

    fn publish(&mut self, now: Now) {
        let link = self.task.link();
        let mut status = self.context.blank_status();
        status.clock = now.at;
        status.stage = match link.comparison() {
            _ if self.phase != Phase::Running => Stage::Stopping,
            Comparison::Recovering(_) | Comparison::Recovered => Stage::Restoring,
            _ if self.task.is_started() => Stage::Running,
            _ => Stage::Starting,
        };
        let ends = link.tips().into_iter().map(|tip| StreamEnd {
            stream: tip.stream,
            seq: tip.head.seq,
            hash: tip.head.hash.to_string(),
        });
        status.streams = ends.collect();
        status.link.mirrors = link.connected().filter(|&side| side == HostKind::Mirror).count();
        status.link.connected = match self.context.side {
            HostKind::Mirror => link.connected().next().is_some(),
            HostKind::Muscle | HostKind::Brain => link.joined().is_some(),
        };
        if status.link.connected && !self.is_connected {
            info!(event = "link_up", "The {} is linked", self.context.side.name());
            self.link_problem = None;
        }
        self.is_connected = status.link.connected;
        self.has_been_connected |= self.is_connected;
        status.link.problem.clone_from(&self.link_problem);
        self.task.describe(&mut status, now);
        self.share_ailments(&mut status);
        status.health = health(&status, self.task.needs_link());
        self.context.status.send_replace(Published::now(status));
    }

    /// A muscle tells them over the link, so that the console of any host shows them at once.
    fn share_ailments(&mut self, status: &mut Status) {
        if self.context.side == HostKind::Muscle {
            let has_brain =
                (self.task.needs_link() || self.has_been_connected) && !status.only_guards;
            self.task.link_mut().set_ailments(Ailments {
                is_not_running: status.stage != Stage::Running,
                brain_is_missing: has_brain && !self.is_connected,
                expert_is_silent: status.expert_silent,
            });
        }
        let (tip, ailments) = self.task.link().muscles_word().unwrap_or_default();
        status.link.muscle_at = tip.map(|tip| RecordId { stream: tip.stream, seq: tip.head.seq });
        status.link.muscle_not_running = ailments.is_not_running;
        status.link.brain_missing = ailments.brain_is_missing;
        status.expert_silent = ailments.expert_is_silent;
    }
}

fn health(status: &Status, needs_link: bool) -> Health {
    let cannot_trade = !(status.mt5_connected && status.algo_trading_allowed);
    let is_hampered =
        !status.halts.is_empty() || !status.doubts.is_empty() || status.suspend_active;
    match status.stage {
        _ if status.config_mismatch || (status.mode.is_some() && cannot_trade) => Health::Critical,
        Stage::Running if is_hampered || (needs_link && !status.link.connected) => Health::Degraded,
        Stage::Running => Health::Healthy,
        Stage::Stopping => Health::Degraded,
        Stage::Starting | Stage::Restoring | Stage::Stuck => Health::Critical,
    }
}
