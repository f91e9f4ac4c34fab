//! A strategy that speaks for many symbols at one close, against the rate limit and the firm's budget.
//! Symbols, budget and reserve are each a fifth of the real ones, to keep it quick.

use rickbrain_events::*;

use crate::desk::listing;
use crate::rig::{Fate, Rig, START, config, v};
use crate::trader::OUTSIDER;

const BUDGET: usize = 400;
const REFUSED: Fate = Fate::Answered(Retcode(10_017));
const HALF: Directive = Directive::Close { fraction: Factor::HALF };
const CLOSE: Directive = Directive::Close { fraction: Factor::ONE };

fn symbols() -> impl Iterator<Item = Symbol> {
    (0..100).map(|number| v(&format!("S{number}")))
}

/// Each is at 100.
fn quoted(strategies: Option<&str>) -> Rig {
    let block = "{ digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
                 volume_max: 100, leverage: 100, max_allowed_spread: 50 }";
    let blocks: Vec<_> = symbols().map(|symbol| format!("  {symbol}: {block}")).collect();
    let config = config(
        "ftmo-swing",
        &format!("max_requests_per_day: {BUDGET}\nexit_request_reserve: 40\n{}", blocks.join("\n")),
    );
    let mut rig = Rig::new(strategies.map_or(config.clone(), |text| listing(&config, text)), START);
    rig.start();
    symbols().for_each(|symbol| rig.tick(symbol, v("100"), v("100")));
    rig
}

fn buy(limit: Option<&str>) -> Directive {
    Directive::Buy(EntryPlan {
        stop: v("90"),
        target: None,
        size: Some(Size::Lots(v("0.32"))),
        level: limit.map(|limit| Level::Limit(v(limit))),
        expires: None,
        tag: None,
        entropy: None,
    })
}

fn tell_all(rig: &mut Rig, directive: Directive) {
    for symbol in symbols() {
        let (strategy, time) = (OUTSIDER, rig.now);
        let told =
            Instruction { strategy, symbol, directive, time, config_hash: None, alias: None };
        rig.tell(Event::Instruction(Box::new(told)));
    }
}

fn holding_all() -> Rig {
    let mut rig = quoted(None);
    tell_all(&mut rig, buy(None));
    assert_eq!(rig.bridge().open_trades().count(), 100);
    rig
}

fn requests(rig: &Rig) -> usize {
    recorded!(rig, OrderRequested).len()
}

#[test]
fn a_signal_for_every_symbol_at_every_close_passes_and_a_loop_over_them_does_not() {
    let mut rig = quoted(None);
    let mut refused_after = |rounds, pause| {
        for _ in 0..rounds {
            rig.wait(pause);
            symbols().for_each(|symbol| rig.tell(Event::Signal(rig.signal(symbol, State::Flat))));
        }
        recorded!(rig, SignalRefused).len()
    };
    assert_eq!(refused_after(3, Span::minutes(5)), 0);
    assert_eq!(refused_after(11, Span::seconds(1)), 0);
    assert_eq!(refused_after(2, Span::seconds(1)), 200);
    assert_eq!(rig.alerts(), ["rate_limit"]);
}

#[test]
fn stops_that_trail_at_every_close_leave_a_request_to_close_each_position() {
    let mut rig = holding_all();
    for stop in ["91", "92", "93", "94"] {
        rig.wait(Span::minutes(5));
        tell_all(&mut rig, Directive::Move { stop: Some(v(stop)), target: None });
    }
    // Of the 160 that are not kept for exits, a quarter is left for entries.
    assert_eq!((requests(&rig), recorded!(rig, InstructionRefused)), (120, vec![]));
    symbols().for_each(|symbol| rig.tick(symbol, v("94"), v("94")));
    assert_eq!((requests(&rig), rig.bridge().open_trades().count()), (220, 0));
}

#[test]
fn entries_stop_while_all_that_is_open_can_still_be_closed() {
    let mut rig = holding_all();
    tell_all(&mut rig, CLOSE);
    tell_all(&mut rig, buy(None));
    // 160 were left above the reserve, and a position takes one and keeps two.
    assert_eq!(rig.bridge().open_trades().count(), 54);
    let refusal = recorded!(rig, InstructionRefused).remove(0).reason;
    assert_eq!(refusal, Refusal::RequestBudget { used: 254, limit: 400 });
}

#[test]
fn partial_closes_become_whole_ones_before_they_break_the_budget() {
    let mut rig = holding_all();
    (0..4).for_each(|_| tell_all(&mut rig, HALF));
    let reasons: Vec<_> = recorded!(rig, PositionClosed).iter().map(|one| one.reason).collect();
    assert_eq!((reasons, requests(&rig)), (vec![ExitReason::RequestBudget; 100], BUDGET));
}

#[test]
fn exits_that_are_refused_for_hours_keep_within_the_budget_and_go_once_one_is_taken() {
    let mut rig = holding_all();
    rig.fates.extend([REFUSED; 10_000]);
    tell_all(&mut rig, CLOSE);
    rig.wait(Span::hours(10));
    let tried = requests(&rig);
    assert!((220..=BUDGET - 100).contains(&tried), "{tried}");
    rig.fates.clear();
    rig.wait(Span::minutes(30));
    assert_eq!((requests(&rig), rig.bridge().open_trades().count()), (tried + 100, 0));
}

fn refused_for_an_hour() -> Rig {
    let mut rig = holding_all();
    rig.fates.extend([REFUSED; 10_000]);
    tell_all(&mut rig, CLOSE);
    rig.wait(Span::hours(1));
    rig.fates.clear();
    rig
}

#[test]
fn the_queue_moves_up_as_those_ahead_leave_it_by_their_stops() {
    let mut rig = refused_for_an_hour();
    symbols().skip(10).take(24).for_each(|symbol| rig.tick(symbol, v("89"), v("89")));
    assert_eq!(rig.bridge().open_trades().count(), 76);
    rig.wait(Span::minutes(31));
    assert_eq!(rig.bridge().open_trades().count(), 0);
}

#[test]
fn an_operator_who_insists_waits_for_no_turn() {
    let mut rig = refused_for_an_hour();
    rig.command(Command::FlattenNow);
    assert_eq!(rig.bridge().open_trades().count(), 0);
}

#[test]
fn the_kill_switch_waits_for_no_turn() {
    let mut rig = holding_all();
    rig.fates.extend([REFUSED; 100]);
    tell_all(&mut rig, CLOSE);
    rig.earn("-4600");
    rig.wait(Span::seconds(1));
    assert_eq!((rig.halts(), rig.bridge().open_trades().count()), (vec![HaltKind::Daily], 0));
}

#[test]
fn entries_that_expire_in_the_terminal_cost_nothing() {
    let mut rig = quoted(None);
    rig.fates.extend([Fate::Answered(Retcode::INVALID_EXPIRATION); BUDGET]);
    (0..5).for_each(|_| tell_all(&mut rig, buy(None)));
    assert_eq!(rig.bridge().open_trades().count(), 100);
}

#[test]
fn programs_hear_of_a_burst_of_instructions_in_few_reports() {
    let mut rig = quoted(Some(
        "- { name: outsider, http: true, heartbeat: false }\n\
         - { name: reader, builtin: regime, symbols: [COIN] }",
    ));
    tell_all(&mut rig, buy(Some("95")));
    rig.wait(Span::from_millis(1));
    let rows: Vec<_> =
        recorded!(rig, StancesReported).iter().map(|one| one.waiting.len()).collect();
    assert!(rows.last() == Some(&100) && rows.iter().sum::<usize>() < 2_200, "{rows:?}");
}
