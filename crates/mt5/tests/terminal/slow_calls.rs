//! Calls that block: for ticks, for bars and for the calendar.

use rickbrain_events::*;
use rickbrain_mt5::SYMBOLS_MAX;

use crate::rig::*;

const WORST: &str = "set every_ticks_ms 45000 every_rates_ms 45000 calendar 0 calendar_ms 180000 \
    sockets_wait 1 margin_calc_ms 1 fragment_bytes 0";

/// Each has one quote, and no history that the muscle knows.
fn watch_many(rig: &mut Rig, count: usize) {
    for number in 0..count {
        rig.tell(format!("symbol S{number}"));
        rig.tell(format!("quote S{number} 100 101"));
        rig.settings.symbols.push(format!("S{number}").parse().unwrap());
    }
}

fn tick_times(rig: &Rig, symbol: &str) -> Vec<Timestamp> {
    let ticks = logged!(rig, Tick).into_iter().filter(|tick| tick.symbol.as_str() == symbol);
    ticks.map(|tick| tick.time).collect()
}

fn run_quoting(rig: &mut Rig, symbol: &str, seconds: u32) {
    for _ in 0..seconds {
        rig.tell(format!("quote {symbol} 100 101"));
        rig.run(Span::seconds(1));
    }
}

fn longest_gap(times: &[Timestamp]) -> Span {
    times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
}

fn reconnect(rig: &mut Rig) {
    rig.start_muscle();
    rig.run(Span::seconds(30));
}

/// How long after equity reaches the kill level the position is closed. The price falls at `after`,
/// which may be in the middle of a timer event.
fn time_to_kill(habits: Habits, life: Life, after: Span) -> Span {
    let mut rig = Rig::new(habits, TUESDAY).with(WORST);
    watch_many(&mut rig, 200);
    let mut rig = rig.started().with("open BTCUSD buy 2 0 0 by hand");
    let falls = at(TUESDAY) + after;
    rig.run_until(falls - Span::seconds(8));
    rig.bid = None;
    rig.terminal.tape("BTCUSD", [(falls, 47_700.0, 47_710.0)].into_iter());
    while rig.now() < falls - Span::from_millis(600) {
        rig.step(TIMER);
    }
    assert!(rig.truth().chart.starts_with("RickBrain: SYNCED"), "{}", rig.truth().chart);
    rig.life = life;
    rig.run_closely(Span::seconds(8));

    let truth = rig.truth();
    assert_eq!((truth.positions.len(), truth.deals.len(), truth.entries()), (0, 3, 1));
    assert_eq!((logged!(rig, TerminalConnected).len(), logged!(rig, TerminalLost).len()), (1, 0));
    assert_eq!(
        rig.said("SYMBOL").iter().filter(|terms| terms.starts_with("SYMBOL S")).count(),
        200
    );
    Timestamp::from_millis(truth.deals[2].server_ms) - Span::hours(2) - falls
}

