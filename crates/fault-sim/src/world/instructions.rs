//! Traders' calls on their way to the muscle, and what each answer promises.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::{Directive, Factor, Instruction, Lots, Price, Span, Timestamp, TraceId};
use rickbrain_muscle::{Receipt, Reply, RequestId, Taken};
use rickbrain_node::link::Tip;

use super::World;
use crate::mandates::{Mandates, Wanted};
use crate::market::is_at;
use crate::traders::{Call, Outlook};
use crate::violation::Checked;
use crate::{Circumstance, Invariant};

#[derive(Default)]
pub(super) struct Calls {
    /// Each with when it was made.
    unanswered: BTreeMap<RequestId, (Call, Timestamp)>,
    /// An answer that bears one of these only says again what has been done.
    answered: BTreeSet<(Option<String>, TraceId)>,
}

impl Calls {
    /// From here on the muscle may act on it, whether or not an answer comes.
    pub(super) fn note(&mut self, id: RequestId, call: Call, now: Timestamp, all: &mut Mandates) {
        let told = &call.told;
        all.open(told, now);
        let wanted = |price| Wanted { price, at: now };
        for mandate in all.touched_by(told) {
            match told.directive {
                Directive::Close { fraction } => {
                    mandate.fractions.insert(told.alias.clone().unwrap_or_default(), fraction);
                }
                Directive::Move { stop, target } => {
                    mandate.stops.extend(stop.map(wanted));
                    mandate.targets.extend(target.map(wanted));
                    mandate.targets_owed.extend(target.map(Some));
                }
                Directive::Buy(_) | Directive::Sell(_) | Directive::Cancel => {}
            }
        }
        self.unanswered.insert(id, (call, now));
    }
}

impl World<'_> {
    pub(super) fn let_traders_think(&mut self, elapsed: Span) {
        let outlook = Outlook {
            now: self.now,
            account: &self.account,
            mandates: &self.mandates,
            config_hash: self.callers.config_hash,
            is_ordering: self.has_order_in_flight(),
        };
        self.traders.think(&outlook, elapsed, &mut self.dice);
    }

    pub(super) fn let_a_trader_buy(&mut self) {
        self.traders.buy_plainly(&Outlook {
            now: self.now,
            account: &self.account,
            mandates: &self.mandates,
            config_hash: self.callers.config_hash,
            is_ordering: false,
        });
    }

    pub(super) fn judge_receipt(&mut self, id: RequestId, reply: &Reply, tip: Tip) -> Checked {
        let Some((Call { told, first_sent, .. }, sent_at)) = self.calls.unanswered.remove(&id)
        else {
            return Ok(());
        };
        let first_sent = first_sent.unwrap_or(sent_at);
        self.note_if(true, Circumstance::Instruction);
        self.note_if(first_sent < sent_at, Circumstance::InstructionRetried);
        if !matches!(reply, Reply::Unavailable | Reply::Throttled) {
            self.traders.hear_answer(&told, &mut self.dice);
        }
        let news = match reply {
            Reply::Instruction(Receipt { trace, taken, .. }) => {
                self.calls.answered.insert((told.alias.clone(), *trace)).then_some(taken)
            }
            _ => None,
        };
        match (told.directive, news) {
            (Directive::Move { stop, target }, _) => {
                self.take_move(&told, [stop, target], news, sent_at)
            }
            (_, None) => {}
            (Directive::Buy(_) | Directive::Sell(_), Some(taken)) => {
                self.take_entry(&told, taken, first_sent, tip)
            }
            (
                Directive::Close { fraction: Factor::ONE } | Directive::Cancel,
                Some(refused @ Taken::Refused(_)),
            ) => {
                let detail = format_args!("`{}` got {refused:?}", told.directive.verb());
                return Err(Invariant::RequestsTakeEffect.broken(detail));
            }
            (Directive::Close { fraction }, Some(taken)) => {
                self.take_close(&told, fraction, taken, first_sent, tip)
            }
            (Directive::Cancel, Some(_)) => self.mandates.touched_by(&told).for_each(|mandate| {
                mandate.withdraw("`cancel`", first_sent, tip);
            }),
        }
        Ok(())
    }

    fn take_entry(&mut self, told: &Instruction, taken: &Taken, first_sent: Timestamp, tip: Tip) {
        let tag = told.directive.entry().and_then(|(_, plan)| plan.tag);
        let is_accepted = matches!(taken, Taken::Waiting(_) | Taken::OrderSent(..));
        for mandate in self.mandates.touched_by(told) {
            if mandate.plan.tag == tag {
                mandate.answered_at.get_or_insert(self.now);
                mandate.has_waited |= matches!(taken, Taken::Waiting(_));
                mandate.recorded_by = Some(tip);
            } else if is_accepted || mandate.ordered_at.is_none() {
                // An order that is on its way is a reason to refuse the new entry, and goes on.
                mandate.withdraw("a later entry", first_sent, tip);
            }
        }
    }

    fn take_close(
        &mut self,
        told: &Instruction,
        fraction: Factor,
        taken: &Taken,
        first_sent: Timestamp,
        tip: Tip,
    ) {
        if let Taken::Planned(plan) = taken {
            self.note_if(fraction < Factor::ONE, Circumstance::PartialCloseAsked);
            if let Some(mandate) = self.mandate_of(plan.position) {
                mandate.keep_owed = mandate.keep_owed.into_iter().chain(plan.keep).min();
            }
        }
        for mandate in self.mandates.touched_by(told).filter(|_| fraction == Factor::ONE) {
            if mandate.ordered_at.is_some_and(|at| at < first_sent) {
                mandate.keep_owed = Some(Lots::ZERO);
            }
            if mandate.plan.level.is_none() {
                mandate.withdraw("`close`", first_sent, tip);
            }
        }
    }

    fn take_move(
        &mut self,
        told: &Instruction,
        [stop, target]: [Option<Price>; 2],
        news: Option<&Taken>,
        sent_at: Timestamp,
    ) {
        let Some(Taken::Planned(plan)) = news else {
            return self.forget_move(told, target, news, sent_at);
        };
        self.note_if(true, Circumstance::LevelMoved);
        if let Some(mandate) = self.mandate_of(plan.position) {
            mandate.stop_owed = stop.unwrap_or(mandate.stop_owed);
            // The answer may say that only the stop was taken, since price had passed the target.
            match target.zip(plan.target).is_some_and(|(asked, taken)| is_at(taken, asked)) {
                true => mandate.targets_owed = vec![target],
                false => mandate.forget_target(target, sent_at),
            }
        }
    }

    /// This call has changed nothing. An earlier one under its id may have.
    fn forget_move(
        &mut self,
        told: &Instruction,
        target: Option<Price>,
        news: Option<&Taken>,
        sent_at: Timestamp,
    ) {
        let is_refused = matches!(news, Some(Taken::Refused(_)));
        self.note_if(is_refused, Circumstance::MoveRefused);
        for mandate in self.mandates.touched_by(told).filter(|one| one.asked_at < sent_at) {
            mandate.stops.retain(|wanted| wanted.at != sent_at);
            mandate.forget_target(target, sent_at);
        }
    }
}
