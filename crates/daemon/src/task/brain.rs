//! The strategy's host.

use std::path::Path;
use std::sync::Arc;

use rickbrain_api::Status;
use rickbrain_brain::BrainHost;
use rickbrain_config::Config;
use rickbrain_events::{Commanded, Event, Span, Timestamp};
use rickbrain_muscle::paper::Progress;
use rickbrain_node::link::Link;
use rickbrain_node::{Now, Setup};
use rickbrain_outside::Services;
use tokio::runtime::Handle;

use super::{HostTask, Reloading, Wording, describe_node};
use crate::clock::precise_time;
use crate::hush::Hush;
use crate::inbox::InboxSender;
use crate::logging::Diary;
use crate::outside_calls::OutsideCalls;
use crate::programs::Programs;
use crate::{Error, logging};

pub(crate) struct BrainTask {
    host: BrainHost,
    outside_calls: OutsideCalls,
    programs: Programs,
    diary: Diary,
    wording: Wording,
}

impl BrainTask {
    pub(crate) fn open(
        setup: Setup,
        directory: &Path,
        services: &Arc<Services>,
        runtime: &Handle,
        sender: &InboxSender,
    ) -> Result<Self, Error> {
        let outside_calls =
            OutsideCalls::new(Arc::clone(services), runtime.clone(), sender.clone());
        let programs = Programs::new(&setup.config, directory, sender)?;
        let host = BrainHost::open_with(setup, services.chosen())?;
        Ok(Self {
            host,
            outside_calls,
            programs,
            diary: Diary::default(),
            wording: Wording::default(),
        })
    }
}

impl HostTask for BrainTask {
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
        while let Some(word) = self.programs.next_word() {
            self.host.hear(word, now)?;
        }
        self.host.turn(now)?;
        Ok(if self.host.is_busy() { Progress::Busy } else { Progress::Idle(Span::seconds(1)) })
    }

    fn end_turn(&mut self, now: Now) -> Option<Timestamp> {
        let (committed_at, mut bar_close) = (precise_time(), None);
        while let Some(record) = self.host.next_recorded() {
            self.programs.follow(&record, &self.host);
            if let Event::Asked(asked) = &record.event
                && self.host.awaits(record.id)
            {
                self.outside_calls.ask(record.id, (**asked).clone());
            }
            bar_close = Hush::cause(&record).or(bar_close);
            self.diary.note(committed_at, record);
        }
        let outside = self.host.outside(now.at).filter(|_| self.is_started());
        for standing in outside.iter().flat_map(|outside| &outside.feeds) {
            self.outside_calls.poll_if_due(standing, now);
        }
        bar_close
    }

    fn describe(&mut self, status: &mut Status, now: Now) {
        describe_node(self.host.node(), &mut self.wording, status);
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

    fn reload(&mut self, _: &Config, order: Commanded, now: Now) -> Result<Reloading, Error> {
        self.host.hear(Event::Commanded(order), now)?;
        Ok(Reloading::ByOpeningAgain)
    }

    fn upkeep(&mut self) -> Result<(), Error> {
        Ok(self.host.upkeep()?)
    }

    fn write_diary(&mut self) -> bool {
        self.diary.write_some()
    }

    fn must_reopen(&self) -> bool {
        self.host.must_reopen()
    }

    fn seal(&mut self, now: Now) -> Result<(), Error> {
        Ok(self.host.stop(now)?)
    }
}
