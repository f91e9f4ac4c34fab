//! Which column of a market file holds what.

use crate::files::date::NumericDate;
use crate::files::error::Fault;
use crate::files::header::{Header, Names};
use crate::files::number::DecimalMark;
use crate::files::spelling::{DATE, TIME, TimeColumns};
use crate::files::stamp::StampReader;
use crate::files::table::Wanted;

const OPEN: Names = &["open", "o", "openprice", "bidopen", "openbid"];
const HIGH: Names = &["high", "h", "highprice", "bidhigh", "highbid"];
const LOW: Names = &["low", "l", "lowprice", "bidlow", "lowbid"];
const CLOSE: Names = &["close", "c", "closeprice", "bidclose", "closebid", "closelast"];
const BID: Names = &["bid", "bidprice", "bestbidprice"];
const ASK: Names = &["ask", "askprice", "bestaskprice"];
/// Tick volume first: brokers leave real volume at zero for nearly every symbol.
const VOLUME: Names = &["tickvol", "tickvolume", "volume", "vol", "v", "realvolume"];
pub(crate) const SYMBOL: Names = &["symbol", "ticker", "instrument"];

const NEEDED: &str = "name the columns time, open, high, low, close for bars, or time, bid, ask \
                      for ticks";

pub(crate) const MARKET: Wanted = Wanted {
    columns: &[TIME, OPEN, HIGH, LOW, CLOSE, BID, ASK, VOLUME],
    needed: NEEDED,
    layout: headerless,
};

#[derive(Clone, Copy)]
pub(crate) struct BarColumns {
    /// Open, high, low, close.
    pub(crate) prices: [usize; 4],
    pub(crate) volume: Option<usize>,
    pub(crate) spread: Option<usize>,
    /// Otherwise a column of whole numbers counts points.
    pub(crate) spread_is_price: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct TickColumns {
    pub(crate) bid: usize,
    pub(crate) ask: usize,
    /// MT5 leaves out the side that did not move.
    pub(crate) empty_is_unchanged: bool,
}

pub(crate) enum Kind {
    Bars(BarColumns),
    Ticks(TickColumns),
}

pub(crate) struct Layout {
    pub(crate) times: TimeColumns,
    pub(crate) symbol: Option<usize>,
    pub(crate) kind: Kind,
    pub(crate) is_mt5_export: bool,
}

impl Layout {
    pub(crate) fn of(header: &Header) -> Result<Self, Fault> {
        let require = |names| header.require(names, NEEDED);
        let is_mt5_export =
            header.find(DATE).is_some_and(|date| header.title(date).eq_ignore_ascii_case("<DATE>"));
        let bar_columns = header.count(&[OPEN, HIGH, LOW, CLOSE]);
        let kind = if bar_columns < 4 && header.count(&[BID, ASK]) > 0 {
            let empty_is_unchanged = is_mt5_export || header.find(&["flags"]).is_some();
            Kind::Ticks(TickColumns { bid: require(BID)?, ask: require(ASK)?, empty_is_unchanged })
        } else {
            Kind::Bars(BarColumns {
                prices: [require(OPEN)?, require(HIGH)?, require(LOW)?, require(CLOSE)?],
                // `Volume BTC` comes before `Volume USDT`.
                volume: header.find(VOLUME).or_else(|| header.find_prefix("volume")),
                spread: header.find(&["spreadprice", "spread"]),
                spread_is_price: header.find(&["spreadprice"]).is_some(),
            })
        };
        let times = TimeColumns::find(header, NEEDED)?;
        Ok(Self { times, symbol: header.find(SYMBOL), kind, is_mt5_export })
    }

    pub(crate) fn numbers(&self) -> Vec<usize> {
        match &self.kind {
            Kind::Bars(bars) => {
                bars.prices.into_iter().chain(bars.volume).chain(bars.spread).collect()
            }
            Kind::Ticks(ticks) => vec![ticks.bid, ticks.ask],
        }
    }
}

/// Names the columns of a row of data by how many there are.
fn headerless(cells: &[String]) -> Option<Vec<String>> {
    let mut stamps = StampReader::new(None);
    let [first, second, ..] = cells else { return None };
    // A date that is wrong or in doubt still marks a row; reading it will say what is the matter.
    if stamps.read(first).is_err() && NumericDate::find(first).is_none() {
        return None;
    }
    let (times, values): (&[&str], _) = if second.contains(':') {
        (&["date", "time"], &cells[2..])
    } else {
        (&["time"], &cells[1..])
    };
    let names: &[&str] = match values {
        [bid, ask] if is_quote(bid, ask) => &["bid", "ask"],
        // HistData's ticks.
        [bid, ask, _] if is_quote(bid, ask) => &["bid", "ask", ""],
        // MT4 and HistData have five; MT5's charts add real volume, and its scripts the spread.
        _ if (4..=7).contains(&values.len()) => {
            &["open", "high", "low", "close", "volume", "", "spread"][..values.len()]
        }
        // Binance's klines, whose last column means nothing and may be empty.
        _ if (10..=11).contains(&values.len()) => {
            &["open", "high", "low", "close", "volume", "", "", "", "", "", ""][..values.len()]
        }
        _ => return None,
    };
    Some(times.iter().chain(names).map(|&name| name.to_owned()).collect())
}

/// Tells a bid and an ask from a price and a size.
fn is_quote(bid: &str, ask: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| {
        match (mark.read(bid), mark.read(ask)) {
            (Ok(bid), Ok(ask)) => bid > 0 && bid <= ask && ask - bid <= bid / 20,
            _ => false,
        }
    })
}
