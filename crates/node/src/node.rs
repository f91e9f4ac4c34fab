//! One host's stream, its link, and the order in which they are served.

use crate::link::{Link, Pulse, Tip, branches};
use rickbrain_config::Config;
use rickbrain_events::RulesRevision;
use rickbrain_events::engine::{Committed, Engine};
use rickbrain_events::{
    Event, Heartbeat, Mode, PeerNoted, Record, RecordId, Role, Span, Started, StreamId, Timestamp,
};
use rickbrain_journal::{Log, PublicKey, StreamName};

use crate::intake::Intake;
use crate::sequencer::Sequencer;
use crate::{Error, Host, LatestDecisions, Now, Setup};

pub struct Node<H: Host> {
    setup: Setup,
    sequencer: Sequencer<H>,
    link: Link,
    intake: Option<Intake>,
    latest_decisions: LatestDecisions,
    is_started: bool,
    on_feed_clock: bool,
    /// While the machine's clock is behind the log's: both times when that was noticed.
    behind_since: Option<Now>,
    /// No record is stamped earlier.
    earliest: Timestamp,
}

impl<H: Host> Node<H> {
    /// Restores the state, and records nothing until [`Self::start`].
    pub fn open(setup: Setup, on_feed_clock: bool) -> Result<Self, Error> {
        let log = &setup.log;
        branches::install_recovered(log, H::ROLE)?;
        // Named by the key, the stream of a host that lost its disk is the one its partner holds.
        let by_key = || {
            let key = PublicKey::from(&setup.key);
            StreamId::new(
                H::ROLE,
                key.as_bytes().first_chunk().map_or(0, |&bits| u64::from_be_bytes(bits) >> 4),
            )
        };
        let stream = branches::main_stream(log, H::ROLE)?.unwrap_or_else(by_key);
        let sequencer = Sequencer::<H>::open(&setup, stream)?;
        if sequencer.marks.first_start.as_ref().is_some_and(|first| first.mode != Mode::Live) {
            return Err(Error::Backtest(stream));
        }
        let mut latest_decisions = LatestDecisions::default();
        let latest = sequencer.marks.latest.values().copied().collect();
        log.fetch(&stream.into(), &latest)?.iter().for_each(|one| latest_decisions.note(one));
        let link = Link::open(log.clone(), H::SIDE, setup.shares_log)?;
        let mut node = Self {
            setup,
            sequencer,
            link,
            intake: None,
            latest_decisions,
            is_started: false,
            on_feed_clock,
            behind_since: None,
            earliest: Timestamp::EPOCH,
        };
        node.announce(node.engine().now(), None);
        Ok(node)
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Once it has been recorded.
    pub fn take_config(&mut self, config: Config) {
        self.setup.config = config;
    }

    pub fn engine(&self) -> &Engine<H> {
        &self.sequencer.engine
    }

    pub fn bookkeeping(&self) -> &H::Bookkeeping {
        &self.sequencer.marks.bookkeeping
    }

    pub fn latest_decisions(&self) -> &LatestDecisions {
        &self.latest_decisions
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn link_mut(&mut self) -> &mut Link {
        &mut self.link
    }

    pub fn tip(&self) -> Tip {
        self.sequencer.tip()
    }

    pub fn is_started(&self) -> bool {
        self.is_started
    }

    /// Histories that were set aside, and that this stream has not yet told of.
    pub fn new_forks(&self) -> Result<Vec<StreamName>, Error> {
        let mut forks = branches::set_aside(&self.setup.log, H::ROLE)?;
        forks.retain(|name| !self.sequencer.marks.forks.contains(&name.to_string()));
        Ok(forks)
    }

    /// No timer is recorded for the time that the host was down.
    pub fn start(
        &mut self,
        at: Timestamp,
        trade_from: Timestamp,
        source: &str,
    ) -> Result<(), Error> {
        self.start_after(None, at, trade_from, source)
    }

    /// `setting` goes between the config and the start, where nothing is decided yet.
    pub fn start_after(
        &mut self,
        setting: Option<Event>,
        at: Timestamp,
        trade_from: Timestamp,
        source: &str,
    ) -> Result<(), Error> {
        let Setup { config, version, nonce, .. } = &self.setup;
        let (version, source) = (version.clone(), source.to_owned());
        let started = Started {
            version,
            nonce: *nonce,
            mode: Mode::Live,
            trade_from,
            source,
            rules_revision: RulesRevision::CURRENT,
        };
        self.sequencer.step(at, None, Event::ConfigLoaded(config.record()))?;
        setting.into_iter().try_for_each(|event| self.sequencer.step(at, None, event))?;
        self.sequencer.step(at, None, Event::Started(started))?;
        self.is_started = true;
        Ok(())
    }

    /// A record's time never decreases, so a clock that is set back would stop every timer, and with
    /// them whatever waits. Until that clock has caught up, time goes on at half speed.
    pub fn keep_pace(&mut self, now: Now) {
        let latest = self.engine().now().max(self.earliest);
        if now.at >= latest {
            self.behind_since = None;
            return;
        }
        let since = self.behind_since.get_or_insert(Now { at: latest, ..now });
        self.earliest = since.at + Span::from_millis((now.wall - since.wall).millis() / 2);
    }

    /// Records the earliest timer that is due by `until`, and says when it was.
    pub fn fire_timer(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        let due = self.engine().due(until.max(self.earliest)).filter(|_| self.is_started);
        due.map(|at| self.sequencer.step(at, None, Event::TIMER).map(|()| at)).transpose()
    }

    pub fn fire_timers(&mut self, until: Timestamp) -> Result<(), Error> {
        while self.fire_timer(until)?.is_some() {}
        Ok(())
    }

    /// Inputs that must not be parted by a crash go in together.
    pub fn input(
        &mut self,
        at: Timestamp,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<(), Error> {
        debug_assert!(self.is_started, "an input before the start would precede the config");
        let at = at.max(self.earliest);
        for event in events {
            self.fire_timers(at)?;
            self.sequencer.step(at, None, event)?;
        }
        if self.sequencer.is_batch_full() { self.sequencer.sync() } else { Ok(()) }
    }

    /// How far the partner's stream has been read.
    pub fn taken_seq(&self) -> u64 {
        self.intake.as_ref().map_or(0, |intake| intake.head().seq)
    }

    /// Whether [`Self::take_from_partner`] has more to do.
    pub fn has_backlog(&self) -> bool {
        self.intake.is_some()
            && self.link.joined().is_some_and(|copy| self.taken_seq() < copy.head.seq)
    }

    /// Takes a portion of the partner's records. They commit together with the note of how far
    /// they go, so each is taken exactly once.
    pub fn take_from_partner(&mut self, at: Timestamp) -> Result<(), Error> {
        let joined = self.link.joined().zip(self.link.partner()).filter(|_| self.is_started);
        let Some((copy, partner)) = joined else { return Ok(()) };
        if self.intake.is_none() {
            let theirs = partner.pulse.as_ref().and_then(|pulse| pulse.tip);
            let is_complete = theirs.is_some_and(|tip| tip.head == copy.head);
            self.intake =
                Intake::open(&self.setup.log, self.sequencer.marks.taken, copy, is_complete)?;
        }
        let Some(intake) = &mut self.intake else { return Ok(()) };
        let wanted = intake.read(copy.head.seq, |record| {
            self.latest_decisions.note(record);
            H::subscribes_to(record)
        })?;
        if wanted.is_empty() {
            return Ok(());
        }
        let through = RecordId { stream: copy.stream, seq: intake.head().seq };
        let note =
            PeerNoted { through, hash: *intake.head().hash.as_bytes(), peer_clock: partner.clock };
        let at = at.max(self.earliest);
        self.fire_timers(at)?;
        self.sequencer.step(at, None, Event::PeerNoted(note))?;
        let mut copies = wanted.into_iter();
        copies.try_for_each(|record| self.sequencer.step(at, Some(record.as_cause()), record.event))
    }

    /// Makes durable whatever should not wait, and only then lets the link speak of it.
    pub fn commit(&mut self, now: Now, heartbeat: Option<Heartbeat>) -> Result<(), Error> {
        self.sequencer.commit(now.wall)?;
        self.announce(now.at, heartbeat);
        Ok(())
    }

    fn announce(&mut self, clock: Timestamp, heartbeat: Option<Heartbeat>) {
        let (tip, answered_seq, on_feed_clock) =
            (Some(self.tip()), self.taken_seq(), self.on_feed_clock);
        self.link.announce(Pulse {
            ailments: self.link.ailments(),
            clock,
            on_feed_clock,
            tip,
            stored_seq: 0,
            answered_seq,
            is_asking: self.is_started && self.engine().state().is_asking(),
            heartbeat,
        });
    }

    /// Every record but a price, once it is on disk. Effects start from these and nothing else.
    pub fn next_committed(&mut self) -> Option<Committed<Record>> {
        self.sequencer.next_committed().inspect(|record| self.latest_decisions.note(record))
    }

    /// Call it after effects and frames have gone out. What takes long it leaves to the log's chores.
    pub fn upkeep(&mut self) -> Result<(), Error> {
        self.link.upkeep()?;
        if let Some((intake, copy)) = self.intake.as_mut().zip(self.link.joined()) {
            intake.upkeep(copy);
        }
        self.sequencer.upkeep()
    }

    /// Syncs, seals and snapshots, for a stop in good order.
    pub fn seal(&mut self) -> Result<(), Error> {
        self.sequencer.seal()
    }
}

/// After a host has stopped with `error`: if that was corruption in a stream that another machine
/// holds too, sets the stream aside, and the host may be opened again to fetch it.
pub fn mend(log: &Log, own: Option<Role>, is_paired: bool, error: Error) -> Result<(), Error> {
    match &error {
        Error::Log(rickbrain_journal::Error::Corrupt { stream, .. })
            if is_paired || own != Some(stream.id().role()) =>
        {
            Ok(branches::keep_as_damaged(log, stream)?)
        }
        _ => Err(error),
    }
}

/// Reads all of both hosts' streams, which a start does not, and sets aside those that are corrupt.
/// Returns the damage in words. The host must not be running.
pub fn repair(log: &Log) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    for name in log.streams()? {
        let is_in_use =
            name.branch().is_none() && matches!(name.id().role(), Role::Muscle | Role::Brain);
        match is_in_use.then(|| log.verify(&name)) {
            Some(Err(damage @ rickbrain_journal::Error::Corrupt { .. })) => {
                branches::keep_as_damaged(log, &name)?;
                found.push(damage.to_string());
            }
            Some(Err(error)) => return Err(error.into()),
            Some(Ok(_)) | None => {}
        }
    }
    Ok(found)
}
