//! What charts show beyond the figures: candles, notes, and where each position's stop stood.
//!
//! It is kept apart from [`crate::History`], so that a run which draws nothing pays nothing.

mod candles;
mod notes;

use std::collections::BTreeMap;

use rickbrain_events::{
    Bar, BySymbol, DealKind, Event, GateEvaluated, Lots, Origin, PositionOpened, Price, Record,
    RecordId, Regime, Role, Strategy, Symbol, Ticket, Timeframe, Timestamp, Zone,
};

pub use candles::{Candle, TIMEFRAMES, last_of_each, merged};
pub use notes::{Note, Notes};

#[derive(Debug, Default)]
pub struct Charts {
    symbols: BySymbol<SymbolChart>,
    /// By ticket and time of opening, since a simulated account's ticket may be a real one's too.
    courses: BTreeMap<(Ticket, Timestamp), Course>,
    open: BTreeMap<Ticket, Timestamp>,
    /// Each program's latest question, and the end of the bars that it was about.
    consulted: BTreeMap<Strategy, (RecordId, Timestamp)>,
    trade_from: Timestamp,
    limit: Option<Limit>,
    /// Candles, and notes by what they weigh in candles.
    held: usize,
}

#[derive(Debug, Clone, Copy)]
struct Limit {
    held_max: usize,
    server: Zone,
    /// The index in [`TIMEFRAMES`] of what older candles have been merged to.
    grain: usize,
}

/// Every series is in order of time.
#[derive(Debug, Default)]
pub struct SymbolChart {
    /// M5, or the feed's own where those are longer. Backfill is left out.
    pub candles: Vec<Candle>,
    pub notes: Notes,
    /// The scientist's, at the end of each bar.
    pub entropy: Vec<(Timestamp, f64)>,
    /// These two hold until their next.
    pub entropy_limits: Vec<(Timestamp, f64)>,
    pub regimes: Vec<(Timestamp, Regime)>,
}

/// One position, from its entry on.
#[derive(Debug)]
pub struct Course {
    pub opened: PositionOpened,
    /// Each holds until the next.
    pub levels: Vec<Levels>,
    pub exits: Vec<(Timestamp, Price, Lots)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Levels {
    pub from: Timestamp,
    pub stop: Price,
    pub target: Option<Price>,
}

impl SymbolChart {
    /// A file's long bar may end after the server's day does, but is merged by where it starts.
    fn date_of_note(&self, bar_end: Timestamp) -> Timestamp {
        let own = self.candles.last().filter(|last| last.start < bar_end && bar_end <= last.end());
        own.map_or(bar_end, |own| bar_end.min(own.start + Timeframe::M5.span()))
    }
}

impl Charts {
    /// Keeps no entropy, and merges candles into longer ones whenever it holds more than this many.
    pub fn holding_at_most(held_max: usize, server: Zone) -> Self {
        Self { limit: Some(Limit { held_max, server, grain: 0 }), ..Self::default() }
    }

    pub fn of(&self, symbol: Symbol) -> Option<&SymbolChart> {
        self.symbols.get(symbol)
    }

    pub fn course(&self, position: Ticket, opened_at: Timestamp) -> Option<&Course> {
        self.courses.get(&(position, opened_at))
    }

    #[inline]
    pub fn observe(&mut self, record: &Record) {
        if record.origin != Origin::Peer
            && !matches!(record.event, Event::Tick(_) | Event::PathQuote(_))
        {
            match record.id.stream.role() {
                Role::Muscle => self.observe_muscle(record),
                _ => self.observe_brain(record),
            }
        }
    }

