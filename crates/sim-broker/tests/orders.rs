//! The broker alone: what it refuses, and what it never does twice. Its costs and its restoring
//! are tested with the bridge, whose records it is restored from.
#![cfg(test)]

use std::fmt::Debug;
use std::str::FromStr;

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_sim_broker::SimulatedBroker;

const GOLD: Symbol = rickbrain_events::constant!(Symbol, "XAUUSD");
const FIRST: Ticket = Ticket(100_001);

fn v<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

fn buy(volume: &str, stop: &str) -> Action {
    Action::Buy(Opening {
        volume: v(volume),
        price: v("2700"),
        stop: v(stop),
        target: None,
        limit: None,
    })
}

struct Client {
    broker: SimulatedBroker,
    now: Timestamp,
    orders: u64,
}

impl Client {
    /// On a Friday, with gold at 2,700, a leverage of 9 and a stop level of 1.
    fn new() -> Self {
        let mut text = Preset::DEFAULT.text();
        text.compliance += "symbols:\n  XAUUSD: { stops_level: 1, leverage: 9, slippage: 0.1 }\n";
        let broker = SimulatedBroker::new(Config::parse(&text).unwrap());
        let mut client = Self { broker, now: v("2025-01-17T10:00:00Z"), orders: 0 };
        client.quote("2700");
        client
    }

    fn replies(&mut self) -> Vec<Event> {
        std::iter::from_fn(|| self.broker.next_reply()).collect()
    }

    fn quote(&mut self, bid: &str) -> Vec<Event> {
        self.broker.quote(&Tick { symbol: GOLD, time: self.now, bid: v(bid), ask: v(bid) });
        self.replies()
    }

    fn order(&mut self, action: Action) -> OrderRequested {
        self.orders += 1;
        let (intent, expires) = (IntentId::new(0, self.orders), self.now + Span::seconds(10));
        OrderRequested {
            intent,
            symbol: GOLD,
            action,
            market_time: self.now,
            expires,
            opened_by: None,
        }
    }

    /// Sends the order, quotes 2,700 and returns the last word on it.
    fn send(&mut self, order: &OrderRequested) -> u32 {
        self.broker.request(self.now, order);
        let mut codes = self.quote("2700").into_iter().filter_map(|reply| match reply {
            Event::OrderResult(result) => Some(result.retcode.0),
            _ => None,
        });
        codes.next_back().unwrap()
    }

    fn act(&mut self, action: Action) -> u32 {
        let order = self.order(action);
        self.send(&order)
    }

    fn positions(&mut self) -> Vec<(Ticket, Lots)> {
        self.broker.query(self.now, &BrokerQueried { deals_since: self.now, in_doubt: vec![] });
        let Some(Event::BrokerSnapshot(shown)) = self.replies().pop() else {
            panic!("no snapshot")
        };
        shown.positions.iter().map(|open| (open.ticket, open.volume)).collect()
    }
}

fn exit_of(replies: &[Event]) -> Option<(DealReason, Price)> {
    replies.iter().find_map(|reply| match reply {
        Event::Deal(Deal { kind: DealKind::Exit(fill), .. }) => Some((fill.reason, fill.price)),
        _ => None,
    })
}

#[test]
fn requests_get_the_terminal_s_return_codes() {
    let mut client = Client::new();
    let close = |position, volume| Action::Close { position, volume: v(volume) };
    let stop = |stop| Action::MoveStop { position: FIRST, stop: v(stop), target: Retarget::Keep };
    for (action, code) in [
        (buy("0", "2600"), 10_014),
        (buy("0.015", "2600"), 10_014),
        (buy("100.01", "2600"), 10_014),
        (buy("1", "0"), 10_016),
        (buy("1", "2699.01"), 10_016),
        (buy("1", "2600.005"), 10_016),
        // A lot takes 30,001 of margin.
        (buy("3.34", "2600"), 10_019),
        (buy("3.33", "2600"), 10_009),
        (buy("0.01", "2600"), 10_019),
        (stop("2600"), 10_025),
        (stop("2699.50"), 10_016),
        (stop("2699"), 10_009),
        (close(FIRST, "3.34"), 10_038),
        (close(Ticket(5), "1"), 10_036),
        (close(FIRST, "3.33"), 10_009),
        (close(FIRST, "3.33"), 10_036),
    ] {
        assert_eq!(client.act(action), code, "{action:?}");
    }
    assert_eq!(client.positions(), []);
}

