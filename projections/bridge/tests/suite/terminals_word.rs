//! What a terminal says of a symbol outranks its spec.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, v};

/// Says nothing that COIN's spec does not.
fn described() -> SymbolDescribed {
    SymbolDescribed {
        symbol: COIN,
        digits: 2,
        contract_size: Factor::ONE,
        profit_currency: v("USD"),
        base_currency: None,
        is_pair: false,
        leverage: Vec::new(),
        volume_limit: None,
        freeze_level: Price::ZERO,
        opens_longs: true,
        opens_shorts: true,
        swap: None,
        swap_nights: [1; 7],
        commission: None,
        sessions: Vec::new(),
    }
}

fn say(rig: &mut Rig, event: Event) {
    rig.broker.hear(&event);
    rig.tell(event);
}

fn told(described: SymbolDescribed) -> Rig {
    let mut rig = Rig::with("");
    say(&mut rig, Event::SymbolDescribed(Box::new(described)));
    rig
}

fn refusal(rig: &mut Rig) -> Option<&'static str> {
    rig.try_buy(COIN).map(|reason| reason.code())
}

#[test]
fn its_margin_limits_and_commission_size_an_entry() {
    let tier = |above, leverage| LeverageTier { above_lots: v(above), leverage: v(leverage) };
    let commission = Some(CommissionPaid { per_lot: v("62.5"), share: v("0.00625") });
    for (described, lots) in [
        (described(), "2"),
        (SymbolDescribed { leverage: vec![tier("0", "0.1")], ..described() }, "0.95"),
        (
            SymbolDescribed { leverage: vec![tier("0", "9"), tier("1.5", "0.1")], ..described() },
            "1.5",
        ),
        (SymbolDescribed { volume_limit: Some(v("1.2")), ..described() }, "1.2"),
        (SymbolDescribed { commission, ..described() }, "1.6"),
        (SymbolDescribed { freeze_level: v("800"), ..described() }, "1.25"),
    ] {
        let mut rig = told(described);
        rig.buy();
        assert_eq!(rig.trade().volume, v(lots));
    }
}

#[test]
fn a_configured_volume_limit_stays_unless_its_own_is_smaller() {
    let own = crate::rig::config("ftmo-swing", "  BTCUSD: { volume_limit: 1 }");
    for (stated, limit) in [(None, "1"), (Some("3"), "1"), (Some("0.5"), "0.5")] {
        let said = SymbolDescribed { volume_limit: stated.map(v), ..described() };
        let word = rickbrain_config::Word::new(None, Some(said));
        let spec = word.laid_over(own.spec(v("BTCUSD")), v("USD")).unwrap();
        assert_eq!(spec.volume_limit, Some(v(limit)));
    }
}

#[test]
fn its_hours_and_its_refusal_of_orders_bar_one() {
    // It is noon on the server's clock, on a Tuesday.
    let sessions =
        (0..5).map(|day| TradingSession { day, opens_minute: 900, closes_minute: 1_380 });
    let mut rig = told(SymbolDescribed { sessions: sessions.collect(), ..described() });
    assert_eq!(refusal(&mut rig), Some("market_closed"));
    let mut rig = told(SymbolDescribed { opens_longs: false, ..described() });
    assert_eq!(refusal(&mut rig), Some("not_openable"));
}

#[test]
fn its_currencies_add_to_the_news_that_concerns_the_symbol() {
    for (currency, reason) in
        [("JPY", Some("news_blackout")), ("USD", Some("news_blackout")), ("CHF", None)]
    {
        let mut rig = Rig::with("exchange_rates: { EUR: 1 }");
        let said = SymbolDescribed {
            base_currency: Some(v("JPY")),
            profit_currency: v("EUR"),
            ..described()
        };
        say(&mut rig, Event::SymbolDescribed(Box::new(said)));
        let (time, title) = (rig.now, String::new());
        let releases = vec![Release { time, latest: time, currency: v(currency), title }];
        rig.tell(Event::Calendar(Calendar { from: time, until: time + Span::days(1), releases }));
        assert_eq!(refusal(&mut rig), reason, "{currency}");
    }
}

#[test]
fn its_swap_is_charged_by_weekday_and_a_shorts_counts_before_its_first_night() {
    let swap = Some(SwapRates::Points { long: v("-100"), short: v("-5000") });
    let mut rig = told(SymbolDescribed { swap, swap_nights: [1, 2, 1, 1, 1, 0, 0], ..described() });
    rig.buy();
    rig.wait(Span::days(1));
    assert_eq!(rig.account().positions[0].swap, v("-4"));

    let mut rig = told(SymbolDescribed { swap, ..described() });
    rig.tamper(|mut reply| {
        match &mut reply {
            Event::Deal(Deal { kind: DealKind::Entry(fill), .. }) => fill.side = Side::Short,
            Event::BrokerSnapshot(shown) => {
                shown
                    .positions
                    .iter_mut()
                    .for_each(|open| (open.side, open.stop) = (Side::Short, None));
            }
            _ => {}
        }
        Some(reply)
    });
    rig.buy_by_hand(COIN, "3", "1");
    rig.wait_until(v("2025-01-14T21:30:00Z"));
    assert_eq!(rig.standing().daily.kill, v("95650"));
}

#[test]
fn its_tick_value_is_a_rate_for_the_symbol_and_for_a_commission_in_its_currency() {
    let mut rig = Rig::with("account_currency: EUR");
    assert_eq!(refusal(&mut rig), Some("no_exchange_rate"));
    say(&mut rig, Event::SymbolSpecified(crate::field_failures::terms("0.008", "0.008")));
    say(&mut rig, Event::SymbolDescribed(Box::new(described())));
    rig.buy();
    rig.assert_holds("2.5", "9500");
    let pair = rig.bridge().config().valuation(v("EURUSD"), |_| None).unwrap();
    assert_eq!((pair.lot_value, pair.commission_per_lot), (v("80000"), Some(v("2"))));
}

#[test]
fn it_outlasts_a_restart_and_a_snapshot_but_not_a_change_of_mode() {
    let mut rig = told(SymbolDescribed { volume_limit: Some(v("1.2")), ..described() });
    rig.start();
    let limit =
        |bridge: &rickbrain_bridge::Bridge| bridge.config().spec(COIN).unwrap().volume_limit;
    let mut bytes = Vec::new();
    binary::append(rig.bridge(), &mut bytes);
    assert_eq!([limit(rig.bridge()), limit(&binary::decode(&bytes).unwrap())], [Some(v("1.2")); 2]);
    rig.tell(Event::ExecutionChosen(ExecutionChosen { mode: ExecutionMode::Shadow }));
    assert_eq!(limit(rig.bridge()), None);
}
