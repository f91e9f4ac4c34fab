//! One computer: its disk, its clock, and the host that runs on it, if one does.

use std::sync::Arc;

use rickbrain_brain::BrainHost;
use rickbrain_config::Config;
use rickbrain_events::{Command, Commanded, Span, Strategy, Symbol, Timestamp};
use rickbrain_journal::{Backlog, Log, MemoryStorage, SigningKey};
use rickbrain_mt5::{DriverError, TerminalDriver};
use rickbrain_muscle::{MuscleHost, Reply};
use rickbrain_node::link::{HostKind, Link};
use rickbrain_node::snapshot::Build;
use rickbrain_node::{Now, Setup};

use crate::dice::Dice;
use crate::setting::{Edit, Setting, terminal_settings};
use crate::{Fault, Tamper};

pub(crate) const BUILD: Build = Build(1);

pub(crate) enum Process {
    Muscle(Box<MuscleHost>, Box<TerminalDriver>),
    Brain(Box<BrainHost>),
    Mirror(Box<Link>),
}

impl Process {
    pub(crate) fn link(&self) -> &Link {
        match self {
            Self::Muscle(host, _) => host.node().link(),
            Self::Brain(host) => host.node().link(),
            Self::Mirror(link) => link,
        }
    }

    pub(crate) fn link_mut(&mut self) -> &mut Link {
        match self {
            Self::Muscle(host, _) => host.link_mut(),
            Self::Brain(host) => host.link_mut(),
            Self::Mirror(link) => link,
        }
    }

    /// Begins and ends chores. Says whether the host must be opened again.
    pub(crate) fn upkeep(&mut self) -> Result<bool, rickbrain_node::Error> {
        match self {
            Self::Muscle(host, _) if host.must_reopen() => Ok(true),
            Self::Brain(host) if host.must_reopen() => Ok(true),
            Self::Muscle(host, _) => host.upkeep().map(|()| false),
            Self::Brain(host) => host.upkeep().map(|()| false),
            Self::Mirror(link) => Ok(link.upkeep().map(|()| false)?),
        }
    }
}

pub(crate) struct Machine {
    pub(crate) side: HostKind,
    pub(crate) key: SigningKey,
    pub(crate) disk: MemoryStorage,
    pub(crate) config: Config,
    pub(crate) edit: Edit,
    pub(crate) process: Option<Process>,
    pub(crate) starts_at: Timestamp,
    pub(crate) dials_at: Timestamp,
    /// How far its clock is from the truth.
    pub(crate) skew: Span,
    /// The fault that its disk is about to show.
    pub(crate) failing: Option<Fault>,
    pub(crate) full_until: Timestamp,
    pub(crate) backup: Option<MemoryStorage>,
    /// What its host's other threads have yet to do.
    backlog: Backlog,
    turns: u64,
    segment_bytes: u64,
}

impl Machine {
    pub(crate) fn new(side: HostKind, config: Config, dice: &mut Dice) -> Self {
        Self {
            side,
            key: SigningKey::from_bytes(&dice.bytes()),
            disk: MemoryStorage::new(dice.number()),
            config,
            edit: Edit::None,
            process: None,
            starts_at: Timestamp::EPOCH,
            dials_at: Timestamp::EPOCH,
            skew: Span::ZERO,
            failing: None,
            full_until: Timestamp::EPOCH,
            backup: None,
            backlog: Backlog::default(),
            turns: 0,
            segment_bytes: dice.within(15_000..200_000),
        }
    }

    pub(crate) fn now(&self, truth: Timestamp) -> Now {
        Now { at: truth + self.skew, wall: truth }
    }

    /// Chores take up to three turns, so that commits and faults come between their start and their end.
    pub(crate) fn give_chores_a_turn(&mut self) {
        self.turns += 1;
        if self.turns.is_multiple_of(3) {
            self.backlog.work_off();
        }
    }

    pub(crate) fn log(&self) -> Log {
        Log::new(Arc::new(self.disk.clone()))
    }

    /// What would be left of the log after the worst power loss.
    pub(crate) fn durable_log(&self) -> Log {
        Log::new(Arc::new(self.disk.synced_copy()))
    }

    pub(crate) fn start(
        &mut self,
        truth: Timestamp,
        setting: &Setting,
        dice: &mut Dice,
        tamper: &mut dyn Tamper,
    ) -> Result<(), DriverError> {
        tamper.before_start(&self.disk);
        if truth < self.full_until {
            self.failing = Some(Fault::FullDisk);
            self.disk.fail_after(1);
        }
        let setup = Setup {
            log: Log::new(tamper.storage(self.disk.clone())).with_chores(self.backlog.chores()),
            key: self.key.clone(),
            config: self.config.clone(),
            version: "simulated".to_owned(),
            build: BUILD,
            nonce: dice.number(),
            shares_log: false,
            is_paired: true,
            segment_bytes: self.segment_bytes,
        };
        self.process = Some(match self.side {
            HostKind::Muscle => {
                let host = MuscleHost::open(setup, false, truth)?;
                let settings = terminal_settings(setting.watched(self.edit))
                    .ok_or(rickbrain_mt5::Obstacle::NoAccount)?;
                let driver = TerminalDriver::new(settings, &host, self.now(truth))?;
                Process::Muscle(Box::new(host), Box::new(driver))
            }
            HostKind::Brain => Process::Brain(Box::new(BrainHost::open(setup)?)),
            HostKind::Mirror => {
                let link = Link::open(setup.log, self.side, false);
                Process::Mirror(Box::new(link.map_err(rickbrain_node::Error::from)?))
            }
        });
        Ok(())
    }

    /// Says whether a muscle has taken this machine's config as it runs.
    pub(crate) fn reload(
        &mut self,
        truth: Timestamp,
        symbols: &[Symbol],
    ) -> Result<bool, rickbrain_node::Error> {
        let now = self.now(truth);
        let Some(Process::Muscle(host, driver)) = &mut self.process else { return Ok(false) };
        let by = Strategy::literal("operator");
        let order = Commanded { command: Command::Reload, by, reason: String::new() };
        if host.reload(&self.config, order, driver.clock(now))? != Reply::Done {
            return Ok(false);
        }
        host.commit(driver.clock(now))?;
        driver.take_config(&self.config, symbols);
        Ok(true)
    }

    pub(crate) fn muscle(&self) -> Option<&MuscleHost> {
        match &self.process {
            Some(Process::Muscle(host, _)) => {
                Some(host).filter(|host| host.node().is_started()).map(|host| &**host)
            }
            _ => None,
        }
    }

    /// Every segment of a stream that is in use.
    pub(crate) fn segments(&self) -> Vec<String> {
        let log = self.log();
        let streams = log.streams().unwrap_or_default();
        let of_stream = |name: &rickbrain_journal::StreamName| {
            let files = log.storage().list(&name.to_string()).unwrap_or_default();
            files.into_iter().map(|file| format!("{name}/{}", file.name)).collect::<Vec<_>>()
        };
        let paths = streams.iter().filter(|name| name.branch().is_none()).flat_map(of_stream);
        paths.filter(|path| path.ends_with(".seg")).collect()
    }
}
