//! The hosts and the simulated broker on a tape. Backtests, challenges and what-ifs share this loop.

use std::collections::VecDeque;

use rickbrain_events::{Event, Instruction, Span, Strategy, Tick, Timestamp};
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
    /// From a file, in order of time.
    pub(crate) orders: VecDeque<Instruction>,
    /// See [`crate::Backtest::skips_idle_quotes`].
    pub(crate) skips_idle_quotes: bool,
    /// It stops as soon as the account has passed or is lost.
    pub(crate) is_challenge: bool,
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
            skips_idle_quotes: false,
            is_challenge: false,
        }
    }

    /// Plays the prices that come before `until`, with the timers and signals that fall between.
    pub(crate) fn play_until(&mut self, until: Timestamp) -> Result<(), Error> {
        while let Some(next) = self.tape.next_time()?.filter(|&next| next < until) {
            if self.orders.front().is_some_and(|told| told.time <= next) {
                self.send_orders(next)?;
            }
            self.fire_timers(next)?;
            let Some(now) = self.play_price()? else { break };
            if self.is_challenge && self.hosts.is_challenge_over() {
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
        while self.orders.front().is_some_and(|told| told.time <= until)
            && let Some(told) = self.orders.pop_front()
        {
            // Nobody knows which of a bar's prices came after it, so it waits for the next bar.
            if let Some(end) = self.tape.coarse_bar_end(told.symbol).filter(|&end| told.time < end)
            {
                // All of the symbol's do, so that they keep their order.
                self.orders.push_front(told.clone());
                let inside = self.orders.partition_point(|one| one.time < end);
                let inside = &mut self.orders.make_contiguous()[..inside];
                inside
                    .iter_mut()
                    .filter(|one| one.symbol == told.symbol)
                    .for_each(|one| one.time = end);
                inside.sort_by_key(|one| one.time);
                continue;
            }
            let now = told.time.max(self.hosts.muscle.now());
            self.fire_timers(now)?;
            self.hosts.tell_muscle(now, Event::Instruction(Box::new(told)))?;
            self.settle(now, None)?;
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
            let next_order = orders.front().map_or(Timestamp::NEVER, |told| told.time);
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
        self.broker.close_out(end);
        self.settle(end, Some(Timestamp::NEVER))
    }
}
