//! The firm's account, day by day: its floors, what touched them, and its way to the target.

use chrono::NaiveDate;
use rickbrain_config::{Compliance, LossRules, Progress, TrailingBasis};
use rickbrain_events::{Money, Timestamp};
use serde::Serialize;

use crate::book::Floating;
use crate::review::Rule;
use crate::setting::Scale;

/// One of the firm's days, scaled to the config's `initial_balance`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Day {
    pub date: NaiveDate,
    pub starts: Timestamp,
    /// Closed, after costs, and without deposits and withdrawals.
    pub net: Money,
    /// Equity less the day's starting balance. Without prices, only closed deals move it.
    pub lowest: Money,
    pub highest: Money,
    /// Whether a position was opened.
    pub opened: bool,
    pub open_at_end: bool,
    /// What the open positions stood at then, as far as there are prices.
    pub floating_at_end: Money,
}

/// A floor that equity touched.
#[derive(Debug, Clone)]
pub(crate) struct Touch {
    pub(crate) at: Timestamp,
    pub(crate) rule: Rule,
    /// Whether every open trade was valued.
    pub(crate) is_whole: bool,
}

pub(crate) struct Standing<'a> {
    rules: &'a Compliance,
    limits: LossRules,
    scale: Scale,
    /// In the statement's money, so that scaling rounds once.
    profit: Money,
    balance_at_start: Money,
    peak: Money,
    daily_floor: Money,
    /// Of the days before today.
    earlier: Progress,
    today: Day,
    pub(crate) days: Vec<Day>,
    /// These two are of the daily floor and the overall.
    pub(crate) touches: [Option<Touch>; 2],
    pub(crate) closest: [Money; 2],
    /// When a bar reached a floor, at a moment that may have been outside the trade.
    pub(crate) near_miss: Option<Timestamp>,
    pub(crate) passed: Option<(Timestamp, Progress)>,
}

impl<'a> Standing<'a> {
    pub(crate) fn new(rules: &'a Compliance, scale: Scale, start: Timestamp) -> Self {
        let (limits, balance) = (rules.loss_rules(), rules.initial_balance);
        Self {
            rules,
            limits,
            scale,
            profit: Money::ZERO,
            balance_at_start: balance,
            peak: balance,
            daily_floor: limits.daily_limit(balance, Money::ZERO).floor,
            earlier: Progress::default(),
            today: Day::beginning(rules, start, Money::ZERO),
            days: Vec::new(),
            touches: [None, None],
            closest: [Money::MAX; 2],
            near_miss: None,
            passed: None,
        }
    }

    fn balance(&self) -> Money {
        self.rules.initial_balance + self.scale.up(self.profit)
    }

    pub(crate) fn progress(&self) -> Progress {
        let Day { net, floating_at_end, opened, .. } = self.today;
        self.earlier.with_day(net, floating_at_end, opened, self.rules)
    }

    pub(crate) fn book(&mut self, net: Money) {
        self.profit += net;
        self.today.net = self.balance() - self.balance_at_start;
    }

    pub(crate) fn note_opening(&mut self) {
        self.today.opened = true;
    }

    /// With nothing open.
    pub(crate) fn check_pass(&mut self, now: Timestamp) {
        let progress = self.progress();
        if self.passed.is_none() && progress.passes(self.rules) {
            self.passed = Some((now, progress));
        }
    }

    pub(crate) fn watch(&mut self, at: Timestamp, Floating { amount, is_whole }: Floating) {
        let equity = self.balance() + self.scale.up(amount);
        self.today.lowest = self.today.lowest.min(equity - self.balance_at_start);
        self.today.highest = self.today.highest.max(equity - self.balance_at_start);
        // A peak that leaves an open loss out never was.
        if is_whole && self.limits.trailing_basis == TrailingBasis::Equity {
            self.peak = self.peak.max(equity);
        }
        let [daily, overall] = self.floors();
        let rules = [
            (daily, Rule::Daily { equity, floor: daily }),
            (overall, Rule::Overall { equity, floor: overall }),
        ];
        for (index, (floor, rule)) in rules.into_iter().enumerate() {
            if self.passed.is_none() {
                self.closest[index] = self.closest[index].min(equity - floor);
            }
            if equity <= floor {
                self.touches[index].get_or_insert(Touch { at, rule, is_whole });
            }
        }
    }

    pub(crate) fn suspect(&mut self, at: Timestamp, worst: Floating) {
        let equity = self.balance() + self.scale.up(worst.amount);
        if self.floors().iter().any(|&floor| equity <= floor) {
            self.near_miss.get_or_insert(at);
        }
    }

    fn floors(&self) -> [Money; 2] {
        [self.daily_floor, self.limits.overall_limit(self.peak).floor]
    }

    pub(crate) fn end_day(&mut self, floating: Floating, is_flat: bool) {
        (self.today.floating_at_end, self.today.open_at_end) =
            (self.scale.up(floating.amount), !is_flat);
        self.days.push(self.today);
    }

    pub(crate) fn turn_day(&mut self, midnight: Timestamp, floating: Floating, is_flat: bool) {
        self.end_day(floating, is_flat);
        let carried = self.today.floating_at_end;
        (self.earlier, self.balance_at_start) = (self.progress(), self.balance());
        self.peak = self.peak.max(self.balance_at_start);
        self.daily_floor = self.limits.daily_limit(self.balance_at_start, carried).floor;
        self.today = Day::beginning(self.rules, midnight, carried);
        // An open loss counts in full against the new day.
        self.watch(midnight, floating);
    }
}

impl Day {
    fn beginning(rules: &Compliance, time: Timestamp, floating: Money) -> Self {
        let date = rules.reset_zone().date(time);
        Self {
            date,
            starts: rules.reset_zone().start_of(date),
            net: Money::ZERO,
            lowest: floating,
            highest: floating,
            opened: false,
            open_at_end: false,
            floating_at_end: Money::ZERO,
        }
    }
}
