//! The bridge's own invariants. Each is broken by a record that no sound build would have written.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, TOKEN, v};

/// Starts again on a log in which one record of an entry is changed or, if `change` says so, doubled.
fn failure_after(change: impl Fn(&mut Event) -> bool) -> Vec<Doubt> {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy();
    rig.release();
    assert_eq!(rig.bridge().doubts().count(), 0);
    let mut log = Vec::new();
    for mut record in std::mem::take(&mut rig.log) {
        let is_doubled = change(&mut record.event);
        log.extend(std::iter::repeat_n(record, 1 + usize::from(is_doubled)));
    }
    rig.log = log;
    rig.tamper(|reply| (!matches!(reply, Event::IntentVoided(_))).then_some(reply));
    rig.start();
    assert!(rig.alerts().contains(&"in_doubt"));
    assert_eq!(rig.refusal_of(TOKEN), "in_doubt");
    let doubts = rig.bridge().doubts().collect();
    rig.command(Command::Flatten);
    assert_eq!(rig.held(), []);
    doubts
}

#[test]
fn a_position_larger_than_was_approved() {
    let shrink = |event: &mut Event| {
        if let Event::RiskApproved(approved) = event {
            approved.volume = v("1");
        }
        false
    };
    assert_eq!(failure_after(shrink), [Doubt::SelfCheckFailed(SelfCheck::SizeAsApproved)]);
}

#[test]
fn an_order_that_belongs_to_no_entry() {
    let double = |event: &mut Event| matches!(event, Event::OrderRequested(order) if matches!(order.action, Action::Buy { .. }));
    assert_eq!(failure_after(double), [Doubt::SelfCheckFailed(SelfCheck::EntryHasOrder)]);
}

#[test]
fn a_trade_that_the_book_does_not_have() {
    let mut rig = Rig::with("");
    rig.buy();
    let opened =
        PositionOpened { position: Ticket(5), symbol: TOKEN, adopted: true, ..rig.trade().opened };
    rig.tell(Event::PositionOpened(opened));
    assert!(rig.bridge().doubts().eq([Doubt::SelfCheckFailed(SelfCheck::TradeIsGuarded)]));
}

#[test]
fn an_entry_beyond_its_headroom_or_beside_another() {
    for (symbol, risk, check) in
        [(TOKEN, "9000", SelfCheck::RiskWithinHeadroom), (COIN, "1", SelfCheck::OneEntry)]
    {
        let mut rig = Rig::with("");
        rig.buy();
        rig.offer(rig.signal(symbol, State::Long));
        rig.fates.push_back(crate::rig::Fate::Lost);
        rig.tell(Event::RiskApproved(Box::new(RiskApproved {
            symbol,
            risk: v(risk),
            ..rig.approval()
        })));
        assert!(rig.bridge().doubts().eq([Doubt::SelfCheckFailed(check)]));
        // It lasts, though its cause has passed, until a start finds all well.
        rig.wait(Span::minutes(10));
        assert_eq!(rig.bridge().doubts().count(), 1);
        rig.start();
        assert_eq!(rig.bridge().doubts().count(), 0);
    }
}
