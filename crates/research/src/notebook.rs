//! All that the lab has done, from its stream alone.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_auth::approvals::Ledger;
use rickbrain_events::{
    ConfigHash, ConfigText, Dataset, Digest, Event, Promoted, Record, RunExported, RunReproduced,
    RunStarted, Staged, Timestamp, TrialFinished,
};

use crate::{Error, Period, Report, Result, Study};

#[derive(Default)]
pub struct LabState {
    pub(crate) datasets: BTreeMap<Digest, Dataset>,
    pub(crate) trials: BTreeMap<Digest, TrialFinished>,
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

impl LabState {
    pub fn read(ledger: &Ledger) -> Result<Self> {
        let mut notebook = Self::default();
        ledger.read(|Record { at, event, .. }| notebook.evolve(at, event))?;
        Ok(notebook)
    }

    pub fn evolve(&mut self, at: Timestamp, event: Event) {
        match event {
            Event::DatasetStored(data) => drop(self.datasets.insert(Digest::of_value(&data), data)),
            Event::TrialFinished(done) => drop(self.trials.insert(done.trial, *done)),
            // Two commands may have started the same run at once.
            Event::RunStarted(started) if self.run(started.run).is_none() => {
                let (reproductions, exports) = Default::default();
                let started = *started;
                self.runs.push(Run {
                    started,
                    started_at: at,
                    finished: None,
                    reproductions,
                    exports,
                });
            }
            Event::RunFinished(end) => {
                self.update(end.run, |run| run.finished = Some((at, end.report)))
            }
            Event::RunReproduced(again) => {
                self.update(again.run, |run| run.reproductions.push(again))
            }
            Event::RunExported(sent) => self.update(sent.run, |run| run.exports.push(sent)),
            Event::Staged(staged) => self.staged.push(*staged),
            Event::Promoted(promoted) => self.promotions.push(promoted),
            _ => {}
        }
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

    pub(crate) fn run(&self, id: Digest) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.id() == id)
    }

    pub fn find(&self, prefix: &str) -> Result<&Run> {
        let mut found = self.runs.iter().filter(|run| run.id().starts_with(prefix));
        let cause = match (found.next(), found.next()) {
            (Some(only), None) => return Ok(only),
            (None, _) => format!("no run starts with `{prefix}`; `rickbrain lab runs` lists them"),
            _ => format!("several runs start with `{prefix}`; give more of the id"),
        };
        Err(Error::Input(cause))
    }

    /// The run by which this config last came to production.
    pub fn promoted_by(&self, config: ConfigHash) -> Option<&Run> {
        let steps = self.promotions.iter().rev();
        self.run(steps.filter(|step| step.to == config).find_map(|step| step.run)?)
    }

    /// What stood in production before this config was promoted.
    pub(crate) fn replaced_by(&self, config: ConfigHash) -> Option<&ConfigText> {
        let run = Some(self.promoted_by(config)?.id());
        self.staged.iter().rfind(|staged| staged.run == run).map(|staged| &staged.replaces)
    }

    /// Every candidate that was tried on any of this study's symbols and days, in any run, finished
    /// or not. Trimming the file or changing the build does not start the count afresh.
    pub(crate) fn candidates_tried(&self, study: &Study) -> usize {
        let period = |one: &TrialFinished| Period { from: one.outcome.from, to: one.outcome.to };
        let on_this_data = self.trials.values().filter(|one| {
            let shares_a_symbol = one.symbols.iter().any(|symbol| study.symbols.contains(symbol));
            one.is_candidate && shares_a_symbol && period(one).overlaps(study.period)
        });
        let identities = on_this_data
            .map(|one| (one.config_hash.0, &one.symbols, period(one), &one.outcome.decisions_hash));
        identities.collect::<BTreeSet<_>>().len()
    }
}

impl Run {
    pub fn id(&self) -> Digest {
        self.started.run
    }

    pub fn study(&self) -> Result<Study> {
        Ok(serde_json::from_str(&self.started.study)?)
    }

    pub fn report(&self) -> Result<Report> {
        let id = self.id().short();
        let cut_off = format!("run {id} is unfinished; `rickbrain lab runs resume {id}` goes on");
        Ok(serde_json::from_str(&self.finished.as_ref().ok_or(Error::Input(cut_off))?.1)?)
    }
}
