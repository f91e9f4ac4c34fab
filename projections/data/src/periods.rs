//! When the programs may be told that a bar is over: once it is, on every symbol.

use rickbrain_config::Config;
use rickbrain_events::{Span, Timeframe, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Periods {
    /// The latest end of a bar of any symbol, and the latest that has been announced.
    latest_end: Timestamp,
    announced: Timestamp,
    /// When a timer announces the next. A closed market gives no other occasion.
    pub(crate) due: Timestamp,
}

impl Default for Periods {
    fn default() -> Self {
        Self { latest_end: Timestamp::EPOCH, announced: Timestamp::EPOCH, due: Timestamp::NEVER }
    }
}

impl Periods {
    pub(crate) fn start(&mut self, trade_from: Timestamp, now: Timestamp, config: &Config) {
        (self.announced, self.due) = (self.announced.min(now).max(trade_from), Timestamp::NEVER);
        self.schedule(now, config);
    }

    pub(crate) fn set_back(&mut self, now: Timestamp, config: &Config) {
        self.latest_end = self.latest_end.min(now);
        self.start(Timestamp::EPOCH, now, config);
    }

    pub(crate) fn note_bar(&mut self, end: Timestamp, now: Timestamp, config: &Config) {
        if end > self.latest_end {
            self.latest_end = end;
            self.schedule(now, config);
        }
    }

    pub(crate) fn latest_end(&self) -> Timestamp {
        self.latest_end
    }

    /// The end that a timer finds overdue.
    pub(crate) fn overdue(&self, now: Timestamp, config: &Config) -> Option<Timestamp> {
        (self.due <= now).then(|| (now - delay(config)).floor_to(Timeframe::M5.span()))
    }

    /// Says whether that is news.
    pub(crate) fn announce(&mut self, end: Timestamp, now: Timestamp, config: &Config) -> bool {
        let is_news = end > self.announced;
        if is_news || self.due <= now {
            (self.announced, self.due) = (self.announced.max(end), Timestamp::NEVER);
            self.schedule(now, config);
        }
        is_news
    }

    fn schedule(&mut self, now: Timestamp, config: &Config) {
        let (last, zone) = (self.latest_end - Span::from_millis(1), config.rules.server_zone);
        // A shorter bar never ends after a longer one, and asking the server's clock is slow.
        let is_hour_over = self.latest_end <= self.announced
            && Timeframe::H1.period(last, zone).1 <= self.announced;
        let charts =
            Timeframe::OF_CHARTS.iter().filter(|&&one| !is_hour_over || one > Timeframe::H1);
        let mut ends = charts.map(|chart| chart.period(last, zone).1);
        let next = ends.find(|&end| end > self.announced).filter(|_| config.has_chart_readers());
        // History that comes late is given a moment for the rest of it.
        let due = next.map_or(Timestamp::NEVER, |end| end.max(now) + delay(config));
        self.due = if self.due > now { self.due.min(due) } else { due };
    }
}

fn delay(config: &Config) -> Span {
    Span::seconds(config.thresholds.data.close_delay_seconds)
}
