//! Made-up prices in a symbol's sessions, and what a run made of them.

use std::collections::BTreeMap;

use rickbrain_config::{Config, Period, Preset};
use rickbrain_events::{Span, Timestamp, Zone};
use serde_json::Value;

use crate::support::Scratch;

pub(crate) const M5: Span = Span::minutes(5);
pub(crate) const H1: Span = Span::hours(1);

/// A date, or a date and a minute in UTC.
pub(crate) fn at(text: &str) -> Timestamp {
    text.parse().or_else(|_| format!("{text}:00Z").parse()).unwrap()
}

/// The starts of the bars between two times in which the symbol trades at all.
pub(crate) fn sessions(symbol: &str, [from, to]: [&str; 2], length: Span) -> Vec<Timestamp> {
    let symbol = symbol.parse().unwrap();
    let config = Config::parse(&Preset::DEFAULT.text()).unwrap().covering([symbol]).unwrap();
    let whole = Period { from: at(from), until: at(to) };
    let mut breaks = config.schedule(symbol).unwrap().breaks(whole);
    breaks.retain(|closed| closed.length() > Span::minutes(10));
    let times = (0..).map(|index| whole.from + length.times(index));
    let is_open = |&time: &Timestamp| {
        !breaks.iter().any(|one| one.from <= time && time + length <= one.until)
    };
    times.take_while(|&time| time < whole.until).filter(is_open).collect()
}

/// A bar that ends where it began, and reaches this far to either side.
pub(crate) fn level(price: f64, reach: f64) -> [f64; 4] {
    [price, price + reach, price - reach, price]
}

pub(crate) fn stamp(time: Timestamp, clock: Option<Zone>) -> String {
    clock.map_or(time.to_string(), |clock| clock.wall_clock(time).to_string())
}

impl Scratch {
    /// With a clock, the times have no offset.
    pub(crate) fn bars(
        &self,
        name: &str,
        times: &[Timestamp],
        clock: Option<&str>,
        prices: impl Fn(Timestamp) -> [f64; 4],
    ) {
        let row = |&time: &Timestamp| {
            let [open, high, low, close] = prices(time);
            let time = stamp(time, clock.map(|name| name.parse().unwrap()));
            format!("{time},{open:.5},{high:.5},{low:.5},{close:.5},1\n")
        };
        let rows: String = times.iter().map(row).collect();
        self.write(name, format!("timestamp,open,high,low,close,volume\n{rows}"));
    }

    pub(crate) fn signals(&self, rows: &str) {
        self.write("signals.csv", format!("timestamp,symbol,state,confidence\n{rows}\n"));
    }

    pub(crate) fn orders(&self, rows: &str) {
        self.write("orders.csv", format!("timestamp,symbol,action,stop,lots\n{rows}\n"));
    }

    /// The summary, and each position by its columns.
    #[track_caller]
    pub(crate) fn traded(&self, arguments: &str) -> (Value, Vec<BTreeMap<String, String>>) {
        let summary = self.json(&format!("backtest {arguments} --trades trades.csv"));
        let text = std::fs::read_to_string(self.path("trades.csv")).unwrap();
        let mut lines = text.lines().map(|line| line.split(',').map(str::to_owned));
        let names = lines.next().unwrap();
        (summary, lines.map(|cells| names.clone().zip(cells).collect()).collect())
    }

    #[track_caller]
    pub(crate) fn refuses(&self, arguments: &str, parts: &[&str]) {
        let said = self.exits(2, arguments).err;
        assert!(parts.iter().all(|part| said.contains(part)), "{said}");
    }
}

/// Options that take every cost off a symbol.
pub(crate) fn free(symbol: &str) -> String {
    let keys =
        ["spread", "slippage", "commission_pct", "swap_long_pct_year", "swap_short_pct_year"];
    keys.map(|key| format!("--set symbols.{symbol}.{key}=0")).join(" ")
}

/// The message of the warning with this code.
pub(crate) fn warning<'a>(summary: &'a Value, code: &str) -> Option<&'a str> {
    let mut warnings = summary["warnings"].as_array().unwrap().iter();
    warnings.find(|one| one["code"] == code).map(|one| one["message"].as_str().unwrap())
}
