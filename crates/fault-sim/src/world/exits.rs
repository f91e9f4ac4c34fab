//! What our orders do to an open position: nothing that its trader, a rule or a person did not call for.

use rickbrain_config::BeforeNews;
use rickbrain_events::{Lots, Position, Price, Span, Ticket, Timestamp};
use rickbrain_node::link::HostKind;

use super::World;
use super::judge::{CLOCK_STRAY, TOLERANCE};
use crate::Invariant;
use crate::account::{Deed, ahead};
use crate::firm::{INITIAL_BALANCE, MOMENT};
use crate::mandates::{Mandate, Wanted};
use crate::market::{METAL, exit_price, is_at};
use crate::setting::{BLACKOUT, CLOSE_LEAD};
use crate::violation::Checked;

/// A timed-out order may execute this much later, after newer ones.
const OVERDUE_MAX: Span = Span::seconds(70);

impl World<'_> {
    pub(super) fn judge_deeds(&mut self) -> Checked {
        for deed in std::mem::take(&mut self.account.deeds) {
            match deed {
                Deed::Opened(open) => self.judge_fill(&open)?,
                Deed::Closed(left) => self.judge_close(&left)?,
                Deed::Modified { was, is } => self.judge_levels(&was, &is)?,
            }
        }
        Ok(())
    }

    pub(super) fn mandate_of(&mut self, ticket: Ticket) -> Option<&mut Mandate> {
        let open = self.account.positions.iter().find(|open| open.ticket == ticket)?;
        self.mandates.of_order_mut(open.magic)
    }

    /// Causes that pass, though a plan to close that they led to is for good.
    pub(super) fn note_overrides(&mut self) {
        let is_wounded = self.is_wounded(HostKind::Muscle);
        let rules = &self.machines[HostKind::Muscle as usize].config.rules;
        let profit = self.account.best_profit + TOLERANCE;
        let is_passed =
            rules.profit_target_pct.is_some_and(|share| profit >= share.to_f64() * INITIAL_BALANCE);
        let is_for_all = is_passed || self.asked.is_flattening;
        for mandate in self.mandates.ordered() {
            mandate.is_orphaned |= is_wounded;
            mandate.is_overridden |=
                is_for_all || self.traders.is_silent(mandate.strategy, self.now);
        }
    }

    /// Whether the kill switch had cause is another invariant's matter.
    pub(super) fn note_liquidation(&mut self) {
        if self.is_liquidating() {
            self.mandates.ordered().for_each(|mandate| mandate.is_overridden = true);
        }
    }

    fn judge_close(&self, left: &Position) -> Checked {
        let Some(mandate) = self.mandates.of_order(left.magic) else { return Ok(()) };
        let mut deals = self.account.deals.iter().filter_map(|deal| deal.of);
        let opened =
            deals.find(|part| part.ticket == left.ticket).map_or(Lots::ZERO, |it| it.volume);
        let has_cause = left.volume.to_f64() + 1e-6 >= mandate.least_left(opened)
            || mandate.is_overridden
            || mandate.is_orphaned
            || self.account.touched_at.contains_key(&left.ticket)
            || self.has_reached_a_level(left, mandate)
            || self.has_met_a_rule(left);
        let (name, volume) = (mandate.name(), left.volume);
        let detail = format_args!("{name} opened {opened} lots, and is cut to {volume}");
        Invariant::NoExitOfOurOwn.require(has_cause, detail)
    }

    /// A level that does not rest at the broker is honoured at market.
    fn has_reached_a_level(&self, open: &Position, mandate: &Mandate) -> bool {
        let (side, half_tick) = (open.side, Price::new(5, 3));
        let prices = |wanted: &Wanted| {
            let ticks = self
                .account
                .market(open.symbol)
                .ticks_since(wanted.at.max(open.opened_at) - MOMENT);
            ticks.iter().map(move |tick| exit_price(tick, side))
        };
        let is_stopped = |stop| prices(stop).any(|at| ahead(side, stop.price, at) <= half_tick);
        let is_there = |target| prices(target).any(|at| ahead(side, at, target.price) <= half_tick);
        mandate.stops.iter().any(is_stopped) || mandate.targets.iter().any(is_there)
    }

    /// News, or a long break, for which the gap rule may trim any position.
    fn has_met_a_rule(&self, open: &Position) -> bool {
        let (setting, rules) = (&self.setting, &self.machine(HostKind::Muscle).config.rules);
        let is_met = |&release: &Timestamp| {
            // A market that is closed in the run-up to the blackout must be left before it closes.
            let starts = release - BLACKOUT;
            let pause = self.account.market(open.symbol).pause;
            let pause = pause.filter(|it| it.from <= starts && starts - CLOSE_LEAD <= it.until);
            pause.map_or(starts, |it| it.from) - CLOSE_LEAD - CLOCK_STRAY <= self.now
                && open.opened_at <= release + BLACKOUT + CLOCK_STRAY
        };
        let is_long = setting.metal_pause.until - setting.metal_pause.from >= Span::hours(2);
        (rules.news_action() == BeforeNews::Close && setting.releases.iter().flatten().any(is_met))
            || (is_long && setting.listings.contains(&METAL))
    }

    fn judge_levels(&self, was: &Position, is: &Position) -> Checked {
        let touched_at = self.account.touched_at.get(&is.ticket);
        let is_overtaken = touched_at.is_some_and(|&at| self.now < at + MOMENT)
            || self.terminal.trouble(is.ticket).timed_out_at + OVERDUE_MAX > self.now;
        let gain = was.stop.zip(is.stop).map_or(Price::ZERO, |(from, to)| ahead(is.side, from, to));
        let detail =
            format_args!("that of {} went from {:?} to {:?}", is.ticket, was.stop, is.stop);
        Invariant::StopsOnlyTighten.require(gain >= Price::ZERO || is_overtaken, detail)?;

        let mandate = self.mandates.of_order(is.magic);
        let Some(mandate) = mandate.filter(|one| !one.is_orphaned && touched_at.is_none()) else {
            return Ok(());
        };
        let is_asked = |level: Option<Price>, asked: &[Wanted]| {
            level.is_none_or(|level| asked.iter().any(|one| is_at(level, one.price)))
        };
        let detail = format_args!("{} is given {:?} and {:?}", mandate.name(), is.stop, is.target);
        let are_its_own =
            is_asked(is.stop, &mandate.stops) && is_asked(is.target, &mandate.targets);
        Invariant::NoExitOfOurOwn.require(are_its_own, detail)
    }
}
