//! The thread that reads the log into the model.

use std::sync::{PoisonError, RwLock, Weak};
use std::time::Duration;

use rickbrain_audit::Timeline;
use rickbrain_events::{Record, Role, Timestamp};
use rickbrain_journal::{Error, Log, StreamName};
use tokio::time::Instant;

use crate::model::Model;

const PAUSE: Duration = Duration::from_millis(500);
/// Pages wait while this many records are folded: a few milliseconds.
const PORTION_RECORDS: usize = 5_000;

/// The thread ends once the model is dropped.
pub(crate) fn start(log: Log, model: Weak<RwLock<Model>>) -> std::io::Result<()> {
    let mut follower = Follower { log, reading: None, last_problem: None, is_stuck: false };
    let follow = move || {
        while let Some(has_more) = model.upgrade().map(|model| follower.turn(&model)) {
            if !has_more {
                std::thread::sleep(PAUSE);
            }
        }
    };
    std::thread::Builder::new().name("console".to_owned()).spawn(follow).map(drop)
}

struct Follower {
    log: Log,
    reading: Option<Reading>,
    last_problem: Option<String>,
    /// A config could not be read, so no later record can be understood.
    is_stuck: bool,
}

struct Reading {
    /// Branches too: a new one means that a stream was replaced.
    listed: Vec<StreamName>,
    timeline: Timeline,
}

impl Follower {
    /// Says whether more is waiting.
    fn turn(&mut self, model: &RwLock<Model>) -> bool {
        if self.is_stuck {
            return false;
        }
        let mut portion = Vec::new();
        let problem = self.read(model, &mut portion).err().map(|error| error.to_string());
        // A stream that was restored under its reader looks damaged, so start over once.
        if problem.is_some() && problem != self.last_problem {
            (self.reading, self.last_problem) = (None, problem.clone());
        }
        let has_more = portion.len() == PORTION_RECORDS;
        let mut model = model.write().unwrap_or_else(PoisonError::into_inner);
        if model.is_loaded && !portion.is_empty() {
            model.grew_at = Some(Instant::now());
        }
        let unreadable = portion.into_iter().try_for_each(|record| model.observe(record)).err();
        self.is_stuck = unreadable.is_some();
        model.is_loaded |= !has_more || self.is_stuck;
        model.problem = unreadable.map(|error| error.to_string()).or(problem);
        has_more
    }

    fn read(&mut self, model: &RwLock<Model>, portion: &mut Vec<Record>) -> Result<(), Error> {
        let mut listed = self.log.streams()?;
        listed.retain(|name| name.id().role() != Role::Import);
        let reading = match self.reading.take().filter(|reading| reading.listed == listed) {
            Some(reading) => reading,
            None => {
                let mut main = listed.clone();
                main.retain(|name| name.branch().is_none());
                let timeline =
                    Timeline::starting_at(&self.log, &main, |_| Ok(1), Timestamp::NEVER)?;
                *model.write().unwrap_or_else(PoisonError::into_inner) = Model::default();
                Reading { listed, timeline }
            }
        };
        let timeline = &mut self.reading.insert(reading).timeline;
        timeline.look_again()?;
        timeline.take(PORTION_RECORDS).try_for_each(|record| record.map(|one| portion.push(one)))
    }
}
