//! What many walks along one road come to.

use rickbrain_audit::metrics::Interval;
use serde::{Deserialize, Serialize};

use super::account::Ending;
use super::road::{Road, Walk};
use crate::statistics::{mean, quantile};

/// The 10th, 50th and 90th percentiles.
pub(crate) type Spread = [Option<f64>; 3];

/// The four rates are of the present phase, and add up to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Odds {
    pub(crate) risk_per_trade: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) target_volatility: Option<f64>,
    /// As a multiple of the config's, or of the statement's.
    #[serde(default)]
    pub(crate) size: Option<f64>,
    /// A year's, of the days that it was worked out on.
    #[serde(default)]
    pub(crate) volatility: Option<f64>,
    pub(crate) attempts: usize,
    /// Attempts that overlap in time tell much the same story. The intervals go by this.
    pub(crate) independent_attempts: f64,
    #[serde(default)]
    pub(crate) pass_rate: Option<f64>,
    pub(crate) pass: Rate,
    /// Our overall loss guard ended it.
    pub(crate) halt: Rate,
    pub(crate) breach: Rate,
    pub(crate) undecided: Rate,
    /// Attempts in which the daily guard fired, however they ended.
    pub(crate) daily_halt_rate: f64,
    pub(crate) days_to_pass: Spread,
    #[serde(flatten)]
    pub(crate) prospects: Option<Prospects>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub(crate) rate: f64,
    pub(crate) interval: Interval,
}

/// Of the whole road. Every rate is of all who paid the fee, and days count from the first.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prospects {
    pub(crate) funded_rate: f64,
    pub(crate) funded_interval: Interval,
    pub(crate) funded_in_one_year: f64,
    pub(crate) funded_in_three_years: f64,
    pub(crate) days_to_funded: Spread,
    pub(crate) payout_rate: f64,
    pub(crate) days_to_payout: Spread,
    /// Payouts less the fee.
    pub(crate) mean_net: f64,
    pub(crate) net: Spread,
    /// How often the payouts came to more than the fee.
    pub(crate) gain_rate: f64,
}

fn spread(values: &[f64]) -> Spread {
    [0.1, 0.5, 0.9].map(|fraction| quantile(values, fraction))
}

impl Odds {
    /// `independent` says how many of the walks count, if each lasts so many days.
    pub(super) fn of(road: &Road, walks: &[Walk], independent: impl Fn(f64) -> f64) -> Self {
        let firsts = || walks.iter().filter_map(|walk| walk.attempts.first());
        let share = |count: usize| count as f64 / walks.len() as f64;
        let independent_attempts = independent(mean(&Vec::from_iter(firsts().map(|one| one.days))));
        let rate = |ending: Ending| {
            let rate = share(firsts().filter(|one| one.ending == ending).count());
            Rate { rate, interval: Interval::of_rate(rate, independent_attempts) }
        };
        let passed = firsts().filter(|one| one.ending == Ending::Pass);
        let [risk_per_trade, target_volatility] = road.sizing();
        Self {
            risk_per_trade,
            target_volatility,
            size: Some(road.size),
            volatility: Some(road.record().volatility()),
            attempts: walks.len(),
            independent_attempts,
            pass_rate: Some(rate(Ending::Pass).rate),
            pass: rate(Ending::Pass),
            halt: rate(Ending::Halt),
            breach: rate(Ending::Breach),
            undecided: rate(Ending::Undecided),
            daily_halt_rate: share(firsts().filter(|one| one.had_a_daily_halt).count()),
            days_to_pass: spread(&Vec::from_iter(passed.map(|one| one.days))),
            prospects: Some(Prospects::of(road, walks, independent)),
        }
    }
}

impl Prospects {
    fn of(road: &Road, walks: &[Walk], independent: impl Fn(f64) -> f64) -> Self {
        let share = |count: usize| count as f64 / walks.len() as f64;
        let funded = || walks.iter().filter_map(|walk| Some((walk.days_in_tests(), walk.funded?)));
        let to_funded: Vec<f64> = funded().map(|(days, _)| days).collect();
        let to_payout =
            funded().filter_map(|(days, one)| Some(days + f64::from(one.days_to_payout?)));
        let to_payout: Vec<f64> = to_payout.collect();
        let net = |walk: &Walk| (walk.funded.unwrap_or_default().paid - road.payouts.fee).to_f64();
        let nets: Vec<f64> = walks.iter().map(net).collect();
        let within = |most: f64| share(to_funded.iter().filter(|&&days| days <= most).count());
        let samples = independent(mean(&Vec::from_iter(walks.iter().map(Walk::days_in_tests))));
        Self {
            funded_rate: share(to_funded.len()),
            funded_interval: Interval::of_rate(share(to_funded.len()), samples),
            funded_in_one_year: within(365.0),
            funded_in_three_years: within(3.0 * 365.0),
            days_to_funded: spread(&to_funded),
            payout_rate: share(to_payout.len()),
            days_to_payout: spread(&to_payout),
            mean_net: mean(&nets),
            net: spread(&nets),
            gain_rate: share(nets.iter().filter(|&&net| net > 0.0).count()),
        }
    }
}
