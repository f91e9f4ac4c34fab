//! All that the lab has done, from its stream alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rickbrain_events::engine::{Decisions, Projection};
use rickbrain_events::{
    ConfigHash, ConfigText, Dataset, Digest, Event, Promoted, Record, RunExported, RunReproduced,
    RunStarted, Staged, Symbol, Timestamp, TrialFinished, TrialOutcome, UnreadableConfig,
};

#[derive(Debug, thiserror::Error)]
pub enum UnknownRun {
    #[error("no run starts with `{0}`; `rickbrain lab runs` lists them")]
    None(String),
    #[error("several runs start with `{0}`; give more of the id")]
    Several(String),
}

#[derive(Default)]
pub struct LabState {
    datasets: BTreeMap<Digest, Dataset>,
    trials: BTreeMap<Digest, TrialFinished>,
    runs: Vec<Run>,
    staged: Vec<Staged>,
    promotions: Vec<Promoted>,
}

#[derive(Debug, Clone)]
pub struct Run {
    pub started: RunStarted,
    pub started_at: Timestamp,
    /// When, and its report as JSON.
    pub finished: Option<(Timestamp, String)>,
    pub reproductions: Vec<RunReproduced>,
    pub exports: Vec<RunExported>,
}

/// The lab decides nothing by itself: runs are started by commands, and come as inputs.
impl Projection for LabState {
    /// Each run carries its own config.
    fn configure(&mut self, _: &Record) -> Result<(), UnreadableConfig> {
        Ok(())
    }

    fn evolve(&mut self, record: &Record) {
        match &record.event {
            Event::DatasetStored(data) => {
                drop(self.datasets.insert(Digest::of_value(data), data.clone()))
            }
            Event::TrialFinished(done) => {
                drop(self.trials.insert(done.trial, TrialFinished::clone(done)))
            }
            // Two commands may have started the same run at once.
            Event::RunStarted(started) if self.run(started.run).is_none() => self.runs.push(Run {
                started: RunStarted::clone(started),
                started_at: record.at,
                finished: None,
                reproductions: Vec::new(),
                exports: Vec::new(),
            }),
            Event::RunFinished(end) => {
                self.update(end.run, |run| run.finished = Some((record.at, end.report.clone())));
            }
            Event::RunReproduced(again) => {
                self.update(again.run, |run| run.reproductions.push(again.clone()))
            }
            Event::RunExported(sent) => self.update(sent.run, |run| run.exports.push(sent.clone())),
            Event::Staged(staged) => self.staged.push(Staged::clone(staged)),
            Event::Promoted(promoted) => self.promotions.push(*promoted),
            _ => {}
        }
    }

    fn decide(&self, _: &Record, _: &mut Decisions) {}

    fn deadline(&self, _: Timestamp) -> Option<Timestamp> {
        None
    }
}

impl LabState {
    pub fn dataset(&self, digest: Digest) -> Option<&Dataset> {
        self.datasets.get(&digest)
    }

    pub fn outcome(&self, trial: Digest) -> Option<&TrialOutcome> {
        self.trials.get(&trial).map(|done| &done.outcome)
    }

    fn update(&mut self, id: Digest, change: impl FnOnce(&mut Run)) {
        if let Some(run) = self.runs.iter_mut().rfind(|run| run.id() == id) {
            change(run);
        }
    }

    /// The oldest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn run(&self, id: Digest) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.id() == id)
    }

    pub fn find(&self, prefix: &str) -> Result<&Run, UnknownRun> {
        let mut found = self.runs.iter().filter(|run| run.id().starts_with(prefix));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(UnknownRun::None(prefix.to_owned())),
            _ => Err(UnknownRun::Several(prefix.to_owned())),
        }
    }

    /// The run by which this config last came to production.
    pub fn promoted_by(&self, config: ConfigHash) -> Option<&Run> {
        let steps = self.promotions.iter().rev();
        self.run(steps.filter(|step| step.to == config).find_map(|step| step.run)?)
    }

    /// What stood in production before this config was promoted.
    pub fn replaced_by(&self, config: ConfigHash) -> Option<&ConfigText> {
        let run = Some(self.promoted_by(config)?.id());
        self.staged.iter().rfind(|staged| staged.run == run).map(|staged| &staged.replaces)
    }

    /// Every candidate that was tried on any of these symbols and days, in any run, finished
    /// or not. Trimming the file or changing the build does not start the count afresh.
    pub fn candidates_tried(&self, symbols: &[Symbol], period: &Range<Timestamp>) -> usize {
        let on_this_data = self.trials.values().filter(|one| {
            let shares_a_symbol = one.symbols.iter().any(|symbol| symbols.contains(symbol));
            let overlaps = one.outcome.from < period.end && period.start < one.outcome.to;
            one.is_candidate && shares_a_symbol && overlaps
        });
        let identities =
            on_this_data.map(|TrialFinished { config_hash, symbols, outcome, .. }| {
                (config_hash.0, symbols, outcome.from, outcome.to, &outcome.decisions_hash)
            });
        identities.collect::<BTreeSet<_>>().len()
    }
}

impl Run {
    pub fn id(&self) -> Digest {
        self.started.run
    }
}
