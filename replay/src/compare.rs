//! A live run beside a backtest of the same prices, with every cent of difference given a cause.

use rickbrain_audit::{Trade, exit_in_words};
use rickbrain_events::{Money, Side, Span, Strategy, Symbol, Timestamp};
use serde::Serialize;

use crate::RunOutcome;
use crate::rerun::Outage;

/// Entries or exits that are less than a bar apart are the same one.
const NEAR: Span = Span::from_millis(Span::minutes(5).millis() - 1);
/// An outage this shortly before an entry cost the bars that would have confirmed it.
const RUN_UP: Span = Span::minutes(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blame {
    /// The two decided differently.
    Signal,
    /// The same decision met other prices or sizes, or the broker turned it down.
    Fill,
    /// Commission and swap.
    Cost,
    /// A host, the link or the broker was away.
    Outage,
}

/// One trade's difference from one cause.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Gap {
    pub symbol: Symbol,
    pub opened_at: Timestamp,
    pub cause: Blame,
    /// Live less backtest.
    pub amount: Money,
    pub detail: String,
    pub live: Option<Trade>,
    pub backtest: Option<Trade>,
}

/// Of closed trades. The gaps add up to the difference between the two profits.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    pub live_trades: usize,
    pub backtest_trades: usize,
    pub matched_trades: usize,
    /// Left out, as one side still holds them.
    pub still_open: usize,
    pub live_profit: Money,
    pub backtest_profit: Money,
    pub differences: Vec<Gap>,
}

fn is_near(one: Timestamp, other: Timestamp) -> bool {
    one.max(other) - one.min(other) <= NEAR
}

fn kind(trade: &Trade) -> (Strategy, Symbol, Side) {
    (trade.strategy, trade.symbol, trade.side)
}

impl Comparison {
    /// Trades that closed before `since` are the same in both.
    pub fn of(live: &RunOutcome, backtest: &RunOutcome, since: Timestamp) -> Self {
        let mut result = Self::default();
        let mut settled = |ours: &RunOutcome, theirs: &RunOutcome| -> Vec<Trade> {
            let is_settled = |trade: &Trade| {
                let mut held = theirs
                    .open
                    .iter()
                    .filter(|open| (open.strategy, open.symbol, open.side) == kind(trade));
                !held.any(|open| is_near(open.time, trade.opened_at))
            };
            let closed = ours.history.trades().iter().filter(|trade| trade.closed_at >= since);
            let (kept, left): (Vec<Trade>, _) = closed.partition(|trade| is_settled(trade));
            result.still_open += left.len();
            kept
        };
        let (ours, mut theirs) = (settled(live, backtest), settled(backtest, live));
        let profit = |trades: &[Trade]| trades.iter().map(|trade| trade.net_profit).sum();
        (result.live_trades, result.live_profit) = (ours.len(), profit(&ours));
        (result.backtest_trades, result.backtest_profit) = (theirs.len(), profit(&theirs));
        for trade in ours {
            let is_twin =
                |one: &Trade| kind(one) == kind(&trade) && is_near(one.opened_at, trade.opened_at);
            match theirs.iter().position(is_twin) {
                Some(index) => result.explain_pair(live, trade, theirs.remove(index)),
                None => result.explain_single(live, trade, true),
            }
        }
        theirs.into_iter().for_each(|trade| result.explain_single(live, trade, false));
        result.differences.sort_by_key(|gap| gap.opened_at);
        result.follow_knock_ons();
        result
    }

    /// Only one side can enter while the other still holds an earlier trade. Where that came of an
    /// outage or a failed fill, so does this entry.
    fn follow_knock_ons(&mut self) {
        for index in 0..self.differences.len() {
            let (earlier, rest) = self.differences.split_at_mut(index);
            let gap = &mut rest[0];
            let other_side = match (gap.cause, gap.live, gap.backtest) {
                (Blame::Signal, Some(_), None) => |gap: &Gap| gap.backtest,
                (Blame::Signal, None, Some(_)) => |gap: &Gap| gap.live,
                _ => continue,
            };
            let was_in_the_way = |one: &&Gap| {
                matches!(one.cause, Blame::Outage | Blame::Fill)
                    && one.symbol == gap.symbol
                    && other_side(one).is_some_and(|held| held.closed_at > gap.opened_at)
            };
            if let Some(root) = earlier.iter().rfind(was_in_the_way) {
                let since = root.opened_at.floor_to(Span::seconds(1));
                gap.cause = root.cause;
                gap.detail += &format!(", as it still held the trade of {since}");
            }
        }
    }

