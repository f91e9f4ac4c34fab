//! Backtests of instructions, as a file of orders gives them, on a symbol that has no costs.

use csv::StringRecord;
use rickbrain_audit::History;
use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_market_data::Source;
use rickbrain_replay::Backtest;

use crate::support::run;

pub(crate) const COIN: Symbol = rickbrain_events::constant!(Symbol, "COIN");
/// Prices are mirrored around this.
pub(crate) const MIDDLE: i64 = 10_000;
/// Open from 14:30 to 21:00 UTC in winter.
pub(crate) const SHARES_HOURS: &str = "sessions: ['Mon-Fri 16:30-23:00']";

/// Open, high, low and close.
pub(crate) type Candle = [i64; 4];

pub(crate) fn price(whole: i64) -> Price {
    Price::new(whole, 0)
}

pub(crate) fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub(crate) fn bar(timeframe: Timeframe, time: Timestamp, candle: Candle) -> Bar {
    let ([open, high, low, close], (volume, spread)) = (candle.map(price), Default::default());
    Bar { symbol: COIN, timeframe, time, open, high, low, close, volume, spread }
}

/// From `action key=value ...`.
pub(crate) fn order(time: Timestamp, text: &str) -> Instruction {
    let text = format!("symbol=COIN action={text}");
    let (keys, values): (Vec<_>, Vec<_>) =
        text.split_whitespace().map(|field| field.split_once('=').unwrap()).unzip();
    let row = StringRecord::from(values);
    let stated: Stated = row.deserialize(Some(&StringRecord::from(keys))).unwrap();
    let (strategy, directive) = (Backtest::ORDERS_FILE, stated.directive().unwrap());
    Instruction { strategy, symbol: COIN, directive, time, config_hash: None, alias: None }
}

/// What it becomes when every price is turned upside down.
pub(crate) trait Mirror {
    fn mirrored(&self) -> Self;
}

impl Mirror for Price {
    fn mirrored(&self) -> Self {
        price(2 * MIDDLE) - *self
    }
}

impl<T: Mirror> Mirror for Option<T> {
    fn mirrored(&self) -> Self {
        self.as_ref().map(T::mirrored)
    }
}

impl<T: Mirror> Mirror for Vec<T> {
    fn mirrored(&self) -> Self {
        self.iter().map(T::mirrored).collect()
    }
}

impl Mirror for Bar {
    fn mirrored(&self) -> Self {
        let [open, low, high, close] =
            [self.open, self.high, self.low, self.close].map(|bid| bid.mirrored());
        Self { open, high, low, close, ..*self }
    }
}

impl Mirror for EntryPlan {
    fn mirrored(&self) -> Self {
        let level = self.level.map(|level| match level {
            Level::Limit(at) => Level::Limit(at.mirrored()),
            Level::Trigger(at) => Level::Trigger(at.mirrored()),
        });
        Self { stop: self.stop.mirrored(), target: self.target.mirrored(), level, ..*self }
    }
}

impl Mirror for Instruction {
    fn mirrored(&self) -> Self {
        let directive = match self.directive {
            Directive::Buy(plan) => Directive::Sell(plan.mirrored()),
            Directive::Sell(plan) => Directive::Buy(plan.mirrored()),
            Directive::Move { stop, target } => {
                Directive::Move { stop: stop.mirrored(), target: target.mirrored() }
            }
            Directive::Close { .. } | Directive::Cancel => self.directive,
        };
        Self { directive, ..self.clone() }
    }
}

/// `keys` are added to the symbol's spec.
pub(crate) fn trade(
    keys: &str,
    source: Source,
    orders: Vec<Instruction>,
) -> (Vec<Record>, History) {
    let mut text = Preset::DEFAULT.text();
    text.compliance += &format!(
        "allow_short: true\nsymbols:\n  COIN: {{ digits: 2, contract_size: 1, volume_min: 0.01, \
         volume_step: 0.01, volume_max: 100, leverage: 100, {keys} }}\n"
    );
    let mut backtest = Backtest::new(Config::parse(&text).unwrap(), vec![source]);
    backtest.orders = Some(orders);
    let (records, mut history) = (run(backtest), History::default());
    records.iter().for_each(|record| history.observe(record).unwrap());
    (records, history)
}
