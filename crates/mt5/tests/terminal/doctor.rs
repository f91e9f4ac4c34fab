//! `rickbrain doctor`'s look at a terminal, and its round trip.

use rickbrain_config::Config;
use rickbrain_events::*;
use rickbrain_mt5::{Checkup, Finding, Grade, Trial};
use rickbrain_node::Now;

use crate::rig::*;

const TRIAL: Option<Trial> = Some(Trial { login: 5001, nonce: 77 });

/// A terminal that has been running for a minute, with no muscle.
fn waiting(mut rig: Rig) -> Rig {
    rig.tell(format!("release {} USD high CPI", (rig.now() + Span::days(1)).millis()));
    rig.load_history();
    rig.start_expert();
    rig.run(Span::minutes(1));
    rig
}

pub(crate) fn examine(rig: &mut Rig, trial: Option<Trial>) -> Vec<Finding> {
    let now = |rig: &Rig| Now { at: rig.now(), wall: rig.now() };
    let mut checkup = Checkup::new(rig.settings.clone(), rig.config.clone(), trial, now(rig));
    loop {
        rig.quote(50_000.0);
        rig.terminal.step(Span::from_millis(500));
        rig.port.read(rig.now(), checkup.wire());
        if let Some(findings) = checkup.advance(now(rig)) {
            eprintln!("{findings:#?}");
            rig.port.hang_up();
            return findings.to_vec();
        }
        rig.port.write(checkup.wire());
    }
}

#[track_caller]
fn assert_finds(findings: &[Finding], step: &str, grade: Grade, words: &str) {
    let found = findings.iter().rfind(|finding| finding.step == step).unwrap();
    assert!(found.grade == grade && found.detail.contains(words), "{found:?}");
}

