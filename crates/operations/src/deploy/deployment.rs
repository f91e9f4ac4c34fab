//! The switch, and the way back.
//!
//! The installed release is first copied to `fallback`, which is there for exactly as long as the
//! outcome is open. So a deploy that was cut short anywhere is undone by the next.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use rickbrain_daemon::Channels;
use rickbrain_events::{Digest, Span, Timestamp};
use rickbrain_journal::storage::private;
use serde::{Deserialize, Serialize};

use crate::deploy::host::Host;
use crate::deploy::probation::Expected;
use crate::deploy::release::Release;
use crate::deploy::{Ending, Error, Plan, Proposal, Result, at, files};

/// No deploy starts for this long, and one that is forced and fails too sends no second mail.
pub(crate) const QUIET_AFTER_ROLLBACK: Span = Span::minutes(15);
const NO_HEALTHY_HOST: &str = "A deploy left no healthy host";

pub struct Deployment {
    pub(crate) host: Host,
    pub(crate) clock: fn() -> Timestamp,
    pub(crate) say: fn(&str),
    channels: Channels,
    _turn: File,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Past {
    pub(crate) deployed_config: Option<String>,
    pub(crate) rolled_back_at: Option<Timestamp>,
    /// The proposal that failed last.
    pub(crate) failed: Option<Digest>,
    pub(crate) mailed_at: Option<Timestamp>,
}

impl Deployment {
    pub fn open(plan: Plan, clock: fn() -> Timestamp, say: fn(&str)) -> Result<Self> {
        let (channels, host) = (Channels::from_env()?, Host::new(plan)?);
        let path = host.plan.state.join("lock");
        let turn = private::create_directory(&host.plan.state).and_then(|()| File::create(&path));
        let turn = turn.map_err(at(&path))?;
        turn.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Failed("another deploy is under way".to_owned()),
            TryLockError::Error(cause) => at(&path)(cause),
        })?;
        if channels.is_empty() {
            say("SMTP_SERVER is not set, nor a webhook, so nobody would hear of a rollback");
        }
        Ok(Self { host, clock, say, channels, _turn: turn })
    }

    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.host.plan.state.join(name)
    }

    pub(crate) fn installed(&self) -> Release {
        Release { program: self.host.plan.program.clone(), config: self.host.plan.config.clone() }
    }

    fn fallback(&self) -> Release {
        Release::in_folder(&self.folder("fallback"))
    }

    pub(crate) fn past(&self) -> Past {
        files::recall(&self.folder("past.json"))
    }

    pub(crate) fn note(&self, past: &Past) -> Result<()> {
        files::remember(&self.folder("past.json"), past)
    }

    pub fn was_cut_short(&self) -> bool {
        self.fallback().config.exists()
    }

    pub fn recover(&self) -> Result<Ending> {
        self.go_back("an earlier deploy was cut short".to_owned(), None)
    }

    /// The proposal must have no objection.
    pub fn carry_out(&self, proposal: &Proposal) -> Result<Ending> {
        let (spare, fallback) = (self.folder("spare"), self.fallback().config);
        files::remove_folder(&spare)?;
        self.installed().copy_to(&Release::in_folder(&spare))?;
        files::move_folder(&spare, &fallback)?;
        let terminal = proposal.expected.terminal && self.host.hears_terminal();
        (self.say)("Stopping the host");
        if let Err(reason) = self.host.stop() {
            let ending = self.give_up(reason);
            return files::move_folder(&fallback, &spare).map(|()| ending);
        }
        // The host went on writing after the proposal was checked.
        if proposal.lowers_format
            && let Err(reason) = self.require_readable_by(&proposal.candidate)
        {
            return self.go_back(reason, Some(proposal));
        }
        if let Err(reason) = self.switch(proposal, terminal) {
            return self.go_back(reason, Some(proposal));
        }
        files::move_folder(&fallback, &self.folder("previous"))?;
        let deployed_config = proposal.expected.config_hash.clone();
        self.note(&Past { deployed_config, failed: None, ..self.past() })?;
        Ok(Ending::Deployed)
    }

    /// After a stop that failed, or that is only late.
    fn give_up(&self, reason: String) -> Ending {
        (self.say)(&format!("Keeping the old release, since {reason}"));
        let Err(why) = self.host.keep_running() else { return Ending::Refused { reason } };
        let reason = format!("{reason}; and then {why}");
        let body = format!("Nothing was installed: {reason}.\nAct now.\n");
        Ending::Stranded { reason, mailed: self.mail(NO_HEALTHY_HOST, &body) }
    }

    fn switch(&self, proposal: &Proposal, terminal: bool) -> Result<(), String> {
        let heads = self.host.heads().map_err(|cause| cause.to_string())?;
        proposal.candidate.copy_to(&self.installed()).map_err(|cause| cause.to_string())?;
        let seconds = self.host.plan.watch_seconds;
        (self.say)(&format!("Starting the new release, which must stay well for {seconds} s"));
        self.host.start(Expected { terminal, ..proposal.expected.clone() })?;
        // This build cannot read segments of a later format.
        if proposal.raises_format { Ok(()) } else { self.host.still_holds(&heads) }
    }

    fn go_back(&self, reason: String, failed: Option<&Proposal>) -> Result<Ending> {
        (self.say)(&format!("Going back, since {reason}"));
        let restored = self.restore(failed.is_none_or(|proposal| proposal.raises_format));
        let (now, mut past) = ((self.clock)(), self.past());
        let is_news = past.mailed_at.is_none_or(|time| now >= time + QUIET_AFTER_ROLLBACK);
        let changes = failed.map(|proposal| proposal.changes[..2].join("\n")).unwrap_or_default();
        let ending = match restored {
            Ok(()) => {
                let text = "The old release is running again, with every record.";
                let body = format!("The new release failed: {reason}.\n{text}\n\n{changes}\n");
                let mailed = is_news && self.mail("A deploy was rolled back", &body);
                Ending::RolledBack { reason, mailed }
            }
            Err(why) => {
                let reason = format!("{reason}; and there was no way back: {why}");
                let body = format!("The new release failed: {reason}.\nAct now.\n\n{changes}\n");
                Ending::Stranded { reason, mailed: self.mail(NO_HEALTHY_HOST, &body) }
            }
        };
        if matches!(ending, Ending::RolledBack { mailed: true, .. }) {
            past.mailed_at = Some(now);
        }
        (past.rolled_back_at, past.failed) = (Some(now), failed.map(|proposal| proposal.id));
        files::move_folder(&self.fallback().config, &self.folder("spare"))?;
        self.note(&past).map(|()| ending)
    }

    /// It does not ask for the partner or the terminal: their absence may be why the new release failed.
    fn restore(&self, may_be_unreadable: bool) -> Result<(), String> {
        let old = self.fallback();
        if let Err(why) = self.put_back(&old, may_be_unreadable) {
            // A host that half works is better than none.
            let unwell = self.host.keep_running().err().map(|why| format!("; and {why}"));
            return Err(why + &unwell.unwrap_or_default());
        }
        let version = old.about().ok().map(|about| about.version);
        self.host.start(Expected { version, config_hash: old.check().ok(), ..Expected::default() })
    }

    fn put_back(&self, old: &Release, may_be_unreadable: bool) -> Result<(), String> {
        let check = || if may_be_unreadable { self.require_readable_by(old) } else { Ok(()) };
        check()?;
        // Even if the failed host will not stop, the next start must find the old files.
        let stopped = self.host.stop();
        // It may have written its first record of the new format since the last check.
        check()?;
        old.copy_to(&self.installed()).map_err(|cause| cause.to_string()).and(stopped)
    }

    pub(crate) fn require_readable_by(&self, release: &Release) -> Result<(), String> {
        let is_blank = self.host.heads().is_ok_and(|all| all.iter().all(|(_, head)| head.seq == 0));
        if is_blank {
            return Ok(());
        }
        release.reads(&self.host.log_directory()).map_err(|cause| cause.to_string())
    }

    fn mail(&self, headline: &str, body: &str) -> bool {
        let headline = format!("{headline} on {}", gethostname::gethostname().display());
        let complain = |cause: String| (self.say)(&format!("The alert was not sent to {cause}"));
        self.channels.raise(&headline, body, complain)
    }
}
