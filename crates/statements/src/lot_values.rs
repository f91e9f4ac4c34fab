//! What a lot is worth, as the statement's own profits show. That holds for any broker's contract
//! size and any account's currency.

use std::collections::BTreeMap;

use rickbrain_events::{Factor, Money, Symbol, Timestamp};

/// Profits are rounded to the cent, so this much gives a value to a part in a thousand.
const PRECISE: Money = Money::new(10, 0);
/// With no more than this in all, a symbol's profits say nothing.
const LEAST: Money = Money::new(50, 2);
pub(crate) const HALF_CENT: Money = Money::new(5, 3);
/// An exchange rate moves, so two prices give a booked profit only this nearly.
const SLACK: Factor = Factor::new(1, 2);

/// Whether a profit that was worked out from prices is the one that was booked.
pub(crate) fn explains(reckoned: Money, booked: Money) -> bool {
    (reckoned - booked).abs() <= booked.abs() * SLACK + HALF_CENT + HALF_CENT
}

/// Closed trades: what they booked, and what they would have if a lot gained one as price rose by one.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sample {
    pub(crate) profit: Money,
    pub(crate) moved: Money,
    /// How far rounding may have put the profit off.
    pub(crate) blur: Money,
}

#[derive(Default)]
pub(crate) struct LotValues(BTreeMap<Symbol, Vec<(Timestamp, Factor)>>);

impl Sample {
    fn value(self) -> Factor {
        let value = self.profit.ratio(self.moved);
        // A contract size is a round number, which the rounding of cents would blur.
        let step = 10_i64.pow(value.raw().checked_ilog10().unwrap_or(0).saturating_sub(1));
        let round = (value + Factor::from_raw(step / 2)).floor_to(Factor::from_raw(step));
        if (self.moved * round - self.profit).abs() <= self.blur { round } else { value }
    }
}

impl LotValues {
    /// Each sample has the time at which it ended.
    pub(crate) fn of(mut samples: Vec<(Symbol, Timestamp, Sample)>) -> Self {
        samples.retain(|(.., one)| one.profit.ratio(one.moved).is_positive());
        samples.sort_by_key(|&(symbol, time, _)| (symbol, time));
        let mut known = BTreeMap::new();
        for own in samples.chunk_by(|one, other| one.0 == other.0) {
            let (mut values, mut pool) = (Vec::new(), Sample::default());
            for &(_, time, one) in own {
                pool.profit += one.profit.abs();
                pool.moved += one.moved.abs();
                pool.blur += one.blur;
                if pool.profit >= PRECISE {
                    values.push((time, std::mem::take(&mut pool).value()));
                }
            }
            if values.is_empty() && pool.profit > LEAST {
                values.push((Timestamp::NEVER, pool.value()));
            }
            known.extend(own.first().map(|first| (first.0, values)));
        }
        Self(known)
    }

    /// For a trade that closes at this time.
    pub(crate) fn at(&self, symbol: Symbol, time: Timestamp) -> Option<Factor> {
        let values = self.0.get(&symbol)?;
        let next = values.get(values.partition_point(|&(until, _)| until < time));
        next.or(values.last()).map(|&(_, value)| value)
    }
}
