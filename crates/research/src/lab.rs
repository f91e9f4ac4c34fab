//! Conducting runs, and writing down each trial as it ends.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::RunContents;
use rickbrain_auth::approvals::Ledger;
use rickbrain_config::Config;
use rickbrain_events::engine::Projection;
use rickbrain_events::{
    Digest, Event, RunFinished, RunReproduced, RunStarted, Span, Timestamp, TrialFinished,
    TrialOutcome,
};
use rickbrain_events::{Record, RecordId, Role, StreamId};
use rickbrain_lab::{LabState, Run};

use crate::consistency::require_one_answer;
use crate::record::differing_figures;
use crate::trial::Purpose;
use crate::{AllCores, Error, Period, Prices, Result, Runner, Study, Trial};

/// A run that is cut off loses no more work than this.
const SAVE_EVERY: Span = Span::seconds(2);
/// Keeps a commit well under the journal's limit.
const COMMIT_TRIALS_MAX: usize = 64;

pub trait Progress: Sync {
    /// Steps are trials, of which the log already holds `known`, or rounds of training.
    fn begin(&self, _stage: &str, _steps: usize, _known: usize) {}
    fn advance(&self) {}
    fn end(&self) {}
}

impl Progress for () {}

pub struct Lab {
    /// Without one, nothing outlives the process.
    ledger: Option<Ledger>,
    state: LabState,
    version: String,
    clock: fn() -> Timestamp,
    pub runner: Box<dyn Runner>,
    pub progress: Box<dyn Progress>,
}

/// One study at work.
pub(crate) struct Session<'a> {
    lab: &'a mut Lab,
    pub(crate) study: &'a Study,
    pub(crate) prices: &'a Prices,
    /// A reproduction takes no outcome from the log, and adds none.
    is_reproducing: bool,
}

impl Lab {
    pub fn open(ledger: Option<Ledger>, version: String, clock: fn() -> Timestamp) -> Result<Self> {
        let existing = ledger.as_ref().filter(|ledger| ledger.directory().exists());
        let state = existing.map(crate::read_lab).transpose()?.unwrap_or_default();
        Ok(Self {
            ledger,
            state,
            version,
            clock,
            runner: Box::new(AllCores),
            progress: Box::new(()),
        })
    }

    pub fn state(&self) -> &LabState {
        &self.state
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn record(&mut self, events: Vec<Event>) -> Result<()> {
        let now = (self.clock)();
        save(self.ledger.as_ref(), now, events.clone())?;
        fold(&mut self.state, now, events);
        Ok(())
    }

    /// The same study again goes on where it was cut off, or is simply looked up.
    pub fn conduct(&mut self, study: &Study, prices: &Prices) -> Result<Run> {
        study.check(prices)?;
        let text = serde_json::to_string(study)?;
        let run = Digest::of(&text);
        if self.state.run(run).is_none() {
            require_one_answer(study, prices)?;
        }
        if let Some(ledger) = &self.ledger {
            // The lock keeps two commands from importing the same rows at once.
            ledger.lock().map_err(Error::from).and_then(|_turn| prices.store(ledger))?;
        }
        if self.state.dataset(study.data).is_none() {
            self.record(vec![Event::DatasetStored(prices.dataset())])?;
        }
        if self.state.run(run).is_none() {
            self.record(vec![Event::RunStarted(Box::new(RunStarted {
                run,
                kind: study.plan.to_string(),
                data: study.data,
                config_hash: Config::recorded(&study.config)?.hash(),
                version: study.version.clone(),
                seed: study.seed,
                study: text,
            }))])?;
        }
        if self.state.run(run).is_some_and(|run| run.finished.is_none()) {
            let report = Session { lab: self, study, prices, is_reproducing: false }.report()?;
            self.record(vec![Event::RunFinished(RunFinished { run, report })])?;
        }
        Ok(self.state.find(&run.to_string())?.clone())
    }

    /// Under another build it becomes another run, since trials of two builds must not be mixed.
    pub fn resume(&mut self, run: &Run) -> Result<Run> {
        let study = Study { version: self.version.clone(), ..run.study()? };
        self.conduct(&study, &self.prices_of(&study)?)
    }

    /// Makes a finished run again from its record, and notes whether every figure came out alike.
    /// Gives the names of those that did not.
    pub fn reproduce(&mut self, run: &Run) -> Result<BTreeSet<String>> {
        run.report()?;
        let study = &run.study()?;
        let prices = &self.prices_of(study)?;
        let report = Session { lab: self, study, prices, is_reproducing: true }.report()?;
        let first = run.finished.as_ref().map_or("", |(_, first)| first);
        let differing = differing_figures(first, &report)?;
        let identical = differing.is_empty();
        let again = RunReproduced { run: run.id(), version: self.version.clone(), identical };
        self.record(vec![Event::RunReproduced(again)])?;
        Ok(differing)
    }

    fn prices_of(&self, study: &Study) -> Result<Prices> {
        let stored = self.ledger.as_ref().zip(self.state.dataset(study.data));
        let (ledger, dataset) =
            stored.ok_or(Error::Input("the run was not recorded".to_owned()))?;
        Prices::load(ledger, dataset)
    }
}

/// Other commands may write to the stream too, so these records' numbers are not known. The
/// state does not depend on them.
fn fold(state: &mut LabState, now: Timestamp, events: Vec<Event>) {
    let unnumbered = RecordId { stream: StreamId::new(Role::Lab, 0), seq: 0 };
    events.into_iter().for_each(|event| state.evolve(&Record::root(unnumbered, now, event)));
}

fn save(ledger: Option<&Ledger>, now: Timestamp, events: Vec<Event>) -> Result<()> {
    let Some(ledger) = ledger.filter(|_| !events.is_empty()) else { return Ok(()) };
    let mut locked = ledger.lock()?;
    for commit in events.chunks(COMMIT_TRIALS_MAX) {
        locked.append(now, commit.iter().cloned())?;
    }
    Ok(())
}

/// Outcomes as they come in from every core.
struct Inbox {
    outcomes: Vec<Option<TrialOutcome>>,
    records: Vec<Event>,
    saved: usize,
    saved_at: Timestamp,
}

impl Session<'_> {
    fn report(&mut self) -> Result<String> {
        Ok(serde_json::to_string(&self.study.plan.conduct(self)?)?)
    }

