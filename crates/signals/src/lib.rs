//! What a signal of 0 or 1 comes to: its risk, its stop and its exits.
//!
//! A signal says nothing but "long" or "flat", so this policy says the rest. The muscle applies it,
//! and so goes on trailing while the sender is away. Nothing here concerns an instruction.

use rickbrain_config::{Config, Exits, Sizing, Valuation};
use rickbrain_events::{
    ExitReason, Factor, Lots, Money, Phase, PositionOpened, Price, Refusal, Side, Signal, Tick,
};
use rickbrain_indicators::ramp;

#[derive(Debug, Clone, Copy)]
pub struct Atrs {
    pub h1: Price,
    pub h4: Price,
}

/// A long position as it stands.
#[derive(Debug, Clone, Copy)]
pub struct Held {
    pub volume: Lots,
    pub open_price: Price,
    /// The swap that reopenings have put into its price.
    pub reopening_cost: Price,
    pub swap: Money,
}

/// What to do at the first target.
#[derive(Debug, Clone, Copy)]
pub struct Relief {
    pub keep: Option<Lots>,
    pub stop: Option<Price>,
    pub reason: ExitReason,
}

pub fn check_entropy(signal: &Signal, config: &Config) -> Result<(), Refusal> {
    let limit = config.thresholds.entropy.entropy_min_fold;
    let too_low = signal.entropy.filter(|&value| value <= limit);
    too_low.map_or(Ok(()), |value| Err(Refusal::LowEntropy { value, limit }))
}

/// The share of equity to risk. `kelly` is the fraction that past trades give, once there are enough.
pub fn risk_fraction(signal: &Signal, kelly: Option<f64>, config: &Config) -> Factor {
    let (rules, most) = (&config.rules, config.risk_per_trade(signal.strategy));
    // Volatility then sets the size, and this only caps it.
    if rules.target_volatility_pct.is_some() {
        return most;
    }
    if let Some(kelly) = kelly.filter(|_| rules.sizing == Sizing::Kelly) {
        return (Factor::from_f64(kelly) * rules.kelly_fraction).clamp(Factor::ZERO, most);
    }
    let least = config.thresholds.panel(signal.symbol, Phase::Validation).entry_confidence_min;
    let conviction = Factor::from_f64(ramp(signal.confidence, least, 1.0));
    let base = rules.least_confidence_size;
    most * (base + (Factor::ONE - base) * conviction)
}

/// None in a market so still that the stop would lie inside the spread.
pub fn initial_stop(
    exits: &Exits,
    atrs: Atrs,
    side: Side,
    quote: &Tick,
    tick: Price,
) -> Option<Price> {
    let price = side.entry_price(quote);
    let by_atr = (atrs.h1 * exits.stop_atr_h1).max(atrs.h4 * exits.stop_atr_h4);
    let distance = exits.stop_pct.map_or(by_atr, |share| price * share);
    let stop = side.round_back(price - side.signed(distance), tick);
    side.is_beyond(side.exit_price(quote), stop).then_some(stop)
}

/// R is the mean fill less the initial stop. None where nothing would happen there.
#[inline]
pub fn first_target(exits: &Exits, opened: &PositionOpened) -> Option<Price> {
    let r = opened.entry_price - opened.initial_stop;
    (exits.partial_close || exits.break_even || exits.trailing)
        .then(|| opened.entry_price + r * exits.partial_close_at_r)
}

pub fn at_first_target(exits: &Exits, held: Held, valuation: Valuation<'_>) -> Relief {
    let (spec, volume) = (valuation.spec, held.volume);
    let part = (volume * exits.partial_close_fraction).floor_to(spec.volume_step);
    let both_tradable = part.min(volume - part) >= spec.volume_min;
    Relief {
        keep: (exits.partial_close && both_tradable).then_some(volume - part),
        stop: exits.break_even.then(|| break_even(held, valuation)),
        reason: if exits.break_even { ExitReason::BreakEven } else { ExitReason::PartialClose },
    }
}

/// The price at which closing pays for both commissions and the swap so far.
fn break_even(held: Held, valuation: Valuation<'_>) -> Price {
    let at_entry_price = valuation.commission(held.open_price, held.volume) * Factor::new(2, 0);
    let costs = valuation.distance(at_entry_price - held.swap, held.volume);
    // The closing commission grows with the price that covers it.
    let rise = costs.max(Price::ZERO).over(Factor::ONE - valuation.spec.commission_pct);
    (held.open_price + held.reopening_cost + rise).ceil_to(valuation.spec.tick_size())
}

pub fn tight_stop(exits: &Exits, atr_h1: Price, bid: Price, tick: Price) -> Price {
    (bid - atr_h1 * exits.tight_trail_atr_h1).floor_to(tick)
}

/// How a position is trailed, and the stop that it has.
#[derive(Debug, Clone, Copy)]
pub struct Trailed {
    pub stop: Price,
    pub is_tight: bool,
    pub is_past_first_target: bool,
}

/// The stop after an M5 bar's close, if it has risen by enough to be worth an order.
pub fn trail(
    exits: &Exits,
    atrs: Atrs,
    trailed: Trailed,
    close: Price,
    tick: Price,
) -> Option<(Price, ExitReason)> {
    let distances = [
        trailed.is_tight.then(|| (atrs.h1 * exits.tight_trail_atr_h1, ExitReason::TightStop)),
        (exits.trailing && trailed.is_past_first_target)
            .then(|| (atrs.h4 * exits.trail_atr_h4, ExitReason::TrailingStop)),
    ];
    let (distance, reason) = distances.into_iter().flatten().min()?;
    let stop = (close - distance).floor_to(tick);
    let rise = stop - trailed.stop;
    (rise.is_positive() && rise >= atrs.h1 * exits.trail_step_atr_h1).then_some((stop, reason))
}
