//! What the account is worth now, and would be with every stop hit.

use rickbrain_events::{Money, Price, Refusal, RiskApproved};

use crate::Bridge;
use crate::state::book::Holding;
use crate::state::trades::{Entry, EntryStage};

impl Bridge {
    pub(super) fn revalue(&mut self) {
        let equity = self.computed_equity() - self.book.shortfall;
        self.guard.equity = equity;
        self.guard.lowest_equity =
            Some(self.guard.lowest_equity.map_or(equity, |low| low.min(equity)));
    }

    pub(super) fn computed_equity(&self) -> Money {
        self.book.balance + self.book.open_holdings().map(|open| self.floating(open)).sum()
    }

    /// With swap. A symbol that we cannot price keeps the broker's last figure.
    pub(crate) fn floating(&self, holding: &Holding) -> Money {
        // History after downtime shows positions that its next deal closes, at other prices.
        let unseen = holding.listed.is_none() && self.trade(holding.ticket).is_none();
        if unseen && self.book.connection().is_none() {
            return Money::ZERO;
        }
        let Ok(terms) = self.terms(holding.symbol) else {
            return holding.swap + holding.listed.map_or(Money::ZERO, |listed| listed.profit);
        };
        let mut exit = holding.side.exit_price(&terms.quote);
        // Out of our sight, a stop has most likely done its work; the deal will tell.
        if self.book.connection().is_none() || holding.closable() < holding.volume() {
            let is_passed = |&stop: &Price| holding.gain_at(stop) > holding.gain_at(exit);
            exit = holding.stop.filter(is_passed).unwrap_or(exit);
        }
        terms.valuation.profit(holding.side, holding.open_price, exit, holding.volume())
            + holding.swap
    }

    /// How far equity would fall from here if every stop were hit, entries in flight included.
    pub(crate) fn open_risk(&self) -> Result<Money, Refusal> {
        let mut risk: Money = self.reserved_entries().map(|entry| entry.risk).sum();
        for holding in self.book.open_holdings() {
            let (Some(stop), Ok(terms)) = (holding.stop, self.terms(holding.symbol)) else {
                return Err(Refusal::UnboundedRisk(holding.ticket));
            };
            let at_stop =
                terms.valuation.amount(holding.gain_at(stop), holding.volume()) + holding.swap;
            let fall = (self.floating(holding) - at_stop).max(Money::ZERO);
            risk += fall + terms.valuation.commission(stop, holding.volume());
        }
        Ok(risk)
    }

    pub(crate) fn margin_in_use(&self) -> Money {
        let held = self.book.open_holdings().map(|one| (one.symbol, one.open_price, one.volume()));
        let reserved = self.reserved_entries().map(|entry| (entry.symbol, entry.ask, entry.volume));
        let margin = |(symbol, price, volume)| {
            self.terms(symbol).ok().map(|terms| terms.valuation.margin(price, volume))
        };
        held.chain(reserved).filter_map(margin).sum()
    }

    /// Equity after closing everything now, allowing one more spread for slippage.
    pub(crate) fn equity_if_closed(&self) -> Money {
        let cost = |holding: &Holding| {
            let (terms, volume) = (self.terms(holding.symbol).ok()?, holding.volume());
            let spread = terms.quote.ask - terms.quote.bid;
            Some(
                terms.valuation.commission(terms.quote.bid, volume)
                    + terms.valuation.amount(spread, volume),
            )
        };
        self.guard.equity - self.book.open_holdings().filter_map(cost).sum()
    }

    /// Entries that may yet become positions without passing the checks again.
    pub(crate) fn reserved_entries(&self) -> impl Iterator<Item = &RiskApproved> {
        let in_flight =
            |entry: &&Entry| matches!(entry.stage, EntryStage::Approved | EntryStage::Sent(_));
        self.trades.entries.iter().filter(in_flight).map(|entry| &entry.approved)
    }
}
