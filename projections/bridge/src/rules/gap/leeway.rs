//! How far open profits may move before the gap rule has to be worked out again.
//!
//! Working it out takes every position, and perhaps the correlation of every two. But no scenario's
//! outcome moves further than its stakes' amounts do, and a quote changes few of those.

use rickbrain_events::{Money, Price, Tick, Timestamp};

use super::cover::Cover;
use super::scenario::{Reopening, Scenario};
use super::stake::{coming_stakes, stakes};
use crate::Bridge;
use crate::state::Alongside;
use crate::state::marks::{Interest, Marks};

/// By default there is none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Leeway {
    /// How far above its floor the worst scenario was, less every holding's pad and its drift since.
    left: Money,
    /// In the order of the book's holdings.
    measured: Vec<Option<Measured>>,
    /// Some break is survived only because not everything is taken to gap at once.
    rests_on_correlations: bool,
}

#[derive(Debug, Clone)]
struct Measured {
    floating: Money,
    drift: Money,
    cover: Cover,
}

impl Leeway {
    /// Measures only the holdings that have changed.
    pub(crate) fn renew(&mut self, bridge: &Bridge, now: Timestamp) {
        (self.left, self.rests_on_correlations) = (Money::ZERO, false);
        if !super::is_due(bridge, now) {
            return;
        }
        let coming: Vec<_> = coming_stakes(bridge, now).collect();
        let due = coming.iter().filter(|stake| stake.outlook.trims_from() <= now);
        let reopens = due.filter_map(|stake| Some(stake.outlook.gap?.until));
        let reopens = reopens.fold(bridge.last_reopening.max(now), Timestamp::max);
        self.measure(bridge, reopens);

        let mut reopening = Reopening::of(bridge);
        for Measured { floating, cover, .. } in self.measured.iter().flatten() {
            let (amounts, swap) = cover.amounts(*floating);
            reopening.bear(&amounts, swap, true);
        }
        coming.iter().for_each(|one| reopening.bear(&one.amounts, one.swap_until(reopens), true));
        self.left = reopening.least_room(bridge)[0] - self.pads();
        if !self.is_left() {
            self.measured.clear();
            self.measure(bridge, reopens);
            self.left = self.least_room_of_any_group(bridge, now) - self.pads();
        }
    }

    fn measure(&mut self, bridge: &Bridge, reopens: Timestamp) {
        let mut alongside = Alongside::default();
        for (index, holding) in bridge.book.holdings.iter().enumerate() {
            let is_its = |one: &Option<Measured>| {
                one.as_ref().is_some_and(|one| one.cover.ticket() == holding.ticket)
            };
            self.measured.resize(self.measured.len().max(index + 1), None);
            if let Some(place) = alongside.find(&self.measured, is_its).filter(|&at| at > index) {
                self.measured.swap(index, place);
            }
            let (floating, drift) = (bridge.marks.floating_of(index), Money::ZERO);
            match &mut self.measured[index] {
                Some(one) if one.cover.holds(bridge, index, reopens) => {
                    debug_assert!(one.cover.is_padded_enough(bridge, index));
                    (one.floating, one.drift) = (floating, drift);
                }
                stale => {
                    let cover = Cover::of(bridge, index, reopens);
                    *stale = cover.map(|cover| Measured { floating, drift, cover });
                }
            }
        }
        self.measured.truncate(bridge.book.holdings.len());
    }

    fn pads(&self) -> Money {
        self.measured.iter().flatten().map(|one| one.cover.pad).sum()
    }

    fn least_room_of_any_group(&mut self, bridge: &Bridge, now: Timestamp) -> Money {
        let (stakes, pads, mut least) = (stakes(bridge, now), self.pads(), Money::MAX);
        let is_due = |stake: &super::Stake<'_>| stake.outlook.trims_from() <= now;
        for all in Scenario::of_each_break(&stakes, is_due) {
            let mut room = all.above_floor(&stakes, bridge);
            if room <= pads {
                let groups = all.groups(&stakes, is_due, bridge).into_iter();
                room = groups.map(|one| one.above_floor(&stakes, bridge)).min().unwrap_or(room);
                self.rests_on_correlations = true;
            }
            least = least.min(room);
        }
        least
    }

    /// Whether no scenario can be under its floor.
    #[inline]
    pub(crate) fn is_left(&self) -> bool {
        self.left.is_positive()
    }

    /// After a quote, for one thing that depends on it and has been valued by it.
    #[inline(always)]
    pub(crate) fn follow_quote(&mut self, marks: &Marks, interest: Interest, quote: &Tick) {
        match interest {
            Interest::Holding(index) => self.follow(marks, index, |cover| cover.holds_at(quote)),
            Interest::RateOfHolding(index) => self.follow(marks, index, |_| true),
            Interest::Entry(_) | Interest::RateOfEntry => self.left = Money::ZERO,
            Interest::Waiting(_) | Interest::Pending | Interest::Later => {}
        }
    }

    /// After a bar, for one thing that depends on its symbol.
    #[inline(always)]
    pub(crate) fn follow_bar(&mut self, marks: &Marks, interest: Interest, daily_atr: Price) {
        match interest {
            Interest::Holding(index) => self.follow(marks, index, |one| one.holds_for(daily_atr)),
            Interest::Entry(_) => self.left = Money::ZERO,
            _ => {}
        }
    }

    #[inline(always)]
    fn follow(&mut self, marks: &Marks, index: usize, holds: impl Fn(&Cover) -> bool) {
        let rates = marks.rates_of(index);
        match self.measured.get_mut(index) {
            _ if !self.left.is_positive() => {}
            Some(Some(one)) if holds(&one.cover) && one.cover.holds_by(rates) => {
                // Open profit counts in equity, in the way to the stop, and in tomorrow's floor.
                let moved = (marks.floating_of(index) - one.floating).abs();
                let drift = moved + moved + moved;
                self.left -= drift - std::mem::replace(&mut one.drift, drift);
            }
            Some(None) if rates.is_none() => {}
            _ => self.left = Money::ZERO,
        }
    }

    /// What every test run holds it to.
    pub(crate) fn is_padded_enough(&self, bridge: &Bridge) -> bool {
        let mut all = self.measured.iter().enumerate().filter(|_| self.is_left());
        all.all(|(at, one)| one.as_ref().is_none_or(|one| one.cover.is_padded_enough(bridge, at)))
    }

    pub(crate) fn follow_new_return(&mut self) {
        if self.rests_on_correlations {
            self.left = Money::ZERO;
        }
    }
}
