//! One account under one phase's rules, a day at a time. The floors and the count of days are the
//! bridge's own.

use rickbrain_config::{AfterPayout, Compliance, LossRules, Progress, TrailingBasis};
use rickbrain_events::{Factor, Money};

use super::Payouts;
use super::days::Day;

/// Of the initial balance: about what a smallest lot risks. The bridge halts once none fits.
pub(super) const LEAST_ROOM: Factor = Factor::new(1, 4);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    Pass,
    /// Our overall loss guard ended it.
    Halt,
    Breach,
    #[default]
    Undecided,
}

/// How a phase with a target went.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Attempt {
    pub(super) ending: Ending,
    pub(super) days: f64,
    pub(super) had_a_daily_halt: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Funded {
    pub(super) days_to_payout: Option<u32>,
    /// The trader's share.
    pub(super) paid: Money,
}

pub(super) struct Account<'a> {
    rules: &'a Compliance,
    floors: LossRules,
    equity: Money,
    /// What a day's shares are of: its equity, or less while it holds what was sized near a floor.
    stake: Money,
    peak: Money,
    progress: Progress,
    had_a_daily_halt: bool,
    /// With nothing open, it takes over the positions of the next day that has an entry, at that
    /// day's first prices.
    is_closed: bool,
    /// What those had made before it did, as a share of equity.
    unearned: Factor,
}

impl<'a> Account<'a> {
    pub(super) fn open(rules: &'a Compliance) -> Self {
        Self {
            rules,
            floors: rules.loss_rules(),
            equity: rules.initial_balance,
            stake: rules.initial_balance,
            peak: rules.initial_balance,
            progress: Progress::default(),
            had_a_daily_halt: false,
            is_closed: true,
            unearned: Factor::ZERO,
        }
    }

