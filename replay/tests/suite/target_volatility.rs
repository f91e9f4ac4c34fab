//! An account that is always in the market swings about as much as it is told to.

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_market_data::{Source, Synthetic};
use rickbrain_replay::Backtest;
use serde_json::json;

use crate::orders::order;
use crate::support::{START, joined};

const TARGET: f64 = 0.05;
const DAYS: u32 = 300;

/// Hourly bars whose every move is `scale` times that of a market of some 45% a year.
fn market(index: usize, seed: u64, scale: f64) -> Vec<Bar> {
    let symbol = format!("COIN{index}").parse().unwrap();
    let bars = Synthetic::new(symbol, seed, START, Price::new(10_000, 0));
    let bars = joined(&Vec::from_iter(bars.take(DAYS as usize * 288)), Timeframe::H1);
    let mut level = 1e4;
    // Every other hour is turned over. That market's trends would add to its daily volatility.
    let rescaled = |(bar, power): (&Bar, f64)| {
        let moved = [bar.open, bar.high, bar.low, bar.close]
            .map(|price| level * libm::pow(price.to_f64() / bar.open.to_f64(), power));
        level = moved[3];
        let [open, one, other, close] =
            moved.map(|at| Price::from_f64(at).floor_to(Price::new(1, 4)));
        Bar { open, high: one.max(other), low: one.min(other), close, ..*bar }
    };
    bars.iter().zip([scale, -scale].into_iter().cycle()).map(rescaled).collect()
}

/// Of an account that buys every market afresh every five days. Each is a seed and a scale.
fn realised(markets: &[(u64, f64)]) -> f64 {
    let mut text = Preset::DEFAULT.text();
    text.compliance += &format!("target_volatility_pct: {TARGET}\nsymbols:\n");
    let (mut sources, mut orders) = (Vec::new(), Vec::new());
    for (index, &(seed, scale)) in markets.iter().enumerate() {
        let bars = market(index, seed, scale);
        text.compliance += &format!(
            "  COIN{index}: {{ digits: 4, contract_size: 1, volume_min: 0.001, volume_step: 0.001, \
             volume_max: 10000, leverage: 100 }}\n"
        );
        for bar in bars.iter().step_by(5 * 24) {
            let stop = bar.close.to_f64() * libm::pow(0.9, scale);
            let told = ["close".to_owned(), format!("buy stop={stop:.4}")];
            orders.extend(
                told.map(|text| Instruction { symbol: bar.symbol, ..order(bar.end(), &text) }),
            );
        }
        sources.extend(Source::of_bars(bars));
    }
    // A loss must not halt it, whichever way these markets wander.
    let roomy = [("max_overall_drawdown_pct", 0.9), ("max_daily_loss_pct", 0.2)];
    let roomy = roomy.map(|(key, value)| (key.to_owned(), json!(value)));
    let mut backtest = Backtest::new(Config::parse(&text).unwrap().with(&roomy).unwrap(), sources);
    (backtest.orders, backtest.from) = (Some(orders), Some(START + Span::days(20)));
    backtest.trade(None, |_| {}).unwrap().summary().metrics.volatility.unwrap()
}

#[test]
fn whatever_the_markets_own_volatility_and_however_many_there_are() {
    let calm_to_wild = [(1, 0.1), (2, 1.0), (3, 2.5)];
    let all_one_bet = [(4, 0.1), (4, 1.0), (4, 2.5)];
    let alone = calm_to_wild.chunks(1);
    for markets in alone.chain([&calm_to_wild[..], &all_one_bet]) {
        let found = realised(markets);
        println!("{markets:?}: {found}");
        // Chance alone moves a figure of so few days by some 4%.
        assert!((found / TARGET - 1.0).abs() < 0.15, "{markets:?}: {found}");
    }
}
