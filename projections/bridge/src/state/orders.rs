//! Intents whose outcome is still open, and the pace at which a position may be sent another.

use std::collections::BTreeMap;

use rickbrain_config::Config;
use rickbrain_events::{
    Action, Cause, DealReason, Fill, IntentId, Lots, OrderRequested, OrderResult, Outcome, Retcode,
    Span, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::state::backoff;

/// An accepted order waits this long for its fill: as long as `OrderSend` has been seen to block.
const FILL_PATIENCE: Span = Span::minutes(3);
/// Requotes come when prices run, which is no time to pause longer and longer before closing.
const PROMPT_REPRICES_MAX: u32 = 30;
/// Quotes may flow while trading is off, so they earn a closed market only one try in this time.
const CLOSED_MARKET_PAUSE: Span = Span::minutes(5);
/// However little of the budget is left, some refused exit is tried this often.
const TURN_PAUSE_MAX: Span = Span::minutes(30);
/// A request that succeeds shows that the broker may be well again, and calls up this many.
const CALLED_BY_A_SUCCESS: usize = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub(crate) intents: Vec<Intent>,
    pub(crate) requests_today: u32,
    pace: BTreeMap<(Ticket, RequestKind), Pace>,
    /// How many refused requests have been given a turn since one succeeded.
    turns_given: u32,
    nonce: u64,
    count: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub(crate) order: OrderRequested,
    pub(crate) cause: Cause,
    /// When silence turns into doubt. None once it has.
    pub(crate) patience: Option<Timestamp>,
    /// The broker's number for it, which finds the position if the magic number is lost.
    pub(crate) ticket: Option<Ticket>,
    filled: Lots,
    /// It is among `requests_today`.
    is_counted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum RequestKind {
    Close,
    MoveStop,
    Cancel,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Pace {
    tries: u32,
    /// How many of those were requoted, and lengthen no pause.
    reprices: u32,
    not_before: Timestamp,
    /// A quote from this time on ends the pause, since config may be wrong about a market's hours.
    or_quote_from: Option<Timestamp>,
    /// While the budget is short, refused closes are tried again one after another.
    turn: Option<Timestamp>,
}

fn request_kind(action: Action) -> Option<(Ticket, RequestKind)> {
    match action {
        Action::Buy(_) | Action::Sell(_) => None,
        Action::Close { position, .. } => Some((position, RequestKind::Close)),
        Action::MoveStop { position, .. } => Some((position, RequestKind::MoveStop)),
        Action::Cancel { order } => Some((order, RequestKind::Cancel)),
    }
}

impl Orders {
    pub(crate) fn next_id(&self) -> IntentId {
        IntentId::new(self.nonce, self.count)
    }

    pub(crate) fn get(&self, id: IntentId) -> Option<&Intent> {
        self.intents.iter().find(|intent| intent.order.intent == id)
    }

    pub(crate) fn in_flight(&self, ticket: Ticket, kind: RequestKind) -> Option<&Intent> {
        self.intents.iter().find(|intent| request_kind(intent.order.action) == Some((ticket, kind)))
    }

    pub(crate) fn in_doubt(&self) -> impl Iterator<Item = IntentId> {
        let doubted = self.intents.iter().filter(|intent| intent.patience.is_none());
        doubted.map(|intent| intent.order.intent)
    }

    pub(crate) fn is_paced(
        &self,
        ticket: Ticket,
        kind: RequestKind,
        now: Timestamp,
        quoted_at: Option<Timestamp>,
    ) -> bool {
        self.pace.get(&(ticket, kind)).is_some_and(|pace| {
            let woken = pace.or_quote_from.is_some_and(|from| quoted_at >= Some(from));
            now < pace.not_before && !woken
        })
    }

    pub(crate) fn awaits_turn(&self, ticket: Ticket, now: Timestamp) -> bool {
        self.pace.get(&(ticket, RequestKind::Close)).is_some_and(|pace| pace.turn > Some(now))
    }

    /// Whether the broker has already been asked this once without the book showing it.
    pub(crate) fn is_repeat(&self, action: Action) -> bool {
        request_kind(action).and_then(|key| self.pace.get(&key)).is_some_and(|pace| pace.tries > 1)
    }

    pub(crate) fn deadlines(&self) -> impl Iterator<Item = Timestamp> {
        let patience = self.intents.iter().filter_map(|intent| intent.patience);
        let turns = self.pace.values().filter_map(|pace| pace.turn);
        patience.chain(self.pace.values().map(|pace| pace.not_before)).chain(turns)
    }

    pub(crate) fn open_day(&mut self) {
        (self.requests_today, self.turns_given) = (0, 0);
        self.intents.iter_mut().for_each(|intent| intent.is_counted = false);
        self.pace.values_mut().for_each(|pace| pace.turn = None);
    }

    /// Whatever was in flight may or may not have been sent.
    pub(crate) fn restart(&mut self, nonce: u64, now: Timestamp) {
        (self.nonce, self.count) = (nonce, 0);
        for intent in &mut self.intents {
            intent.patience = intent.patience.and(Some(now));
        }
    }

    pub(crate) fn set_back(&mut self, now: Timestamp, config: &Config) {
        let timeout = now + Span::seconds(config.rules.order_timeout_seconds);
        self.intents
            .iter_mut()
            .for_each(|intent| intent.patience = intent.patience.min(Some(timeout)));
        self.pace.clear();
    }

    pub(crate) fn send(&mut self, order: &OrderRequested, cause: Cause, now: Timestamp) {
        self.count += 1;
        self.requests_today = self.requests_today.saturating_add(1);
        if let Some(key) = request_kind(order.action) {
            self.intents.retain(|earlier| request_kind(earlier.order.action) != Some(key));
            let pace = self.pace.entry(key).or_default();
            pace.not_before = now + backoff(pace.tries - pace.reprices);
            (pace.tries, pace.or_quote_from, pace.turn) =
                (pace.tries.saturating_add(1), None, None);
        }
        // Doubt starts only after the intent has expired, so a second try cannot overtake it.
        let patience = Some(order.expires + Span::from_millis(1));
        self.intents.push(Intent {
            order: *order,
            cause,
            patience,
            ticket: None,
            filled: Lots::ZERO,
            is_counted: true,
        });
    }

    /// Returns the order if this result settles it.
    pub(crate) fn take_result(
        &mut self,
        result: &OrderResult,
        now: Timestamp,
        config: &Config,
    ) -> Option<OrderRequested> {
        let intent = self.intents.iter_mut().find(|intent| intent.order.intent == result.intent)?;
        let order = intent.order;
        let awaits_deal = order.action.opens() || matches!(order.action, Action::Close { .. });
        let patience = match result.retcode.outcome() {
            Outcome::Placed => now + FILL_PATIENCE,
            Outcome::Done if awaits_deal => now + Span::seconds(config.rules.order_timeout_seconds),
            Outcome::Unknown => now,
            outcome => {
                let is_refunded = intent.is_counted && result.retcode.is_unsent();
                self.requests_today = self.requests_today.saturating_sub(is_refunded.into());
                if outcome == Outcome::Done {
                    self.call_up(now);
                }
                self.pace_after_refusal(&order, result.retcode, now, config);
                return self.remove(result.intent);
            }
        };
        intent.ticket = result.order.or(intent.ticket);
        intent.patience = intent.patience.and(Some(patience));
        None
    }

    fn pace_after_refusal(
        &mut self,
        order: &OrderRequested,
        retcode: Retcode,
        now: Timestamp,
        config: &Config,
    ) {
        let Some(pace) = request_kind(order.action).and_then(|key| self.pace.get_mut(&key)) else {
            return;
        };
        if retcode.outcome() == Outcome::Reprice {
            pace.reprices = (pace.reprices + 1).min(pace.tries).min(PROMPT_REPRICES_MAX);
        } else if retcode == Retcode::MARKET_CLOSED
            && let Some(reopens) = config.schedule(order.symbol).and_then(|on| on.closed_until(now))
        {
            let or_quote_from = Some(now + CLOSED_MARKET_PAUSE);
            *pace = Pace { not_before: reopens, or_quote_from, ..Pace::default() };
        }
    }

    /// Hundreds of exits that the broker keeps refusing would spend any budget within the hour. So once
    /// only `spare` requests are left for them, each joins a queue, whose pace spreads those over a day.
    pub(crate) fn ration_retry(
        &mut self,
        order: &OrderRequested,
        retcode: Retcode,
        spare: Option<u32>,
        now: Timestamp,
    ) {
        let close = request_kind(order.action).filter(|&(_, kind)| kind == RequestKind::Close);
        let Some((key, spare)) = close.zip(spare) else { return };
        let last_turn = self.pace.values().filter_map(|pace| pace.turn).fold(now, Timestamp::max);
        let Some(pace) = self.pace.get_mut(&key) else { return };
        let is_prompt =
            retcode.outcome() == Outcome::Reprice && pace.reprices < PROMPT_REPRICES_MAX;
        if retcode.is_unsent() || is_prompt {
            return;
        }
        let even = Span::from_millis(Span::days(1).millis() / i64::from(spare.max(1)));
        let pause = Span::seconds(2_u32.saturating_pow(self.turns_given)).min(even);
        let turn = last_turn + pause.min(TURN_PAUSE_MAX);
        // One that waits for its market to open goes when it does.
        pace.turn =
            Some(if pace.or_quote_from.is_some() { turn.min(pace.not_before) } else { turn });
        self.turns_given = self.turns_given.saturating_add(1);
    }

    fn call_up(&mut self, now: Timestamp) {
        self.turns_given = 0;
        for _ in 0..CALLED_BY_A_SUCCESS {
            let queued = self.pace.values_mut().filter(|pace| pace.turn > Some(now));
            queued.min_by_key(|pace| pace.turn).into_iter().for_each(|first| first.turn = None);
        }
    }

    /// Those at the front may have left the queue, by their stops or by hand.
    pub(crate) fn close_up_queue(&mut self, now: Timestamp) {
        let ahead = self.pace.values().filter_map(|pace| pace.turn).filter(|&turn| turn > now);
        let Some(first) = ahead.min().filter(|&first| first > now + TURN_PAUSE_MAX) else { return };
        let excess = first - (now + TURN_PAUSE_MAX);
        let turns = self.pace.values_mut().filter_map(|pace| pace.turn.as_mut());
        turns.filter(|turn| **turn > now).for_each(|turn| *turn = *turn - excess);
    }

    pub(crate) fn take_exit(&mut self, fill: &Fill, now: Timestamp) {
        // Somebody else's close says nothing of ours, which may still execute.
        let is_ours = fill.reason == DealReason::Expert;
        self.intents.retain_mut(|intent| match intent.order.action {
            Action::Close { position, volume } if position == fill.position && is_ours => {
                intent.filled += fill.volume;
                intent.filled < volume
            }
            _ => true,
        });
        self.pace.remove(&(fill.position, RequestKind::Close));
        if is_ours {
            self.call_up(now);
        }
    }

    /// With the book reconciled, a close that has been filled in part will get no more, and a stop
    /// or a cancellation in doubt shows for itself whether it took.
    pub(crate) fn settle_by_snapshot(&mut self) {
        self.intents.retain(|intent| match intent.order.action {
            Action::Buy(_) | Action::Sell(_) => true,
            Action::Close { .. } => intent.filled == Lots::ZERO,
            Action::MoveStop { .. } | Action::Cancel { .. } => intent.patience.is_some(),
        });
    }

    pub(crate) fn doubt(&mut self, id: IntentId) {
        let doubted = self.intents.iter_mut().filter(|intent| intent.order.intent == id);
        doubted.for_each(|intent| intent.patience = None);
    }

    pub(crate) fn remove(&mut self, id: IntentId) -> Option<OrderRequested> {
        let index = self.intents.iter().position(|intent| intent.order.intent == id)?;
        Some(self.intents.remove(index).order)
    }

    /// A new plan need not wait for the old one's failures.
    pub(crate) fn hurry(&mut self, ticket: Ticket) {
        self.pace.retain(|&(paced, _), _| paced != ticket);
    }

    /// Drops what concerns positions and pending orders that are gone.
    pub(crate) fn retain_for(&mut self, exists: impl Fn(Ticket) -> bool) {
        self.pace.retain(|&(ticket, _), _| exists(ticket));
        self.intents
            .retain(|intent| request_kind(intent.order.action).is_none_or(|(on, _)| exists(on)));
    }
}
