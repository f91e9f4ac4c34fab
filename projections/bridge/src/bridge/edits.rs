//! What an edited config may change about an account that is open.

use rickbrain_config::LossRules;
use rickbrain_events::{Money, Timestamp};

use crate::Bridge;
use crate::rules::gap::Leeway;
use crate::state::instruments::Instrument;

impl Bridge {
    /// The account stays under its own loss rules until the new ones have been judged.
    pub(super) fn take_config(&mut self) {
        self.hold_to(self.guard.rules);
        self.trades.renew_policies(&self.config);
        self.has_had_roster |= self.config.roster().is_some();
        for listed in self.config.roster().into_iter().flat_map(|roster| roster.iter()) {
            self.strategies.entry(listed.name).or_default();
        }
        (self.guard.edit_is_due, self.guard.edit_refused_at) = (true, None);
        self.instruments.iter_mut().for_each(Instrument::forget_outlook);
        self.leeway = Leeway::default();
    }

    /// What a start does for a new config, while the broker and the orders in flight stay known.
    pub(super) fn reload(&mut self, now: Timestamp) {
        let listed = self.config.roster().into_iter().flat_map(|roster| roster.iter());
        for &symbol in listed.flat_map(|listed| &listed.symbols) {
            if self.instruments.get(symbol).is_some() {
                self.instruments.open(symbol).is_added = false;
            }
        }
        self.set_cutoffs(now);
    }

    pub(super) fn hold_to(&mut self, rules: Option<LossRules>) {
        self.guard.rules = rules;
        self.config.hold_to(rules);
        self.ledger.add_up(&self.config.rules);
    }

    /// Edited rules apply, unless equity is at a kill level that only they would raise.
    pub(super) fn judge_edit(&mut self, now: Timestamp) {
        let (guard, Some(held)) = (&self.guard, self.guard.rules) else { return };
        let is_due = guard.edit_is_due || (guard.edit_refused_at.is_some() && self.is_flat());
        if !is_due || !self.book.is_reconciled() || !guard.is_current(now) {
            return;
        }
        if self.is_of_first_rules {
            self.guard.edit_is_due = false;
            return self.apply(self.config.stated().rules.loss_rules(), now);
        }
        let edited = LossRules {
            initial_balance: self.initial_balance(held),
            ..self.config.stated().rules.loss_rules()
        };
        let peak = guard.peak.max(guard.highest(&edited));
        let kills = |rules| {
            guard.limits_under(rules, peak, self.book.balance, &self.ledger).map(|limit| limit.kill)
        };
        let raised = kills(&edited).into_iter().zip(kills(&held)).filter(|(new, old)| new > old);
        let refused_at = raised.map(|(new, _)| new).filter(|&kill| guard.equity <= kill).max();
        (self.guard.edit_is_due, self.guard.edit_refused_at) = (false, refused_at);
        if refused_at.is_none() {
            self.apply(edited, now);
        }
    }

    fn apply(&mut self, edited: LossRules, now: Timestamp) {
        if self.guard.rules != Some(edited) {
            self.hold_to(Some(edited));
            self.guard.set_limits(self.book.balance, &self.ledger, &edited);
            self.guard.standing_due = Some(now);
        }
    }

    /// The one edit that counts is a correction to what the broker's own first deposit was.
    fn initial_balance(&self, held: LossRules) -> Money {
        let stated = self.config.stated().rules.initial_balance;
        if stated == self.ledger.funding { stated } else { held.initial_balance }
    }
}
