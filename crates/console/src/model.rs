//! All that the pages need of the log, kept current as it grows.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_audit::{GatePoint, History, Index, PricePoint, SymbolHistory};
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::Projection;
use rickbrain_events::{Event, Origin, Record, Role, Span, StreamId, Symbol, Timeframe, Timestamp};
use rickbrain_lab::LabState;
use rickbrain_replay::Beliefs;
use rickbrain_report::Period;
use tokio::time::Instant;

pub(crate) const DAY: Span = Span::days(1);
pub(crate) const ALERTS_MAX: usize = 1_000;
/// Folding this many records again takes a few hundredths of a second.
const BOOKMARK_RECORDS: u64 = 50_000;
/// A longer period is drawn by the hour.
const FINE_PERIOD_MAX: Span = Span::days(14);

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) history: History,
    pub(crate) index: Index,
    pub(crate) now: Bookmark,
    /// At the start of some days, in order.
    bookmarks: Vec<Bookmark>,
    fine: BTreeMap<Symbol, Series>,
    /// The latest first.
    pub(crate) alerts: VecDeque<Record>,
    pub(crate) lab: LabState,
    /// Whether the end of the log has been reached once.
    pub(crate) is_loaded: bool,
    /// When the log last grew after that.
    pub(crate) grew_at: Option<Instant>,
    /// Why the log cannot be read any further.
    pub(crate) problem: Option<String>,
}

/// What the hosts believed at a place in their streams.
#[derive(Clone, Default)]
pub(crate) struct Bookmark {
    pub(crate) beliefs: Beliefs,
    pub(crate) last_seqs: BTreeMap<StreamId, u64>,
    /// The time of the latest record.
    pub(crate) at: Timestamp,
    pub(crate) records: u64,
}

/// Every M5 bar.
#[derive(Default)]
struct Series {
    prices: Vec<PricePoint>,
    gates: Vec<GatePoint>,
}

impl Model {
    pub(crate) fn observe(&mut self, record: Record) -> Result<(), UnreadableConfig> {
        if record.id.stream.role() == Role::Lab {
            // Trials are most of the lab's stream, and a run's report already sums them up.
            if !matches!(record.event, Event::TrialFinished(_) | Event::DatasetStored(_)) {
                self.lab.evolve(&record);
            }
            return Ok(());
        }
        self.advance(&record)?;
        self.history.observe(&record)?;
        self.index.observe(&record);
        match &record.event {
            _ if record.origin == Origin::Peer => {}
            Event::BarClosed(closed)
                if closed.bar.timeframe == Timeframe::M5 && !closed.backfill =>
            {
                self.fine.entry(closed.bar.symbol).or_default().prices.push((&closed.bar).into());
            }
            Event::GateEvaluated(gate) => {
                self.fine.entry(gate.symbol).or_default().gates.push(gate.into());
            }
            event if is_alerting(event) => {
                self.alerts.push_front(record);
                self.alerts.truncate(ALERTS_MAX);
            }
            _ => {}
        }
        Ok(())
    }

    fn advance(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let since = self.now.records - self.bookmarks.last().map_or(0, |last| last.records);
        if since >= BOOKMARK_RECORDS && record.at.floor_to(DAY) > self.now.at {
            self.bookmarks.push(self.now.clone());
        }
        self.now.beliefs.observe(record)?;
        self.now.last_seqs.insert(record.id.stream, record.id.seq);
        self.now.at = self.now.at.max(record.at);
        self.now.records += 1;
        Ok(())
    }

    /// The latest that has seen nothing from `time` on.
    pub(crate) fn bookmark_before(&self, time: Timestamp) -> Bookmark {
        self.bookmarks.iter().rfind(|one| one.at < time).cloned().unwrap_or_default()
    }

    pub(crate) fn series<'a>(
        &'a self,
        hourly: &'a SymbolHistory,
        period: Period,
    ) -> (&'a [PricePoint], &'a [GatePoint]) {
        match self.fine.get(&hourly.symbol) {
            Some(fine) if period.to - period.from <= FINE_PERIOD_MAX => (&fine.prices, &fine.gates),
            _ => (&hourly.prices, &hourly.gates),
        }
    }
}

/// Alerts, and what people and hosts did that an alert may be about.
pub(crate) fn is_alerting(event: &Event) -> bool {
    matches!(
        event,
        Event::Alert(_)
            | Event::Commanded(_)
            | Event::CommandRefused(_)
            | Event::HaltLifted(_)
            | Event::Suspended(_)
            | Event::Started(_)
    )
}
