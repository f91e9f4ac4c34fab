//! One symbol's bars, from the first price to the close.

use rickbrain_config::Config;
use rickbrain_events::{Bar, BarClosed, Price, Quality, Run, Span, Tick, Timeframe, Timestamp};
use serde::{Deserialize, Serialize};

use crate::forming::Forming;
use crate::grader::Grader;

/// The longest first: whoever decides on an M5 bar has then seen the hour that ended with it.
const LONGER: [Timeframe; 2] = [Timeframe::H4, Timeframe::H1];

pub(crate) struct Context<'a> {
    pub(crate) config: &'a Config,
    pub(crate) trade_from: Timestamp,
    pub(crate) now: Timestamp,
    pub(crate) closed: &'a mut Vec<BarClosed>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Series {
    m5: Lane,
    longer: [Lane; 2],
    grader: Grader,
}

/// The bars of one timeframe. Each keeps its own past, so that history which comes after an
/// outage still makes M5 and H1 bars inside an H4 bar that a timer has closed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Lane {
    forming: Option<Forming>,
    /// Nothing before this may change any more.
    closed_until: Timestamp,
}

impl Series {
    pub(crate) fn new() -> Self {
        Self { m5: Lane::default(), longer: Default::default(), grader: Grader::new() }
    }

    /// Takes in a tick that neither opens a bar nor completes one, and says whether it was such.
    #[inline(always)]
    pub(crate) fn absorbs(&mut self, tick: &Tick) -> bool {
        let holds = |forming: &&mut Forming| forming.holds(tick.time, Timeframe::M5);
        let forming = self.m5.forming.as_mut().filter(holds);
        forming.map(|forming| forming.absorb(&Forming::of_tick(tick))).is_some()
    }

    pub(crate) fn add_tick(&mut self, tick: &Tick, context: &mut Context<'_>) {
        self.add(&Forming::of_tick(tick), context);
    }

    /// After [`Self::add_tick`] of its first. If that came too late for its bar, so did the rest.
    pub(crate) fn add_rest_of(&mut self, run: &Run) {
        let rest = Forming::of_rest(run);
        if let Some(forming) = self.m5.forming.as_mut().filter(|it| it.bar.time == rest.bar.time) {
            forming.absorb(&rest);
        }
    }

    pub(crate) fn add_bar(&mut self, bar: &Bar, context: &mut Context<'_>) {
        if bar.timeframe == Timeframe::M5 {
            self.grader.compare_with_broker(bar, context.config);
            // The broker's whole bar replaces the part of it that was seen before an outage.
            self.m5.forming.take_if(|forming| forming.bar.time == bar.time);
        }
        let piece = Forming::of_bar(bar, Timeframe::M5);
        if !context.is_ahead(&piece) && self.m5.passes_whole(&piece) {
            self.close_m5_at(&piece, Forming::typical_price(bar), context);
        } else {
            self.add(&Forming::of_bar(bar, Timeframe::M5), context);
        }
    }

    #[inline(never)]
    fn add(&mut self, piece: &Forming, context: &mut Context<'_>) {
        if context.is_ahead(piece) {
            return;
        }
        if let Some(ended) = self.m5.close_before(piece) {
            self.close_m5(&ended, context);
        }
        if let Some(complete) = self.m5.extend(piece, context) {
            self.close_m5(&complete, context);
        }
    }

    pub(crate) fn close_overdue(&mut self, context: &mut Context<'_>) {
        if let Some(overdue) = self.m5.close_overdue(context.now) {
            self.close_m5(&overdue, context);
        }
        for lane in &mut self.longer {
            let overdue = lane.close_overdue(context.now);
            context.announce(overdue);
        }
    }

    /// Bars that fell due while the host was down wait for the history that completes them.
    pub(crate) fn restart(&mut self, now: Timestamp) {
        let lanes = self.longer.iter_mut().chain([&mut self.m5]);
        for forming in lanes.flat_map(|lane| &mut lane.forming) {
            if forming.closes_at <= now {
                forming.closes_at = Timestamp::NEVER;
            }
        }
    }

    /// Bars that a fast clock has dated ahead would make every true price late.
    pub(crate) fn set_back(&mut self, now: Timestamp) {
        for lane in self.longer.iter_mut().chain([&mut self.m5]) {
            if lane.closed_until > now + Tick::AHEAD_MAX {
                *lane = Lane::default();
            }
        }
    }