    fn observe_muscle(&mut self, record: &Record) {
        match &record.event {
            Event::Started(started) => self.trade_from = started.trade_from,
            Event::BarClosed(one) if one.bar.timeframe == Timeframe::M5 && !one.backfill => {
                self.take_bar(&one.bar);
            }
            Event::Bar(bar) if bar.timeframe.is_coarse() && bar.end() > self.trade_from => {
                self.take_bar(bar);
            }
            &Event::PositionOpened(opened) => {
                let PositionOpened { time: from, initial_stop: stop, target, .. } = opened;
                let levels = vec![Levels { from, stop, target }];
                self.open.insert(opened.position, from);
                self.courses
                    .insert((opened.position, from), Course { opened, levels, exits: Vec::new() });
            }
            Event::PositionGrew(grew) => {
                if let Some(course) = self.open_course(grew.position) {
                    course.opened.grow(grew);
                }
            }
            Event::ExitPlanned(plan) => {
                if let Some(Course { levels, .. }) = self.open_course(plan.position)
                    && let Some(&last) = levels.last()
                    && (last.stop, last.target) != (plan.stop, plan.target)
                {
                    let from = record.at.max(last.from);
                    levels.push(Levels { from, stop: plan.stop, target: plan.target });
                }
            }
            Event::Deal(deal) => {
                if let DealKind::Exit(fill) = &deal.kind
                    && let Some(course) = self.open_course(fill.position)
                {
                    course.exits.push((deal.time, fill.price, fill.volume));
                }
            }
            Event::PositionClosed(closed) => _ = self.open.remove(&closed.position),
            _ => {}
        }
    }

    fn observe_brain(&mut self, record: &Record) {
        match &record.event {
            Event::GateEvaluated(gate) => self.read_gate(gate),
            Event::Consulted(asked) => {
                self.consulted.insert(asked.strategy, (record.id, asked.time));
            }
            Event::Answered(answer) => {
                let asked = self.consulted.get(&answer.strategy);
                let asked = asked.filter(|(id, _)| *id == answer.consulted);
                let time = asked.map_or(record.at, |&(_, time)| time);
                for (symbol, json) in &answer.notes {
                    let chart = self.symbol(*symbol);
                    let time = chart.date_of_note(time);
                    self.held += chart.notes.take(answer.strategy, time, json);
                }
            }
            _ => {}
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> &mut SymbolChart {
        self.symbols.get_or_insert_with(symbol, SymbolChart::default)
    }

    fn open_course(&mut self, position: Ticket) -> Option<&mut Course> {
        self.courses.get_mut(&(position, *self.open.get(&position)?))
    }

    fn read_gate(&mut self, gate: &GateEvaluated) {
        let (keeps_entropy, time) = (self.limit.is_none(), gate.bar_end);
        let chart = self.symbol(gate.symbol);
        push_change(&mut chart.regimes, time, gate.regime);
        if keeps_entropy && chart.entropy.last().is_none_or(|&(last, _)| last < time) {
            chart.entropy.extend(gate.entropy.value.map(|value| (time, value)));
            push_change(&mut chart.entropy_limits, time, gate.entropy.limit);
        }
    }

    fn take_bar(&mut self, bar: &Bar) {
        let candles = &mut self.symbol(bar.symbol).candles;
        if candles.last().is_none_or(|last| last.start < bar.time) {
            candles.push(bar.into());
            self.held += 1;
        }
        if let Some(limit) = self.limit.filter(|limit| self.held > limit.held_max) {
            self.limit = Some(self.make_room(limit));
        }
    }

    /// Frees half, so that the cost of merging is spread over as many bars.
    #[cold]
    fn make_room(&mut self, limit: Limit) -> Limit {
        for (grain, &timeframe) in TIMEFRAMES.iter().enumerate().skip(limit.grain) {
            self.held = 0;
            for chart in self.symbols.values_mut() {
                chart.candles = merged(&chart.candles, timeframe, limit.server).collect();
                self.held += chart.candles.len() + chart.notes.thin_to(&chart.candles);
            }
            if self.held <= limit.held_max / 2 {
                return Limit { grain, ..limit };
            }
        }
        Limit { held_max: 2 * self.held, grain: TIMEFRAMES.len() - 1, ..limit }
    }
}

fn push_change<T: PartialEq>(series: &mut Vec<(Timestamp, T)>, time: Timestamp, value: T) {
    if series.last().is_none_or(|last| last.0 < time && last.1 != value) {
        series.push((time, value));
    }
}
