//! The commands that start a run.

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_auth::approvals::Ledger;
use rickbrain_events::Digest;
use rickbrain_lab::Run;
use rickbrain_lab::Standards;
use rickbrain_research::RunContents;
use rickbrain_research::{
    Axis, Challenge, Plan, Prices, SignalsFile, Space, Study, Sweep, Train, WalkForward,
};

use super::recipes::{Fitting, Kind};
use super::runs;
use super::tracking::Tracking;
use crate::failure::{Failure, Outcome};
use crate::options::ConfigOption;
use crate::output::{Output, ResultFile};
use crate::run_data::DataOptions;
use crate::variation::Variation;

#[derive(Args)]
struct Common {
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    variation: Variation,
    /// Record the run here: to resume, reproduce and promote it, and to count its trials
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Fixes everything that is drawn at random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    tracking: Tracking,
    /// Hand the trials to `lab worker`s, through these NATS servers
    #[cfg(feature = "nats")]
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
}

#[derive(Args)]
struct Search {
    /// KEY=A,B,C or KEY=LOW..HIGH:STEP or, with --trials, KEY=LOW..HIGH; may be repeated
    /// [default: a grid of 27 over the entry thresholds, unless --set, --signals or a model is given]
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<Axis>,
    /// Draw this many configs at random, instead of trying the whole grid
    #[arg(long, value_name = "N")]
    trials: Option<usize>,
    /// Days left out between choosing and testing, so that no trade spans both
    #[arg(long, value_name = "DAYS", default_value_t = 14)]
    gap_days: u32,
    /// How many times the control with random entries runs
    #[arg(long, value_name = "N", default_value_t = 20)]
    random_runs: u32,
}

