//! What real terminals are reported to do with sockets, balances, stops and fills.

use rickbrain_events::*;

use crate::rig::*;

/// Loses 2,430 of the day's 4,500 at a stop, and keeps another position open.
fn lose_half_the_days_room(rig: &mut Rig) {
    rig.tell("symbol BTCUSD commission_share 0 fee_per_lot 0 slippage 0");
    rig.tell("open BTCUSD buy 0.01 0 0");
    rig.tell("open BTCUSD buy 3 49200 0");
    rig.run(Span::seconds(10));
    rig.quote(49_200.0);
}

scenarios! {
    fn a_socket_that_claims_a_byte_and_then_calls_itself_closed_keeps_its_link(habits) {
        let lies = "set readable_lies 1 timeout_is_error 1 timeout_disconnects 1";
        let mut rig = Rig::new(habits, TUESDAY).with(lies).started();
        // Half a line makes it believe the claim, so that a read does time out.
        rig.port.write_raw(b"BE");
        rig.terminal.step(TIMER);
        rig.port.write_raw(b"AT\n");
        rig.buy();
        assert_eq!((logged!(rig, TerminalConnected).len(), logged!(rig, TerminalLost).len()), (1, 0));
    }

    fn a_send_that_takes_nothing_is_tried_again(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set send_balks 1 fragment_bytes 0").started();
        rig.buy();
        assert_eq!((logged!(rig, TerminalConnected).len(), logged!(rig, TerminalLost).len()), (1, 0));
    }

    fn any_failure_to_connect_shows_its_number_and_the_allow_list(habits) {
        for (error, lies) in [(4014, 0), (5272, 0), (5273, 0), (5273, 1)] {
            let fault = format!("set allow_listed 0 unlisted_error {error} connect_lies {lies}");
            let chart = Rig::new(habits, TUESDAY).with(fault).started().truth().chart;
            assert!(chart.contains(&format!("(error {error}). Add 127.0.0.1 to the allowed")), "{chart}");
        }
    }

    fn a_balance_that_lags_its_deal_counts_no_loss_twice(habits) {
        for (life, lag) in [(Life::Dead, 1_000), (Life::Dead, 4_000), (Life::Running, 1_000)] {
            let mut rig = Rig::ready(habits).with(format!("set balance_lag_ms {lag} history_lag_ms 0"));
            rig.life = life;
            lose_half_the_days_room(&mut rig);
            rig.run_closely(Span::seconds(12));
            let truth = rig.truth();
            assert_eq!((truth.positions.len(), truth.requests.len()), (1, 0));
            assert!(truth.chart.ends_with("closes at 95500.00"));
            if life == Life::Running {
                rig.assert_agrees(0);
            }
        }
    }

    fn nor_does_it_just_after_a_start(habits) {
        for after in (0..30).step_by(3).map(|tenths| Span::from_millis(100 * tenths)) {
            let mut rig = Rig::ready(habits).with("set balance_lag_ms 4000 history_lag_ms 0");
            rig.run(Span::seconds(15));
            rig.kill_muscle();
            rig.tell("kill");
            lose_half_the_days_room(&mut rig);
            rig.run_closely(after);
            rig.start_expert();
            rig.run_closely(Span::seconds(12));
            let truth = rig.truth();
            assert_eq!((truth.positions.len(), truth.requests.len()), (1, 0), "after {after:?}");
            assert!(truth.chart.ends_with("closes at 95500.00"));
        }
    }

    fn a_deal_that_lags_its_balance_does_not_lower_the_level(habits) {
        let mut rig = Rig::ready(habits).with("set balance_lag_ms 0 history_lag_ms 4000");
        rig.kill_muscle();
        rig.tell("open BTCUSD buy 3 0 0");
        lose_half_the_days_room(&mut rig);
        rig.run_closely(Span::seconds(2));
        assert_eq!(rig.truth().positions, []);
    }

    fn open_profit_raises_the_level_as_midnight_passes(habits) {
        let rules = ["daily_loss_anchor: higher_of_balance_and_equity"];
        let mut rig = Rig::new(habits, "2026-01-13T22:55:10Z").with_rules(&rules).started();
        rig.kill_muscle();
        rig.tell("symbol BTCUSD commission_share 0 fee_per_lot 0 slippage 0");
        rig.tell("open BTCUSD buy 2 0 0");
        rig.quote(52_510.0);
        rig.run_until(at("2026-01-13T22:59:59Z"));
        rig.run_closely(Span::from_millis(2_500));
        assert!(rig.truth().chart.ends_with("closes at 100500.00"), "{}", rig.truth().chart);
    }

    fn a_kill_whose_orders_fill_later_does_not_back_off_while_they_do(habits) {
        for broker in ["set fill_share 0.5", "symbol BTCUSD volume_max 0.4"] {
            let mut rig = Rig::ready(habits).with("symbol BTCUSD filling 3").with("open BTCUSD buy 2 0 0");
            rig.kill_muscle();
            rig.run(Span::seconds(10));
            rig.tell("set fill_delay_ms 20");
            rig.tell(broker);
            rig.quote(47_700.0);
            rig.run_closely(Span::seconds(3));
            assert_eq!(rig.truth().positions, [], "{broker}");
        }
    }

    fn a_symbol_that_is_hidden_from_market_watch_is_shown_again(habits) {
        let mut rig = Rig::ready(habits).with("symbol BTCUSD listed 0");
        rig.run(Span::seconds(15));
        rig.quote(51_234.0);
        rig.run(Span::seconds(5));
        assert_eq!(logged!(rig, Tick).last().map(|tick| tick.bid), Some(Price::new(51_234, 0)));
        assert!(logged!(rig, SymbolSpecified).iter().all(|terms| terms.tick_size.is_positive()));
    }

    fn a_position_is_still_ours_after_its_stop_is_changed(habits) {
        let mut rig = Rig::ruled(habits, &["suspend_panic_close_minutes: 15"]);
        // With no answer to the entry, only its magic number tells whose the position is.
        rig.tell("set keeps_stop 0 stop_sets_magic 1");
        rig.tell("mishap 10012 1 0");
        rig.signal(State::Long);
        rig.step(TIMER);
        rig.kill_muscle();
        let opened = rig.truth().positions[0];
        rig.run(Span::minutes(1));
        let protected = rig.truth().positions[0];
        assert!(protected.stop > opened.stop && protected.magic == opened.magic);
        rig.run(Span::minutes(15));
        assert_eq!(rig.truth().positions, []);
    }

    fn the_guard_takes_what_it_can_get_and_goes_on_until_it_is_flat(habits) {
        // The symbol offers FOK too, with which the whole would have filled or nothing.
        let mut rig = Rig::ready(habits).with("symbol BTCUSD filling 3").with("open BTCUSD buy 2 0 0");
        rig.kill_muscle();
        rig.run(Span::seconds(10));
        rig.tell("set fill_share 0.5");
        rig.quote(47_700.0);
        rig.step(TIMER);
        let truth = rig.truth();
        let codes: Vec<_> = truth.requests.iter().map(|request| request.retcode).collect();
        assert_eq!(codes, [10_010, 10_010, 10_010, 10_010, 10_010, 10_010, 10_010, 10_009]);
        assert_eq!(truth.positions, []);
    }

    fn the_guard_acts_between_two_orders_that_block(habits) {
        let mut rig = Rig::ready(habits).with("open BTCUSD buy 2 0 0");
        rig.run(Span::seconds(10));
        let (id, falls) = (rig.truth().positions[0].id, rig.now() + Span::seconds(1));
        (rig.bid, rig.life) = (None, Life::Hung);
        rig.terminal.tape("BTCUSD", [(falls, 47_700.0, 47_710.0)].into_iter());
        rig.tell("mishap 0 1 3000");
        let order = |number| format!("ORDER {number} 9999999999999 BTCUSD STOP {id} 4000{number} KEEP\n");
        rig.port.write_raw((order(1) + &order(2)).as_bytes());
        rig.run(Span::seconds(5));
        let stops: Vec<_> = rig.truth().requests.iter().map(|request| request.stop.to_f64()).collect();
        assert_eq!((stops, rig.truth().positions.len()), (vec![40_001.0, 0.0], 0));
    }
}
