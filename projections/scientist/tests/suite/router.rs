//! The order of backends, their budgets and their breakers.

use rickbrain_events::*;

use crate::outside::*;
use crate::support::*;

const EVERY_BAR: &str = r#"{"llm": {"mode": "active", "interval_minutes": 5}}"#;

fn bench(services: &[Service]) -> Bench {
    let mut bench = Bench::new(EVERY_BAR);
    bench.choose(&[], services);
    bench
}

/// A letter for each grey bar: the backend that was asked, or a dot. Each call ends in `outcome`.
fn asked(bench: &mut Bench, bars: usize, outcome: &Heard) -> String {
    let one = |_| match &all!(Asked in bench.round(GREY))[..] {
        [asked] => {
            bench.answer(outcome.clone());
            asked.service.as_str()[..1].to_owned()
        }
        _ => ".".to_owned(),
    };
    (0..bars).map(one).collect()
}

/// From a snapshot, as a host does.
fn restart(bench: &mut Bench, services: &[Service]) {
    let mut bytes = Vec::new();
    binary::append(&bench.engine, &mut bytes);
    bench.engine = binary::decode(&bytes).unwrap();
    bench.choose(&[], services);
    bench.start();
    bench.report(&[]);
}

#[test]
fn the_next_backend_gets_the_same_prompt_and_the_time_that_is_left() {
    let mut bench = bench(&[Service { timeout: Some(Span::seconds(4)), ..llm("a") }, llm("b")]);
    let first = all!(Asked in bench.round(GREY)).remove(0);
    assert_eq!((first.service.as_str(), first.within), ("a", Span::seconds(4)));
    let next = all!(Asked in bench.answer(fails(ServiceError::Http))).remove(0);
    assert_eq!(
        (next.service.as_str(), next.within, &next.prompt),
        ("b", Span::seconds(9), &first.prompt)
    );
    assert_eq!(all!(Fusion in bench.answer(says(0.7)))[0].score, 0.7);
}

#[test]
fn a_backend_that_takes_all_the_time_leaves_none_for_the_next() {
    let mut bench = bench(&[llm("a"), llm("b")]);
    let asked = all!(Asked in bench.round(GREY)).remove(0);
    let decided = bench.input(Event::Replied(Box::new(asked.timed_out(bench.engine.last()))));
    assert_eq!(
        all!(Fusion in decided)[0].objection,
        Some(Objection::Unanswered(ServiceError::Timeout))
    );
}

#[test]
fn budgets_outlast_a_restart_and_reset_at_midnight_utc() {
    let services = [
        Service { daily_requests: Some(2), ..llm("a") },
        Service { daily_tokens: Some(250), ..llm("b") },
    ];
    let mut bench = bench(&services);
    let midnight = bench.now + Span::days(1);
    assert_eq!(asked(&mut bench, 6, &says(0.5)), "aabbb.");
    restart(&mut bench, &services);
    let standing = bench.outside().services.remove(0);
    assert_eq!(
        (standing.barred, standing.barred_until),
        (Some(ServiceError::Budget), Some(midnight))
    );
    assert_eq!(bench.fuse(GREY).objection, Some(Objection::Unanswered(ServiceError::Budget)));
    bench.now = midnight - Span::minutes(10);
    assert_eq!(asked(&mut bench, 2, &says(0.5)), ".a");
}

#[test]
fn a_breaker_opens_outlasts_a_restart_backs_off_and_heals() {
    let (mut bench, down) = (bench(&[llm("a")]), fails(ServiceError::Unreachable));
    assert_eq!(asked(&mut bench, 2, &down), "aa");
    bench.round(GREY);
    let alert = Alert::ServicePaused {
        service: ServiceName::literal("a"),
        error: ServiceError::Unreachable,
    };
    assert_eq!(all!(Alert in bench.answer(down.clone())), [alert]);
    restart(&mut bench, &[llm("a")]);
    assert_eq!(bench.outside().services[0].barred, Some(ServiceError::Breaker));
    assert_eq!(asked(&mut bench, 9, &down), "..a.....a");
    assert_eq!(asked(&mut bench, 13, &says(0.5)), "...........aa");
    assert_eq!(asked(&mut bench, 4, &down), "aaa.");
}

#[test]
fn after_a_pause_one_call_at_a_time_is_let_through() {
    let mut bench = bench(&[llm("a")]);
    assert_eq!(asked(&mut bench, 5, &fails(ServiceError::Http)), "aaa..");
    assert_eq!(all!(Asked in bench.round(GREY)).len(), 1);
    assert!(all!(Asked in bench.dictate(ETH, GREY)).is_empty());
}

