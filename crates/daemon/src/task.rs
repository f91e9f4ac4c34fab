//! What differs between a muscle, a brain and a mirror, to the thread that drives them.

#[cfg(feature = "brain")]
mod brain;
mod decisions;
mod mirror;
mod muscle;

use rickbrain_api::{NotReloaded, Status};
use rickbrain_config::Config;
use rickbrain_events::{Commanded, Event, Timestamp};
use rickbrain_muscle::paper::Progress;
use rickbrain_muscle::{Reply, Request};
use rickbrain_node::link::Link;
use rickbrain_node::{Host, Node, Now};
use tokio::sync::oneshot;

#[cfg(feature = "brain")]
pub(crate) use brain::BrainTask;
pub(crate) use mirror::MirrorTask;
pub(crate) use muscle::MuscleTask;

use self::decisions::Wording;
use crate::{Error, logging};

/// How a host takes another config.
pub(crate) enum Reloading {
    /// It is in force, and on disk.
    Done,
    /// It has nothing to guard, so it stops in good order and opens again.
    ByOpeningAgain,
    Refused(NotReloaded),
}

/// The defaults are those of a host that takes no requests and has nothing in flight.
pub(crate) trait HostTask {
    fn link(&self) -> &Link;

    fn link_mut(&mut self) -> &mut Link;

    fn is_started(&self) -> bool;

    /// Does what is due, and commits it.
    fn turn(&mut self, now: Now) -> Result<Progress, Error>;

    /// Does what the turn has left until its frames are out. If it closed bars, says when they ended.
    fn end_turn(&mut self, _: Now) -> Option<Timestamp> {
        None
    }

    /// Adds what only this kind of host knows.
    fn describe(&mut self, status: &mut Status, now: Now);

    /// Whether the host is unwell without its link.
    fn needs_link(&self) -> bool {
        true
    }

    fn ask(&mut self, _: Request, _: oneshot::Sender<Reply>, _: Now) -> Result<(), Error> {
        Ok(())
    }

    fn reload(&mut self, _: &Config, _: Commanded, _: Now) -> Result<Reloading, Error> {
        Ok(Reloading::ByOpeningAgain)
    }

    fn has_replies(&self) -> bool {
        false
    }

    fn send_replies(&mut self) {}

    /// News from this process. A host that keeps no record of it logs it.
    fn input(&mut self, event: Event, _: Now) -> Result<(), Error> {
        logging::unrecorded(&event);
        Ok(())
    }

    fn upkeep(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Some of its lines. Says whether more are waiting.
    fn write_diary(&mut self) -> bool {
        false
    }

    /// It has failed, perhaps for want of its files.
    fn bear_witness(&mut self) {}

    fn must_reopen(&self) -> bool {
        false
    }

    fn stop_intake(&mut self) {}

    fn is_quiet(&self) -> bool {
        true
    }

    fn seal(&mut self, _: Now) -> Result<(), Error> {
        Ok(())
    }
}

/// What both writing hosts know: the account and the last decisions, from either stream.
fn describe_node<H: Host>(node: &Node<H>, wording: &mut Wording, status: &mut Status) {
    status.standing = node.latest_decisions().standing();
    status.decisions = wording.of(node.latest_decisions());
    let written = node.link().partner().and_then(|partner| partner.pulse.as_ref()?.tip);
    status.link.behind_records =
        written.map_or(0, |tip| tip.head.seq.saturating_sub(node.taken_seq()));
}
