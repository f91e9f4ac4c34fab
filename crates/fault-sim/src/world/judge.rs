//! What the bridge believes and does about the account, held against the truth.

use rickbrain_events::{Action, Event, HaltKind, Money, Record, Span, Timestamp};
use rickbrain_node::link::HostKind;

use super::World;
use crate::firm::{MOMENT, Reading};
use crate::market::{BAR_MOVE, STEP};
use crate::setting::{Edit, Setting};
use crate::violation::Checked;
use crate::{Circumstance, Invariant};

/// A commission or a spread that the broker has yet to report.
pub(super) const TOLERANCE: f64 = 75.0;
/// The terminal states a tick's value again only once it has drifted by 1%.
const RATE_DRIFT: f64 = 0.012;
/// The muscle cannot tell the server's time more closely than ticks are delayed.
pub(super) const CLOCK_PRECISION: Span = Span::seconds(5);
/// It follows a small jump of its machine's clock until the server has refuted it.
pub(super) const CLOCK_STRAY: Span = Span::minutes(3);
/// A symbol that was last quoted some seconds before its break may yet have history to come.
const HISTORY_PATIENCE: Span = Span::minutes(2);
/// The firm's own window, inside the blackout that config keeps.
const NEWS_BAN: Span = Span::minutes(1);

pub(super) struct Judge {
    /// Since when the muscle has had its terminal without a break.
    steady_since: Option<Timestamp>,
    /// The smallest that an edit has brought into force.
    daily_loss: f64,
    /// How far a peak or an anchor may be assumed too high, for want of ticks: a bar's range on the
    /// most that has been held.
    worst_case: f64,
    /// The same for one tick, which may pass before the bridge hears of a position.
    one_tick: f64,
    /// How far a peak can differ as ticks of one millisecond are taken in another order.
    tie: f64,
    /// The most that a drifting exchange rate can have put into a figure.
    rate_error: f64,
    is_below_kill: bool,
    /// At some point of the turn whose records are judged. It may be over by the turn's end.
    was_liquidating: bool,
    failed_check: Option<String>,
}

impl Judge {
    pub(super) fn new(setting: &Setting) -> Self {
        let (worst_case, one_tick, tie, rate_error, is_below_kill, failed_check) =
            Default::default();
        Self {
            steady_since: None,
            daily_loss: setting.terms.daily_loss,
            worst_case,
            one_tick,
            tie,
            rate_error,
            is_below_kill,
            was_liquidating: false,
            failed_check,
        }
    }
}

