//! What was found, and left out, on the way through the files.

use std::fmt;

use rickbrain_events::{Price, Span, Timestamp};
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Notes {
    /// Rows that were skipped.
    pub unusable_rows: u64,
    /// The first few of each file: file, line, field and cause.
    pub first_unusable: Vec<String>,
    /// Rows dropped as copies: identical bars, and ticks that another file also has.
    pub repeats_dropped: u64,
    /// Bars of a whole day that stood among shorter ones.
    pub daily_bars_dropped: u64,
    pub first_daily_bar: Option<Timestamp>,
    /// Ticks that repeat the time of the one before. They are real, and kept.
    pub repeats_kept: u64,
    /// Ticks that are crossed or not above zero. They are kept, but nothing acts on them.
    pub bad_quotes: u64,
    /// Bars kept with a volume of zero, because theirs is too large or has lost its decimal point.
    pub volumes_dropped: u64,
    /// Rows with a value other than zero in a `Dividends` column. They are only counted.
    pub dividends: u64,
    /// Breaks between bars, or of over five minutes between ticks. Closed markets count too.
    pub gaps: u64,
    pub longest_gap: Option<Gap>,
    /// What one unit of the spread column was taken for, where the caller did not know.
    pub spread_unit_assumed: Option<Price>,
    /// A price like `150.123` of a symbol without a spec, which might have meant 150 thousand.
    pub decimal_point_assumed: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Gap {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Gap {
    fn span(self) -> Span {
        self.until - self.from
    }
}

impl Notes {
    /// Whether there is nothing to tell.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn add_gap(&mut self, from: Timestamp, until: Timestamp) {
        let gap = Gap { from, until };
        self.gaps += 1;
        if self.longest_gap.is_none_or(|longest| gap.span() > longest.span()) {
            self.longest_gap = Some(gap);
        }
    }
}

/// A line for each finding, without a last line end.
impl fmt::Display for Notes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        let count = |what, count| (count > 0).then(|| format!("{what}: {count}"));
        lines.extend(count("unusable rows skipped", self.unusable_rows));
        lines.extend(self.first_unusable.iter().map(|row| format!("  {row}")));
        lines.extend(count("repeated rows dropped", self.repeats_dropped));
        lines.extend(self.first_daily_bar.map(|first| {
            let what = "daily bars dropped from among shorter ones, as they give their day away";
            format!("{what}: {}; the first is at {first}", self.daily_bars_dropped)
        }));
        lines.extend(count("ticks kept that repeat a time", self.repeats_kept));
        lines.extend(count("garbled or oversized volumes read as zero", self.volumes_dropped));
        lines.extend(count("crossed or zero quotes, kept but never traded on", self.bad_quotes));
        lines.extend(self.longest_gap.map(|gap| {
            let (count, span, from) = (self.gaps, gap.span(), gap.from);
            format!("gaps, closed markets included: {count}; the longest is {span} from {from}")
        }));
        let unit = self.spread_unit_assumed;
        lines
            .extend(unit.map(|unit| format!("1 in the spread column is taken as {unit} in price")));
        let price = self.decimal_point_assumed.as_ref();
        lines
            .extend(price.map(|price| format!("the point in {price} is taken as a decimal point")));
        formatter.write_str(&lines.join("\n"))
    }
}
