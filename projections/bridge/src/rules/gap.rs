//! The gap rule: whatever is held over a break must survive a gap against it.
//!
//! Each correlated group is gapped in turn, with every other position at its stop. Equity must then
//! stay above the floors of the reopening. What does not is trimmed until it stays above the kill
//! levels too, so that the next small fall in price does not call for another order.

mod cover;
mod leeway;
mod scenario;
mod stake;

use rickbrain_events::{Alert, Event, ExitReason, LossLimit, Lots, Price, Side, Timestamp};

pub(crate) use self::leeway::Leeway;
use self::scenario::{Reopening, Scenario, last_reopening};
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

fn breaching<'a>(
    stakes: &'a [Stake<'a>],
    bridge: &'a Bridge,
    now: Timestamp,
) -> impl Iterator<Item = Scenario> {
    let due = stakes.iter().filter(move |stake| stake.outlook.trims_from() <= now);
    let all = due
        .filter_map(|stake| Scenario::of_all(stake, stakes))
        .filter(|all| all.breaches(stakes, bridge));
    all.map(|all| all.narrowed(bridge)).filter(|group| group.breaches(stakes, bridge))
}

#[inline]
pub(crate) fn is_due(bridge: &Bridge, now: Timestamp) -> bool {
    let is_near = bridge.trims_from.is_some_and(|from| from <= now);
    is_near && bridge.book.is_reconciled() && bridge.guard.is_current(now)
}

pub(super) fn trim(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    if bridge.leeway.is_left() { None } else { trim_in_full(bridge, now) }
}

pub(super) fn trim_in_full(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let stakes = is_due(bridge, now).then(|| stakes(bridge, now))?;
    breaching(&stakes, bridge, now).find_map(|scenario| trim_for(&scenario, &stakes, bridge, now))
}

fn trim_for(
    scenario: &Scenario,
    stakes: &[Stake<'_>],
    bridge: &Bridge,
    now: Timestamp,
) -> Option<Ruling> {
    let can_trim = |stake: &Stake<'_>| {
        let schedule = bridge.config.schedule(stake.symbol());
        stake.trade.is_some()
            && stake.amounts.kept.is_positive()
            && schedule.is_some_and(|on| on.closed_until(now).is_none())
    };
    // A position outside the group is given up only if that can mend matters.
    let without_ours = stakes
        .iter()
        .map(|&stake| if can_trim(&stake) { stake.keeping(Lots::ZERO) } else { stake });
    let can_mend = !scenario.breaches(&without_ours.collect::<Vec<_>>(), bridge);
    let gains =
        stakes.iter().enumerate().filter(|(_, stake)| can_trim(stake)).map(|(index, stake)| {
            let [without, with] = [Lots::ZERO, stake.amounts.kept]
                .map(|kept| scenario.room(stakes, (index, kept), bridge));
            (scenario.gaps(stake), without - with, index)
        });
    let (.., index) = gains
        .filter(|&(is_gapped, gain, _)| gain.is_positive() && (is_gapped || can_mend))
        .max()?;

    let (stake, least) = (&stakes[index], stakes[index].terms.volume_min);
    let keep = scenario.most_that_fits(stakes, index, bridge).min(stake.amounts.kept - least);
    let keep = if keep < least { Lots::ZERO } else { keep };
    stake
        .trade
        .map(|trade| exits::planned(trade, Some(keep), trade.stop, ExitReason::GapRule).into())
}

/// Trimming comes first, so what is left is beyond us. It is told while there is time to act.
pub(super) fn warn(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let stakes = (is_due(bridge, now) && !bridge.leeway.is_left()).then(|| stakes(bridge, now))?;
    let ahead = breaching(&stakes, bridge, now).filter(|scenario| now < scenario.pause.from);
    let mut alerts = ahead.map(|scenario| {
        let (equity, LossLimit { floor, .. }) = scenario.outcome(&stakes, bridge);
        Alert::GapRisk { symbol: scenario.symbol, equity: equity.to_cents(), floor }
    });
    alerts.find(|alert| bridge.alerts.is_fresh(alert, now)).map(|alert| Event::Alert(alert).into())
}

/// How much of `volume` an entry may have, if a break is near.
pub(super) fn most_to_open(
    bridge: &Bridge,
    terms: &Terms<'_>,
    planned: Planned,
    volume: Lots,
    now: Timestamp,
) -> Option<Lots> {
    let mut stakes = stakes(bridge, now);
    stakes.push(Stake::of_entry(bridge, *terms, planned, volume, now));
    let (is_near, entry) =
        (|stake: &Stake<'_>| stake.outlook.sizes_from() <= now, stakes.len() - 1);
    let whole = volume.floor_to(terms.volume_step);
    let reopens = last_reopening(&stakes, is_near)?;
    if Reopening::after(&stakes, reopens, |_| true, bridge).least_room(bridge)[1].is_positive() {
        return Some(whole);
    }
    let most = |all: Scenario| match all.room(&stakes, (entry, whole), bridge).is_positive() {
        // No group does worse, so none need be found.
        true => Some(whole),
        false => {
            let groups = all.groups(&stakes, is_near, bridge).into_iter();
            groups.map(|group| group.most_that_fits(&stakes, entry, bridge)).min()
        }
    };
    Scenario::of_each_break(&stakes, is_near).into_iter().filter_map(most).min()
}
