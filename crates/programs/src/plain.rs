//! A question as one line of JSON, which says all that the program holds each time.

use rickbrain_events::{
    DropReason, ExitReason, Factor, HeldPosition, Level, Lots, Money, Price, Side, Size, Symbol,
    Tag, Ticket, Timestamp, Verb, WaitingEntry,
};
use rickbrain_strategies::Notice;
use serde::Serialize;

use crate::Question;
use crate::briefing::{Row, Update};

pub(crate) fn write(question: &Question, line: &mut Vec<u8>) -> serde_json::Result<()> {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "bars")]
    struct Message<'a> {
        time: Timestamp,
        closed: Vec<Symbol>,
        charts: Vec<Chart<'a>>,
        positions: Vec<Position>,
        waiting: Vec<Entry>,
        notices: Vec<Told>,
    }

    let Question { time, updates, rows, stance, notices, .. } = question;
    let message = Message {
        time: *time,
        closed: updates.iter().filter(|one| one.has_closed).map(|one| one.symbol).collect(),
        charts: updates.iter().map(|one| Chart::new(one, &rows[one.rows.clone()])).collect(),
        positions: stance.positions.iter().map(Position::from).collect(),
        waiting: stance.waiting.iter().map(Entry::from).collect(),
        notices: notices.iter().map(Told::from).collect(),
    };
    serde_json::to_writer(&mut *line, &message)?;
    line.push(b'\n');
    Ok(())
}

#[derive(Serialize)]
pub(crate) struct Chart<'a> {
    symbol: Symbol,
    chart: usize,
    replace: bool,
    bars: &'a [Row],
}

impl<'a> Chart<'a> {
    pub(crate) fn new(&Update { symbol, chart, replace, .. }: &Update, bars: &'a [Row]) -> Self {
        Self { symbol, chart, replace, bars }
    }
}

#[derive(Serialize)]
pub(crate) struct Position {
    symbol: Symbol,
    ticket: Ticket,
    side: Side,
    lots: Lots,
    entry: Price,
    stop: Price,
    target: Option<Price>,
    opened_at: Timestamp,
    bars_held: u64,
    tag: Option<Tag>,
}

impl From<&(HeldPosition, u64)> for Position {
    fn from(&(held, bars_held): &(HeldPosition, u64)) -> Self {
        let HeldPosition {
            symbol, ticket, side, lots, entry, stop, target, opened_at, tag, ..
        } = held;
        Self { symbol, ticket, side, lots, entry, stop, target, opened_at, bars_held, tag }
    }
}

#[derive(Serialize)]
pub(crate) struct Entry {
    symbol: Symbol,
    side: Side,
    limit: Option<Price>,
    trigger: Option<Price>,
    stop: Price,
    target: Option<Price>,
    risk_pct: Option<Factor>,
    lots: Option<Lots>,
    expires: Option<Timestamp>,
    tag: Option<Tag>,
}

impl From<&WaitingEntry> for Entry {
    fn from(&WaitingEntry { symbol, side, plan, .. }: &WaitingEntry) -> Self {
        let limit = plan.level.and_then(Level::limit);
        let trigger = plan.level.map(Level::price).filter(|_| limit.is_none());
        let (risk_pct, lots) = match plan.size {
            Some(Size::RiskPct(share)) => (Some(share), None),
            Some(Size::Lots(lots)) => (None, Some(lots)),
            None => (None, None),
        };
        let (stop, target, expires, tag) = (plan.stop, plan.target, plan.expires, plan.tag);
        Self { symbol, side, limit, trigger, stop, target, risk_pct, lots, expires, tag }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Told {
    Refusal {
        symbol: Symbol,
        action: Verb,
        reason: &'static str,
        detail: String,
    },
    #[serde(rename = "refusal")]
    Dropped {
        symbol: Symbol,
        action: (),
        reason: DropReason,
        detail: &'static str,
    },
    Fill {
        symbol: Symbol,
        ticket: Ticket,
        time: Timestamp,
        side: Side,
        lots: Lots,
        price: Price,
    },
    Exit {
        symbol: Symbol,
        ticket: Ticket,
        time: Timestamp,
        price: Price,
        profit: Money,
        reason: ExitReason,
    },
}

impl From<&Notice> for Told {
    fn from(notice: &Notice) -> Self {
        let symbol = notice.symbol();
        match notice {
            Notice::Refused(no) => {
                let (reason, detail) = (no.reason.code(), no.reason.to_string());
                Self::Refusal { symbol, action: no.action, reason, detail }
            }
            Notice::Dropped(gone) => {
                let detail = "the waiting entry was dropped";
                Self::Dropped { symbol, action: (), reason: gone.reason, detail }
            }
            Notice::Filled(opened) => Self::Fill {
                symbol,
                ticket: opened.position,
                time: opened.time,
                side: opened.side,
                lots: opened.volume,
                price: opened.entry_price,
            },
            Notice::Exited(closed) => Self::Exit {
                symbol,
                ticket: closed.position,
                time: closed.time,
                price: closed.exit_price,
                profit: closed.net_profit,
                reason: closed.reason,
            },
        }
    }
}
