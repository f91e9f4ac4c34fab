//! What a tape plays, and when.
use std::sync::Arc;

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_events::{Event, Side, Symbol, Timestamp};
use rickbrain_journal::{Installed, Log, MemoryStorage};
use rickbrain_market_data::{BACKFILL, Guide, Source, Synthetic, Tape, Window, import, stored};

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
const ETH: Symbol = rickbrain_events::constant!(Symbol, "ETHUSD");
const START: Timestamp = Timestamp::from_millis(1_735_689_600_000);
const ALWAYS: Window = Window { from: Timestamp::EPOCH, to: Timestamp::NEVER };

fn at(seconds: u32) -> Timestamp {
    START + Span::seconds(seconds)
}

fn bar(symbol: Symbol, time: Timestamp) -> Bar {
    let [open, high, low, close] = [100, 120, 80, 110].map(|whole| Price::new(whole, 0));
    let (volume, spread) = Default::default();
    Bar { symbol, timeframe: Timeframe::M5, time, open, high, low, close, volume, spread }
}

fn bars(symbol: Symbol, seconds: &[u32]) -> Source {
    Source::of_bars(seconds.iter().map(|&start| bar(symbol, at(start))).collect()).unwrap()
}

fn ticks(symbol: Symbol, seconds: &[u32]) -> Source {
    let (bid, ask) = (Price::new(7, 0), Price::new(8, 0));
    Source::of_ticks(seconds.iter().map(|&s| Tick { symbol, time: at(s), bid, ask }).collect())
        .unwrap()
}

fn tape(sources: Vec<Source>, window: Window) -> Tape {
    Tape::new(sources, window, &Config::parse(&Preset::DEFAULT.text()).unwrap()).unwrap()
}

struct Move {
    at: Timestamp,
    event: Event,
}

/// A long position, whose levels each stop the price once.
struct Levels {
    levels: Vec<Price>,
    bid: Price,
}

impl Guide for Levels {
    fn next_level(&self, _: Symbol, to: Price) -> Option<Price> {
        self.levels
            .iter()
            .copied()
            .find(|&level| self.bid.min(to) < level && level < self.bid.max(to))
    }

    fn side_at_stake(&self, _: Symbol) -> Option<Side> {
        Some(Side::Long)
    }

    fn side_held(&self, _: Symbol) -> Option<Side> {
        Some(Side::Long)
    }
}

fn play(mut tape: Tape, levels: &[i64]) -> Vec<Move> {
    let levels = levels.iter().map(|&whole| Price::new(whole, 0)).collect();
    let (mut moves, mut guide) = (Vec::new(), Levels { levels, bid: Price::ZERO });
    while let Some(next) = tape.next_play(&guide).unwrap() {
        guide.bid = next.event().quote().map_or(guide.bid, |quote| quote.bid);
        guide.levels.retain(|&level| level != guide.bid);
        moves.push(Move { at: next.at(), event: next.event() });
    }
    moves
}

/// Each move as `second:bid`, or `second:bar`.
fn told(moves: &[Move]) -> String {
    let tell = |Move { at, event }: &Move| {
        let what = event.quote().map_or("bar".to_owned(), |quote| quote.bid.to_string());
        format!("{}:{what}", (*at - START).millis() / 1_000)
    };
    moves.iter().map(tell).collect::<Vec<_>>().join(" ")
}

fn story(sources: Vec<Source>, window: Window) -> String {
    told(&play(tape(sources, window), &[]))
}

#[test]
fn a_bar_runs_open_low_high_close_with_a_quote_at_each_level_and_is_known_at_its_end() {
    let mut tapes = [(); 2].map(|()| tape(vec![bars(BTC, &[0])], ALWAYS));
    tapes[1].fill_stops_at_low();
    let [plain, stressed] = tapes.map(|tape| told(&play(tape, &[70, 90, 115])));
    assert_eq!(plain, "0:100 100:90 100:80 200:115 200:120 299:110 300:bar");
    assert!(stressed.starts_with("0:100 100:80 200:"), "{stressed}");
}

#[test]
fn the_larger_of_the_files_spread_and_the_configured_one_is_charged() {
    for (in_file, charged) in [(3, 17), (40, 40)] {
        // The catalogue's 0.85 bp, of the open.
        let (open, spread) = (Price::new(200_000, 0), Price::new(in_file, 0));
        let wide = Bar { open, high: open, spread, ..bar(BTC, START) };
        let moves = play(tape(vec![Source::of_bars(vec![wide]).unwrap()], ALWAYS), &[]);
        let quote = moves[0].event.quote().unwrap();
        assert_eq!(quote.ask - quote.bid, Price::new(charged, 0));
    }
}

