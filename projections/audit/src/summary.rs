//! A run's results in figures. This is what `backtest --json` prints.

use std::collections::BTreeMap;

use chrono::Datelike;
use rickbrain_events::{ConfigHash, HaltKind, Money, Price, Span, Standing, Symbol, Timestamp};
use serde::Serialize;

use crate::metrics::Metrics;
use crate::{Breach, Costs, Funnel, Halt, History, StrategyResult, Tally, TesterFigures, Trade};

/// The account is marked every day of the week.
const DAYS_A_YEAR: f64 = 365.0;
/// Less than this is not a month of its own.
const STUB: Span = Span::hours(6);

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Most of these, and the two second runs, are for whoever made the run to fill in.
    pub warnings: Vec<Warning>,
    pub source: String,
    pub from: Timestamp,
    pub to: Timestamp,
    pub bars: u64,
    pub backfill_bars: u64,
    pub ticks: u64,
    pub calendar_releases: usize,
    /// Polls that brought news, and how often a feed expired.
    pub context_values: usize,
    pub context_expiries: usize,
    pub trades: usize,
    pub winners: usize,
    pub median_hold_hours: Option<f64>,
    pub initial_balance: Money,
    pub final_balance: Money,
    /// What trading did to the balance: without deposits, payouts and changes of account.
    pub profit: Money,
    /// The deepest fall from a peak of equity, highs and lows inside the day included: 0 or negative.
    pub max_drawdown_intraday: f64,
    #[serde(flatten)]
    pub tester: TesterFigures,
    pub stops_at_worst: Option<SecondRun>,
    pub one_step_later: Option<StepLater>,
    pub costs: Costs,
    pub buy_and_hold: Vec<BuyAndHold>,
    /// Of equity at each turn of the firm's day, and at the end.
    pub metrics: Metrics,
    pub halts: Vec<Halt>,
    pub breaches: Vec<Breach>,
    /// The nearest that equity came to each of the firm's floors.
    pub closest_to_daily_floor: Option<Money>,
    pub closest_to_overall_floor: Option<Money>,
    /// When the phase's target, days and best-day cap were first all met.
    pub passed_at: Option<Timestamp>,
    pub standing: Option<Standing>,
    pub strategies: Vec<StrategyResult>,
    /// Of all strategies together, for each symbol that was traded.
    pub by_symbol: BTreeMap<Symbol, Tally>,
    /// Bars in which the assumed order of the high and the low decided a trade.
    pub ambiguous_bars: u64,
    pub funnel: Funnel,
    pub config_hash: ConfigHash,
    pub decisions_hash: String,
}

/// A reason not to take the result at its word.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
}

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    Hindsight,
    TrainedOnTheseDays,
    Experimental,
    NewsNotApplied,
    PricesStartLate,
    PricesEndEarly,
    PricesHaveHole,
    RowsLeftOut,
    DividendsLeftOut,
}

/// The same run, with one thing changed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct SecondRun {
    pub profit: Money,
    pub trades: usize,
    pub max_drawdown_intraday: f64,
    pub breaches: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct StepLater {
    pub step_seconds: f64,
    #[serde(flatten)]
    pub run: SecondRun,
}

impl Summary {
    /// The overall guard's halt, if that still stands: nothing trades after it.
    pub fn final_halt(&self) -> Option<&Halt> {
        self.halts.iter().find(|halt| halt.kind == HaltKind::Overall && halt.lifted_at.is_none())
    }
}

impl From<&Summary> for SecondRun {
    fn from(summary: &Summary) -> Self {
        let Summary { profit, trades, max_drawdown_intraday, .. } = *summary;
        Self { profit, trades, max_drawdown_intraday, breaches: summary.breaches.len() }
    }
}

/// From the first bid to the last, with no costs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BuyAndHold {
    pub symbol: Symbol,
    pub first_price: Price,
    pub last_price: Price,
    pub total_return: f64,
}

/// The change of equity over one month.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Month {
    pub year: i32,
    /// From 1 to 12.
    pub month: u32,
    pub opening: Money,
    pub profit: Money,
}

