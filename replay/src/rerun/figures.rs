//! How a run fared from some moment on, for setting it beside another.

use rickbrain_audit::{Summary, Trade};
use rickbrain_events::{Money, Timestamp};
use serde::Serialize;

use crate::RunOutcome;

#[derive(Serialize)]
pub struct Figures<'a> {
    pub final_equity: Money,
    pub closed_profit: Money,
    pub costs: Money,
    pub worst_drawdown: f64,
    pub halts: usize,
    pub breaches: usize,
    pub open_positions: usize,
    pub decisions_hash: String,
    pub trades: Vec<&'a Trade>,
}

impl<'a> Figures<'a> {
    pub fn of(run: &'a RunOutcome, since: Timestamp) -> Self {
        let Summary { halts, breaches, decisions_hash, .. } = run.history.summary();
        let trades: Vec<_> =
            run.history.trades().iter().filter(|one| one.closed_at >= since).collect();
        let drawdowns = run.history.drawdowns().filter(|&(time, _)| time >= since);
        Self {
            final_equity: run.equity,
            closed_profit: trades.iter().map(|trade| trade.net_profit).sum(),
            costs: trades.iter().map(|trade| trade.costs.total()).sum(),
            worst_drawdown: drawdowns.map(|(_, depth)| depth).fold(0.0, f64::min),
            halts: halts.iter().filter(|halt| halt.at >= since).count(),
            breaches: breaches.iter().filter(|breach| breach.at >= since).count(),
            open_positions: run.open.len(),
            decisions_hash,
            trades,
        }
    }
}
