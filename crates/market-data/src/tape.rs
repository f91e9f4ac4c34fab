//! Rows as a sequence of quotes and bars, each at the moment when it could first be known.

use rickbrain_config::{Config, Period};
use rickbrain_events::{
    Bar, BarsDelivered, BySymbol, Event, Price, Span, Symbol, Tick, Timeframe, Timestamp,
};
use rickbrain_journal::Error;

use crate::merge::Merge;
use crate::path::{Leg, Path};
use crate::{Guide, Row, Source};

/// History before the first trade. With less, the regime model has not yet forgotten its start.
pub const BACKFILL: Span = Span::hours(1_500);

/// Trading runs from `from` up to, but not including, `to`.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub from: Timestamp,
    pub to: Timestamp,
}

/// An event before it becomes one: half the size, and `Copy`.
#[derive(Debug, Clone, Copy)]
pub enum Play {
    Tick(Tick),
    PathQuote(Tick),
    Bar(Bar),
    /// Every bar that ends at this instant has been played.
    Delivered(Timestamp),
}

impl Play {
    pub fn at(&self) -> Timestamp {
        match self {
            Self::Tick(tick) | Self::PathQuote(tick) => tick.time,
            Self::Bar(bar) => bar.end(),
            Self::Delivered(at) => *at,
        }
    }

    #[inline(always)]
    pub fn event(&self) -> Event {
        match *self {
            Self::Tick(tick) => Event::Tick(tick),
            Self::PathQuote(tick) => Event::PathQuote(tick),
            Self::Bar(bar) => Event::Bar(bar),
            Self::Delivered(_) => Event::BarsDelivered(BarsDelivered {}),
        }
    }
}

pub struct Tape {
    rows: Merge,
    window: Window,
    config: Config,
    paths: Vec<Path>,
    /// Each symbol's present or next break.
    breaks: BySymbol<Period>,
    /// The length of the latest M1 or M5 bar; none after a real tick.
    bar_span: Option<Span>,
    /// Only programs are waiting to hear that a period's bars are all in.
    tells_of_delivery: bool,
    delivered_at: Option<Timestamp>,
    stops_at_low: bool,
}

impl Tape {
    pub fn new(sources: Vec<Source>, window: Window, config: &Config) -> Result<Self, Error> {
        let (rows, config) = (Merge::new(sources)?, config.clone());
        let (paths, breaks) = Default::default();
        let tells_of_delivery = config.has_chart_readers();
        let mut tape = Self {
            rows,
            window,
            config,
            paths,
            breaks,
            bar_span: None,
            tells_of_delivery,
            delivered_at: None,
            stops_at_low: false,
        };
        // A program has yet to say how much history it needs.
        if !tells_of_delivery {
            tape.skip_rows_ending_by(window.from - BACKFILL)?;
        }
        Ok(tape)
    }

    /// For a stress run: stops fill at the bar's worst price.
    pub fn fill_stops_at_low(&mut self) {
        self.stops_at_low = true;
    }

    pub fn skip_rows_ending_by(&mut self, time: Timestamp) -> Result<(), Error> {
        while self.rows.peek().is_some_and(|row| row.end() <= time) {
            self.rows.advance()?;
        }
        Ok(())
    }

    /// Inside a bar, price stands at its last quote until the next. This says since when a quote
    /// must date to be standing at `now`; at a bar's close none is, so orders wait for the open.
    #[inline]
    pub fn standing_since(&self, now: Timestamp) -> Option<Timestamp> {
        self.bar_span.map(|span| now.floor_to(span))
    }

    /// Whether an order at `now` fills at this quote, and need not wait for the next.
    pub fn stands(&self, quote: &Tick, now: Timestamp) -> bool {
        match self.path_of(quote).filter(|path| path.bar.timeframe.is_coarse()) {
            Some(path) => path.is_standing(now),
            None => self.standing_since(now).is_some_and(|since| quote.time >= since),
        }
    }

    /// Of the bar whose quote has just been played: when it left its open, and its close.
    #[inline]
    pub fn course_of(&self, quote: &Tick) -> Option<(Timestamp, Price)> {
        self.path_of(quote).map(|path| (path.moves_from(), path.bar.close))
    }

    /// The bar whose quote has just been played.
    pub fn bar_of(&self, quote: &Tick) -> Option<Bar> {
        self.path_of(quote).map(|path| path.bar)
    }

    /// The earlier of the two, while one bar is about to close and the next to open.
    fn path_of(&self, quote: &Tick) -> Option<&Path> {
        self.paths.iter().find(|path| path.bar.symbol == quote.symbol)
    }

    /// When the symbol's coarse bar ends, if it has opened.
    pub fn coarse_bar_end(&self, symbol: Symbol) -> Option<Timestamp> {
        let path =
            self.paths.iter().find(|path| path.bar.symbol == symbol && path.leg != Leg::Open)?;
        path.bar.timeframe.is_coarse().then(|| path.bar.end())
    }

    /// Whether the next move ends a bar at `time`, and so comes before anything decided then.
    pub fn is_closing_at(&self, time: Timestamp) -> bool {
        self.delivered_at == Some(time)
            || self.paths.iter().any(|path| (path.leg, path.due) == (Leg::Closed, time))
    }

