//! An account as traders really have it: manual trades, edited config, a clock that gets corrected,
//! and files that go missing.

use rickbrain_events::ExecutionMode::{Active, Shadow};
use rickbrain_events::*;
use rickbrain_muscle::Reply;

use crate::live::Live;
use crate::rig::*;

const ETH: Symbol = rickbrain_events::constant!(Symbol, "ETHUSD");

fn active(rig: Rig) -> Live {
    let mut live = Live::of(rig).waived();
    live.start(Active).unwrap();
    live
}

fn ruled(habits: Habits, rules: &[&str]) -> Live {
    active(Rig::new(habits, TUESDAY).with_rules(rules))
}

impl Live {
    fn wait(&mut self, seconds: u32) {
        self.run(Span::seconds(seconds)).unwrap();
    }

    /// Keeps another symbol ticking at this price.
    fn wait_at(&mut self, symbol: &str, bid: f64, seconds: u32) {
        for _ in 0..seconds.div_ceil(5) {
            self.rig.tell(format!("quote {symbol} {bid} {}", bid + 1.0));
            self.wait(5);
        }
    }

    fn move_to(&mut self, bid: f64, seconds: u32) {
        self.rig.bid = Some(bid);
        self.wait(seconds);
    }

    /// The terminal goes on alone.
    fn stay_down(&mut self, bid: f64, minutes: u32) {
        self.stop();
        self.rig.bid = Some(bid);
        self.rig.run(Span::minutes(minutes));
    }

    fn edit(&mut self, rules: &[&str]) {
        self.rig.config = config_with(rules);
        self.start(Active).unwrap();
    }

    fn held(&mut self) -> usize {
        self.rig.truth().positions.len()
    }

    fn halts(&mut self) -> Vec<HaltKind> {
        self.host().bridge().halts().collect()
    }

    #[track_caller]
    fn assert_left_alone(&mut self, positions: usize) {
        assert_eq!(
            (self.held(), self.halts(), logged!(self.rig, Breached)),
            (positions, vec![], vec![])
        );
    }

    fn last_refusal(&self) -> &'static str {
        self.rig.refusals().last().map_or("none", Refusal::code)
    }

    fn segments(&self) -> Vec<std::path::PathBuf> {
        let list = |path: &std::path::Path| {
            std::fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path())
        };
        let mut files: Vec<_> =
            list(self.directory.path()).flat_map(|stream| list(&stream)).collect();
        files.retain(|file| file.extension().is_some_and(|ending| ending == "seg"));
        files.sort();
        files
    }
}

