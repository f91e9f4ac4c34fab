use rickbrain_audit::{Story, TraceError, describe, trace, trace_bar};
use rickbrain_events::*;

use crate::audit::{BTC, RUN, START, log_of};

fn story_of_bar_ending(end: Timestamp) -> Story {
    trace_bar(&RUN.log, None, end - Span::minutes(2), None).unwrap()
}

#[test]
fn every_name_of_a_trade_leads_to_one_story_from_bar_to_exit() {
    let trade = RUN.history.trades()[1];
    let id = trade.trace_id.to_string();
    let story = trace(&RUN.log, None, &id).unwrap();
    let types: Vec<_> = story.lines.iter().map(|line| line.record.type_name()).collect();
    let mut rest = types.iter();
    for wanted in ["bar_closed", "gate_evaluated", "verdict", "fusion", "signal", "deal"] {
        assert!(rest.any(|&found| found == wanted), "{wanted} in {types:?}");
    }
    assert_eq!(types.iter().filter(|&&found| found == "position_closed").count(), 1);
    assert!(story.why_not.is_empty());

    let last_deal = story.lines.iter().rev().find_map(|line| match line.record.event {
        Event::Deal(deal) => Some(deal.ticket.to_string()),
        _ => None,
    });
    for name in [id[..8].to_uppercase(), trade.position.to_string(), last_deal.unwrap()] {
        assert_eq!(trace(&RUN.log, None, &name).unwrap().to_string(), story.to_string(), "{name}");
    }
    assert_eq!(story_of_bar_ending(trade.opened_at).trace, trade.trace_id);
}

#[test]
fn a_shut_gate_says_which_condition_failed_and_by_how_much() {
    let gate = RUN.records.iter().find_map(|record| match record.event {
        Event::GateEvaluated(gate) if gate.agents == Wakefulness::Asleep => {
            let only_calm = gate.entropy.passed && gate.swing_distance.passed;
            (only_calm && gate.expansion.value.is_some()).then_some(gate)
        }
        _ => None,
    });
    let (end, value) = (gate.unwrap().bar_end, gate.unwrap().expansion.value.unwrap());
    let expected = format!(
        "No entry in BTCUSD: the gate was shut, as volatility against its mean was {value:.3} and \
         must exceed 1.2 (off by {:.3}).",
        1.2 - value
    );
    assert_eq!(story_of_bar_ending(end).why_not, [expected]);
}

#[test]
fn a_low_score_and_an_open_position_are_named() {
    let found = RUN.records.iter().find_map(|record| match record.event {
        Event::Fusion(Fusion {
            objection: Some(Objection::Score { limit }), score, held, ..
        }) if held == State::Flat && limit > 0.5 => {
            let is_flat = |trade: &rickbrain_audit::Trade| {
                record.at < trade.opened_at || trade.closed_at < record.at
            };
            RUN.history.trades().iter().all(is_flat).then_some((record.at, limit - score))
        }
        _ => None,
    });
    let (end, short) = found.unwrap();
    assert!(story_of_bar_ending(end).why_not[0].ends_with(&format!("(off by {short:.3}).")));
    let held = story_of_bar_ending(RUN.history.trades()[0].opened_at + Span::minutes(10));
    assert_eq!(held.why_not, ["No entry in BTCUSD: a position was already open."]);
    let (open, trade) = (&held.open[0], &RUN.history.trades()[0]);
    assert_eq!((open.position, open.trace), (Some(trade.position), trade.trace_id));
}

#[test]
fn an_empty_reason_leaves_no_colon_and_one_bar_no_plural() {
    let by = Strategy::literal("operator");
    let resume = |reason: &str| {
        let reason = reason.to_owned();
        describe(&Event::Commanded(Commanded { command: Command::Resume, by, reason }))
    };
    assert_eq!([resume(""), resume(" ")], ["Command resume by operator"; 2]);
    assert_eq!(resume("see:"), "Command resume by operator: see:");
    assert_eq!(describe(&Event::BrokerLost(BrokerLost { reason: String::new() })), "Broker lost");
    let wanted = ChartWanted { symbol: BTC, timeframe: Timeframe::H1, bars: 1 };
    assert!(describe(&Event::ChartWanted(wanted)).ends_with("1 H1 bar of BTCUSD"));
}

#[test]
fn outages_and_modes_are_told_with_their_beginning_and_end() {
    let is_the_muscles = |record: &&Record| record.id.stream.role() == Role::Muscle;
    let mut records: Vec<Record> =
        RUN.records.iter().filter(is_the_muscles).take(99).cloned().collect();
    let first = |name| records.iter().find(|one| one.type_name() == name).unwrap().event.clone();
    let (loaded, shown) = (first("config_loaded"), first("broker_snapshot"));
    let Event::Started(started) = first("started") else { panic!("a start") };
    let live = Event::Started(Started { mode: Mode::Live, ..started });
    let account = Account { login: 1, server: "simulated".to_owned() };
    let chosen = |mode| Event::ExecutionChosen(ExecutionChosen { mode });
    let hour = |count| START + Span::days(1) + Span::hours(count);
    for (count, event) in [
        (0, Event::BrokerLost(BrokerLost { reason: "no answer".to_owned() })),
        (1, shown.clone()),
        (2, loaded),
        (2, live),
        (3, shown),
        (3, Event::TerminalConnected(TerminalConnected { account, mode: ExecutionMode::Shadow })),
        (4, chosen(ExecutionMode::Off)),
        (5, chosen(ExecutionMode::Shadow)),
        (5, Event::Suspended(Suspended { strategy: Strategy::BRAIN, lagging: true })),
        (6, Event::TIMER),
    ] {
        let last = records.last().unwrap().id;
        records.push(Record::root(RecordId { seq: last.seq + 1, ..last }, hour(count), event));
    }
    let log = log_of(&records);
    let kinds =
        ["broker_away", "muscle_down", "broker_away", "shadow", "execution_off", "suspended"];
    for (count, kind) in (0..).zip(kinds) {
        let story = trace_bar(&log, None, hour(count) + Span::minutes(30), None).unwrap();
        let told: Vec<_> =
            story.obstacles.iter().map(|one| (one.kind, one.at, one.until)).collect();
        assert_eq!(told, [(kind, hour(count), (count < 5).then(|| hour(count + 1)))]);
    }
}

#[test]
fn what_is_not_there_is_not_found() {
    let elsewhere = RecordId { stream: RUN.records[0].id.stream, seq: 1 << 40 };
    for id in ["", "999999999", "../x", &TraceId::rooted_at(elsewhere).to_string()] {
        assert!(matches!(trace(&RUN.log, None, id), Err(TraceError::NotFound(_))), "{id}");
    }
    let found = trace_bar(&RUN.log, None, START - Span::days(1), Some(BTC));
    assert!(matches!(found, Err(TraceError::NoBar { .. })));
}

#[test]
fn text_from_outside_cannot_drive_a_terminal() {
    let reason = "\u{1b}[2J\u{9b}1m\r\nfake line\u{202e}<b>".to_owned();
    let words = describe(&Event::BrokerLost(BrokerLost { reason }));
    assert_eq!(words, r"Broker lost: \u{1b}[2J\u{9b}1m\r\nfake line\u{202e}<b>");
}
