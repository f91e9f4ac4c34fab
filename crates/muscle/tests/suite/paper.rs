//! The paper feed, in a terminal's place.

use rickbrain_market_data::{Source, Window};
use rickbrain_muscle::paper::{PaperFeed, PaperSetup, Progress};

use super::*;

#[test]
fn bars_that_ticks_of_one_instant_close_share_a_commit_and_go_out_at_once() {
    let symbols = ["BTCUSD", "ETHUSD", "LTCUSD"].map(Symbol::literal);
    let source = |symbol| {
        let (bid, times) = (Price::new(1_000, 0), [0, 5, 6].map(|at| NOON + Span::minutes(at)));
        Source::of_ticks(times.map(|time| Tick { symbol, time, bid, ask: bid }).into()).unwrap()
    };
    let setup = PaperSetup {
        sources: symbols.map(source).into(),
        window: Window { from: NOON, to: Timestamp::NEVER },
        speed: f64::INFINITY,
        calendars: Vec::new(),
        label: String::new(),
    };
    let mut host = started(&empty_log());
    let mut feed = PaperFeed::new(setup, &host).unwrap();
    let closes = |host: &mut MuscleHost| {
        let effects = std::iter::from_fn(|| host.next_effect());
        effects
            .filter(|it| matches!(it, Effect::Recorded(Record { event: Event::BarClosed(_), .. })))
            .count()
    };

    assert_eq!(feed.advance(&mut host, START.wall).unwrap(), Progress::Busy);
    assert_eq!((feed.clock(), closes(&mut host)), (NOON + Span::minutes(5), 0));
    host.commit(Now { at: feed.clock(), ..START }).unwrap();
    assert_eq!(closes(&mut host), 3);
    assert_eq!(feed.advance(&mut host, START.wall).unwrap(), Progress::Ended);
}
