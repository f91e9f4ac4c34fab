//! Positions on a chart, closed and open.

use std::cmp::Reverse;

use rickbrain_audit::charts::{Charts, Course, Levels};
use rickbrain_audit::{History, Trade, exit_in_words, printable};
use rickbrain_events::{ExitReason, Money, Price, Symbol, Timestamp};
use serde_json::{Value, json};

use super::{Focus, Framing};
use crate::Period;
use crate::chart::seconds;
use crate::figures::signed_money;

/// A position takes about as much of a page as this many candles, and a move of its stop as two.
const CANDLES_A_POSITION: usize = 10;

pub(super) struct Position<'a> {
    pub(super) course: &'a Course,
    closed: Option<&'a Trade>,
}

impl Position<'_> {
    pub(super) fn span(&self) -> Period {
        let to = self.closed.map_or(Timestamp::NEVER, |trade| trade.closed_at);
        Period { from: self.course.opened.time, to }
    }

    fn is_in(&self, focus: Focus) -> bool {
        self.closed.is_none() || matches!(focus, Focus::On(period) if self.span().overlaps(period))
    }

    /// `script/data.js` names the parts.
    fn data(&self, stride: usize, framing: Framing) -> Value {
        let Course { opened, levels, exits } = self.course;
        let is_kept = |index: usize| index.is_multiple_of(stride) || index + 1 == levels.len();
        let level = |(_, one): (usize, &Levels)| {
            let after = seconds(one.from) - seconds(opened.time);
            json!([after, one.stop.to_f64(), one.target.map_or(0.0, Price::to_f64)])
        };
        let levels: Vec<_> =
            levels.iter().enumerate().filter(|one| is_kept(one.0)).map(level).collect();
        // The last deal is drawn as the exit, unless the position went without one.
        let has_exit_deal = self.closed.is_some_and(|it| it.exit_reason != ExitReason::Vanished);
        let parts = &exits[..exits.len().saturating_sub(usize::from(has_exit_deal))];
        let parts = parts
            .iter()
            .map(|(at, price, lots)| json!([seconds(*at), price.to_f64(), lots.to_f64()]));
        let closed = self.closed.map(|trade| {
            let (net, reason) = (signed_money(trade.net_profit), exit_in_words(trade.exit_reason));
            let link = framing.link.map(|link| link(trade));
            json!([
                seconds(trade.closed_at),
                trade.exit_price.to_f64(),
                net,
                if has_exit_deal {
                    reason.to_string()
                } else {
                    format!("{reason}, at a guessed price")
                },
                link
            ])
        });
        json!([
            opened.position.to_string(),
            printable(opened.strategy.as_str()),
            opened.side.to_string(),
            opened.volume.to_f64(),
            seconds(opened.time),
            opened.entry_price.to_f64(),
            levels,
            parts.collect::<Vec<_>>(),
            closed,
        ])
    }
}

pub(super) fn of<'a>(
    history: &'a History,
    charts: &'a Charts,
    symbol: Symbol,
) -> Vec<Position<'a>> {
    let closed = history.trades().iter().filter(|trade| trade.symbol == symbol);
    let closed = closed.map(|trade| (trade.position, trade.opened_at, Some(trade)));
    let open = history.open_positions().filter(|open| open.symbol == symbol);
    let all = closed.chain(open.map(|open| (open.position, open.time, None)));
    all.filter_map(|(ticket, at, closed)| {
        Some(Position { course: charts.course(ticket, at)?, closed })
    })
    .collect()
}

/// Those that are open or in focus, and then the largest results, in order of their entries.
pub(super) fn keep_the_foremost(held: &mut Vec<Position>, framing: Framing) {
    let size = |one: &Position| one.closed.map_or(Money::MAX, |trade| trade.net_profit.abs());
    held.sort_by_key(|one| Reverse((one.is_in(framing.focus), size(one))));
    held.truncate(framing.candles_max / CANDLES_A_POSITION);
    held.sort_by_key(|one| one.course.opened.time);
}

/// Where stops moved more often than there is room for, only every so many moves are given.
pub(super) fn data(held: &[Position], framing: Framing) -> Vec<Value> {
    let strides = [false, true].map(|is_in_focus| {
        let alike = held.iter().filter(|one| one.is_in(framing.focus) == is_in_focus);
        let moves: usize = alike.map(|one| one.course.levels.len()).sum();
        (2 * moves).div_ceil(framing.candles_max.max(1)).max(1)
    });
    let stride = |one: &Position| strides[usize::from(one.is_in(framing.focus))];
    held.iter().map(|one| one.data(stride(one), framing)).collect()
}
