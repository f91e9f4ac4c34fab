//! A trial with one thing changed: to see what that thing was worth, or what the account can take.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_config::Config;
use rickbrain_events::{
    Directive, EntryPlan, Factor, Instruction, Side, Span, Spell, State, Symbol, Timeframe,
    TrialOutcome,
};
use rickbrain_market_data::Row;
use rickbrain_replay::{Backtest, ScriptedSignal};
use serde_json::json;

use crate::markets::{Gap, Scenario};
use crate::statistics::{times, variance};
use crate::trial::Script;
use crate::{Change, Period, Prices, Result, Trial};

const DAYS_PER_GAP: f64 = 90.0;
/// In standard deviations of the symbol's daily return.
const GAP_DEPTH: f64 = 3.0;
const GAP_DEPTH_MAX: f64 = 0.9;

fn changed(trial: &Trial, changes: &[Change]) -> Result<Trial> {
    Ok(trial.with_config(&Config::recorded(&trial.config)?.with(changes)?))
}

pub(crate) fn without_entropy_gate(trial: &Trial) -> Result<Trial> {
    let keys = ["entropy.entropy_min_fold", "entropy.entropy_collapse_threshold"];
    changed(trial, &keys.map(|key| (key.to_owned(), json!(0.0))))
}

/// The limit on the spread doubles too, or refusing every entry would pass for surviving.
pub(crate) fn doubled_costs(trial: &Trial, symbols: &[Symbol]) -> Result<Trial> {
    let (config, mut changes) = (Config::recorded(&trial.config)?, Vec::new());
    for &symbol in symbols {
        let spec = config.require_spec(symbol)?;
        let twice = |cost: f64| json!(2.0 * cost);
        let scaled = |cost: Option<Factor>| json!(cost.map(|cost| 2.0 * cost.to_f64()));
        // A credit stays as it is.
        let swap = |rate: Factor| rate.min(rate + rate);
        // One unit sets the others aside, so each is stated.
        let costs = [
            ("spread", twice(spec.spread.to_f64())),
            ("spread_bp", scaled(spec.spread_bp)),
            ("slippage", twice(spec.slippage.to_f64())),
            ("slippage_bp", scaled(spec.slippage_bp)),
            ("max_allowed_spread", json!(spec.max_allowed_spread.map(|limit| limit + limit))),
            ("max_allowed_spread_bp", scaled(spec.max_allowed_spread_bp)),
            ("commission_pct", twice(spec.commission_pct.to_f64())),
            ("commission_per_lot", twice(spec.commission_per_lot.to_f64())),
            ("commission_currency", json!(spec.commission_currency)),
            ("swap_long_pct_year", json!(swap(spec.swap_long_pct_year))),
            ("swap_long_points", json!(spec.swap_long_points.map(swap))),
            ("swap_short_pct_year", json!(spec.swap_short_pct_year.map(swap))),
            ("swap_short_points", json!(spec.swap_short_points.map(swap))),
        ];
        changes.extend(costs.map(|(key, cost)| (format!("symbols.{symbol}.{key}"), cost)));
    }
    Ok(Trial { market: Scenario::WideSpreads, ..changed(trial, &changes)? })
}

/// The same, on an account that no overall floor ends, so that every day has its result.
pub(crate) fn without_overall_floor(config: &Config) -> Result<Config> {
    let changes = [
        ("max_overall_drawdown_pct", json!(0.99)),
        ("drawdown_type", json!("static")),
        // Or the daily limit would loosen as equity falls, and bind as it grows.
        ("daily_loss_base", json!("anchor")),
    ];
    Ok(config.with(&changes.map(|(key, value)| (key.to_owned(), value)))?)
}

pub(crate) struct Chance(ChaCha8Rng);