    #[inline(never)]
    fn close_m5(&mut self, m5: &Forming, context: &mut Context<'_>) {
        self.close_m5_at(m5, m5.vwap(), context);
    }

    #[inline(always)]
    fn close_m5_at(&mut self, m5: &Forming, vwap: Price, context: &mut Context<'_>) {
        let quality = self.grader.grade(m5, context.now, context.config);
        for (lane, timeframe) in self.longer.iter_mut().zip(LONGER) {
            match &mut lane.forming {
                // Most M5 bars neither open a longer one nor complete it.
                Some(forming)
                    if forming.holds(m5.bar.time, timeframe)
                        && forming.holds(m5.bar.end(), timeframe) =>
                {
                    forming.absorb(&m5.widened(timeframe, quality));
                }
                _ => lane.turn(&m5.widened(timeframe, quality), context),
            }
        }
        context.announce_as(m5, vwap, quality);
    }

    /// The end of the open M5 bar if a timer will close it, and otherwise `NEVER`.
    #[inline]
    pub(crate) fn timed_m5_end(&self) -> Timestamp {
        let timed = self.m5.forming.as_ref().filter(|open| open.closes_at < Timestamp::NEVER);
        timed.map_or(Timestamp::NEVER, |open| open.bar.end())
    }

    /// `NEVER` if there is none.
    #[inline]
    pub(crate) fn deadline(&self, after: Timestamp) -> Timestamp {
        let of = |lane: &Lane| match &lane.forming {
            Some(forming) if forming.closes_at > after => forming.closes_at,
            _ => Timestamp::NEVER,
        };
        of(&self.m5).min(of(&self.longer[0])).min(of(&self.longer[1]))
    }
}

impl Lane {
    fn close_if(&mut self, is_over: impl FnOnce(&Forming) -> bool) -> Option<Forming> {
        let closed = self.forming.take_if(|forming| is_over(forming))?;
        self.closed_until = closed.bar.end();
        Some(closed)
    }

    fn close_before(&mut self, piece: &Forming) -> Option<Forming> {
        self.close_if(|forming| forming.bar.time < piece.bar.time)
    }

    fn close_overdue(&mut self, now: Timestamp) -> Option<Forming> {
        self.close_if(|forming| forming.closes_at <= now)
    }

    /// Whether the piece is a whole bar by itself, and the next. If so, that counts as closed.
    #[inline(always)]
    fn passes_whole(&mut self, piece: &Forming) -> bool {
        let is_next = self.forming.is_none() && piece.bar.time >= self.closed_until;
        let passes = is_next && piece.is_complete();
        if passes {
            self.closed_until = piece.bar.end();
        }
        passes
    }

    #[inline(never)]
    fn turn(&mut self, piece: &Forming, context: &mut Context<'_>) {
        context.announce(self.close_before(piece));
        let complete = self.extend(piece, context);
        context.announce(complete);
    }

    /// Takes in a piece unless it is late, and returns the bar if that completes it.
    fn extend(&mut self, piece: &Forming, context: &Context<'_>) -> Option<Forming> {
        match &mut self.forming {
            Some(forming) if forming.bar.time == piece.bar.time => forming.absorb(piece),
            None if piece.bar.time >= self.closed_until => {
                let delay = Span::seconds(context.config.thresholds.data.close_delay_seconds);
                let due = Some(piece.bar.end() + delay).filter(|&due| due > context.now);
                self.forming.insert(piece.clone()).closes_at = due.unwrap_or(Timestamp::NEVER);
            }
            _ => return None,
        }
        self.close_if(Forming::is_complete)
    }
}

impl Context<'_> {
    fn is_ahead(&self, piece: &Forming) -> bool {
        piece.seen_until > self.now + Tick::AHEAD_MAX
    }

    fn announce(&mut self, closed: Option<Forming>) {
        closed.inspect(|forming| self.announce_as(forming, forming.vwap(), forming.quality));
    }

    #[inline(always)]
    fn announce_as(&mut self, forming: &Forming, vwap: Price, quality: Quality) {
        let (bar, backfill) = (forming.bar, forming.bar.end() <= self.trade_from);
        self.closed.push(BarClosed { bar, vwap, quality, backfill });
    }
}
