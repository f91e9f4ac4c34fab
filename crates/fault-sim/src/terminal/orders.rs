//! The terminal's handling of an order, and all that can go wrong with one at the broker.

use rickbrain_events::{
    Action, Factor, IntentId, Lots, Opening, OrderResult, Price, Retarget, Retcode, Symbol, Ticket,
    Timestamp,
};

use super::{Surroundings, Terminal, field};

use crate::account::ahead;
use crate::market::Market;
use crate::violation::Checked;
use crate::{Fault, Invariant};

const NOT_READY: Retcode = Retcode(9_001);
const DONE_IN_PART: Retcode = Retcode(10_010);
const PRICE_CHANGED: Retcode = Retcode(10_020);
/// As in the Expert Advisor: the price may have worsened by this share of the distance to the stop.
const ENTRY_SLIPPAGE: Factor = Factor::new(5, 2);

pub(super) struct Intent {
    pub(super) verb: String,
    pub(super) at: Timestamp,
    pub(super) retcode: Retcode,
    has_arrived: bool,
}

impl Intent {
    pub(super) fn void(at: Timestamp) -> Self {
        Self { verb: "VOID".into(), at, retcode: Retcode::INVALID_EXPIRATION, has_arrived: false }
    }
}

/// When an order on a position last met a fault.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trouble {
    pub(crate) at: Timestamp,
    pub(crate) timed_out_at: Timestamp,
}

#[derive(Clone, Copy)]
pub(super) struct Order {
    intent: IntentId,
    symbol: Symbol,
    action: Action,
    spread_max: Option<Price>,
}

/// 0 is none.
fn optional(fields: &[&str], index: usize) -> Checked<Option<Price>> {
    field(fields, index).map(|price: Price| price.is_positive().then_some(price))
}

fn opening(fields: &[&str]) -> Checked<Opening> {
    Ok(Opening {
        volume: field(fields, 5)?,
        price: field(fields, 6)?,
        stop: field(fields, 7)?,
        target: optional(fields, 9)?,
        limit: optional(fields, 10)?,
    })
}

impl Order {
    fn parse(fields: &[&str]) -> Checked<Self> {
        let ticket = || field(fields, 5).map(Ticket);
        let action = match field::<String>(fields, 4)?.as_str() {
            "BUY" => Action::Buy(opening(fields)?),
            "SELL" => Action::Sell(opening(fields)?),
            "CLOSE" => Action::Close { position: ticket()?, volume: field(fields, 6)? },
            "STOP" => Action::MoveStop {
                position: ticket()?,
                stop: field(fields, 6)?,
                target: match fields.get(7) {
                    Some(&"KEEP") => Retarget::Keep,
                    _ => optional(fields, 7)?.map_or(Retarget::Lift, Retarget::To),
                },
            },
            _ => Action::Cancel { order: ticket()? },
        };
        let spread_max = if action.opens() { optional(fields, 8)? } else { None };
        Ok(Self { intent: field(fields, 1)?, symbol: field(fields, 3)?, action, spread_max })
    }

    fn refused(self, retcode: Retcode) -> OrderResult {
        OrderResult { intent: self.intent, retcode, order: None }
    }

    pub(super) fn execute(self, around: &mut Surroundings<'_>) -> OrderResult {
        if self.has_missed_its_price(around.account.market(self.symbol)) {
            return self.refused(PRICE_CHANGED);
        }
        around.account.execute(self.intent, self.symbol, self.action)
    }

    fn has_missed_its_price(self, market: &Market) -> bool {
        self.action.opening().is_some_and(|(side, Opening { price, stop, limit, .. })| {
            let (now, spread) = (market.entry_price(side), market.quote.ask - market.quote.bid);
            ahead(side, price, now) > ahead(side, stop, price) * ENTRY_SLIPPAGE
                || limit.is_some_and(|limit| ahead(side, limit, now).is_positive())
                || self.spread_max.is_some_and(|most| spread > most)
        })
    }

