//! The host that trades: its venue, its callers and its alerts.

use std::collections::BTreeMap;

use rickbrain_api::{NotReloaded, OpenPosition, Status, StrategyState};
use rickbrain_config::Config;
use rickbrain_events::{Commanded, Event, Refusal, Timestamp};
use rickbrain_muscle::paper::Progress;
use rickbrain_muscle::{Effect, MuscleHost, Reply, Request, RequestId};
use rickbrain_node::link::Link;
use rickbrain_node::{Now, Setup};
use tokio::sync::oneshot;

use super::{HostTask, Reloading, Wording, describe_node};
use crate::alerts::Dispatch;
use crate::clock::precise_time;
use crate::hush::Hush;
use crate::lifts::Lifts;
use crate::logging::Diary;
use crate::{Error, Venue, VenueSource, Wake};

pub(crate) struct MuscleTask {
    host: MuscleHost,
    venue: Box<dyn Venue>,
    dispatch: Dispatch,
    lifts: Lifts,
    diary: Diary,
    wording: Wording,
    bar_close: Option<Timestamp>,
    requests: u64,
    callers: BTreeMap<RequestId, oneshot::Sender<Reply>>,
    replies: Vec<(oneshot::Sender<Reply>, Reply)>,
}

impl MuscleTask {
    pub(crate) fn open(
        setup: Setup,
        market: &mut dyn VenueSource,
        dispatch: Dispatch,
        wake: Wake,
        now: Now,
    ) -> Result<Self, Error> {
        let host = MuscleHost::open(setup, market.has_own_clock(), now.wall)?;
        let venue = market.open(&host, now, wake)?;
        Ok(Self {
            host,
            venue,
            dispatch,
            lifts: Lifts::default(),
            diary: Diary::default(),
            wording: Wording::default(),
            bar_close: None,
            requests: 0,
            callers: BTreeMap::new(),
            replies: Vec::new(),
        })
    }

    fn on_venue_clock(&self, now: Now) -> Now {
        Now { at: self.venue.clock(now), ..now }
    }

    fn start_effects(&mut self) {
        let committed_at = precise_time();
        while let Some(effect) = self.host.next_effect() {
            match effect {
                Effect::Recorded(record) => {
                    self.bar_close = Hush::cause(&record).or(self.bar_close);
                    self.diary.note(committed_at, record);
                }
                Effect::Mail(letter) => self.dispatch.post(&letter),
                Effect::Reply(id, reply) => {
                    self.replies.extend(self.callers.remove(&id).map(|caller| (caller, reply)));
                }
            }
        }
    }

    fn describe_strategies(&self, status: &mut Status) {
        let bridge = self.host.bridge();
        status.only_guards = bridge.config().only_guards();
        let states =
            bridge.strategies().filter(|_| !status.only_guards).map(|known| StrategyState {
                name: known.strategy,
                suspended: known.suspended,
                halted: known.halted,
                config_matches: known.config_matches,
            });
        status.strategies = states.collect();
        let states = || status.strategies.iter();
        // An outside strategy that has gone for good, and left nothing open, is no emergency.
        let is_missed = |name| {
            bridge.config().is_hosted(name)
                || status.positions.iter().any(|open| open.strategy == name)
                || states().all(|state| state.suspended)
        };
        status.suspend_active = states().any(|state| state.suspended && is_missed(state.name));
        status.config_mismatch = states().any(|state| !state.suspended && !state.config_matches);
    }
}

impl HostTask for MuscleTask {
    fn link(&self) -> &Link {
        self.host.node().link()
    }

    fn link_mut(&mut self) -> &mut Link {
        self.host.link_mut()
    }

    fn is_started(&self) -> bool {
        self.host.node().is_started()
    }

    /// The brain's signals go first, so that the venue gets their orders in the same turn.
    fn turn(&mut self, now: Now) -> Result<Progress, Error> {
        if let Some(lift) = self.lifts.poll(&self.host, now.wall) {
            self.input(lift, now)?;
        }
        if self.is_started() {
            self.venue.catch_up(&mut self.host, now)?;
            while let Some(receipt) = self.dispatch.next_receipt(&self.host) {
                self.input(receipt, now)?;
            }
        }
        self.host.turn(self.on_venue_clock(now))?;
        self.start_effects();
        let progress = self.venue.advance(&mut self.host, now)?;
        self.host.commit(self.on_venue_clock(now))?;
        self.start_effects();
        Ok(if self.host.is_busy() { Progress::Busy } else { progress })
    }