    /// Whether the symbol's rows in the window have all been played.
    pub fn has_ended(&self, symbol: Symbol) -> bool {
        self.paths.iter().all(|path| path.bar.symbol != symbol)
            && self.rows.next_end_of(symbol).is_none_or(|end| end > self.window.to)
    }

    /// When the next row that has not been taken up begins. One in a break moves only as it ends.
    pub fn next_row_time(&self) -> Option<Timestamp> {
        self.rows.peek().map(Row::time)
    }

    /// When the next move is due.
    #[inline]
    pub fn next_time(&mut self) -> Result<Option<Timestamp>, Error> {
        loop {
            let playing =
                self.delivered_at.or_else(|| self.paths.iter().map(|path| path.due).min());
            let Some(row) = self.rows.peek().filter(|row| row.time() < self.window.to) else {
                return Ok(playing);
            };
            match row {
                _ if playing.is_some_and(|time| time < row.time()) => return Ok(playing),
                Row::Tick(tick) => return Ok(Some(tick.time)),
                &Row::Bar(bar) => self.take_up(bar)?,
            }
        }
    }

    fn take_up(&mut self, mut bar: Bar) -> Result<(), Error> {
        self.rows.advance()?;
        // Summer time cuts a coarse bar short.
        if bar.timeframe.is_coarse()
            && let Some(next) = self.rows.next_time_of(bar.symbol).filter(|&next| next < bar.end())
        {
            let minutes = u16::try_from((next - bar.time).millis() / 60_000);
            bar.timeframe = minutes.map_or(bar.timeframe, Timeframe);
        }
        if bar.end() > self.window.to {
            return Ok(());
        }
        // A file's spread is the least that was seen, so it may only raise the cost.
        let usual =
            self.config.spec(bar.symbol).map_or(Price::ZERO, |spec| spec.spread_at(bar.open));
        let (spread, is_quoted) =
            (bar.spread.max(usual), bar.end() > self.window.from && !self.is_in_break(&bar));
        let mut path = match bar.timeframe.is_coarse() && is_quoted {
            true => Path::coarse(bar, spread, self.config.schedule(bar.symbol)),
            false => Path::fine(bar, spread),
        };
        if !is_quoted {
            path.head_for(Leg::Closed);
        }
        self.paths.push(path);
        Ok(())
    }

    /// An exchange's file has bars while the broker is closed. Their prices could neither fill an
    /// order nor breach a floor.
    fn is_in_break(&mut self, bar: &Bar) -> bool {
        let next = self
            .breaks
            .get_or_insert_with(bar.symbol, || Period { from: bar.time, until: bar.time });
        if next.until <= bar.time {
            let ahead = Period { from: bar.time, until: bar.time + Span::days(1) };
            let found =
                self.config.schedule(bar.symbol).and_then(|on| on.breaks(ahead).first().copied());
            *next = found.unwrap_or(Period { from: ahead.until, ..ahead });
        }
        next.from <= bar.time && bar.end() <= next.until
    }

    /// Bars that are about to open, and that end before `quiet_until`, are not quoted. Their last
    /// quotes go to `keep`, for whoever may yet want a price.
    pub fn skip_quotes(&mut self, quiet_until: Timestamp, mut keep: impl FnMut(Tick)) {
        if self.paths.iter().all(|path| path.leg == Leg::Open && path.bar.end() < quiet_until) {
            for path in &mut self.paths {
                keep(path.last_quote());
                path.head_for(Leg::Closed);
            }
        }
    }

    /// Call it once timers up to [`Self::next_time`] have run, since they may move the levels.
    #[inline(always)]
    pub fn next_play(&mut self, guide: &impl Guide) -> Result<Option<Play>, Error> {
        let Some(at) = self.next_time()? else { return Ok(None) };
        if self.delivered_at.take_if(|delivered| *delivered == at).is_some() {
            return Ok(Some(Play::Delivered(at)));
        }
        let paths = self.paths.iter().enumerate();
        let first = paths.map(|(index, path)| (path.due, path.leg, index)).min();
        if let Some((.., index)) = first.filter(|&(due, ..)| due == at) {
            return Ok(Some(self.play(index, at, guide)));
        }
        let Some(&Row::Tick(tick)) = self.rows.peek() else { return Ok(None) };
        self.rows.advance()?;
        self.bar_span = None;
        Ok(Some(Play::Tick(tick)))
    }

    #[inline(always)]
    fn play(&mut self, index: usize, time: Timestamp, guide: &impl Guide) -> Play {
        let path = &mut self.paths[index];
        let timeframe = path.bar.timeframe;
        if !timeframe.is_coarse() {
            self.bar_span = Some(timeframe.span());
        }
        if path.leg != Leg::Closed {
            return Play::PathQuote(path.advance(guide, self.stops_at_low));
        }
        let bar = self.paths.remove(index).bar;
        let ends_a_period = || timeframe.is_coarse() || time.floor_to(Timeframe::M5.span()) == time;
        if self.tells_of_delivery
            && time > self.window.from
            && ends_a_period()
            && !self.is_closing_at(time)
        {
            self.delivered_at = Some(time);
        }
        Play::Bar(bar)
    }
}
