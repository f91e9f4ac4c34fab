//! What a company does to its shares: splits and dividends.

use std::ops::Bound::{Excluded, Unbounded};

use chrono::{Datelike, NaiveDate};
use rickbrain_events::{Factor, Price, Symbol};

use crate::check::{Checked, require, within};
use crate::{Config, SymbolSpec};

const SPLIT_MIN: Factor = Factor::new(12, 1);

/// One company's events say nothing of a symbol that is only `like` its share.
pub(crate) const COMPANY_KEYS: [&str; 3] = ["splits", "real_jumps", "dividends"];

impl Config {
    /// By the catalogue or, for a symbol that is like none there, by an exchange's short day.
    pub fn is_share(&self, symbol: Symbol) -> bool {
        let listed = self.listing_behind(symbol).or_else(|| crate::Listing::resembling(symbol));
        let is_short = || self.spec(symbol).is_some_and(SymbolSpec::has_a_short_day);
        listed.map_or_else(is_short, |listing| listing.is_share())
    }
}

impl SymbolSpec {
    /// For one share as the last split left it, since that is how a backtest counts its prices.
    pub fn dividend_on(&self, date: NaiveDate) -> Option<Price> {
        let later = self.splits.range((Excluded(date), Unbounded));
        Some(later.fold(*self.dividends.get(&date)?, |paid, (_, &ratio)| paid.over(ratio)))
    }

    pub(crate) fn check_company(&self) -> Checked {
        let dated = |key: &str, date: &NaiveDate| {
            require(date.year() > 1970, key, "write the year in full, as in 2020-08-31")
        };
        for (date, &ratio) in &self.splits {
            let key = format!("splits.{date}");
            dated(&key, date)?;
            within(&key, ratio, Factor::new(1, 3)..=Factor::new(1_000, 0))?;
            let is_plain = ratio >= SPLIT_MIN || ratio * SPLIT_MIN <= Factor::ONE;
            let cause =
                "is too near 1 to be told from a day's move; use prices that are adjusted for it";
            require(is_plain, &key, cause)?;
        }
        for (date, &paid) in &self.dividends {
            let key = format!("dividends.{date}");
            dated(&key, date)?;
            within(&key, paid, Price::ZERO..=Price::new(1_000_000, 0))?;
        }
        self.real_jumps.keys().try_for_each(|date| dated("real_jumps", date))
    }
}