impl Chance {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count.max(1) as u64) as usize
    }

    /// Price gaps against trades in their middle, where it hurts. Also says how many times.
    pub(crate) fn gaps(
        &mut self,
        trial: &Trial,
        outcome: &TrialOutcome,
        prices: &Prices,
    ) -> (Trial, usize) {
        let wanted = (trial.period.days() / DAYS_PER_GAP).round().max(1.0) as usize;
        let shares = outcome.spells.chunks(outcome.spells.len().div_ceil(wanted).max(1));
        let gap = |spells: &[Spell]| {
            let Spell { symbol, from, until, side, .. } = spells[self.below(spells.len())];
            let bar = Timeframe::M5.span();
            let middle = (from + Span::from_millis((until - from).millis() / 2)).floor_to(bar);
            let deviation = variance(&prices.returns(symbol, &times(outcome)).0).sqrt();
            let due = middle.max(from.floor_to(bar) + bar);
            // Begun inside a long bar or a break, it would have faded by the next price.
            let later = prices
                .of_symbol(symbol)
                .filter_map(|one| one.between(due, trial.period.to).first());
            let at = later.map(Row::time).min().unwrap_or(due);
            let depth = (GAP_DEPTH * deviation).min(GAP_DEPTH_MAX);
            Gap { symbol, at, depth: if side == Side::Long { depth } else { -depth } }
        };
        let gaps: Vec<Gap> = shares.map(gap).collect();
        let count = gaps.len();
        (Trial { market: Scenario::Gapped(gaps), ..trial.clone() }, count)
    }

    /// As many entries as the strategy made, at random rows of the data.
    pub(crate) fn entries(
        &mut self,
        trial: &Trial,
        outcome: &TrialOutcome,
        prices: &Prices,
    ) -> Result<Trial> {
        let config = Config::recorded(&trial.config)?;
        let drawn = self.rows_for(&outcome.spells, trial.period, prices);
        if config.has_chart_readers() {
            let sender = json!({ "name": Backtest::ORDERS_FILE, "http": true });
            let orders = drawn.iter().flat_map(|(row, spell)| as_orders(row, spell)).collect();
            let trial = trial.with_config(&config.with_strategies(vec![sender], Vec::new())?);
            return Ok(Trial { script: Some(Script::Orders(orders)), ..trial });
        }
        // The scientist may open nothing, and manages these as its own. Where a file stands in for
        // it, each gets its 0 as long after as the file's did.
        let mut signals = Vec::new();
        for (row, &Spell { symbol, from, until, confidence, .. }) in drawn {
            let time = row.time().floor_to(Timeframe::M5.span());
            let end = ScriptedSignal::new(time + (until - from), symbol, State::Flat, 0.0);
            signals.push(ScriptedSignal::new(time, symbol, State::Long, confidence));
            signals.extend(prices.signals.as_ref().map(|_| end));
        }
        let never_enters = [("entropy.entropy_min_fold".to_owned(), json!(1.0))];
        Ok(Trial { script: Some(Script::Signals(signals)), ..changed(trial, &never_enters)? })
    }

    fn rows_for<'a>(
        &mut self,
        spells: &'a [Spell],
        period: Period,
        prices: &'a Prices,
    ) -> Vec<(&'a Row, &'a Spell)> {
        let mut drawn = Vec::new();
        for symbol in prices.symbols() {
            let parts = prices.of_symbol(symbol).map(|one| one.between(period.from, period.to));
            let rows = parts.max_by_key(|rows| rows.len()).unwrap_or_default();
            let spells: Vec<_> = spells.iter().filter(|one| one.symbol == symbol).collect();
            for (slot, &spell) in spells.iter().enumerate() {
                // One in each share of the rows, so that few fall inside another's trade.
                let row = (slot * rows.len() + self.below(rows.len())) / spells.len();
                drawn.extend(rows.get(row).map(|row| (row, spell)));
            }
        }
        drawn
    }
}

/// On the same side, with a stop as far away, and held for as long.
fn as_orders(row: &Row, spell: &Spell) -> [Instruction; 2] {
    let distance = row.close() * Factor::from_f64(spell.stop_share.unwrap_or_default());
    let (target, size, level, expires, tag, entropy) = Default::default();
    let stop = row.close() - spell.side.signed(distance);
    let plan = EntryPlan { stop, target, size, level, expires, tag, entropy };
    let entry = if spell.side == Side::Long { Directive::Buy(plan) } else { Directive::Sell(plan) };
    let exit = Directive::Close { fraction: Factor::ONE };
    let (strategy, symbol) = (Backtest::ORDERS_FILE, spell.symbol);
    [(row.end(), entry), (row.end() + (spell.until - spell.from), exit)].map(|(time, directive)| {
        Instruction { strategy, symbol, directive, time, config_hash: None, alias: None }
    })
}
