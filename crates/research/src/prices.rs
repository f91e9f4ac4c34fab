//! The data of a run, held in memory and named by its digest.

use std::collections::BTreeSet;

use rickbrain_audit::metrics::DailyReturns;
use rickbrain_auth::approvals::Ledger;
use rickbrain_events::{Calendar, Dataset, Digest, Role, StreamId, Symbol, Timestamp};
use rickbrain_journal::Log;
use rickbrain_market_data::{Row, Series, Source, import, stored};
use rickbrain_replay::ScriptedSignal;

use crate::{Error, Period, Result, require};

/// About 3 GB in memory.
pub(crate) const ROWS_MAX: u64 = 30_000_000;
/// A log of its own, since an import beside a host's streams would hide that host's prices.
const DATA_FOLDER: &str = "lab-data";

#[derive(Clone)]
pub struct Prices {
    pub(crate) series: Vec<Series>,
    pub(crate) calendars: Vec<Calendar>,
    pub(crate) vix: Vec<(Timestamp, f64)>,
    /// Replaces the scientist.
    pub(crate) signals: Option<Vec<ScriptedSignal>>,
}

impl Prices {
    pub fn new(
        sources: Vec<Source>,
        calendars: Vec<Calendar>,
        signals: Option<Vec<ScriptedSignal>>,
    ) -> Result<Self> {
        let rows: u64 = sources.iter().map(|source| source.about.rows).sum();
        require(rows <= ROWS_MAX, format!("the lab takes {ROWS_MAX} rows at most; give it bars"))?;
        let mut series = Vec::new();
        for source in sources {
            series.extend(Series::read(source)?);
        }
        require(!series.is_empty(), "there are no prices")?;
        series.sort_by_key(|one| (one.about.symbol, one.about.first, one.digest));
        Ok(Self { series, calendars, vix: Vec::new(), signals })
    }

    pub fn with_vix(self, vix: Vec<(Timestamp, f64)>) -> Self {
        Self { vix, ..self }
    }

    pub fn dataset(&self) -> Dataset {
        let row = |scripted: &ScriptedSignal| {
            (scripted.time, scripted.symbol, scripted.state, scripted.confidence)
        };
        Dataset {
            series: self.series.iter().map(|one| StreamId::new(Role::Import, one.digest)).collect(),
            calendars: self.calendars.clone(),
            vix: self.vix.clone(),
            signals: self
                .signals
                .as_ref()
                .map(|scripted_signals| scripted_signals.iter().map(row).collect()),
        }
    }

    pub fn digest(&self) -> Digest {
        Digest::of_value(&self.dataset())
    }

    /// Rows that are there already are not written again.
    pub(crate) fn store(&self, ledger: &Ledger) -> Result<()> {
        let log = Log::on_disk(ledger.directory().join(DATA_FOLDER));
        for (series, stream) in self.series.iter().zip(self.dataset().series) {
            if log.head(&stream.into()).is_err() {
                import(series.since(Timestamp::EPOCH), &log)?;
            }
        }
        Ok(())
    }

    pub fn load(ledger: &Ledger, dataset: &Dataset) -> Result<Self> {
        let folder = ledger.directory().join(DATA_FOLDER);
        let lost = || {
            let advice = "any lab command on the same files stores them again";
            Error::Failed(format!("{} lacks the run's prices; {advice}", folder.display()))
        };
        let mut sources =
            if folder.exists() { stored(&Log::on_disk(&folder))?.sources } else { Vec::new() };
        sources.retain(|one| dataset.series.contains(&StreamId::new(Role::Import, one.digest)));
        if sources.is_empty() {
            return Err(lost());
        }
        let prices = Self::new(sources, dataset.calendars.clone(), scripted_signals(dataset))?;
        let prices = prices.with_vix(dataset.vix.clone());
        if prices.dataset() == *dataset { Ok(prices) } else { Err(lost()) }
    }

    pub fn symbols(&self) -> Vec<Symbol> {
        let distinct: BTreeSet<_> = self.series.iter().map(|one| one.about.symbol).collect();
        distinct.into_iter().collect()
    }

    /// The part of the data between these times.
    pub fn period(&self, from: Option<Timestamp>, to: Option<Timestamp>) -> Result<Period> {
        let first = self.series.iter().map(|one| one.about.first).min().unwrap_or_default();
        let ends = self.series.iter().filter_map(|one| one.rows().last().map(Row::end));
        let end = ends.max().unwrap_or_default();
        let period =
            Period { from: from.unwrap_or(first).max(first), to: to.unwrap_or(end).min(end) };
        let cause = format!("the prices run from {first} to {end}; check --from and --to");
        require(period.from < period.to, cause).map(|()| period)
    }

    pub(crate) fn sources(&self, since: Timestamp) -> Vec<Source> {
        let going_on = self.series.iter().filter(|series| series.about.last >= since);
        going_on.map(|series| series.since(since)).collect()
    }

    /// Whether they can make the scientist's bars.
    pub(crate) fn are_fine(&self) -> bool {
        self.series.iter().all(|one| one.about.minutes.is_none_or(|bars| !bars.is_coarse()))
    }

    pub(crate) fn has_rows_in(&self, period: Period) -> bool {
        self.series.iter().any(|series| !series.between(period.from, period.to).is_empty())
    }

    pub(crate) fn of_symbol(&self, symbol: Symbol) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(move |series| series.about.symbol == symbol)
    }

    /// From each of `times` to the next, without costs.
    pub(crate) fn returns(&self, symbol: Symbol, times: &[Timestamp]) -> DailyReturns {
        let bid_at = |&time: &Timestamp| {
            let before =
                self.of_symbol(symbol).filter_map(|one| one.between(Timestamp::EPOCH, time).last());
            let first = || self.of_symbol(symbol).find_map(|one| one.rows().first()).map(Row::open);
            let bid = before.max_by_key(|row| row.time()).map(Row::close).or_else(first);
            bid.unwrap_or_default().to_f64()
        };
        DailyReturns::of_levels(&times.iter().map(bid_at).collect::<Vec<_>>())
    }

    /// Of every symbol, in equal parts.
    pub(crate) fn buy_and_hold(&self, times: &[Timestamp]) -> DailyReturns {
        let mut levels = vec![0.0; times.len()];
        for symbol in self.symbols() {
            let returns = self.returns(symbol, times);
            levels.iter_mut().zip(returns.growth()).for_each(|(sum, level)| *sum += level);
        }
        DailyReturns::of_levels(&levels)
    }
}

pub(crate) fn scripted_signals(dataset: &Dataset) -> Option<Vec<ScriptedSignal>> {
    let scripted =
        |&(time, symbol, state, confidence)| ScriptedSignal::new(time, symbol, state, confidence);
    dataset.signals.as_ref().map(|rows| rows.iter().map(scripted).collect())
}
