//! Where each request stands, from the records alone.

use rickbrain_events::{
    Account, ApprovalArmed, ApprovalClaimed, ApprovalEnding, Event, LiftApproved, Privilege,
    Record, Timestamp,
};
use rickbrain_journal::Log;
use serde::Serialize;

use crate::approvals::ledger::lab_stream;
use crate::approvals::request::action;
use crate::approvals::{Error, Ledger};

#[derive(Debug, Clone, Default)]
pub struct Register {
    approvals: Vec<Approval>,
    read_through: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Approval {
    pub armed: ApprovalArmed,
    pub claimed: Option<ApprovalClaimed>,
    pub ending: Option<ApprovalEnding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Armed,
    Claimed,
    Consumed,
    Invalidated,
    Expired,
}

impl Register {
    pub fn read(ledger: &Ledger) -> Result<Self, Error> {
        let mut register = Self::default();
        register.catch_up(ledger.log()).map(|()| register)
    }

    /// Takes in what has been written since.
    pub fn catch_up(&mut self, log: &Log) -> Result<(), Error> {
        let Some(stream) = lab_stream(log)? else { return Ok(()) };
        let mut unread = log.records(&stream, self.read_through + 1)?;
        Ok(unread.try_for_each(|record| record.map(|record| self.evolve(record)))?)
    }

    fn consumed(&self) -> impl DoubleEndedIterator<Item = &ApprovalArmed> {
        let all = self.approvals.iter();
        all.filter(|one| one.ending == Some(ApprovalEnding::Consumed)).map(|one| &one.armed)
    }

    /// Whether real orders to this account have been approved. That never lapses.
    pub fn lets_trade(&self, account: &Account) -> bool {
        let mut requests = self.consumed().map(|armed| &armed.request);
        requests.any(|one| {
            one.privilege == Privilege::GoActive && one.account.as_ref() == Some(account)
        })
    }

    /// Every approved lifting of an overall halt, the oldest first.
    pub fn lifts(&self) -> impl DoubleEndedIterator<Item = LiftApproved> {
        self.consumed().filter_map(|armed| match armed.request.privilege {
            Privilege::LiftHalt { halt, kill_level } => {
                Some(LiftApproved { approval: armed.approval, halt, kill_level })
            }
            _ => None,
        })
    }

    /// The oldest first.
    pub fn all(&self) -> &[Approval] {
        &self.approvals
    }

    pub fn find(&self, prefix: &str) -> Result<&Approval, Error> {
        let mut found = self.approvals.iter().filter(|one| one.armed.approval.starts_with(prefix));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(Error::Unknown(prefix.to_owned())),
            _ => Err(Error::Ambiguous(prefix.to_owned())),
        }
    }

    fn evolve(&mut self, record: Record) {
        self.read_through = record.id.seq;
        let mut all = self.approvals.iter_mut().rev();
        match record.event {
            Event::ApprovalArmed(armed) => {
                self.approvals.push(Approval { armed: *armed, claimed: None, ending: None });
            }
            Event::ApprovalClaimed(claim) => {
                if let Some(one) = all.find(|one| one.armed.approval == claim.approval) {
                    one.claimed = Some(claim);
                }
            }
            Event::ApprovalClosed(closed) => {
                if let Some(one) = all.find(|one| one.armed.approval == closed.approval) {
                    one.ending = Some(closed.ending);
                }
            }
            _ => {}
        }
    }
}

impl Approval {
    /// In one line.
    pub fn action(&self) -> String {
        action(&self.armed.request.privilege).swap_remove(0).1
    }

    /// A claim does not expire, or a crash could lose it.
    pub fn stage(&self, now: Timestamp) -> Stage {
        match self.ending {
            Some(ApprovalEnding::Consumed) => Stage::Consumed,
            Some(ApprovalEnding::Invalidated { .. }) => Stage::Invalidated,
            Some(ApprovalEnding::Expired) => Stage::Expired,
            None if self.claimed.is_some() => Stage::Claimed,
            None if now >= self.armed.request.expires => Stage::Expired,
            None => Stage::Armed,
        }
    }
}
