//! A market row's cells as prices and volumes.

use std::fmt::Display;

use rickbrain_events::{Price, Volume};

use crate::files::error::Fault;
use crate::files::limits::PRICE_MAX;
use crate::files::number::DecimalMark;
use crate::files::row::Row;
use crate::files::table::Table;

pub(crate) const NEGATIVE_PRICE: &str = "is a negative price, which cannot be traded here, and \
    skipping it would hide a crash; cut the file to a period with prices above zero";
/// The share of a price that rounding may take: about one point of EURUSD.
const ROUNDING_MAX: f64 = 1e-5;
/// From here up, half of the eighth decimal is within that share.
const SAFELY_ROUNDED: Price = Price::new(5, 4);
const MULTIPLES: [(char, i64); 3] = [('K', 1_000), ('M', 1_000_000), ('B', 1_000_000_000)];

/// How pandas, Yahoo, R and spreadsheets say that there is no number.
pub(crate) fn is_missing(text: &str) -> bool {
    !text.starts_with(|first: char| first.is_ascii_digit())
        && ["", "-", "nan", "null", "none", "na", "n/a", "#n/a"]
            .iter()
            .any(|word| text.eq_ignore_ascii_case(word))
}

/// One row, with the file's spelling of numbers.
pub(crate) struct Cells<'a> {
    pub(crate) table: &'a Table<'a>,
    pub(crate) row: &'a Row,
    pub(crate) mark: DecimalMark,
    pub(crate) prices_are_billionths: bool,
}

impl Cells<'_> {
    #[inline]
    pub(crate) fn text(&self, column: usize) -> &str {
        self.row.text(column)
    }

    pub(crate) fn fault(&self, column: usize, complaint: impl Display) -> Fault {
        Fault::of(self.text(column), complaint).in_field(self.table.header.title(column))
    }

    #[inline(always)]
    fn usual_number(&self, column: usize) -> Option<i64> {
        self.row.onwards(column).and_then(|(bytes, length)| self.mark.read_usual(bytes, length))
    }

    /// It is within the limit, and nothing was rounded.
    #[inline(always)]
    pub(crate) fn usual_price(&self, column: usize) -> Option<Price> {
        self.usual_number(column).filter(|_| !self.prices_are_billionths).map(Price::from_raw)
    }

    #[inline(always)]
    pub(crate) fn price(&self, column: usize) -> Result<Price, Fault> {
        self.usual_price(column).map_or_else(|| self.unusual_price(column), Ok)
    }

    #[inline(never)]
    fn unusual_price(&self, column: usize) -> Result<Price, Fault> {
        self.table.cell(self.row, column, |text| match self.prices_are_billionths {
            true => self.read_price(&format!("{text}e-9")),
            false => self.read_price(text),
        })
    }

    fn read_price(&self, text: &str) -> Result<Price, Fault> {
        let price = Price::from_raw(self.mark.read(text)?);
        if price.abs() > PRICE_MAX {
            return Err(Fault::of(text, format_args!("is beyond the price limit of {PRICE_MAX}")));
        }
        if price.abs() < SAFELY_ROUNDED {
            let exact = self.mark.read_f64(text)?;
            if (price.to_f64() - exact).abs() > exact.abs() * ROUNDING_MAX {
                let complaint = format_args!(
                    "would become {price}, as prices are kept to 8 decimals; quote a larger unit, \
                     such as 1000 coins, by multiplying the prices"
                );
                return Err(Fault::of(text, complaint).spoiling_file());
            }
        }
        Ok(price)
    }

    /// A volume or spread in hundred-millionths; zero where the feed has none.
    #[inline]
    pub(crate) fn amount(&self, column: usize) -> Result<i64, Fault> {
        self.usual_number(column).map_or_else(|| self.amount_in(column, self.text(column)), Ok)
    }

    fn amount_in(&self, column: usize, text: &str) -> Result<i64, Fault> {
        match self.mark.read(text) {
            Ok(..0) => Err(self.fault(column, "is negative")),
            Ok(amount) => Ok(amount),
            Err(_) if is_missing(self.text(column)) => Ok(0),
            Err(fault) => Err(fault.in_field(self.table.header.title(column))),
        }
    }

    /// `None` for one that is too large, or that has lost its `0.00`, as in `0999`.
    #[inline(always)]
    pub(crate) fn volume(&self, column: usize) -> Result<Option<Volume>, Fault> {
        let is_padded = matches!(self.row.onwards(column), Some(([b'0', b'0'..=b'9', ..], _)));
        match self.usual_number(column) {
            Some(plain) if !is_padded => Ok(Some(Volume::from_raw(plain))),
            _ => self.unusual_volume(column),
        }
    }

    #[inline(never)]
    fn unusual_volume(&self, column: usize) -> Result<Option<Volume>, Fault> {
        let text = self.text(column);
        // Investing.com writes `73.28K`.
        let abridged = MULTIPLES.iter().find_map(|&(letter, multiple)| {
            Some((text.strip_suffix(letter).filter(|digits| !digits.is_empty())?, multiple))
        });
        if let Some((digits, multiple)) = abridged {
            return Ok(self.amount_in(column, digits)?.checked_mul(multiple).map(Volume::from_raw));
        }
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        match (text.as_bytes().split_at(digits), self.amount(column)) {
            (([b'0', _, ..], []), _) => Ok(None),
            ((_, [] | [b'.' | b',', ..]), Err(_)) if digits > 10 => Ok(None),
            (_, amount) => Ok(Some(Volume::from_raw(amount?))),
        }
    }

    /// Whatever follows the number, since yfinance may add a currency.
    pub(crate) fn is_nonzero(&self, column: usize) -> bool {
        let number = self.text(column).bytes().take_while(|byte| !byte.is_ascii_alphabetic());
        number.into_iter().any(|byte| matches!(byte, b'1'..=b'9'))
    }
}