    pub(super) fn attempt<'d>(
        mut self,
        days: impl Iterator<Item = &'d Day>,
        allowed: u32,
    ) -> Attempt {
        let (rules, mut ended) = (self.rules, (Ending::Undecided, allowed));
        let goal = rules.initial_balance + rules.profit_target().unwrap_or_default();
        for (number, day) in (1..=allowed).zip(days) {
            let is_banked =
                self.progress.meets_target(rules) && self.progress.meets_best_day(rules);
            // The bridge then earns the missing days with the smallest lot.
            let lost = if is_banked && self.is_closed && rules.trading_day_min_profit_pct.is_none()
            {
                self.progress.days_traded += u32::from(day.opened_a_position);
                None
            } else {
                self.live(day, Some(goal).filter(|_| !self.progress.meets_target(rules)))
            };
            let has_passed = self.equity >= goal && self.has_its_days();
            if let Some(ending) = lost.or(has_passed.then_some(Ending::Pass)) {
                ended = (ending, number);
                break;
            }
        }
        Attempt { ending: ended.0, days: ended.1.into(), had_a_daily_halt: self.had_a_daily_halt }
    }

    /// Every profit is withdrawn as soon as it may be, with all positions closed for it.
    pub(super) fn be_funded<'d>(
        mut self,
        days: impl Iterator<Item = &'d Day>,
        followed: u32,
        terms: Payouts,
    ) -> Funded {
        let (initial, mut funded, mut due) =
            (self.rules.initial_balance, Funded::default(), terms.every_days);
        for (number, day) in (1..=followed).zip(days) {
            if self.live(day, None).is_some() {
                break;
            }
            let profit = self.equity - initial;
            if number >= due && profit.is_positive() && self.has_its_days() {
                funded.paid += (profit * terms.split).to_cents();
                funded.days_to_payout.get_or_insert(number);
                due = number + terms.every_days;
                let peak = match self.rules.trailing_after_payout {
                    AfterPayout::Shift => self.peak - profit,
                    AfterPayout::Reset => initial,
                    AfterPayout::Keep => self.peak,
                };
                self = Self { peak, ..Self::open(self.rules) };
            }
        }
        funded
    }

    fn has_its_days(&self) -> bool {
        self.progress.meets_days(self.rules) && self.progress.meets_best_day(self.rules)
    }

    /// Says if the day ends the account. Its low is taken to come before its high, at which
    /// everything is closed if it reaches `goal`.
    fn live(&mut self, day: &Day, goal: Option<Money>) -> Option<Ending> {
        if self.is_closed && day.is_mid_trade {
            return None;
        }
        let (start, takes_over) = (self.equity, self.is_closed && day.floating[0] != Factor::ZERO);
        if self.is_closed || day.floating[0] == Factor::ZERO {
            self.stake = start;
        }
        let [held, still_held] = self.floating(day);
        let held = self.stake * held;
        if self.rules.trailing_basis == TrailingBasis::DayEndBalance {
            self.peak = self.peak.max(start - held);
        }
        let daily = self.floors.daily_limit(start - held, held);
        let overall = self.floors.overall_limit(self.peak);
        let kill = daily.kill.max(overall.kill);
        if let Some(at_stops) = day.at_stops.filter(|_| day.opened_a_position) {
            if start - overall.kill < self.rules.initial_balance * LEAST_ROOM {
                return Some(Ending::Halt);
            }
            self.stake = stake_within(start, start - kill, at_stops);
        }
        let stake = self.stake;
        let [lowest, highest] = [day.lowest, day.highest].map(|share| start + stake * share);
        let is_killed = lowest <= kill;
        let closed_at = match is_killed {
            true => Some(self.killed_at(kill.min(start), day)),
            false => goal.filter(|&goal| highest >= goal).map(|goal| goal.max(start)),
        };
        let is_down_to = |level: Money| is_killed && closed_at <= Some(level);
        if day.held_over_a_ban || is_down_to(daily.floor.max(overall.floor)) {
            return Some(Ending::Breach);
        }
        if is_down_to(overall.kill) {
            return Some(Ending::Halt);
        }
        self.had_a_daily_halt |= is_killed;
        self.is_closed = closed_at.is_some();
        self.equity = closed_at.unwrap_or(start + stake * day.gain);
        self.stake += stake * day.gain;
        if self.rules.trailing_basis == TrailingBasis::Equity {
            self.peak = self.peak.max(closed_at.unwrap_or(highest));
        }
        let floating = if self.is_closed { Money::ZERO } else { stake * still_held };
        let (balance, opened) = (self.equity - floating, day.opened_a_position || takes_over);
        self.progress = Progress {
            // Where two blocks of days meet, one's open profit takes the place of the other's.
            profit: balance - self.rules.initial_balance,
            ..self.progress.with_day(balance - (start - held), floating, opened, self.rules)
        };
        None
    }

    /// Price is taken to jump as far past the guard as it did past the stops.
    fn killed_at(&self, kill: Money, day: &Day) -> Money {
        let lowest = self.equity + self.stake * day.lowest;
        let jump = day.at_stops.map_or(Factor::ZERO, |stops| stops - day.lowest).max(Factor::ZERO);
        if day.is_unguarded { lowest } else { lowest.max(kill - self.stake * jump) }
    }

    /// This account's own open profit as the day begins and ends.
    fn floating(&mut self, day: &Day) -> [Factor; 2] {
        let [before, after] = day.floating;
        if self.is_closed || before == Factor::ZERO {
            self.unearned = before;
        }
        let held = before - self.unearned;
        if day.opened_a_position || after == Factor::ZERO {
            self.unearned = Factor::ZERO;
        }
        [held, after - self.unearned]
    }
}

/// As the bridge sizes an entry: with every stop hit, no more than `room` is lost.
fn stake_within(equity: Money, room: Money, at_stops: Factor) -> Money {
    let (room, risk) = (room.max(Money::ZERO), Factor::ZERO - at_stops);
    if equity * risk > room { room.over(risk) } else { equity }
}

#[cfg(test)]
mod tests {
    use rickbrain_config::{Config, Preset};

    use super::*;

