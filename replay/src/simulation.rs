//! The hosts and the simulated broker on a tape. Backtests, challenges and what-ifs share this loop.

use std::collections::VecDeque;

use rickbrain_events::{Bar, Event, Span, Strategy, Symbol, Tick, Timestamp};
use rickbrain_market_data::{Play, Tape};
use rickbrain_muscle::{Simulated, exchange};
use rickbrain_sim_broker::{Path, SimulatedBroker};

use crate::Error;
use crate::hosts::Hosts;
use crate::script::Script;

pub(crate) struct Simulation<'a> {
    pub(crate) hosts: Hosts<'a>,
    pub(crate) broker: SimulatedBroker,
    pub(crate) tape: Tape,
    pub(crate) script: Script,
    /// A file's instructions, and what an earlier run's brain said: each with when it is given.
    pub(crate) orders: VecDeque<(Timestamp, Event)>,
    /// When each symbol's prices have ended, or will. What is open on it closes then.
    pub(crate) endings: VecDeque<(Timestamp, Symbol)>,
    /// Whether the tape is to add those, as they come.
    pub(crate) finds_endings: bool,
    /// See [`crate::Backtest::skips_idle_quotes`].
    pub(crate) skips_idle_quotes: bool,
    /// It stops as soon as the account has passed or is lost.
    pub(crate) ends_when_decided: bool,
}

impl<'a> Simulation<'a> {
    pub(crate) fn new(hosts: Hosts<'a>, broker: SimulatedBroker, tape: Tape) -> Self {
        let script = Script::new(Vec::new(), Strategy::BRAIN, Timestamp::EPOCH);
        Self {
            hosts,
            broker,
            tape,
            script,
            orders: VecDeque::new(),
            endings: VecDeque::new(),
            finds_endings: false,
            skips_idle_quotes: false,
            ends_when_decided: false,
        }
    }

    /// Plays the prices that come before `until`, with the timers and signals that fall between.
    pub(crate) fn play_until(&mut self, until: Timestamp) -> Result<(), Error> {
        while let Some(next) = self.tape.next_time()?.filter(|&next| next < until) {
            if !self.endings.is_empty() {
                self.close_ended(next)?;
            }
            if self.orders.front().is_some_and(|&(due, _)| due <= next) {
                self.send_orders(next)?;
            }
            self.fire_timers(next)?;
            let Some(now) = self.play_price()? else { break };
            if self.ends_when_decided && self.hosts.is_challenge_over() {
                break;
            }
            if self.script.has_due() && self.tape.next_time()?.is_none_or(|next| next > now) {
                self.send_signals(now)?;
            }
        }
        Ok(())
    }

    /// Plays what comes before an instruction of this time: the bars that end then, and no quote.
    pub(crate) fn play_to_close(&mut self, time: Timestamp) -> Result<(), Error> {
        self.play_until(time)?;
        while self.tape.is_closing_at(time) {
            self.fire_timers(time)?;
            self.play_price()?;
        }
        Ok(())
    }

    fn send_orders(&mut self, next: Timestamp) -> Result<(), Error> {
        let until = if self.tape.is_closing_at(next) { next - Span::from_millis(1) } else { next };
        while let Some((due, told)) = self.orders.front().filter(|&&(due, _)| due <= until) {
            let (due, symbol) = (*due, told.symbol());
            // Nobody knows which of a bar's prices came after it, so it waits for the next bar.
            let bar_end = symbol.and_then(|symbol| self.tape.coarse_bar_end(symbol));
            if let Some(end) = bar_end.filter(|&end| due < end) {
                // All of the symbol's do, so that they keep their order.
                let inside = self.orders.partition_point(|&(due, _)| due < end);
                let inside = &mut self.orders.make_contiguous()[..inside];
                for (due, told) in inside.iter_mut().filter(|(_, told)| told.symbol() == symbol) {
                    *due = end;
                    if let Event::Instruction(told) = told {
                        told.time = end;
                    }
                }
                inside.sort_by_key(|&(due, _)| due);
            } else if let Some((_, told)) = self.orders.pop_front() {
                let now = due.max(self.hosts.muscle.now());
                self.fire_timers(now)?;
                self.hosts.tell_muscle(now, told)?;
                self.settle(now, None)?;
            }
        }
        Ok(())
    }

