//! Whatever is held is watched: by its ticks, and while those do not come, by asking the broker.

use rickbrain_bridge::Bridge;
use rickbrain_events::{BrokerQueried, Event, Money, Span, Timestamp, WatchAdded};
use rickbrain_node::Now;

use super::Gateway;
use crate::command;

/// As many as `host.toml` may list. Any more are left to the broker's figure.
const ADDED_MAX: usize = crate::SYMBOLS_MAX;
/// Three weeks of an open market, which is enough for every ATR.
const ADDED_BARS_MAX: u32 = 4_500;
const PROBE_PAUSE_MIN: Span = Span::seconds(2);
/// While the broker's figure stands still, the pause doubles up to this,
const PROBE_PAUSE_MAX: Span = Span::seconds(8);
/// or to this where no sessions are known, so that the market may well be closed.
const PROBE_PAUSE_MAX_UNKNOWN: Span = Span::seconds(64);

#[derive(Debug, Default)]
pub(super) struct Probe {
    due: Timestamp,
    pause: Span,
    /// What the broker had made of those positions when it was last asked.
    profit: Money,
}

impl Gateway {
    pub(super) fn add_watches(&mut self, bridge: &Bridge) {
        for symbol in bridge.symbols_needed() {
            let is_new = !self.listed.contains(&symbol) && self.added.len() < ADDED_MAX;
            if is_new && self.added.insert(symbol) {
                self.events.push_back(Event::WatchAdded(WatchAdded { symbol }));
            }
        }
    }

    pub(super) fn watch(&mut self, now: Timestamp) {
        let bars = self.settings.backfill_bars;
        if self.session.watched.len() >= self.settings.symbols.len() + self.added.len() {
            return;
        }
        let listed = self.settings.symbols.iter().map(|&symbol| (symbol, bars));
        for (symbol, bars) in
            listed.chain(self.added.iter().map(|&symbol| (symbol, bars.min(ADDED_BARS_MAX))))
        {
            if self.session.watched.insert(symbol) {
                // A tick that was dated ahead must not hold back the true ones.
                let from = Some(self.seen.end_of(symbol))
                    .filter(|&(end, _)| end <= now + crate::clock::TOLERANCE);
                self.wire.send(&command::watch(
                    symbol,
                    from.unwrap_or((now, 0)),
                    bars,
                    &self.clock,
                ));
            }
        }
    }

    /// It asks for no decision, so like a tick it is not the bridge's to record.
    pub(super) fn probe(&mut self, bridge: &Bridge, Now { at: now, wall }: Now) {
        let session = &mut self.session;
        if !session.has_reported || session.is_asking || wall < session.probe.due {
            return;
        }
        let is_open = |symbol| {
            bridge.config().schedule(symbol).is_none_or(|on| on.closed_until(now).is_none())
        };
        let unquoted: Vec<_> =
            bridge.unquoted(now).filter(|&(symbol, _)| is_open(symbol)).collect();
        if unquoted.is_empty() {
            session.probe = Probe { due: wall + Span::seconds(1), ..Probe::default() };
            return;
        }
        let profit = unquoted.iter().map(|&(_, profit)| profit).sum();
        let is_known = unquoted.iter().any(|&(symbol, _)| {
            self.config.spec(symbol).is_some() || session.described.contains_key(&symbol)
        });
        let longest = if is_known { PROBE_PAUSE_MAX } else { PROBE_PAUSE_MAX_UNKNOWN };
        let pause =
            if profit == session.probe.profit { session.probe.pause.times(2) } else { Span::ZERO };
        let pause = pause.clamp(PROBE_PAUSE_MIN, longest);
        (session.probe, session.is_asking) = (Probe { due: wall + pause, pause, profit }, true);
        let query = BrokerQueried { deals_since: now - longest, in_doubt: Vec::new() };
        self.wire.send(&command::query(&query, &self.clock));
    }
}
