//! Versions, secrets, permissions and accounts.

use rickbrain_events::*;

use crate::rig::*;

fn assert_turned_away(rig: &mut Rig, why: &str) {
    rig.run(Span::minutes(1));
    assert_eq!(rig.alerts().matches(why).count(), 1, "{}", rig.alerts());
    assert!(logged!(rig, TerminalSaid).len() < 4 && logged!(rig, Tick).is_empty());
}

#[test]
fn another_protocol_version_is_refused_with_both_numbers() {
    // The same source, built as an older and a newer release.
    for version in [1, 3] {
        let rig = Rig::new(Habits::Plain, TUESDAY).with(format!("expert RickBrain-{version}.so"));
        let mut rig = rig.started();
        let words = format!("speaks protocol {version}, and this muscle speaks 2");
        assert_turned_away(&mut rig, &words);
        assert!(rig.truth().chart.contains(&words));
    }
}

#[test]
fn another_secret_is_named_on_both_sides() {
    let rig = Rig::new(Habits::Plain, TUESDAY);
    std::fs::write(rig.terminal.file("secret.txt"), "f".repeat(64)).unwrap();
    let mut rig = rig.started();
    assert_turned_away(&mut rig, "has another secret");
    assert!(rig.truth().chart.contains("another secret"));
}

#[test]
fn a_spec_that_the_broker_contradicts_is_named_once_and_overruled() {
    let rules = ["symbols: { BTCUSD: { contract_size: 10, profit_currency: EUR } }"];
    let mut rig = Rig::ruled(Habits::Plain, &rules).with("rechart");
    rig.run(Span::seconds(30));
    let words = "BTCUSD differs from its spec in contract_size, profit_currency";
    assert_eq!(rig.alerts().matches(words).count(), 1);
    assert_eq!(rig.buy().volume, Rig::ready(Habits::Plain).buy().volume);
}

scenarios! {
    fn active_refuses_another_login_and_a_netting_account(habits) {
        for (change, why) in [
            ("set login 5002", "it is on account 5002 at Test Broker-Demo, but host.toml pins 5001"),
            ("set hedging 0", "trading needs a hedging account"),
        ] {
            let mut rig = Rig::new(habits, TUESDAY).with(change).started();
            assert_turned_away(&mut rig, why);
            assert!(rig.truth().chart.starts_with("RickBrain: WAITING_FOR_SYNC"));
            assert!(rig.terminal.log().contains(why));
        }
    }

    fn the_rules_of_one_login_do_not_guard_another(habits) {
        let mut rig = Rig::ready(habits).with("set login 5002").with("open BTCUSD buy 50 0 0");
        rig.quote(49_000.0);
        rig.run(Span::minutes(2));
        assert!(rig.truth().requests.is_empty() && rig.alerts().contains("5002"));
        rig.tell("set login 5001");
        rig.run(Span::seconds(30));
        assert_eq!(rig.truth().positions, []);
    }

    fn each_permission_off_alerts_and_sends_nothing(habits) {
        for flag in ["terminal_allows", "expert_allowed", "server_allows", "account_allows"] {
            let mut rig = Rig::ready(habits);
            rig.buy();
            rig.tell(format!("set {flag} 0"));
            rig.run(Span::seconds(15));
            assert!(rig.alerts().contains("Algo trading is switched off"), "{flag}");
            assert_eq!(rig.gateway.status().unwrap().forbidden.len(), 1);
            rig.command(Command::Flatten);
            rig.run(Span::minutes(10));
            assert_eq!((rig.sent.len(), rig.truth().requests.len()), (1, 1));
            rig.tell(format!("set {flag} 1"));
            rig.run(Span::seconds(20));
            rig.assert_agrees(0);
        }
    }

    fn it_opens_nothing_until_it_is_synced(habits) {
        let mut rig = Rig::ruled(habits, &["order_timeout_seconds: 180"]).with("set connected 0");
        rig.signal(State::Long);
        rig.tell("kill");
        rig.tell("set connected 1");
        let order = rig.sent[0].clone();
        // A muscle that is never shown the account has nothing to sync with.
        rig.log.clear();
        rig.start_muscle();
        let (settings, config) = (rig.settings.clone(), rig.config.clone());
        let past = rickbrain_mt5::Past { seen: rig.bookkeeping().seen, ..Default::default() };
        let now = rickbrain_node::Now { at: rig.now(), wall: rig.now() };
        rig.gateway = rickbrain_mt5::Gateway::new(settings, config, past, now);
        rig.start_expert();
        while rig.gateway.status().is_none() {
            rig.step(Span::seconds(1));
        }
        rig.gateway.order(&order, rig.now());
        rig.run(Span::seconds(5));
        assert_eq!(logged!(rig, OrderResult)[0].retcode, Retcode(9_001));
        assert!(rig.truth().requests.is_empty());
    }

    fn the_chart_says_what_is_missing(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set allow_listed 0");
        rig.settings.symbols.push(Symbol::literal("EUR USD.x"));
        let mut rig = rig.started();
        rig.run(Span::minutes(2));
        assert!(rig.truth().chart.contains("Add 127.0.0.1 to the allowed addresses"));
        assert!(rig.alerts().contains("none is on line"));
        rig.tell("set allow_listed 1");
        rig.run(Span::seconds(20));
        assert!(rig.alerts().contains("no symbol EUR USD.x"));
        rig.buy();
    }

    fn shadow_time_counts_only_while_a_terminal_is_there(habits) {
        let mut rig = Rig::new(habits, TUESDAY);
        rig.settings.mode = ExecutionMode::Shadow;
        let mut rig = rig.started();
        for outage in ["set connected 0", "set connected 1"] {
            rig.run(Span::minutes(30));
            rig.tell(outage);
        }
        rig.run(Span::minutes(11));
        // A reload is no downtime.
        rig.input(Event::ConfigLoaded(rig.config.record()));
        rig.command(Command::Reload);
        rig.run(Span::minutes(20));
        rig.kill_muscle();
        rig.run(Span::minutes(30));
        rig.start_muscle();
        let mut account = rig.settings.account.clone().unwrap();
        assert!((Span::minutes(59)..Span::minutes(62)).contains(&rig.bookkeeping().execution.shadowed(&account)));
        account.login += 1;
        assert_eq!(rig.bookkeeping().execution.shadowed(&account), Span::ZERO);
    }
}
