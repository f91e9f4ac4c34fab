//! How far the worst scenario is above its floor at least, kept up at a cost that does not grow with
//! what else the account holds. While any is left, the gap rule need not be worked out.
//!
//! A scenario leaves what every stop would, less its group's excesses. A quote moves the first sum
//! by a known amount, and one excess.

use rickbrain_config::{DailyAnchor, Period};
use rickbrain_events::{Money, Price, Side, Symbol, Tick, Timestamp};

use super::cover::{Cover, Slack};
use super::reopening::Reopening;
use super::stake::{Amounts, coming_stakes};
use crate::Bridge;
use crate::state::Alongside;
use crate::state::marks::Marks;
use crate::state::outlook::Outlook;

/// By default there is none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Leeway {
    left: Money,
    /// That of the worst scenario as this was renewed, with what the stops' sum has gained since.
    room: Money,
    /// Of each group's excesses since, and the most that any has had.
    growths: Vec<Money>,
    most_growth: Money,
    /// Open profit since, where tomorrow's floor follows that.
    gain: Option<Money>,
    /// In the order of the book's holdings.
    measured: Vec<Option<Measured>>,
    last_reopening: Timestamp,
    slack: Slack,
    /// Some break is survived only because not everything is taken to gap at once.
    rests_on_groups: bool,
    /// No correlation has changed since they were found.
    are_groups_current: bool,
}

#[derive(Debug, Clone)]
struct Measured {
    floating: Money,
    /// What it would cost at its stop.
    toll: Money,
    first_excess: Money,
    growth: Money,
    group: Option<usize>,
    cover: Cover,
}

/// A holding or an entry that some break may gap.
struct Member {
    symbol: Symbol,
    side: Side,
    /// None where an entry on its way may give its symbol another.
    pause: Option<Period>,
    excess: Money,
    holding: Option<usize>,
    group: Option<usize>,
}

impl Measured {
    fn new(cover: Cover) -> Self {
        let (floating, toll, first_excess, growth) = Default::default();
        Self { floating, toll, first_excess, growth, group: None, cover }
    }
}

impl Leeway {
    /// Whether no scenario can be under its floor.
    #[inline]
    pub(crate) fn is_left(&self) -> bool {
        self.left.is_positive()
    }

    pub(crate) fn left(&self) -> Money {
        self.left
    }

    pub(crate) fn renew(&mut self, bridge: &Bridge, now: Timestamp) {
        self.left = Money::ZERO;
        if !super::is_due(bridge, now) {
            // Bars are not followed meanwhile.
            self.are_groups_current = false;
            return;
        }
        // Close to a floor, only exact figures leave any.
        for slack in [Slack::USUAL, Slack::default()] {
            if std::mem::replace(&mut self.slack, slack) != slack {
                self.measured.clear();
            }
            self.room = self.least_room(bridge, now);
            if self.room.is_positive() {
                break;
            }
        }
        let counts = bridge.config.rules.daily_loss_anchor == DailyAnchor::HigherOfBalanceAndEquity;
        (self.left, self.gain) = (self.room, counts.then_some(Money::ZERO));
        self.most_growth = Money::ZERO;
        self.growths.fill(Money::ZERO);
    }

