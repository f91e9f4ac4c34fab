//! After the faults: the system must find its way back alone, and then trade.

use rickbrain_events::{Command, Money, Span, State, Strategy, Timestamp};
use rickbrain_node::link::HostKind;

use super::{SIDES, World};
use crate::Invariant;
use crate::callers::command;
use crate::violation::Checked;

/// A clock that was ten minutes ahead must be caught up with, and then an order voided.
const PATIENCE: Span = Span::minutes(45);
/// An account that has come closer to a floor than this may be halted with good reason.
const ROOM_TO_TRADE: Money = Money::new(1_100, 0);
const SIGNAL_PERIOD: Span = Span::seconds(20);

impl World<'_> {
    pub(super) fn calm(&mut self) -> Checked {
        self.tell("the faults stop");
        (self.faults, self.hazards) = Default::default();
        (self.network.cut_until, self.network.delay) = Default::default();
        self.repair();
        for side in SIDES {
            let (hash, config) = (self.configs[0].hash(), self.configs[0].clone());
            let machine = self.machine_mut(side);
            (machine.skew, machine.full_until) = (Span::ZERO, Timestamp::EPOCH);
            if std::mem::replace(&mut machine.config, config).hash() != hash
                || machine.failing.is_some()
            {
                self.stop(side, false, 1..5);
            }
        }
        self.wait_for(Self::lack_of_order)?;
        self.account.close_the_owners(self.now);
        self.requests.push(command(Command::Flatten));
        self.wait_for(|world| world.account.ours().next().map(|_| "`flatten` left a position"))?;
        self.wait_for(Self::lack_of_order)?;
        self.requests.push(command(Command::Resume));
        let mut signal_due = self.now;
        self.wait_for(|world| {
            if world.now >= signal_due {
                signal_due = world.now + SIGNAL_PERIOD;
                world.requests.push(world.callers.signal(State::Long, world.configs[0].hash()));
            }
            (world.account.ours().next().is_none() && world.account.least_room > ROOM_TO_TRADE)
                .then_some("nothing opens")
        })
    }

    /// Steps on until `lack` finds nothing wanting.
    fn wait_for(&mut self, mut lack: impl FnMut(&mut Self) -> Option<&'static str>) -> Checked {
        let deadline = self.now + PATIENCE;
        loop {
            self.step()?;
            let Some(lacking) = lack(self) else { return Ok(()) };
            Invariant::TradingResumes.require(self.now < deadline, lacking)?;
        }
    }

    fn lack_of_order(&mut self) -> Option<&'static str> {
        let Some(host) = self.machine(HostKind::Muscle).muscle() else {
            return Some("the muscle is down");
        };
        let bridge = host.bridge();
        let believed =
            bridge.open_trades().map(|it| (it.opened.position, it.volume, Some(it.stop)));
        let held = self.account.ours().map(|open| (open.ticket, open.volume, open.stop));
        let balance = bridge.standing().map(|standing| standing.balance);
        let lacks = [
            (self.wound.is_some() || host.node().link().joined().is_none(), "the link is down"),
            (bridge.is_suspended(Strategy::BRAIN), "the brain is suspended"),
            (bridge.connection().is_none(), "the terminal is away"),
            (bridge.has_orders_in_flight() || self.terminal.has_overdue(), "an order is in doubt"),
            (!believed.eq(held), "the book's positions are not the broker's"),
            (balance != Some(self.account.balance), "the book's balance is not the broker's"),
        ];
        lacks.into_iter().find(|(is_so, _)| *is_so).map(|(_, lack)| lack)
    }
}
