//! Each strategy's own results, and what the bridge did to what it asked for.

use std::collections::BTreeMap;

use rickbrain_events::{
    DropReason, Event, ExitReason, Lots, Money, Refusal, SizeLimit, State, Strategy, Symbol,
    Ticket, Verb,
};
use serde::Serialize;

use crate::{History, Trade};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StrategyResult {
    pub strategy: Strategy,
    #[serde(flatten)]
    pub total: Tally,
    pub symbols: BTreeMap<Symbol, Tally>,
    #[serde(flatten)]
    pub bridge: Interventions,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    pub trades: usize,
    pub winners: usize,
    pub net_profit: Money,
    pub mean_r: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interventions {
    /// Signals count as `buy` and `close`.
    pub asked: BTreeMap<Verb, u64>,
    /// Entries that were made smaller than it wanted, by the rule that bound.
    pub shrunk: BTreeMap<SizeLimit, u64>,
    pub refused: BTreeMap<&'static str, u64>,
    /// The first of each kind, which has figures to show.
    #[serde(skip)]
    pub first_refusals: BTreeMap<&'static str, Refusal>,
    /// Waiting entries, other than those that it cancelled or replaced itself.
    pub dropped: BTreeMap<DropReason, u64>,
    /// Positions that were taken out of its hands, and those that the gap rule cut down.
    pub closed: BTreeMap<ExitReason, u64>,
    pub trimmed: u64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Doings {
    of: BTreeMap<Strategy, Interventions>,
    owners: BTreeMap<Ticket, Strategy>,
}

fn count<K: Ord>(counts: &mut BTreeMap<K, u64>, key: K) {
    *counts.entry(key).or_default() += 1;
}

impl Doings {
    fn of(&mut self, strategy: Strategy) -> &mut Interventions {
        self.of.entry(strategy).or_default()
    }

    pub(crate) fn observe(&mut self, event: &Event) {
        match event {
            Event::Signal(signal) => {
                let verb = if signal.state == State::Long { Verb::Buy } else { Verb::Close };
                count(&mut self.of(signal.strategy).asked, verb);
            }
            Event::Instruction(told) => {
                count(&mut self.of(told.strategy).asked, told.directive.verb())
            }
            Event::Declared(declared) => _ = self.of(declared.strategy),
            Event::RiskApproved(approved) if approved.volume < approved.wanted => {
                count(&mut self.of(approved.strategy).shrunk, approved.limited_by);
            }
            Event::SignalRefused(no) => self.refuse(no.strategy, &no.reason),
            Event::InstructionRefused(no) => self.refuse(no.strategy, &no.reason),
            Event::EntryDropped(gone)
                if !matches!(gone.reason, DropReason::Cancelled | DropReason::Replaced) =>
            {
                count(&mut self.of(gone.strategy).dropped, gone.reason);
            }
            Event::PositionOpened(opened) => {
                _ = self.owners.insert(opened.position, opened.strategy)
            }
            Event::ExitPlanned(plan)
                if plan.reason == ExitReason::GapRule && plan.keep > Some(Lots::ZERO) =>
            {
                if let Some(&owner) = self.owners.get(&plan.position) {
                    self.of(owner).trimmed += 1;
                }
            }
            Event::PositionClosed(closed) => {
                if let Some(owner) = self.owners.remove(&closed.position) {
                    let overridden =
                        Some(closed.reason).filter(|reason| reason.overrides_strategy());
                    let closed = &mut self.of(owner).closed;
                    overridden.into_iter().for_each(|reason| count(closed, reason));
                }
            }
            _ => {}
        }
    }

    fn refuse(&mut self, strategy: Strategy, reason: &Refusal) {
        let own = self.of(strategy);
        count(&mut own.refused, reason.code());
        own.first_refusals.entry(reason.code()).or_insert_with(|| reason.clone());
    }
}

impl Tally {
    pub(crate) fn by_symbol<'a>(trades: impl Iterator<Item = &'a Trade>) -> BTreeMap<Symbol, Self> {
        let mut by_symbol = BTreeMap::<Symbol, Vec<&Trade>>::new();
        trades.for_each(|trade| by_symbol.entry(trade.symbol).or_default().push(trade));
        by_symbol.iter().map(|(&symbol, trades)| (symbol, Self::of(trades))).collect()
    }

    fn of(trades: &[&Trade]) -> Self {
        let results: Vec<f64> = trades.iter().filter_map(|trade| trade.r_multiple).collect();
        Self {
            trades: trades.len(),
            winners: trades.iter().filter(|trade| trade.net_profit.is_positive()).count(),
            net_profit: trades.iter().map(|trade| trade.net_profit).sum(),
            mean_r: (!results.is_empty())
                .then(|| results.iter().sum::<f64>() / results.len() as f64),
        }
    }
}

impl History {
    pub(crate) fn strategies(&self) -> Vec<StrategyResult> {
        let result = |(&strategy, bridge): (&Strategy, &Interventions)| {
            let own: Vec<&Trade> =
                self.trades().iter().filter(|one| one.strategy == strategy).collect();
            let symbols = Tally::by_symbol(own.iter().copied());
            StrategyResult { strategy, total: Tally::of(&own), symbols, bridge: bridge.clone() }
        };
        self.doings.of.iter().map(result).collect()
    }
}
