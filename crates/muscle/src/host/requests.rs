//! A caller's request as a record. The reply comes as an effect, after the commit.

use rickbrain_config::Config;
use rickbrain_events::{Commanded, Event, Heartbeat, Instruction, Signal, State, Strategy, Symbol};
use rickbrain_node::link::Comparison;
use rickbrain_node::{Error, Now};

use crate::receipts::Novelty;
use crate::{MuscleHost, Reply, Request, RequestId};

#[derive(Clone, Copy)]
struct Asking {
    strategy: Strategy,
    symbol: Symbol,
    opens: bool,
}

impl MuscleHost {
    pub fn ask(&mut self, id: RequestId, request: Request, now: Now) -> Result<(), Error> {
        let reply = match request {
            _ if !self.node.is_started() => Reply::Unavailable,
            Request::Signal(Signal { strategy, .. })
            | Request::Instruction(Instruction { strategy, .. })
            | Request::Ping(Heartbeat { strategy, .. })
                if self.bridge().config().is_hosted(strategy) =>
            {
                Reply::NameTaken
            }
            Request::Signal(signal) => return self.take_signal(id, signal, now),
            Request::Instruction(told) => return self.take_instruction(id, told, now),
            Request::Ping(heartbeat) => self.take_ping(heartbeat, now)?,
            Request::Command(order) => self.take_command(order, now)?,
        };
        self.callers.reply(id, reply);
        Ok(())
    }

    /// Takes `config` between two prices. Unlike a start it loses no touch with the broker, so the
    /// account is guarded throughout. The next commit makes it durable.
    pub fn reload(&mut self, config: &Config, order: Commanded, now: Now) -> Result<Reply, Error> {
        // What is written while an older history is being fetched would be set aside.
        let is_restoring = matches!(
            self.node.link().comparison(),
            Comparison::Recovering(_) | Comparison::Recovered
        );
        if !self.node.is_started() || self.is_stopping || is_restoring {
            return Ok(Reply::Unavailable);
        }
        let (bridge, bookkeeping) = (self.node.engine().state().bridge(), self.node.bookkeeping());
        if let Some(reply) = self.callers.instead_of(&order, bridge, bookkeeping, now.wall) {
            return Ok(reply);
        }
        self.record(now.at, [Event::ConfigLoaded(config.record()), Event::Commanded(order)])?;
        self.node.take_config(config.clone());
        Ok(Reply::Done)
    }

    fn take_signal(&mut self, id: RequestId, mut signal: Signal, now: Now) -> Result<(), Error> {
        // An exit is taken whatever its id, and however many have come before it.
        let is_exit = signal.state == State::Flat
            && self.bridge().awaits_release(signal.symbol, signal.strategy);
        let answers = &self.node.bookkeeping().answers;
        if answers.conflicts_with(&signal) {
            self.callers.reply(id, Reply::IdReused);
            return Ok(());
        }
        if is_exit || answers.to(&signal).is_none() {
            let asking = Asking {
                strategy: signal.strategy,
                symbol: signal.symbol,
                opens: signal.state == State::Long,
            };
            if !is_exit && let Some(reply) = self.obstacle_to(asking, now) {
                self.callers.reply(id, reply);
                return Ok(());
            }
            self.liveness.expect(signal.strategy, now.wall);
            if signal.state == State::Long {
                self.liveness.forget_heartbeat(signal.strategy);
            }
            signal.time = signal.time.min(now.at);
            self.record(now.at, [Event::Signal(signal.clone())])?;
        }
        self.callers.reply_to_signal(id, signal, now.wall);
        Ok(())
    }

    fn take_instruction(
        &mut self,
        id: RequestId,
        mut told: Instruction,
        now: Now,
    ) -> Result<(), Error> {
        let Instruction { strategy, symbol, directive, .. } = told;
        let asking = Asking { strategy, symbol, opens: directive.verb().opens() };
        let novelty = self.node.bookkeeping().receipts.judge(&told, self.bridge(), now.at);
        let obstacle = match novelty {
            Novelty::Conflict => Some(Reply::IdReused),
            Novelty::New if !self.bridge().lowers_risk(&told) => self.obstacle_to(asking, now),
            Novelty::New | Novelty::Repeat => None,
        };
        if let Some(reply) = obstacle {
            self.callers.reply(id, reply);
            return Ok(());
        }
        if novelty == Novelty::New {
            self.liveness.expect(strategy, now.wall);
            told.time = told.time.min(now.at);
            self.record(now.at, [Event::Instruction(Box::new(told.clone()))])?;
        }
        self.callers.reply_to_instruction(id, told, now.wall);
        Ok(())
    }

    fn obstacle_to(
        &mut self,
        Asking { strategy, symbol, opens }: Asking,
        now: Now,
    ) -> Option<Reply> {
        let bridge = self.node.engine().state().bridge();
        // This may be an old copy of the log, and the brain's may hold a halt, or this very signal.
        let in_doubt = (self.node.setup().is_paired && !self.has_met_brain)
            || matches!(
                self.node.link().comparison(),
                Comparison::Recovering(_) | Comparison::Recovered
            );
        if bridge.config().spec(symbol).is_none() {
            Some(Reply::UnknownSymbol)
        } else if opens && (in_doubt || self.is_stopping) {
            Some(Reply::Unavailable)
        } else {
            (!self.callers.admits((strategy, symbol), bridge, now.at, now.wall))
                .then_some(Reply::Throttled)
        }
    }

    fn take_ping(&mut self, heartbeat: Heartbeat, now: Now) -> Result<Reply, Error> {
        let mut exits = heartbeat.states.iter().filter(|(_, state)| *state == State::Flat);
        let is_exit =
            exits.any(|&(symbol, _)| self.bridge().awaits_release(symbol, heartbeat.strategy));
        let is_news = is_exit || self.liveness.is_news(&heartbeat);
        if is_news && !is_exit && !self.callers.admits_heartbeat(heartbeat.strategy, now.wall) {
            // A caller with many symbols changes its states often, and is alive all the same.
            let is_heard = self.liveness.hear_but_for_states(&heartbeat, now.wall);
            return Ok(if is_heard { Reply::Done } else { Reply::Throttled });
        }
        self.liveness.hear(&heartbeat, now.wall);
        self.record(now.at, is_news.then_some(Event::Heartbeat(heartbeat)))?;
        Ok(Reply::Done)
    }

    fn take_command(&mut self, order: Commanded, now: Now) -> Result<Reply, Error> {
        let (bridge, bookkeeping) = (self.node.engine().state().bridge(), self.node.bookkeeping());
        if let Some(reply) = self.callers.instead_of(&order, bridge, bookkeeping, now.wall) {
            return Ok(reply);
        }
        self.record(now.at, [Event::Commanded(order)])?;
        Ok(self.node.bookkeeping().obstacle.map_or(Reply::Done, Reply::CommandRefused))
    }
}
