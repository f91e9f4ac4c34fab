//! What each trader has asked for and been promised, from its calls and their answers alone.
//!
//! The log says only which entry an order is for. What that entry allows is known from here.

use std::collections::BTreeMap;

use rickbrain_events::{
    Command, EntryPlan, Factor, Instruction, IntentId, Lots, Price, Side, Strategy, Symbol, Tag,
    Timestamp,
};
use rickbrain_node::link::Tip;

use crate::account::Account;

/// A stop or a target, and when it was asked for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wanted {
    pub(crate) price: Price,
    pub(crate) at: Timestamp,
}

/// Something that the broker ought to show, and does not yet.
#[derive(Clone, Copy)]
pub(crate) struct Delay {
    pub(crate) since: Timestamp,
    pub(crate) excused_at: Timestamp,
}

/// One entry, and the position that comes of it.
pub(crate) struct Mandate {
    pub(crate) strategy: Strategy,
    pub(crate) symbol: Symbol,
    pub(crate) side: Side,
    pub(crate) plan: EntryPlan,
    pub(crate) asked_at: Timestamp,
    pub(crate) answered_at: Option<Timestamp>,
    pub(crate) has_waited: bool,
    /// By what.
    pub(crate) withdrawn: Option<&'static str>,
    /// When its latest order left, and the most that it could then lose.
    pub(crate) ordered_at: Option<Timestamp>,
    pub(crate) risk_max: f64,
    pub(crate) is_filled: bool,
    /// How far the log went with the latest of these facts. A lost disk may take them with it.
    pub(crate) recorded_by: Option<Tip>,
    pub(crate) is_forgotten: bool,

    /// All that were not refused.
    pub(crate) stops: Vec<Wanted>,
    pub(crate) targets: Vec<Wanted>,
    /// Of each `close`, by its id.
    pub(crate) fractions: BTreeMap<String, Factor>,
    /// A rule or a person has had cause to close it.
    pub(crate) is_overridden: bool,
    /// It was open while the log was not whole, and so may have been adopted, by any strategy.
    pub(crate) is_orphaned: bool,

    pub(crate) keep_owed: Option<Lots>,
    pub(crate) stop_owed: Price,
    /// The last that was accepted, and any whose answer has not come.
    pub(crate) targets_owed: Vec<Option<Price>>,
    /// Of a close, of the levels, and of lifting the target.
    pub(crate) delays: [Option<Delay>; 3],
}

#[derive(Default)]
pub(crate) struct Mandates {
    by_tag: BTreeMap<Tag, Mandate>,
    /// Every entry order. A signal's has no tag.
    orders: BTreeMap<IntentId, (Strategy, Option<Tag>)>,
}

impl Mandate {
    pub(crate) fn name(&self) -> String {
        let tag = self.plan.tag.as_ref().map_or("", Tag::as_str);
        format!("{}'s {} {tag} on {}", self.strategy, self.side, self.symbol)
    }

    /// An entry that had no answer by then may yet come for the first time, as a retry.
    pub(crate) fn withdraw(&mut self, by: &'static str, asked_at: Timestamp, tip: Tip) {
        if self.withdrawn.is_none() && self.answered_at.is_some_and(|at| at < asked_at) {
            (self.withdrawn, self.recorded_by) = (Some(by), Some(tip));
        }
    }

    pub(crate) fn forget_target(&mut self, target: Option<Price>, sent_at: Timestamp) {
        self.targets.retain(|wanted| wanted.at != sent_at);
        let is_it = |&owed: &Option<Price>| owed == target && target.is_some();
        if let Some(index) = self.targets_owed.iter().rposition(is_it) {
            self.targets_owed.remove(index);
        }
    }

    /// What its trader's closes can have left of `opened`, at the least.
    pub(crate) fn least_left(&self, opened: Lots) -> f64 {
        let kept = self.fractions.values().map(|fraction| 1.0 - fraction.to_f64());
        opened.to_f64() * kept.product::<f64>()
    }
}

impl Mandates {
    /// A retry changes nothing.
    pub(crate) fn open(&mut self, told: &Instruction, now: Timestamp) {
        let Some((side, plan @ EntryPlan { tag: Some(tag), .. })) = told.directive.entry() else {
            return;
        };
        let wanted = |price| Wanted { price, at: now };
        self.by_tag.entry(tag).or_insert_with(|| Mandate {
            strategy: told.strategy,
            symbol: told.symbol,
            side,
            plan,
            asked_at: now,
            answered_at: None,
            has_waited: false,
            withdrawn: None,
            ordered_at: None,
            risk_max: 0.0,
            is_filled: false,
            recorded_by: None,
            is_forgotten: false,
            stops: vec![wanted(plan.stop)],
            targets: plan.target.map(wanted).into_iter().collect(),
            fractions: BTreeMap::new(),
            is_overridden: false,
            is_orphaned: false,
            keep_owed: None,
            stop_owed: plan.stop,
            targets_owed: vec![plan.target],
            delays: [None; 3],
        });
    }

    /// An operator's, as it is given.
    pub(crate) fn hear(&mut self, command: Command, account: &Account) {
        let concerns = |ticket| match command {
            Command::Close { position, .. } => position == ticket,
            _ => command == Command::Flatten,
        };
        for open in account.ours().filter(|open| concerns(open.ticket)) {
            self.of_order_mut(open.magic).into_iter().for_each(|one| one.is_overridden = true);
        }
    }

    pub(crate) fn note_order(&mut self, intent: IntentId, strategy: Strategy, tag: Option<Tag>) {
        self.orders.insert(intent, (strategy, tag));
    }

    pub(crate) fn sender_of(&self, intent: IntentId) -> Option<Strategy> {
        self.orders.get(&intent).map(|&(strategy, _)| strategy)
    }

    pub(crate) fn tag_of(&self, intent: IntentId) -> Option<Tag> {
        self.orders.get(&intent)?.1
    }

    pub(crate) fn of_order(&self, intent: IntentId) -> Option<&Mandate> {
        self.by_tag.get(&self.tag_of(intent)?)
    }

    pub(crate) fn of_order_mut(&mut self, intent: IntentId) -> Option<&mut Mandate> {
        self.tagged(self.tag_of(intent)?)
    }

    fn tagged(&mut self, tag: Tag) -> Option<&mut Mandate> {
        self.by_tag.get_mut(&tag)
    }

    pub(crate) fn all(&mut self) -> impl Iterator<Item = &mut Mandate> {
        self.by_tag.values_mut()
    }

    /// Those whose order has left.
    pub(crate) fn ordered(&mut self) -> impl Iterator<Item = &mut Mandate> {
        self.all().filter(|one| one.ordered_at.is_some())
    }

    /// Those of its sender, on its symbol.
    pub(crate) fn touched_by(&mut self, told: &Instruction) -> impl Iterator<Item = &mut Mandate> {
        self.all().filter(|one| (one.strategy, one.symbol) == (told.strategy, told.symbol))
    }

    /// The muscle's disk is harmed, so only what its partner holds is sure to come back.
    pub(crate) fn keep_replicated(&mut self, replicated: Option<Tip>) {
        for mandate in self.all() {
            mandate.is_forgotten |= mandate.recorded_by.is_some_and(|tip| !covers(replicated, tip));
        }
    }
}

fn covers(replicated: Option<Tip>, tip: Tip) -> bool {
    replicated.is_some_and(|copy| copy.stream == tip.stream && copy.head.seq >= tip.head.seq)
}