    /// A position that nothing prices any more would only go on paying swap.
    pub(crate) fn close_ended(&mut self, before: Timestamp) -> Result<(), Error> {
        while let Some(&(end, ended)) = self.endings.front().filter(|&&(end, _)| end < before) {
            self.endings.pop_front();
            self.fire_timers(end)?;
            self.broker.close_out(end, |symbol| symbol == ended);
            self.settle(end, Some(Timestamp::NEVER))?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn fire_timers(&mut self, until: Timestamp) -> Result<(), Error> {
        while let Some(now) = self.hosts.fire_timer(until)? {
            self.settle(now, None)?;
        }
        Ok(())
    }

    /// Says when that was.
    #[inline(always)]
    fn play_price(&mut self) -> Result<Option<Timestamp>, Error> {
        let Self { hosts, broker, tape, script, orders, .. } = self;
        if self.skips_idle_quotes
            && let Some(until) = hosts.idle_until()
        {
            let next_order = orders.front().map_or(Timestamp::NEVER, |&(due, _)| due);
            tape.skip_quotes(until.min(script.next_time()).min(next_order), |quote| {
                broker.quote(&quote);
                hosts.hold_back(quote);
            });
        }
        let Some(play) = tape.next_play(hosts.muscle.state())? else {
            return Ok(None);
        };
        let at = play.at();

        if let Play::Tick(quote) | Play::PathQuote(quote) = &play {
            let Tick { symbol, time, .. } = *quote;
            hosts.release_quotes()?;
            broker.quote_on(
                quote,
                tape.course_of(quote).map(|(moves_from, close)| Path { moves_from, close }),
            );
            // Inside a bar the next quote is its low, and a signal must not be handed that.
            if tape.standing_since(at).is_none_or(|bar_start| bar_start == time) {
                script.reach(symbol, time);
            }
        }
        hosts.play(&play)?;
        if self.finds_endings
            && let Play::Tick(Tick { symbol, .. }) | Play::Bar(Bar { symbol, .. }) = play
            && tape.has_ended(symbol)
        {
            self.endings.push_back((at, symbol));
        }
        self.settle(at, None)?;
        Ok(Some(at))
    }

    fn send_signals(&mut self, now: Timestamp) -> Result<(), Error> {
        let config_hash = self.hosts.muscle.state().bridge().config().hash();
        for signal in self.script.take_due(now, config_hash) {
            self.hosts.tell_muscle(now, Event::Signal(signal))?;
            self.settle(now, Some(now))?;
        }
        Ok(())
    }

    /// Delivers messages until none is left. Orders fill at quotes from `standing_since` on or,
    /// without that, at those that stand on the tape.
    #[inline]
    pub(crate) fn settle(
        &mut self,
        now: Timestamp,
        standing_since: Option<Timestamp>,
    ) -> Result<(), Error> {
        if self.hosts.is_quiet() && self.broker.is_idle() {
            return Ok(());
        }
        self.hosts.now = now;
        let stands = &|quote: &Tick| {
            standing_since.map_or_else(|| self.tape.stands(quote, now), |since| quote.time >= since)
        };
        exchange(&mut self.hosts, &mut Simulated { broker: &mut self.broker, stands })
    }

    /// Whatever is open closes at the last price.
    pub(crate) fn close_out(&mut self, end: Timestamp) -> Result<(), Error> {
        self.broker.close_out(end, |_| true);
        self.settle(end, Some(Timestamp::NEVER))
    }
}
