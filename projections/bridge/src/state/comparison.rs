//! Our equity held against the broker's, at each snapshot that the deals explain.

use rickbrain_events::{BrokerSnapshot, Doubt, Money, Span, Timestamp};
use serde::{Deserialize, Serialize};

/// Equity that no position explains is taken for credit, or for a charge, after this long.
const SURPLUS_PATIENCE: Span = Span::minutes(5);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// How far the broker's equity fell short of ours. Kept as a difference, it stays right as
    /// prices move on.
    pub(crate) shortfall: Money,
    pub(crate) dispute: Option<Dispute>,
    /// What the broker's equity is known to hold beyond its balance and its positions.
    surplus: Money,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Dispute {
    pub(crate) doubt: Doubt,
    /// The broker was asked again, so it was no race between a tick and a snapshot.
    pub(crate) is_confirmed: bool,
    since: Timestamp,
}

fn surplus(snapshot: &BrokerSnapshot) -> Money {
    let open: Money = snapshot.positions.iter().map(|open| open.profit + open.swap).sum();
    snapshot.equity - snapshot.balance - open
}

/// Credit is the broker's money, and no firm's floor counts it.
pub(crate) fn without_credit(snapshot: &BrokerSnapshot) -> Money {
    snapshot.equity - surplus(snapshot).max(Money::ZERO)
}

impl Comparison {
    pub(crate) fn accepting(snapshot: &BrokerSnapshot) -> Self {
        Self { surplus: surplus(snapshot), ..Self::default() }
    }

    /// `by_quotes` is our equity, and `believed` the same with the broker's figure for each position
    /// on which the two are far apart.
    pub(crate) fn take(
        &mut self,
        snapshot: &BrokerSnapshot,
        (by_quotes, believed): (Money, Money),
        tolerance: Money,
        now: Timestamp,
    ) {
        let (found, since) = (surplus(snapshot), self.dispute.map_or(now, |known| known.since));
        let has_shrunk =
            found.clamp(self.surplus.min(Money::ZERO), self.surplus.max(Money::ZERO)) == found;
        if has_shrunk || now - since >= SURPLUS_PATIENCE {
            self.surplus = found;
        }
        let differs = by_quotes != believed || (found - self.surplus).abs() > tolerance;
        let doubt = Doubt::EquityDiffers {
            ours: by_quotes,
            brokers: snapshot.equity - self.surplus.max(Money::ZERO),
        };
        self.dispute = differs.then_some(Dispute { doubt, is_confirmed: since < now, since });
        self.shortfall = (believed - without_credit(snapshot)).max(Money::ZERO);
    }
}
