//! Closed profit by the firm's days. Anchors are read back from it, so downtime cannot skew them.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use rickbrain_config::{Compliance, Progress};
use rickbrain_events::{DayOpened, Deal, DealKind, Lots, Money};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    days: BTreeMap<NaiveDate, Day>,
    pub(crate) totals: Progress,
    /// The totals of the days before this one, so that a deal need not add up years.
    earlier: Option<(NaiveDate, Progress)>,
    /// What was paid in before the first trade.
    pub(crate) funding: Money,
    /// The balance when `totals.profit` was zero, with every transfer since. Only a check reads it.
    pub(crate) capital: Money,
    /// A loss that no deal has explained yet, and the day that it was booked to.
    unexplained: Option<(NaiveDate, Money)>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Day {
    /// Without deposits and payouts.
    pub(crate) profit: Money,
    pub(crate) lots_opened: Lots,
    /// What was open as it ended, if that was a loss. Negative.
    open_loss: Money,
}

impl Ledger {
    pub(crate) fn take_deal(&mut self, deal: &Deal, date: NaiveDate, rules: &Compliance) {
        match deal.kind {
            DealKind::Transfer if self.days.is_empty() => return self.funding += deal.net(),
            DealKind::Transfer => return,
            DealKind::Entry(fill) => self.days.entry(date).or_default().lots_opened += fill.volume,
            DealKind::Exit(_)
            | DealKind::Adjustment
            | DealKind::RolledOut(_)
            | DealKind::RolledIn(_) => {}
        }
        self.add_profit(date, deal.net(), rules);
    }

    /// Booked the cautious way: a loss is today's, and a gain raises today's anchor.
    pub(crate) fn correct(&mut self, today: NaiveDate, change: Money, rules: &Compliance) {
        let loss = change.min(Money::ZERO);
        self.unexplained = Some((today, loss));
        self.add_profit(today, loss, rules);
    }

    /// The deal behind a correction has turned up after all, and must not count twice.
    pub(crate) fn explain(&mut self, deal: &Deal, rules: &Compliance) {
        let Some((date, loss)) = self.unexplained else { return };
        let explained = deal.net().clamp(loss, Money::ZERO);
        self.unexplained = Some((date, loss - explained));
        self.add_profit(date, -explained, rules);
    }

    pub(crate) fn end_day_before(&mut self, next: &DayOpened, rules: &Compliance) {
        let Some(date) = next.date.pred_opt() else { return };
        if let Some(day) = self.days.get_mut(&date) {
            day.open_loss = next.floating.min(Money::ZERO);
            self.add_up_from(date, rules);
        }
    }

    fn add_profit(&mut self, date: NaiveDate, profit: Money, rules: &Compliance) {
        self.days.entry(date).or_default().profit += profit;
        self.add_up_from(date, rules);
    }

    /// Under rules that may have changed.
    pub(crate) fn add_up(&mut self, rules: &Compliance) {
        self.add_up_from(NaiveDate::MIN, rules);
    }

    /// No earlier day has changed.
    fn add_up_from(&mut self, changed: NaiveDate, rules: &Compliance) {
        let with_day = |totals: Progress, (_, day): (_, &Day)| {
            totals.with_day(day.profit, day.open_loss, day.lots_opened.is_positive(), rules)
        };
        let known = self.earlier.filter(|&(until, _)| until <= changed);
        let (until, totals) = known.unwrap_or((NaiveDate::MIN, Progress::default()));
        let earlier = self.days.range(until..changed).fold(totals, with_day);
        self.earlier = Some((changed, earlier));
        self.totals = self.days.range(changed..).fold(earlier, with_day);
    }

    pub(crate) fn day(&self, date: NaiveDate) -> Day {
        self.days.get(&date).copied().unwrap_or_default()
    }

    /// The balance as `date` began, shifted by the deposits and payouts since.
    pub(crate) fn balance_at_start(&self, date: NaiveDate, balance: Money) -> Money {
        balance - self.days.range(date..).map(|(_, day)| day.profit).sum()
    }

    /// The highest such balance over the days after `after`, up to `today`.
    pub(crate) fn highest_start(
        &self,
        after: NaiveDate,
        today: NaiveDate,
        balance: Money,
    ) -> Money {
        if after >= today {
            return Money::ZERO;
        }
        let mut start = self.balance_at_start(today, balance);
        let earlier = self.days.range(after..today).rev().filter(|(date, _)| **date > after);
        earlier.fold(start, |highest, (_, day)| {
            start -= day.profit;
            highest.max(start)
        })
    }
}
