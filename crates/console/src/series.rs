//! Every M5 bar, for the charts of short periods.

use std::collections::BTreeMap;

use rickbrain_audit::{GatePoint, PricePoint, SymbolHistory};
use rickbrain_events::{Event, Record, Span, Symbol, Timeframe};
use rickbrain_report::Period;

/// A longer period is drawn by the hour.
const FINE_PERIOD_MAX: Span = Span::days(14);

#[derive(Default)]
pub(crate) struct Series(BTreeMap<Symbol, Fine>);

#[derive(Default)]
struct Fine {
    prices: Vec<PricePoint>,
    gates: Vec<GatePoint>,
}

impl Series {
    pub(crate) fn observe(&mut self, record: &Record) {
        match &record.event {
            Event::BarClosed(closed)
                if closed.bar.timeframe == Timeframe::M5 && !closed.backfill =>
            {
                self.0.entry(closed.bar.symbol).or_default().prices.push((&closed.bar).into());
            }
            Event::GateEvaluated(gate) => {
                self.0.entry(gate.symbol).or_default().gates.push(gate.into());
            }
            _ => {}
        }
    }

    pub(crate) fn of<'a>(
        &'a self,
        hourly: &'a SymbolHistory,
        period: Period,
    ) -> (&'a [PricePoint], &'a [GatePoint]) {
        match self.0.get(&hourly.symbol) {
            Some(fine) if period.to - period.from <= FINE_PERIOD_MAX => (&fine.prices, &fine.gates),
            _ => (&hourly.prices, &hourly.gates),
        }
    }
}