scenarios! {
    fn each_fault_of_a_set_up_is_named(habits) {
        for (fault, step, grade, words) in [
            ("set allow_listed 0", "expert advisor", Grade::Fail, "allow 127.0.0.1"),
            ("expert RickBrain-1.so", "expert advisor", Grade::Fail, "speaks protocol 1"),
            ("set connected 0", "broker", Grade::Fail, "not on line"),
            ("set login 5002", "account", Grade::Fail, "host.toml pins 5001"),
            ("set hedging 0", "account", Grade::Fail, "netting"),
            ("set terminal_allows 0", "permissions", Grade::Fail, "press Algo Trading"),
            ("set account_allows 0", "permissions", Grade::Fail, "investor"),
            ("transfer 100000", "balance", Grade::Warn, "began with 200000.00"),
            ("offset 0 10800", "server clock", Grade::Fail, "UTC+03:00"),
            ("symbol BTCUSD tick_value_factor 10", "BTCUSD", Grade::Warn, "0.1 by TICK_VALUE"),
            ("set calendar 0", "calendar", Grade::Warn, "nothing opens without one"),
        ] {
            let mut rig = waiting(Rig::new(habits, TUESDAY).with(fault));
            assert_finds(&examine(&mut rig, None), step, grade, words);
            assert!(rig.truth().requests.is_empty());
        }
    }

    fn the_block_that_it_writes_makes_the_spec_agree(habits) {
        let gold = Symbol::literal("GOLD.x");
        let mut rig = Rig::new(habits, TUESDAY)
            .with("symbol GOLD.x contract 100 leverage 30 swap_points -45 stops_points 20")
            .with("quote GOLD.x 2000 2000.3");
        rig.settings.symbols.extend([gold, Symbol::literal("NOSUCH")]);
        let mut rig = waiting(rig);
        let findings = examine(&mut rig, None);
        assert_finds(&findings, "NOSUCH", Grade::Fail, "Market Watch");
        assert_finds(&findings, "GOLD.x spec", Grade::Fail, "leverage: 30\n");
        assert_finds(&findings, "GOLD.x history", Grade::Warn, "0 of 1200");
        assert_finds(&findings, "BTCUSD spec", Grade::Warn, "differs in leverage");

        let mut text = rig.config.text().clone();
        text.compliance += "symbols:";
        for (_, block) in findings.iter().filter_map(|found| found.detail.split_once("\nsymbols:")) {
            text.compliance += block;
        }
        rig.config = Config::parse(&text).unwrap();
        assert_eq!(rig.config.spec(gold).unwrap().swap_long_pct_year, Factor::new(-81, 3));
        rig.settings.symbols.pop();
        let findings = examine(&mut rig, None);
        let faults = findings.iter().filter(|found| found.grade != Grade::Pass);
        assert_eq!(faults.map(|found| &found.step[..]).collect::<Vec<_>>(), ["GOLD.x history"]);
    }

    fn a_round_trip_measures_the_brokers_habits_and_leaves_nothing_open(habits) {
        let mut rig = waiting(Rig::new(habits, TUESDAY));
        let findings = examine(&mut rig, TRIAL);
        let deal = if habits == Habits::Plain { "with a deal" } else { "without a deal" };
        assert_finds(&findings, "round trip: buy", Grade::Pass, deal);
        assert_finds(&findings, "round trip: fill", Grade::Pass, "magic number kept, comment kept");
        assert_finds(&findings, "round trip: fill", Grade::Pass, "stop kept, target kept");
        assert_finds(&findings, "round trip: costs", Grade::Pass, "0.01 lots of BTCUSD made -0.48");
        assert_finds(&findings, "round trip: balance", Grade::Pass, "99999.52");

        rig.tell("set keeps_magic 0 keeps_stop 0 fill_delay_ms 3000");
        let findings = examine(&mut rig, Some(Trial { login: 5001, nonce: 78 }));
        let marks = "magic number lost, comment kept, stop lost, target lost";
        assert_finds(&findings, "round trip: fill", Grade::Warn, marks);
        let truth = rig.truth();
        assert_eq!((truth.positions.len(), truth.requests.len()), (0, 6));
    }

    fn a_round_trip_needs_a_demo_account_and_its_login(habits) {
        for (change, why) in [("set demo 0", "only on a demo"), ("set login 5002", "not 5001")] {
            let mut rig = waiting(Rig::new(habits, TUESDAY).with(change));
            assert_finds(&examine(&mut rig, TRIAL), "round trip", Grade::Fail, why);
            assert!(rig.truth().requests.is_empty());
        }
    }

    fn a_round_trip_leaves_a_position_on_a_netting_account_alone(habits) {
        let mut rig = waiting(Rig::new(habits, TUESDAY).with("set hedging 0"));
        rig.tell("open BTCUSD buy 0.1 49000 7");
        assert_finds(&examine(&mut rig, TRIAL), "round trip: buy", Grade::Fail, "10046");
        assert!(rig.truth().requests.is_empty());
    }

    fn what_is_wrong_with_shorts_is_named_only_where_they_are_allowed(habits) {
        for (rules, grade, is_named) in [("allow_short: false", Grade::Pass, false), ("allow_short: true", Grade::Warn, true)] {
            let rig = Rig::new(habits, TUESDAY).with_rules(&[rules]);
            let findings = examine(&mut waiting(rig.with("symbol BTCUSD trade_mode 1 swap_short 900")), None);
            assert_finds(&findings, "BTCUSD", grade, if is_named { "no new short" } else { "execution" });
            let spec = findings.iter().find(|found| found.step == "BTCUSD spec").unwrap();
            assert_eq!(spec.detail.lines().next().unwrap().contains("swap"), is_named);
        }
    }

    fn a_symbol_that_takes_no_target_is_named_and_has_its_round_trip_without_one(habits) {
        let mut rig = waiting(Rig::new(habits, TUESDAY).with("symbol BTCUSD order_mode 31"));
        rig.config = rig.config.with_strategies(Vec::new(), Vec::new()).unwrap();
        let findings = examine(&mut rig, TRIAL);
        assert_finds(&findings, "BTCUSD", Grade::Warn, "takes no target");
        assert_finds(&findings, "round trip: close", Grade::Pass, "10009");
    }

    fn a_round_trip_that_cannot_close_says_so(habits) {
        let mut rig = waiting(Rig::new(habits, TUESDAY));
        for mishap in ["0 1", "0 1", "10006 0", "10006 0", "10006 0"] {
            rig.tell(format!("mishap {mishap} 0"));
        }
        assert_finds(&examine(&mut rig, TRIAL), "round trip", Grade::Fail, "would not close");
        assert!(rig.truth().positions[0].stop.is_positive());
    }

    fn the_doctor_does_not_quiet_the_guard(habits) {
        let mut rig = Rig::ready(habits);
        rig.kill_muscle();
        rig.run(Span::minutes(1));
        examine(&mut rig, None);
        assert!(rig.truth().chart.starts_with("RickBrain: SUSPENDED"));
    }
}
