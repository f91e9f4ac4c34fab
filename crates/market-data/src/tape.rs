//! Rows as a sequence of quotes and bars, each at the moment when it could first be known.

use rickbrain_config::Config;
use rickbrain_events::{
    Bar, BarsDelivered, BySymbol, Event, Price, Span, Symbol, Tick, Timeframe, Timestamp,
    Tournament,
};
use rickbrain_journal::Error;

use crate::merge::{Merge, time_of, turn};
use crate::path::{Leg, Path, Unguided};
use crate::track::{Track, is_closing, track_of, turn_of};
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
    #[inline(always)]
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

const NO_TURN: u128 = u128::MAX;

pub struct Tape {
    rows: Merge,
    window: Window,
    config: Config,
    /// At the indices that `rows` gives their symbols.
    tracks: BySymbol<Track>,
    /// Of each track that is playing a bar.
    turns: Tournament<u128>,
    /// That of the latest move.
    played: u128,
    dormant_count: usize,
    /// The length of the latest M1 or M5 bar; none after a real tick.
    bar_span: Option<Span>,
    /// Only programs are waiting to hear that a period's bars are all in.
    tells_of_delivery: bool,
    delivered_at: Option<Timestamp>,
    stops_at_low: bool,
    has_spared: bool,
}

impl Tape {
    pub fn new(sources: Vec<Source>, window: Window, config: &Config) -> Result<Self, Error> {
        let (rows, config) = (Merge::new(sources, window.to)?, config.clone());
        let tracks = rows.symbols().map(|symbol| (symbol, Track::new(symbol, &config))).collect();
        let tells_of_delivery = config.has_chart_readers();
        let mut tape = Self {
            rows,
            window,
            config,
            tracks,
            turns: Tournament::new(NO_TURN),
            played: 0,
            dormant_count: 0,
            bar_span: None,
            tells_of_delivery,
            delivered_at: None,
            stops_at_low: false,
            has_spared: false,
        };
        // A program has yet to say how much history it needs.
        if !tells_of_delivery {
            tape.skip_rows_ending_by(window.from - BACKFILL)?;
        }
        Ok(tape)
    }

    /// For a live host's reload. It applies from the next bar.
    pub fn take_config(&mut self, config: &Config) {
        for symbol in self.rows.symbols() {
            if let Some(track) = self.tracks.get_mut(symbol) {
                track.take_spec(config.spec(symbol));
            }
        }
        (self.config, self.tells_of_delivery) = (config.clone(), config.has_chart_readers());
    }

    /// For a stress run: stops fill at the bar's worst price.
    pub fn fill_stops_at_low(&mut self) {
        self.stops_at_low = true;
    }

    /// Whether any bar that has closed would have gone otherwise with that.
    pub fn has_spared_a_position(&self) -> bool {
        self.has_spared
    }

    pub fn skip_rows_ending_by(&mut self, time: Timestamp) -> Result<(), Error> {
        while self.rows.peek().is_some_and(|row| row.end() <= time) {
            self.rows.advance()?;
        }
        Ok(())
    }

    /// Passes over all that is left, and says when its last move was due. Call it only between bars.
    pub fn skip_the_rest(&mut self) -> Result<Option<Timestamp>, Error> {
        let mut last = None;
        while let Some(row) = self.rows.peek().filter(|row| row.time() < self.window.to) {
            let due = if let Row::Tick(tick) = row { tick.time } else { row.end() };
            last = last.max((row.end() <= self.window.to).then_some(due));
            self.rows.advance()?;
        }
        Ok(last)
    }

    /// Inside a bar, price stands at its last quote until the next. This says since when a quote
    /// must date to be standing at `now`; at a bar's close none is, so orders wait for the open.
    #[inline]
    pub fn standing_since(&self, now: Timestamp) -> Option<Timestamp> {
        self.bar_span.map(|span| now.floor_to(span))
    }

    /// Whether an order at `now` fills at this quote, and need not wait for the next.
    pub fn stands(&self, quote: &Tick, now: Timestamp) -> bool {
        match self.path_of(quote.symbol).filter(|path| path.bar.timeframe.is_coarse()) {
            Some(path) => path.is_standing(now),
            None => self.standing_since(now).is_some_and(|since| quote.time >= since),
        }
    }

    /// Of the bar whose quote has just been played: when it left its open, and its close.
    #[inline]
    pub fn course_of(&self, quote: &Tick) -> Option<(Timestamp, Price)> {
        self.path_of(quote.symbol).map(|path| (path.moves_from(), path.bar.close))
    }

    /// The bar whose quote has just been played.
    pub fn bar_of(&self, quote: &Tick) -> Option<Bar> {
        self.path_of(quote.symbol).map(|path| path.bar)
    }

    #[inline]
    fn path_of(&self, symbol: Symbol) -> Option<&Path> {
        self.tracks.get(symbol)?.path.as_ref()
    }

    /// When the symbol's coarse bar ends, if it has opened.
    pub fn coarse_bar_end(&self, symbol: Symbol) -> Option<Timestamp> {
        let path = self.path_of(symbol).filter(|path| path.leg != Leg::Open)?;
        path.bar.timeframe.is_coarse().then(|| path.bar.end())
    }

