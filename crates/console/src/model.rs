//! All that the pages need of the log, kept current as it grows.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_audit::{History, Index};
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::Projection;
use rickbrain_events::{
    Event, Origin, Part, Record, RecordId, Role, Span, StreamId, Stretch, Timestamp,
};
use rickbrain_lab::LabState;
use rickbrain_muscle::Muscle;
use rickbrain_node::{FoldError, Skimmer};
use rickbrain_replay::Beliefs;
use tokio::time::Instant;

use crate::feed::Feed;
use crate::series::Series;

pub(crate) const DAY: Span = Span::days(1);
pub(crate) const ALERTS_MAX: usize = 1_000;
/// Folding this many records again takes a few hundredths of a second.
const BOOKMARK_RECORDS: u64 = 50_000;

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) history: History,
    pub(crate) index: Index,
    pub(crate) now: Bookmark,
    /// Before some days, in order.
    bookmarks: Vec<Bookmark>,
    pub(crate) series: Series,
    pub(crate) feed: Feed,
    /// The latest first.
    pub(crate) alerts: VecDeque<Record>,
    pub(crate) lab: LabState,
    /// Whether the end of the log has been reached once.
    pub(crate) is_loaded: bool,
    /// When a host's stream last grew after that.
    pub(crate) grew_at: Option<Instant>,
    /// Why the log cannot be read any further.
    pub(crate) problem: Option<String>,
}

/// What the hosts believed at a place in their streams.
#[derive(Clone, Default)]
pub(crate) struct Bookmark {
    pub(crate) beliefs: Beliefs,
    pub(crate) last_seqs: BTreeMap<StreamId, u64>,
    /// The time of the latest record.
    pub(crate) at: Timestamp,
    pub(crate) records: u64,
}

impl Bookmark {
    fn pass(&mut self, last: RecordId, at: Timestamp, records: u64) {
        self.last_seqs.insert(last.stream, last.seq);
        self.at = self.at.max(at);
        self.records += records;
    }
}

impl Model {
    /// `skimmer` is that of the part's stream, if that is a muscle's.
    pub(crate) fn take(
        &mut self,
        part: &Part,
        skimmer: Option<&mut Skimmer<Muscle>>,
    ) -> Result<(), FoldError> {
        match (part, skimmer) {
            (Part::Record(record), Some(skimmer)) => {
                let is_marked =
                    matches!(record.event, Event::Standing(_)) && self.is_due_a_bookmark(record.at);
                if let Some(muscle) = self.now.beliefs.muscle_of(record.id.stream) {
                    if is_marked {
                        skimmer.settle(muscle)?
                    } else {
                        skimmer.prepare(muscle, record)?
                    }
                }
                self.observe(record)?;
                if is_marked {
                    self.bookmarks.push(self.now.clone());
                }
            }
            (Part::Record(record), None) => self.observe(record)?,
            (Part::Stretch(stretch), Some(skimmer)) => self.take_stretch(stretch, skimmer)?,
            // No other stream has any.
            (Part::Stretch(_), None) => {}
        }
        Ok(())
    }

    fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        if record.id.stream.role() == Role::Lab {
            // Trials are most of the lab's stream, and a run's report already sums them up.
            if !matches!(record.event, Event::TrialFinished(_) | Event::DatasetStored(_)) {
                self.lab.evolve(record);
            }
            return Ok(());
        }
        self.now.beliefs.observe(record)?;
        self.history.observe(record)?;
        self.feed.observe(record);
        self.now.pass(record.id, record.at, 1);
        self.note(record);
        Ok(())
    }

    fn take_stretch(
        &mut self,
        stretch: &Stretch,
        skimmer: &mut Skimmer<Muscle>,
    ) -> Result<(), FoldError> {
        let muscle = self.now.beliefs.muscle_of(stretch.first.stream);
        let muscle = muscle.filter(|_| self.history.can_skim(stretch));
        if !muscle.map_or(Ok(false), |muscle| skimmer.skim(muscle, stretch))? {
            return skimmer.unfold(stretch, |record| self.observe(record));
        }
        self.history.skim(stretch);
        self.feed.heard_at = Some(stretch.until);
        self.now.pass(stretch.last, stretch.until, stretch.records());
        stretch.closes.iter().for_each(|close| self.note(close));
        Ok(())
    }

    fn note(&mut self, record: &Record) {
        self.index.observe(record);
        if record.origin == Origin::Peer {
            return;
        }
        self.series.observe(record);
        if is_alerting(&record.event) {
            self.alerts.push_front(record.clone());
            self.alerts.truncate(ALERTS_MAX);
        }
    }

    /// Only at a standing are the extremes of equity whole after a stretch. An account with a position
    /// has one an hour before each day, and so does not keep that day's page waiting.
    fn is_due_a_bookmark(&self, at: Timestamp) -> bool {
        let day = |at: Timestamp| (at + Span::hours(1)).floor_to(DAY);
        let last = self.bookmarks.last();
        let since = self.now.records - last.map_or(0, |last| last.records);
        since >= BOOKMARK_RECORDS && last.is_none_or(|last| day(last.at) < day(at))
    }

    /// The latest that has seen nothing from `time` on.
    pub(crate) fn bookmark_before(&self, time: Timestamp) -> Bookmark {
        self.bookmarks.iter().rfind(|one| one.at < time).cloned().unwrap_or_default()
    }
}

/// Alerts, and what people and hosts did that an alert may be about.
pub(crate) fn is_alerting(event: &Event) -> bool {
    matches!(
        event,
        Event::Alert(_)
            | Event::Commanded(_)
            | Event::CommandRefused(_)
            | Event::HaltLifted(_)
            | Event::Suspended(_)
            | Event::Started(_)
    )
}
