//! An account's days as shares of its equity, so that another account can live them.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_audit::metrics::{DailyReturns, Interval, Intervals};
use rickbrain_events::{AccountDay, Factor, Money};

use crate::statistics::{mean, variance};

/// Twice the longest swing trade, so that most trades lie within one block.
const BLOCK_DAYS: usize = 28;
/// A short record gets shorter blocks, or every draw of it would be alike.
const BLOCKS_MIN: usize = 8;
/// Whoever holds for longer between entries waits for no event, and would buy back at once.
const SWING_DAYS_MAX: usize = 14;

/// Each share is of the equity with which the day began.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Day {
    pub(super) gain: Factor,
    pub(super) lowest: Factor,
    pub(super) highest: Factor,
    /// Open profit, as it began and as it ended.
    pub(super) floating: [Factor; 2],
    /// The gain with every stop hit, where the stops are known. Only a jump takes the low under it.
    pub(super) at_stops: Option<Factor>,
    pub(super) opened_a_position: bool,
    /// It only holds what earlier days opened, so an account that is flat has no part in it.
    pub(super) is_mid_trade: bool,
    /// Price jumped past our guard, or there was none.
    pub(super) is_unguarded: bool,
    pub(super) held_over_a_ban: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct TrackRecord {
    pub(super) days: Vec<Day>,
    pub(super) trades: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SizedBy {
    /// As the bridge does.
    Equity,
    /// A trader may keep to the same lots, or withdraw, and a later loss is then no smaller.
    StartingBalance,
}

impl Day {
    fn is_exposed(&self) -> bool {
        self.lowest != self.highest
    }
}

impl TrackRecord {
    /// Of an account that began flat, at `start`.
    pub(super) fn of(start: Money, days: &[AccountDay], trades: u32, sized_by: SizedBy) -> Self {
        let fresh = AccountDay { balance: start, equity: start, ..AccountDay::default() };
        let held_overnight = days.iter().filter(|day| day.equity != day.balance).count();
        let with_an_entry = days.iter().filter(|day| day.opened_a_position).count();
        let waits_for_entries = held_overnight <= SWING_DAYS_MAX * with_an_entry;
        let mut earlier_stops = None;
        let shares = |(before, day): (&AccountDay, &AccountDay)| {
            let whole = if sized_by == SizedBy::Equity { before.equity } else { start };
            let share = |amount: Money| amount.ratio(whole);
            let (lowest, highest) =
                (day.lowest_equity.min(day.equity), day.highest_equity.max(day.equity));
            // A stop is never loosened, so the last entry's figure stands until price jumps past it.
            let stops = day.equity_at_stops.or(earlier_stops);
            earlier_stops = stops.map(|stops| stops.min(lowest));
            let began_flat = before.equity == before.balance;
            whole.is_positive().then(|| Day {
                gain: share(day.equity - before.equity),
                lowest: share(lowest - before.equity).min(Factor::ZERO),
                highest: share(highest - before.equity).max(Factor::ZERO),
                floating: [before, day].map(|one| share(one.equity - one.balance)),
                at_stops: stops.map(|stops| share(stops - before.equity)),
                opened_a_position: day.opened_a_position,
                is_mid_trade: waits_for_entries && !began_flat && !day.opened_a_position,
                is_unguarded: day.touched_a_floor,
                held_over_a_ban: day.held_over_a_ban,
            })
        };
        Self {
            days: [&fresh].into_iter().chain(days).zip(days).map_while(shares).collect(),
            trades,
        }
    }

    pub(super) fn then(mut self, later: Self) -> Self {
        self.days.extend(later.days);
        Self { trades: self.trades + later.trades, ..self }
    }

    pub(super) fn changed(&self, change: impl Fn(Day) -> Day) -> Self {
        Self { days: self.days.iter().copied().map(change).collect(), trades: self.trades }
    }

    fn gains(&self) -> Vec<f64> {
        self.days.iter().map(|day| day.gain.to_f64()).collect()
    }

    pub(super) fn mean(&self) -> f64 {
        mean(&self.gains())
    }

    /// A year's.
    pub(super) fn volatility(&self) -> f64 {
        (365.0 * variance(&self.gains())).sqrt()
    }

    pub(super) fn sharpe(&self, seed: u64) -> (Option<f64>, Option<Interval>) {
        let returns = DailyReturns(self.gains());
        (returns.metrics().sharpe, Intervals::bootstrap(&returns, seed).sharpe)
    }

    /// The standard error of the mean day, from every block that a draw could take.
    pub(super) fn error_of_mean(&self) -> f64 {
        let (gains, length) = (self.gains(), self.block_days());
        let block = |start| (start..start + length).map(|at| gains[at % gains.len()]).sum();
        let sums: Vec<f64> = (0..gains.len()).map(block).collect();
        (variance(&sums) / (length * gains.len()).max(1) as f64).sqrt()
    }

    pub(super) fn times(&self, size: f64) -> Self {
        let size = Factor::from_f64(size);
        self.changed(|day| Day {
            gain: day.gain * size,
            lowest: day.lowest * size,
            highest: day.highest * size,
            floating: day.floating.map(|share| share * size),
            at_stops: day.at_stops.map(|share| share * size),
            ..day
        })
    }

    /// With its mean day higher by so much. A day with nothing open stays as it is.
    pub(super) fn shifted(&self, by: f64) -> Self {
        let exposed = self.days.iter().filter(|day| day.is_exposed()).count();
        let each = Factor::from_f64(by * self.days.len() as f64 / exposed.max(1) as f64);
        self.changed(|day| {
            let gain = if day.is_exposed() { day.gain + each } else { day.gain };
            Day { gain, lowest: day.lowest.min(gain), highest: day.highest.max(gain), ..day }
        })
    }

    fn block_days(&self) -> usize {
        (self.days.len() / BLOCKS_MIN).clamp(1, BLOCK_DAYS)
    }

    /// Its days from `share` of the way through it.
    pub(super) fn rest(&self, share: f64) -> &[Day] {
        &self.days[((share * self.days.len() as f64).ceil() as usize).min(self.days.len())..]
    }

    /// Endless blocks of days in a row. Each `draw` of one seed is another order.
    pub(super) fn resampled(&self, seed: u64, draw: u64) -> impl Iterator<Item = &Day> {
        let (mut random, count) = (ChaCha8Rng::seed_from_u64(seed), self.days.len());
        random.set_stream(draw);
        let start = move || (count > 0).then(|| random.random_range(0..count as u64) as usize);
        let blocks = std::iter::from_fn(start).flat_map(|start| start..start + self.block_days());
        blocks.map(move |place| &self.days[place % count])
    }
}