#[test]
fn an_intent_executes_once_however_often_it_is_delivered() {
    let mut client = Client::new();
    let order = client.order(buy("1", "2600"));
    client.broker.request(client.now, &order);
    for _ in 0..3 {
        assert_eq!(client.send(&order), 10_009);
    }
    assert_eq!(client.positions(), [(FIRST, Lots::ONE)]);
}

#[test]
fn an_expired_or_voided_intent_never_executes() {
    let mut client = Client::new();
    let [late, voided] = [buy("1", "2600"); 2].map(|action| client.order(action));
    client.broker.request(client.now, &voided);
    let query = BrokerQueried { deals_since: client.now, in_doubt: vec![voided.intent] };
    client.broker.query(client.now, &query);
    assert!(
        client.replies().contains(&Event::IntentVoided(IntentVoided { intent: voided.intent }))
    );
    assert_eq!(client.send(&voided), 10_022);
    client.now = client.now + Span::seconds(11);
    assert_eq!(client.send(&late), 10_022);
    assert_eq!(client.positions(), []);
}

#[test]
fn closing_one_of_two_leaves_exactly_the_other() {
    let mut client = Client::new();
    client.act(buy("1", "2600"));
    client.act(buy("2", "2600"));
    client.act(Action::Close { position: FIRST, volume: Lots::ONE });
    assert_eq!(client.positions(), [(Ticket(100_003), v("2"))]);
}

#[test]
fn a_closed_market_takes_no_order_and_its_gap_fills_a_stop_at_the_first_price() {
    let mut client = Client::new();
    client.act(buy("1", "2600"));
    client.now = v("2025-01-18T10:00:00Z");
    assert_eq!(client.act(Action::Close { position: FIRST, volume: Lots::ONE }), 10_018);
    assert_eq!(exit_of(&client.quote("2590")), None);
    client.now = v("2025-01-19T23:05:00Z");
    assert_eq!(exit_of(&client.quote("2550")), Some((DealReason::StopLoss, v("2549.90"))));
}

#[test]
fn a_late_or_impossible_quote_fires_no_stop() {
    let mut client = Client::new();
    client.act(buy("1", "2600"));
    assert_eq!(client.quote("0"), []);
    client.now = client.now - Span::seconds(1);
    assert_eq!(client.quote("2500"), []);
}

#[test]
fn the_server_closes_a_position_at_half_its_margin() {
    let mut client = Client::new();
    client.act(buy("3", "1"));
    // The margin is 90,003, so 55,000 may be lost: 183.30 an ounce.
    assert_eq!(exit_of(&client.quote("2517")), None);
    assert_eq!(exit_of(&client.quote("2516")), Some((DealReason::StopOut, v("2515.90"))));
}

#[test]
fn and_so_it_does_when_only_an_exchange_rate_has_moved() {
    let mut text = Preset::DEFAULT.text();
    text.compliance += "symbols:\n  XAUUSD: { leverage: 9, slippage: 0.1, profit_currency: EUR }\n";
    let config = Config::parse(&text).unwrap().covering([v("EURUSD")]).unwrap();
    let mut client = Client { broker: SimulatedBroker::new(config), ..Client::new() };
    let rate = |client: &mut Client, hundredths| {
        let bid = Price::new(hundredths, 2);
        client.broker.quote(&Tick { symbol: v("EURUSD"), time: client.now, bid, ask: bid });
        exit_of(&client.replies()).map(|(reason, _)| reason)
    };
    rate(&mut client, 100);
    client.act(buy("1", "2600"));
    // The margin is 30,001 euros, and equity stays a little under 100,000 dollars.
    let first =
        (101..700).find_map(|hundredths| Some((hundredths, rate(&mut client, hundredths)?)));
    assert_eq!(first, Some((667, DealReason::StopOut)));
}

