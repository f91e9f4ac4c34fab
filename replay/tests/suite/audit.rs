mod account;
mod index;
mod stories;
mod timeline;
mod totals;

use std::sync::{Arc, LazyLock};

use rickbrain_audit::History;
use rickbrain_config::Config;
use rickbrain_events::{Price, Record, Span, Symbol, Timestamp};
use rickbrain_journal::{Log, MemoryStorage};
use rickbrain_market_data::Synthetic;
use rickbrain_replay::{Backtest, Recorder};

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
/// 2030-01-01.
const START: Timestamp = Timestamp::from_millis(1_893_456_000_000);

/// Forty synthetic days through both hosts.
struct Run {
    records: Vec<Record>,
    history: History,
    log: Log,
}

static RUN: LazyLock<Run> = LazyLock::new(|| {
    let market = Synthetic::new(BTC, 1, START, Price::new(60_000, 0));
    let config = Config::parse(&crate::support::round_costs()).unwrap();
    let mut records = Vec::new();
    let ran = Backtest::new(config, vec![market.until(START + Span::days(40))]).run(|step| {
        records.extend_from_slice(step);
        Ok(())
    });
    ran.unwrap();
    let history = history_of(&records);
    assert!(history.trades().len() >= 2, "these tests need trades");
    Run { log: log_of(&records), history, records }
});

fn history_of<'a>(records: impl IntoIterator<Item = &'a Record>) -> History {
    let mut history = History::default();
    records.into_iter().for_each(|record| history.observe(record).unwrap());
    history
}

fn log_of(records: &[Record]) -> Log {
    let log = Log::new(Arc::new(MemoryStorage::new(1)));
    let mut recorder = Recorder::new(log.clone());
    for step in records.chunk_by(|a, b| a.id.stream == b.id.stream) {
        recorder.write(step).unwrap();
    }
    recorder.finish().unwrap();
    log
}
