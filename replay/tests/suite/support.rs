//! Short backtests on a synthetic market, with a scientist eager enough to trade in them.

use std::sync::Arc;

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_journal::{Log, MemoryStorage, StreamName};
use rickbrain_market_data::{Source, Synthetic};
use rickbrain_replay::{Backtest, Recorder};

pub(crate) const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
pub(crate) const ETH: Symbol = rickbrain_events::constant!(Symbol, "ETHUSD");
pub(crate) const START: Timestamp = Timestamp::from_millis(1_735_689_600_000);
/// The first two and a half of them only warm up the ATRs.
const DAYS: usize = 8;

const EAGER: &str = r#"{
    "regime": {"neutral_hours": 24, "jump_penalty": 0, "half_lives_hours": [2, 3, 4]},
    "gate": {"swing_distance_atr": 100, "expansion_min": 1.05},
    "hysteresis": {"entry_confidence_min": 0.6, "exit_confidence_max": 0.55}
}"#;

/// The default preset, with BTCUSD always open at a spread of 15 and a slippage of 5.
pub(crate) fn round_costs() -> ConfigText {
    let mut text = Preset::DEFAULT.text();
    text.compliance += "symbols: { BTCUSD: { spread: 15, slippage: 5, sessions: [] } }\n";
    text
}

pub(crate) fn config() -> Config {
    Config::parse(&ConfigText { thresholds: EAGER.into(), ..round_costs() }).unwrap()
}

pub(crate) fn bars(symbol: Symbol) -> Vec<Bar> {
    let (seed, price) = if symbol == BTC { (1, 60_000) } else { (2, 3_000) };
    Synthetic::new(symbol, seed, START, Price::new(price, 0)).take(DAYS * 288).collect()
}

/// M5 bars joined into longer ones.
pub(crate) fn joined(bars: &[Bar], timeframe: Timeframe) -> Vec<Bar> {
    let join = |first: Bar, next: &Bar| Bar {
        high: first.high.max(next.high),
        low: first.low.min(next.low),
        close: next.close,
        ..first
    };
    let parts = bars.chunks_exact(usize::from(timeframe.0 / Timeframe::M5.0));
    parts.map(|parts| parts.iter().fold(Bar { timeframe, ..parts[0] }, join)).collect()
}

/// Four for each bar.
pub(crate) fn ticks(symbol: Symbol) -> Vec<Tick> {
    let path = |bar: Bar| {
        [(1, bar.open), (90, bar.high), (180, bar.low), (290, bar.close)].map(|(second, bid)| {
            Tick {
                symbol,
                time: bar.time + Span::seconds(second),
                bid,
                ask: bid + Price::new(1, 0),
            }
        })
    };
    bars(symbol).into_iter().flat_map(path).collect()
}

pub(crate) fn on_btc_bars() -> Backtest {
    Backtest::new(config(), vec![Source::of_bars(bars(BTC)).unwrap()])
}

/// Both streams' records, in the order in which they arose.
pub(crate) fn run(backtest: Backtest) -> Vec<Record> {
    let mut records = Vec::new();
    let keep = |step: &[Record]| {
        records.extend_from_slice(step);
        Ok(())
    };
    backtest.run(keep).unwrap();
    records
}

pub(crate) fn store(records: &[Record]) -> Log {
    let log = Log::new(Arc::new(MemoryStorage::new(0)));
    let mut recorder = Recorder::new(log.clone());
    for step in records.chunk_by(|_, next| next.origin == Origin::Decided) {
        recorder.write(step).unwrap();
    }
    recorder.finish().unwrap();
    log
}

pub(crate) fn stream(log: &Log, role: Role) -> StreamName {
    log.streams().unwrap().into_iter().find(|name| name.id().role() == role).unwrap()
}

pub(crate) fn of_type<'a>(
    records: &'a [Record],
    name: &'a str,
) -> impl Iterator<Item = &'a Record> {
    records.iter().filter(move |record| record.type_name() == name)
}
