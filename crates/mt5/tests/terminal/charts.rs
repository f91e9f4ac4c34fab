//! A strategy's long history, from the terminal's own charts.

use rickbrain_events::*;

use crate::rig::*;

const STEP: Span = Span::seconds(150);

fn bid_at(time: Timestamp) -> f64 {
    (50_000 + time.millis() / STEP.millis() * 37 % 101) as f64
}

/// So many days of prices until shortly after ten on a Tuesday, which is noon on the server.
fn with_days(habits: Habits, days: i64) -> Rig {
    let mut rig = Rig::new(habits, TUESDAY);
    // The longest history reaches back into the summer before.
    rig.tell(format!("offset {} 10800", at("2025-03-09T07:00:00Z").millis()));
    rig.tell(format!("offset {} 7200", at("2025-11-02T06:00:00Z").millis()));
    let last = rig.now().floor_to(STEP);
    let times = (0..days * 576).rev().map(|back| last - STEP.times(back));
    rig.terminal.tape("BTCUSD", times.map(|time| (time, bid_at(time), bid_at(time) + SPREAD)));
    rig.start_muscle();
    rig.start_expert();
    rig
}

fn want(rig: &mut Rig, timeframe: Timeframe, bars: u32) {
    rig.gateway.want_charts(&[ChartWanted { symbol: BTC, timeframe, bars }]);
}

fn counts(rig: &Rig) -> Vec<usize> {
    logged!(rig, ChartHistory).iter().map(|history| history.bars.len()).collect()
}

scenarios! {
    fn each_timeframe_comes_whole_on_the_servers_clock_and_without_the_forming_bar(habits) {
        let mut rig = with_days(habits, 90);
        Timeframe::OF_CHARTS.into_iter().for_each(|timeframe| want(&mut rig, timeframe, 85));
        rig.run(Span::minutes(1));
        assert_eq!(counts(&rig), [85; 6]);
        for ChartHistory { timeframe, bars, .. } in logged!(rig, ChartHistory) {
            let (mut next, _) = timeframe.period(rig.now(), Zone::NewYorkPlus7);
            for bar in bars.iter().rev() {
                assert_eq!(timeframe.period(bar.time, Zone::NewYorkPlus7), (bar.time, next));
                let prices = (bar.open.to_f64(), bar.close.to_f64());
                assert_eq!(prices, (bid_at(bar.time), bid_at(next - STEP)), "{bar:?}");
                next = bar.time;
            }
        }
        assert_eq!(rig.alerts(), "");
    }

    fn ten_thousand_bars_come_in_one_record(habits) {
        let mut rig = with_days(habits, 36).with("set max_bars 100000");
        want(&mut rig, Timeframe::M5, 10_000);
        rig.run(Span::minutes(2));
        assert_eq!(counts(&rig), [10_000]);
        assert_eq!(logged!(rig, TerminalLost), []);
    }

    fn too_few_bars_or_none_are_given_as_they_are_and_then_named(habits) {
        for (most, timeframe, found) in [(5_000, Timeframe::D1, 5), (41, Timeframe::H1, 40), (0, Timeframe::H4, 0)] {
            let mut rig = with_days(habits, 5).with(format!("set max_bars {most}"));
            want(&mut rig, timeframe, 100);
            rig.run(Span::minutes(2));
            assert_eq!(counts(&rig), [found]);
            rig.run(Span::minutes(20));
            assert_eq!((counts(&rig), rig.said("CHART").len()), (vec![found], 2));
            assert!(rig.alerts().contains(&format!("{found} of the 100 {timeframe} bars")));
        }
    }

    fn what_was_missing_comes_once_the_terminal_has_it(habits) {
        for (minutes, restarts) in [(2, false), (10, true)] {
            let mut rig = with_days(habits, 5).with("set max_bars 41");
            want(&mut rig, Timeframe::H1, 100);
            rig.run(Span::minutes(minutes));
            rig.tell("set max_bars 5000");
            if restarts {
                rig.tell("kill");
                rig.start_expert();
            }
            rig.run(Span::minutes(6));
            assert_eq!(counts(&rig), [40, 100]);
        }
    }

    fn the_longer_of_two_histories_is_the_one_that_is_recorded(habits) {
        let mut rig = with_days(habits, 5);
        rig.run(Span::seconds(30));
        want(&mut rig, Timeframe::H1, 10);
        rig.step(TIMER);
        want(&mut rig, Timeframe::H1, 100);
        rig.run(Span::minutes(1));
        assert_eq!((counts(&rig), rig.said("CHART").len()), (vec![100], 2));
    }

    fn a_question_outlasts_a_restart_of_either_program_and_an_outage(habits) {
        for (end, resume) in [("service kill", "service start"), ("kill", "start"), ("set connected 0", "set connected 1")] {
            let mut rig = with_days(habits, 5);
            rig.run(Span::seconds(30));
            rig.tell("set cold_rates_ms 20000");
            want(&mut rig, Timeframe::H1, 100);
            rig.run(Span::seconds(10));
            rig.tell(end);
            rig.run(Span::seconds(5));
            assert_eq!(counts(&rig), [0; 0]);
            rig.tell(resume);
            rig.run(Span::minutes(2));
            assert_eq!(counts(&rig), [100], "{end}");
        }
    }

    fn a_chart_that_blocks_holds_up_no_order(habits) {
        let mut rig = Rig::ready(habits).with("set cold_rates_ms 180000");
        want(&mut rig, Timeframe::H1, 100);
        rig.run(Span::seconds(10));
        let held = rig.buy();
        rig.reach_target(held);
        rig.run(Span::seconds(20));
        assert!(rig.truth().positions[0].stop > held.price && counts(&rig).is_empty());
        rig.run(Span::minutes(3));
        assert_eq!(counts(&rig), [100]);
    }
}
