//! Filling orders and stops, with their costs and MT5's refusals.

use rickbrain_events::{
    Action, Deal, DealKind, DealReason, Event, Factor, Fill, IntentId, Lots, Money, Opening,
    OrderRequested, Position, Price, Retarget, Retcode, Side, Tick, Ticket,
};

use crate::account::Priced;
use crate::{Path, SimulatedBroker};

/// Equity as a share of margin, below which the server closes the worst position.
const STOP_OUT_LEVEL: Factor = Factor::HALF;

impl Priced<'_> {
    fn check_volume(&self, volume: Lots) -> Result<(), Retcode> {
        let in_range =
            (self.valuation.spec.volume_min..=self.valuation.spec.volume_max).contains(&volume);
        let on_step = volume.floor_to(self.valuation.spec.volume_step) == volume;
        if in_range && on_step { Ok(()) } else { Err(Retcode::INVALID_VOLUME) }
    }

    /// A stop lies behind the price at which the position would close, and a target ahead of it.
    fn check_levels(
        &self,
        side: Side,
        stop: Option<Price>,
        target: Option<Price>,
    ) -> Result<(), Retcode> {
        let (spec, price) = (self.valuation.spec, side.exit_price(&self.quote));
        let fits = |level: Price, distance: Price| {
            let on_tick = level.is_positive() && level.floor_to(spec.tick_size()) == level;
            on_tick && distance.is_positive() && distance >= spec.stops_level
        };
        let both_fit = stop.is_none_or(|stop| fits(stop, side.gain(stop, price)))
            && target.is_none_or(|target| fits(target, side.gain(price, target)));
        if both_fit { Ok(()) } else { Err(Retcode::INVALID_STOPS) }
    }

    /// The price at which a deal that buys, or one that sells, is done.
    fn slipped(&self, direction: Side) -> Price {
        let (spec, quoted) = (self.valuation.spec, direction.entry_price(&self.quote));
        (quoted + direction.signed(spec.slippage_at(quoted))).max(spec.tick_size())
    }

    fn commission(&self, price: Price, volume: Lots) -> Money {
        -self.valuation.commission(price, volume).to_cents()
    }
}

impl SimulatedBroker {
    pub(crate) fn fill_queue(&mut self, fills: impl Fn(&Tick) -> bool) {
        let is_due = |order: &mut OrderRequested| self.quotes.get(order.symbol).is_some_and(&fills);
        let due: Vec<_> = self.queue.extract_if(.., is_due).collect();
        for order in due {
            let deal = match order.action {
                _ if !self.is_open(order.symbol) => Err(Retcode::MARKET_CLOSED),
                Action::Buy(opening) => self.open(&order, Side::Long, opening),
                Action::Sell(opening) => self.open(&order, Side::Short, opening),
                Action::Close { position, volume } => self.close(position, volume, order.intent),
                Action::MoveStop { .. } | Action::Cancel { .. } => Err(Retcode::INVALID),
            };
            let opening = order.action.opening().map(|(_, opening)| opening);
            // As in MT5, the order's ticket comes just before its deal's.
            self.answer(&order, deal.map(|_| Ticket(self.next_ticket)));
            deal.into_iter().for_each(|deal| self.execute(deal, opening));
        }
    }

    fn open(&self, order: &OrderRequested, side: Side, opening: Opening) -> Result<Deal, Retcode> {
        let (symbol, magic, volume) = (order.symbol, order.intent, opening.volume);
        let priced = self.priced(symbol).ok_or(Retcode::PRICE_OFF)?;
        priced.check_volume(volume)?;
        if opening.limit.is_some_and(|limit| side.is_beyond(side.entry_price(&priced.quote), limit))
        {
            return Err(Retcode::PRICE_CHANGED);
        }
        priced.check_levels(side, Some(opening.stop), opening.target)?;
        let price = priced.slipped(side);
        if priced.valuation.margin(price, volume) > self.equity() - self.margin() {
            return Err(Retcode::NO_MONEY);
        }
        let (position, reason) = (Ticket(self.next_ticket), DealReason::Expert);
        let fill = Fill { symbol, position, side, magic, reason, volume, price };
        Ok(self.deal(DealKind::Entry(fill), priced.commission(price, volume)))
    }

    fn close(&self, ticket: Ticket, volume: Lots, magic: IntentId) -> Result<Deal, Retcode> {
        let position = self.position(ticket)?;
        if volume > position.volume {
            return Err(Retcode::INVALID_CLOSE_VOLUME);
        }
        self.priced(position.symbol).ok_or(Retcode::PRICE_OFF)?.check_volume(volume)?;
        self.exit(position, volume, magic, DealReason::Expert).ok_or(Retcode::PRICE_OFF)
    }

