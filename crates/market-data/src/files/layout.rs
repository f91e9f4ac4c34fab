//! Which column of a market file holds what.

use crate::files::error::{Fault, FileError};
use crate::files::header::{Header, Names};
use crate::files::headerless;
use crate::files::origin::Origin;
use crate::files::spelling::{TIME, TimeColumns};
use crate::files::table::{Table, Wanted};

const OPEN: Names = &["open", "o", "openprice", "bidopen", "openbid"];
const HIGH: Names = &["high", "h", "highprice", "bidhigh", "highbid"];
const LOW: Names = &["low", "l", "lowprice", "bidlow", "lowbid"];
const CLOSE: Names = &["close", "c", "closeprice", "bidclose", "closebid", "closelast"];
/// Investing.com calls its close `Price`.
const LAST: Names = &["price"];
const BID: Names = &["bid", "bidprice", "bestbidprice"];
const ASK: Names = &["ask", "askprice", "bestaskprice"];
/// Tick volume first: brokers leave real volume at zero for nearly every symbol.
const VOLUME: Names = &["tickvol", "tickvolume", "volume", "vol", "v", "realvolume"];
#[rustfmt::skip]
const END_TIME: Names = &[
    "closetime", "endtime", "timeclose", "timeend", "closetimestamp", "endtimestamp",
    "closedatetime", "enddatetime", "barend", "periodend",
];
pub(crate) const SYMBOL: Names = &["symbol", "ticker", "instrument"];

const NEEDED: &str = "name the columns time, open, high, low, close for bars, or time, bid, ask \
                      for ticks";

pub(crate) const MARKET: Wanted = Wanted {
    columns: &[TIME, OPEN, HIGH, LOW, CLOSE, BID, ASK, VOLUME],
    needed: NEEDED,
    layout: headerless::guess,
};

#[derive(Clone, Copy)]
pub(crate) struct BarColumns {
    /// Open, high, low, close.
    pub(crate) prices: [usize; 4],
    pub(crate) volume: Option<usize>,
    /// TradeStation counts the volume of falling trades apart; it is added.
    pub(crate) down_volume: Option<usize>,
    pub(crate) dividends: Option<usize>,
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
    pub(crate) origin: Origin,
    /// By the origin, or by the name of the time column.
    pub(crate) stamps_the_end: bool,
}

impl Layout {
    /// May correct the names that were guessed for a table without a header.
    pub(crate) fn of(table: &mut Table) -> Result<Self, FileError> {
        let header = &table.header;
        let end_time = header.find(END_TIME).filter(|_| header.find(TIME).is_none());
        let times = end_time.map(|time| Ok(TimeColumns { time, date: None }));
        let times = times.unwrap_or_else(|| TimeColumns::find(header, NEEDED));
        let origin = match &times {
            Err(_) => Origin::Unknown,
            Ok(times) if table.has_header() => Origin::of_header(table, *times)?,
            Ok(_) => {
                let sample = table.sample(&Vec::from_iter(0..header.titles.len()))?;
                headerless::confirm(table, &sample)?;
                Origin::of_rows(table, &sample)
            }
        };
        let refuse = |fault| table.refuse_header(&fault);
        let kind = Kind::of(&table.header, origin).map_err(refuse)?;
        Ok(Self {
            times: times.map_err(refuse)?,
            symbol: table.header.find(SYMBOL),
            kind,
            origin,
            stamps_the_end: end_time.is_some() || origin.stamps_the_end(),
        })
    }

    pub(crate) fn numbers(&self) -> Vec<usize> {
        match &self.kind {
            Kind::Bars(bars) => {
                let others = [bars.volume, bars.down_volume, bars.spread];
                bars.prices.into_iter().chain(others.into_iter().flatten()).collect()
            }
            Kind::Ticks(ticks) => vec![ticks.bid, ticks.ask],
        }
    }

    /// Every column that is read.
    pub(crate) fn columns(&self) -> Vec<usize> {
        let dividends = if let Kind::Bars(bars) = &self.kind { bars.dividends } else { None };
        let others = self.times.indexes().chain(self.symbol).chain(dividends);
        self.numbers().into_iter().chain(others).collect()
    }
}

impl Kind {
    fn of(header: &Header, origin: Origin) -> Result<Self, Fault> {
        let require = |names| header.require(names, NEEDED);
        if header.count(&[OPEN, HIGH, LOW, CLOSE]) < 4 && header.count(&[BID, ASK]) > 0 {
            let (bid, ask) = (require(BID)?, require(ASK)?);
            let empty_is_unchanged =
                origin == Origin::Mt5Export || header.find(&["flags"]).is_some();
            return Ok(Self::Ticks(TickColumns { bid, ask, empty_is_unchanged }));
        }
        // yfinance's `Price` stands over the times, in the first column.
        let has_last = header.find(CLOSE).is_none() && header.find(LAST).is_some_and(|at| at > 0);
        let close = if has_last { LAST } else { CLOSE };
        // `Volume BTC` comes before `Volume USDT`.
        let volume = header.find(VOLUME).or_else(|| header.find_prefix("volume"));
        let is_parted = volume.is_none() && origin == Origin::TradeStation;
        let part = |name| header.find(&[name]).filter(|_| is_parted);
        Ok(Self::Bars(BarColumns {
            prices: [require(OPEN)?, require(HIGH)?, require(LOW)?, require(close)?],
            volume: volume.or(part("up")),
            down_volume: part("down"),
            dividends: header.find(&["dividends"]),
            spread: header.find(&["spreadprice", "spread"]),
            spread_is_price: header.find(&["spreadprice"]).is_some(),
        }))
    }
}
