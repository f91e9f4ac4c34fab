//! The programs of one backtest. It waits for each answer, and ends at the first failure.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use rickbrain_brain::Brain;
use rickbrain_config::Config;
use rickbrain_events::{
    ChartNeed, Declared, Directive, Event, Span, Strategy, Timeframe, Timestamp, Zone,
};
use rickbrain_market_data::{BACKFILL, Source};
use rickbrain_programs::{Briefing, Launch, Program, Spares};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A broker that changes to summer time with Europe is an hour off for a month in each year.
const MISFITS_MAX: f64 = 0.15;

/// Where programs are, for the files that they open. Their text is in the config.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub config_directory: PathBuf,
    /// The folders of those that the command line named.
    pub folders: BTreeMap<Strategy, PathBuf>,
    /// A notebook that runs them itself, and its key.
    #[serde(skip)]
    pub served_at: Option<(SocketAddr, String)>,
    /// Nobody is to see what they print.
    #[serde(skip)]
    pub is_muted: bool,
    /// Muted runs share these.
    #[serde(skip)]
    pub spares: Spares,
}

/// A part of the programs' answers that never reaches the bridge, to see what it was worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Withheld {
    Targets,
    MovedStops,
    Closes,
    Shorts,
}

impl Withheld {
    fn leaves(self, mut directive: Directive) -> Option<Directive> {
        match (self, &mut directive) {
            (Self::Targets, Directive::Buy(plan) | Directive::Sell(plan)) => plan.target = None,
            (Self::Targets, Directive::Move { target, .. }) => *target = None,
            (Self::MovedStops, Directive::Move { stop, .. }) => *stop = None,
            (Self::Closes, Directive::Close { .. }) | (Self::Shorts, Directive::Sell(_)) => {
                return None;
            }
            _ => {}
        }
        Some(directive).filter(|left| *left != Directive::Move { stop: None, target: None })
    }
}

#[derive(Default)]
pub(crate) struct Programs {
    running: BTreeMap<Strategy, (Program, Briefing)>,
    pub(crate) withheld: Option<Withheld>,
}

impl Programs {
    pub(crate) fn start(
        config: &Config,
        whereabouts: &Whereabouts,
        sources: &[Source],
    ) -> Result<(Self, Vec<Declared>), Error> {
        let (mut programs, mut declarations) = (Self::default(), Vec::new());
        for listed in config.programs() {
            let in_config =
                whereabouts.config_directory.join(listed.program.as_deref().unwrap_or_default());
            let named = whereabouts.folders.get(&listed.name).map(PathBuf::as_path);
            let folder = named.or(in_config.parent()).unwrap_or(Path::new(""));
            let mut launch = Launch::new(config, listed, folder, false);
            launch.served_at.clone_from(&whereabouts.served_at);
            launch.is_muted = whereabouts.is_muted;
            launch.spares.clone_from(&whereabouts.spares);
            let own = sources.iter().filter(|source| listed.trades(source.about.symbol));
            launch.bar_minutes =
                own.filter_map(|source| source.about.minutes).max().map(|bars| bars.0);
            let (program, declared) = Program::start(&launch, "{}").map_err(Error::Program)?;
            programs.running.insert(listed.name, (program, Briefing::default()));
            declarations.push(declared);
        }
        Ok((programs, declarations))
    }

    /// None for a program that is not run here.
    pub(crate) fn ask(
        &mut self,
        brain: &Brain,
        strategy: Strategy,
    ) -> Result<Option<Event>, Error> {
        let Some((program, briefing)) = self.running.get_mut(&strategy) else { return Ok(None) };
        let desks = brain.desks();
        let question = desks.get(strategy).and_then(|desk| briefing.question(desk));
        let answer = question.map(|question| program.ask(&question)).transpose();
        let mut answer = answer.map_err(Error::Program)?;
        if let Some((answer, withheld)) = answer.as_mut().zip(self.withheld) {
            let told = answer.instructions.iter();
            answer.instructions =
                told.filter_map(|&(symbol, one)| Some((symbol, withheld.leaves(one)?))).collect();
        }
        Ok(answer.map(Event::Answered))
    }
}

/// How far before the first trade their charts reach at most. None beside `regime`, which reads all.
pub(crate) fn reach(declared: &[Declared], config: &Config) -> Option<Span> {
    // A share has five daily bars a week, and seven hourly ones a day.
    let of = |need: &ChartNeed| {
        let sparseness = if need.timeframe == Timeframe::D1 { 2 } else { 8 };
        need.timeframe.span().times(sparseness * i64::from(need.history))
    };
    let longest = declared.iter().flat_map(|one| &one.charts).map(of).max()?;
    config.chart_readers().all(|listed| listed.program.is_some()).then_some(longest.max(BACKFILL))
}

/// Gives the source back, unless some program's bars cannot be made of it.
pub(crate) fn require_chartable(
    source: Source,
    declared: &[Declared],
    config: &Config,
) -> Result<Source, Error> {
    let symbol = source.about.symbol;
    let Some(given) = source.about.minutes.filter(|given| given.is_coarse()) else {
        return Ok(source);
    };
    let trading = declared
        .iter()
        .filter(|one| config.listed(one.strategy).is_some_and(|it| it.trades(symbol)));
    for (strategy, chart) in
        trading.flat_map(|one| one.charts.iter().map(|need| (one.strategy, need.timeframe)))
    {
        let server = config.rules.server_zone;
        if !chart.0.is_multiple_of(given.0) {
            return Err(Error::Unchartable(format!(
                "{symbol} is in {given} bars, which cannot make the {chart} bars that {strategy} needs; \
                 use finer ones"
            )));
        }
        if given != Timeframe::D1
            && let Some(misfit) = first_of_many_misfits(&source, chart, server)?
        {
            return Err(Error::Unchartable(format!(
                "{strategy}'s {chart} bars are cut on the server's clock, {server}, and {symbol}'s {given} \
                 bars lie across them: one starts at {} there. Check --tz, or use finer bars, or give \
                 the file's own clock as in --set server_zone=UTC",
                server.wall_clock(misfit).format("%H:%M on %Y-%m-%d"),
            )));
        }
    }
    Ok(source)
}

/// When the first row starts that lies across two of the chart's bars, if too many do.
fn first_of_many_misfits(
    source: &Source,
    chart: Timeframe,
    server: Zone,
) -> Result<Option<Timestamp>, Error> {
    let (mut first, mut misfits) = (None, 0_u64);
    // Asking the server's clock is slow, so for a while bars are taken to follow the last at even steps.
    let (mut end, mut even_until) = (Timestamp::EPOCH, Timestamp::EPOCH);
    let even_for = if chart <= Timeframe::H1 { Span::days(7) } else { Span::from_millis(0) };
    for row in source.read()? {
        let row = row?;
        while end <= row.time() && end < even_until {
            end = end + chart.span();
        }
        if end < row.end() {
            end = chart.period(row.time(), server).1;
            even_until = end + even_for;
        }
        if end < row.end() {
            (first, misfits) = (first.or(Some(row.time())), misfits + 1);
        }
    }
    Ok(first.filter(|_| misfits as f64 > source.about.rows as f64 * MISFITS_MAX))
}
