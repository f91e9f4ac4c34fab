//! From a signature to its effect, exactly once.

use std::path::Path;

use rickbrain_events::{
    ApprovalArmed, ApprovalClaimed, ApprovalClosed, ApprovalEnding, Event, Timestamp,
};

use crate::approvals::manifest::first_change;
use crate::approvals::{Approval, Error, Ledger, Locked, Refusal, Register, Signers, Stage};

/// A claim that is on disk. It holds the ledger's lock, so whoever finds a claim that is neither
/// locked nor closed knows that its holder died, and may finish it.
pub struct Claim {
    pub armed: ApprovalArmed,
    pub signer: String,
    is_resumed: bool,
    locked: Locked,
    now: Timestamp,
}

/// Why an effect was not done.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EffectFailure {
    /// Trying again may work, and some of it may be done.
    Passing(String),
    /// What was signed no longer applies.
    Final(String),
}

/// A bad signature leaves the request armed, or anybody could cancel one. An unfinished claim needs
/// none, since the one on record is checked again.
pub fn claim(
    ledger: &Ledger,
    id: &str,
    signature: Option<&str>,
    now: Timestamp,
) -> Result<Claim, Error> {
    let locked = ledger.lock()?;
    let now = locked.not_before_latest(now);
    let approval = Register::read(ledger)?.find(id)?.clone();
    let is_expired = approval.stage(now) == Stage::Expired;
    let Approval { armed, claimed, ending } = approval;
    let is_resumed = claimed.is_some();
    let mut claim = Claim { armed, signer: String::new(), is_resumed, locked, now };
    if let Some(ending) = ending {
        return Err(claim.refusal(ending));
    }
    let (theirs, ours) = (claim.armed.request.host.clone(), ledger.host()?);
    if theirs != ours {
        return Err(Refusal::OtherHost { theirs, ours }.into());
    }
    if is_expired {
        return Err(claim.give_up(ApprovalEnding::Expired));
    }
    let recorded = claimed.as_ref().map(|claimed| claimed.signature.as_str());
    let signature = recorded.or(signature).ok_or(Refusal::Unsigned)?.to_owned();
    let signers = Signers::of_config(Path::new(&claim.armed.request.signers_in))?;
    claim.signer = signers.verify(&claim.armed.text, &signature, now)?;
    claim.check_files()?;
    if !is_resumed {
        let (approval, signer) = (claim.armed.approval, claim.signer.clone());
        let claimed = ApprovalClaimed { approval, signer, signature };
        claim.locked.append(now, [Event::ApprovalClaimed(claimed)])?;
    }
    Ok(claim)
}

impl Claim {
    /// After a crash `effect` is called again, so it must leave alone what it has done. The records
    /// that it returns commit together with the approval's end.
    pub fn carry_out(
        mut self,
        effect: impl FnOnce(&ApprovalArmed) -> Result<Vec<Event>, EffectFailure>,
    ) -> Result<(), Error> {
        self.check_files()?;
        match effect(&self.armed) {
            Ok(events) => self.close(events, ApprovalEnding::Consumed),
            Err(EffectFailure::Passing(cause)) => Err(Error::Unfinished(cause)),
            Err(EffectFailure::Final(reason)) => {
                Err(self.give_up(ApprovalEnding::Invalidated { reason }))
            }
        }
    }

    fn check_files(&mut self) -> Result<(), Error> {
        let Some(path) = first_change(&self.armed.request.manifest, self.is_resumed)? else {
            return Ok(());
        };
        Err(self.give_up(ApprovalEnding::Invalidated { reason: format!("{path} has changed") }))
    }

    fn close(&mut self, events: Vec<Event>, ending: ApprovalEnding) -> Result<(), Error> {
        let closed = ApprovalClosed { approval: self.armed.approval, ending };
        self.locked.append(self.now, events.into_iter().chain([Event::ApprovalClosed(closed)]))
    }

    fn give_up(&mut self, ending: ApprovalEnding) -> Error {
        self.close(Vec::new(), ending.clone()).err().unwrap_or_else(|| self.refusal(ending))
    }

    fn refusal(&self, ending: ApprovalEnding) -> Error {
        Error::Refused(match ending {
            ApprovalEnding::Consumed => Refusal::Consumed,
            ApprovalEnding::Expired => Refusal::Expired(self.armed.request.expires),
            ApprovalEnding::Invalidated { reason } => Refusal::Invalidated(reason),
        })
    }
}