scenarios! {
    fn a_quote_from_before_a_symbol_was_dropped_closes_nothing(habits) {
        let mut rig = Rig::new(habits, TUESDAY).with("symbol ETHUSD contract 10 leverage 20").with("quote ETHUSD 3000 3001");
        rig.settings.symbols.push(ETH);
        let mut live = active(rig);
        live.wait_at("ETHUSD", 3_000.0, 40);
        live.rig.settings.symbols.pop();
        live.start(Active).unwrap();
        live.wait_at("ETHUSD", 3_600.0, 20);
        live.rig.tell("open ETHUSD buy 2 3550 0 by hand");
        live.wait_at("ETHUSD", 3_600.0, 60);
        live.assert_left_alone(1);
        assert_eq!(live.standing().equity, live.rig.truth().equity);
    }

    fn a_clock_that_was_fast_for_a_moment_moves_no_floor_and_delays_no_kill(habits) {
        for hours in [1, 24] {
            let mut live = ruled(habits, &[]);
            live.rig.tell("open BTCUSD buy 1 0 0 by hand");
            live.wait(10);
            let id = live.rig.truth().positions[0].id;
            live.move_to(48_000.0, 10);
            live.rig.tell(format!("position {id} close"));
            live.rig.tell("open BTCUSD buy 1 0 0 by hand");
            live.wait(10);
            live.set_clock(Span::hours(hours));
            live.wait(5);
            live.set_clock(Span::ZERO);
            live.wait(10);
            live.assert_left_alone(1);
            live.move_to(45_400.0, 5);
            assert_eq!((live.halts(), live.standing().daily.floor), (vec![HaltKind::Daily], dollars(95_000)));
        }
    }

    fn a_position_outlasts_a_clock_that_is_a_day_out(habits) {
        for hours in [24, -24] {
            let mut live = ruled(habits, &[]);
            live.buy();
            live.set_clock(Span::hours(1).times(hours));
            live.wait(30);
            live.assert_left_alone(1);
            assert!(live.rig.alerts().contains("machine's clock"), "{}", live.rig.alerts());
            live.command(Command::Flatten);
            assert_eq!(live.rig.exits(), [ExitReason::Flatten]);
        }
    }

    fn trading_resumes_at_once_after_a_start_on_a_fast_clock(habits) {
        let mut live = ruled(habits, &[]);
        live.stop();
        live.set_clock(Span::hours(24));
        live.start(Active).unwrap();
        live.set_clock(Span::ZERO);
        live.start(Active).unwrap();
        live.wait(620);
        live.buy();
        assert_eq!((live.held(), live.last_refusal(), logged!(live.rig, DayOpened).len()), (1, "none", 1));
    }

    fn the_firms_day_turns_by_the_servers_clock(habits) {
        // Prague's midnight is 23:00 UTC. The server is 78 s behind this machine, then ahead.
        for (offset, turns) in [(7_122, "2026-01-13T23:01:18Z"), (7_278, "2026-01-13T22:58:42Z")] {
            let mut live = active(Rig::new(habits, "2026-01-13T22:56:00Z").with(format!("offset 0 {offset}")));
            live.run(at(turns) - Span::seconds(12) - live.rig.now()).unwrap();
            assert_eq!(logged!(live.rig, DayOpened).len(), 1);
            live.wait(20);
            assert_eq!(logged!(live.rig, DayOpened).len(), 2);
        }
    }

    fn nothing_opens_while_only_one_clock_has_passed_the_firms_midnight(habits) {
        let mut live = active(Rig::new(habits, "2026-01-13T22:58:00Z"));
        live.set_clock(Span::seconds(100));
        live.wait(5);
        live.send(State::Long);
        assert_eq!(live.rig.refusals(), [Refusal::Broker(Retcode::DAY_IN_DOUBT)]);
    }

    fn an_edited_initial_balance_moves_no_floor(habits) {
        for edited in ["initial_balance: 200000", "initial_balance: 50000"] {
            let mut live = ruled(habits, &[]);
            live.rig.tell("open BTCUSD buy 0.1 45000 0 by hand");
            live.edit(&[edited]);
            live.assert_left_alone(1);
            assert_eq!((live.standing().daily.floor, live.standing().overall.floor), (dollars(95_000), dollars(90_000)));
            assert!(live.rig.alerts().contains("initial_balance is now"), "{}", live.rig.alerts());
            let id = live.rig.truth().positions[0].id;
            live.rig.tell(format!("position {id} close"));
            live.wait(10);
            live.buy();
            assert_eq!(live.last_refusal(), "in_doubt");
            live.edit(&[]);
            live.buy();
            assert_eq!(live.held(), 1);
        }
    }

    fn a_tighter_limit_that_would_liquidate_does_not_reach_the_expert_either(habits) {
        let mut live = ruled(habits, &[]);
        live.rig.tell("open BTCUSD buy 1 0 0 by hand");
        live.move_to(47_000.0, 10);
        live.edit(&["max_daily_loss_pct: 0.02"]);
        live.assert_left_alone(1);
        assert!(live.rig.alerts().contains("edited loss limits"), "{}", live.rig.alerts());
        live.stay_down(45_000.0, 1);
        assert_eq!(live.held(), 0);
    }

    fn our_position_is_managed_after_its_symbol_is_dropped(habits) {
        let mut live = ruled(habits, &[]);
        live.buy();
        let held = live.rig.truth().positions[0];
        live.rig.settings.symbols.clear();
        live.start(Active).unwrap();
        live.rig.reach_target(held);
        live.wait(20);
        assert!(live.rig.truth().positions[0].stop > held.price);
        live.command(Command::Flatten);
        live.command(Command::Resume);
        live.buy();
        assert_eq!((live.held(), live.last_refusal()), (0, "not_watched"));
    }

    fn a_manual_position_on_an_unknown_symbol_is_valued_at_once_and_bars_nothing(habits) {
        let mut live = active(Rig::new(habits, TUESDAY).with("symbol ODD contract 100 leverage 50").with("quote ODD 500 501"));
        live.rig.tell("open ODD sell 1 510 0 by hand");
        live.wait_at("ODD", 500.0, 30);
        live.wait_at("ODD", 505.0, 10);
        assert_eq!(live.standing().equity, dollars(99_400));
        live.buy();
        assert_eq!((live.held(), live.last_refusal()), (2, "none"));
    }

    fn a_position_whose_ticks_do_not_come_is_valued_by_asking(habits) {
        let mut live = active(Rig::new(habits, TUESDAY).with("symbol ODD contract 100 leverage 50").with("quote ODD 500 501"));
        // History never finishes loading, so no tick of it is sent for twenty seconds.
        live.rig.tell("open ODD buy 1 0 0 by hand");
        live.wait(5);
        live.wait_at("ODD", 470.0, 10);
        assert_eq!(live.standing().equity, dollars(96_900));
    }

    fn a_rollover_by_reopening_counts_a_loss_once(habits) {
        let mut live = active(Rig::new(habits, "2026-01-13T21:56:10Z").with("set rollover_reopens 1"));
        live.buy();
        live.move_to(49_800.0, 260);
        assert_eq!(live.rig.truth().deals.len(), 4);
        assert_eq!(live.standing().equity, live.rig.truth().equity);
        live.command(Command::Flatten);
        assert_eq!(logged!(live.rig, PositionClosed)[0].net_profit, live.rig.truth().balance - dollars(100_000));
        assert_eq!(live.rig.alerts().lines().count(), 1, "{}", live.rig.alerts());
    }

    fn a_short_is_expected_to_pay_what_the_broker_last_charged_it(habits) {
        let rig = Rig::new(habits, "2026-01-12T21:56:10Z");
        let mut live = active(rig.with("symbol BTCUSD swap_points -30000"));
        live.rig.tell("open BTCUSD sell 1 0 0 by hand");
        live.wait(600);
        live.stay_down(50_000.0, 23 * 60 + 20);
        live.start(Active).unwrap();
        live.wait(10);
        assert_eq!(live.standing().overall.kill, dollars(91_000 + 300));
    }

    fn a_peak_that_passed_while_the_broker_was_away_is_rebuilt(habits) {
        let mut live = ruled(habits, &["drawdown_type: trailing"]);
        live.rig.tell("open BTCUSD buy 1 0 0 by hand");
        live.wait(10);
        let at_50_000 = live.rig.truth().equity;
        live.rig.tell("set connected 0");
        live.move_to(53_000.0, 600);
        // More than one message holds.
        (0..2_500).for_each(|_| live.rig.quote(52_000.0));
        live.move_to(50_500.0, 600);
        live.rig.log.clear();
        live.rig.tell("set connected 1");
        live.wait(180);
        let events = live.rig.log.iter().map(|record| &record.event);
        let mut before_report = events.take_while(|event| !matches!(event, Event::BrokerSnapshot(_)));
        assert!(before_report.any(|event| matches!(event, Event::BarClosed(closed) if closed.bar.close == Price::new(50_500, 0))));
        assert_eq!(live.standing().overall.floor, at_50_000 + dollars(3_000 - 10_000));
    }

    fn without_a_calendar_nothing_opens_unless_the_blackout_is_off(habits) {
        let mut live = active(Rig::new(habits, TUESDAY).with("set calendar 0"));
        live.buy();
        assert_eq!((live.held(), live.last_refusal()), (0, "calendar_missing"));
        assert!(live.rig.alerts().contains("calendar"));
        live.edit(&["news_blackout_before_min: 0", "news_blackout_after_min: 0"]);
        live.buy();
        assert_eq!(live.held(), 1);
    }

    fn a_tick_dated_a_month_ahead_changes_nothing_in_shadow(habits) {
        let mut live = Live::of(Rig::new(habits, TUESDAY));
        live.start(Shadow).unwrap();
        live.buy();
        live.rig.tell(format!("stray BTCUSD {}", Span::days(30).millis()));
        live.wait(10);
        live.start(Shadow).unwrap();
        live.move_to(49_000.0, 20);
        assert_eq!(live.rig.exits(), [ExitReason::InitialStop]);
        assert!(logged!(live.rig, Deal).iter().all(|deal| deal.swap == Money::ZERO));
    }

    fn a_shadow_stop_fires_on_the_bars_of_an_outage(habits) {
        let mut live = Live::of(Rig::new(habits, TUESDAY));
        live.start(Shadow).unwrap();
        live.buy();
        live.stay_down(49_900.0, 20);
        live.stay_down(46_500.0, 30);
        live.stay_down(50_000.0, 40);
        live.start(Shadow).unwrap();
        assert_eq!(live.rig.exits(), [ExitReason::InitialStop]);
    }

    fn the_peak_and_the_midnight_of_a_downtime_are_rebuilt(habits) {
        let rules = ["drawdown_type: trailing", "daily_loss_anchor: higher_of_balance_and_equity"];
        // By ticks, and after more than an hour by bars.
        for minutes in [10, 30] {
            let midnight = at("2026-01-13T23:00:00Z");
            let start = midnight - Span::minutes(minutes + 5);
            let mut live = active(Rig::new(habits, &start.to_string()).with_rules(&rules).with("symbol BTCUSD swap_points 0"));
            live.rig.tell("open BTCUSD buy 1 0 0 by hand");
            live.wait(10);
            let at_50_000 = live.rig.truth().equity;
            live.stay_down(53_000.0, minutes);
            live.stay_down(52_000.0, minutes);
            live.stay_down(50_500.0, minutes);
            live.start(Active).unwrap();
            assert_eq!(live.standing().overall.floor, at_50_000 + dollars(3_000 - 10_000));
            assert_eq!(live.standing().daily.floor, at_50_000 + dollars(2_000 - 5_000));
        }
    }

    fn credit_hides_no_loss_from_the_guard(habits) {
        let mut live = active(Rig::new(habits, TUESDAY).with("set credit 5000"));
        live.buy();
        assert_eq!((live.held(), live.rig.alerts()), (1, String::new()));
        live.rig.tell("open BTCUSD buy 2 0 0 by hand");
        live.stay_down(47_800.0, 1);
        assert_eq!(live.held(), 0);
    }

    fn flatten_waits_for_the_end_of_a_ban_on_closing(habits) {
        let mut live = ruled(habits, &["news_trading_forbidden: true"]);
        live.buy();
        // A release that the calendar had not shown, so the position is caught inside.
        live.rig.tell(format!("release {} USD high CPI", (live.rig.now() + Span::minutes(2)).millis()));
        live.start(Active).unwrap();
        live.command(Command::Flatten);
        live.wait(900);
        assert_eq!((live.held(), live.halts()), (1, vec![HaltKind::Operator]));
        live.wait(120);
        assert_eq!(live.held(), 0);
    }
}