#[derive(Args)]
pub(crate) struct SweepOptions {
    #[command(flatten)]
    search: Search,
    /// The share of the days, at the end, that the search does not see
    #[arg(long, value_name = "FRACTION", default_value_t = 0.3)]
    holdout: f64,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct WalkForwardOptions {
    #[command(flatten)]
    search: Search,
    /// The length of a training window [default: 365, or half the data]
    #[arg(long, value_name = "DAYS")]
    train_days: Option<u32>,
    /// The length of a test window [default: half a training window]
    #[arg(long, value_name = "DAYS")]
    test_days: Option<u32>,
    /// Train this model afresh on each training window; may be repeated
    #[arg(long, value_name = "MODEL")]
    train: Vec<Kind>,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct ChallengeOptions {
    /// Risks per trade to try beside the config's, as fractions [default: half and twice it]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    risk: Vec<f64>,
    /// How long an attempt may take [default: 365, or half the data]
    #[arg(long, value_name = "DAYS")]
    days: Option<u32>,
    /// Days from one start date to the next
    #[arg(long, value_name = "DAYS", default_value_t = 1)]
    every: u32,
    /// How many bootstrapped markets
    #[arg(long, value_name = "N", default_value_t = 100)]
    paths: u32,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct TrainOptions {
    #[arg(value_name = "MODEL")]
    kind: Kind,
    /// Where the model goes. In a directory it is named by its digest
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    common: Common,
}

impl Common {
    fn has_subject(&self) -> bool {
        self.variation.is_given() || self.data.signals.is_some()
    }
}

impl Search {
    /// With something else to test, no search is implied.
    fn space(&self, has_subject: bool) -> Space {
        let is_implied = self.vary.is_empty() && !has_subject;
        Space {
            axes: if is_implied { Space::usual().axes } else { self.vary.clone() },
            draws: self.trials,
        }
    }
}

pub(super) fn sweep(options: &SweepOptions, out: &mut Output) -> Outcome {
    let SweepOptions { search, holdout, common } = options;
    let Search { gap_days, random_runs, .. } = *search;
    let sweep = Sweep {
        space: search.space(common.has_subject()),
        holdout: *holdout,
        gap_days,
        random_runs,
    };
    conduct(common, |_| Plan::Sweep(sweep), |_| Ok(()), out)
}

pub(super) fn walk_forward(options: &WalkForwardOptions, out: &mut Output) -> Outcome {
    let WalkForwardOptions { search, train, fitting, common, .. } = options;
    let plan = |days: f64| {
        let train_days = options.train_days.unwrap_or(((days / 2.0) as u32).clamp(14, 365));
        Plan::WalkForward(WalkForward {
            space: search.space(common.has_subject() || !train.is_empty()),
            recipes: train.iter().map(|&kind| fitting.recipe(kind)).collect(),
            train_days,
            gap_days: search.gap_days,
            test_days: options.test_days.unwrap_or(train_days / 2),
            random_runs: search.random_runs,
        })
    };
    conduct(common, plan, |_| Ok(()), out)
}

pub(super) fn challenge(options: &ChallengeOptions, out: &mut Output) -> Outcome {
    let ChallengeOptions { days, every, paths, .. } = *options;
    let challenge = Challenge { risks: options.risk.clone(), days, every_days: every, paths };
    conduct(&options.common, |_| Plan::Challenge(challenge), |_| Ok(()), out)
}

pub(super) fn train(options: &TrainOptions, out: &mut Output) -> Outcome {
    let TrainOptions { kind, out: place, fitting, common } = options;
    let is_folder = place.is_dir() || place.to_string_lossy().ends_with(std::path::is_separator);
    let claimed = (!is_folder).then(|| ResultFile::claim(place)).transpose()?;
    let recorded = common.data.from_log.as_deref().map_or(Ok(None), |log| kind.recorded_in(log))?;
    let save = |run: &Run| {
        let model = run.report()?.model().unwrap_or_default();
        let named = place.join(format!("{}.json", Digest::of(&model)));
        let file = claimed.map_or_else(|| ResultFile::claim(&named), Ok)?;
        file.write(|file| file.write_all(model.as_bytes()))?;
        let path = if is_folder { &named } else { place };
        eprintln!("Wrote {}; test it on later days with --model", path.display());
        Ok(())
    };
    conduct(common, |_| Plan::Train(Train { recipe: fitting.recipe(*kind), recorded }), save, out)
}

/// `plan` is told how many days there are.
fn conduct(
    common: &Common,
    plan: impl FnOnce(f64) -> Plan,
    then: impl FnOnce(&Run) -> Outcome,
    out: &mut Output,
) -> Outcome {
    // Everything is read and checked before the log is touched.
    let (production, directory) = (common.config.load()?, common.config.config.as_deref());
    let (standards, tracker) =
        (Standards::of_config(directory)?, common.tracking.tracker(directory)?);
    let subject = common.variation.apply(&production)?;
    let report = common.report.as_deref().map(ResultFile::claim).transpose()?;
    let (data, left_out) = common.data.read(subject.clone(), &common.config, &common.variation)?;
    if production.has_programs() || data.config.has_programs() || data.orders.is_some() {
        return Err(Failure::input(
            "the lab runs the scientist or --signals, on a config without programs; `backtest` \
             runs programs and --orders",
        ));
    }
    left_out.iter().for_each(|one| eprintln!("warning: {}", printable(&one.message)));
    let signals_file = data.signals.is_some().then(|| SignalsFile::of(&data)).transpose()?;
    let prices = Prices::new(data.sources, data.calendars, data.signals)?.with_vix(data.vix);
    let period = prices.period(data.from, data.to)?;
    if common.log.as_deref().is_some_and(|log| log.exists() && !log.is_dir()) {
        return Err(Failure::input("--log must be a directory"));
    }
    let mut lab = super::open(common.log.as_deref().map(Ledger::in_log))?;
    #[cfg(feature = "nats")]
    if let Some(servers) = &common.nats {
        lab.runner = crate::nats::workers(servers, lab.version())?;
    }
    let study = Study {
        data: prices.digest(),
        symbols: prices.symbols(),
        period,
        config: production.covering(prices.symbols())?.record(),
        changes: common.variation.set.clone(),
        models: subject
            .text()
            .models
            .iter()
            .filter(|one| !production.text().models.contains(one))
            .cloned()
            .collect(),
        version: lab.version().to_owned(),
        seed: common.seed,
        plan: plan(period.days()),
        signals_file,
    };
    let run = lab.conduct(&study, &prices)?;
    then(&run)?;
    runs::show(&lab, &run, &standards, report, out)?;
    out.flush()?;
    if common.log.is_none() {
        eprintln!("Not recorded; with --log DIR a run can be resumed, reproduced and promoted.");
    }
    if let Some(Err(Failure::Run(cause))) =
        tracker.map(|to| super::tracking::export(&mut lab, &to, &standards))
    {
        let next = if common.log.is_some() {
            "The next run sends it, as does `lab runs export`"
        } else {
            "Only --log keeps it for later"
        };
        eprintln!("warning: {}. {next}.", printable(&cause));
    }
    Ok(())
}
