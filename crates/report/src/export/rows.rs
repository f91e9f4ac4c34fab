//! The columns of each table.

use rickbrain_audit::{Trade, describe};
use rickbrain_events::{Bar, BarClosed, ConfigHash, Factor, Record, Tick};

use crate::export::table::Cell::{self, Exact, ExactIfKnown, Flag, Integer, Json, Text, Time};

type Row<const CELLS: usize> = [(&'static str, Cell); CELLS];

pub(crate) fn tick(tick: &Tick) -> Row<3> {
    [("time", Time(tick.time)), ("bid", Exact(tick.bid.raw())), ("ask", Exact(tick.ask.raw()))]
}

pub(crate) fn bar(bar: &Bar) -> Row<7> {
    [
        ("time", Time(bar.time)),
        ("open", Exact(bar.open.raw())),
        ("high", Exact(bar.high.raw())),
        ("low", Exact(bar.low.raw())),
        ("close", Exact(bar.close.raw())),
        ("volume", Exact(bar.volume.raw())),
        // A column named `spread` would be taken for points.
        ("spread_price", Exact(bar.spread.raw())),
    ]
}

pub(crate) fn metadata(record: &Record, closed: &BarClosed, config_hash: ConfigHash) -> Row<7> {
    [
        ("time", Time(closed.bar.time)),
        ("recorded_at", Time(record.at)),
        ("quality", Text(closed.quality.to_string())),
        ("backfill", Flag(closed.backfill)),
        ("vwap", Exact(closed.vwap.raw())),
        ("config_hash", Text(config_hash.to_string())),
        ("trace_id", Text(record.trace.to_string())),
    ]
}

pub(crate) fn decision(record: &Record) -> Row<9> {
    let event = &record.event;
    let data = serde_json::to_value(event).unwrap_or_default()["data"].to_string();
    [
        ("at", Time(record.at)),
        ("stream", Text(record.id.stream.to_string())),
        ("seq", Integer(record.id.seq)),
        ("type", Text(event.name().to_owned())),
        ("symbol", Text(event.symbol().map(|symbol| symbol.to_string()).unwrap_or_default())),
        ("trace_id", Text(record.trace.to_string())),
        ("cause", Text(record.cause.map(|cause| cause.to_string()).unwrap_or_default())),
        ("text", Text(describe(event))),
        ("data", Json(data)),
    ]
}

pub(crate) fn trade(trade: &Trade) -> Row<21> {
    let in_r = |value: Option<f64>| ExactIfKnown(value.map(|value| Factor::from_f64(value).raw()));
    [
        ("symbol", Text(trade.symbol.to_string())),
        ("opened_at", Time(trade.opened_at)),
        ("closed_at", Time(trade.closed_at)),
        ("volume", Exact(trade.volume.raw())),
        ("entry_price", Exact(trade.entry_price.raw())),
        ("initial_stop", Exact(trade.initial_stop.raw())),
        ("exit_price", Exact(trade.exit_price.raw())),
        ("net_profit", Exact(trade.net_profit.raw())),
        ("exit_reason", Text(<&str>::from(trade.exit_reason).to_owned())),
        ("trace_id", Text(trade.trace_id.to_string())),
        ("position", Integer(trade.position.0)),
        ("commission", Exact(trade.costs.commission.raw())),
        ("swap", Exact(trade.costs.swap.raw())),
        (
            "spread_and_slippage",
            ExactIfKnown(trade.costs.spread_and_slippage.map(|cost| cost.raw())),
        ),
        ("strategy", Text(trade.strategy.to_string())),
        ("side", Text(trade.side.to_string())),
        ("r_multiple", in_r(trade.r_multiple)),
        ("mae_r", in_r(trade.mae_r)),
        ("mfe_r", in_r(trade.mfe_r)),
        ("target", ExactIfKnown(trade.target.map(|target| target.raw()))),
        ("tag", Text(trade.tag.map(|tag| tag.to_string()).unwrap_or_default())),
    ]
}