    /// Whether the next move ends a bar at `time`, and so comes before anything decided then.
    #[inline]
    pub fn is_closing_at(&self, time: Timestamp) -> bool {
        let next = self.turns.least();
        self.delivered_at == Some(time) || (is_closing(next) && time_of(next) == time)
    }

    /// Whether the rows of this one, among several symbols, have all been played.
    #[inline]
    pub fn has_ended(&self, symbol: Symbol) -> bool {
        self.tracks
            .index_of(symbol)
            .is_none_or(|index| self.rows.is_spent(index) && self.tracks[index].path.is_none())
    }

    /// When the next row that has not been taken up begins. One in a break moves only as it ends.
    #[inline(always)]
    pub fn next_row_time(&self) -> Option<Timestamp> {
        self.rows.peek().map(Row::time)
    }

    pub fn next_row_symbol(&self) -> Option<Symbol> {
        self.rows.peek().map(Row::symbol)
    }

    /// When the next move is due.
    pub fn next_time(&mut self) -> Result<Option<Timestamp>, Error> {
        self.next_time_sparing(|_| false)
    }

    /// As [`Self::next_time`]. A bar that is taken up on the way, and that `may_sleep`, lies dormant:
    /// its quotes are not played, unless it is [woken](Self::wake).
    #[inline(always)]
    pub fn next_time_sparing(
        &mut self,
        may_sleep: impl Fn(&Bar) -> bool,
    ) -> Result<Option<Timestamp>, Error> {
        if self.delivered_at.is_some() {
            return Ok(self.delivered_at);
        }
        loop {
            let next = self.turns.least();
            let playing = (next != NO_TURN).then(|| time_of(next));
            let Some(row) = self.rows.peek().filter(|row| row.time() < self.window.to) else {
                return Ok(playing);
            };
            // A bar closes before the next is taken up, so a symbol never has two.
            let is_first = |time| time < row.time() || (time == row.time() && is_closing(next));
            match row {
                _ if playing.is_some_and(is_first) => return Ok(playing),
                Row::Tick(tick) => return Ok(Some(tick.time)),
                Row::Bar(bar) => self.take_up(may_sleep(bar))?,
            }
        }
    }

    fn take_up(&mut self, may_sleep: bool) -> Result<(), Error> {
        let (Some(&Row::Bar(mut bar)), Some(index)) = (self.rows.peek(), self.rows.next_symbol())
        else {
            return Ok(());
        };
        self.rows.advance()?;
        // Summer time cuts a coarse bar short.
        if bar.timeframe.is_coarse()
            && let Some(next) = self.rows.next_rows_of(index).map(Row::time).min()
            && next < bar.end()
        {
            let minutes = u16::try_from((next - bar.time).millis() / 60_000);
            bar.timeframe = minutes.map_or(bar.timeframe, Timeframe);
        }
        if bar.end() > self.window.to {
            return Ok(());
        }
        let track = &mut self.tracks[index];
        let path = track.begin(bar, bar.end() <= self.window.from, &self.config);
        let sleeps = may_sleep && path.leg == Leg::Open;
        if sleeps {
            path.head_for(Leg::Closed);
        }
        self.turns.set(index, turn_of(path, index));
        track.is_dormant = sleeps;
        self.dormant_count += usize::from(sleeps);
        Ok(())
    }

    /// The next row, if it is a tick from before `until`. Call it only between bars.
    ///
    /// It is lent, since a copy that is handed over in a `Result` costs a twentieth of a tick's time.
    #[inline(always)]
    pub fn next_tick(&self, until: Timestamp) -> Option<&Tick> {
        match self.rows.peek()? {
            Row::Tick(tick) if tick.time < until.min(self.window.to) => Some(tick),
            _ => None,
        }
    }

    /// Plays that tick.
    #[inline(always)]
    pub fn pass_tick(&mut self) -> Result<(), Error> {
        self.rows.advance()
    }

    /// Whether no M1 or M5 bar has been played since the last tick, and the next row is a tick.
    #[inline]
    pub fn is_on_ticks(&self) -> bool {
        self.bar_span.is_none() && matches!(self.rows.peek(), Some(Row::Tick(_)))
    }

    /// Whether the next move is a row's, with no bar being played or told of.
    #[inline]
    pub fn is_between_bars(&self) -> bool {
        self.turns.least() == NO_TURN && self.delivered_at.is_none()
    }

    /// A lone symbol's next row, if it is an M1 or M5 bar that ends by `until`.
    #[inline(always)]
    pub fn next_whole_bar(&self, until: Timestamp) -> Option<&Bar> {
        let Row::Bar(bar) = self.rows.peek()? else { return None };
        (bar.end() <= until.min(self.window.to) && !bar.timeframe.is_coarse()).then_some(bar)
    }

    /// Plays that bar at once, as if it had lain dormant. Says whether it had quotes.
    #[inline(always)]
    pub fn pass_whole_bar(&mut self, bar: &Bar) -> Result<bool, Error> {
        self.rows.advance()?;
        self.bar_span = Some(bar.timeframe.span());
        Ok(bar.end() > self.window.from && !self.tracks[0].is_in_break(bar, &self.config))
    }

