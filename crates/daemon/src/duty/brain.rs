//! The strategy's host.

use std::sync::Arc;

use rickbrain_api::Status;
use rickbrain_brain::BrainHost;
use rickbrain_events::{Event, Span};
use rickbrain_muscle::paper::Progress;
use rickbrain_node::link::Link;
use rickbrain_node::{Now, Setup};
use rickbrain_outside::Services;
use tokio::runtime::Handle;

use super::{Duty, describe_node};
use crate::errands::Errands;
use crate::inbox::Door;
use crate::{Error, logging};

pub(crate) struct BrainDuty {
    host: BrainHost,
    errands: Errands,
}

impl BrainDuty {
    pub(crate) fn open(
        setup: Setup,
        services: &Arc<Services>,
        runtime: &Handle,
        door: &Door,
    ) -> Result<Self, Error> {
        let errands = Errands::new(Arc::clone(services), runtime.clone(), door.clone());
        Ok(Self { host: BrainHost::open_with(setup, services.chosen())?, errands })
    }
}

impl Duty for BrainDuty {
    fn link(&self) -> &Link {
        self.host.node().link()
    }

    fn link_mut(&mut self) -> &mut Link {
        self.host.link_mut()
    }

    fn is_started(&self) -> bool {
        self.host.node().is_started()
    }

    fn turn(&mut self, now: Now) -> Result<Progress, Error> {
        self.host.turn(now)?;
        while let Some(record) = self.host.next_recorded() {
            logging::record(&record);
            if let Event::Asked(asked) = record.event
                && self.host.awaits(record.id)
            {
                self.errands.ask(record.id, *asked);
            }
        }
        let outside = self.host.outside(now.at).filter(|_| self.is_started());
        for standing in outside.iter().flat_map(|outside| &outside.feeds) {
            self.errands.poll_if_due(standing, now);
        }
        Ok(if self.host.is_busy() { Progress::Busy } else { Progress::Idle(Span::seconds(1)) })
    }

    fn describe(&self, status: &mut Status, now: Now) {
        describe_node(self.host.node(), status);
        status.clock = self.host.clock(now.at);
        status.outside = self.host.outside(now.at);
    }

    fn input(&mut self, event: Event, now: Now) -> Result<(), Error> {
        if matches!(event, Event::Polled(_) | Event::Replied(_)) {
            return Ok(self.host.hear(event, now)?);
        }
        logging::unrecorded(&event);
        Ok(())
    }

    fn upkeep(&mut self) -> Result<(), Error> {
        Ok(self.host.upkeep()?)
    }

    fn must_reopen(&self) -> bool {
        self.host.must_reopen()
    }

    fn seal(&mut self, now: Now) -> Result<(), Error> {
        Ok(self.host.stop(now)?)
    }
}
