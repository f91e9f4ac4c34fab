//! Our entries and exits, with all that the owner wants to know of each in one place.

use std::collections::BTreeMap;

use rickbrain_events::{
    DealKind, Event, ExitReason, Lots, Money, PositionOpened, Price, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Filled {
    pub position: PositionOpened,
    pub change: Change,
    /// At the broker. It is long past for what happened while the muscle was away.
    pub time: Timestamp,
    /// On the simulated broker.
    pub is_paper: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Opened,
    Grew,
    Reduced {
        volume: Lots,
        price: Price,
        profit: Money,
    },
    /// The profit is that of the whole position.
    Closed {
        volume: Lots,
        price: Price,
        profit: Money,
        reason: ExitReason,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Held {
    position: PositionOpened,
    /// What has been told as closed.
    gone: Lots,
    is_paper: bool,
}

/// It follows positions and not deals alone, since a first start reads the account's whole history.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Fills(BTreeMap<Ticket, Held>);

impl Fills {
    pub(crate) fn note(&mut self, event: &Event, at: Timestamp, is_paper: bool) -> Option<Filled> {
        let (held, change, time) = match event {
            Event::PositionOpened(opened) => {
                let held = Held { position: *opened, gone: Lots::ZERO, is_paper };
                self.0.insert(opened.position, held);
                (held, Change::Opened, opened.time)
            }
            Event::PositionGrew(grew) => {
                let held = self.0.get_mut(&grew.position)?;
                held.position.grow(grew);
                (*held, Change::Grew, at)
            }
            Event::Deal(deal) => {
                let DealKind::Exit(fill) = deal.kind else { return None };
                // The last part is told with the close. What is left of an adopted one is unknown.
                let held = self.0.get_mut(&fill.position).filter(|held| {
                    !held.position.adopted && held.gone + fill.volume < held.position.volume
                })?;
                held.gone += fill.volume;
                let (volume, price, profit) = (fill.volume, fill.price, deal.net());
                (*held, Change::Reduced { volume, price, profit }, deal.time)
            }
            Event::PositionClosed(closed) => {
                let held = self.0.remove(&closed.position)?;
                let change = Change::Closed {
                    volume: held.position.volume - held.gone,
                    price: closed.exit_price,
                    profit: closed.net_profit,
                    reason: closed.reason,
                };
                (held, change, closed.time)
            }
            Event::AccountLeft(_) => {
                self.0.clear();
                return None;
            }
            _ => return None,
        };
        Some(Filled { position: held.position, change, time, is_paper: held.is_paper })
    }
}