    fn least_room(&mut self, bridge: &Bridge, now: Timestamp) -> Money {
        let coming: Vec<_> = coming_stakes(bridge, now).collect();
        let near = |outlook: &Outlook| outlook.gap.filter(|_| outlook.trims_from() <= now);
        let ends = coming.iter().filter_map(|stake| Some(near(&stake.outlook)?.until));
        self.last_reopening = ends.fold(bridge.last_reopening, Timestamp::max);
        self.measure(bridge);

        let (mut at_stops, mut excesses) = (Reopening::of(bridge), Money::ZERO);
        let mut add = |amounts: &Amounts, swap| {
            let (toll, excess) =
                (Reopening::toll(amounts, swap, false), Reopening::excess(amounts, swap));
            (at_stops, excesses) = (at_stops + toll, excesses + excess);
            (toll.equity, excess)
        };
        for (index, one) in self.measured.iter_mut().enumerate() {
            let Some(one) = one else { continue };
            (one.floating, one.growth) = (bridge.marks.floating_of(index), Money::ZERO);
            (one.toll, one.first_excess) = add(&one.cover.amounts(one.floating), one.cover.swap);
        }
        let entries = coming.iter().map(|stake| {
            let (_, excess) = add(&stake.amounts, stake.swap_until(self.last_reopening));
            let (symbol, side) = (stake.symbol(), stake.side);
            Member { symbol, side, pause: None, excess, holding: None, group: None }
        });
        let entries: Vec<_> = entries.collect();
        let all_at_once = at_stops.least_room(bridge)[0] - excesses;
        self.rests_on_groups = !all_at_once.is_positive();
        if !self.rests_on_groups {
            self.growths.resize(1, Money::ZERO);
            return all_at_once;
        }

        let held = self.measured.iter().flatten().map(|one| &one.cover.outlook);
        let mut pauses: Vec<_> =
            held.chain(coming.iter().map(|stake| &stake.outlook)).filter_map(near).collect();
        pauses.sort_unstable();
        pauses.dedup();
        let members = self.members(&pauses, entries, bridge);
        let room_in = |pause: &Period| {
            self.growths.fill(Money::ZERO);
            for one in members.iter().filter(|one| one.pause.is_none_or(|own| own.overlaps(*pause)))
            {
                self.growths[one.group.unwrap_or(0)] += one.excess;
            }
            let excess = self.growths.iter().copied().max().unwrap_or_default();
            at_stops.equity - excess - at_stops.limit(pause.until, bridge).floor
        };
        pauses.iter().map(room_in).min().unwrap_or(Money::ZERO)
    }

    /// Only the holdings that have changed.
    fn measure(&mut self, bridge: &Bridge) {
        let (mut alongside, reopens) = (Alongside::default(), self.last_reopening);
        for (index, holding) in bridge.book.holdings.iter().enumerate() {
            let is_its = |one: &Option<Measured>| {
                let position = (holding.ticket, holding.symbol, holding.side);
                one.as_ref().is_some_and(|one| one.cover.position() == position)
            };
            self.measured.resize(self.measured.len().max(index + 1), None);
            match alongside.find(&self.measured, is_its).filter(|&place| place >= index) {
                Some(place) if place > index => self.measured.swap(index, place),
                Some(_) => {}
                None => self.measured[index] = None,
            }
            let slot = &mut self.measured[index];
            if !slot.as_ref().is_some_and(|one| one.cover.holds(bridge, index, reopens)) {
                let group = slot.as_ref().and_then(|one| one.group);
                let cover = Cover::of(bridge, index, reopens, self.slack);
                *slot = cover.map(|cover| Measured { group, ..Measured::new(cover) });
            }
        }
        self.measured.truncate(bridge.book.holdings.len());
    }

    /// Each with its group. Those of all these breaks are found together, which only makes them larger.
    fn members(&mut self, pauses: &[Period], mut all: Vec<Member>, bridge: &Bridge) -> Vec<Member> {
        let entry_count = all.len();
        for (index, one) in self.measured.iter_mut().enumerate() {
            let Some(Measured { first_excess, group, cover, .. }) = one else { continue };
            let ((_, symbol, side), excess) = (cover.position(), *first_excess);
            let is_entered = all[..entry_count].iter().any(|entry| entry.symbol == symbol);
            let pause = cover.outlook.gap.filter(|_| !is_entered);
            // One that is left out forgets its group, since the others may be regrouped without it.
            let (holding, group) = (Some(index), group.take());
            if is_entered || pause.is_some_and(|own| pauses.iter().any(|one| one.overlaps(own))) {
                all.push(Member { symbol, side, pause, excess, holding, group });
            }
        }
        if !self.are_groups_current || all.iter().any(|one| one.group.is_none()) {
            find_groups(&mut all, bridge);
            self.are_groups_current = true;
        }
        for &Member { holding, group, .. } in &all {
            if let Some(one) = holding.and_then(|index| self.measured[index].as_mut()) {
                one.group = group;
            }
        }
        let last_group = all.iter().filter_map(|one| one.group).max().unwrap_or(0);
        self.growths.resize(last_group + 1, Money::ZERO);
        all
    }

