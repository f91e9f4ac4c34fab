//! The phases from the present one to the funded account, each with the days that it is lived on.

use rayon::prelude::*;
use rickbrain_audit::metrics::Interval;
use rickbrain_config::{Compliance, Config, Drawdown};
use rickbrain_events::Factor;

use super::account::{Account, Attempt, Ending, Funded};
use super::days::Day;
use super::{Odds, Payouts, TrackRecord};

/// In standard errors, to either side of a 95% interval.
const DOUBT: f64 = 1.96;

#[derive(Clone)]
pub(super) struct Road {
    /// At least one test, and then the funded account.
    phases: Vec<(Compliance, TrackRecord)>,
    /// As a multiple of the config's.
    pub(super) size: f64,
    /// False where the days were not sized by the config.
    follows_config: bool,
    pub(super) days_allowed: u32,
    pub(super) payouts: Payouts,
}

/// One fee's worth.
#[derive(Debug, Clone, Default)]
pub(super) struct Walk {
    pub(super) attempts: Vec<Attempt>,
    pub(super) funded: Option<Funded>,
}

impl Walk {
    pub(super) fn is_alive(&self) -> bool {
        self.attempts.iter().all(|one| one.ending == Ending::Pass)
    }

    pub(super) fn days_in_tests(&self) -> f64 {
        self.attempts.iter().map(|one| one.days).sum()
    }
}

impl Road {
    pub(super) fn new<'a>(
        phases: impl Iterator<Item = (&'a Config, TrackRecord)>,
        size: f64,
        days_allowed: u32,
        payouts: Payouts,
    ) -> Self {
        let phases = phases.map(|(config, record)| (config.rules.clone(), record)).collect();
        Self { phases, size, follows_config: true, days_allowed, payouts }
    }

    /// Nothing closes its positions before a floor.
    pub(super) fn by_hand(&self) -> Self {
        let mut road =
            self.changed(|record| record.changed(|day| Day { is_unguarded: true, ..day }));
        road.phases.iter_mut().for_each(|(rules, _)| rules.kill_at_fraction = Factor::ONE);
        Self { follows_config: false, ..road }
    }

    fn changed(&self, change: impl Fn(&TrackRecord) -> TrackRecord) -> Self {
        let phases = self.phases.iter().map(|(rules, record)| (rules.clone(), change(record)));
        Self { phases: phases.collect(), ..*self }
    }

    pub(super) fn times(&self, size: f64) -> Self {
        Self { size, ..self.changed(|record| record.times(size)) }
    }

    pub(super) fn without_skill(&self) -> Self {
        self.changed(|record| record.shifted(-record.mean()))
    }

    /// In each phase, as much of `held` as has the volatility that the strategy has there.
    pub(super) fn holding(&self, held: &TrackRecord) -> Self {
        let is_unguarded = !self.follows_config;
        let held = held.changed(|day| Day { is_unguarded, ..day });
        let road = self.changed(|own| held.times(own.volatility() / held.volatility()));
        Self { follows_config: false, ..road }
    }

    /// Of the present phase.
    pub(super) fn record(&self) -> &TrackRecord {
        &self.phases[0].1
    }

    /// The risk per trade and the target volatility: whichever sized its days.
    pub(super) fn sizing(&self) -> [Option<f64>; 2] {
        let rules = &self.phases[0].0;
        let by_risk = rules.target_volatility_pct.is_none().then_some(rules.risk_per_trade_pct);
        let both = [by_risk, rules.target_volatility_pct];
        both.map(|one| one.filter(|_| self.follows_config).map(Factor::to_f64))
    }

    fn tests(&self) -> &[(Compliance, TrackRecord)] {
        &self.phases[..self.phases.len() - 1]
    }

    pub(super) fn profit_targets(&self) -> Vec<f64> {
        self.tests()
            .iter()
            .filter_map(|(rules, _)| Some(rules.profit_target_pct?.to_f64()))
            .collect()
    }

    /// A fair game reaches a target before a loss in proportion to their distances. Under a floor
    /// that trails, each further step is as likely to be survived as the first.
    pub(super) fn luck_given_time(&self) -> f64 {
        let chance = |(rules, _): &(Compliance, _)| {
            let room = (rules.max_overall_drawdown_pct * rules.kill_at_fraction).to_f64();
            let target = rules.profit_target_pct.unwrap_or_default().to_f64();
            match rules.drawdown_type {
                Drawdown::Static => room / (room + target),
                Drawdown::Trailing => libm::exp(-target / room),
            }
        };
        self.tests().iter().map(chance).product()
    }

    /// Takes a walk to its end: on history's own days from `share` of the way through it, and on
    /// resampled ones once those run out. Every road draws the same numbers for one `path`, so that
    /// luck does not decide between two of them.
    pub(super) fn finish(&self, mut walk: Walk, mut share: f64, seed: u64, path: u32) -> Walk {
        for (phase, (rules, record)) in self.phases.iter().enumerate().skip(walk.attempts.len()) {
            let drawn = record.resampled(seed, u64::from(path) << 8 | phase as u64);
            let (account, days) = (Account::open(rules), record.rest(share).iter().chain(drawn));
            if !walk.is_alive() {
                break;
            } else if phase < self.tests().len() {
                let attempt = account.attempt(days, self.days_allowed);
                share += attempt.days / record.days.len().max(1) as f64;
                walk.attempts.push(attempt);
            } else {
                walk.funded = Some(account.be_funded(days, self.days_allowed, self.payouts));
            }
        }
        walk
    }

