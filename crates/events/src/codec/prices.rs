//! Quotes and bars, each coded against its symbol's last in the commit.

use crate::varint::{self, Cursor};
use crate::{Bar, BySymbol, DecodeError, Price, Symbol, Tick, Timeframe, Timestamp, Volume};

/// The difference of two such numbers has room for three more bits.
fn fits(raw: i64) -> bool {
    raw.unsigned_abs() < 1 << 58
}

pub(super) fn tick_fits(tick: &Tick) -> bool {
    fits(tick.bid.raw()) && fits(tick.ask.raw())
}

pub(super) fn bar_fits(bar: &Bar) -> bool {
    let prices = [bar.open, bar.high, bar.low, bar.close, bar.spread];
    prices.into_iter().all(|price| fits(price.raw())) && fits(bar.volume.raw())
}

/// In the order in which the symbols first came.
#[derive(Default)]
pub(super) struct LastPrices(BySymbol<i64>);

impl LastPrices {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub(super) fn put_tick(&mut self, into: &mut Vec<u8>, at: Timestamp, tick: &Tick) {
        let last_bid = std::mem::replace(self.put_symbol(into, tick.symbol), tick.bid.raw());
        varint::put_signed(into, at.millis().wrapping_sub(tick.time.millis()));
        varint::put_round(into, tick.bid.raw() - last_bid);
        varint::put_round(into, tick.ask.raw() - tick.bid.raw());
    }

    #[inline(always)]
    pub(super) fn read_tick(
        &mut self,
        cursor: &mut Cursor<'_>,
        at_ms: i64,
    ) -> Result<Tick, DecodeError> {
        let (symbol, bid) = self.read_symbol(cursor)?;
        let time = Timestamp::from_millis(at_ms.wrapping_sub(cursor.signed()?));
        *bid = bid.wrapping_add(cursor.round()?);
        let ask = Price::from_raw(bid.wrapping_add(cursor.round()?));
        Ok(Tick { symbol: *symbol, time, bid: Price::from_raw(*bid), ask })
    }

    pub(super) fn put_bar(&mut self, into: &mut Vec<u8>, at: Timestamp, bar: &Bar) {
        let last_close = std::mem::replace(self.put_symbol(into, bar.symbol), bar.close.raw());
        varint::put(into, bar.timeframe.0.into());
        let end_ms = bar.time.millis().wrapping_add(bar.timeframe.span().millis());
        varint::put_signed(into, at.millis().wrapping_sub(end_ms));
        varint::put_round(into, bar.open.raw() - last_close);
        for price in [bar.high, bar.low, bar.close] {
            varint::put_round(into, price.raw() - bar.open.raw());
        }
        varint::put_round(into, bar.volume.raw());
        varint::put_round(into, bar.spread.raw());
    }

    #[inline(always)]
    pub(super) fn read_bar(
        &mut self,
        cursor: &mut Cursor<'_>,
        at_ms: i64,
    ) -> Result<Bar, DecodeError> {
        let (symbol, last_close) = self.read_symbol(cursor)?;
        let timeframe =
            Timeframe(cursor.unsigned()?.try_into().map_err(|_| DecodeError::Malformed)?);
        let end_ms = at_ms.wrapping_sub(cursor.signed()?);
        let time = Timestamp::from_millis(end_ms.wrapping_sub(timeframe.span().millis()));
        let open = last_close.wrapping_add(cursor.round()?);
        let from_open = |distance| Price::from_raw(open.wrapping_add(distance));
        let (high, low) = (from_open(cursor.round()?), from_open(cursor.round()?));
        let close = from_open(cursor.round()?);
        *last_close = close.raw();
        let (volume, spread) =
            (Volume::from_raw(cursor.round()?), Price::from_raw(cursor.round()?));
        Ok(Bar {
            symbol: *symbol,
            timeframe,
            time,
            open: from_open(0),
            high,
            low,
            close,
            volume,
            spread,
        })
    }

    /// Gives its last price.
    #[inline(always)]
    fn put_symbol(&mut self, into: &mut Vec<u8>, symbol: Symbol) -> &mut i64 {
        let known = self.0.len();
        let slot = self.0.index_or_insert_with(symbol, || 0);
        varint::put(into, slot as u64);
        if slot == known {
            let name = symbol.as_str().as_bytes();
            varint::put(into, name.len() as u64);
            into.extend_from_slice(name);
        }
        &mut self.0[slot]
    }

    #[inline(always)]
    fn read_symbol(&mut self, cursor: &mut Cursor<'_>) -> Result<(&Symbol, &mut i64), DecodeError> {
        let slot = usize::try_from(cursor.unsigned()?).map_err(|_| DecodeError::Malformed)?;
        if slot == self.0.len() {
            self.add_symbol(cursor.counted()?)?;
        }
        self.0.at_mut(slot).ok_or(DecodeError::Malformed)
    }

    #[cold]
    fn add_symbol(&mut self, name: &[u8]) -> Result<usize, DecodeError> {
        let symbol = str::from_utf8(name).ok().and_then(|name| name.parse().ok());
        Ok(self.0.insert(symbol.ok_or(DecodeError::Malformed)?, 0))
    }
}