#[test]
fn active_is_not_left_with_a_position_open() {
    let mut live = ruled(Habits::Plain, &[]);
    live.buy();
    for mode in [Shadow, ExecutionMode::Off] {
        assert!(live.start(mode).unwrap_err().to_string().contains("open trades"));
    }
    // Nor does a muscle that knows nothing of the position disarm the guard.
    live.directory = tempfile::TempDir::new().unwrap();
    live.start(Shadow).unwrap();
    live.rig.tell("open BTCUSD buy 5 0 0 by hand");
    live.move_to(49_000.0, 15);
    assert_eq!(live.held(), 0);
}

#[test]
fn a_paired_muscle_opens_nothing_before_it_has_met_its_brain() {
    let mut live = ruled(Habits::Plain, &[]);
    live.is_paired = true;
    live.start(Active).unwrap();
    live.buy();
    assert_eq!((live.held(), live.replies.last()), (0, Some(&Reply::Unavailable)));
}

#[test]
fn nothing_is_sent_or_acknowledged_once_the_log_is_deleted() {
    let mut live = ruled(Habits::Plain, &[]);
    std::fs::remove_file(live.segments().pop().unwrap()).unwrap();
    assert!(live.run(Span::seconds(10)).unwrap_err().to_string().contains("was deleted or cut"));
}

#[test]
fn a_halt_outlasts_the_cutting_of_its_segment() {
    let mut live = ruled(Habits::Plain, &[]);
    let open = live.segments().pop().unwrap();
    let before = std::fs::read(&open).unwrap();
    live.command(Command::Halt);
    live.running = None;
    std::fs::write(open, before).unwrap();
    live.start(Active).unwrap();
    assert_eq!(live.halts(), [HaltKind::Operator]);
    assert!(live.rig.alerts().contains("has lost records"));
}

#[test]
fn a_repaired_log_needs_no_waiver_to_guard_its_position() {
    let mut live = ruled(Habits::Plain, &[]);
    live.buy();
    live.stop();
    let first = live.segments().remove(0);
    let mut bytes = std::fs::read(&first).unwrap();
    bytes[200] ^= 1;
    std::fs::write(first, bytes).unwrap();
    assert_eq!(
        rickbrain_node::repair(&rickbrain_journal::Log::on_disk(live.directory.path()))
            .unwrap()
            .len(),
        1
    );
    (live.rig.settings.waiver, live.rig.settings.is_approved) = (None, false);
    live.start(Active).unwrap();
    assert_eq!(live.tickets(), [live.rig.truth().positions[0].id]);
}