#[test]
fn a_short_that_a_what_if_takes_over_is_valued_and_stopped_at_the_ask() {
    let mut client = Client::new();
    let short = Position {
        ticket: Ticket(7),
        symbol: GOLD,
        side: Side::Short,
        magic: IntentId::new(0, 0),
        opened_at: client.now,
        volume: v("1"),
        open_price: v("2700"),
        stop: Some(v("2710")),
        target: None,
        profit: Money::ZERO,
        swap: Money::ZERO,
    };
    let shown = BrokerSnapshot {
        account: Account { login: 5, server: v("real") },
        trading_allowed: true,
        balance: v("100000"),
        equity: v("100000"),
        positions: vec![short],
        pending_orders: Vec::new(),
    };
    let id = RecordId { stream: StreamId::new(Role::Muscle, 1), seq: 1 };
    client
        .broker
        .take_over(&mut Record::root(id, client.now, Event::BrokerSnapshot(shown)))
        .unwrap();

    client.broker.quote(&Tick { symbol: GOLD, time: client.now, bid: v("2689"), ask: v("2690") });
    client
        .broker
        .query(client.now, &BrokerQueried { deals_since: client.now, in_doubt: Vec::new() });
    let [Event::BrokerSnapshot(shown)] = &client.replies()[..] else { panic!("it was closed") };
    assert_eq!(shown.equity, v("101000"));

    let [Event::Deal(deal)] = client.quote("2710")[..] else { panic!("it was not stopped") };
    assert_eq!((deal.fill().unwrap().price, deal.profit), (v("2710.10"), v("-1010")));
}

fn opening(stop: &str, target: Option<&str>) -> Opening {
    Opening {
        volume: Lots::ONE,
        price: v("2700"),
        stop: v(stop),
        target: target.map(v),
        limit: None,
    }
}

impl Client {
    /// With the ask a dollar above the bid. Returns why a position closed, where, and for how much.
    fn spread_quote(&mut self, bid: &str) -> Option<(DealReason, Price, Money)> {
        let (bid, ask) = (v(bid), v::<Price>(bid) + v("1"));
        self.broker.quote(&Tick { symbol: GOLD, time: self.now, bid, ask });
        self.replies().into_iter().find_map(|reply| match reply {
            Event::Deal(Deal { kind: DealKind::Exit(fill), profit, .. }) => {
                Some((fill.reason, fill.price, profit))
            }
            _ => None,
        })
    }
}

#[test]
fn a_shorts_levels_and_any_target_are_held_to_their_side_and_the_stop_level() {
    let mut client = Client::new();
    let sell = |stop, target| Action::Sell(opening(stop, target));
    let modify = |stop, target| Action::MoveStop { position: FIRST, stop: v(stop), target };
    for (action, code) in [
        (Action::Buy(opening("2600", Some("2700.99"))), 10_016),
        (sell("2600", None), 10_016),
        (sell("2700.99", None), 10_016),
        (sell("2800", Some("2750")), 10_016),
        (sell("2800", Some("2699.01")), 10_016),
        (sell("2800", Some("2600.005")), 10_016),
        (sell("2800", Some("2699")), 10_009),
        (modify("2800", Retarget::Keep), 10_025),
        (modify("2800", Retarget::To(v("2699"))), 10_025),
        (modify("2700.50", Retarget::Keep), 10_016),
        (modify("2800", Retarget::To(v("2701"))), 10_016),
        (modify("2701", Retarget::To(v("2650"))), 10_009),
        (modify("2701", Retarget::Lift), 10_009),
        (modify("2701", Retarget::Lift), 10_025),
    ] {
        assert_eq!(client.act(action), code, "{action:?}");
    }
    assert_eq!(client.spread_quote("2600"), None);
}

