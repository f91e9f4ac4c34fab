//! A read-only copy of both streams.

use rickbrain_api::Status;
use rickbrain_events::Span;
use rickbrain_muscle::paper::Progress;
use rickbrain_node::link::{HostKind, Link};
use rickbrain_node::{Now, Setup};

use super::HostTask;
use crate::Error;

pub(crate) struct MirrorTask(Link);

impl MirrorTask {
    pub(crate) fn open(setup: Setup) -> Result<Self, Error> {
        let link = Link::open(setup.log, HostKind::Mirror, false);
        Ok(Self(link.map_err(rickbrain_node::Error::from)?))
    }
}

impl HostTask for MirrorTask {
    fn link(&self) -> &Link {
        &self.0
    }

    fn link_mut(&mut self) -> &mut Link {
        &mut self.0
    }

    fn is_started(&self) -> bool {
        true
    }

    fn turn(&mut self, _: Now) -> Result<Progress, Error> {
        Ok(Progress::Idle(Span::seconds(1)))
    }

    fn describe(&mut self, _: &mut Status, _: Now) {}

    fn upkeep(&mut self) -> Result<(), Error> {
        Ok(self.0.upkeep().map_err(rickbrain_node::Error::from)?)
    }
}