    fn end_turn(&mut self, _: Now) -> Option<Timestamp> {
        self.bar_close.take()
    }

    fn describe(&mut self, status: &mut Status, now: Now) {
        let (node, bridge) = (self.host.node(), self.host.bridge());
        describe_node(node, &mut self.wording, status);
        status.clock = self.venue.clock(now);
        status.mode = Some(self.venue.mode().to_owned());
        status.mt5_connected = bridge.connection().is_some();
        status.algo_trading_allowed = bridge.connection().is_some_and(|it| it.trading_allowed);
        status.link.lag_ms = self.host.brain_lag(now.wall).map(|lag| lag.millis());
        status.halts = bridge.halts().collect();
        let no_calendar =
            bridge.lacks_calendar(status.clock).then(|| Refusal::CalendarMissing.to_string());
        status.doubts = bridge.doubts().map(|doubt| doubt.to_string()).chain(no_calendar).collect();
        status.flatten_waits_until = bridge.flatten_waits_until(status.clock);
        status.standing = bridge.standing();
        status.last_signal_age_seconds = (node.bookkeeping().last_signal_at)
            .map(|at| (status.clock - at).millis().max(0).unsigned_abs() / 1_000);
        let positions = bridge.open_trades().map(|trade| OpenPosition {
            symbol: trade.opened.symbol,
            ticket: trade.opened.position,
            strategy: trade.opened.strategy,
            opened_at: trade.opened.time,
            volume: trade.volume,
            entry_price: trade.opened.entry_price,
            stop: trade.stop,
            side: trade.opened.side,
            target: trade.target,
            tag: trade.tag,
            closing_banned_until: bridge.closing_banned_until(trade.opened.symbol, status.clock),
            profit: trade.floating,
            tight: trade.tight,
            trace_id: trade.trace,
        });
        status.positions = positions.collect();
        status.other_positions = bridge.other_positions().collect();
        status.waiting = bridge.waiting_entries().collect();
        status.channels = self.dispatch.states();
        self.describe_strategies(status);
        self.venue.describe(status, now);
    }

    fn needs_link(&self) -> bool {
        let setup = self.host.node().setup();
        setup.is_paired || setup.shares_log
    }

    fn ask(
        &mut self,
        request: Request,
        reply: oneshot::Sender<Reply>,
        now: Now,
    ) -> Result<(), Error> {
        self.requests += 1;
        self.callers.insert(RequestId(self.requests), reply);
        Ok(self.host.ask(RequestId(self.requests), request, self.on_venue_clock(now))?)
    }

    fn reload(&mut self, config: &Config, order: Commanded, now: Now) -> Result<Reloading, Error> {
        if let Err(error) = self.venue.admits(config) {
            return Ok(Reloading::Refused(NotReloaded::Unfit(error.to_string())));
        }
        let now = self.on_venue_clock(now);
        Ok(match self.host.reload(config, order, now)? {
            Reply::Done => {
                self.host.commit(now)?;
                self.venue.take_config(config);
                Reloading::Done
            }
            Reply::Throttled => Reloading::Refused(NotReloaded::Throttled),
            _ => Reloading::Refused(NotReloaded::Unavailable),
        })
    }

    fn has_replies(&self) -> bool {
        !self.replies.is_empty()
    }

    fn send_replies(&mut self) {
        for (caller, reply) in self.replies.drain(..) {
            // One that has hung up gets the same answer when it asks again.
            let _ = caller.send(reply);
        }
    }

    fn input(&mut self, event: Event, now: Now) -> Result<(), Error> {
        if self.is_started() {
            self.host.input(self.venue.clock(now), event)?;
        }
        Ok(())
    }

    fn upkeep(&mut self) -> Result<(), Error> {
        Ok(self.host.upkeep()?)
    }

    fn write_diary(&mut self) -> bool {
        self.diary.write_some()
    }

    fn bear_witness(&mut self) {
        self.host.bear_witness();
    }

    fn must_reopen(&self) -> bool {
        self.host.must_reopen()
    }

    fn stop_intake(&mut self) {
        self.host.stop_intake();
    }

    fn is_quiet(&self) -> bool {
        self.host.is_quiet() && self.dispatch.is_idle()
    }

    fn seal(&mut self, now: Now) -> Result<(), Error> {
        self.dispatch.stop();
        self.host.seal(self.on_venue_clock(now))?;
        self.start_effects();
        Ok(())
    }
}
