//! The commands that start a run.

use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_auth::approvals::Ledger;
use rickbrain_config::Config;
use rickbrain_events::Digest;
use rickbrain_lab::Run;
use rickbrain_lab::Standards;
use rickbrain_replay::Whereabouts;
use rickbrain_research::RunContents;
use rickbrain_research::{
    Ablation, Axis, Params, Plan, Prices, SignalsFile, Space, Study, Sweep, Train, WalkForward,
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
pub(crate) struct Common {
    #[command(flatten)]
    pub(super) data: DataOptions,
    #[command(flatten)]
    pub(super) config: ConfigOption,
    #[command(flatten)]
    pub(super) variation: Variation,
    /// Record the run here: to resume, reproduce and promote it, and to count its trials
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Fixes everything that is drawn at random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(super) seed: u64,
    /// Write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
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
    /// [default: a program's own choices; for the scientist a grid of 27, unless --set or a model is given]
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

/// What a run is of.
pub(super) struct Subject<'a> {
    config: &'a Config,
    whereabouts: &'a Whereabouts,
    days: f64,
}

impl Subject<'_> {
    fn params(&self) -> Outcome<Params> {
        Ok(Params::of(self.config, self.whereabouts)?)
    }
}

impl Search {
    /// With something else to test, no search of the scientist's keys is implied.
    fn space(&self, common: &Common, subject: &Subject<'_>, trains: bool) -> Outcome<Space> {
        let Common { variation, data, .. } = common;
        let params = subject.params()?;
        let axes = if !self.vary.is_empty() {
            self.vary
                .iter()
                .map(|axis| params.resolve(axis, subject.config))
                .collect::<Result<_, _>>()?
        } else if subject.config.has_chart_readers() {
            let fixed = variation.set.iter().chain(&data.strategies.param);
            params.axes(&fixed.map(|(key, _)| key.as_str()).collect::<Vec<_>>())
        } else if variation.is_given() || data.signals.is_some() || trains {
            Vec::new()
        } else {
            Space::usual().axes
        };
        Ok(Space { axes, draws: self.trials })
    }
}

pub(super) fn sweep(options: &SweepOptions, out: &mut Output) -> Outcome {
    let SweepOptions { search, holdout, common } = options;
    let Search { gap_days, random_runs, .. } = *search;
    let plan = |subject: &Subject<'_>| {
        let space = search.space(common, subject, false)?;
        Ok(Plan::Sweep(Sweep { space, holdout: *holdout, gap_days, random_runs }))
    };
    conduct(common, plan, |_| Ok(()), out)
}

pub(super) fn walk_forward(options: &WalkForwardOptions, out: &mut Output) -> Outcome {
    let WalkForwardOptions { search, train, fitting, common, .. } = options;
    let plan = |subject: &Subject<'_>| {
        let train_days = options.train_days.unwrap_or(((subject.days / 2.0) as u32).clamp(14, 365));
        Ok(Plan::WalkForward(WalkForward {
            space: search.space(common, subject, !train.is_empty())?,
            recipes: train.iter().map(|&kind| fitting.recipe(kind)).collect(),
            train_days,
            gap_days: search.gap_days,
            test_days: options.test_days.unwrap_or(train_days / 2),
            random_runs: search.random_runs,
        }))
    };
    conduct(common, plan, |_| Ok(()), out)
}

pub(super) fn ablate(common: &Common, out: &mut Output) -> Outcome {
    let plan = |subject: &Subject<'_>| {
        Ok(Plan::Ablate(Ablation { switches: subject.params()?.switches() }))
    };
    conduct(common, plan, |_| Ok(()), out)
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
    conduct(
        common,
        |_| Ok(Plan::Train(Train { recipe: fitting.recipe(*kind), recorded })),
        save,
        out,
    )
}

pub(super) fn conduct(
    common: &Common,
    plan: impl FnOnce(&Subject<'_>) -> Outcome<Plan>,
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
    if data.orders.is_some() {
        return Err(Failure::input(
            "the lab runs strategies and --signals; a file of --orders is for `backtest`, whose \
             --trades file `lab challenge --statement` reads",
        ));
    }
    left_out.iter().for_each(|one| eprintln!("warning: {}", printable(&one.message)));
    let signals_file = data.signals.is_some().then(|| SignalsFile::of(&data)).transpose()?;
    let prices = Prices::new(data.sources, data.calendars, data.signals)?.with_vix(data.vix);
    let period = prices.period(data.from, data.to)?;
    if common.log.as_deref().is_some_and(|log| log.exists() && !log.is_dir()) {
        return Err(Failure::input("--log must be a directory"));
    }
    let tested = &data.config;
    let plan =
        plan(&Subject { config: tested, whereabouts: &data.whereabouts, days: period.days() })?;
    let strategies = (tested.text().strategies != production.text().strategies)
        .then(|| tested.strategies_stated().map(|entries| (entries, tested.strategy_files())));
    let has_programs = tested.has_programs() || production.has_programs();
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
        plan,
        signals_file,
        strategies: strategies.transpose()?,
        whereabouts: has_programs.then(|| from_anywhere(data.whereabouts)),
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

/// A run may be resumed or reproduced from another directory.
fn from_anywhere(mut whereabouts: Whereabouts) -> Whereabouts {
    for folder in whereabouts.folders.values_mut().chain([&mut whereabouts.config_directory]) {
        *folder =
            std::path::absolute(Path::new(".").join(&folder)).unwrap_or_else(|_| folder.clone());
    }
    whereabouts
}