#[test]
fn a_long_closes_at_the_bid_and_a_short_at_the_ask_with_slippage_against_both() {
    use DealReason::{StopLoss, TakeProfit};
    let long = Action::Buy(opening("2690", Some("2720")));
    let short = Action::Sell(opening("2710", Some("2680")));
    for (action, short_of_it, bid, (reason, price, profit)) in [
        (long, "2719.99", "2720", (TakeProfit, "2719.90", "1980")),
        (long, "2719.99", "2730", (TakeProfit, "2729.90", "2980")),
        (short, "2679.01", "2679", (TakeProfit, "2680.10", "1980")),
        (short, "2679.01", "2669", (TakeProfit, "2670.10", "2980")),
        (short, "2708.99", "2709", (StopLoss, "2710.10", "-1020")),
        (short, "2708.99", "2719", (StopLoss, "2720.10", "-2020")),
    ] {
        let mut client = Client::new();
        client.act(action);
        // Moving the stop alone leaves the target.
        let (side, Opening { stop, .. }) = action.opening().unwrap();
        for stop in [stop - side.signed(v("1")), stop] {
            client.act(Action::MoveStop { position: FIRST, stop, target: Retarget::Keep });
        }
        assert_eq!(client.spread_quote(short_of_it), None);
        assert_eq!(client.spread_quote(bid), Some((reason, v(price), v(profit))));
    }
}

#[test]
fn a_limit_fills_only_at_a_quote_that_is_no_worse() {
    let limited = |stop, limit| Opening { limit: Some(v(limit)), ..opening(stop, None) };
    for (action, code) in [
        (Action::Buy(limited("2600", "2699.99")), 10_020),
        (Action::Buy(limited("2600", "2700")), 10_009),
        (Action::Sell(limited("2800", "2700.01")), 10_020),
        (Action::Sell(limited("2800", "2700")), 10_009),
    ] {
        assert_eq!(Client::new().act(action), code, "{action:?}");
    }
}

#[test]
fn a_short_takes_margin_and_is_closed_at_half_of_it() {
    let mut client = Client::new();
    let sell = |volume| Action::Sell(Opening { volume: v(volume), ..opening("9000", None) });
    assert_eq!([client.act(sell("3.34")), client.act(sell("3"))], [10_019, 10_009]);
    assert_eq!(exit_of(&client.quote("2883")), None);
    assert_eq!(exit_of(&client.quote("2884")), Some((DealReason::StopOut, v("2884.10"))));
}

#[test]
fn history_fires_a_shorts_stop_before_its_target_and_both_at_the_ask() {
    for ([open, high, low], exit) in [
        (["2700", "2708.99", "2679.01"], None),
        (["2700", "2709", "2670"], Some((DealReason::StopLoss, "2710.10"))),
        (["2700", "2705", "2670"], Some((DealReason::TakeProfit, "2680.10"))),
        (["2715", "2720", "2700"], Some((DealReason::StopLoss, "2716.10"))),
        (["2675", "2700", "2670"], Some((DealReason::TakeProfit, "2676.10"))),
    ] {
        let mut client = Client::new();
        client.act(Action::Sell(opening("2710", Some("2680"))));
        let ([open, high, low], time) = ([open, high, low].map(v), client.now + Span::minutes(1));
        let (timeframe, volume, spread) = (Timeframe::M1, Default::default(), v("1"));
        let bar =
            Bar { symbol: GOLD, timeframe, time, open, high, low, close: open, volume, spread };
        client.broker.catch_up(&bar, bar.end());
        assert_eq!(exit_of(&client.replies()), exit.map(|(why, price)| (why, v(price))));
    }
}