    pub(crate) fn progress(&self) -> &dyn Progress {
        &*self.lab.progress
    }

    pub(crate) fn trial(&self, config: &Config, period: Period, purpose: Purpose) -> Trial {
        Trial { version: self.lab.version.clone(), ..self.study.trial(config, period, purpose) }
    }

    /// The outcomes, in the order of the trials.
    pub(crate) fn run(&mut self, stage: &str, trials: &[Trial]) -> Result<Vec<TrialOutcome>> {
        let Lab { ledger, state, clock, runner, progress, .. } = &mut *self.lab;
        let (clock, symbols, is_kept) = (*clock, &self.study.symbols, !self.is_reproducing);
        let known = |trial: &Trial| state.outcome(trial.digest()).filter(|_| is_kept);
        let outcomes: Vec<_> = trials.iter().map(|one| known(one).cloned()).collect();
        let (places, missing): (Vec<usize>, Vec<&Trial>) =
            trials.iter().enumerate().filter(|&(place, _)| outcomes[place].is_none()).unzip();
        progress.begin(stage, trials.len(), trials.len() - missing.len());

        let inbox =
            Mutex::new(Inbox { outcomes, records: Vec::new(), saved: 0, saved_at: clock() });
        let ran = runner.run(self.prices, &missing, &|index, outcome| {
            let trial = missing[index];
            let finished = TrialFinished {
                trial: trial.digest(),
                config_hash: Config::recorded(&trial.config)?.hash(),
                is_candidate: trial.purpose == Purpose::Candidate,
                symbols: symbols.clone(),
                outcome: outcome.clone(),
            };
            progress.advance();
            let mut inbox = inbox.lock().unwrap_or_else(PoisonError::into_inner);
            inbox.outcomes[places[index]] = Some(outcome);
            inbox.records.extend(is_kept.then(|| Event::TrialFinished(Box::new(finished))));
            let is_due = clock() - inbox.saved_at >= SAVE_EVERY;
            if is_due { inbox.save(ledger.as_ref(), clock()) } else { Ok(()) }
        });
        progress.end();
        let mut inbox = inbox.into_inner().unwrap_or_else(PoisonError::into_inner);
        inbox.save(ledger.as_ref(), clock()).and(ran)?;
        fold(state, inbox.saved_at, inbox.records);
        let all = inbox.outcomes.into_iter().collect::<Option<_>>();
        all.ok_or_else(|| Error::Failed("a trial ended without an outcome".to_owned()))
    }
}

impl Inbox {
    fn save(&mut self, ledger: Option<&Ledger>, now: Timestamp) -> Result<()> {
        save(ledger, now, self.records[self.saved..].to_vec())?;
        (self.saved, self.saved_at) = (self.records.len(), now);
        Ok(())
    }
}