impl World<'_> {
    pub(super) fn is_steady(&self) -> bool {
        self.judge.steady_since.is_some_and(|since| since + MOMENT <= self.now)
    }

    /// The bridge reads no peak from one symbol's history while another's may yet come.
    fn awaits_history(&self) -> bool {
        let is_early = |since: &Timestamp| self.now < *since + HISTORY_PATIENCE + MOMENT;
        let is_silent = |since| {
            let mut held = self.account.positions.iter();
            held.any(|open| self.account.market(open.symbol).quote.time < since)
        };
        self.account.firm.terms.follows_equity()
            && self.judge.steady_since.filter(is_early).is_some_and(is_silent)
    }

    pub(super) fn is_liquidating(&self) -> bool {
        self.judge.was_liquidating || self.is_liquidating_still()
    }

    fn is_liquidating_still(&self) -> bool {
        let host = self.machine(HostKind::Muscle).muscle();
        host.is_some_and(|host| host.bridge().checkpoint().liquidating)
    }

    pub(super) fn end_muscles_turn(&mut self) {
        self.judge.was_liquidating = self.is_liquidating_still();
    }

    pub(super) fn break_steadiness(&mut self) {
        self.judge.steady_since = None;
    }

    /// It must follow every change of the account.
    pub(super) fn judge_account(&mut self) -> Checked {
        for circumstance in std::mem::take(&mut self.account.happened) {
            self.note_if(true, circumstance);
        }
        self.widen_allowances();
        self.judge_deeds()?;
        let (account, firm) = (&self.account, &self.account.firm);
        for open in account.ours() {
            Invariant::AlwaysAStop
                .require(open.stop.is_some(), format_args!("{} has none", open.ticket))?;
        }
        let (equity, [daily, overall]) = (firm.latest.equity, firm.floors(&firm.latest));
        let detail = format_args!("equity is {equity:.2}, and the floor {:.2}", daily.max(overall));
        // A trader's stop may be so near that a plain tick jumps it, as a gap would another.
        let jumped = self.setting.instruction_period.map_or(0.0, |_| account.slippage);
        let holds = equity + jumped > daily.max(overall);
        Invariant::FloorsHold.require(account.is_excused || holds, detail)?;
        let is_below = equity <= firm.kill_level(&firm.latest, firm.terms.daily_loss);
        let was_below = std::mem::replace(&mut self.judge.is_below_kill, is_below);
        self.note_if(is_below && !was_below, Circumstance::KillLevelCrossed);
        Ok(())
    }

    fn widen_allowances(&mut self) {
        let (account, firm) = (&self.account, &self.account.firm);
        let is_wounded = self.is_wounded(HostKind::Muscle);
        let judge = &mut self.judge;
        // An edit may come into force once it would not liquidate, or on a log that knows no other.
        if let Edit::DailyLoss(edited) = self.machines[HostKind::Muscle as usize].edit
            && (is_wounded
                || firm.latest.equity + TOLERANCE > firm.kill_level(&firm.latest, edited))
        {
            judge.daily_loss = judge.daily_loss.min(edited);
        }
        let in_euros =
            account.positions.iter().filter(|open| account.market(open.symbol).listing.is_in_euros);
        let profit: f64 = in_euros.map(|open| account.profit(open).to_f64().abs()).sum();
        judge.rate_error = judge.rate_error.max(profit * RATE_DRIFT);
        if firm.terms.follows_equity() {
            let held: f64 =
                account.positions.iter().map(|open| account.worth(open, open.open_price)).sum();
            let range = |open: &rickbrain_events::Position| {
                let bars = account.market(open.symbol).bars.iter().rev().take(2);
                bars.map(|bar| account.worth(open, bar.high - bar.low)).fold(0.0, f64::max)
            };
            let ranges: f64 = account.positions.iter().map(range).sum();
            judge.worst_case = judge.worst_case.max(ranges.max(held * BAR_MOVE as f64 / 1e6));
            judge.one_tick = judge.one_tick.max(held * 1e-5);
            let in_symbol = |of: &rickbrain_events::Position| -> f64 {
                let same = account.positions.iter().filter(|open| open.symbol == of.symbol);
                same.map(|open| account.worth(open, open.open_price)).sum()
            };
            let beside_largest = held - account.positions.iter().map(in_symbol).fold(0.0, f64::max);
            judge.tie = judge.tie.max(beside_largest * STEP as f64 / 1e6);
        }
    }

    pub(super) fn judge_beliefs(&mut self) -> Checked {
        let host = self.machine(HostKind::Muscle).muscle().filter(|_| self.terminal.is_connected());
        let bridge = host.map(|host| host.bridge()).filter(|bridge| bridge.connection().is_some());
        let standing = bridge.and_then(|bridge| bridge.standing());
        let is_halted = bridge.is_some_and(|it| {
            it.halts().any(|kind| matches!(kind, HaltKind::Daily | HaltKind::Overall))
        });
        self.judge.steady_since = standing.map(|_| self.judge.steady_since.unwrap_or(self.now));
        let Some(ours) = standing.filter(|_| self.is_steady()) else { return Ok(()) };
        let (firm, tolerance) = (&self.account.firm, TOLERANCE + self.judge.rate_error);

        let slack = tolerance + self.judge.one_tick;
        let room = |at: &Reading| {
            at.equity - firm.kill_level(at, firm.terms.daily_loss) - at.night_foreseen
        };
        let (_, most_room) = firm.range(room);
        let detail =
            format_args!("equity has been {:.2} under the kill level for {MOMENT}", -most_room);
        let may_have_turned = self.now + CLOCK_PRECISION >= firm.day_ends();
        Invariant::KillInTime
            .require(is_halted || may_have_turned || most_room > -slack, detail)?;

        // Until history shows a deal, the bridge has new prices with an old balance.
        let lag = self.setting.deal_lag;
        if lag > Span::ZERO
            && self
                .account
                .deals
                .last()
                .is_some_and(|deal| deal.time + lag + CLOCK_PRECISION > self.now)
        {
            return Ok(());
        }
        for (index, (name, floor)) in
            [("daily", ours.daily.floor), ("overall", ours.overall.floor)].into_iter().enumerate()
        {
            let (theirs, _) = firm.range(|at| firm.floors(at)[index]);
            let detail = format_args!("our {name} floor is {floor}, and the firm's {theirs:.2}");
            let slack = if firm.terms.follows_equity() { slack + self.judge.tie } else { 0.01 };
            Invariant::FloorsAreTheFirms.require(
                may_have_turned || self.awaits_history() || floor.to_f64() >= theirs - slack,
                detail,
            )?;
        }

        let (least, most) = firm.range(|at| at.equity);
        let detail =
            format_args!("our equity is {}, and the true one {least:.2} to {most:.2}", ours.equity);
        let agrees = (least - tolerance..=most + tolerance).contains(&ours.equity.to_f64());
        Invariant::FiguresAgree.require(agrees, detail)
    }

    pub(super) fn judge_record(&mut self, record: &Record) -> Checked {
        self.judge.was_liquidating |= matches!(&record.event, Event::Halted(it) if it.liquidate);
        let (firm, judge) = (&self.account.firm, &self.judge);
        // A tick may come ahead of the news that a position has been closed.
        let unheard = || {
            self.account
                .move_after_closes_by_hand(self.now - self.setting.deal_lag - CLOCK_PRECISION)
        };
        let slack = || TOLERANCE + judge.rate_error + judge.worst_case + unheard();
        let is_sick = |level: &dyn Fn(&Reading) -> f64, what: &str| {
            let ((equity, _), (_, level)) = (firm.range(|at| at.equity), firm.range(level));
            let detail =
                format_args!("equity is {equity:.2} at least, and the {what} {level:.2} at most");
            Invariant::HealthyIsLeftAlone.require(equity <= level + slack(), detail)
        };
        match &record.event {
            // One without a level is inherited.
            Event::Halted(halted) if halted.liquidate && halted.level.is_some() => {
                is_sick(&|at| firm.kill_level(at, judge.daily_loss) + at.night, "kill level")
            }
            Event::Breached(_) => {
                let tighter =
                    |at: &Reading| (firm.terms.daily_loss - judge.daily_loss) * at.anchor.max(1e5);
                is_sick(&|at| (firm.floors(at)[0] + tighter(at)).max(firm.floors(at)[1]), "floor")
            }
            Event::PositionClosed(closed) => {
                let deals = self
                    .account
                    .deals
                    .iter()
                    .filter(|deal| deal.of.is_some_and(|part| part.ticket == closed.position));
                let net: Money = deals.map(crate::account::Dealt::net).sum();
                let detail =
                    format_args!("{} made {net}, and not {}", closed.position, closed.net_profit);
                Invariant::FiguresAgree.require(net == closed.net_profit, detail)
            }
            Event::OrderRequested(order) if !matches!(order.action, Action::MoveStop { .. }) => {
                self.judge_timing()
            }
            Event::Alert(alert) if alert.to_string().contains("it is not true that") => {
                self.judge.failed_check = Some(alert.to_string());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn judge_timing(&self) -> Checked {
        let is_near =
            |&release: &Timestamp| release - NEWS_BAN <= self.now && self.now <= release + NEWS_BAN;
        let is_banned = self.setting.terms.bans_news(self.setting.is_funded)
            && self.setting.releases.iter().flatten().any(is_near);
        Invariant::NewsIsRespected
            .require(!is_banned || self.is_liquidating() || !self.is_steady(), "an order left")
    }

    /// It comes last, so that a planted bug meets the invariant that is there for it.
    pub(super) fn check_self_checks(&self) -> Checked {
        self.judge
            .failed_check
            .as_ref()
            .map_or(Ok(()), |failed| Err(Invariant::SelfChecksHold.broken(failed)))
    }
}