scenarios! {
    fn with_every_call_at_its_worst_the_guard_closes_within_two_seconds(habits) {
        for life in [Life::Running, Life::Hung, Life::Dead] {
            // In a call for ticks, in the calendar's, and after that has failed.
            let took = [88_310, 201_770, 420_040]
                .map(|after| time_to_kill(habits, life, Span::from_millis(after)).millis());
            eprintln!("{habits:?} terminal, muscle {life:?}: closed after {took:?} ms");
            // That leaves the broker half a second.
            assert!(took.iter().all(|millis| (0..=1_500).contains(millis)));
        }
    }

    fn no_timer_event_takes_long_however_many_symbols_wait(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with(WORST).with("set margin_calc_ms 5");
        watch_many(&mut rig, SYMBOLS_MAX - 1);
        rig.start_muscle();
        rig.start_expert();
        let mut longest = Span::ZERO;
        while rig.now() < at(TUESDAY) + Span::minutes(4) {
            let before = rig.now();
            rig.step(TIMER);
            longest = longest.max(rig.now() - before);
        }
        eprintln!("{habits:?} terminal: at most {} ms between events", longest.millis());
        assert!(longest <= Span::from_millis(700) && rig.said("SYMBOL").len() >= SYMBOLS_MAX - 1);
    }

    fn an_exit_that_is_slow_to_fill_is_not_cancelled_by_the_kill_that_sent_it(habits) {
        let mut rig = Rig::ready(habits).with("open BTCUSD buy 2 0 0");
        rig.run(Span::seconds(15));
        rig.tell("set fill_delay_ms 4000");
        rig.quote(47_700.0);
        rig.run_closely(Span::seconds(5));
        assert_eq!(rig.truth().positions, []);
        assert!(rig.sent.iter().all(|order| matches!(order.action, Action::Close { .. })));
    }

    fn a_muscle_that_closes_too_late_neither_cancels_nor_doubles_the_guards_exit(habits) {
        let mut rig = Rig::ready(habits).with("open BTCUSD buy 2 0 0");
        rig.run(Span::seconds(15));
        rig.step(TIMER);
        rig.tell("set fill_delay_ms 4000");
        rig.life = Life::Hung;
        rig.quote(47_700.0);
        rig.run_closely(Span::from_millis(1_200));
        assert_eq!(rig.truth().requests.len(), 1);
        rig.life = Life::Running;
        rig.run_closely(Span::seconds(4));
        assert_eq!(rig.truth().positions, []);
        rig.run_closely(Span::seconds(15));
        let truth = rig.truth();
        assert!(truth.requests.len() > 1, "only one of them closed");
        assert_eq!((truth.positions.len(), truth.entries()), (0, 1));
    }

    fn a_warm_symbol_ticks_on_while_cold_ones_load(habits) {
        let mut rig = Rig::new(habits, TUESDAY);
        rig.tell("symbol WARM");
        rig.tell("quote WARM 100 101");
        rig.settings.symbols.push(Symbol::literal("WARM"));
        let mut rig = rig.started();
        rig.run(Span::seconds(30));
        rig.tell("set cold_ticks_ms 45000");
        watch_many(&mut rig, 200);
        // It is the last that the muscle asks for.
        rig.settings.symbols.rotate_left(2);
        rig.start_muscle();
        run_quoting(&mut rig, "WARM", 20);
        let known = tick_times(&rig, "WARM").len();
        run_quoting(&mut rig, "WARM", 400);
        let times = tick_times(&rig, "WARM");
        assert!(times.is_sorted_by(|earlier, later| earlier < later));
        assert!(longest_gap(&times[known..]) <= Span::seconds(4) && times.len() - known > 360);
        assert!(!tick_times(&rig, "S0").is_empty() && tick_times(&rig, "S199").is_empty());
        assert_eq!(logged!(rig, TerminalConnected).len(), 2);
    }

    fn a_held_symbol_is_loaded_first(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set cold_ticks_ms 45000");
        watch_many(&mut rig, 20);
        rig.settings.symbols.rotate_left(1);
        let mut rig = rig.with("quote BTCUSD 50000 50010").with("open BTCUSD buy 0.1 0 0").started();
        assert_eq!(logged!(rig, Bar).iter().filter(|bar| bar.symbol == BTC).count(), 1_200);
        rig.run(Span::seconds(90));
        assert!(rig.now() - tick_times(&rig, "BTCUSD").pop().unwrap() <= Span::seconds(15));
    }

    fn only_a_held_symbol_gives_up_its_history_for_live_quotes(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set every_rates_ms 600000");
        watch_many(&mut rig, 1);
        let mut rig = rig.with("quote BTCUSD 50000 50010").with("open BTCUSD buy 0.1 0 0").started();
        run_quoting(&mut rig, "S0", 60);
        assert!(rig.now() - tick_times(&rig, "BTCUSD").pop().unwrap() <= Span::seconds(6));
        assert_eq!(tick_times(&rig, "S0"), []);
        // The history comes after all, and is too late.
        rig.tell("set every_rates_ms 0");
        rig.run(Span::minutes(10));
        let first_tick = tick_times(&rig, "BTCUSD")[0];
        assert!(logged!(rig, Bar).iter().all(|bar| bar.symbol != BTC || bar.time + Span::minutes(5) > first_tick));
        assert!(tick_times(&rig, "BTCUSD").is_sorted_by(|earlier, later| earlier < later));
        assert!(!tick_times(&rig, "S0").is_empty());
    }

    fn bars_that_block_and_exceed_the_terminals_limit_still_come(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set every_rates_ms 30000 max_bars 1000");
        rig.settings.backfill_bars = 18_000;
        let mut rig = rig.started();
        rig.run(Span::seconds(40));
        assert_eq!((logged!(rig, Bar).len(), logged!(rig, TerminalConnected).len()), (999, 1));
        rig.buy();
    }

    fn a_slow_calendar_comes_after_the_first_report_and_is_remembered(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set calendar_ms 120000").started();
        assert_eq!((logged!(rig, BrokerSnapshot).is_empty(), logged!(rig, Calendar).len()), (false, 0));
        rig.run(Span::minutes(2));
        assert_eq!((rig.said("NO_CALENDAR").len(), logged!(rig, Calendar).len()), (1, 1));
        assert_eq!(logged!(rig, TerminalConnected).len(), 1);
        reconnect(&mut rig);
        assert_eq!((logged!(rig, Calendar).len(), rig.truth().calendar_calls), (2, 1));
        rig.buy();
    }

    fn a_calendar_that_comes_while_the_muscle_is_away_is_not_lost(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("set calendar_ms 120000").started();
        rig.kill_muscle();
        rig.run(Span::minutes(3));
        reconnect(&mut rig);
        assert_eq!((logged!(rig, Calendar).len(), rig.truth().calendar_calls), (1, 1));
    }

    fn a_failing_calendar_is_asked_ever_more_rarely_and_holds_off_no_panic_close(habits) {
        let rules = ["news_blackout_before_min: 0", "news_blackout_after_min: 0", "suspend_panic_close_minutes: 15"];
        let rig = Rig::new(habits, TUESDAY).with_rules(&rules);
        let mut rig = rig.with("set calendar 0 calendar_ms 30000").started();
        rig.buy();
        // After pauses of 5, 10 and 20 minutes.
        for (minutes, calls) in [(4, 1), (2, 2), (9, 2), (2, 3), (18, 3), (3, 4)] {
            rig.run(Span::minutes(minutes));
            assert_eq!(rig.truth().calendar_calls, calls);
        }
        assert_eq!(logged!(rig, TerminalConnected).len(), 1);
        reconnect(&mut rig);
        assert_eq!((rig.said("NO_CALENDAR").pop().unwrap(), rig.truth().calendar_calls), ("NO_CALENDAR 5401".to_owned(), 4));
        rig.kill_muscle();
        rig.run(Span::minutes(16));
        assert_eq!(rig.truth().positions, []);
    }

    fn the_last_calendar_stands_in_only_at_the_offset_that_it_was_fetched_at(habits) {
        let release = format!("release {} USD high CPI", at("2026-03-11T12:30:00Z").millis());
        let mut rig = Rig::new(habits, "2026-03-08T06:50:10Z").with(release).started().with("set calendar 0");
        reconnect(&mut rig);
        assert_eq!((logged!(rig, Calendar).len(), rig.said("NO_CALENDAR").len()), (2, 0));
        rig.run_until(at("2026-03-08T07:02:00Z"));
        reconnect(&mut rig);
        assert_eq!((logged!(rig, Calendar).len(), rig.said("NO_CALENDAR").len()), (2, 1));
        rig.tell("set calendar 1");
        rig.run(Span::minutes(10));
        let calendars = logged!(rig, Calendar);
        assert!(calendars.len() == 3 && calendars.iter().all(|one| one.releases[0].time == at("2026-03-11T12:30:00Z")));
    }
}

#[test]
fn the_expert_advisor_cannot_make_a_call_that_blocks() {
    let built = std::path::PathBuf::from(std::env::var_os("RICKBRAIN_TERMINAL").unwrap());
    // A library names each function that it imports, after the name's length.
    let imports = |library: &str, name: &str| {
        let bytes = std::fs::read(built.join(library)).unwrap();
        String::from_utf8_lossy(&bytes).contains(&format!("_Z{}{name}", name.len()))
    };
    for call in ["CopyTicks", "CopyRates", "CalendarValueHistory", "CalendarEventById", "Sleep"] {
        assert!(imports("RickBrainFeed.so", call) && !imports("RickBrain.so", call), "{call}");
    }
    assert!(imports("RickBrain.so", "OrderSend") && !imports("RickBrainFeed.so", "OrderSend"));
}
