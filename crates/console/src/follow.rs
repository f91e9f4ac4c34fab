//! The thread that reads the log into the model.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock, Weak};
use std::time::Duration;

use rickbrain_audit::Timeline;
use rickbrain_events::{Part, Role, StreamId};
use rickbrain_journal::{Error, Log, PartReader, StreamName};
use rickbrain_muscle::Muscle;
use rickbrain_node::{FoldError, Skimmer};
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
    /// A config or some ticks could not be read, so no later record can be understood.
    is_stuck: bool,
}

struct Reading {
    /// Branches too: a new one means that a stream was replaced.
    listed: Vec<StreamName>,
    timeline: Timeline<PartReader>,
    skimmers: BTreeMap<StreamId, Skimmer<Muscle>>,
}

impl Follower {
    /// Says whether more is waiting.
    fn turn(&mut self, model: &RwLock<Model>) -> bool {
        if self.is_stuck {
            return false;
        }
        let mut portion = Vec::new();
        let read = self.read(model, &mut portion);
        let has_more = matches!(read, Ok(true));
        let mut model = model.write().unwrap_or_else(PoisonError::into_inner);
        if model.is_loaded && portion.iter().any(|part| part.first().stream.role() != Role::Lab) {
            model.grew_at = Some(Instant::now());
        }
        let folded = self.reading.as_mut().map_or(Ok(()), |it| it.fold(&portion, &mut model));
        let is_cut_short = folded.is_err();
        let problem = folded.and(read.map_err(FoldError::Log)).err();
        let is_config = matches!(problem, Some(FoldError::Config(_)));
        model.is_loaded |= !has_more || problem.is_some();
        model.problem = problem.map(|problem| problem.to_string());
        // A stream that was restored under its reader looks damaged, so start over once.
        let is_new = model.problem.is_some() && model.problem != self.last_problem;
        self.is_stuck = is_config || (is_cut_short && !is_new);
        if is_new {
            (self.reading, self.last_problem) = (None, model.problem.clone());
        }
        has_more
    }

    /// Says whether the portion is full. A stretch counts in full, since its ticks may have to be read.
    fn read(&mut self, model: &RwLock<Model>, portion: &mut Vec<Part>) -> Result<bool, Error> {
        let mut listed = self.log.streams()?;
        listed.retain(|name| name.id().role() != Role::Import);
        let reading = match self.reading.take().filter(|reading| reading.listed == listed) {
            Some(reading) => reading,
            None => {
                let mut main = listed.clone();
                main.retain(|name| name.branch().is_none());
                let timeline = Timeline::in_outline(&self.log, &main)?;
                let muscles = main.iter().filter(|name| name.id().role() == Role::Muscle);
                let skimmer = |name: &StreamName| Ok((name.id(), Skimmer::new(&self.log, name)?));
                let skimmers = muscles.map(skimmer).collect::<Result<_, Error>>()?;
                *model.write().unwrap_or_else(PoisonError::into_inner) = Model::default();
                Reading { listed, timeline, skimmers }
            }
        };
        let timeline = &mut self.reading.insert(reading).timeline;
        timeline.look_again()?;
        let mut weight = 0;
        while weight < PORTION_RECORDS {
            let Some(part) = timeline.next_part()? else { return Ok(false) };
            weight += match &part {
                Part::Record(_) => 1,
                Part::Stretch(stretch) => stretch.records() as usize,
            };
            portion.push(part);
        }
        Ok(true)
    }
}

impl Reading {
    fn fold(&mut self, portion: &[Part], model: &mut Model) -> Result<(), FoldError> {
        let take = |part: &Part| model.take(part, self.skimmers.get_mut(&part.first().stream));
        portion.iter().try_for_each(take)
    }
}
