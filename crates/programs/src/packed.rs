//! A question as bytes: the bars that have closed, and JSON only for what else has changed.

use std::collections::VecDeque;

use rickbrain_events::{BySymbol, HeldPosition, Symbol, WaitingEntry};
use rickbrain_indicators::{Candle, Carried, CarriedKind};
use serde::Serialize;

use crate::Question;
use crate::briefing::Row;
use crate::plain::{Chart, Entry, Position, Told};

/// The time, where the closed bars end, and where the message does.
const HEAD_BYTES: usize = 16;
const CARRIED_MAX: usize = 16;

/// It knows what one run of a program has been told.
pub(crate) struct Packer {
    /// A symbol's index is its number on the wire.
    markets: BySymbol<Market>,
    /// Of the first chart.
    history: usize,
    /// As each begins, on a chart that is replaced.
    carried: Vec<Carried>,
}

#[derive(Default)]
struct Market {
    /// Each as its place in the stance of the question at hand.
    position: Option<usize>,
    waiting: Option<usize>,
    told_position: Option<(HeldPosition, u64)>,
    told_waiting: Option<WaitingEntry>,
    /// That of its first chart, from which an indicator starts that is asked for later.
    window: VecDeque<Candle>,
    carried: Vec<Carried>,
}

impl Market {
    /// `tell` hears each carried indicator, or 0.
    fn take(&mut self, candle: Candle, history: usize, mut tell: impl FnMut(f64)) {
        if self.window.len() == history {
            self.window.pop_front();
        }
        self.window.push_back(candle);
        self.carried.iter_mut().for_each(|one| tell(one.update(&candle).unwrap_or(0.0)));
    }
}

#[derive(Default, Serialize)]
struct Changes<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    charts: Vec<Chart<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    positions: Vec<(Symbol, Option<Position>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waiting: Vec<(Symbol, Option<Entry>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<Told>,
}

impl Changes<'_> {
    fn is_empty(&self) -> bool {
        let Self { charts, positions, waiting, notices } = self;
        charts.is_empty() && positions.is_empty() && waiting.is_empty() && notices.is_empty()
    }
}

impl Packer {
    /// In the order in which `start` named them.
    pub(crate) fn new(symbols: impl Iterator<Item = Symbol>, history: usize) -> Self {
        let markets = symbols.map(|symbol| (symbol, Market::default())).collect();
        Self { markets, history, carried: Vec::new() }
    }

    /// Every closed bar will bring this indicator, from the next on.
    pub(crate) fn carry(&mut self, kind: CarriedKind, period: usize) -> Result<(), String> {
        if self.carried.len() == CARRIED_MAX {
            return Err(format!("it asked for over {CARRIED_MAX} indicators to be carried"));
        }
        let carried = Carried::new(kind, period, self.history).ok_or_else(|| {
            format!("it asked to carry a period of {period}, which no window has")
        })?;
        for market in self.markets.values_mut() {
            let mut own = carried.clone();
            market.window.iter().for_each(|candle| _ = own.update(candle));
            market.carried.push(own);
        }
        self.carried.push(carried);
        Ok(())
    }

    /// `message` is empty.
    pub(crate) fn write(
        &mut self,
        question: &Question,
        message: &mut Vec<u8>,
    ) -> serde_json::Result<()> {
        let notices = question.notices.iter().map(Told::from).collect();
        let mut changes = Changes { notices, ..Changes::default() };
        self.find_places(question);
        message.resize(HEAD_BYTES, 0);
        self.write_bars(question, message, &mut changes);
        let bars_end = message.len();
        self.compare_stances(question, &mut changes);
        if !changes.is_empty() {
            serde_json::to_writer(&mut *message, &changes)?;
        }
        let size = u32::try_from(message.len()).map_err(serde::ser::Error::custom)?;
        message[..8].copy_from_slice(&question.time.millis().to_le_bytes());
        message[8..12].copy_from_slice(&(bars_end as u32).to_le_bytes());
        message[12..HEAD_BYTES].copy_from_slice(&size.to_le_bytes());
        Ok(())
    }

    /// Of two on one symbol, the later counts.
    fn find_places(&mut self, Question { stance, .. }: &Question) {
        for (place, (held, _)) in stance.positions.iter().enumerate() {
            if let Some(market) = self.markets.get_mut(held.symbol) {
                market.position = Some(place);
            }
        }
        for (place, entry) in stance.waiting.iter().enumerate() {
            if let Some(market) = self.markets.get_mut(entry.symbol) {
                market.waiting = Some(place);
            }
        }
    }

    fn write_bars<'a>(
        &mut self,
        question: &'a Question,
        message: &mut Vec<u8>,
        changes: &mut Changes<'a>,
    ) {
        for update in &question.updates {
            let Some(number) = self.markets.index_of(update.symbol) else { continue };
            let (rows, market) = (&question.rows[update.rows.clone()], &mut self.markets[number]);
            let (rows, closed) = rows.split_at(rows.len() - usize::from(update.has_closed));
            if update.chart == 0 {
                if update.replace {
                    market.window.clear();
                    market.carried.clone_from(&self.carried);
                }
                rows.iter().for_each(|row| market.take(candle_of(row), self.history, drop));
            }
            if let [row @ (time, open, ..)] = closed {
                let count = market.position.map_or(0, |place| question.stance.positions[place].1);
                let bars_held = u32::try_from(count).unwrap_or(u32::MAX);
                if let Some((_, told)) = &mut market.told_position {
                    *told = bars_held.into();
                }
                let candle @ Candle { high, low, close, volume } = candle_of(row);
                let values = [*time as f64, open.to_f64(), high, low, close, volume];
                message.extend_from_slice(
                    [number as u32, bars_held].map(u32::to_le_bytes).as_flattened(),
                );
                message.extend_from_slice(values.map(f64::to_le_bytes).as_flattened());
                market.take(candle, self.history, |value| message.extend(value.to_le_bytes()));
            }
            if update.replace || !rows.is_empty() {
                changes.charts.push(Chart::new(update, rows));
            }
        }
    }

    fn compare_stances(&mut self, Question { stance, .. }: &Question, changes: &mut Changes) {
        for number in 0..self.markets.len() {
            let Some((&symbol, market)) = self.markets.at_mut(number) else { continue };
            let position = market.position.take().map(|place| &stance.positions[place]);
            if position != market.told_position.as_ref() {
                market.told_position = position.copied();
                changes.positions.push((symbol, position.map(Position::from)));
            }
            let waiting = market.waiting.take().map(|place| &stance.waiting[place]);
            if waiting != market.told_waiting.as_ref() {
                market.told_waiting = waiting.copied();
                changes.waiting.push((symbol, waiting.map(Entry::from)));
            }
        }
    }
}

fn candle_of(&(_, _, high, low, close, volume): &Row) -> Candle {
    let [high, low, close] = [high, low, close].map(|one| one.to_f64());
    Candle { high, low, close, volume: volume.to_f64() }
}
