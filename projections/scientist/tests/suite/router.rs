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
fn an_answer_that_a_what_if_lacks_costs_nothing_and_changes_no_score() {
    let mut bench = Bench::new(ACTIVE);
    bench.choose(&[], &[llm("a"), llm("b")]);
    for _ in 0..5 {
        bench.round(GREY);
        assert_eq!(all!(Fusion in bench.answer(fails(ServiceError::NotRecorded)))[0].score, 0.5);
    }
    assert_eq!(bench.outside().services[0].requests, 0);
}
