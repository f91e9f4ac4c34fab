//! The firm's day, the peak, the halts, and the floors that follow from them.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use rickbrain_config::{AfterPayout, Compliance, LossRules, TrailingBasis};
use rickbrain_events::{
    Account, Checkpoint, DayOpened, Deal, HaltKind, Halted, LiftApproved, LossLimit, Money,
    OrderRequested, RecordId, Swing, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::state::blind_spell::BlindSpell;
use crate::state::book::Book;
use crate::state::ledger::Ledger;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Guard {
    /// What the account is held to, from when it opens.
    pub(crate) rules: Option<LossRules>,
    /// The kill level of edited rules that were found to liquidate at once, and so wait.
    pub(crate) edit_refused_at: Option<Money>,
    /// Such an edit is judged again at each start, and whenever nothing is open.
    pub(crate) edit_is_due: bool,
    pub(crate) day: Option<DayOpened>,
    day_opened_at: Timestamp,
    /// The way back if a clock has opened a day too early, and after that the day that was left.
    pub(crate) former_day: Option<DayOpened>,
    /// What a trailing floor hangs from.
    pub(crate) peak: Money,
    /// Midnight balances up to this day are in the peak, or were wiped from it by a payout.
    pub(crate) peak_counted_through: Option<NaiveDate>,
    /// The highest midnight balance since.
    pub(crate) highest_midnight: Money,
    /// Since the last deposit or payout. They are kept under any rules, so no edit loses a peak.
    pub(crate) highest_equity: Money,
    highest_settled_midnight: Money,
    pub(crate) blind_spell: Option<BlindSpell>,
    /// Open profit as a day began, rebuilt after such a spell, and whether every price was known.
    pub(crate) rebuilt_midnight: Option<(NaiveDate, Money, bool)>,
    /// The latest deposit or payout that the peak allows for.
    pub(crate) last_transfer: Option<Ticket>,
    pub(crate) halts: BTreeSet<HaltKind>,
    /// Another stream's halts, until they are recorded in this one.
    pub(crate) inherited_halts: Vec<Halted>,
    pub(crate) inherited_account: Option<Account>,
    /// Its entries in flight, for as long as one might still fill.
    pub(crate) inherited_entries: Vec<OrderRequested>,
    pub(crate) daily_halt_ends: Option<Timestamp>,
    /// The latest record of the overall halt that stands.
    pub(crate) overall_halt: Option<RecordId>,
    /// How far above the overall floor an approval has put the kill level.
    pub(crate) approved_margin: Option<Money>,
    pub(crate) breaches: BTreeSet<HaltKind>,
    /// How far toward each kill level today's alerts have told of, in per cent.
    pub(crate) steps_told: BTreeMap<HaltKind, u8>,
    /// The kill switch has fired, and the broker has not yet shown an empty account.
    pub(crate) liquidating: bool,
    /// The broker has shown the account since then. An older snapshot confirms nothing.
    pub(crate) shown_since_halt: bool,
    /// The operator wants our positions closed.
    pub(crate) flattening: bool,
    /// And will not wait for a ban on closing to end.
    pub(crate) is_insisted: bool,
    /// What the coming rollover will take. It raises both kill levels.
    pub(crate) due_swap: Money,
    pub(crate) daily: LossLimit,
    pub(crate) overall: LossLimit,
    pub(crate) equity: Money,
    /// Both since the last standing.
    pub(crate) lowest_equity: Option<Money>,
    pub(crate) swing: Option<Swing>,
    /// Open profit when the terminal was last there: the best guess for a midnight that we missed.
    pub(crate) floating_when_lost: Money,
    pub(crate) standing_due: Option<Timestamp>,
    pub(crate) checkpoint_due: bool,
}

impl Guard {
    pub(crate) fn open_day(&mut self, day: &DayOpened, now: Timestamp) {
        self.highest_settled_midnight = self.highest_settled_midnight.max(self.highest_midnight);
        // Yesterday stays open to a deal that is reported late.
        let settled = self.day.and_then(|yesterday| yesterday.date.pred_opt());
        self.peak_counted_through = self.peak_counted_through.max(settled);
        (self.former_day, self.day_opened_at) = (self.day.replace(*day), now);

        self.breaches.remove(&HaltKind::Daily);
        self.steps_told.clear();
        self.floating_when_lost = Money::ZERO;
    }

    /// A day that has not begun after all gives way to the true one.
    pub(crate) fn set_back(&mut self, now: Timestamp, rules: &Compliance) {
        let (zone, today) = (rules.reset_zone(), rules.reset_zone().date(now));
        if let Some(early) = self.day.filter(|day| day.date > today) {
            let former = self.former_day.filter(|day| day.date <= today);
            self.day = Some(former.unwrap_or(DayOpened { date: today, ends: now, ..early }));
            self.former_day = Some(early);
            self.day_opened_at = Timestamp::NEVER;
        }
        self.daily_halt_ends = self.daily_halt_ends.min(Some(zone.next_midnight(now)));
        self.standing_due = Some(now);
        if let Some(spell) = &mut self.blind_spell {
            (spell.from, spell.seen_at) = (spell.from.min(now), None);
        }
    }

    /// A day that has opened keeps its deals, even if the zone is edited meanwhile.
    pub(crate) fn date_of(&self, time: Timestamp, rules: &Compliance) -> NaiveDate {
        let open = self.day.filter(|day| self.day_opened_at <= time && time < day.ends);
        open.map_or_else(|| rules.reset_zone().date(time), |day| day.date)
    }

    /// The highest mark that a trailing floor should follow under these rules.
    pub(crate) fn highest(&self, rules: &LossRules) -> Money {
        let midnight = self.highest_midnight.max(self.highest_settled_midnight);
        match rules.trailing_basis {
            TrailingBasis::Equity => midnight.max(self.highest_equity),
            TrailingBasis::DayEndBalance => midnight,
        }
    }

    pub(crate) fn inherit(&mut self, theirs: &Checkpoint, now: Timestamp) {
        self.inherited_account = self.inherited_account.take().or_else(|| theirs.account.clone());
        let entries = theirs.intents.iter().filter(|order| order.action.opens());
        self.inherited_entries.extend(entries);
        self.peak = self.peak.max(theirs.peak);
        self.last_transfer = self.last_transfer.max(theirs.last_transfer);
        let daily_ends = theirs.daily_halt_ends.filter(|&ends| now < ends);
        for &kind in &theirs.halts {
            if kind == HaltKind::Daily {
                let Some(ends) = daily_ends else { continue };
                self.daily_halt_ends = self.daily_halt_ends.max(Some(ends));
            }
            if !self.halts.contains(&kind) {
                let of_loss = matches!(kind, HaltKind::Overall | HaltKind::Daily);
                let (equity, liquidate) = (theirs.equity, theirs.liquidating && of_loss);
                self.inherited_halts.push(Halted { kind, equity, level: None, liquidate });
            }
        }
    }

    /// The operator's halt concerns this host, so it outlasts the account.
    pub(crate) fn leave_account(&mut self) {
        self.halts.retain(|&kind| kind == HaltKind::Operator);
        *self = Self { halts: std::mem::take(&mut self.halts), ..Self::default() };
    }

    /// A deposit or payout is not profit, so it must neither earn headroom nor look like a loss.
    pub(crate) fn take_transfer(
        &mut self,
        deal: &Deal,
        was_included: bool,
        book: &Book,
        ledger: &Ledger,
        rules: &Compliance,
    ) {
        let date = self.date_of(deal.time, rules);
        let counted = self.peak_counted_through.unwrap_or(NaiveDate::MIN);
        self.peak_counted_through = Some(date.max(counted));
        (self.highest_equity, self.highest_settled_midnight) = (Money::ZERO, Money::ZERO);
        let is_new = self.last_transfer < Some(deal.ticket);
        self.last_transfer = self.last_transfer.max(Some(deal.ticket));
        // In history that came after the snapshot, or lacks its beginning, the balance is not of its time.
        let is_in_order =
            !was_included && (book.opened_at.is_some() || ledger.funding.is_positive());
        if !is_new || !is_in_order {
            return;
        }
        let (amount, balance) = (deal.net(), book.balance);
        if book.opened_at.is_none() && balance == ledger.funding {
            self.peak = self.peak.max(balance);
            return;
        }
        // A midnight that this host missed may have set a peak just before the payout.
        let missed = ledger.highest_start(counted, date, balance - amount);
        self.peak = self.peak.max(missed).max(rules.initial_balance);
        self.peak = match rules.trailing_after_payout {
            _ if amount.is_positive() => self.peak + amount,
            AfterPayout::Shift => self.peak + amount,
            AfterPayout::Reset => balance,
            AfterPayout::Keep => self.peak,
        };
    }

    pub(crate) fn set_limits(&mut self, balance: Money, ledger: &Ledger, rules: &LossRules) {
        let Some(day) = self.day else { return };
        let counted = self.peak_counted_through.unwrap_or(NaiveDate::MIN);
        self.highest_midnight = ledger.highest_start(counted, day.date, balance);
        [self.daily, self.overall] = self.limits_under(rules, self.peak, balance, ledger);
    }

    /// The daily limit and the overall.
    pub(crate) fn limits_under(
        &self,
        rules: &LossRules,
        peak: Money,
        balance: Money,
        ledger: &Ledger,
    ) -> [LossLimit; 2] {
        let today = self.day.map(|day| (ledger.balance_at_start(day.date, balance), day.floating));
        let (at_start, floating) = today.unwrap_or_default();
        let mut daily = rules.daily_limit(at_start, floating);
        // Today's closed profit becomes tomorrow's anchor, and an open loss then counts in full.
        // Guarding that level all day keeps midnight from being a breach, even in a closed market.
        daily.kill = daily.kill.max(rules.daily_limit(balance, Money::ZERO).kill);
        let limits = [daily, self.overall_limit(peak, rules)];
        limits.map(|limit| LossLimit { kill: limit.kill + self.due_swap, ..limit })
    }

    /// The higher floor and kill level after a midnight with this balance and this open profit.
    pub(crate) fn limit_tomorrow(
        &self,
        balance: Money,
        floating: Money,
        rules: &LossRules,
    ) -> LossLimit {
        let daily = rules.daily_limit(balance, floating);
        higher(daily, self.overall_limit(self.peak.max(balance), rules))
    }

    pub(crate) fn limit_today(&self) -> LossLimit {
        higher(self.daily, self.overall)
    }

    fn overall_limit(&self, peak: Money, rules: &LossRules) -> LossLimit {
        let LossLimit { floor, kill } = rules.overall_limit(peak);
        LossLimit { floor, kill: self.approved_margin.map_or(kill, |margin| floor + margin) }
    }

    /// No signature can put the kill level at or under the firm's floor.
    pub(crate) fn accepts(&self, lift: &LiftApproved) -> bool {
        let has_room = self.overall.floor < lift.kill_level && lift.kill_level < self.equity;
        self.overall_halt == Some(lift.halt) && has_room && !self.liquidating
    }

    /// Whether the limits are those of the day that it is.
    pub(crate) fn is_current(&self, now: Timestamp) -> bool {
        self.day.is_some_and(|day| now < day.ends)
    }

    pub(crate) fn halt(&mut self, halted: &Halted) {
        self.halts.insert(halted.kind);
        self.inherited_halts.retain(|inherited| inherited.kind != halted.kind);
        self.liquidating |= halted.liquidate;
        self.shown_since_halt &= !halted.liquidate;
        if halted.kind == HaltKind::Daily {
            self.daily_halt_ends = self.daily_halt_ends.max(self.day.map(|day| day.ends));
        }
    }

    pub(crate) fn lift(&mut self, kind: HaltKind) {
        self.halts.remove(&kind);
        match kind {
            HaltKind::Daily => self.daily_halt_ends = None,
            HaltKind::Operator => (self.flattening, self.is_insisted) = (false, false),
            HaltKind::Overall => self.overall_halt = None,
            HaltKind::Target => {}
        }
    }

    /// The higher kill level, which falling equity meets first.
    pub(crate) fn kill_level(&self) -> Money {
        self.daily.kill.max(self.overall.kill)
    }

    pub(crate) fn limits(&self) -> [(HaltKind, LossLimit); 2] {
        [(HaltKind::Overall, self.overall), (HaltKind::Daily, self.daily)]
    }
}

fn higher(left: LossLimit, right: LossLimit) -> LossLimit {
    LossLimit { floor: left.floor.max(right.floor), kill: left.kill.max(right.kill) }
}
