//! The hosts and the simulated broker on a tape. Backtests, challenges and what-ifs share this loop.

use rickbrain_events::{Event, Strategy, Tick, Timestamp};
use rickbrain_market_data::{Play, Tape};
use rickbrain_muscle::{Simulated, exchange};
use rickbrain_sim_broker::SimulatedBroker;

use crate::Error;
use crate::hosts::Hosts;
use crate::script::Script;

pub(crate) struct Simulation<'a> {
    pub(crate) hosts: Hosts<'a>,
    pub(crate) broker: SimulatedBroker,
    pub(crate) tape: Tape,
    pub(crate) script: Script,
    /// See [`crate::Backtest::skips_idle_quotes`].
    pub(crate) skips_idle_quotes: bool,
    /// It stops as soon as the account has passed or is lost.
    pub(crate) is_challenge: bool,
}

impl<'a> Simulation<'a> {
    pub(crate) fn new(hosts: Hosts<'a>, broker: SimulatedBroker, tape: Tape) -> Self {
        let script = Script::new(Vec::new(), Strategy::BRAIN, Timestamp::EPOCH);
        Self { hosts, broker, tape, script, skips_idle_quotes: false, is_challenge: false }
    }

    /// Plays the prices that come before `until`, with the timers and signals that fall between.
    pub(crate) fn play_until(&mut self, until: Timestamp) -> Result<(), Error> {
        while let Some(next) = self.tape.next_time()?.filter(|&next| next < until) {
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

    #[inline(always)]
    pub(crate) fn fire_timers(&mut self, until: Timestamp) -> Result<(), Error> {
        while let Some(now) = self.hosts.fire_timer(until)? {
            self.settle(now, self.tape.standing_since(now))?;
        }
        Ok(())
    }

    /// Says when that was.
    #[inline(always)]
    fn play_price(&mut self) -> Result<Option<Timestamp>, Error> {
        let Self { hosts, broker, tape, script, .. } = self;
        if self.skips_idle_quotes
            && let Some(until) = hosts.idle_until()
        {
            tape.skip_quotes(until.min(script.next_time()), |quote| {
                broker.quote(&quote);
                hosts.hold_back(quote);
            });
        }
        let bridge = hosts.muscle.state().bridge();
        let Some(play) = tape.next_play(&|symbol, to| bridge.next_level(symbol, to))? else {
            return Ok(None);
        };
        let at = play.at();
        let standing_since = tape.standing_since(at);
        if let Play::Tick(quote) | Play::PathQuote(quote) = &play {
            let Tick { symbol, time, .. } = *quote;
            hosts.release_quotes()?;
            broker.quote(quote);
            // Inside a bar the next quote is its low, and a signal must not be handed that.
            if standing_since.is_none_or(|bar_start| bar_start == time) {
                script.reach(symbol, time);
            }
        }
        hosts.play(&play)?;
        self.settle(at, standing_since)?;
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

    /// Delivers messages until none is left. Orders fill at quotes standing since `standing_since`.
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
        exchange(&mut self.hosts, &mut Simulated { broker: &mut self.broker, standing_since })
    }

    /// Whatever is open closes at the last price.
    pub(crate) fn close_out(&mut self, end: Timestamp) -> Result<(), Error> {
        self.broker.close_out(end);
        self.settle(end, None)
    }
}
