//! What the terminal says of each symbol that it was asked to watch.

use rickbrain_events::{Bar, Span, Symbol, Tick, Timeframe, Timestamp};

use super::{Session, Surroundings, field, server_millis};
use crate::market::{Listing, METAL, Market};
use crate::setting::{SERVER_AHEAD, SWAP_A_YEAR};
use crate::violation::Checked;

/// A tick counts as fresh if no more than these were waiting.
const FRESH_TICKS_MAX: usize = 2;
/// As in the Expert Advisor: a longer absence is made up for with bars,
const TICK_CATCH_UP: Span = Span::hours(1);
/// and a tick's value is stated again once it has drifted by this share.
const TERMS_DRIFT: f64 = 0.01;

pub(super) struct Stream {
    symbol: Symbol,
    /// The history that is owed.
    bars: Vec<Bar>,
    next_tick: usize,
    has_caught_up: bool,
    stated_lot_value: f64,
}

fn bar_row(bar: &Bar) -> String {
    let Bar { open, high, low, close, volume, spread, .. } = bar;
    format!(";{} {open} {high} {low} {close} {volume} {spread}", server_millis(bar.time) / 1_000)
}

fn tick_row(tick: &Tick) -> String {
    format!(";{} {} {}", server_millis(tick.time), tick.bid, tick.ask)
}

/// As the broker has them, at a leverage of 500.
fn terms(market: &Market, lot_value: f64) -> String {
    let (Listing { symbol, contract, is_in_euros, .. }, Tick { bid, ask, .. }) =
        (market.listing, market.quote);
    let currency = if is_in_euros { "EUR" } else { "USD" };
    let (tick_value, margin) = (lot_value / 100.0, ask.to_f64() * lot_value / 500.0);
    let nights = if market.listing == METAL { "0 1 1 3 1 1 0" } else { "1 1 1 1 1 1 1" };
    let second = |time| server_millis(time) / 1_000 % 86_400;
    // Open from the end of the pause until its start, which is over midnight.
    let (opens, closes) =
        market.pause.map_or((0, 86_400), |pause| (second(pause.until), second(pause.from)));
    let sessions: String = (0..7).map(|day| format!(";{day} {opens} {closes}")).collect();
    let swap = -100.0 * SWAP_A_YEAR;
    let Market { stops_level, freeze_level, .. } = market;
    format!(
        "SYMBOL {symbol} 2 0.01 {contract} 0.01 0.01 1000 {stops_level} 2 2 4 {currency} \
         SYMBOL_SWAP_MODE_INTEREST_CURRENT {swap} 3 {tick_value:.8} {tick_value:.8} {margin:.4} {bid} {ask} \
         {currency} {currency} SYMBOL_CALC_MODE_CFD {swap} {nights} 0 {freeze_level} 127 % 0 0 0{sessions}"
    )
}

impl Stream {
    /// WATCH symbol time ticks_then bars_max
    pub(super) fn new(fields: &[&str], around: &Surroundings<'_>) -> Checked<Self> {
        let (symbol, from) =
            (field(fields, 1)?, Timestamp::from_millis(field(fields, 2)?) - SERVER_AHEAD);
        let market = around.account.market(symbol);
        let (mut bars, mut first) = (Vec::new(), (from, field::<usize>(fields, 3)?));
        if market.quote.time - from > TICK_CATCH_UP {
            first = (market.quote.time.floor_to(Timeframe::M5.span()), 0);
            bars.extend(market.bars.iter().filter(|bar| from < bar.end() && bar.time < first.0));
        }
        let next_tick = market.ticks.partition_point(|tick| tick.time < first.0) + first.1;
        Ok(Self { symbol, bars, next_tick, has_caught_up: false, stated_lot_value: 0.0 })
    }

    fn lines(&mut self, around: &Surroundings<'_>) -> Vec<String> {
        let (symbol, mut lines) = (self.symbol, Vec::new());
        let (market, lot_value) = (around.account.market(symbol), around.account.lot_value(symbol));
        if (lot_value - self.stated_lot_value).abs() > self.stated_lot_value * TERMS_DRIFT {
            self.stated_lot_value = lot_value;
            lines.push(terms(market, lot_value));
        }
        if !self.bars.is_empty() {
            lines.push(format!(
                "BARS {symbol}{}",
                self.bars.drain(..).map(|bar| bar_row(&bar)).collect::<String>()
            ));
        }
        let ticks = market.ticks.get(self.next_tick..).unwrap_or_default();
        if !ticks.is_empty() {
            let fresh = u8::from(self.has_caught_up && ticks.len() <= FRESH_TICKS_MAX);
            lines.push(format!(
                "TICKS {symbol} {fresh}{}",
                ticks.iter().map(tick_row).collect::<String>()
            ));
        }
        (self.next_tick, self.has_caught_up) = (self.next_tick + ticks.len(), true);
        lines
    }
}

impl Session {
    pub(super) fn send_prices(&mut self, around: &Surroundings<'_>) {
        let lines = self.streams.iter_mut().flat_map(|stream| stream.lines(around));
        self.outgoing.extend(lines.map(|line| (Timestamp::EPOCH, line)));
    }
}
