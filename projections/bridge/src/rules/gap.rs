//! The gap rule: whatever is held over a break must survive a gap against it.
//!
//! Each correlated group is gapped in turn, with every other position at its stop. Equity must then
//! stay above the floors of the reopening. What does not is trimmed until it stays above the kill
//! levels too, so that the next small fall in price does not call for another order.

use rickbrain_config::Period;
use rickbrain_events::{
    Alert, Event, ExitReason, LossLimit, Lots, Money, Price, Side, Symbol, Timestamp,
};

use super::{Ruling, exits};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::instruments::Terms;
use crate::state::outlook::Outlook;
use crate::state::trades::Trade;

/// A position or an entry. Each amount is for all of `volume`, and a loss is positive.
#[derive(Clone, Copy)]
struct Stake<'a> {
    terms: Terms<'a>,
    outlook: Outlook,
    side: Side,
    holding: Option<&'a Holding>,
    trade: Option<&'a Trade>,
    volume: Lots,
    /// What will still be open at the break. The rest is closed now, or never opened.
    kept: Lots,
    floating: Money,
    to_stop: Money,
    by_gap: Money,
    /// Commission, and a spread and slippage beyond the price.
    costs: Money,
}

/// An entry, but for its size.
#[derive(Clone, Copy)]
pub(super) struct Planned {
    pub(super) side: Side,
    pub(super) stop: Price,
    pub(super) is_instructed: bool,
}

/// One group, gapped over one break.
struct Scenario {
    symbol: Symbol,
    side: Side,
    pause: Period,
    gapped: Vec<(Symbol, Side)>,
}

impl<'a> Stake<'a> {
    fn of_holding(bridge: &'a Bridge, holding: &'a Holding) -> Option<Self> {
        let (terms, volume) = (bridge.terms(holding.symbol).ok()?, holding.volume());
        let trade = bridge.trade(holding.ticket);
        let mut stake =
            Self::new(bridge, terms, bridge.outlook(holding.symbol)?, holding.side, volume);
        // Without a stop, a position may run as far as a gap would take it.
        stake.to_stop =
            holding.stop.map_or(stake.by_gap, |stop| bridge.fall_to(stop, holding, &terms));
        stake.kept = trade.and_then(|trade| trade.keep).map_or(volume, |keep| keep.min(volume));
        Some(Self { holding: Some(holding), trade, floating: bridge.floating(holding), ..stake })
    }

    fn of_entry(
        bridge: &Bridge,
        terms: Terms<'a>,
        Planned { side, stop, is_instructed }: Planned,
        volume: Lots,
        now: Timestamp,
    ) -> Self {
        let outlook = Outlook::of(terms.quote.symbol, now, is_instructed, &bridge.config);
        let stake = Self::new(bridge, terms, outlook, side, volume);
        let to_stop =
            terms.valuation.amount(side.gain(stop, side.exit_price(&terms.quote)), volume);
        // It pays its way in as well as its way out.
        Self { to_stop, costs: stake.costs + stake.costs, ..stake }
    }

    fn new(bridge: &Bridge, terms: Terms<'a>, outlook: Outlook, side: Side, volume: Lots) -> Self {
        let (quote, valuation) = (terms.quote, terms.valuation);
        let atr = bridge.instruments.get(quote.symbol).map_or(Price::ZERO, |one| one.daily.atr());
        let spread = (quote.ask - quote.bid).max(valuation.spec.spread_at(quote.bid));
        let gap_atr = outlook.gap_atr(valuation.spec.gap_atr.unwrap_or_default());
        let beyond = spread + valuation.spec.slippage_at(quote.bid);
        Self {
            terms,
            outlook,
            side,
            holding: None,
            trade: None,
            volume,
            kept: volume,
            floating: Money::ZERO,
            to_stop: Money::ZERO,
            by_gap: valuation.amount(atr * gap_atr, volume),
            costs: valuation.commission(quote.bid, volume) + valuation.amount(beyond, volume),
        }
    }

    fn symbol(&self) -> Symbol {
        self.terms.quote.symbol
    }

    fn swap_until(&self, end: Timestamp, bridge: &Bridge) -> Money {
        let of_entry = |day| {
            -self
                .terms
                .valuation
                .swap(self.side, self.terms.quote.bid, self.volume, day)
                .min(Money::ZERO)
        };
        let night =
            |day| self.holding.map_or_else(|| of_entry(day), |held| bridge.night_cost(held, day));
        self.outlook.nights_until(end).map(night).sum()
    }
}

fn stakes(bridge: &Bridge, now: Timestamp) -> Vec<Stake<'_>> {
    let held = bridge.book.open_holdings().filter_map(|holding| Stake::of_holding(bridge, holding));
    let coming = bridge.reserved_entries().filter_map(|entry| {
        // Only a signal's stop is set by an ATR.
        let planned =
            Planned { side: entry.side, stop: entry.stop, is_instructed: entry.atr_h1.is_none() };
        Some(Stake::of_entry(bridge, bridge.terms(entry.symbol).ok()?, planned, entry.volume, now))
    });
    held.chain(coming).collect()
}

