//! What a program is told as bars close. It gets each bar once, and everything else every time.

use std::collections::BTreeMap;

use rickbrain_events::{
    Bar, HeldPosition, Level, Price, RecordId, Size, Symbol, Timeframe, Timestamp, Volume,
    WaitingEntry,
};
use rickbrain_indicators::{Chart, Charted};
use rickbrain_strategies::{Desk, Notice};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Question {
    pub(crate) consulted: RecordId,
    pub(crate) time: Timestamp,
    pub(crate) line: Vec<u8>,
}

/// Make a new one for each start of a program.
#[derive(Default)]
pub struct Briefing {
    /// Of each chart: its revision, and the end of the last bar that was sent.
    sent: BTreeMap<(Symbol, Timeframe), (u64, Timestamp)>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "bars")]
struct Message {
    time: Timestamp,
    closed: Vec<Symbol>,
    charts: Vec<Update>,
    positions: Vec<Value>,
    waiting: Vec<Value>,
    notices: Vec<Value>,
}

#[derive(Serialize)]
struct Update {
    symbol: Symbol,
    /// Its place among those that the program declared.
    chart: usize,
    /// These take the place of all earlier ones.
    replace: bool,
    bars: Vec<Row>,
}

impl Briefing {
    /// None unless the desk has a question open.
    pub fn question(&mut self, desk: &Desk) -> Option<Question> {
        let (consulted, asked, stance, notices) = desk.question()?;
        let time = asked.time;
        let first = desk.charts().next()?.1.timeframe();
        let update = |(symbol, chart, history): (Symbol, &Chart, usize)| {
            let (replace, bars) = self.news(symbol, chart, history, time)?;
            Some(Update { symbol, chart: usize::from(chart.timeframe() != first), replace, bars })
        };
        let message = Message {
            time,
            closed: asked.bars.iter().map(|bar| bar.symbol).collect(),
            charts: desk.charts().filter_map(update).collect(),
            positions: stance.positions.iter().map(position).collect(),
            waiting: stance.waiting.iter().map(entry).collect(),
            notices: notices.iter().filter_map(|one| notice(one, desk)).collect(),
        };
        let mut line = serde_json::to_vec(&message).ok()?;
        line.push(b'\n');
        Some(Question { consulted, time, line })
    }

    fn news(
        &mut self,
        symbol: Symbol,
        chart: &Chart,
        history: usize,
        time: Timestamp,
    ) -> Option<(bool, Vec<Row>)> {
        let window = chart.closed(time).rev().take(history);
        let now = (chart.revision(), window.clone().next()?.end);
        let known = self.sent.insert((symbol, chart.timeframe()), now);
        let since =
            known.filter(|&(revision, end)| revision == now.0 && end <= now.1).map(|(_, end)| end);
        let mut rows: Vec<Row> = window.take_while(|one| Some(one.end) > since).map(row).collect();
        rows.reverse();
        (!rows.is_empty()).then_some((since.is_none(), rows))
    }
}

type Row = (i64, Price, Price, Price, Price, Volume);

fn row(charted: &Charted) -> Row {
    let Bar { time, open, high, low, close, volume, .. } = charted.bar;
    (time.millis(), open, high, low, close, volume)
}

fn position((held, bars_held): &(HeldPosition, u64)) -> Value {
    let HeldPosition { symbol, ticket, side, lots, entry, stop, target, opened_at, tag, .. } =
        *held;
    json!({
        "symbol": symbol, "ticket": ticket, "side": side, "lots": lots, "entry": entry, "stop": stop,
        "target": target, "opened_at": opened_at, "bars_held": bars_held, "tag": tag,
    })
}

fn entry(&WaitingEntry { symbol, side, plan, .. }: &WaitingEntry) -> Value {
    let limit = plan.level.and_then(Level::limit);
    let trigger = plan.level.map(Level::price).filter(|_| limit.is_none());
    let (risk_pct, lots) = match plan.size {
        Some(Size::RiskPct(share)) => (Some(share), None),
        Some(Size::Lots(lots)) => (None, Some(lots)),
        None => (None, None),
    };
    json!({
        "symbol": symbol, "side": side, "limit": limit, "trigger": trigger, "stop": plan.stop,
        "target": plan.target, "risk_pct": risk_pct, "lots": lots, "expires": plan.expires,
        "tag": plan.tag,
    })
}

fn notice(notice: &Notice, desk: &Desk) -> Option<Value> {
    let (symbol, mut fields) = match notice {
        Notice::Refused(no) => (
            no.symbol,
            json!({ "type": "refusal", "action": no.action, "reason": no.reason.code(), "detail": no.reason.to_string() }),
        ),
        Notice::Dropped(gone) => (
            gone.symbol,
            json!({ "type": "refusal", "action": null, "reason": gone.reason, "detail": "the waiting entry was dropped" }),
        ),
        Notice::Filled(opened) => (
            opened.symbol,
            json!({
                "type": "fill", "ticket": opened.position, "time": opened.time, "side": opened.side,
                "lots": opened.volume, "price": opened.entry_price,
            }),
        ),
        Notice::Exited(closed) => (
            closed.symbol,
            json!({
                "type": "exit", "ticket": closed.position, "time": closed.time,
                "price": closed.exit_price, "profit": closed.net_profit, "reason": closed.reason,
            }),
        ),
    };
    fields["symbol"] = json!(symbol);
    desk.trades(symbol).then_some(fields)
}
