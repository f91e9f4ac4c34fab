//! Outside strategies with their own stops, as callers of `POST /api/v1/orders`.
//!
//! Each waits for an answer before it says anything new, and asks again under the same id until then.

mod whims;

use rickbrain_events::{ConfigHash, Heartbeat, Instruction, Span, Strategy, Symbol, Timestamp};
use rickbrain_muscle::Request;

pub(crate) use self::whims::Outlook;
use crate::callers::{PING_PERIOD, STRATEGIES};
use crate::dice::Dice;
use crate::market::COIN;
use crate::setting::{Edit, Setting};

/// It falls silent now and then, and an edit may take it off the list.
pub(crate) const SWING: Strategy = Strategy::literal("swing");
/// Where there is a list, it needs no heartbeat, and has one symbol and a risk of its own.
pub(crate) const CRON: Strategy = Strategy::literal("cron");
pub(crate) const CRON_RISK: f64 = 0.004;
/// The last sends signals too.
pub(crate) const TRADERS: [Strategy; 3] = [SWING, CRON, STRATEGIES[1]];

/// A retry is known for one for five minutes.
const PERSISTENCE: Span = Span::minutes(4);

pub(crate) fn listing(edit: Edit) -> String {
    let ([outsider, other], coin) = (STRATEGIES, COIN.symbol);
    let mut text = format!(
        "- {{ name: {}, builtin: scientist }}\n\
         - {{ name: {outsider}, http: true }}\n\
         - {{ name: {other}, http: true }}\n\
         - {{ name: {CRON}, http: true, heartbeat: false, symbols: [{coin}], \
              risk_per_trade_pct: {CRON_RISK} }}\n",
        Strategy::BRAIN
    );
    if edit != Edit::Delist {
        text += &format!("- {{ name: {SWING}, http: true }}\n");
    }
    text
}

pub(crate) fn is_listed(strategy: Strategy, symbol: Symbol, edit: Edit) -> bool {
    (strategy != SWING || edit != Edit::Delist) && (strategy != CRON || symbol == COIN.symbol)
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) told: Instruction,
    /// None until the muscle has first taken the call.
    pub(crate) first_sent: Option<Timestamp>,
    due: Timestamp,
    ends: Timestamp,
}

#[derive(Default)]
pub(crate) struct Traders {
    /// None in a run that has only signals.
    period: Option<Span>,
    has_roster: bool,
    count: u64,
    open_calls: Vec<Call>,
    answered: Vec<Call>,
    ping_due: Timestamp,
    /// Of [`SWING`].
    silent_until: Timestamp,
}

impl Traders {
    pub(crate) fn new(setting: &Setting) -> Self {
        Self {
            period: setting.instruction_period,
            has_roster: setting.has_roster,
            ..Self::default()
        }
    }

    pub(crate) fn is_silent(&self, strategy: Strategy, now: Timestamp) -> bool {
        strategy == SWING && now < self.silent_until
    }

    pub(crate) fn calm_down(&mut self) {
        self.silent_until = Timestamp::EPOCH;
    }

    pub(crate) fn pings(&mut self, now: Timestamp, config_hash: ConfigHash) -> Vec<Request> {
        if self.period.is_none() || now < self.ping_due {
            return Vec::new();
        }
        self.ping_due = now + PING_PERIOD;
        let ping =
            |strategy| Request::Ping(Heartbeat { strategy, config_hash, states: Vec::new() });
        let alive = [(SWING, !self.is_silent(SWING, now)), (CRON, !self.has_roster)];
        alive.into_iter().filter(|&(_, pings)| pings).map(|(name, _)| ping(name)).collect()
    }

    /// `elapsed` after the last time that they might have said something.
    pub(crate) fn think(&mut self, outlook: &Outlook<'_>, elapsed: Span, dice: &mut Dice) {
        let (Some(period), now) = (self.period, outlook.now) else { return };
        if dice.once_in(Span::minutes(45), elapsed) {
            self.silent_until = now + dice.seconds(20..900);
        }
        for strategy in TRADERS {
            // Its mind changes sooner while something is afoot.
            let haste = if outlook.is_ordering { 12 } else { 1 };
            if !dice.once_in(period, elapsed.times(haste))
                || self.is_busy(strategy)
                || self.is_silent(strategy, now)
            {
                continue;
            }
            if dice.chance(0.12) {
                self.repeat_an_old_call(strategy, now, dice);
                continue;
            }
            for told in outlook.whim(strategy, &mut self.count, dice) {
                self.call(told, now);
            }
        }
    }

    pub(crate) fn buy_plainly(&mut self, outlook: &Outlook<'_>) {
        if !self.is_busy(SWING) {
            let told = outlook.plain_buy(SWING, &mut self.count);
            self.call(told, outlook.now);
        }
    }

    fn call(&mut self, told: Instruction, now: Timestamp) {
        self.open_calls.push(Call { told, first_sent: None, due: now, ends: now + PERSISTENCE });
    }

    pub(crate) fn is_calling(&self) -> bool {
        !self.open_calls.is_empty()
    }

    fn is_busy(&self, strategy: Strategy) -> bool {
        self.open_calls.iter().any(|call| call.told.strategy == strategy)
    }

    /// As a proxy or a restarted script does. An entry's id is good for ever.
    fn repeat_an_old_call(&mut self, strategy: Strategy, now: Timestamp, dice: &mut Dice) {
        let is_known = |call: &&Call| {
            call.told.strategy == strategy
                && (call.told.directive.verb().opens() || now < call.ends)
        };
        let known: Vec<&Call> = self.answered.iter().filter(is_known).collect();
        let old = dice.pick(&known).cloned();
        self.open_calls.extend(old.map(|old| Call { due: now, ends: now, ..old }));
    }

    /// The calls that reach a running muscle now.
    pub(crate) fn dial(&mut self, now: Timestamp, dice: &mut Dice) -> Vec<Call> {
        self.open_calls.retain(|call| now < call.ends + Span::seconds(10));
        let retry_at = now + Span::seconds(6);
        let due = self.open_calls.iter_mut().filter(|call| call.due <= now);
        let sent = due.map(|call| {
            call.first_sent.get_or_insert(now);
            call.due = retry_at + dice.seconds(0..40);
            call.clone()
        });
        sent.collect()
    }

    /// Now and then an answer is lost on its way.
    pub(crate) fn hear_answer(&mut self, told: &Instruction, dice: &mut Dice) {
        if !dice.chance(0.1) {
            self.answered.extend(self.open_calls.extract_if(.., |call| call.told == *told));
        }
    }
}
