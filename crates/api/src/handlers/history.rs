//! Bars, positions and closed trades, for a strategy that runs outside.

use axum::Json;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rickbrain_audit::{History, Timeline, Trade, host_streams};
use rickbrain_events::{
    Bar, Event, Price, Role, Span, Strategy, Symbol, Timeframe, Timestamp, Volume, WaitingEntry,
    Zone,
};
use rickbrain_indicators::Chart;
use rickbrain_journal::Log;
use serde::{Deserialize, Serialize};

use crate::OpenPosition;
use crate::call::{Answered, Call, Problem};

const COUNT_MAX: usize = 10_000;
const COUNT_USUAL: usize = 500;

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct BarsWanted {
    symbol: Symbol,
    /// M5, M15, M30, H1, H4 or D1. M5 by default.
    timeframe: Option<String>,
    /// The latest so many, up to 10,000. 500 by default.
    count: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Bars {
    symbol: Symbol,
    timeframe: String,
    /// Closed ones, oldest first.
    bars: Vec<ClosedBar>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct ClosedBar {
    /// When it opened.
    time: Timestamp,
    open: Price,
    high: Price,
    low: Price,
    close: Price,
    volume: Volume,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Whose {
    strategy: Option<Strategy>,
    symbol: Option<Symbol>,
    /// Of trades: the latest so many, up to 10,000. 500 by default.
    count: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Positions {
    positions: Vec<OpenPosition>,
    waiting: Vec<WaitingEntry>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Trades {
    /// Oldest first, with the fields of a backtest's trades file.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<serde_json::Value>"))]
    trades: Vec<Trade>,
}

impl Whose {
    fn has(&self, strategy: Strategy, symbol: Symbol) -> bool {
        self.strategy.is_none_or(|own| own == strategy)
            && self.symbol.is_none_or(|own| own == symbol)
    }
}

fn count(asked: Option<usize>) -> Result<usize, Problem> {
    let count = Some(asked.unwrap_or(COUNT_USUAL)).filter(|count| (1..=COUNT_MAX).contains(count));
    count.ok_or_else(|| Problem::malformed(format_args!("count: it is from 1 to {COUNT_MAX}")))
}

type Read<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

async fn read<T: Send + 'static>(
    call: &mut Call,
    read: impl FnOnce(&Log) -> Read<T> + Send + 'static,
) -> Result<T, Problem> {
    let api = std::sync::Arc::clone(call.api());
    let (_place, log) = (call.admission(&api.limits.traces)?, api.backend.log.clone());
    let found = api.limits.read_log(move || read(&log)).await.ok_or_else(Problem::unavailable)?;
    found.map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "unreadable_log", error))
}

fn muscle_since(log: &Log, from: Timestamp) -> Read<Timeline> {
    let mut streams = host_streams(log)?;
    streams.retain(|name| name.id().role() == Role::Muscle);
    Ok(Timeline::open(log, &streams, from, Timestamp::NEVER)?)
}

pub(crate) async fn positions(mut call: Call) -> Answered {
    let Query(whose): Query<Whose> = call.extract().await?;
    let status = call.status();
    let positions = status.positions.iter().filter(|one| whose.has(one.strategy, one.symbol));
    let waiting = status.waiting.iter().filter(|one| whose.has(one.strategy, one.symbol));
    let all =
        Positions { positions: positions.cloned().collect(), waiting: waiting.copied().collect() };
    Ok(Json(all).into_response())
}

pub(crate) async fn trades(mut call: Call) -> Answered {
    let Query(whose): Query<Whose> = call.extract().await?;
    let count = count(whose.count)?;
    let trades = read(&mut call, move |log| {
        let mut history = History::default();
        for record in muscle_since(log, Timestamp::EPOCH)? {
            history.observe(&record?)?;
        }
        let own = history.trades().iter().filter(|one| whose.has(one.strategy, one.symbol));
        let mut latest: Vec<Trade> = own.rev().take(count).copied().collect();
        latest.reverse();
        Ok(latest)
    });
    Ok(Json(Trades { trades: trades.await? }).into_response())
}

pub(crate) async fn bars(mut call: Call) -> Answered {
    let Query(BarsWanted { symbol, timeframe, count: asked }) = call.extract().await?;
    let timeframe =
        timeframe.map_or(Ok(Timeframe::M5), |text| text.parse()).map_err(Problem::malformed)?;
    let (count, now) = (count(asked)?, call.status().clock);
    let server = call.config().rules.server_zone;
    let bars = read(&mut call, move |log| {
        closed_bars(log, symbol, Chart::new(timeframe, count), count, now, server)
    });
    Ok(Json(Bars { symbol, timeframe: timeframe.to_string(), bars: bars.await? }).into_response())
}

fn closed_bars(
    log: &Log,
    symbol: Symbol,
    mut chart: Chart,
    count: usize,
    now: Timestamp,
    server: Zone,
) -> Read<Vec<ClosedBar>> {
    // A share trades for a fifth of the week, on five days of its seven.
    let stretch = if chart.timeframe() == Timeframe::D1 { 2 } else { 6 };
    let from = now - chart.timeframe().span().times(stretch * count as i64) - Span::days(7);
    for record in muscle_since(log, from)? {
        match record?.event {
            Event::BarClosed(closed)
                if (closed.bar.symbol, closed.bar.timeframe) == (symbol, Timeframe::M5) =>
            {
                chart.take(&closed.bar, server);
            }
            Event::Bar(bar) if bar.symbol == symbol && bar.timeframe.is_coarse() => {
                chart.take(&bar, server)
            }
            Event::ChartHistory(one)
                if (one.symbol, one.timeframe) == (symbol, chart.timeframe()) =>
            {
                chart.take_history(&one.bars, server);
            }
            _ => {}
        }
    }
    let closed = chart.closed(chart.settled_by(now));
    let latest = closed.clone().skip(closed.len().saturating_sub(count)).map(|one| one.bar);
    Ok(latest
        .map(|Bar { time, open, high, low, close, volume, .. }| ClosedBar {
            time,
            open,
            high,
            low,
            close,
            volume,
        })
        .collect())
}
