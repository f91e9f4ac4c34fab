//! All that one program would be told if it started now.

use std::collections::BTreeMap;

use rickbrain_config::Config;
use rickbrain_events::{
    Answered, Bar, BySymbol, Cause, ChartHistory, ChartNeed, ChartWanted, Consulted, DropReason,
    EntryDropped, Event, HeldPosition, InstructionRefused, PeriodEnded, PositionClosed,
    PositionOpened, RecordId, Span, StancesReported, Strategy, Symbol, Ticket, Timeframe,
    Timestamp, WaitingEntry, Zone,
};
use rickbrain_indicators::Chart;
use serde::{Deserialize, Serialize};

use crate::regime::{self, Reading};
use crate::today::Today;

/// A program that is down for weeks hears of the latest.
const NOTICES_MAX: usize = 10_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Desk {
    pub(crate) strategy: Strategy,
    pub(crate) stage: Stage,
    /// It is `regime`, and no process stands behind it.
    pub(crate) is_built_in: bool,
    /// As it last declared them. They are kept up while it is down.
    needs: Vec<ChartNeed>,
    markets: BySymbol<Market>,
    question: Option<Question>,
    /// A bar on which it failed is put to it once more, and no more.
    failed_on: Timestamp,
    memory: String,
    notices: Vec<Notice>,
    /// For each of its positions, its chart's count as that opened.
    opened: BTreeMap<Ticket, u64>,
    pub(crate) alerted_at: Option<Timestamp>,
    /// The end of the bars that its latest answer was on, unless that came too late.
    pub(crate) answered_on: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stage {
    Starting,
    Ready,
    Failed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Market {
    /// One for each need.
    charts: Vec<Chart>,
    decided_until: Timestamp,
    reading: Option<Reading>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Question {
    cause: Cause,
    consulted: Consulted,
    stance: Stance,
    /// How many notices go with it.
    notices: usize,
}

/// What it had as its bars closed. By the time that it is asked, the next price may have changed
/// that, which a backtest would show it and a live host would not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stance {
    /// Each with how many of its bars have closed since it opened.
    pub positions: Vec<(HeldPosition, u64)>,
    pub waiting: Vec<WaitingEntry>,
}

/// What became of its instructions since it last answered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Notice {
    Refused(InstructionRefused),
    Dropped(EntryDropped),
    Filled(PositionOpened),
    Exited(PositionClosed),
}

impl Notice {
    pub fn symbol(&self) -> Symbol {
        match self {
            Self::Refused(InstructionRefused { symbol, .. })
            | Self::Dropped(EntryDropped { symbol, .. })
            | Self::Filled(PositionOpened { symbol, .. })
            | Self::Exited(PositionClosed { symbol, .. }) => *symbol,
        }
    }
}

impl Desk {
    pub(crate) fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            stage: Stage::Starting,
            is_built_in: false,
            needs: Vec::new(),
            markets: BySymbol::default(),
            question: None,
            failed_on: Timestamp::EPOCH,
            memory: "{}".to_owned(),
            notices: Vec::new(),
            opened: BTreeMap::new(),
            alerted_at: None,
            answered_on: None,
        }
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// As a JSON object.
    pub fn memory(&self) -> &str {
        &self.memory
    }

    /// The question that awaits its answer, and what goes with it.
    pub fn question(&self) -> Option<(RecordId, &Consulted, &Stance, &[Notice])> {
        let open = self.question.as_ref()?;
        Some((open.cause.record, &open.consulted, &open.stance, self.notices.get(..open.notices)?))
    }

    /// Each symbol's charts, one for each need.
    pub fn markets(&self) -> impl Iterator<Item = (Symbol, &[Chart])> {
        self.markets.iter().map(|(symbol, market)| (symbol, market.charts.as_slice()))
    }

    /// Each with how many closed bars the program has of it.
    fn charts(&self) -> impl Iterator<Item = (Symbol, &Chart, usize)> {
        self.markets.iter().flat_map(|(symbol, market)| {
            let charts = market.charts.iter().zip(&self.needs);
            charts.map(move |(chart, need)| (symbol, chart, need.history as usize))
        })
    }

    pub fn trades(&self, symbol: Symbol) -> bool {
        self.markets.get(symbol).is_some()
    }

    fn stance(&self, all: &StancesReported, time: Timestamp) -> Stance {
        let held_by = |strategy| {
            all.positions
                .iter()
                .filter(move |one| one.strategy == strategy && self.trades(one.symbol))
        };
        let with_bars = |held: &HeldPosition| {
            let count = self.count_at(held.symbol, time);
            (*held, self.opened.get(&held.ticket).map_or(0, |&then| count.saturating_sub(then)))
        };
        // One that was adopted is anybody's. Its own comes later, and so takes that one's place.
        let positions = held_by(Strategy::UNKNOWN).chain(held_by(self.strategy)).map(with_bars);
        let waiting = all
            .waiting
            .iter()
            .filter(|one| one.strategy == self.strategy && self.trades(one.symbol));
        Stance { positions: positions.collect(), waiting: waiting.copied().collect() }
    }

    fn count_at(&self, symbol: Symbol, time: Timestamp) -> u64 {
        let chart = self.markets.get(symbol).and_then(|market| market.charts.first());
        chart.map_or(0, |chart| chart.count_at(time))
    }

    pub(crate) fn has_declared(&self) -> bool {
        !self.needs.is_empty()
    }

    pub(crate) fn is_asking(&self) -> bool {
        self.stage == Stage::Starting || self.question.is_some()
    }

    pub(crate) fn place_of(&self, consulted: RecordId) -> Option<Cause> {
        self.question.as_ref().map(|open| open.cause).filter(|cause| cause.record == consulted)
    }

    pub(crate) fn list(&mut self, symbols: &[Symbol]) {
        let mut former = std::mem::take(&mut self.markets);
        for &symbol in symbols {
            self.markets
                .insert(symbol, former.get_mut(symbol).map(std::mem::take).unwrap_or_default());
        }
        self.lay_out_charts();
    }

    /// `regime` needs no process to say which charts it reads.
    pub(crate) fn build_in(&mut self, timeframe: Option<Timeframe>) {
        self.is_built_in = timeframe.is_some();
        timeframe.into_iter().for_each(|timeframe| self.declare(&regime::needs(timeframe)));
    }

    pub fn needs(&self) -> &[ChartNeed] {
        &self.needs
    }

    /// How many bars a chart keeps at least, however few are enough to decide.
    fn least_kept(&self) -> usize {
        if self.is_built_in { regime::BARS_KEPT as usize } else { 0 }
    }

    pub(crate) fn restart(&mut self) {
        (self.stage, self.question) = (Stage::Starting, None);
    }

    pub(crate) fn declare(&mut self, needs: &[ChartNeed]) {
        (self.stage, self.question, self.needs) = (Stage::Ready, None, needs.to_vec());
        self.lay_out_charts();
    }

    fn lay_out_charts(&mut self) {
        let least_kept = self.least_kept();
        for Market { charts, .. } in self.markets.values_mut() {
            let chart = |&ChartNeed { timeframe, history }: &ChartNeed| {
                let known = charts.iter().find(|chart| chart.timeframe() == timeframe).cloned();
                let mut chart = known.unwrap_or_else(|| Chart::new(timeframe, 0));
                chart.keep(least_kept.max(history as usize));
                chart
            };
            *charts = self.needs.iter().map(chart).collect();
        }
    }

    pub(crate) fn wanted(&self, now: Timestamp) -> impl Iterator<Item = ChartWanted> {
        let kept = (self.charts())
            .map(|(symbol, chart, history)| (symbol, chart, history.max(self.least_kept())));
        let short = kept.filter(move |(_, chart, history)| chart.closed(now).len() < *history);
        short.map(|(symbol, chart, history)| ChartWanted {
            symbol,
            timeframe: chart.timeframe(),
            bars: history as u32,
        })
    }

    fn charts_mut(&mut self, symbol: Symbol) -> impl Iterator<Item = &mut Chart> {
        self.markets.get_mut(symbol).into_iter().flat_map(|market| &mut market.charts)
    }

    pub(crate) fn take_bar(&mut self, bar: &Bar, server: Zone) {
        self.charts_mut(bar.symbol).for_each(|chart| chart.take(bar, server));
    }

    /// A chart that has been kept up has these already, and passes them over.
    pub(crate) fn catch_up(&mut self, today: &Today, server: Zone) {
        let symbols: Vec<Symbol> = self.markets.iter().map(|(symbol, _)| symbol).collect();
        for symbol in symbols {
            for chart in self.charts_mut(symbol) {
                let pieces = today.pieces(symbol, chart.timeframe(), server);
                pieces.for_each(|piece| chart.take(piece, server));
            }
        }
    }

    pub(crate) fn take_history(&mut self, history: &ChartHistory, server: Zone) {
        (self.charts_mut(history.symbol).filter(|chart| chart.timeframe() == history.timeframe))
            .for_each(|chart| chart.take_history(&history.bars, server));
    }

    pub(crate) fn end_period(&mut self, time: Timestamp) {
        let charts = self.markets.values_mut().flat_map(|market| &mut market.charts);
        charts.for_each(|chart| chart.close_until(time));
    }

    /// All bars that close at one time go together. History never trades, nor does a bar gone stale.
    /// One whose prices stopped early is whole only if the broker has been there all the while.
    pub(crate) fn next_question(
        &self,
        ended: PeriodEnded,
        clock: Timestamp,
        connected_since: Timestamp,
        config: &Config,
    ) -> Option<Consulted> {
        if self.stage != Stage::Ready || self.question.is_some() {
            return None;
        }
        let limit = Span::minutes(config.rules.max_signal_age_min);
        let due = self.markets.iter().filter_map(|(symbol, market)| {
            let last = market.charts.first()?.closed(ended.time).next_back();
            let last = last.filter(|last| last.end > market.decided_until.max(ended.trade_from))?;
            let mut charts = market.charts.iter().zip(&self.needs);
            let is_warm =
                charts.all(|(chart, need)| chart.closed(last.end).len() >= need.history as usize);
            let schedule = config.schedule(symbol).filter(|_| is_warm)?;
            let filled_until = market.charts.first()?.filled_until();
            let is_cut_off =
                filled_until < connected_since && schedule.is_older(filled_until, last.end, limit);
            (!is_cut_off && !schedule.is_older(last.end, clock.max(ended.time), limit))
                .then_some(last)
        });
        let (mut time, mut bars) = (Timestamp::NEVER, Vec::new());
        for last in due {
            if last.end < time {
                (time, bars) = (last.end, Vec::with_capacity(self.markets.len()));
            }
            if last.end == time {
                bars.push(last.bar);
            }
        }
        (!bars.is_empty()).then_some(Consulted { strategy: self.strategy, time, bars })
    }

    pub(crate) fn ask(&mut self, consulted: &Consulted, cause: Cause, stances: &StancesReported) {
        let (stance, notices) = (self.stance(stances, consulted.time), self.notices.len());
        self.question = Some(Question { cause, consulted: consulted.clone(), stance, notices });
        for bar in consulted.bars.iter().filter(|_| self.is_built_in) {
            if let Some(Market { charts, reading, .. }) = self.markets.get_mut(bar.symbol) {
                let read = |chart| Reading::up_to(consulted.time, chart, reading.take());
                *reading = charts.first().map(read);
            }
        }
    }

    /// That of `regime` to the open question.
    pub(crate) fn own_answer(&self) -> Option<Answered> {
        let Question { cause, consulted, stance, .. } =
            self.question.as_ref().filter(|_| self.is_built_in)?;
        let (mut instructions, mut notes) = (Vec::new(), Vec::new());
        for symbol in consulted.bars.iter().map(|bar| bar.symbol) {
            let market = self.markets.get(symbol)?;
            let is_in = stance.positions.iter().any(|(held, _)| held.symbol == symbol)
                || stance.waiting.iter().any(|waiting| waiting.symbol == symbol);
            let (directive, note) = market.reading.as_ref()?.answer(market.charts.last()?, is_in);
            instructions.extend(directive.map(|directive| (symbol, directive)));
            notes.push((symbol, note));
        }
        let (strategy, consulted) = (self.strategy, cause.record);
        Some(Answered { strategy, consulted, instructions, notes, memory: None })
    }

    pub(crate) fn hear(&mut self, answered: &Answered) {
        let open = self.question.take_if(|open| open.cause.record == answered.consulted);
        self.answered_on = open.as_ref().map(|open| open.consulted.time);
        let Some(open) = open else { return };
        self.settle(&open);
        if let Some(memory) = &answered.memory {
            self.memory.clone_from(memory);
        }
    }

    pub(crate) fn fail(&mut self) {
        self.stage = Stage::Failed;
        if let Some(open) = self.question.take()
            && std::mem::replace(&mut self.failed_on, open.consulted.time) == open.consulted.time
        {
            // Its notices go too, in case one of them is what it fails on.
            self.settle(&open);
        }
    }

    fn settle(&mut self, open: &Question) {
        for bar in &open.consulted.bars {
            if let Some(market) = self.markets.get_mut(bar.symbol) {
                market.decided_until = open.consulted.time;
            }
        }
        self.notices.drain(..open.notices.min(self.notices.len()));
    }

    pub(crate) fn take_notice(&mut self, event: &Event) {
        let notice = match *event {
            Event::InstructionRefused(ref refused) if refused.strategy == self.strategy => {
                Notice::Refused(refused.clone())
            }
            Event::EntryDropped(EntryDropped {
                reason: DropReason::Cancelled | DropReason::Replaced,
                ..
            }) => return,
            Event::EntryDropped(dropped) if dropped.strategy == self.strategy => {
                Notice::Dropped(dropped)
            }
            Event::PositionOpened(opened)
                if opened.obeys(self.strategy) && self.trades(opened.symbol) =>
            {
                self.opened.insert(opened.position, self.count_at(opened.symbol, opened.time));
                Notice::Filled(opened)
            }
            Event::PositionClosed(closed) if self.opened.remove(&closed.position).is_some() => {
                Notice::Exited(closed)
            }
            _ => return,
        };
        if self.notices.len() >= NOTICES_MAX && self.question.is_none() {
            self.notices.drain(..NOTICES_MAX / 2);
        }
        self.notices.push(notice);
    }
}