#[test]
fn a_rate_limit_pauses_at_once_for_its_delay_or_the_breakers() {
    for (retry_after, expected) in
        [(Some(Span::seconds(46)), "aaa."), (Some(Span::minutes(7)), "a.a."), (None, "a..a")]
    {
        let limited = Heard::Failed(ServiceFault { retry_after, ..ServiceError::RateLimit.into() });
        assert_eq!(asked(&mut bench(&[llm("a")]), 4, &limited), expected);
    }
}

#[test]
fn a_spent_daily_quota_is_alerted_at_once_and_left_alone_until_it_is_back() {
    let mut bench = bench(&[llm("a")]);
    let (error, retry_after) = (ServiceError::RateLimit, Some(Span::hours(3)));
    let spent = ServiceFault { retry_after, ..error.because("the daily quota is used up") };
    bench.round(GREY);
    let paused = Alert::ServicePaused { service: ServiceName::literal("a"), error };
    assert_eq!(all!(Alert in bench.answer(Heard::Failed(spent))), [paused]);
    let shown = bench.outside().services[0].to_string();
    assert!(shown.ends_with("E-RATE-LIMIT (the daily quota is used up)"), "{shown}");
    assert_eq!(asked(&mut bench, 36, &says(0.5)), ".".repeat(35) + "a");
    assert_eq!(bench.outside().services[0].error_detail, "");
}

#[test]
fn an_answer_that_a_what_if_lacks_costs_nothing_and_changes_no_score() {
    let mut bench = Bench::new(ACTIVE);
    bench.choose(&[], &[llm("a"), llm("b")]);
    for _ in 0..5 {
        bench.round(GREY);
        assert_eq!(all!(Fusion in bench.answer(fails(ServiceError::NotRecorded)))[0].score, 0.5);
    }
    assert_eq!(bench.outside().services[0].requests, 0);
}

/// What the agents of 500 held symbols decide at one close, where 16 of them are outside.
fn crowded_close(prompt: &str) -> (Bench, Vec<Event>) {
    let names: Vec<_> = (0..16).map(|number| format!("own{number}")).collect();
    let each = |value: &str| {
        names.iter().map(|name| format!(r#""{name}": {value}"#)).collect::<Vec<_>>().join(",")
    };
    let (own, prompts) = (each(r#"{"weight": 0.1}"#), each(&format!(r#""{prompt}""#)));
    let mut bench = Bench::new(&format!(
        r#"{{"agents": {{"own": {{{own}}}}}, "phases": {{"monitoring": {{"prompts": {{{prompts}}}}}}}}}"#
    ));
    let unbudgeted = |name: &String| Service { model: None, daily_requests: None, ..llm(name) };
    bench.choose(&[ContextFeed::Macro], &names.iter().map(unbudgeted).collect::<Vec<_>>());
    bench.poll(ContextFeed::Macro, prompt, Some(1.0));
    let held: Vec<_> =
        (0..500).map(|number| (format!("S{number}").parse().unwrap(), State::Long)).collect();
    bench.report(&held);
    bench.now = bench.now + M5;
    let close = |&(symbol, _): &(Symbol, State)| {
        let mut closed = bench.bar(Timeframe::M5, 99.0, 101.0);
        closed.bar.symbol = symbol;
        bench.input(Event::BarClosed(closed))
    };
    let decided = held.iter().flat_map(close).collect();
    (bench, decided)
}

#[test]
fn a_crowded_close_opens_a_bounded_number_of_calls_and_the_rest_abstain() {
    let (mut bench, decided) = crowded_close("Judge.");
    let is_busy = |it: &&Verdict| it.reasoning == Reasoning::Unanswered(ServiceError::Busy);
    assert_eq!(all!(Asked in decided).len(), 512);
    assert_eq!(all!(Verdict in decided).iter().filter(is_busy).count(), 500 * 16 - 512);
    bench.answer(says(0.5));
    assert_eq!(all!(Asked in bench.managed_bar()).len(), 16);
}

#[test]
fn a_crowded_close_with_the_longest_prompts_fits_a_third_of_a_commit() {
    let (_, decided) = crowded_close(&"📈".repeat(2_000));
    let mut bytes = Vec::new();
    decided.iter().for_each(|event| binary::append(event, &mut bytes));
    assert!(all!(Asked in decided).len() < 512);
    assert!((4 << 20..(16 << 20) / 3).contains(&bytes.len()), "{}", bytes.len());
}