    pub fn total(&self, cause: Blame) -> Money {
        self.differences.iter().filter(|gap| gap.cause == cause).map(|gap| gap.amount).sum()
    }

    fn explain_single(&mut self, run: &RunOutcome, trade: Trade, is_live: bool) {
        let Trade { symbol, opened_at, net_profit, .. } = trade;
        let has_failed = |&(at, of): &(Timestamp, Symbol)| of == symbol && is_near(at, opened_at);
        let (cause, why) = match outage(run, opened_at - RUN_UP, opened_at + Span::seconds(1)) {
            Some(away) => (Blame::Outage, away),
            None if !is_live && run.failed_entries.iter().any(has_failed) => {
                (Blame::Fill, "the broker did not fill the entry".to_owned())
            }
            None => (Blame::Signal, "the other had no such entry".to_owned()),
        };
        let (side, amount) =
            if is_live { ("live", net_profit) } else { ("in the backtest", -net_profit) };
        let (live, backtest) = (is_live.then_some(trade), (!is_live).then_some(trade));
        let detail = format!("only {side}: {why}");
        self.differences.push(Gap { symbol, opened_at, cause, amount, detail, live, backtest });
    }

    fn explain_pair(&mut self, run: &RunOutcome, live: Trade, backtest: Trade) {
        self.matched_trades += 1;
        let charges = |trade: Trade| trade.costs.commission + trade.costs.swap;
        let exit = |trade: Trade| {
            format!(
                "by {} at {}",
                exit_in_words(trade.exit_reason),
                trade.closed_at.floor_to(Span::seconds(1))
            )
        };
        let exits = format!("closed {}, against {}", exit(live), exit(backtest));
        let is_same_exit =
            is_near(live.closed_at, backtest.closed_at) && live.exit_reason == backtest.exit_reason;
        let (cause, detail) =
            match outage(run, live.opened_at, live.closed_at.max(backtest.closed_at)) {
                Some(away) if !is_same_exit => (Blame::Outage, format!("{exits}; {away}")),
                _ if live.exit_reason != backtest.exit_reason => (Blame::Signal, exits),
                _ => {
                    let fills = |trade: Trade| {
                        format!(
                            "{} lots from {} to {}",
                            trade.volume, trade.entry_price, trade.exit_price
                        )
                    };
                    (Blame::Fill, format!("{}, against {}", fills(live), fills(backtest)))
                }
            };
        let charged =
            format!("commission and swap {:.2}, against {:.2}", charges(live), charges(backtest));
        // Another exit has other charges, and they belong to whatever caused it.
        let cost =
            if cause == Blame::Fill { charges(backtest) - charges(live) } else { Money::ZERO };
        let rest = live.net_profit - backtest.net_profit - cost;
        for (cause, amount, detail) in [(cause, rest, detail), (Blame::Cost, cost, charged)] {
            let (symbol, opened_at, live, backtest) =
                (live.symbol, live.opened_at, Some(live), Some(backtest));
            let gap = Gap { symbol, opened_at, cause, amount, detail, live, backtest };
            self.differences.extend((amount != Money::ZERO).then_some(gap));
        }
    }
}

/// The longest outage that touches the period, in words.
fn outage(run: &RunOutcome, from: Timestamp, to: Timestamp) -> Option<String> {
    let touching = run
        .outages
        .iter()
        .filter(|(span, _)| span.start < to && from < span.end && !span.is_empty());
    let (span, what) = touching.max_by_key(|(span, _)| span.end - span.start)?;
    let who = match what {
        Outage::Host(role) => format!("the {} was down", role.name()),
        Outage::Strategy(strategy) => format!("{strategy} was silent or behind"),
        Outage::Broker => "the broker was away".to_owned(),
    };
    let since = span.start.floor_to(Span::seconds(1));
    Some(match span.end {
        Timestamp::NEVER => format!("{who} from {since} on"),
        end => format!("{who} for {} from {since}", end - span.start),
    })
}
