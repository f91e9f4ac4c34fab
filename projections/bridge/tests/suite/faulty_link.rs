//! Hours of lost, refused and late messages, after which the bridge must agree with the broker.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_events::*;

use crate::rig::{COIN, Fate, Rig, v};

const RUNS: u64 = 150;

/// Drops some replies, and puts some deals and results aside to be delivered late.
fn break_link(rig: &mut Rig, seed: u64, late: Rc<RefCell<Vec<Event>>>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let deals_lost = [0.1, 0.5, 0.97][seed as usize % 3];
    rig.tamper(move |reply| {
        let lost = if let Event::Deal(_) = reply { deals_lost } else { 0.2 };
        if !random.random_bool(lost) {
            return Some(reply);
        }
        if !matches!(reply, Event::BrokerSnapshot(_)) && random.random_bool(0.1) {
            late.borrow_mut().push(reply);
        }
        None
    });
}

fn suffer(seed: u64) -> Rig {
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    let mut rig = Rig::with("loss_cooldown_hours: 0\nphase: funded");
    let late = Rc::default();
    break_link(&mut rig, seed, Rc::clone(&late));
    let mut bid = 10_000;
    for _ in 0..200 {
        rig.wait(Span::seconds([1, 7, 60, 400][random.random_range(0..4)]));
        bid += random.random_range(-150..=160);
        rig.price(&bid.to_string());
        match random.random_range(0..40) {
            0..12 => drop(rig.try_buy(COIN)),
            12..18 => rig.close_bar(COIN, Price::new(bid, 0)),
            18..22 => late.take().into_iter().for_each(|reply| rig.tell(reply)),
            22..25 => rig.fates.push_back(Fate::Lost),
            25..28 => {
                let code = [10_004, 10_006, 10_012, 10_018, 10_024, 10_036];
                rig.fates.push_back(Fate::Answered(Retcode(code[random.random_range(0..6)])));
            }
            28 => rig.tell(Event::Signal(rig.signal(COIN, State::Flat))),
            29 => rig.start(),
            30 => rig.tell(Event::BrokerLost(BrokerLost { reason: v("cut") })),
            31 => rig.fills_at_once ^= true,
            32 => rig.command(Command::Flatten),
            33..37 => rig.command(Command::Resume),
            _ => {}
        }
        assert!(rig.held().len() <= 1, "seed {seed}: a second entry");
    }
    rig.mend();
    rig.fates.clear();
    rig.fills_at_once = true;
    rig.wait(Span::minutes(30));
    rig
}

#[test]
fn nothing_is_doubled_or_left_hanging() {
    let mut corrections = 0;
    for seed in 0..RUNS {
        let rig = suffer(seed);
        let (account, standing) = (rig.account(), rig.standing());
        let ours = rig.bridge().open_trades().map(|one| (one.volume, one.stop));
        assert_eq!(ours.collect::<Vec<_>>(), rig.held(), "seed {seed}");
        assert_eq!(
            (standing.balance, standing.equity),
            (account.balance, account.equity),
            "seed {seed}"
        );
        assert_eq!(standing.profit, account.balance - v("100000"), "seed {seed}");
        assert!(!rig.bridge().has_orders_in_flight(), "seed {seed}");
        assert_eq!(recorded!(rig, Breached), [], "seed {seed}");

        // A position's fills are its entry, at most one partial close, and the last.
        let mut fills = BTreeMap::<Ticket, BTreeMap<Ticket, Lots>>::new();
        for (_, event) in &rig.wire {
            if let Event::Deal(deal) = event {
                let fill = deal.fill().unwrap();
                fills.entry(fill.position).or_default().insert(deal.ticket, fill.volume);
            }
        }
        assert!(fills.values().all(|deals| deals.len() <= 3), "seed {seed}");
        let closed = recorded!(rig, PositionClosed);
        let misread = closed.iter().find(|one| one.reason == ExitReason::Manual);
        assert_eq!(misread, None, "seed {seed}");
        corrections += recorded!(rig, BookCorrected).len();
    }
    assert!(corrections > 0, "no run lost its deals for long enough");
}