#[test]
fn history_has_no_quotes_and_is_limited_and_a_bar_must_end_inside_the_window() {
    let m5 = Timeframe::M5.span();
    let times = [START - BACKFILL - m5, START - BACKFILL, START - m5, START, START + m5];
    let btc = Source::of_bars(times.map(|time| bar(BTC, time)).into()).unwrap();
    let played = story(vec![btc, ticks(ETH, &[310, 320])], Window { from: START, to: at(320) });
    assert_eq!(played, "-5399700:bar 0:bar 0:100 100:80 200:120 299:110 300:bar 310:7");
}

#[test]
fn every_symbols_bar_closes_before_any_opens_whatever_the_order_of_sources() {
    let played = [[BTC, ETH], [ETH, BTC]].map(|symbols| {
        let moves = play(tape(symbols.map(|one| bars(one, &[0, 300])).into(), ALWAYS), &[]);
        let turn = moves.iter().filter(|one| one.at == at(300));
        turn.map(|one| (one.event.name(), one.event.symbol().unwrap())).collect::<Vec<_>>()
    });
    let expected = [("bar", BTC), ("bar", ETH), ("path_quote", BTC), ("path_quote", ETH)];
    assert_eq!(played, [expected; 2]);
}

#[test]
fn overlapping_rows_are_played_once() {
    let once = story(vec![bars(BTC, &[0, 300, 600])], ALWAYS);
    assert_eq!(story(vec![bars(BTC, &[300, 600]), bars(BTC, &[0, 300])], ALWAYS), once);
    assert_eq!(story(vec![bars(BTC, &[0, 300, 0, 300, 600])], ALWAYS), once);
    let twice = vec![ticks(BTC, &[1, 2, 2]), ticks(BTC, &[2, 2, 3])];
    assert_eq!(story(twice, ALWAYS), "1:7 2:7 2:7 3:7");
}

#[test]
fn ticks_replace_the_bars_that_they_touch() {
    let sources = vec![bars(BTC, &[0, 300, 600, 900]), ticks(BTC, &[310, 590, 900])];
    let expected = "0:100 100:80 200:120 299:110 300:bar 310:7 590:7 \
                    600:100 700:80 800:120 899:110 900:bar 900:7";
    assert_eq!(story(sources, ALWAYS), expected);
}

#[test]
fn an_import_is_stored_once_and_plays_as_its_source_did() {
    let log = Log::new(Arc::new(MemoryStorage::new(0)));
    let sources = || vec![bars(BTC, &[0, 300]), ticks(ETH, &[5, 5, 400])];
    for expected in [Installed::New, Installed::Already] {
        sources().into_iter().for_each(|one| assert_eq!(import(one, &log).unwrap().1, expected));
    }
    assert_eq!(story(stored(&log).unwrap().sources, ALWAYS), story(sources(), ALWAYS));
}

#[test]
fn a_synthetic_market_is_sound_and_depends_only_on_its_seed() {
    let market = |seed| Synthetic::new(BTC, seed, START, Price::new(60_000, 0)).take(2_000);
    assert!(market(1).eq(market(1)) && market(1).ne(market(2)));
    for (bar, next) in market(1).zip(market(1).skip(1)) {
        assert!(bar.low <= bar.open.min(bar.close) && bar.open.max(bar.close) <= bar.high);
        assert_eq!((bar.end(), bar.close), (next.time, next.open));
    }
}

#[test]
fn a_bar_from_while_the_broker_is_closed_is_shown_but_not_quoted() {
    // BTCUSD pauses from 23:55 to 00:05 on the server's clock, which in winter is two hours ahead.
    let first: Timestamp = "2025-01-14T21:50:00Z".parse().unwrap();
    let bars = (0..4).map(|index| bar(BTC, first + Span::minutes(5 * index)));
    let moves = play(tape(vec![Source::of_bars(bars.collect()).unwrap()], ALWAYS), &[]);
    let kinds: String =
        moves.iter().map(|one| if one.event.quote().is_some() { 'q' } else { 'B' }).collect();
    assert_eq!(kinds, "qqqqBBBqqqqB");
}
