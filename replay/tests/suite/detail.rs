//! A run that keeps no log takes shortcuts. Each must leave the account as the full engine does.

use rickbrain_audit::SecondRun;
use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_market_data::{Source, Synthetic};
use rickbrain_replay::{Backtest, Detail, ScriptedSignal};
use serde_json::{Value, json};

use crate::orders::order;
use crate::support::{START, config, joined, run};

const DAYS: usize = 10;
/// Always open, closed at weekends, and closed each night. Two need a rate, and one is its own.
const MARKETS: [(&str, f64); 6] = [
    ("BTCUSD", 6e4),
    ("EURUSD", 1.1),
    ("USDJPY", 150.0),
    ("GBPJPY", 190.0),
    ("GER40.cash", 2e4),
    ("AAPL", 200.0),
];

/// With holes, and with one market that ends early.
fn bars(market: usize, seed: u64) -> Vec<Bar> {
    let (symbol, level) = (Symbol::literal(MARKETS[market].0), MARKETS[market].1);
    let made = Synthetic::new(symbol, 10 * seed + market as u64, START, Price::new(60_000, 0));
    let tick = account(&[]).spec(symbol).unwrap().tick_size();
    let scaled = |price: Price| Price::from_f64(price.to_f64() * level / 6e4).floor_to(tick);
    let rescaled = |bar: Bar| {
        let [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close].map(scaled);
        Bar { open, high, low, close, ..bar }
    };
    let days = if market == 3 { DAYS - 2 } else { DAYS };
    let is_kept = |&(index, _): &(usize, Bar)| (index + 100 * market) % 700 >= 24;
    made.take(days * 288).map(rescaled).enumerate().filter(is_kept).map(|(_, bar)| bar).collect()
}

fn account(changes: &[(&str, Value)]) -> Config {
    let text =
        ConfigText { compliance: Preset::DEFAULT.text().compliance, ..config().text().clone() };
    let usual = [("exchange_rates.JPY", json!(0.0066)), ("exchange_rates.EUR", json!(1.1))];
    let changes = usual.iter().chain(changes).map(|(key, value)| (key.to_string(), value.clone()));
    let symbols = MARKETS.map(|(name, _)| Symbol::literal(name));
    Config::parse(&text).unwrap().with(&Vec::from_iter(changes)).unwrap().covering(symbols).unwrap()
}

fn on(markets: usize, seed: u64, changes: &[(&str, Value)]) -> Backtest {
    let sources = (0..markets).filter_map(|market| Source::of_bars(bars(market, seed)));
    Backtest::new(account(changes), sources.collect())
}

/// The muscle's records but for prices and timers, without what their numbers decide.
fn account_records(backtest: &Backtest, detail: Detail) -> Vec<(Timestamp, Event)> {
    let mut backtest = backtest.clone();
    backtest.detail = detail;
    let trace = TraceId::rooted_at(RecordId { stream: StreamId::new(Role::Muscle, 0), seq: 0 });
    let kept = |Record { id, at, mut event, .. }| {
        match &mut event {
            Event::PathQuote(_) | Event::Bar(_) | Event::BarClosed(_) | Event::Timer(_) => {
                return None;
            }
            Event::ExitPlanned(ExitPlanned { opened_by, .. })
            | Event::PositionClosed(PositionClosed { opened_by, .. })
            | Event::OrderRequested(OrderRequested { opened_by: Some(opened_by), .. }) => {
                *opened_by = trace;
            }
            _ => {}
        }
        (id.stream.role() == Role::Muscle).then_some((at, event))
    };
    run(backtest).into_iter().filter_map(kept).collect()
}

#[track_caller]
fn assert_alike(backtest: &Backtest, trades_min: usize) {
    let full = account_records(backtest, Detail::Records);
    for detail in [Detail::Figures, Detail::Account] {
        let spared = account_records(backtest, detail);
        let parting = full.iter().zip(&spared).find(|(ours, theirs)| ours != theirs);
        assert_eq!((parting, spared.len()), (None, full.len()), "{detail:?}");
    }
    let [full, spared] = [Detail::Records, Detail::Figures].map(|detail| {
        let (mut backtest, mut quotes) = (backtest.clone(), 0);
        backtest.detail = detail;
        let count =
            |step: &[Record]| quotes += step.iter().filter_map(|one| one.event.quote()).count();
        (backtest.trade(None, count).unwrap().summary(), quotes)
    });
    assert_eq!(json!(full.0), json!(spared.0));
    assert!(full.0.trades >= trades_min, "only {} trades", full.0.trades);
    assert!(spared.1 < full.1, "no quote was spared");
}

#[test]
fn the_scientist_trades_alike_on_one_symbol_and_on_several() {
    assert_alike(&on(1, 1, &[]), 3);
    assert_alike(&on(MARKETS.len(), 1, &[]), 10);
}

