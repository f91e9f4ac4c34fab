//! Wilder's ATR of the server's days, for the gap rule.

use rickbrain_events::{Bar, Price, Timestamp, Zone};
use serde::{Deserialize, Serialize};

const DAYS: u32 = 14;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct DailyRange {
    atr: f64,
    /// How many are in `atr`. Up to `DAYS` it is their plain mean.
    days: u32,
    today: Option<Day>,
    /// Today is complete by the time of a gap, so it counts already if it raises the ATR.
    with_today: Price,
}

/// The close before it is inside its high and low, so they span its true range.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Day {
    ends: Timestamp,
    high: Price,
    low: Price,
    close: Price,
}

impl DailyRange {
    #[inline]
    pub(crate) fn take(&mut self, bar: &Bar, server: Zone) {
        let day = match &mut self.today {
            Some(day) if bar.time < day.ends => day,
            _ => self.begin_day(bar, server),
        };
        day.close = bar.close;
        if bar.high > day.high || bar.low < day.low {
            (day.high, day.low) = (day.high.max(bar.high), day.low.min(bar.low));
            let today = *day;
            self.with_today = Price::from_f64(self.with(today).max(self.atr));
        }
    }

    #[cold]
    fn begin_day(&mut self, first: &Bar, server: Zone) -> &mut Day {
        if let Some(ended) = self.today {
            (self.atr, self.days) = (self.with(ended), (self.days + 1).min(DAYS));
        }
        let price = self.today.map_or(first.open, |ended| ended.close);
        self.with_today = Price::from_f64(self.atr);
        self.today.insert(Day::from(price, first, server))
    }

    #[inline]
    pub(crate) fn atr(&self) -> Price {
        self.with_today
    }

    #[inline]
    fn with(&self, day: Day) -> f64 {
        self.atr + ((day.high - day.low).to_f64() - self.atr) / f64::from((self.days + 1).min(DAYS))
    }
}

impl Day {
    fn from(price: Price, first: &Bar, server: Zone) -> Self {
        Self { ends: server.next_midnight(first.time), high: price, low: price, close: price }
    }
}
