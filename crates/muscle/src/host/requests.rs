//! A caller's request as a record. The reply comes as an effect, after the commit.

use rickbrain_events::{Commanded, Event, Heartbeat, Signal, State};
use rickbrain_node::link::Comparison;
use rickbrain_node::{Error, Now};

use crate::{MuscleHost, Reply, Request, RequestId};

impl MuscleHost {
    pub fn ask(&mut self, id: RequestId, request: Request, now: Now) -> Result<(), Error> {
        let reply = match request {
            _ if !self.node.is_started() => Reply::Unavailable,
            Request::Signal(signal) => return self.take_signal(id, signal, now),
            Request::Ping(heartbeat) => self.take_ping(heartbeat, now)?,
            Request::Command(order) => self.take_command(order, now)?,
        };
        self.callers.reply(id, reply);
        Ok(())
    }

    fn take_signal(&mut self, id: RequestId, mut signal: Signal, now: Now) -> Result<(), Error> {
        if self.node.bookkeeping().answers.to(&signal).is_none() {
            // The history that is being fetched may hold a halt, or this very signal.
            let in_doubt = matches!(
                self.node.link().comparison(),
                Comparison::Recovering(_) | Comparison::Recovered
            );
            let bridge = self.node.engine().state().bridge();
            if signal.state == State::Long && (in_doubt || self.is_stopping) {
                self.callers.reply(id, Reply::Unavailable);
                return Ok(());
            }
            if !self.callers.admits_signal(&signal, bridge, now.at, now.wall) {
                self.callers.reply(id, Reply::Throttled);
                return Ok(());
            }
            self.liveness.expect(signal.strategy, now.wall);
            if signal.state == State::Long {
                self.liveness.forget_heartbeat(signal.strategy);
            }
            signal.time = signal.time.min(now.at);
            self.node.input(now.at, [Event::Signal(signal.clone())])?;
        }
        self.callers.reply_to_signal(id, signal, now.wall);
        Ok(())
    }

    fn take_ping(&mut self, heartbeat: Heartbeat, now: Now) -> Result<Reply, Error> {
        let is_news = self.liveness.is_news(&heartbeat);
        if is_news && !self.callers.admits_heartbeat(heartbeat.strategy, now.wall) {
            return Ok(Reply::Throttled);
        }
        self.liveness.hear(&heartbeat, now.wall);
        self.node.input(now.at, is_news.then_some(Event::Heartbeat(heartbeat)))?;
        Ok(Reply::Done)
    }

    fn take_command(&mut self, order: Commanded, now: Now) -> Result<Reply, Error> {
        let (bridge, bookkeeping) = (self.node.engine().state().bridge(), self.node.bookkeeping());
        if let Some(reply) = self.callers.instead_of(&order, bridge, bookkeeping, now.wall) {
            return Ok(reply);
        }
        self.node.input(now.at, [Event::Commanded(order)])?;
        Ok(self.node.bookkeeping().obstacle.map_or(Reply::Done, Reply::CommandRefused))
    }
}