    fn exit(
        &self,
        open: &Position,
        volume: Lots,
        magic: IntentId,
        reason: DealReason,
    ) -> Option<Deal> {
        let priced = self.priced(open.symbol)?;
        let price = priced.slipped(open.side.opposite());
        let (symbol, position, side) = (open.symbol, open.ticket, open.side);
        let fill = Fill { symbol, position, side, magic, reason, volume, price };
        Some(Deal {
            profit: priced.valuation.profit(side, open.open_price, price, volume),
            swap: open.swap.pro_rata(volume, open.volume).to_cents(),
            ..self.deal(DealKind::Exit(fill), priced.commission(price, volume))
        })
    }

    fn deal(&self, kind: DealKind, commission: Money) -> Deal {
        let (login, ticket) = (self.account().login, Ticket(self.next_ticket + 1));
        let (profit, swap) = (Money::ZERO, Money::ZERO);
        Deal { login, ticket, time: self.now, kind, profit, commission, swap }
    }

    fn execute(&mut self, deal: Deal, opening: Option<Opening>) {
        self.book(deal, opening);
        self.replies.push_back(Event::Deal(deal));
    }

    fn position(&self, ticket: Ticket) -> Result<&Position, Retcode> {
        self.positions.iter().find(|open| open.ticket == ticket).ok_or(Retcode::POSITION_CLOSED)
    }

    pub(crate) fn move_levels(
        &mut self,
        ticket: Ticket,
        stop: Price,
        target: Retarget,
    ) -> Result<Ticket, Retcode> {
        let position = self.position(ticket)?;
        let wanted = target.applied_to(position.target);
        if (position.stop, position.target) == (Some(stop), wanted) {
            return Err(Retcode::NO_CHANGES);
        }
        let priced = self.priced(position.symbol).ok_or(Retcode::PRICE_OFF)?;
        let new_stop = Some(stop).filter(|_| position.stop != Some(stop));
        priced.check_levels(
            position.side,
            new_stop,
            wanted.filter(|_| position.target != wanted),
        )?;
        self.set_levels(ticket, stop, target);
        Ok(ticket)
    }

    pub(crate) fn set_levels(&mut self, ticket: Ticket, stop: Price, target: Retarget) {
        if let Some(open) = self.positions.iter_mut().find(|open| open.ticket == ticket) {
            (open.stop, open.target) = (Some(stop), target.applied_to(open.target));
        }
    }

    /// A stop or a target fills at the price that reaches it, which after a gap lies well beyond.
    #[inline(never)]
    pub(crate) fn fire_levels(&mut self, tick: &Tick, path: Option<Path>) {
        let hit = |open: &Position| {
            let (side, price) = (open.side, open.side.exit_price(tick));
            if open.stop.is_some_and(|stop| !side.is_beyond(price, stop)) {
                return Some((*open, DealReason::StopLoss));
            }
            let target = open.target.filter(|&target| !side.is_beyond(target, price))?;
            let is_in_doubt = path.is_some_and(|Path { moves_from, close }| {
                open.opened_at >= moves_from && side.is_beyond(target, close + price - tick.bid)
            });
            (!is_in_doubt).then_some((*open, DealReason::TakeProfit))
        };
        let held = self.positions.iter().filter(|open| open.symbol == tick.symbol);
        let hit: Vec<_> = held.filter_map(hit).collect();
        if !hit.is_empty() && self.is_open(tick.symbol) {
            hit.iter().for_each(|(position, reason)| self.close_by_server(position, *reason));
        }
    }

    #[inline]
    pub(crate) fn stop_out(&mut self) {
        if !self.marks.are_current {
            self.mark_all();
        }
        let (least_equity, most_margin) =
            (self.balance + self.marks.least_floating, self.marks.most_margin);
        debug_assert!(least_equity <= self.equity() && most_margin >= self.margin());
        if least_equity < most_margin
            && self.equity() < self.margin() * STOP_OUT_LEVEL
            && let Some(worst) = self.worst_position()
        {
            self.close_by_server(&worst, DealReason::StopOut);
        }
    }

    pub(crate) fn close_by_server(&mut self, position: &Position, reason: DealReason) {
        if let Some(deal) = self.exit(position, position.volume, position.magic, reason) {
            self.execute(deal, None);
        }
    }
}
