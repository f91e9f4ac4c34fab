//! What a replay found.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::{Event, Record, RecordId, RulesRevision, Standing, StreamId};

/// For each type of record, so that a reading which differs on every bar hides no order.
const LISTED_MAX: usize = 100;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Replayed {
    /// How many records were found equal.
    pub records: u64,
    pub streams: usize,
    /// How many records before the period had to be read.
    pub folded: u64,
    /// How many streams began from a snapshot.
    pub snapshots: usize,
    /// The versions that made the recording.
    pub versions: Vec<String>,
    /// Under this build's own rules, so either the log or the build is at fault.
    pub first_difference: Option<Difference>,
    pub other_rules: OtherRules,
}

/// The parts of a log that another revision of the rules decided.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct OtherRules {
    pub revisions: BTreeSet<RulesRevision>,
    /// What this build would have decided otherwise there, by type of record.
    pub differences: BTreeMap<&'static str, Differences>,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Differences {
    pub count: u64,
    /// The first hundred.
    pub listed: Vec<Difference>,
}

/// One side is missing where the other decided something more.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub place: RecordId,
    pub recorded: Option<Record>,
    pub replayed: Option<Record>,
}

impl Difference {
    fn between(recorded: Option<&Record>, replayed: Option<&Record>) -> Self {
        let nowhere = RecordId { stream: StreamId::from_bits(0), seq: 0 };
        let place = recorded.or(replayed).map_or(nowhere, |record| record.id);
        Self { place, recorded: recorded.cloned(), replayed: replayed.cloned() }
    }

    /// Of the two ends of a step, which differ from their first records on.
    pub(super) fn first(recorded: &[Record], replayed: &[Record]) -> Self {
        Self::between(recorded.first(), replayed.first())
    }

    pub fn either(&self) -> Option<&Record> {
        self.recorded.as_ref().or(self.replayed.as_ref())
    }
}

impl Replayed {
    pub fn is_identical(&self) -> bool {
        self.first_difference.is_none() && self.other_rules.differences.is_empty()
    }

    /// Takes in another stream's findings.
    pub(super) fn add(&mut self, other: Self) {
        let time = |found: &Difference| found.either().map(|record| record.at);
        self.records += other.records;
        self.streams += other.streams;
        self.folded += other.folded;
        self.snapshots += other.snapshots;
        self.versions.extend(other.versions);
        self.versions.sort();
        self.versions.dedup();
        let firsts = self.first_difference.take().into_iter().chain(other.first_difference);
        self.first_difference = firsts.min_by_key(time);
        self.other_rules.revisions.extend(other.other_rules.revisions);
        for (kind, theirs) in other.other_rules.differences {
            let ours = self.other_rules.differences.entry(kind).or_default();
            ours.count += theirs.count;
            ours.listed.extend(theirs.listed);
            ours.listed.sort_by_key(time);
            ours.listed.truncate(LISTED_MAX);
        }
    }
}

impl OtherRules {
    /// Pairs two ends of a step by type and symbol. A decision that has only moved is no difference.
    pub(super) fn compare(&mut self, recorded: &[Record], replayed: &[Record]) {
        let mut ours: Vec<&Record> = replayed.iter().collect();
        let mut take = |is_twin: &dyn Fn(&Record) -> bool| {
            ours.iter().position(|one| is_twin(one)).map(|index| ours.remove(index))
        };
        let theirs: Vec<&Record> = recorded
            .iter()
            .filter(|one| take(&|other| says_the_same(&one.event, &other.event)).is_none())
            .collect();
        let subject = |record: &Record| (record.event.name(), record.event.symbol());
        for one in theirs {
            self.note(Some(one), take(&|other| subject(other) == subject(one)));
        }
        ours.into_iter().for_each(|one| self.note(None, Some(one)));
    }

    fn note(&mut self, recorded: Option<&Record>, replayed: Option<&Record>) {
        let Some(either) = recorded.or(replayed) else { return };
        let of_its_type = self.differences.entry(either.event.name()).or_default();
        of_its_type.count += 1;
        if of_its_type.listed.len() < LISTED_MAX {
            of_its_type.listed.push(Difference::between(recorded, replayed));
        }
    }
}

/// A measure that an earlier format did not keep is no other decision.
fn says_the_same(recorded: &Event, replayed: &Event) -> bool {
    match (recorded, replayed) {
        (Event::Standing(old @ Standing { swing: None, .. }), Event::Standing(new)) => {
            *old == Standing { swing: None, ..*new }
        }
        _ => recorded == replayed,
    }
}
