//! The figures that MetaTrader's Strategy Tester gives too, by its definitions. It counts deals,
//! where the rest of a summary counts positions.

use rickbrain_events::{Deal, DealKind, Factor, Money};
use serde::Serialize;

use crate::Drawdown;

/// What a deal did to the balance: its profit, swap and commission.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Booking {
    Entry(Money),
    /// Each is a trade, so a position that closes in two parts is two.
    Exit(Money),
    /// A fee or a correction, which is of no trade.
    Other(Money),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TesterFigures {
    pub closing_deals: usize,
    pub gross_profit: Money,
    /// Negative, as the tester shows it.
    pub gross_loss: Money,
    /// None without a loss.
    pub profit_factor: Option<f64>,
    pub expected_payoff: Option<Money>,
    /// The tester's "maximal" ones.
    pub balance_drawdown: Money,
    pub balance_drawdown_absolute: Money,
    pub balance_drawdown_relative: f64,
    pub equity_drawdown: Money,
    pub equity_drawdown_absolute: Money,
    pub equity_drawdown_relative: f64,
}

impl Booking {
    /// None for a deposit or a payout.
    pub(crate) fn of(deal: &Deal) -> Option<Self> {
        match deal.kind {
            DealKind::Entry(_) | DealKind::RolledIn(_) => Some(Self::Entry(deal.net())),
            DealKind::Exit(_) | DealKind::RolledOut(_) => Some(Self::Exit(deal.net())),
            DealKind::Adjustment => Some(Self::Other(deal.net())),
            DealKind::Transfer => None,
        }
    }
}

impl TesterFigures {
    pub fn of(deposit: Money, bookings: &[Booking], equity: Drawdown) -> Self {
        let (mut balance, mut falls) = (deposit, Drawdown::starting_at(deposit));
        let (mut gross_profit, mut gross_loss, mut closing_deals) = (Money::ZERO, Money::ZERO, 0);
        for &booking in bookings {
            let (Booking::Entry(net) | Booking::Exit(net) | Booking::Other(net)) = booking;
            balance += net;
            falls.reach(balance);
            closing_deals += usize::from(matches!(booking, Booking::Exit(_)));
            if !matches!(booking, Booking::Other(_)) {
                gross_profit += net.max(Money::ZERO);
                gross_loss += net.min(Money::ZERO);
            }
        }
        let each = |net: Money| net.over(Factor::new(closing_deals as i64, 0)).to_cents();
        Self {
            closing_deals,
            gross_profit,
            gross_loss,
            profit_factor: (gross_loss < Money::ZERO)
                .then(|| gross_profit.ratio(-gross_loss).to_f64()),
            expected_payoff: (closing_deals > 0).then(|| each(gross_profit + gross_loss)),
            balance_drawdown: falls.maximal,
            balance_drawdown_absolute: falls.absolute,
            balance_drawdown_relative: falls.relative,
            equity_drawdown: equity.maximal,
            equity_drawdown_absolute: equity.absolute,
            equity_drawdown_relative: equity.relative,
        }
    }
}
