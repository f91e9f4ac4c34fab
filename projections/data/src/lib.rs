//! Turns ticks and short bars into graded M5, H1 and H4 bars, and says when a period is over on every symbol.

mod all_series;
mod forming;
mod grader;
mod m5;
mod periods;
mod series;
mod skim;

use rickbrain_config::{Config, InForce};
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::{Decisions, Projection};
use rickbrain_events::{
    Bar, BarClosed, Event, Origin, PeriodEnded, Record, Tick, Timeframe, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::all_series::AllSeries;
pub use crate::m5::m5_bars;
use crate::periods::Periods;
use crate::series::Context;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Data {
    /// Gaps are told by the sessions, and the terminal knows those best.
    config: InForce,
    trade_from: Timestamp,
    series: AllSeries,
    /// The bars that the latest input closed.
    closed: Vec<BarClosed>,
    periods: Periods,
    /// The period that it ended.
    ended: Option<Timestamp>,
}

impl Data {
    /// In place of [`Projection::configure`], for a host that has read the config already.
    pub fn set_config(&mut self, config: Config) {
        self.config.restate(config, [].into_iter());
    }

    /// Takes an M1 or M5 bar as its record would, where no strategy reads charts. Gives what it closes.
    #[inline]
    pub fn pass_bar(&mut self, bar: &Bar) -> &[BarClosed] {
        let Self { config, trade_from, series, closed, .. } = self;
        closed.clear();
        let mut context = Context { config, trade_from: *trade_from, now: bar.end(), closed };
        series.change(bar.symbol, |one| one.add_bar(bar, &mut context));
        &self.closed
    }

    /// Says whether that was all there was to do, as it is with nearly every tick.
    #[inline(always)]
    fn absorbs(&mut self, tick: &Tick, now: Timestamp) -> bool {
        tick.is_usable_at(now) && self.series.absorbs(tick)
    }

    #[inline(never)]
    fn evolve_bars(&mut self, record: &Record) {
        let Self { config, trade_from, series, closed, .. } = self;
        let mut context = Context { config, trade_from: *trade_from, now: record.at, closed };
        match &record.event {
            Event::Tick(tick) if tick.is_usable() => {
                series.change(tick.symbol, |one| one.add_tick(tick, &mut context));
            }
            Event::Bar(bar) if !bar.timeframe.is_coarse() => {
                series.change(bar.symbol, |one| one.add_bar(bar, &mut context));
            }
            Event::Timer(_) => series.close_overdue(&mut context),
            Event::ClockSetBack(_) => {
                series.change_each(|one| one.set_back(record.at));
                self.trade_from = self.trade_from.min(record.at);
            }
            Event::Started(started) => {
                series.change_each(|one| one.restart(record.at));
                self.trade_from = started.trade_from;
            }
            other => self.config.hear(other),
        }
        let is_news = !self.closed.is_empty() || record.event.quote().is_none();
        if is_news && (self.config.has_chart_readers() || self.periods.due < Timestamp::NEVER) {
            self.follow_periods(record);
        }
    }

    #[inline(never)]
    fn announce(&self, out: &mut Decisions) {
        self.closed.iter().for_each(|closed| out.emit_with(|| Event::BarClosed(*closed)));
        if let Some(time) = self.ended {
            out.emit(Event::PeriodEnded(PeriodEnded { time, trade_from: self.trade_from }));
        }
    }

    #[inline(never)]
    fn follow_periods(&mut self, record: &Record) {
        let (now, config) = (record.at, &*self.config);
        let m5 = self
            .closed
            .iter()
            .map(|closed| closed.bar)
            .filter(|bar| bar.timeframe == Timeframe::M5);
        let coarse = match record.event {
            Event::Bar(bar) if bar.timeframe.is_coarse() => Some(bar),
            _ => None,
        };
        m5.chain(coarse).for_each(|bar| self.periods.note_bar(bar.end(), now, config));
        let end = match &record.event {
            // Another symbol's bar of the same instant may be next.
            Event::Bar(_) => None,
            Event::Tick(_) | Event::BarsDelivered(_) => {
                Some(self.periods.latest_end()).filter(|&end| !self.series.is_any_closing_by(end))
            }
            Event::Timer(_) => self.periods.overdue(now, config),
            Event::Started(started) => return self.periods.start(started.trade_from, now, config),
            Event::ClockSetBack(_) => return self.periods.set_back(now, config),
            _ => None,
        };
        self.ended = end.filter(|&end| self.periods.announce(end, now, config));
    }
}

impl Projection for Data {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.config.follow(record, [].into_iter())
    }

    #[inline(always)]
    fn evolve(&mut self, record: &Record) {
        if record.origin == Origin::Decided {
            return;
        }
        self.closed.clear();
        self.ended = None;
        match &record.event {
            Event::PathQuote(_) => {}
            Event::Tick(tick) if self.absorbs(tick, record.at) => {}
            _ => self.evolve_bars(record),
        }
    }

    #[inline(always)]
    fn decide(&self, record: &Record, out: &mut Decisions) {
        if (!self.closed.is_empty() || self.ended.is_some()) && record.origin != Origin::Decided {
            self.announce(out);
        }
    }

    #[inline(always)]
    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        let of_periods = if self.periods.due > after { self.periods.due } else { Timestamp::NEVER };
        Some(self.series.deadline(after).min(of_periods)).filter(|&at| at < Timestamp::NEVER)
    }
}
