//! After the faults: the system must find its way back alone, and then trade.

use rickbrain_events::{Command, Event, HaltKind, Record, Span, State, Strategy, Timestamp};
use rickbrain_muscle::Request;
use rickbrain_node::link::HostKind;

use super::{SIDES, World};
use crate::callers::{STRATEGIES, command, everybody};
use crate::market::COIN;
use crate::setting::Edit;
use crate::violation::Checked;
use crate::{Invariant, owner};

/// Enough for an order to be voided, credit to be believed, and a blackout to pass.
const PATIENCE: Span = Span::minutes(30);
const SIGNAL_PERIOD: Span = Span::seconds(20);

/// Refusals that the account's state calls for, whatever the hosts have been through.
const RIGHTFUL: [&str; 4] =
    ["below_minimum_lot", "best_day_cap", "unbounded_risk", "target_in_reach"];

pub(super) fn is_rightful_refusal(record: &Record) -> bool {
    let reason = match &record.event {
        Event::SignalRefused(refused) => &refused.reason,
        Event::InstructionRefused(refused) => &refused.reason,
        _ => return false,
    };
    RIGHTFUL.contains(&reason.code())
}

impl World<'_> {
    pub(super) fn calm(&mut self) -> Checked {
        self.tell("the faults stop");
        (self.faults, self.hazards) = Default::default();
        (self.network.cut_until, self.network.delay) = Default::default();
        self.setting.releases.get_or_insert_default();
        self.traders.calm_down();
        self.repair();
        for side in SIDES {
            let machine = self.machine_mut(side);
            (machine.skew, machine.full_until) = (Span::ZERO, Timestamp::EPOCH);
            if machine.edit != Edit::None || machine.failing.is_some() {
                self.edit(side, Edit::None)?;
            }
        }
        self.callers.config_hash = self.machine(HostKind::Muscle).config.hash();

        self.wait_for(Self::lack_of_order)?;
        self.requests.push(command(Command::Flatten));
        self.wait_for(|world| {
            owner::close_all(&mut world.account);
            let mut left = world
                .account
                .ours()
                .filter(|open| world.account.market(open.symbol).is_open(world.now));
            left.next().map(|_| "`flatten` left a position")
        })?;
        self.wait_for(Self::lack_of_order)?;
        self.requests.push(command(Command::Resume));
        self.requests.extend(everybody().map(Command::ResumeStrategy).map(command));
        self.wait_for_a_trade(false, |world| {
            let signal = world.callers.signal(STRATEGIES[0], COIN.symbol, State::Long);
            world.requests.push(Request::Signal(signal));
        })?;
        let period = self.setting.instruction_period;
        period.map_or(Ok(()), |_| self.wait_for_a_trade(true, Self::let_a_trader_buy))
    }

    fn wait_for_a_trade(&mut self, is_instructed: bool, ask: fn(&mut Self)) -> Checked {
        self.is_rightly_refused = false;
        let mut due = self.now;
        self.wait_for(|world| {
            owner::close_all(&mut world.account);
            if world.now >= due {
                due = world.now + SIGNAL_PERIOD;
                ask(world);
            }
            let has_opened = world.account.ours().any(|open| {
                open.symbol == COIN.symbol
                    && world.mandates.tag_of(open.magic).is_some() == is_instructed
            });
            (!has_opened && !world.is_rightly_refused && !world.is_halted_for_risk())
                .then_some("nothing opens")
        })
    }

    /// Whether such a halt had cause is another invariant's matter. A kill outlasts its day while a
    /// closed market keeps a position open.
    fn is_halted_for_risk(&self) -> bool {
        let host = self.machine(HostKind::Muscle).muscle();
        let is_shut_in = self
            .account
            .positions
            .iter()
            .any(|open| !self.account.market(open.symbol).is_open(self.now));
        host.map(|host| host.bridge()).is_some_and(|bridge| {
            bridge.halts().any(|kind| kind != HaltKind::Operator)
                || (is_shut_in && bridge.checkpoint().liquidating)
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
        // A stop cannot be moved while its market is closed.
        let stop = |symbol, stop: Option<_>| {
            stop.filter(|_| self.account.market(symbol).is_open(self.now))
        };
        let believed = bridge
            .open_trades()
            .map(|it| (it.opened.position, it.volume, stop(it.opened.symbol, Some(it.stop))));
        let mut believed: Vec<_> = believed.collect();
        believed.sort_unstable();
        let held = self
            .account
            .ours()
            .map(|open| (open.ticket, open.volume, stop(open.symbol, open.stop)));
        let balance = bridge.standing().map(|standing| standing.balance);
        let lacks = [
            (self.wound.is_some() || host.node().link().joined().is_none(), "the link is down"),
            (bridge.is_suspended(Strategy::BRAIN), "the brain is suspended"),
            (bridge.connection().is_none(), "the terminal is away"),
            (bridge.has_orders_in_flight() || self.terminal.has_overdue(), "an order is in doubt"),
            (self.owes_a_close(), "a close is not carried out"),
            (self.traders.is_calling(), "a trader has no answer"),
            (!held.eq(believed), "the book's positions are not the broker's"),
            (balance != Some(self.account.balance), "the book's balance is not the broker's"),
        ];
        lacks.into_iter().find(|(is_so, _)| *is_so).map(|(_, lack)| lack)
    }
}
