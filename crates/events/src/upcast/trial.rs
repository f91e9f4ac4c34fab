//! Format 1 kept a trial's equity by the day, and not its extremes. Its entries were all long.

use serde::Deserialize;

use crate::*;

#[derive(Deserialize)]
pub(super) struct TrialFinishedV1 {
    trial: Digest,
    config_hash: ConfigHash,
    is_candidate: bool,
    symbols: Vec<Symbol>,
    outcome: TrialOutcomeV1,
}

#[derive(Deserialize)]
struct TrialOutcomeV1 {
    from: Timestamp,
    to: Timestamp,
    equity: Vec<(Timestamp, Money)>,
    final_balance: Money,
    max_drawdown: f64,
    trades: u32,
    winners: u32,
    spells: Vec<SpellV1>,
    halts: Vec<(Timestamp, HaltKind)>,
    breaches: u32,
    passed_at: Option<Timestamp>,
    features: Vec<FeatureDays>,
    decisions_hash: String,
}

#[derive(Deserialize)]
struct SpellV1 {
    symbol: Symbol,
    from: Timestamp,
    until: Timestamp,
    confidence: f64,
}

impl From<SpellV1> for Spell {
    fn from(SpellV1 { symbol, from, until, confidence }: SpellV1) -> Self {
        Self { symbol, from, until, confidence, side: Side::Long, stop_share: None }
    }
}

impl From<TrialFinishedV1> for TrialFinished {
    fn from(old: TrialFinishedV1) -> Self {
        let TrialFinishedV1 { trial, config_hash, is_candidate, symbols, outcome: old } = old;
        let outcome = TrialOutcome {
            from: old.from,
            to: old.to,
            equity: old.equity,
            final_balance: old.final_balance,
            max_drawdown: old.max_drawdown,
            trades: old.trades,
            winners: old.winners,
            spells: old.spells.into_iter().map(Spell::from).collect(),
            halts: old.halts,
            breaches: old.breaches,
            passed_at: old.passed_at,
            features: old.features,
            decisions_hash: old.decisions_hash,
            extremes: None,
            days: Vec::new(),
        };
        Self { trial, config_hash, is_candidate, symbols, outcome }
    }
}
