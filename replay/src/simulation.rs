//! The hosts and the simulated broker on a tape. Backtests, challenges and what-ifs share this loop.

mod hurry;

use std::collections::VecDeque;

use rickbrain_events::{Event, Span, Strategy, Symbol, Tick, Timestamp};
use rickbrain_market_data::{Play, Tape};
use rickbrain_muscle::{Simulated, exchange};
use rickbrain_sim_broker::{Path, SimulatedBroker};

use crate::Error;
use crate::hosts::{Hosts, Interruption};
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
    /// Whether a bar that nothing waits for may lie dormant.
    pub(crate) spares_quotes: bool,
    /// It stops as soon as the account has passed or is lost.
    pub(crate) ends_when_decided: bool,
    /// Once the account is lost, only its days go on. Nobody is shown the prices or speaks to it.
    pub(crate) coasts_when_lost: bool,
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
            spares_quotes: false,
            ends_when_decided: false,
            coasts_when_lost: false,
        }
    }

    /// Plays the prices that come before `until`, with the timers and signals that fall between.
    pub(crate) fn play_until(&mut self, until: Timestamp) -> Result<(), Error> {
        loop {
            if self.endings.is_empty() {
                self.hurry(until)?;
                if self.ends_when_decided && self.hosts.is_challenge_over() {
                    break;
                }
                if self.coasts_when_lost && self.hosts.is_lost() && self.tape.is_between_bars() {
                    return self.coast();
                }
            }
            let Some(next) = self.next_time()?.filter(|&next| next < until) else { break };
            if !self.endings.is_empty() {
                self.close_ended(next)?;
            }
            if self.orders.front().is_some_and(|&(due, _)| due <= next) {
                self.send_orders(next)?;
            }
            // What a timer brings about may wake a bar, whose quotes then come before `next`.
            let timer = self.hosts.fire_timer(next)?;
            match timer {
                Some(now) => self.settle(now, None)?,
                None => self.play_price(next)?,
            }
            if self.ends_when_decided && self.hosts.is_challenge_over() {
                break;
            }
            if self.script.has_due()
                && timer.is_none()
                && self.tape.next_time()?.is_none_or(|later| later > next)
            {
                self.send_signals(next)?;
            }
        }
        self.wake(self.hosts.muscle.now())
    }

    fn coast(&mut self) -> Result<(), Error> {
        let Some(end) = self.tape.skip_the_rest()? else { return Ok(()) };
        self.fire_timers(end)?;
        self.hosts.muscle.input_off_the_record(end);
        Ok(())
    }

    /// A bar lies dormant if its quotes could change nothing but what its symbol's last quote is.
    #[inline(always)]
    fn next_time(&mut self) -> Result<Option<Timestamp>, Error> {
        let Self { hosts, broker, tape, script, orders, spares_quotes, .. } = self;
        Ok(tape.next_time_sparing(|bar| {
            *spares_quotes
                && !hosts.muscle.state().bridge().heeds(bar.symbol)
                && bar.end() <= broker.next_rollover()
                && bar.end() <= script.next_time()
                && orders.front().is_none_or(|&(due, _)| bar.end() <= due)
        })?)
    }

    /// Brings every symbol's quotes up to date.
    fn wake(&mut self, now: Timestamp) -> Result<(), Error> {
        let mut missed = Vec::new();
        self.tape.wake(now, |quote| missed.push(*quote));
        missed.into_iter().try_for_each(|quote| {
            self.broker.quote(&quote);
            self.hosts.show(&[quote])
        })
    }

    /// Plays what comes before an instruction of this time: the bars that end then, and no quote.
    pub(crate) fn play_to_close(&mut self, time: Timestamp) -> Result<(), Error> {
        self.play_until(time)?;
        while self.tape.is_closing_at(time) {
            self.fire_timers(time)?;
            self.play_price(time)?;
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

    /// The one that is next, which is due `at` this time.
    #[inline(always)]
    fn play_price(&mut self, at: Timestamp) -> Result<(), Error> {
        let spared = self.tape.spared_quotes();
        match self.tape.play_at(at, self.hosts.muscle.state())? {
            Some(Play::Tick(tick)) => {
                self.play_tick(&tick)?;
                self.reach_script(&tick);
            }
            Some(Play::PathQuote(quote)) => self.play_path_quote(&quote)?,
            Some(Play::Bar(bar)) => {
                match spared {
                    Some(quotes) => {
                        self.show_spared(&quotes).and_then(|()| self.hosts.pass_bar(&bar))?
                    }
                    None => self.hosts.play_bar(&bar)?,
                }
                self.note_ending(bar.symbol, at);
            }
            Some(delivered) => self.hosts.tell_muscle(at, delivered.event())?,
            None => {}
        }
        self.settle(at, None)
    }

    /// Says whether anything has come of it.
    #[inline(always)]
    fn play_tick(&mut self, tick: &Tick) -> Result<bool, Error> {
        self.broker.quote(tick);
        let has_decided = self.hosts.play_quote(tick.time, || Event::Tick(*tick))?;
        Ok(self.note_ending(tick.symbol, tick.time) || has_decided || !self.broker.is_idle())
    }

    #[inline(never)]
    fn play_path_quote(&mut self, quote: &Tick) -> Result<(), Error> {
        let path = self.tape.course_of(quote).map(|(moves_from, close)| Path { moves_from, close });
        self.broker.quote_on(quote, path);
        self.hosts.play_quote(quote.time, || Event::PathQuote(*quote))?;
        self.reach_script(quote);
        Ok(())
    }

    #[inline(always)]
    fn show_spared(&mut self, quotes @ [_, last]: &[Tick; 2]) -> Result<(), Error> {
        self.broker.quote(last);
        self.hosts.show(quotes)
    }

    #[inline(always)]
    fn reach_script(&mut self, &Tick { symbol, time, .. }: &Tick) {
        // Inside a bar the next quote is its low, and a signal must not be handed that.
        if self.script.next_time() <= time
            && self.tape.standing_since(time).is_none_or(|bar_start| bar_start == time)
        {
            self.script.reach(symbol, time);
        }
    }

    /// Says whether that was the symbol's last price.
    #[inline(always)]
    fn note_ending(&mut self, symbol: Symbol, at: Timestamp) -> bool {
        let has_ended = self.finds_endings && self.tape.has_ended(symbol);
        if has_ended {
            self.endings.push_back((at, symbol));
        }
        has_ended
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
    #[inline(always)]
    pub(crate) fn settle(
        &mut self,
        now: Timestamp,
        standing_since: Option<Timestamp>,
    ) -> Result<(), Error> {
        if self.is_settled() { Ok(()) } else { self.pass_messages(now, standing_since) }
    }

    #[inline(always)]
    fn is_settled(&self) -> bool {
        self.hosts.is_quiet() && self.broker.is_idle()
    }

    #[inline(never)]
    fn pass_messages(
        &mut self,
        now: Timestamp,
        standing_since: Option<Timestamp>,
    ) -> Result<(), Error> {
        self.hosts.now = now;
        loop {
            self.hosts.lacks_quotes = self.tape.has_dormant();
            let stands = &|quote: &Tick| match standing_since {
                Some(since) => quote.time >= since,
                None => self.tape.stands(quote, now),
            };
            match exchange(&mut self.hosts, &mut Simulated { broker: &mut self.broker, stands }) {
                Ok(()) => return Ok(()),
                Err(Interruption::LacksQuotes) => self.wake(now)?,
                Err(Interruption::Failed(error)) => return Err(error),
            }
        }
    }

    /// Whatever is open closes at the last price.
    pub(crate) fn close_out(&mut self, end: Timestamp) -> Result<(), Error> {
        self.broker.close_out(end, |_| true);
        self.settle(end, Some(Timestamp::NEVER))
    }
}