impl History {
    pub fn summary(&self) -> Summary {
        let opening = self.standings.first().map(|(_, standing)| standing.balance);
        let initial_balance = opening.unwrap_or(self.config.rules.initial_balance);
        let standing = self.standings.last().map(|&(_, standing)| standing);
        let final_balance = standing.map_or(initial_balance, |standing| standing.balance);
        let paid_in = self.paid_in.last().copied().unwrap_or_default();
        let mut holds: Vec<_> = self.trades().iter().map(Trade::hold).collect();
        holds.sort_unstable();
        let (drawdown, breaches) = (self.equity_drawdown(Timestamp::EPOCH), self.breaches());
        Summary {
            warnings: (self.config.caveats())
                .map(|message| Warning { code: WarningCode::Experimental, message })
                .collect(),
            source: self.started.as_ref().map(|started| started.source.clone()).unwrap_or_default(),
            from: self.days.first().map_or(self.until, |&(time, _)| time),
            to: self.until,
            bars: self.funnel.bars,
            backfill_bars: self.symbols.values().map(|symbol| symbol.backfill_bars).sum(),
            ticks: self.ticks,
            calendar_releases: self.releases,
            context_values: self.context_values,
            context_expiries: self.context_expiries,
            trades: holds.len(),
            winners: self.trades().iter().filter(|trade| trade.net_profit.is_positive()).count(),
            median_hold_hours: holds.get(holds.len() / 2).map(|upper| {
                (upper.millis() + holds[(holds.len() - 1) / 2].millis()) as f64 / 7_200_000.0
            }),
            initial_balance,
            final_balance,
            profit: final_balance - initial_balance - paid_in,
            max_drawdown_intraday: 0.0 - drawdown.relative,
            tester: TesterFigures::of(initial_balance, &self.trades.bookings, drawdown),
            stops_at_worst: None,
            one_step_later: None,
            costs: self.trades.costs,
            buy_and_hold: self.buy_and_hold(),
            metrics: Metrics::of(&self.daily_curve(), DAYS_A_YEAR),
            halts: self.halts.clone(),
            passed_at: self.passed_at(&breaches),
            breaches,
            closest_to_daily_floor: self.closest_to(|standing| standing.daily.floor),
            closest_to_overall_floor: self.closest_to(|standing| standing.overall.floor),
            standing,
            strategies: self.strategies(),
            by_symbol: Tally::by_symbol(self.trades().iter()),
            ambiguous_bars: self.trades.ambiguous_bars,
            funnel: self.funnel.clone(),
            config_hash: self.config.hash(),
            decisions_hash: self.decisions.hex(),
        }
    }

    fn closest_to(&self, floor: fn(&Standing) -> Money) -> Option<Money> {
        let gaps = self.standings.iter().enumerate().map(|(index, (_, standing))| {
            // A standing's low was reached under the floors of the one before it.
            let before = &self.standings[index - usize::from(self.follows_on(index))].1;
            (self.low_at(index) - floor(before)).min(standing.equity - floor(standing))
        });
        gaps.min()
    }

    /// An account that was breached first never passes.
    fn passed_at(&self, breaches: &[Breach]) -> Option<Timestamp> {
        let &(time, _) = self.standings.iter().find(|(_, standing)| standing.passed)?;
        breaches.iter().all(|breach| breach.at > time).then_some(time)
    }

    /// By the firm's calendar. The first and the last may be parts of a month.
    pub fn months(&self) -> Vec<Month> {
        let (zone, mut months) = (self.config.rules.reset_zone(), Vec::<Month>::new());
        let mut opening = Money::ZERO;
        for pair in self.daily_equity().windows(2) {
            let date = zone.date(pair[0].0);
            // Data that ends at midnight UTC reaches an hour or two into the firm's next month.
            let stub =
                months.last().filter(|_| pair[1].0 == self.until && pair[1].0 - pair[0].0 < STUB);
            let (year, month) =
                stub.map_or((date.year(), date.month()), |last| (last.year, last.month));
            if months.pop_if(|last| (last.year, last.month) == (year, month)).is_none() {
                opening = pair[0].1;
            }
            let profit = pair[1].1 - opening;
            months.push(Month { year, month, opening, profit });
        }
        months
    }

    /// At each turn of the firm's day and at the end, less what was paid in.
    pub fn daily_equity(&self) -> Vec<(Timestamp, Money)> {
        let last = self.standings.last().zip(self.paid_in.last());
        let end = last.map(|((_, standing), &paid_in)| (self.until, standing.equity - paid_in));
        self.days.iter().copied().filter(|&(time, _)| time < self.until).chain(end).collect()
    }

    fn daily_curve(&self) -> Vec<(i64, f64)> {
        self.daily_equity().iter().map(|(time, equity)| (time.millis(), equity.to_f64())).collect()
    }

    fn buy_and_hold(&self) -> Vec<BuyAndHold> {
        let held = self.symbols.values().filter_map(|one| {
            let (symbol, first_price, last_price) = (one.symbol, one.first_bid?, one.bid);
            let total_return = (last_price - first_price).ratio(first_price).to_f64();
            Some(BuyAndHold { symbol, first_price, last_price, total_return })
        });
        held.collect()
    }
}
