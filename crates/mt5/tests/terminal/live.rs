//! A live muscle with its log on disk, and the terminal.

use rickbrain_events::*;
use rickbrain_journal::{Log, SigningKey};
use rickbrain_mt5::{DriverError, Obstacle, TerminalDriver};
use rickbrain_muscle::{Effect, MuscleHost, Reply, Request, RequestId};
use rickbrain_node::snapshot::Build;
use rickbrain_node::{Now, Setup};
use tempfile::TempDir;

use crate::rig::*;

const STRATEGY: Strategy = Strategy::literal("outside");

/// Of the rig it uses the terminal, the port and the settings, and keeps its log up.
pub(crate) struct Live {
    pub(crate) rig: Rig,
    pub(crate) running: Option<(MuscleHost, TerminalDriver)>,
    pub(crate) directory: TempDir,
    count: u64,
    pub(crate) is_paired: bool,
    pub(crate) replies: Vec<Reply>,
    machine_ahead: Span,
}

impl Live {
    pub(crate) fn new() -> Self {
        Self::of(Rig::new(Habits::Plain, TUESDAY))
    }

    pub(crate) fn of(mut rig: Rig) -> Self {
        rig.load_history();
        rig.start_expert();
        Self {
            rig,
            running: None,
            directory: TempDir::new().unwrap(),
            count: 0,
            is_paired: false,
            replies: Vec::new(),
            machine_ahead: Span::ZERO,
        }
    }

    pub(crate) fn waived(mut self) -> Self {
        self.rig.settings.waiver = Some("a demo account".to_owned());
        self
    }

    pub(crate) fn now(&self) -> Now {
        Now { at: self.rig.now() + self.machine_ahead, wall: self.rig.now() }
    }

    /// For the muscle and the terminal, which share it.
    pub(crate) fn set_clock(&mut self, ahead: Span) {
        self.machine_ahead = ahead;
        self.rig.tell(format!("set machine_ahead_ms {}", ahead.millis()));
    }

    pub(crate) fn stop(&mut self) {
        let now = self.now();
        if let Some((mut host, driver)) = self.running.take() {
            host.seal(driver.clock(now)).unwrap();
        }
        self.rig.port.hang_up();
    }

    pub(crate) fn standing(&mut self) -> Standing {
        self.host().bridge().standing().unwrap()
    }

    pub(crate) fn host(&mut self) -> &mut MuscleHost {
        &mut self.running.as_mut().unwrap().0
    }

    pub(crate) fn start(&mut self, mode: ExecutionMode) -> Result<(), DriverError> {
        self.stop();
        let now = self.now();
        (self.rig.settings.mode, self.count) = (mode, self.count + 1);
        let setup = Setup {
            log: Log::on_disk(self.directory.path()),
            key: SigningKey::from_bytes(&[7; 32]),
            config: self.rig.config.clone(),
            version: "test".to_owned(),
            build: Build(self.count),
            nonce: self.count,
            shares_log: false,
            is_paired: self.is_paired,
            segment_bytes: 1 << 26,
        };
        let host = MuscleHost::open(setup, false, now.wall)?;
        let driver = TerminalDriver::new(self.rig.settings.clone(), &host, now)?;
        self.running = Some((host, driver));
        self.run(Span::seconds(40))
    }

    pub(crate) fn run(&mut self, span: Span) -> Result<(), DriverError> {
        let (until, pace) =
            (self.rig.now() + span, Span::seconds(if span > Span::hours(1) { 18 } else { 5 }));
        while self.rig.now() < until {
            self.rig.quote(self.rig.bid.unwrap());
            self.rig.terminal.step(pace);
            self.turn()?;
        }
        Ok(())
    }

    pub(crate) fn turn(&mut self) -> Result<(), DriverError> {
        let (now, (host, driver)) = (self.now(), self.running.as_mut().unwrap());
        self.rig.port.read(now.wall, driver.wire());
        host.turn(driver.clock(now))?;
        while driver.advance(host, now)? {}
        host.commit(driver.clock(now))?;
        self.rig.port.write(driver.wire());
        while let Some(effect) = host.next_effect() {
            match effect {
                Effect::Recorded(record) => self.rig.log.push(record),
                Effect::Reply(_, reply) => self.replies.push(reply),
                Effect::Mail(_) => {}
            }
        }
        Ok(())
    }

    pub(crate) fn ask(&mut self, request: Request) {
        self.count += 1;
        let (id, now) = (RequestId(self.count), self.now());
        let (host, driver) = self.running.as_mut().unwrap();
        host.ask(id, request, driver.clock(now)).unwrap();
        self.turn().unwrap();
        self.run(Span::seconds(15)).unwrap();
    }

    pub(crate) fn buy(&mut self) {
        self.signal(State::Long);
    }

    pub(crate) fn signal(&mut self, state: State) {
        let config_hash = self.rig.config.hash();
        self.ask(Request::Ping(Heartbeat { strategy: STRATEGY, config_hash, states: Vec::new() }));
        self.send(state);
    }

    pub(crate) fn send(&mut self, state: State) {
        self.ask(Request::Signal(Signal {
            symbol: BTC,
            state,
            confidence: 1.0,
            time: self.rig.now(),
            strategy: STRATEGY,
            config_hash: self.rig.config.hash(),
            entropy: None,
            regime: None,
            alias: Some(format!("signal-{}", self.count).parse().unwrap()),
        }));
    }

    pub(crate) fn command(&mut self, command: Command) {
        self.ask(Request::Command(Commanded { command, by: STRATEGY, reason: String::new() }));
    }

    pub(crate) fn tickets(&mut self) -> Vec<Ticket> {
        self.host().bridge().open_trades().map(|trade| trade.opened.position).collect()
    }

    pub(crate) fn obstacle(&mut self) -> Obstacle {
        match self.start(ExecutionMode::Active) {
            Err(DriverError::NotReady(obstacle)) => obstacle,
            other => panic!("{other:?}"),
        }
    }
}
