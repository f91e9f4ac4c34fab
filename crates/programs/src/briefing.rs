//! What a program is told as bars close. It gets each bar once.

use std::ops::Range;

use rickbrain_events::{Bar, BySymbol, Price, RecordId, Symbol, Timeframe, Timestamp, Volume};
use rickbrain_indicators::{Chart, Charted};
use rickbrain_strategies::{Desk, Notice, Stance};

/// Its time in milliseconds, its open, high, low and close, and its volume.
pub(crate) type Row = (i64, Price, Price, Price, Price, Volume);

pub struct Question {
    pub(crate) consulted: RecordId,
    pub(crate) time: Timestamp,
    /// In the order of the program's symbols.
    pub(crate) updates: Vec<Update>,
    pub(crate) rows: Vec<Row>,
    pub(crate) stance: Stance,
    pub(crate) notices: Vec<Notice>,
}

pub(crate) struct Update {
    pub(crate) symbol: Symbol,
    /// Its place among those that the program declared.
    pub(crate) chart: usize,
    /// Its rows take the place of all earlier ones.
    pub(crate) replace: bool,
    /// Its last row is a bar to decide on.
    pub(crate) has_closed: bool,
    /// Among the question's. There is one at least.
    pub(crate) rows: Range<usize>,
}

/// Make a new one for each start of a program.
#[derive(Default)]
pub struct Briefing {
    /// Of each symbol's charts, of which a program has two at most.
    sent: BySymbol<[Option<Sent>; 2]>,
}

#[derive(Clone, Copy)]
struct Sent {
    timeframe: Timeframe,
    revision: u64,
    /// Of the last bar.
    end: Timestamp,
}

impl Briefing {
    /// None unless the desk has a question open.
    pub fn question(&mut self, desk: &Desk) -> Option<Question> {
        let (consulted, asked, stance, notices) = desk.question()?;
        let mut question = Question {
            consulted,
            time: asked.time,
            updates: Vec::with_capacity(asked.bars.len()),
            rows: Vec::with_capacity(asked.bars.len()),
            stance: stance.clone(),
            notices: notices.iter().filter(|one| desk.trades(one.symbol())).cloned().collect(),
        };
        // These are in the order of the desk's symbols too.
        let mut closed = asked.bars.iter().peekable();
        for (symbol, charts) in desk.markets() {
            let has_closed = closed.next_if(|bar| bar.symbol == symbol).is_some();
            let sent = self.sent.get_or_insert_with(symbol, Default::default);
            for (chart, ((bars, need), sent)) in
                charts.iter().zip(desk.needs()).zip(sent).enumerate()
            {
                let (has_closed, first) = (has_closed && chart == 0, question.rows.len());
                let Some((replace, count)) = news(bars, asked.time, sent, has_closed) else {
                    continue;
                };
                let latest = bars.closed(asked.time).rev().take(count.min(need.history as usize));
                question.rows.extend(latest.rev().map(row));
                let rows = first..question.rows.len();
                question.updates.push(Update { symbol, chart, replace, has_closed, rows });
            }
        }
        Some(question)
    }
}

/// Whether the program's window is to be replaced, and how many of the last bars it lacks, if any.
fn news(
    chart: &Chart,
    time: Timestamp,
    sent: &mut Option<Sent>,
    has_closed: bool,
) -> Option<(bool, usize)> {
    let window = chart.closed(time).rev();
    let end = window.clone().next()?.end;
    let now = Sent { timeframe: chart.timeframe(), revision: chart.revision(), end };
    let known = sent.replace(now).filter(|known| {
        (known.timeframe, known.revision) == (now.timeframe, now.revision) && known.end <= end
    });
    match known {
        Some(known) if known.end < end => {
            Some((false, window.take_while(|one| one.end > known.end).count()))
        }
        // A bar to decide on always comes with its question, even one that has been sent as history.
        Some(_) if !has_closed => None,
        _ => Some((true, window.len())),
    }
}

fn row(charted: &Charted) -> Row {
    let Bar { time, open, high, low, close, volume, .. } = charted.bar;
    (time.millis(), open, high, low, close, volume)
}
