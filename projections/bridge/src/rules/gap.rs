//! The gap rule: whatever is held over a break must survive a gap against it.
//!
//! Each correlated group is gapped in turn, with every other position at its stop. Equity must then
//! stay above the floors of the reopening. What does not is trimmed until it stays above the kill
//! levels too, so that the next small fall in price does not call for another order.

mod cover;
mod leeway;
mod reopening;
mod scenario;
mod stake;

use rickbrain_events::{Alert, Event, ExitReason, Lots, Money, Price, Side, Timestamp};

pub(crate) use self::leeway::{Leeway, News};
use self::reopening::Reopening;
use self::scenario::{Break, Scenario};
use self::stake::{Stake, stakes};
use super::{Ruling, exits};
use crate::Bridge;
use crate::state::instruments::Terms;

/// An entry, but for its size.
#[derive(Clone, Copy)]
pub(super) struct Planned {
    pub(super) side: Side,
    pub(super) stop: Price,
    pub(super) is_instructed: bool,
}

#[inline]
pub(crate) fn is_due(bridge: &Bridge, now: Timestamp) -> bool {
    let is_near = bridge.trims_from.is_some_and(|from| from <= now);
    is_near && bridge.book.is_reconciled() && bridge.guard.is_current(now)
}

/// The first answer to a stake whose group would breach a floor.
fn answer_a_breach(
    bridge: &Bridge,
    now: Timestamp,
    answer: impl Fn(&Stake<'_>, &Scenario<'_>, &[Stake<'_>]) -> Option<Ruling>,
) -> Option<Ruling> {
    let stakes = is_due(bridge, now).then(|| stakes(bridge, now))?;
    let is_near = |stake: &Stake<'_>| stake.outlook.trims_from() <= now;
    let breaks: Vec<_> = Break::each(&stakes, is_near, bridge).collect();
    let in_doubt = breaks.iter().filter(|one| one.all_at_once().breaches([]));
    let groups = in_doubt.flat_map(|one| one.groups(is_near));
    let breaching: Vec<_> = groups.filter(|group| group.breaches([])).collect();
    stakes.iter().filter(|stake| is_near(stake)).find_map(|stake| {
        answer(stake, breaching.iter().find(|group| group.is_that_of(stake))?, &stakes)
    })
}

/// Above its floor, in the worst scenario. Every test run holds the leeway to this.
pub(crate) fn least_room(bridge: &Bridge, now: Timestamp) -> Money {
    let stakes = stakes(bridge, now);
    let is_near = |stake: &Stake<'_>| stake.outlook.trims_from() <= now;
    let breaks: Vec<_> = Break::each(&stakes, is_near, bridge).collect();
    let outcomes = breaks.iter().flat_map(|one| one.groups(is_near)).map(|one| one.outcome([]));
    outcomes.map(|(equity, limit)| equity - limit.floor).min().unwrap_or(Money::MAX)
}

pub(super) fn trim(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    if bridge.leeway.is_left() {
        return None;
    }
    answer_a_breach(bridge, now, |_, scenario, stakes| trim_for(scenario, stakes, bridge, now))
}

fn trim_for(
    scenario: &Scenario<'_>,
    stakes: &[Stake<'_>],
    bridge: &Bridge,
    now: Timestamp,
) -> Option<Ruling> {
    let can_trim = |stake: &Stake<'_>| {
        stake.trade.is_some()
            && stake.amounts.kept.is_positive()
            && !bridge.breaks(stake.symbol(), now).are_on(now, &bridge.config)
    };
    let ours: Vec<_> = (0..stakes.len()).filter(|&index| can_trim(&stakes[index])).collect();
    // A position outside the group is given up only if that can mend matters.
    let can_mend = !scenario.breaches(ours.iter().map(|&index| (index, Lots::ZERO)));
    let gains = ours.iter().map(|&index| {
        let [without, with] =
            [Lots::ZERO, stakes[index].amounts.kept].map(|kept| scenario.room(index, kept));
        (scenario.gaps(&stakes[index]), without - with, index)
    });
    let (.., index) = gains
        .filter(|&(is_gapped, gain, _)| gain.is_positive() && (is_gapped || can_mend))
        .max()?;

    let (stake, least) = (&stakes[index], stakes[index].terms.volume_min);
    let keep = scenario.most_that_fits(index).min(stake.amounts.kept - least);
    let keep = if keep < least { Lots::ZERO } else { keep };
    stake
        .trade
        .map(|trade| exits::planned(trade, Some(keep), trade.stop, ExitReason::GapRule).into())
}

/// Trimming comes first, so what is left is beyond us. It is told while there is time to act.
pub(super) fn warn(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    if bridge.leeway.is_left() {
        return None;
    }
    answer_a_breach(bridge, now, |stake, scenario, _| {
        let (equity, limit) = scenario.outcome([]);
        let (symbol, equity, floor) = (stake.symbol(), equity.to_cents(), limit.floor);
        let alert = Alert::GapRisk { symbol, equity, floor };
        let is_news = now < scenario.pause().from && bridge.alerts.is_fresh(&alert, now);
        is_news.then(|| Event::Alert(alert).into())
    })
}

/// How much of `volume` an entry may have, if a break is near.
pub(super) fn most_to_open(
    bridge: &Bridge,
    terms: &Terms<'_>,
    planned: Planned,
    volume: Lots,
    now: Timestamp,
) -> Option<Lots> {
    let whole = Some(volume.floor_to(terms.volume_step)).filter(|whole| whole.is_positive())?;
    let mut stakes = stakes(bridge, now);
    stakes.push(Stake::of_entry(bridge, *terms, planned, volume, now));
    let (is_near, entry) =
        (|stake: &Stake<'_>| stake.outlook.sizes_from() <= now, stakes.len() - 1);
    let near = stakes.iter().filter(|stake| is_near(stake));
    let last_reopening = near.filter_map(|stake| Some(stake.outlook.gap?.until)).max()?;
    // With every stake gapped and paying its swap until then, no scenario does worse.
    let worst = stakes.iter().fold(Reopening::of(bridge), |sum, stake| {
        sum + Reopening::toll(&stake.amounts, stake.swap_until(last_reopening), true)
    });
    let mut most = whole;
    if worst.least_room(bridge)[1].is_positive() {
        return Some(most);
    }
    for during in Break::each(&stakes, is_near, bridge) {
        if during.all_at_once().room(entry, most).is_positive() {
            continue;
        }
        for group in during.groups(is_near) {
            if !group.room(entry, most).is_positive() {
                most = most.min(group.most_that_fits(entry));
            }
            if !most.is_positive() {
                return Some(most);
            }
        }
    }
    Some(most)
}
