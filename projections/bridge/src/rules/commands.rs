//! What an operator's command comes to. One that changes nothing needs no answer.

use rickbrain_events::{
    AccountLeft, Command, CommandObstacle, CommandRefused, Event, ExitReason, HaltKind, HaltLifted,
    Halted, LiftApproved, Lots,
};

use super::exits;
use crate::Bridge;

pub(super) fn obey(bridge: &Bridge, command: Command) -> Option<Event> {
    let kind = HaltKind::Operator;
    let halted = bridge.guard.halts.contains(&kind);
    let refused = |reason| Event::CommandRefused(CommandRefused { command, reason });
    match command {
        Command::Halt | Command::Flatten | Command::FlattenNow => {
            let equity = bridge.guard.equity;
            (!halted).then_some(Event::Halted(Halted {
                kind,
                equity,
                level: None,
                liquidate: false,
            }))
        }
        Command::Resume => halted.then_some(Event::HaltLifted(HaltLifted { kind })),
        Command::SwitchAccount => {
            Some(leave_account(bridge).map_or_else(refused, Event::AccountLeft))
        }
        Command::HaltStrategy(strategy) | Command::ResumeStrategy(strategy) => {
            (!bridge.strategies.contains_key(&strategy))
                .then(|| refused(CommandObstacle::NoSuchStrategy))
        }
        Command::Reload => None,
        Command::Close { position, .. } => Some(match bridge.trade(position) {
            Some(trade) => {
                exits::planned(trade, Some(Lots::ZERO), trade.stop, ExitReason::Operator)
            }
            None => refused(CommandObstacle::NoSuchPosition),
        }),
    }
}

pub(super) fn lift_overall_halt(bridge: &Bridge, lift: &LiftApproved) -> Option<Event> {
    bridge.guard.accepts(lift).then_some(Event::HaltLifted(HaltLifted { kind: HaltKind::Overall }))
}

/// Switching to the same login would be a way around an overall halt.
fn leave_account(bridge: &Bridge) -> Result<AccountLeft, CommandObstacle> {
    if !bridge.is_flat() {
        return Err(CommandObstacle::NotFlat);
    }
    let shown = bridge.book.snapshot.as_ref().map(|shown| &shown.account);
    let account =
        bridge.account().filter(|&ours| shown.is_some_and(|shown| shown != ours)).cloned();
    account.map(|account| AccountLeft { account }).ok_or(CommandObstacle::SameAccount)
}