    /// After the holding at this index has been valued anew. False if it needs [`Self::cover_anew`].
    #[inline(always)]
    pub(crate) fn follow(&mut self, marks: &Marks, index: usize, news: News<'_>) -> bool {
        let holds = |cover: &Cover| match news {
            News::Quote(quote) => cover.holds_at(quote),
            News::DailyAtr(atr) => cover.holds_for(atr),
            News::Worth => true,
        };
        match (self.measured.get(index), marks.rates_of(index)) {
            _ if !self.is_left() => {}
            (Some(Some(one)), rates) if holds(&one.cover) && one.cover.holds_by(rates) => {
                self.take_floating(index, marks.floating_of(index));
            }
            (Some(Some(_)), _) => return false,
            (Some(None), None) => {}
            _ => self.spend(),
        }
        true
    }

    pub(crate) fn cover_anew(&mut self, bridge: &Bridge, index: usize) {
        let cover = Cover::of(bridge, index, self.last_reopening, self.slack);
        let Some((one, cover)) = self.measured[index].as_mut().zip(cover) else {
            return self.spend();
        };
        one.cover = cover;
        self.take_floating(index, bridge.marks.floating_of(index));
    }

    #[inline(always)]
    fn take_floating(&mut self, index: usize, floating: Money) {
        let Some(one) = &mut self.measured[index] else { return };
        let (amounts, swap) = (one.cover.amounts(floating), one.cover.swap);
        let gained = floating - std::mem::replace(&mut one.floating, floating);
        let toll = Reopening::toll(&amounts, swap, false).equity;
        self.room += gained + toll - std::mem::replace(&mut one.toll, toll);
        match &mut self.gain {
            // What is being closed goes into the balance, which every floor may follow.
            _ if amounts.kept < amounts.volume => self.room -= gained.max(Money::ZERO),
            Some(gain) => *gain += gained,
            None => {}
        }
        let group = if self.rests_on_groups { one.group } else { Some(0) };
        if let Some(growths) = group.map(|group| &mut self.growths[group]) {
            let growth = (Reopening::excess(&amounts, swap) - one.first_excess).max(Money::ZERO);
            *growths += growth - std::mem::replace(&mut one.growth, growth);
            self.most_growth = self.most_growth.max(*growths);
        }
        self.left = self.room - self.most_growth - self.gain.unwrap_or_default().max(Money::ZERO);
    }

    /// Something has changed that only a renewal can take in.
    #[inline]
    pub(crate) fn spend(&mut self) {
        self.left = Money::ZERO;
    }

    pub(crate) fn follow_new_return(&mut self) {
        self.are_groups_current = false;
        if self.rests_on_groups {
            self.spend();
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum News<'a> {
    Quote(&'a Tick),
    DailyAtr(Price),
    /// Its open profit or its rates, which any other news may bring too.
    Worth,
}

/// Numbers each by one of its members.
fn find_groups(all: &mut [Member], bridge: &Bridge) {
    for next in 0..all.len() {
        let Member { symbol, side, .. } = all[next];
        all[next].group = Some(next);
        for earlier in 0..next {
            let Member { symbol: other, side: its_side, group, .. } = all[earlier];
            let link =
                || bridge.instruments.link((symbol, side), (other, its_side), &bridge.config);
            if group != Some(next) && (symbol == other || link().is_some()) {
                let joining = all[..next].iter_mut().filter(|one| one.group == group);
                joining.for_each(|one| one.group = Some(next));
            }
        }
    }
}
