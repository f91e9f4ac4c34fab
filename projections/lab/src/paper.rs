//! The scorecard of a host that has traded on paper.

use std::fmt;

use rickbrain_audit::History;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::{Event, HaltKind, Money, Record, Role, Span, Timestamp};
use serde::Serialize;

use crate::{Check, PaperLimits, table};

const DAY_MS: f64 = Span::days(1).millis() as f64;
/// The strategy's usual pace on one symbol, for a log too young to show its own.
const USUAL_TRADES_A_DAY: f64 = 4.0 / 30.0;
const TRADES_TO_KNOW_THE_PACE: usize = 10;

/// Takes the records of a muscle's stream.
#[derive(Default)]
pub struct PaperTrading {
    pub history: History,
    heartbeats_lost: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scorecard {
    pub passed: bool,
    pub checks: Vec<Check>,
    /// While there are too few trades: when there should be enough.
    pub enough_trades_by: Option<Timestamp>,
}

impl PaperTrading {
    pub fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let is_loss = matches!(record.event, Event::Suspended(_));
        self.heartbeats_lost += usize::from(is_loss && record.id.stream.role() == Role::Muscle);
        self.history.observe(record)
    }

    pub fn scorecard(&self, limits: &PaperLimits) -> Scorecard {
        let summary = self.history.summary();
        let days = (summary.to - summary.from).millis() as f64 / DAY_MS;
        let missing = (limits.trades_min as usize).saturating_sub(summary.trades);
        let (too_young, too_few) = (days < f64::from(limits.days_min), missing > 0);

        let profits = || self.history.trades().iter().map(|trade| trade.net_profit);
        let profit: Money = profits().sum();
        let best = profits().max().filter(|_| profit.is_positive());
        let best_share = best.map(|best| best.to_f64() / profit.to_f64());
        let losing_share = 1.0 - summary.winners as f64 / summary.trades.max(1) as f64;
        let daily_hits = summary.halts.iter().filter(|halt| halt.kind == HaltKind::Daily).count();
        let allowed = self.history.config.rules.max_overall_drawdown_pct.to_f64();
        let at_least = |limit: u32| format!("at least {limit}");

        let checks = vec![
            Check::new("Days", true, days.floor(), at_least(limits.days_min))
                .too_early_if(too_young),
            Check::new("Trades", true, summary.trades, at_least(limits.trades_min))
                .too_early_if(too_few),
            Check::count_at_most("Daily loss hits", daily_hits, limits.daily_loss_hits_max),
            Check::share_at_most(
                "Drawdown",
                Some(summary.max_drawdown_intraday.abs()),
                allowed * limits.drawdown_share_max,
            ),
            Check::new(
                "False signals",
                losing_share < limits.false_signals_below,
                format!("{:.1}%", if summary.trades == 0 { 0.0 } else { losing_share * 100.0 }),
                format!("under {:.1}%", limits.false_signals_below * 100.0),
            )
            .too_early_if(too_few),
            Check::share_at_most(
                "Best trade, of profit",
                best_share,
                limits.trade_share_of_profit_max,
            )
            .too_early_if(too_few),
            Check::count_at_most(
                "Heartbeats lost",
                self.heartbeats_lost,
                limits.heartbeats_lost_max,
            ),
            Check::at_least("Sharpe ratio", summary.metrics.sharpe, limits.sharpe_min)
                .too_early_if(too_young || too_few),
        ];
        let pace = if summary.trades >= TRADES_TO_KNOW_THE_PACE {
            summary.trades as f64 / days
        } else {
            USUAL_TRADES_A_DAY * self.history.symbols.len().max(1) as f64
        };
        let wait = Span::days((missing as f64 / pace).ceil() as u32);
        Scorecard {
            passed: checks.iter().all(Check::passes),
            checks,
            enough_trades_by: too_few.then(|| (summary.to + wait).min(Timestamp::NEVER)),
        }
    }
}

impl Scorecard {
    pub fn verdict(&self) -> String {
        match self.enough_trades_by {
            Some(date) => {
                format!("Too few trades to judge: expect enough by {}.", date.to_utc().date_naive())
            }
            None if self.passed => "The scorecard is passed.".to_owned(),
            None => "The scorecard is not passed.".to_owned(),
        }
    }
}

impl fmt::Display for Scorecard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\nPaper-trading scorecard\n{}", self.verdict(), table(&self.checks))
    }
}
