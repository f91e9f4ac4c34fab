//! Whether to pay for a firm's challenge: the odds along its whole road, beside those of luck.
//!
//! The live code plays each phase from real start dates. It also plays all of history once, and
//! those days, drawn in other orders, give what no start date can: the same odds without skill, at
//! other firms, and over more time than history has.

mod account;
#[cfg(test)]
mod against_engine;
mod days;
mod history;
mod holding;
mod odds;
mod road;
mod stretches;
mod trader;

pub(crate) use odds::{Odds, Prospects, Rate};
use rickbrain_audit::metrics::Interval;
use rickbrain_config::{Config, Preset, STRATEGY_KEYS};
use rickbrain_events::{Factor, Money};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::lab::Session;
use crate::{Period, Result, Study, require};
use days::TrackRecord;
use road::Road;

const USUAL_DAYS: u32 = 365;
const DAYS_MAX: u32 = 36_500;
const USUAL_SIZES: [f64; 2] = [0.5, 2.0];
const SIZES_MAX: usize = 20;
const PATHS_MAX: u32 = 100_000;
/// For the three rows that the verdict compares, whatever `--paths` says.
const BASELINE_PATHS_MIN: u32 = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    /// Risks per trade or target volatilities, beside the config's. Without any, half and twice it.
    pub risks: Vec<f64>,
    /// How long each phase may take, and how long the funded account is followed.
    pub days: Option<u32>,
    pub every_days: Option<u32>,
    /// How many times the road is walked on resampled days.
    pub paths: u32,
    #[serde(default)]
    pub payouts: Payouts,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Payouts {
    pub fee: Money,
    /// The trader's share of a profit.
    pub split: Factor,
    pub every_days: u32,
}

