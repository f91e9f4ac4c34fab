//! The traders' own auditor: each order and level must be what a strategy's last word allows. Like
//! the checker, it works from what was said and what passed at the broker, in its own arithmetic.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::{
    Directive, EntryPlan, Instruction, IntentId, Level, Opening, OrderRequested, Position, Price,
    Side, Size, Strategy, Symbol, Tick, Ticket, Timestamp,
};

use crate::checker::{Violation, contract, sign};

/// An instruction to enter.
#[derive(Clone, Copy)]
pub(crate) struct Mandate {
    serial: usize,
    side: Side,
    pub(crate) plan: EntryPlan,
}

/// Every level that a strategy has named for one position.
struct Named {
    owner: (Strategy, Symbol),
    stops: Vec<Price>,
    targets: Vec<Option<Price>>,
}

#[derive(Default)]
pub(crate) struct Mandates {
    given: usize,
    standing: BTreeMap<(Strategy, Symbol), Mandate>,
    instructors: BTreeSet<Strategy>,
    sent: BTreeMap<IntentId, Mandate>,
    filled: BTreeSet<usize>,
    named: BTreeMap<Ticket, Named>,
}

impl Mandates {
    pub(crate) fn hear(&mut self, told: &Instruction) {
        let owner = (told.strategy, told.symbol);
        self.instructors.insert(told.strategy);
        self.given += 1;
        let mandate = |side, plan| Mandate { serial: self.given, side, plan };
        match told.directive {
            Directive::Buy(plan) => _ = self.standing.insert(owner, mandate(Side::Long, plan)),
            Directive::Sell(plan) => _ = self.standing.insert(owner, mandate(Side::Short, plan)),
            Directive::Cancel => _ = self.standing.remove(&owner),
            Directive::Move { stop, target } => {
                for named in self.named.values_mut().filter(|named| named.owner == owner) {
                    named.stops.extend(stop);
                    named.targets.extend(target.map(Some));
                }
            }
            Directive::Close { .. } => {}
        }
    }

    /// A limit is void once price has been through its stop.
    pub(crate) fn see(&mut self, tick: &Tick) {
        self.standing.retain(|&(_, symbol), Mandate { side, plan, .. }| {
            let exit = if *side == Side::Long { tick.bid } else { tick.ask };
            let is_through = sign(*side) * (exit - plan.stop).to_f64() <= 0.0;
            !(symbol == tick.symbol && is_through && matches!(plan.level, Some(Level::Limit(_))))
        });
    }

    pub(crate) fn judge_entry(
        &mut self,
        (strategy, order): (Strategy, &OrderRequested),
        (side, opening): (Side, Opening),
        quote: &Tick,
        (now, equity): (Timestamp, f64),
    ) -> Option<Violation> {
        if !self.instructors.contains(&strategy) {
            return (side == Side::Short).then_some(Violation::Unasked);
        }
        let is_it = |one: &Mandate| {
            (one.side, one.plan.stop, one.plan.target) == (side, opening.stop, opening.target)
                && one.plan.expires.is_none_or(|at| now < at)
                && !self.filled.contains(&one.serial)
        };
        let Some(mandate) = self.standing.get(&(strategy, order.symbol)).copied().filter(is_it)
        else {
            return Some(Violation::Unasked);
        };
        self.sent.insert(order.intent, mandate);

        let price = if side == Side::Long { quote.ask } else { quote.bid };
        let above = |level: Price| sign(side) * (price - level).to_f64();
        let is_early = match mandate.plan.level {
            Some(Level::Limit(level)) => above(level) > 0.0,
            Some(Level::Trigger(level)) => above(level) < 0.0,
            None => false,
        };
        let risk = above(opening.stop) * opening.volume.to_f64() * contract(order.symbol);
        let is_larger = match mandate.plan.size {
            Some(Size::Lots(lots)) => opening.volume > lots,
            // The bridge may not have heard yet of a swap or a deal that is in this equity.
            Some(Size::RiskPct(share)) => risk > 1.01 * share.to_f64() * equity,
            None => false,
        };
        (is_early.then_some(Violation::LevelNotReached))
            .or(is_larger.then_some(Violation::Enlarged))
    }

    /// The mandate that an order has used up, and whether another had used it before.
    pub(crate) fn fill(
        &mut self,
        intent: IntentId,
        position: Ticket,
        owner: (Strategy, Symbol),
    ) -> Option<(Mandate, bool)> {
        let mandate = *self.sent.get(&intent)?;
        let (stops, targets) = (vec![mandate.plan.stop], vec![mandate.plan.target]);
        self.named.insert(position, Named { owner, stops, targets });
        Some((mandate, !self.filled.insert(mandate.serial)))
    }

    pub(crate) fn close(&mut self, position: Ticket) {
        self.named.remove(&position);
    }

    pub(crate) fn has_foreign_level(&self, listed: &Position, may_lack_target: bool) -> bool {
        self.named.get(&listed.ticket).is_some_and(|named| {
            let is_lifted = may_lack_target && listed.target.is_none();
            listed.stop.is_some_and(|stop| !named.stops.contains(&stop))
                || !(is_lifted || named.targets.contains(&listed.target))
        })
    }
}
