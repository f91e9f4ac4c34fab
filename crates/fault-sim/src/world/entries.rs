//! Each entry, as it leaves and as it fills, held against what was asked and what config allows.

use rickbrain_events::{
    Event, IntentId, Level, Position, Price, Side, Size, Span, Strategy, Symbol, Tick,
};
use rickbrain_node::link::{HostKind, Tip};

use super::World;
use super::judge::{CLOCK_PRECISION, CLOCK_STRAY, TOLERANCE};
use crate::account::ahead;
use crate::mandates::Mandate;
use crate::market::{entry_price, exit_price, is_at};
use crate::setting::Edit;
use crate::traders::{CRON, CRON_RISK, is_listed};
use crate::violation::Checked;
use crate::{Circumstance, Invariant};

/// A fill may be 5% further from its stop than it was sized for, and an exchange rate drifts.
const RISK_OVERRUN: f64 = 1.07;

impl World<'_> {
    /// An entry's order comes in the same commit as its approval.
    pub(super) fn judge_order(&mut self, event: &Event, tip: Tip) -> Checked {
        match event {
            Event::RiskApproved(approved) => {
                self.approved = Some((approved.strategy, approved.tag))
            }
            Event::EntryDropped(_) => self.note_if(true, Circumstance::WaitingEntryDropped),
            Event::OrderRequested(order) => {
                if let Some(((side, _), (strategy, tag))) =
                    order.action.opening().zip(self.approved)
                {
                    self.mandates.note_order(order.intent, strategy, tag);
                    self.judge_permission(strategy, order.symbol, side)?;
                    self.judge_moment(order.intent)?;
                    self.note_departure(order.intent, tip);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn judge_permission(&self, strategy: Strategy, symbol: Symbol, side: Side) -> Checked {
        let edit = self.machine(HostKind::Muscle).edit;
        let allows_short = self.setting.allows_short && edit != Edit::ForbidShorts;
        Invariant::OnlyWhatIsAllowed
            .require(side == Side::Long || allows_short, format_args!("{strategy} sells"))?;
        Invariant::OnlyWhatIsAllowed.require(
            !self.setting.has_roster || is_listed(strategy, symbol, edit),
            format_args!("{strategy} is not listed for {symbol}"),
        )?;
        Invariant::HaltsHold
            .require(!self.is_halt_promised(strategy), format_args!("{strategy} enters {symbol}"))
    }

    fn judge_moment(&self, intent: IntentId) -> Checked {
        let Some(mandate) = self.mandates.of_order(intent).filter(|one| !one.is_forgotten) else {
            return Ok(());
        };
        let precision = if self.is_steady() { CLOCK_PRECISION } else { CLOCK_STRAY };
        let has_expired = mandate.plan.expires.is_some_and(|at| at + precision < self.now);
        let end = (mandate.withdrawn.or(has_expired.then_some("its expiry")))
            .or_else(|| self.has_passed_stop(mandate).then_some("a price beyond its stop"));
        end.map_or(Ok(()), |end| {
            let detail = format_args!("{} was sent after {end}", mandate.name());
            Err(Invariant::DroppedStaysDropped.broken(detail))
        })
    }

    /// The first prices are left out, for a clock that is ahead, and the last, which are on their way.
    fn has_passed_stop(&self, mandate: &Mandate) -> bool {
        let (Some(Level::Limit(_)), Some(answered_at)) = (mandate.plan.level, mandate.answered_at)
        else {
            return false;
        };
        let market = self.account.market(mandate.symbol);
        let is_past = |tick: &Tick| {
            tick.time + Span::seconds(10) < self.now
                && tick.ask - tick.bid <= market.listing.spread_max()
                && ahead(mandate.side, exit_price(tick, mandate.side), mandate.plan.stop)
                    > Price::new(1, 2)
        };
        market.ticks_since(answered_at + CLOCK_STRAY).iter().any(is_past)
    }

    fn note_departure(&mut self, intent: IntentId, tip: Tip) {
        let (_, equity) = self.account.firm.range(|at| at.equity);
        let Some(mandate) = self.mandates.of_order_mut(intent) else { return };
        let has_own = self.setting.has_roster && mandate.strategy == CRON;
        let most = if has_own { CRON_RISK } else { self.setting.risk };
        let share = match mandate.plan.size {
            Some(Size::RiskPct(share)) => share.to_f64().min(most),
            Some(Size::Lots(_)) | None => most,
        };
        mandate.risk_max = (equity + TOLERANCE) * share;
        (mandate.ordered_at, mandate.recorded_by) = (Some(self.now), Some(tip));
        // An earlier order came to nothing, and a `close` of that time does not concern this one.
        mandate.keep_owed = None;
    }

    pub(super) fn judge_fill(&mut self, open: &Position) -> Checked {
        self.judge_company(open)?;
        self.note_if(open.side == Side::Short, Circumstance::Short);
        let Some(mandate) = self.mandates.of_order(open.magic) else {
            let detail = format_args!("{} is short, and nobody asked for it", open.ticket);
            return Invariant::OnlyWhatIsAllowed.require(open.side == Side::Long, detail);
        };
        Invariant::InstructionOnce.require(
            !mandate.is_filled || mandate.is_forgotten,
            format_args!("{} has also opened {}", mandate.name(), open.ticket),
        )?;
        self.judge_terms(open, mandate)?;
        self.judge_price(open, mandate)?;
        self.note_if(mandate.has_waited, Circumstance::WaitingEntryFilled);
        self.note_if(true, Circumstance::InstructedTrade);
        self.mandates.of_order_mut(open.magic).into_iter().for_each(|one| one.is_filled = true);
        Ok(())
    }

    /// Without `strategies.yaml` all signals share a symbol's one position.
    fn judge_company(&mut self, open: &Position) -> Checked {
        let (mandates, symbol) = (&self.mandates, open.symbol);
        let is_shared =
            |one: &Position| !self.setting.has_roster && mandates.tag_of(one.magic).is_none();
        let mut has_company = false;
        for other in self.account.ours().filter(|it| it.symbol == symbol && it.ticket < open.ticket)
        {
            let senders = mandates.sender_of(open.magic).zip(mandates.sender_of(other.magic));
            let are_apart = senders.is_some_and(|(one, another)| one != another)
                && !(is_shared(open) && is_shared(other));
            let detail = format_args!("{} opens beside {} on {symbol}", open.ticket, other.ticket);
            Invariant::OneEntry.require(are_apart, detail)?;
            Invariant::OneSide.require(open.side == other.side, detail)?;
            has_company = true;
        }
        self.note_if(has_company, Circumstance::TwoStrategiesOnASymbol);
        Ok(())
    }

    fn judge_terms(&self, open: &Position, mandate: &Mandate) -> Checked {
        let (plan, name, unlike) = (mandate.plan, mandate.name(), Invariant::EntryAsAsked);
        let is_same = (open.symbol, open.side) == (mandate.symbol, mandate.side)
            && open.stop.is_none_or(|stop| is_at(stop, plan.stop))
            && open.target.is_none_or(|target| plan.target.is_some_and(|at| is_at(target, at)));
        unlike.require(is_same, format_args!("{name} opened {open:?}"))?;
        let is_within = !matches!(plan.size, Some(Size::Lots(most)) if open.volume > most);
        unlike.require(is_within, format_args!("{name} opened {} lots", open.volume))?;
        let risk = self.account.worth(open, ahead(open.side, plan.stop, open.open_price));
        let detail = format_args!("{name} risks {risk:.2}, and may risk {:.2}", mandate.risk_max);
        unlike.require(risk <= mandate.risk_max * RISK_OVERRUN, detail)
    }

    fn judge_price(&self, open: &Position, mandate: &Mandate) -> Checked {
        let side = mandate.side;
        let is_met = match mandate.plan.level {
            None => true,
            Some(Level::Limit(limit)) => ahead(side, open.open_price, limit) >= Price::ZERO,
            // The price that stood as it was asked for counts too.
            Some(Level::Trigger(trigger)) => (self.account.market(open.symbol))
                .ticks_since(mandate.asked_at - CLOCK_STRAY - CLOCK_STRAY)
                .iter()
                .any(|tick| ahead(side, trigger, entry_price(tick, side)) >= Price::ZERO),
        };
        let (name, level) = (mandate.name(), mandate.plan.level);
        let detail = format_args!("{name} filled at {}, for {level:?}", open.open_price);
        Invariant::LevelsAreWaitedFor.require(is_met, detail)
    }
}