impl Default for Payouts {
    fn default() -> Self {
        Self { fee: Money::ZERO, split: Factor::new(8, 1), every_days: 14 }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChallengeReport {
    /// Of the present phase. These and the prospects are at the config's own risk: from history,
    /// or resampled where history holds no attempt.
    pub(crate) pass_rate: f64,
    pub(crate) halt_rate: f64,
    pub(crate) breach_rate: f64,
    /// Format 1 has neither of the next two.
    #[serde(flatten)]
    pub(crate) prospects: Option<Prospects>,
    #[serde(flatten)]
    pub(crate) comparison: Option<Comparison>,
    pub(crate) risk_per_trade: Option<f64>,
    pub(crate) profit_target: f64,
    pub(crate) days_allowed: u32,
    pub(crate) history: Vec<Odds>,
    pub(crate) bootstrapped: Vec<Odds>,
    pub(crate) warnings: Vec<String>,
}

/// What the strategy's days come to when they are resampled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub(crate) resampled: Odds,
    pub(crate) no_skill: Odds,
    /// How often luck alone is funded, at any size, if no phase has a limit of time.
    pub(crate) luck_given_time: f64,
    /// None for a statement without prices.
    pub(crate) buy_and_hold: Option<Odds>,
    /// The best first.
    pub(crate) presets: Vec<AtFirm>,
    pub(crate) profit_targets: Vec<f64>,
    pub(crate) payouts: Payouts,
    pub(crate) days_of_history: usize,
    pub(crate) trades: u32,
    pub(crate) sharpe: Option<f64>,
    pub(crate) sharpe_interval: Option<Interval>,
    /// Something in the warnings flatters these days.
    pub(crate) is_flattered: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AtFirm {
    pub(crate) preset: String,
    #[serde(flatten)]
    pub(crate) odds: Odds,
}

/// The roads that one run compares.
struct Roads {
    /// From the smallest size to the largest. One is the config's own.
    sized: Vec<Road>,
    firms: Vec<(Preset, Road)>,
}

impl Challenge {
    fn days_allowed(&self, period: Period) -> u32 {
        self.days.unwrap_or(((period.days() / 2.0) as u32).clamp(1, USUAL_DAYS))
    }

    pub(crate) fn check(&self, study: &Study) -> Result<()> {
        let subject = study.subject()?;
        self.check_terms(&subject)?;
        history::check(self, study.period, self.sized(&subject)?.len())
    }

    fn check_terms(&self, config: &Config) -> Result<()> {
        let phase = config.rules.phase;
        let cause = format!(
            "the {phase} phase has no profit_target_pct to pass; try --set phase=challenge"
        );
        require(
            config.rules.profit_target_pct.is_some() && config.phases_ahead()?.len() > 1,
            cause,
        )?;
        let periods = [self.days, self.every_days, Some(self.payouts.every_days)];
        let are_days = periods.iter().flatten().all(|days| (1..=DAYS_MAX).contains(days));
        require(are_days, format!("--days, --every and --payout-days are 1 to {DAYS_MAX}"))?;
        require(self.paths <= PATHS_MAX, format!("--paths is {PATHS_MAX} at most"))?;
        require(self.risks.len() <= SIZES_MAX, format!("--risk takes {SIZES_MAX} values at most"))?;
        let Payouts { fee, split, .. } = self.payouts;
        require(fee >= Money::ZERO, "--fee cannot be negative")?;
        require(split.is_positive() && split <= Factor::ONE, "--split is a fraction; 0.8 is 80%")
    }

    /// They are ranked on resampled days alone.
    fn firms(&self) -> &'static [Preset] {
        if self.paths > 0 { &Preset::ALL } else { &[] }
    }

    /// Each multiple of the config's own size, with its phases. The smallest comes first.
    fn sized(&self, subject: &Config) -> Result<Vec<(f64, Vec<Config>)>> {
        let (phases, own) = (subject.phases_ahead()?, size_of(subject).1.to_f64());
        let at = |size: f64| -> Result<_> {
            Ok((size, phases.iter().map(|one| resized(one, size)).collect::<Result<_>>()?))
        };
        let mut all = vec![(1.0, phases.clone())];
        for risk in &self.risks {
            all.push(at(risk / own)?);
        }
        if self.risks.is_empty() {
            all.extend(USUAL_SIZES.into_iter().filter_map(|size| at(size).ok()));
        }
        // The sort is stable, so the config's own stays.
        all.sort_by_key(|(_, phases)| size_of(&phases[0]).1);
        all.dedup_by_key(|(_, phases)| size_of(&phases[0]).1);
        Ok(all)
    }

    pub(crate) fn conduct(&self, session: &mut Session<'_>) -> Result<ChallengeReport> {
        let (study, subject) = (session.study, session.study.subject()?);
        let (sized, days_allowed) = (self.sized(&subject)?, self.days_allowed(study.period));
        let firms = self.firms().iter().map(|&firm| Ok((firm, subject.phases_at(firm)?)));
        let firms: Vec<_> = firms.collect::<Result<_>>()?;
        let all =
            sized.iter().map(|(_, phases)| phases).chain(firms.iter().map(|(_, phases)| phases));
        let mut records = stretches::records(session, all.flatten())?.into_iter();
        let mut road = |size, phases: &[Config]| {
            Road::new(phases.iter().zip(&mut records), size, days_allowed, self.payouts)
        };
        let roads = Roads {
            sized: sized.iter().map(|(size, phases)| road(*size, phases)).collect(),
            firms: firms.iter().map(|(firm, phases)| (*firm, road(1.0, phases))).collect(),
        };
        let history = history::odds(self, session, &sized, &roads.sized)?;
        let held = holding::record(session.prices, &subject, study.period);
        let mut report =
            self.report(&roads, history, held.as_ref(), study.flags(&subject), study.seed);
        if report.history.is_empty() {
            let cause = format!(
                "History holds no attempt of {days_allowed} days, so all odds are resampled."
            );
            report.warnings.push(cause);
        }
        if session.prices.calendars.is_empty() {
            report
                .warnings
                .push("Without --calendar, no firm's news rules were applied.".to_owned());
        }
        Ok(report)
    }

    /// `flags` say what flatters the days.
    fn report(
        &self,
        roads: &Roads,
        history: Vec<Odds>,
        held: Option<&TrackRecord>,
        flags: Vec<String>,
        seed: u64,
    ) -> ChallengeReport {
        let place = roads.sized.iter().position(|road| road.size == 1.0).unwrap_or_default();
        let (own, many) = (&roads.sized[place], self.paths.max(BASELINE_PATHS_MIN));
        let resampled = own.odds_with_doubt(many, seed);
        let mut presets: Vec<AtFirm> = (roads.firms.iter())
            .map(|(firm, road)| AtFirm {
                preset: firm.name.to_owned(),
                odds: road.odds(self.paths, seed),
            })
            .collect();
        let merit = |one: &AtFirm| one.odds.prospects.map_or(0.0, |ahead| ahead.payout_rate);
        presets.sort_by(|left, right| merit(right).total_cmp(&merit(left)));
        let (sharpe, sharpe_interval) = own.record().sharpe(seed);
        let headline = history.get(place).unwrap_or(&resampled).clone();
        let sized = roads.sized.iter().filter(|_| self.paths > 0);
        ChallengeReport {
            pass_rate: headline.pass.rate,
            halt_rate: headline.halt.rate,
            breach_rate: headline.breach.rate,
            prospects: headline.prospects,
            comparison: Some(Comparison {
                resampled,
                no_skill: own.without_skill().odds(many, seed),
                luck_given_time: own.luck_given_time(),
                buy_and_hold: held.map(|held| own.holding(held).odds_with_doubt(many, seed)),
                presets,
                profit_targets: own.profit_targets(),
                payouts: self.payouts,
                days_of_history: own.record().days.len(),
                trades: own.record().trades,
                sharpe,
                sharpe_interval,
                is_flattered: !flags.is_empty(),
            }),
            risk_per_trade: headline.risk_per_trade,
            profit_target: own.profit_targets().first().copied().unwrap_or_default(),
            days_allowed: own.days_allowed,
            history,
            bootstrapped: sized.map(|road| road.odds(self.paths, seed)).collect(),
            warnings: flags,
        }
    }
}

/// The key that sets the size of its trades, and its value.
fn size_of(config: &Config) -> (&'static str, Factor) {
    let by_volatility = config.rules.target_volatility_pct.map(|it| ("target_volatility_pct", it));
    by_volatility.unwrap_or(("risk_per_trade_pct", config.rules.risk_per_trade_pct))
}

/// A strategy's own risk goes with the account's, or it would hold the size where it was.
fn resized(config: &Config, size: f64) -> Result<Config> {
    let listed = config.roster().into_iter().flat_map(|roster| roster.iter());
    let of_strategies = listed.filter_map(|one| {
        Some((format!("{STRATEGY_KEYS}{}.risk_per_trade_pct", one.name), one.risk_per_trade_pct?))
    });
    let (key, own) = size_of(config);
    let changes = of_strategies.chain([(key.to_owned(), own)]);
    let changes = changes.map(|(key, own)| (key, json!(Factor::from_f64(own.to_f64() * size))));
    Ok(config.with(&changes.collect::<Vec<_>>())?)
}