    fn rules(preset: &str, phase: usize) -> Compliance {
        let config = Config::parse(&preset.parse::<Preset>().unwrap().text()).unwrap();
        config.phases_ahead().unwrap().remove(phase).rules
    }

    /// In per cent: the gain and the low. A trade opens and closes within it.
    fn day(gain: f64, lowest: f64) -> Day {
        let [gain, lowest] = [gain, lowest].map(|share| Factor::from_f64(share / 100.0));
        Day {
            gain,
            lowest,
            highest: gain.max(Factor::ZERO),
            opened_a_position: true,
            ..Day::default()
        }
    }

    fn attempt(preset: &str, days: &[Day]) -> (Ending, f64) {
        let attempt = Account::open(&rules(preset, 0)).attempt(days.iter().cycle(), 40);
        (attempt.ending, attempt.days)
    }

    #[test]
    fn a_loss_held_over_midnight_counts_against_the_next_day() {
        let down = Factor::new(-3, 2);
        let first = Day { floating: [Factor::ZERO, down], ..day(-3.0, -3.0) };
        let second = Day { floating: [down, Factor::ZERO], is_unguarded: true, ..day(6.0, -2.5) };
        assert_eq!(attempt("ftmo-swing", &[first, second]), (Ending::Breach, 2.0));
        let closed_each_day = [day(-3.0, -3.0), Day { is_unguarded: true, ..day(6.0, -2.5) }];
        assert_eq!(attempt("ftmo-swing", &closed_each_day).0, Ending::Pass);
    }

    #[test]
    fn the_guard_cuts_a_day_short_and_in_the_end_halts() {
        // Each day would have come back, but is closed 4,500 down.
        assert_eq!(attempt("ftmo-swing", &[day(1.0, -6.0)]), (Ending::Halt, 2.0));
        assert_eq!(attempt("ftmo-swing", &[day(0.1, -4.0)]), (Ending::Undecided, 40.0));
    }

    #[test]
    fn a_target_waits_for_the_trading_days_and_for_the_best_day_to_shrink() {
        assert_eq!(attempt("ftmo-swing", &[day(12.0, 0.0), day(-4.0, -4.0)]), (Ending::Pass, 4.0));
        let mut days = vec![day(2.0, 0.0); 40];
        days[0] = day(9.0, 0.0);
        // 9,000, then 1,000 to the target, then 2% a day until the rest is as much again.
        assert_eq!(attempt("ftmo-1step", &days), (Ending::Pass, 6.0));
    }

    #[test]
    fn a_trailing_floor_follows_the_midnight_balance() {
        let mut days = vec![day(-2.0, -2.0); 40];
        days[0] = day(8.0, 0.0);
        assert_eq!(attempt("ftmo-1step", &days), (Ending::Halt, 6.0));
        assert_eq!(attempt("ftmo-swing", &days), (Ending::Halt, 10.0));
    }

    #[test]
    fn near_the_floor_an_entry_risks_only_the_room_that_is_left() {
        let risking = |share: i64, day| Day { at_stops: Some(Factor::new(-share, 2)), ..day };
        let rules = rules("ftmo-swing", 0);
        let mut account = Account { equity: Money::new(92_000, 0), ..Account::open(&rules) };
        // Three quarters of the way to its stop, and then twice as far ahead.
        assert_eq!(account.live(&risking(2, day(4.0, -1.5)), None), None);
        assert_eq!(account.equity, Money::new(94_000, 0));
        assert_eq!(account.live(&risking(4, day(-6.0, -6.0)), None), Some(Ending::Breach));
    }

    #[test]
    fn each_payout_takes_the_traders_share_and_starts_afresh() {
        let mut days = vec![Day::default(); 10];
        days[0] = day(1.0, 0.0);
        let terms = Payouts { every_days: 10, ..Payouts::default() };
        let funded =
            Account::open(&rules("ftmo-swing", 2)).be_funded(days.iter().cycle(), 35, terms);
        assert_eq!(funded, Funded { days_to_payout: Some(10), paid: Money::new(3 * 800, 0) });
    }
}
