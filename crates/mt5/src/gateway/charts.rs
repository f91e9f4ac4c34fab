//! The history that strategies lack, from the terminal's own charts.

use std::collections::BTreeMap;

use rickbrain_events::{ChartHistory, ChartWanted, Event, Span, Symbol, Timeframe, Timestamp};

use super::Gateway;
use crate::command;

/// A terminal that is downloading years of prices can pause for longer than the service waits.
const RETRY_PAUSE: Span = Span::minutes(5);

pub(super) type Needs = BTreeMap<(Symbol, Timeframe), Need>;

/// It lasts until the terminal has given as many bars.
#[derive(Debug)]
pub(super) struct Need {
    bars: u32,
    /// The oldest bar so far, or `NEVER` after an answer without any.
    reach: Option<Timestamp>,
    /// By the steady clock. None while an answer is awaited, and once the terminal has no more.
    ask_at: Option<Timestamp>,
}

impl Gateway {
    /// Takes all that the log shows to be wanted. Call it before taking events.
    pub fn want_charts(&mut self, wanted: &[ChartWanted]) {
        for &ChartWanted { symbol, timeframe, bars } in wanted {
            let known = self.charts.get(&(symbol, timeframe));
            // The log wants nothing once it has had an answer, so this is a new question.
            let is_asked_anew = known.is_some_and(|need| need.reach.is_some());
            if is_asked_anew || known.is_none_or(|need| need.bars < bars) {
                let bars = known.map_or(bars, |need| need.bars.max(bars));
                let need = Need { bars, reach: None, ask_at: Some(Timestamp::EPOCH) };
                self.charts.insert((symbol, timeframe), need);
            }
        }
    }

    /// A new connection knows of no question, and its terminal may have been set to keep more bars.
    pub(super) fn renew_charts(&mut self) {
        self.charts.values_mut().for_each(|need| need.ask_at = Some(Timestamp::EPOCH));
    }

    pub(super) fn ask_for_charts(&mut self, wall: Timestamp) {
        for (&(symbol, timeframe), need) in &mut self.charts {
            if need.ask_at.take_if(|at| *at <= wall).is_some() {
                self.wire.send(&command::chart(ChartWanted { symbol, timeframe, bars: need.bars }));
            }
        }
    }

    pub(super) fn take_chart(
        &mut self,
        asked: u32,
        history: ChartHistory,
        now: Timestamp,
        wall: Timestamp,
    ) {
        let (symbol, timeframe, found) = (history.symbol, history.timeframe, history.bars.len());
        // An answer to a smaller question would strike the larger one off the log's list.
        let need = self.charts.get_mut(&(symbol, timeframe)).filter(|need| need.bars == asked);
        let Some(need) = need else { return };
        let reach = history.bars.first().map_or(Timestamp::NEVER, |oldest| oldest.time);
        let is_whole = found >= asked as usize;
        if is_whole || need.reach.is_none_or(|former| reach < former) {
            (need.reach, need.ask_at) = (Some(reach), Some(wall + RETRY_PAUSE));
            self.events.push_back(Event::ChartHistory(history));
        } else {
            let problem = format!(
                "it has {found} of the {asked} {timeframe} bars that a strategy needs of {symbol}, \
                 which is not traded until there are as many. Raise Max bars in chart, or lower \
                 the strategy's history"
            );
            self.alert_if_few(problem, now);
        }
        if is_whole {
            self.charts.remove(&(symbol, timeframe));
        }
    }
}
