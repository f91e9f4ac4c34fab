//! Asks the learned allocator, if there is one, what share of the plain size to take.

use rickbrain_events::{
    Allocated, Digest, Money, RiskApproved, Signal, Situation, SizeLimit, Timestamp,
};

use crate::Bridge;
use crate::state::instruments::Terms;

/// The smallest lot, taken on purpose, is left alone: without it Kelly's record could never
/// recover, and a missing trading day never be made.
pub(super) fn may_lower(plain: &RiskApproved) -> bool {
    !matches!(plain.limited_by, SizeLimit::NoEdge | SizeLimit::TargetMet)
}

/// None without a model, and where the entry cannot be sized at all.
pub(super) fn allocate(
    bridge: &Bridge,
    signal: &Signal,
    terms: &Terms<'_>,
    now: Timestamp,
) -> Option<Allocated> {
    let (policy, symbol) = (bridge.config.thresholds.trained.allocator()?, signal.symbol);
    let situation = situation(bridge, signal, terms)?;
    let multiplier = match bridge.exploration {
        Some(seed) => policy.sample(&situation, Digest::of_value(&(seed, symbol, now)).fraction()),
        None => policy.multiplier(&situation),
    };
    Some(Allocated { symbol, situation, multiplier })
}

fn situation(bridge: &Bridge, signal: &Signal, terms: &Terms<'_>) -> Option<Situation> {
    let (symbol, guard) = (signal.symbol, &bridge.guard);
    let equity = Some(guard.equity).filter(|equity| equity.is_positive())?;
    let share = |money: Money| money.to_f64() / equity.to_f64();
    let held = bridge.book.open_holdings().map(|open| open.symbol);
    let coming = bridge.trades.entries.iter().map(|entry| entry.approved.symbol);
    let others = held.chain(coming).filter(|&other| other != symbol);
    let correlations = others.filter_map(|other| bridge.instruments.correlation(symbol, other));
    Some(Situation {
        confidence: signal.confidence,
        regime: signal.regime,
        entropy: signal.entropy,
        volatility: bridge.instruments.get(symbol)?.atr_h1()?.to_f64() / terms.quote.ask.to_f64(),
        open_risk: share(bridge.open_risk().ok()?),
        correlation: correlations.reduce(f64::max),
        to_daily_floor: share(equity - guard.daily.floor),
        to_overall_floor: share(equity - guard.overall.floor),
    })
}
