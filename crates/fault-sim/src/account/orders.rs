//! What the broker makes of an order, and of a price that reaches a stop or a target.

use rickbrain_events::{
    Action, IntentId, Opening, OrderResult, Position, Price, Retcode, Side, Symbol, Ticket,
};

use super::{Account, code};
use crate::Circumstance;

const FROZEN: Retcode = Retcode(10_029);

/// What an order of the Expert Advisor's did.
#[derive(Clone, Copy)]
pub(crate) enum Deed {
    Opened(Position),
    /// With the volume that is left.
    Closed(Position),
    Modified {
        was: Position,
        is: Position,
    },
}

/// How far `price` lies on the winning side of `from`. The product's own helpers are under test.
pub(crate) fn ahead(side: Side, from: Price, price: Price) -> Price {
    if side == Side::Long { price - from } else { from - price }
}

impl Account {
    /// An order of the Expert Advisor's, or of the owner's under a small magic number.
    pub(crate) fn execute(
        &mut self,
        intent: IntentId,
        symbol: Symbol,
        action: Action,
    ) -> OrderResult {
        let order = Ticket(self.next_ticket);
        let done = self.carry_out(intent, symbol, action);
        self.deeds.extend(done.ok().filter(|_| intent.looks_ours()));
        let retcode = done.err().unwrap_or(Retcode::DONE);
        OrderResult { intent, retcode, order: done.is_ok().then_some(order) }
    }

    fn carry_out(
        &mut self,
        intent: IntentId,
        symbol: Symbol,
        action: Action,
    ) -> Result<Deed, Retcode> {
        if !self.market(symbol).is_open(self.now) {
            return Err(Retcode::MARKET_CLOSED);
        }
        match action {
            Action::Buy(opening) => self.enter(intent, symbol, Side::Long, opening),
            Action::Sell(opening) => self.enter(intent, symbol, Side::Short, opening),
            Action::Close { position, volume } => {
                let open = self.positions[self.unfrozen(position)?];
                let reason = if intent.looks_ours() { code::BY_EXPERT } else { code::BY_HAND };
                self.close(open, volume, self.exit_price(&open), intent, reason);
                Ok(Deed::Closed(Position { volume: open.volume - volume.min(open.volume), ..open }))
            }
            Action::MoveStop { position, stop, target } => {
                let index = self.unfrozen(position)?;
                let was = self.positions[index];
                let is =
                    Position { stop: Some(stop), target: target.applied_to(was.target), ..was };
                if is == was {
                    return Err(Retcode::NO_CHANGES);
                }
                // The level that is to stay is checked as well.
                self.check_levels(symbol, is.side, is.stop, is.target)?;
                (self.positions[index], self.revision) = (is, self.revision + 1);
                Ok(Deed::Modified { was, is })
            }
            Action::Cancel { .. } => Err(Retcode::INVALID),
        }
    }

    fn enter(
        &mut self,
        intent: IntentId,
        symbol: Symbol,
        side: Side,
        Opening { volume, stop, target, .. }: Opening,
    ) -> Result<Deed, Retcode> {
        let stop = Some(stop).filter(|stop| stop.is_positive());
        self.check_levels(symbol, side, stop, target)?;
        Ok(Deed::Opened(self.open(symbol, side, volume, [stop, target], intent)))
    }

    /// From the price to the nearer of the two levels. Negative once one is passed.
    pub(crate) fn room(
        &self,
        symbol: Symbol,
        side: Side,
        stop: Option<Price>,
        target: Option<Price>,
    ) -> Price {
        let price = self.market(symbol).exit_price(side);
        let rooms =
            [stop.map(|at| ahead(side, at, price)), target.map(|at| ahead(side, price, at))];
        rooms.into_iter().flatten().min().unwrap_or(Price::MAX)
    }

    fn check_levels(
        &self,
        symbol: Symbol,
        side: Side,
        stop: Option<Price>,
        target: Option<Price>,
    ) -> Result<(), Retcode> {
        let room = self.room(symbol, side, stop, target);
        let is_taken = room.is_positive() && room >= self.market(symbol).stops_level;
        if is_taken { Ok(()) } else { Err(Retcode::INVALID_STOPS) }
    }

    /// A position that is about to be closed by a level of its own cannot be touched.
    fn unfrozen(&self, ticket: Ticket) -> Result<usize, Retcode> {
        let index = self.positions.iter().position(|open| open.ticket == ticket);
        let index = index.ok_or(Retcode::POSITION_CLOSED)?;
        let Position { symbol, side, stop, target, .. } = self.positions[index];
        let is_frozen = self.room(symbol, side, stop, target) < self.market(symbol).freeze_level;
        if is_frozen { Err(FROZEN) } else { Ok(index) }
    }

    pub(super) fn fire_levels(&mut self, symbol: Symbol, is_gap: bool) {
        let is_hit = |open: &&Position| {
            open.symbol == symbol
                && !self.room(symbol, open.side, open.stop, open.target).is_positive()
        };
        for open in self.positions.iter().filter(is_hit).copied().collect::<Vec<_>>() {
            let price = self.exit_price(&open);
            let past_stop = open.stop.map(|stop| ahead(open.side, price, stop));
            if let Some(past) = past_stop.filter(|&past| past >= Price::ZERO) {
                self.is_excused |= is_gap;
                self.slippage += self.worth(&open, past);
                self.close(open, open.volume, price, open.magic, code::BY_STOP);
            } else {
                let price = open.target.filter(|_| self.fills_targets_at_level).unwrap_or(price);
                self.happened.extend(open.magic.looks_ours().then_some(Circumstance::TargetHit));
                self.close(open, open.volume, price, open.magic, code::BY_TARGET);
            }
        }
    }
}