    /// None if it has none.
    fn without_target(mut self) -> Option<Self> {
        let (Action::Buy(opening) | Action::Sell(opening)) = &mut self.action else { return None };
        opening.target.take().map(|_| self)
    }

    /// None if there is nothing to halve.
    fn halved(mut self) -> Option<Self> {
        let (Action::Buy(Opening { volume, .. })
        | Action::Sell(Opening { volume, .. })
        | Action::Close { volume, .. }) = &mut self.action
        else {
            return None;
        };
        *volume = (*volume * Factor::HALF).floor_to(Lots::new(1, 2));
        volume.is_positive().then_some(self)
    }
}

impl Terminal {
    pub(super) fn take_order(&mut self, fields: &[&str], around: &mut Surroundings<'_>) -> Checked {
        let order = Order::parse(fields)?;
        let is_synced = self.session.as_ref().is_some_and(|session| session.is_synced);
        let hazard = around.dice.pick(around.hazards).filter(|_| around.dice.chance(0.35));
        let result = match self.intents.get(&order.intent) {
            Some(known) if known.has_arrived => {
                return Err(
                    Invariant::IntentOnce.broken(format_args!("{} came again", order.intent))
                );
            }
            Some(void) => order.refused(void.retcode),
            None if around.local_time.millis() > field(fields, 2)? => {
                order.refused(Retcode::INVALID_EXPIRATION)
            }
            None if around.now < self.online_at || (order.action.opens() && !is_synced) => {
                order.refused(NOT_READY)
            }
            None => self.send_to_broker(order, hazard, around),
        };
        if let Some((position, hazard)) = order.action.position().zip(hazard) {
            let trouble = self.troubles.entry(position).or_default();
            trouble.at = around.now;
            if hazard == Fault::Timeout {
                trouble.timed_out_at = around.now;
            }
        }
        let (verb, retcode) = (fields[4].to_owned(), result.retcode);
        self.intents
            .insert(order.intent, Intent { verb, at: around.now, retcode, has_arrived: true });

        let (now, later) = (around.now, around.now + around.dice.seconds(1..90));
        let leaves: &[Timestamp] = match hazard {
            Some(Fault::LostReply) => &[],
            Some(Fault::LateReply) => &[later],
            Some(Fault::RepeatedReply) => &[now, later],
            _ => &[now],
        };
        around.befallen.extend(hazard.filter(|_| leaves != [now]));
        let ticket = result.order.map_or(0, |ticket| ticket.0);
        let line = format!("RESULT {} {} {ticket} 0 0 0", order.intent, retcode.0);
        if let Some(session) = &mut self.session {
            session.outgoing.extend(leaves.iter().map(|&at| (at, line.clone())));
        }
        Ok(())
    }

    fn send_to_broker(
        &mut self,
        order: Order,
        hazard: Option<Fault>,
        around: &mut Surroundings<'_>,
    ) -> OrderResult {
        let result = match (hazard, order.halved()) {
            (Some(Fault::Timeout), _) => {
                let due = around.now + around.dice.seconds(0..60);
                self.overdue.extend(around.dice.chance(0.7).then_some((due, order)));
                order.refused(Retcode::TIMEOUT)
            }
            (Some(Fault::Requote), Some(_)) => order.refused(Retcode::REQUOTE),
            // A dealer who takes his time often requotes.
            (Some(Fault::LateReply), _) if order.action.opens() && around.dice.chance(0.6) => {
                return order.refused(Retcode::REQUOTE);
            }
            (Some(Fault::PartialFill), Some(half)) => match half.execute(around) {
                done if done.retcode == Retcode::DONE => {
                    OrderResult { retcode: DONE_IN_PART, ..done }
                }
                refused => return refused,
            },
            (Some(Fault::DroppedTarget), _) => match order.without_target() {
                Some(bare) => bare.execute(around),
                None => return order.execute(around),
            },
            _ => return order.execute(around),
        };
        around.befallen.extend(hazard);
        result
    }
}
