//! A paper account is the simulated broker rebuilt from the log, wherever the log ends.

use rickbrain_events::*;
use rickbrain_sim_broker::SimulatedBroker;

use crate::rig::{BTC, COIN, GOLD, Rig, v};

fn restored(rig: &Rig, log: &[Record]) -> SimulatedBroker {
    let mut broker = SimulatedBroker::new(rig.config.clone());
    log.iter().for_each(|record| broker.restore(record).unwrap());
    broker
}

/// All that a broker will say of its history, of every intent, and of one more order.
fn testimony(rig: &Rig, mut broker: SimulatedBroker) -> Vec<Event> {
    let orders = recorded!(rig, OrderRequested);
    let in_doubt = orders.iter().map(|order| order.intent).collect();
    broker.query(rig.now, &BrokerQueried { deals_since: Timestamp::EPOCH, in_doubt });
    let action = Action::Buy(Opening {
        volume: v("1"),
        price: v("10000"),
        stop: v("1"),
        target: None,
        limit: None,
    });
    let (intent, market_time, expires) = (IntentId::from_magic(1), rig.now, rig.now);
    let next =
        OrderRequested { intent, symbol: COIN, action, market_time, expires, opened_by: None };
    broker.request(rig.now, &next);
    broker.fill_at_standing_quotes(&|quote| quote.time >= Timestamp::EPOCH);
    std::iter::from_fn(|| broker.next_reply()).collect()
}

/// Entries, a partial close, moved stops, swap with its triple night and a stop that fires.
fn eventful_days(mut after_each_step: impl FnMut(&Rig)) -> Rig {
    let mut rig = Rig::with("reconcile_minutes: 1440");
    rig.mode = Mode::Backtest;
    rig.start();
    rig.warm(BTC, "100000", "600", "1200");
    rig.warm(GOLD, "2700", "9", "10");
    rig.fills_at_once = false;
    for (hours, symbol, bid, signal) in [
        (0, BTC, "100000", Some(State::Long)),
        (0, GOLD, "2700", Some(State::Long)),
        (0, BTC, "100010", None),
        (0, GOLD, "2701", None),
        (14, BTC, "101000", None),
        (1, BTC, "102000", None),
        (0, BTC, "102010", None),
        (24, GOLD, "2710", Some(State::Flat)),
        (24, GOLD, "2690", None),
        (1, BTC, "101000", None),
    ] {
        rig.wait(Span::hours(hours));
        rig.tick(symbol, v(bid), v(bid));
        if let Some(state) = signal {
            rig.tell(Event::Signal(rig.signal(symbol, state)));
        }
        after_each_step(&rig);
    }
    rig
}

#[test]
fn the_restored_broker_says_all_that_the_running_one_does() {
    let rig = eventful_days(|rig| {
        assert_eq!(testimony(rig, restored(rig, &rig.log)), testimony(rig, rig.broker.clone()));
    });
    assert_eq!(rig.requests(), ["buy", "buy", "close", "stop", "stop"]);
    assert!(recorded!(rig, Deal).iter().filter(|deal| deal.swap < Money::ZERO).count() == 2);
}

#[test]
fn cut_at_any_commit_the_account_is_what_the_next_snapshot_would_have_shown() {
    let rig = eventful_days(|_| {});
    let mut compared = 0;
    for (index, record) in rig.log.iter().enumerate() {
        // Without that snapshot, and so without its word on swap.
        let Event::BrokerSnapshot(shown) = &record.event else { continue };
        let mut heir = Rig::new(rig.config.clone(), &record.at.to_string());
        heir.broker = restored(&rig, &rig.log[..index]);
        assert_eq!(heir.account(), *shown, "{}", record.id);
        compared += 1;
    }
    assert!(compared > 10);
}

#[test]
fn cut_at_any_commit_the_host_goes_on_with_no_order_doubled_or_left_hanging() {
    let whole = eventful_days(|_| {});
    let first_signal = whole.log.iter().position(|one| one.event.name() == "signal").unwrap();
    for cut in (first_signal..whole.log.len()).filter(|&at| whole.log[at].origin == Origin::Input) {
        let mut rig = Rig::new(whole.config.clone(), &whole.log[cut].at.to_string());
        (rig.log, rig.wire) = (whole.log[..cut].to_vec(), whole.wire.clone());
        rig.broker = restored(&whole, &rig.log);
        rig.start();
        rig.wait(Span::minutes(1));

        let (account, ours) = (rig.account(), rig.bridge().open_trades());
        let theirs = account.positions.iter().map(|open| (open.ticket, open.volume, open.stop));
        assert!(
            ours.map(|one| (one.opened.position, one.volume, Some(one.stop))).eq(theirs),
            "{cut}"
        );
        assert_eq!(
            (rig.standing().balance, rig.standing().equity),
            (account.balance, account.equity)
        );
        assert!(!rig.bridge().has_orders_in_flight(), "{cut}");
        let held = |symbol| {
            account.positions.iter().filter(|open| open.symbol == symbol).collect::<Vec<_>>()
        };
        assert!(held(GOLD).len() <= 1 && held(BTC).len() <= 1, "{cut}");
        assert!(
            held(BTC).iter().all(|open| [v("0.53"), v("0.27")].contains(&open.volume)),
            "{cut}"
        );
        assert_eq!(testimony(&rig, restored(&rig, &rig.log)), testimony(&rig, rig.broker.clone()));
    }
}

#[test]
fn a_recorded_tick_that_is_dated_a_month_ahead_charges_no_swap_and_stops_no_clock() {
    let mut rig = Rig::with("");
    rig.warm(crate::rig::BTC, "10000", "250", "300");
    assert_eq!(rig.try_buy(crate::rig::BTC), None);
    let last = rig.bridge().last_quote(crate::rig::BTC).unwrap();
    rig.tell(Event::Tick(Tick { time: rig.now + Span::days(30), ..last }));
    rig.broker = rickbrain_sim_broker::SimulatedBroker::new(rig.config.clone());
    rig.log.iter().for_each(|record| rig.broker.restore(record).unwrap());
    assert_eq!(rig.account().positions[0].swap, Money::ZERO);
    rig.command(Command::Flatten);
    rig.assert_closed_by(ExitReason::Flatten);
}
