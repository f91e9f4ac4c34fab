//! Filling orders and stops, with their costs and MT5's refusals.

use rickbrain_events::{
    Action, Deal, DealKind, DealReason, Event, Factor, Fill, IntentId, Lots, Money, Position,
    Price, Retcode, Side, Symbol, Tick, Ticket,
};

use crate::SimulatedBroker;
use crate::account::Market;

/// Equity as a share of margin, below which the server closes the worst position.
const STOP_OUT_LEVEL: Factor = Factor::HALF;

impl Market<'_> {
    fn check_volume(&self, volume: Lots) -> Result<(), Retcode> {
        let in_range = (self.spec.volume_min..=self.spec.volume_max).contains(&volume);
        let on_step = volume.floor_to(self.spec.volume_step) == volume;
        if in_range && on_step { Ok(()) } else { Err(Retcode::INVALID_VOLUME) }
    }

    fn check_stop(&self, stop: Price) -> Result<(), Retcode> {
        let distance = self.quote.bid - stop;
        let clear = distance.is_positive() && distance >= self.spec.stops_level;
        let on_tick = stop.is_positive() && stop.floor_to(self.spec.tick_size()) == stop;
        if clear && on_tick { Ok(()) } else { Err(Retcode::INVALID_STOPS) }
    }

    fn commission(&self, price: Price, volume: Lots) -> Money {
        -self.spec.commission(price, volume, self.lot_value).to_cents()
    }
}

impl SimulatedBroker {
    pub(crate) fn fill_queue(&mut self, is_priced: impl Fn(Symbol) -> bool) {
        let priced: Vec<_> = self.queue.extract_if(.., |order| is_priced(order.symbol)).collect();
        for order in priced {
            let (deal, stop) = match order.action {
                _ if !self.is_open(order.symbol) => (Err(Retcode::MARKET_CLOSED), None),
                Action::Buy { volume, stop, .. } => {
                    (self.buy(order.symbol, volume, stop, order.intent), Some(stop))
                }
                Action::Close { position, volume } => {
                    (self.close(position, volume, order.intent), None)
                }
                Action::MoveStop { .. } | Action::Cancel { .. } => (Err(Retcode::INVALID), None),
            };
            // As in MT5, the order's ticket comes just before its deal's.
            self.answer(&order, deal.map(|_| Ticket(self.next_ticket)));
            deal.into_iter().for_each(|deal| self.execute(deal, stop));
        }
    }

    fn buy(
        &self,
        symbol: Symbol,
        volume: Lots,
        stop: Price,
        magic: IntentId,
    ) -> Result<Deal, Retcode> {
        let market = self.market(symbol).ok_or(Retcode::PRICE_OFF)?;
        market.check_volume(volume)?;
        market.check_stop(stop)?;
        let price = market.quote.ask + market.spec.slippage;
        if market.spec.margin(price, volume, market.lot_value) > self.equity() - self.margin() {
            return Err(Retcode::NO_MONEY);
        }
        let (position, reason) = (Ticket(self.next_ticket), DealReason::Expert);
        let fill = Fill { symbol, position, side: Side::Long, magic, reason, volume, price };
        Ok(self.deal(DealKind::Entry(fill), market.commission(price, volume)))
    }

    fn close(&self, ticket: Ticket, volume: Lots, magic: IntentId) -> Result<Deal, Retcode> {
        let position = self.position(ticket)?;
        if volume > position.volume {
            return Err(Retcode::INVALID_CLOSE_VOLUME);
        }
        self.market(position.symbol).ok_or(Retcode::PRICE_OFF)?.check_volume(volume)?;
        self.sell(position, volume, magic, DealReason::Expert).ok_or(Retcode::PRICE_OFF)
    }

    fn sell(
        &self,
        open: &Position,
        volume: Lots,
        magic: IntentId,
        reason: DealReason,
    ) -> Option<Deal> {
        let market = self.market(open.symbol)?;
        let price = (market.quote.bid - market.spec.slippage).max(market.spec.tick_size());
        let (symbol, position, side) = (open.symbol, open.ticket, open.side);
        let fill = Fill { symbol, position, side, magic, reason, volume, price };
        Some(Deal {
            profit: Money::of(price - open.open_price, volume, market.lot_value).to_cents(),
            swap: open.swap.pro_rata(volume, open.volume).to_cents(),
            ..self.deal(DealKind::Exit(fill), market.commission(price, volume))
        })
    }

    fn deal(&self, kind: DealKind, commission: Money) -> Deal {
        let (login, ticket) = (self.account().login, Ticket(self.next_ticket + 1));
        let (profit, swap) = (Money::ZERO, Money::ZERO);
        Deal { login, ticket, time: self.now, kind, profit, commission, swap }
    }

    fn execute(&mut self, deal: Deal, stop: Option<Price>) {
        self.book(deal, stop);
        self.replies.push_back(Event::Deal(deal));
    }

    fn position(&self, ticket: Ticket) -> Result<&Position, Retcode> {
        self.positions.iter().find(|open| open.ticket == ticket).ok_or(Retcode::POSITION_CLOSED)
    }

    pub(crate) fn move_stop(&mut self, ticket: Ticket, stop: Price) -> Result<Ticket, Retcode> {
        let position = self.position(ticket)?;
        if position.stop == Some(stop) {
            return Err(Retcode::NO_CHANGES);
        }
        self.market(position.symbol).ok_or(Retcode::PRICE_OFF)?.check_stop(stop)?;
        self.set_stop(ticket, stop);
        Ok(ticket)
    }

    pub(crate) fn set_stop(&mut self, ticket: Ticket, stop: Price) {
        if let Some(open) = self.positions.iter_mut().find(|open| open.ticket == ticket) {
            open.stop = Some(stop);
        }
    }

    /// A stop fills at the price that triggers it, which after a gap lies well beyond.
    pub(crate) fn fire_stops(&mut self, tick: &Tick) {
        let is_hit = |open: &&Position| open.symbol == tick.symbol && open.stop >= Some(tick.bid);
        let hit: Vec<Position> = self.positions.iter().filter(is_hit).copied().collect();
        if !hit.is_empty() && self.is_open(tick.symbol) {
            hit.iter().for_each(|position| self.close_by_server(position, DealReason::StopLoss));
        }
    }

    pub(crate) fn stop_out(&mut self) {
        if self.equity() < self.margin() * STOP_OUT_LEVEL
            && let Some(worst) = self.worst_position()
        {
            self.close_by_server(&worst, DealReason::StopOut);
        }
    }

    pub(crate) fn close_by_server(&mut self, position: &Position, reason: DealReason) {
        if let Some(deal) = self.sell(position, position.volume, position.magic, reason) {
            self.execute(deal, None);
        }
    }
}