    /// As [`Self::spared_quotes`], of such a bar.
    #[inline(always)]
    pub fn quotes_of_whole(&self, bar: &Bar) -> [Tick; 2] {
        Path::fine(*bar, self.tracks[0].spread_of(bar)).first_and_last_quotes()
    }

    /// Plays the next move if it is a quote on a bar's path, from before `until`, which is no later
    /// than [`Self::next_row_time`]. Gives it with [`Self::course_of`].
    #[inline(always)]
    pub fn take_path_quote(
        &mut self,
        until: Timestamp,
        guide: &impl Guide,
    ) -> Option<(Tick, (Timestamp, Price))> {
        let next = self.turns.least();
        if next == NO_TURN || is_closing(next) || time_of(next) >= until {
            return None;
        }
        let path =
            self.tracks[track_of(next)].path.as_mut().filter(|_| self.delivered_at.is_none())?;
        if !path.bar.timeframe.is_coarse() {
            self.bar_span = Some(path.bar.timeframe.span());
        }
        let quote = path.advance(guide, self.stops_at_low);
        self.turns.set(track_of(next), turn_of(path, track_of(next)));
        self.played = next;
        Some((quote, (path.moves_from(), path.bar.close)))
    }

    /// Whether it has a lone symbol, and nobody waits to hear that a period's bars are all in.
    pub fn can_take_whole_bars(&self) -> bool {
        self.tracks.len() == 1 && !self.tells_of_delivery
    }

    #[inline]
    pub fn has_dormant(&self) -> bool {
        self.dormant_count > 0
    }

    /// Gives `catch_up` each dormant bar's quotes that came before `now`, or before the latest move.
    /// The rest will be played.
    pub fn wake(&mut self, now: Timestamp, mut catch_up: impl FnMut(&Tick)) {
        let present = self.played.max(turn(now, 0));
        for (index, track) in self.tracks.values_mut().enumerate() {
            if let Some(path) = &mut track.path
                && std::mem::take(&mut track.is_dormant)
            {
                path.head_for(Leg::Open);
                while path.leg != Leg::Closed && turn_of(path, index) < present {
                    catch_up(&path.advance(&Unguided, false));
                }
                self.turns.set(index, turn_of(path, index));
            }
        }
        self.dormant_count = 0;
    }

    /// If the next move closes a dormant bar, the first and the last of the quotes that it had.
    #[inline(always)]
    pub fn spared_quotes(&self) -> Option<[Tick; 2]> {
        let next = Some(self.turns.least()).filter(|_| self.has_dormant())?;
        let track = Some(&self.tracks[track_of(next)]).filter(|track| track.is_dormant)?;
        let path = track.path.as_ref().filter(|_| self.delivered_at.is_none())?;
        Some(path.first_and_last_quotes())
    }

    /// Call it once timers up to [`Self::next_time`] have run, since they may move the levels.
    pub fn next_play(&mut self, guide: &impl Guide) -> Result<Option<Play>, Error> {
        let Some(at) = self.next_time()? else { return Ok(None) };
        self.play_at(at, guide)
    }

    /// As [`Self::next_play`], for a caller that has just asked for the time.
    #[inline(always)]
    pub fn play_at(&mut self, at: Timestamp, guide: &impl Guide) -> Result<Option<Play>, Error> {
        if self.delivered_at.take_if(|delivered| *delivered == at).is_some() {
            return Ok(Some(Play::Delivered(at)));
        }
        let next = self.turns.least();
        if next != NO_TURN && time_of(next) == at {
            self.played = next;
            return Ok(self.play_path(track_of(next), at, guide));
        }
        let Some(&Row::Tick(tick)) = self.rows.peek() else { return Ok(None) };
        self.rows.advance()?;
        self.bar_span = None;
        Ok(Some(Play::Tick(tick)))
    }

    #[inline(always)]
    fn play_path(&mut self, index: usize, time: Timestamp, guide: &impl Guide) -> Option<Play> {
        let track = &mut self.tracks[index];
        let path = track.path.as_mut()?;
        let timeframe = path.bar.timeframe;
        if !timeframe.is_coarse() {
            self.bar_span = Some(timeframe.span());
        }
        if path.leg != Leg::Closed {
            let quote = path.advance(guide, self.stops_at_low);
            self.turns.set(index, turn_of(path, index));
            return Some(Play::PathQuote(quote));
        }
        let bar = path.bar;
        self.has_spared |= path.has_spared;
        self.dormant_count -= usize::from(std::mem::take(&mut track.is_dormant));
        track.path = None;
        self.turns.set(index, NO_TURN);
        let ends_a_period = || timeframe.is_coarse() || time.floor_to(Timeframe::M5.span()) == time;
        if self.tells_of_delivery
            && time > self.window.from
            && ends_a_period()
            && !self.is_closing_at(time)
        {
            self.delivered_at = Some(time);
        }
        Some(Play::Bar(bar))
    }
}