    /// Its intervals take the record to be typical of the future.
    pub(super) fn odds(&self, paths: u32, seed: u64) -> Odds {
        let walks: Vec<Walk> = (0..paths)
            .into_par_iter()
            .map(|path| self.finish(Walk::default(), 1.0, seed, path))
            .collect();
        Odds::of(self, &walks, |_| walks.len() as f64)
    }

    /// Its intervals of passing and of being funded allow for how little the record tells of the
    /// true mean.
    pub(super) fn odds_with_doubt(&self, paths: u32, seed: u64) -> Odds {
        let [worst, best] = [-DOUBT, DOUBT].map(|errors| {
            self.changed(|record| record.shifted(errors * record.error_of_mean())).odds(paths, seed)
        });
        let mut odds = self.odds(paths, seed);
        let widen = |own: &mut Interval, worst: Interval, best: Interval| {
            *own = Interval { low: own.low.min(worst.low), high: own.high.max(best.high) };
        };
        widen(&mut odds.pass.interval, worst.pass.interval, best.pass.interval);
        if let (Some(own), Some(worst), Some(best)) =
            (&mut odds.prospects, worst.prospects, best.prospects)
        {
            widen(&mut own.funded_interval, worst.funded_interval, best.funded_interval);
        }
        odds
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rickbrain_config::Preset;

    use super::*;

    /// Fat-tailed days of twelve steps, with exactly this Sharpe ratio and volatility.
    fn record(sharpe: f64, volatility: f64) -> TrackRecord {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut normal = move || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        let day = |_| {
            let spread =
                0.001 / ((0..5).map(|_| normal()).map(|one| one * one).sum::<f64>() / 5.0).sqrt();
            let (mut gain, mut lowest, mut highest) = (0.0, 0.0_f64, 0.0_f64);
            for _ in 0..12 {
                gain += spread * normal();
                (lowest, highest) = (lowest.min(gain), highest.max(gain));
            }
            let [gain, lowest, highest] = [gain, lowest, highest].map(Factor::from_f64);
            Day { gain, lowest, highest, opened_a_position: true, ..Day::default() }
        };
        let raw = TrackRecord { days: (0..20_000).map(day).collect(), trades: 20_000 };
        let sized = raw.times(volatility / raw.volatility());
        sized.shifted(sharpe * volatility / 365.0 - sized.mean())
    }

    fn road(record: &TrackRecord, days: u32) -> Road {
        let phases = Config::parse(&Preset::DEFAULT.text()).unwrap().phases_ahead().unwrap();
        Road::new(phases.iter().map(|one| (one, record.clone())), 1.0, days, Payouts::default())
    }

    #[test]
    fn without_skill_and_with_ample_time_three_in_ten_are_funded() {
        // The guard is at 9%, and the targets are 10% and 5%.
        let fair = 9.0 / 19.0 * 9.0 / 14.0;
        assert!((road(&TrackRecord::default(), 1).luck_given_time() - fair).abs() < 1e-9);
        let odds = road(&record(1.5, 0.2), 5_000).without_skill().odds(2_000, 0);
        let Interval { low, high } = odds.prospects.unwrap().funded_interval;
        assert!(low < fair && fair < high && high - low < 0.05, "{low} to {high}");
    }

    #[test]
    fn one_rally_passes_one_phase_and_is_not_lived_again() {
        let gain = Factor::new(1, 2);
        let mut days = vec![Day { opened_a_position: true, ..Day::default() }; 400];
        days[..12].fill(Day { gain, highest: gain, opened_a_position: true, ..Day::default() });
        let walk = road(&TrackRecord { days, trades: 400 }, 100).finish(Walk::default(), 0.0, 0, 0);
        let endings: Vec<_> = walk.attempts.iter().map(|one| (one.ending, one.days)).collect();
        assert_eq!(endings, [(Ending::Pass, 10.0), (Ending::Undecided, 100.0)]);
    }

    /// The figures are those of a separate model, of 6,000 paths, whose days have lows and no highs.
    /// Ours also compound, which gets to a target a little sooner.
    #[test]
    fn a_planted_sharpe_ratio_gives_the_known_odds_in_one_year_and_in_three() {
        for (sharpe, volatility, known) in [
            (0.5, 0.10, [0.22, 0.55]),
            (0.5, 0.15, [0.40, 0.49]),
            (1.0, 0.10, [0.39, 0.79]),
            (1.0, 0.15, [0.57, 0.66]),
        ] {
            let days = record(sharpe, volatility).changed(|day| Day { highest: day.gain, ..day });
            let found = road(&days, 1_095).odds(2_000, 0).prospects.unwrap();
            let found = [found.funded_in_one_year, found.funded_in_three_years];
            let is_near = |at: usize| (found[at] - known[at]).abs() < 0.06;
            assert!(is_near(0) && is_near(1), "{sharpe} at {volatility}: {found:?}");
        }
    }
}