impl Scenario {
    /// Every symbol that is closed during the stake's break, gapped at once. No group does worse.
    fn of_all(stake: &Stake<'_>, stakes: &[Stake<'_>]) -> Option<Self> {
        let pause = stake.outlook.gap?;
        let closed =
            stakes.iter().filter(|other| other.outlook.gap.is_some_and(|gap| gap.overlaps(pause)));
        Some(Self {
            symbol: stake.symbol(),
            side: stake.side,
            pause,
            gapped: closed.map(|one| (one.symbol(), one.side)).collect(),
        })
    }

    /// Only those that are linked to its symbol, directly or through others.
    fn narrowed(self, bridge: &Bridge) -> Self {
        let (mut group, mut next) = (vec![(self.symbol, self.side)], 0);
        while let Some(&member) = group.get(next) {
            for &other in &self.gapped {
                if !group.contains(&other)
                    && bridge.instruments.link(member, other, &bridge.config).is_some()
                {
                    group.push(other);
                }
            }
            next += 1;
        }
        Self { gapped: group, ..self }
    }

    fn gaps(&self, stake: &Stake<'_>) -> bool {
        self.gapped.iter().any(|&(symbol, _)| symbol == stake.symbol())
    }

    /// Equity at the reopening, and the limit that holds then.
    fn outcome(&self, stakes: &[Stake<'_>], bridge: &Bridge) -> (Money, LossLimit) {
        let (guard, reopens) = (&bridge.guard, self.pause.until);
        let (mut equity, mut balance, mut floating) =
            (guard.equity, bridge.book.balance, Money::ZERO);
        for stake in stakes {
            let kept = |amount: Money| amount.pro_rata(stake.kept, stake.volume);
            let is_gapped = self.gaps(stake);
            let loss = if is_gapped { stake.by_gap.max(stake.to_stop) } else { stake.to_stop };
            let costs = if stake.holding.is_some() { stake.costs } else { kept(stake.costs) };
            equity -= kept(loss + stake.swap_until(reopens, bridge)) + costs;
            balance += stake.floating - kept(stake.floating);
            floating += kept(stake.floating);
        }
        let tomorrow =
            || guard.limit_tomorrow(balance, floating, &bridge.config.rules.loss_rules());
        (equity, if guard.is_current(reopens) { guard.limit_today() } else { tomorrow() })
    }

    fn breaches(&self, stakes: &[Stake<'_>], bridge: &Bridge) -> bool {
        let (equity, limit) = self.outcome(stakes, bridge);
        equity <= limit.floor
    }

    /// Above the kill level, with so much of one stake kept.
    fn room(&self, stakes: &[Stake<'_>], (index, kept): (usize, Lots), bridge: &Bridge) -> Money {
        let mut stakes = stakes.to_vec();
        stakes[index].kept = kept;
        let (equity, limit) = self.outcome(&stakes, bridge);
        equity - limit.kill
    }

    /// The most of one stake that leaves room, in whole steps.
    fn most_that_fits(&self, stakes: &[Stake<'_>], index: usize, bridge: &Bridge) -> Lots {
        let (stake, step) = (&stakes[index], stakes[index].terms.volume_step.raw().max(1));
        let (mut fits, mut too_many) = (0, stake.kept.raw() / step + 1);
        while too_many - fits > 1 {
            let steps = fits + (too_many - fits) / 2;
            if self.room(stakes, (index, Lots::from_raw(steps * step)), bridge).is_positive() {
                fits = steps;
            } else {
                too_many = steps;
            }
        }
        Lots::from_raw(fits * step)
    }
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

fn stakes_if_due(bridge: &Bridge, now: Timestamp) -> Option<Vec<Stake<'_>>> {
    let is_due = bridge.trims_from.is_some_and(|from| from <= now);
    (is_due && bridge.book.is_reconciled() && bridge.guard.is_current(now))
        .then(|| stakes(bridge, now))
}

pub(super) fn trim(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let stakes = stakes_if_due(bridge, now)?;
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
            && stake.kept.is_positive()
            && schedule.is_some_and(|on| on.closed_until(now).is_none())
    };
    // A position outside the group is given up only if that can mend matters.
    let without_ours = stakes.iter().map(|stake| Stake {
        kept: if can_trim(stake) { Lots::ZERO } else { stake.kept },
        ..*stake
    });
    let can_mend = !scenario.breaches(&without_ours.collect::<Vec<_>>(), bridge);
    let gains =
        stakes.iter().enumerate().filter(|(_, stake)| can_trim(stake)).map(|(index, stake)| {
            let [without, with] =
                [Lots::ZERO, stake.kept].map(|kept| scenario.room(stakes, (index, kept), bridge));
            (scenario.gaps(stake), without - with, index)
        });
    let (.., index) = gains
        .filter(|&(is_gapped, gain, _)| gain.is_positive() && (is_gapped || can_mend))
        .max()?;

    let (stake, least) = (&stakes[index], stakes[index].terms.volume_min);
    let keep = scenario.most_that_fits(stakes, index, bridge).min(stake.kept - least);
    let keep = if keep < least { Lots::ZERO } else { keep };
    stake
        .trade
        .map(|trade| exits::planned(trade, Some(keep), trade.stop, ExitReason::GapRule).into())
}

/// Trimming comes first, so what is left is beyond us. It is told while there is time to act.
pub(super) fn warn(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let stakes = stakes_if_due(bridge, now)?;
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
    let near = stakes.iter().filter(|stake| stake.outlook.sizes_from() <= now);
    let groups =
        near.filter_map(|stake| Scenario::of_all(stake, &stakes)).map(|all| all.narrowed(bridge));
    groups.map(|group| group.most_that_fits(&stakes, stakes.len() - 1, bridge)).min()
}
