//! How far prices may move before the gap rule has to be worked out again.
//!
//! Working it out takes every position, and perhaps the correlation of every two. But no scenario's
//! outcome moves further than its stakes' amounts do, and a quote changes few of those.

use rickbrain_events::{Money, Place, Timestamp};

use super::scenario::{Scenario, last_reopening};
use super::stake::{Stake, stakes};
use crate::Bridge;
use crate::state::marks::Interest;

/// Far more than rounding each night's swap can take from one stake.
const ROUNDING: Money = Money::new(25, 2);

/// By default there is none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Leeway {
    /// How far above its floor the worst scenario was, less every holding's drift since.
    left: Money,
    /// In the order of the book's holdings.
    measured: Vec<Option<Measured>>,
    last_reopening: Timestamp,
    /// Some break is survived only because not everything is taken to gap at once.
    rests_on_correlations: bool,
}

#[derive(Debug, Clone, Copy)]
struct Measured {
    amounts: Amounts,
    drift: Money,
}

type Amounts = [Money; 6];

/// Open profit counts twice: in equity, and in tomorrow's floor.
fn amounts(stake: &Stake<'_>, swap: Money) -> Amounts {
    [stake.floating, stake.floating, stake.to_stop, stake.by_gap, stake.costs, swap]
}

impl Leeway {
    pub(crate) fn of(bridge: &Bridge, now: Timestamp) -> Self {
        if !super::is_due(bridge, now) {
            return Self::default();
        }
        let stakes = stakes(bridge, now);
        let is_due = |stake: &Stake<'_>| stake.outlook.trims_from() <= now;
        let last_reopening = last_reopening(&stakes, is_due).unwrap_or(now);
        let swaps: Vec<_> = stakes.iter().map(|stake| stake.swap_until(last_reopening)).collect();
        let [left, _] = Scenario::worst_room(&stakes, swaps.iter().copied(), bridge);
        let measured = vec![None; bridge.book.holdings.len()];
        let mut leeway = Self { left, measured, last_reopening, rests_on_correlations: false };
        if !leeway.is_left() {
            leeway.left = Money::MAX;
            for all in Scenario::of_each_break(&stakes, is_due) {
                let mut room = all.above_floor(&stakes, bridge);
                if !room.is_positive() {
                    let groups = all.groups(&stakes, is_due, bridge).into_iter();
                    room = groups.map(|one| one.above_floor(&stakes, bridge)).min().unwrap_or(room);
                    leeway.rests_on_correlations = true;
                }
                leeway.left = leeway.left.min(room);
            }
        }
        for (stake, swap) in stakes.iter().zip(swaps) {
            if let Some((index, _)) = stake.holding {
                let amounts = amounts(stake, swap);
                leeway.measured[index] = Some(Measured { amounts, drift: Money::ZERO });
                leeway.left -= ROUNDING;
            }
        }
        leeway
    }

    /// Whether no scenario can be under its floor.
    #[inline]
    pub(crate) fn is_left(&self) -> bool {
        self.left.is_positive()
    }

    /// After news of the symbol whose interests begin at `place`.
    pub(crate) fn follow(&mut self, bridge: &Bridge, mut place: Place) {
        while let Some(interest) = bridge.marks.interests.next(&mut place)
            && self.is_left()
        {
            let drift = match interest {
                Interest::Entry(_) | Interest::RateOfEntry => None,
                _ => {
                    interest.holding().map_or(Some(Money::ZERO), |index| self.drift(index, bridge))
                }
            };
            self.left = drift.map_or(Money::ZERO, |drift| self.left - drift);
        }
    }

    /// How much further the holding is from where it was measured. None if that cannot be told.
    fn drift(&mut self, index: usize, bridge: &Bridge) -> Option<Money> {
        let (measured, stake) =
            match (self.measured.get_mut(index)?, Stake::of_holding(bridge, index)) {
                (Some(measured), Some(stake)) => (measured, stake),
                (None, None) => return Some(Money::ZERO),
                _ => return None,
            };
        let present = amounts(&stake, stake.swap_until(self.last_reopening)).into_iter();
        let drift = present.zip(measured.amounts).map(|(now, then)| (now - then).abs()).sum();
        Some(drift - std::mem::replace(&mut measured.drift, drift))
    }

    pub(crate) fn after_new_return(self) -> Self {
        if self.rests_on_correlations { Self::default() } else { self }
    }
}