#[test]
fn and_so_it_does_near_the_floors_with_stops_at_their_worst() {
    let bold = [
        ("risk_per_trade_pct", json!(0.02)),
        ("drawdown_type", json!("trailing")),
        ("trailing_basis", json!("equity")),
        ("loss_cooldown_hours", json!(0)),
    ];
    for markets in [1, MARKETS.len()] {
        let mut backtest = on(markets, 2, &bold);
        backtest.stops_at_low = true;
        assert_alike(&backtest, 2);
    }
}

#[test]
fn and_to_the_last_day_of_an_account_that_is_lost_early() {
    let frail = [
        ("drawdown_type", json!("trailing")),
        ("trailing_basis", json!("equity")),
        ("trailing_locks_at_initial", json!(false)),
        ("max_overall_drawdown_pct", json!(0.005)),
        ("max_daily_loss_pct", json!(0.005)),
        ("loss_cooldown_hours", json!(0)),
    ];
    let mut lost = 0;
    for (markets, seed) in [(1, 1), (1, 2), (1, 3), (3, 1), (3, 2)] {
        let backtest = on(markets, seed, &frail);
        assert_alike(&backtest, 1);
        let [full, spared] = [Detail::Records, Detail::Account].map(|detail| {
            let mut backtest = backtest.clone();
            backtest.detail = detail;
            backtest.trade(None, |_| {}).unwrap()
        });
        assert_eq!(full.until(), spared.until());
        let is_early = |halt: &rickbrain_audit::Halt| halt.at + Span::days(1) < full.until();
        let halts = full.summary().halts;
        lost += halts.iter().filter(|one| one.kind == HaltKind::Overall && is_early(one)).count();
    }
    assert!(lost > 0, "no account was lost");
}

#[test]
fn and_in_a_challenge_that_begins_late_and_bans_long_breaks() {
    let mut backtest = on(MARKETS.len(), 3, &[("close_before_long_break", json!(true))]);
    (backtest.mode, backtest.from) = (Mode::Challenge, Some(START + Span::hours(100)));
    assert_alike(&backtest, 3);
}

#[test]
fn the_second_run_is_what_stops_at_their_worst_give_whether_or_not_one_is_reached() {
    for (stop, is_reached) in [(0.5, false), (0.995, true)] {
        let (mut backtest, bar) = (on(2, 6, &[]), bars(0, 6)[600]);
        let text = format!("buy stop={:.2}", bar.close.to_f64() * stop);
        backtest.orders = Some(vec![Instruction { symbol: bar.symbol, ..order(bar.end(), &text) }]);
        let (_, first) = backtest.examine(None, &mut |_| {}).unwrap();
        backtest.stops_at_low = true;
        let worst = backtest.trade(None, |_| {}).unwrap().summary();
        assert_eq!(json!(first.stops_at_worst), json!(SecondRun::from(&worst)));
        assert_eq!((first.trades, worst.profit < first.profit), (1, is_reached));
    }
}

#[test]
fn signals_from_a_file_meet_the_same_prices_inside_a_bar() {
    for markets in [1, MARKETS.len()] {
        let mut backtest = on(markets, 4, &[]);
        let signal = |turn: u32| {
            let symbol = Symbol::literal(MARKETS[turn as usize / 2 % markets].0);
            let state = if turn % 3 == 2 { State::Flat } else { State::Long };
            ScriptedSignal::new(
                START + Span::days(3) + Span::seconds(9_871 * turn),
                symbol,
                state,
                1.0,
            )
        };
        backtest.signals = Some((0..60).map(signal).collect());
        assert_alike(&backtest, 3);
    }
}

#[test]
fn orders_on_either_side_wait_and_fill_alike_on_fine_bars_and_coarse() {
    for timeframe in [Timeframe::M5, Timeframe::H1] {
        let (mut backtest, mut orders) = (on(0, 5, &[("allow_short", json!(true))]), Vec::new());
        for market in 0..MARKETS.len() {
            let whole_hours = bars(market, 5);
            let hours = whole_hours.chunk_by(|one, next| {
                one.time.floor_to(Span::hours(1)) == next.time.floor_to(Span::hours(1))
            });
            let bars: Vec<Bar> = hours
                .filter(|hour| hour.len() == 12)
                .flat_map(|hour| joined(hour, timeframe))
                .collect();
            for (turn, bar) in bars.iter().step_by(bars.len() / 23).enumerate() {
                let at = |share: f64| bar.close.to_f64() * share;
                let text = match (turn + market) % 5 {
                    0 => format!("buy stop={:.5} target={:.5}", at(0.99), at(1.006)),
                    1 => format!("sell stop={:.5} limit={:.5}", at(1.01), at(1.002)),
                    2 => format!("buy stop={:.5} trigger={:.5}", at(0.99), at(1.002)),
                    3 => "close fraction=0.5".to_owned(),
                    _ => "close".to_owned(),
                };
                let time = bar.end() + Span::seconds(70 * (turn as u32 % 2));
                orders.push(Instruction { symbol: bar.symbol, ..order(time, &text) });
            }
            backtest.sources.extend(Source::of_bars(bars));
        }
        orders.sort_by_key(|told| told.time);
        backtest.orders = Some(orders);
        assert_alike(&backtest, 10);
    }
}
