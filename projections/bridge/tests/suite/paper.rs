//! A paper account is the simulated broker rebuilt from the log, wherever the log ends.

use rickbrain_events::*;
use rickbrain_sim_broker::SimulatedBroker;

use crate::desk::{BTC, COIN, Desk, GOLD, v};

fn restored(desk: &Desk, log: &[Record]) -> SimulatedBroker {
    let mut broker = SimulatedBroker::new(desk.config.clone());
    log.iter().for_each(|record| broker.restore(record));
    broker
}

/// All that a broker will say of its history, of every intent, and of one more order.
fn testimony(desk: &Desk, mut broker: SimulatedBroker) -> Vec<Event> {
    let orders = recorded!(desk, OrderRequested);
    let in_doubt = orders.iter().map(|order| order.intent).collect();
    broker.query(desk.now, &BrokerQueried { deals_since: Timestamp::EPOCH, in_doubt });
    let action = Action::Buy { volume: v("1"), price: v("10000"), stop: v("1") };
    let (intent, market_time, expires) = (IntentId::from_magic(1), desk.now, desk.now);
    let next =
        OrderRequested { intent, symbol: COIN, action, market_time, expires, opened_by: None };
    broker.request(desk.now, &next);
    broker.fill_at_standing_quotes(Timestamp::EPOCH);
    std::iter::from_fn(|| broker.next_reply()).collect()
}

/// Entries, a partial close, moved stops, swap with its triple night and a stop that fires.
fn eventful_days(mut after_each_step: impl FnMut(&Desk)) -> Desk {
    let mut desk = Desk::with("reconcile_minutes: 1440");
    desk.mode = Mode::Backtest;
    desk.start();
    desk.warm(BTC, "100000", "600", "1200");
    desk.warm(GOLD, "2700", "9", "10");
    desk.fills_at_once = false;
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
        desk.wait(Span::hours(hours));
        desk.tick(symbol, v(bid), v(bid));
        if let Some(state) = signal {
            desk.tell(Event::Signal(desk.signal(symbol, state)));
        }
        after_each_step(&desk);
    }
    desk
}

#[test]
fn the_restored_broker_says_all_that_the_running_one_does() {
    let desk = eventful_days(|desk| {
        assert_eq!(
            testimony(desk, restored(desk, &desk.log)),
            testimony(desk, desk.broker.clone())
        );
    });
    assert_eq!(desk.requests(), ["buy", "buy", "close", "stop", "stop"]);
    assert!(recorded!(desk, Deal).iter().filter(|deal| deal.swap < Money::ZERO).count() == 2);
}

#[test]
fn cut_at_any_commit_the_account_is_what_the_next_snapshot_would_have_shown() {
    let desk = eventful_days(|_| {});
    let mut compared = 0;
    for (index, record) in desk.log.iter().enumerate() {
        // Without that snapshot, and so without its word on swap.
        let Event::BrokerSnapshot(shown) = &record.event else { continue };
        let mut heir = Desk::new(desk.config.clone(), &record.at.to_string());
        heir.broker = restored(&desk, &desk.log[..index]);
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
        let mut desk = Desk::new(whole.config.clone(), &whole.log[cut].at.to_string());
        (desk.log, desk.wire) = (whole.log[..cut].to_vec(), whole.wire.clone());
        desk.broker = restored(&whole, &desk.log);
        desk.start();
        desk.wait(Span::minutes(1));

        let (account, ours) = (desk.account(), desk.bridge().open_trades());
        let theirs = account.positions.iter().map(|open| (open.ticket, open.volume, open.stop));
        assert!(
            ours.map(|one| (one.opened.position, one.volume, Some(one.stop))).eq(theirs),
            "{cut}"
        );
        assert_eq!(
            (desk.standing().balance, desk.standing().equity),
            (account.balance, account.equity)
        );
        assert!(!desk.bridge().has_orders_in_flight(), "{cut}");
        let held = |symbol| {
            account.positions.iter().filter(|open| open.symbol == symbol).collect::<Vec<_>>()
        };
        assert!(held(GOLD).len() <= 1 && held(BTC).len() <= 1, "{cut}");
        assert!(
            held(BTC).iter().all(|open| [v("0.53"), v("0.27")].contains(&open.volume)),
            "{cut}"
        );
        assert_eq!(
            testimony(&desk, restored(&desk, &desk.log)),
            testimony(&desk, desk.broker.clone())
        );
    }
}
