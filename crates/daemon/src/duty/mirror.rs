//! A read-only copy of both streams.

use rickbrain_api::Status;
use rickbrain_events::Span;
use rickbrain_muscle::paper::Progress;
use rickbrain_node::link::{Identity, Link, Side};
use rickbrain_node::{Now, Setup};

use super::Duty;
use crate::Error;

pub(crate) struct MirrorDuty(Link);

impl MirrorDuty {
    pub(crate) fn open(setup: Setup) -> Result<Self, Error> {
        let link = Link::open(setup.log, Identity { side: Side::Mirror, key: setup.key }, false);
        Ok(Self(link.map_err(rickbrain_node::Error::from)?))
    }
}

impl Duty for MirrorDuty {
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

    fn describe(&self, _: &mut Status, _: Now) {}
}
