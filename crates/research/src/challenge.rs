//! The odds of passing a firm's challenge.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_audit::metrics::Interval;
use rickbrain_config::Config;
use rickbrain_events::{Factor, HaltKind, Span, TrialOutcome};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::lab::Session;
use crate::markets::{BLOCK, Scenario};
use crate::statistics::{mean, quantile};
use crate::trial::Purpose;
use crate::{Period, Result, Study, Trial, require};

const USUAL_DAYS_MAX: u32 = 365;
const USUAL_MULTIPLES: [f64; 2] = [0.5, 2.0];
const TRIALS_MAX: usize = 200_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    /// Beside the config's own. Without any, half and twice that.
    pub risks: Vec<f64>,
    /// How long an attempt may take. Without it, a year or half the data.
    pub days: Option<u32>,
    pub every_days: u32,
    /// How many bootstrapped markets.
    pub paths: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChallengeReport {
    /// From history, at the config's own risk, as are the next two.
    pub(crate) pass_rate: f64,
    pub(crate) halt_rate: f64,
    pub(crate) breach_rate: f64,
    pub(crate) risk_per_trade: f64,
    pub(crate) profit_target: f64,
    pub(crate) days_allowed: u32,
    pub(crate) history: Vec<Odds>,
    pub(crate) bootstrapped: Vec<Odds>,
    pub(crate) warnings: Vec<String>,
}

/// The four rates add up to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Odds {
    pub(crate) risk_per_trade: f64,
    pub(crate) attempts: usize,
    /// Attempts that overlap in time tell much the same story. The intervals go by this.
    pub(crate) independent_attempts: f64,
    pub(crate) pass: Rate,
    /// Our overall loss guard ended it.
    pub(crate) halt: Rate,
    pub(crate) breach: Rate,
    pub(crate) undecided: Rate,
    /// Attempts in which the daily guard fired, however they ended.
    pub(crate) daily_halt_rate: f64,
    /// The 10th, 50th and 90th percentiles among those that passed.
    pub(crate) days_to_pass: [Option<f64>; 3],
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub(crate) rate: f64,
    pub(crate) interval: Interval,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    Pass,
    Halt,
    Breach,
    Undecided,
}

impl Challenge {
    fn days_allowed(&self, period: Period) -> u32 {
        self.days.unwrap_or(((period.days() / 2.0) as u32).clamp(1, USUAL_DAYS_MAX))
    }

    /// Only starts with all their days ahead: counting quick endings alone would tilt the odds.
    fn attempts(&self, period: Period) -> impl Iterator<Item = Period> {
        let (step, days) = (Span::days(self.every_days), self.days_allowed(period));
        let attempt = move |index| Period::of_days(period.from + step.times(index), days);
        (0..).map(attempt).take_while(move |attempt| attempt.to <= period.to)
    }

    /// From the least risk to the most.
    fn configs(&self, subject: &Config) -> Result<Vec<Config>> {
        let own = subject.rules.risk_per_trade_pct;
        let at = |risk: f64| subject.with(&[("risk_per_trade_pct".to_owned(), json!(risk))]);
        let mut configs = vec![subject.clone()];
        for &risk in &self.risks {
            configs.push(at(risk)?);
        }
        if self.risks.is_empty() {
            let usual = USUAL_MULTIPLES.map(|times| (own * Factor::from_f64(times)).to_f64());
            configs.extend(usual.into_iter().filter_map(|risk| at(risk).ok()));
        }
        configs.sort_by_key(|config| config.rules.risk_per_trade_pct);
        configs.dedup_by_key(|config| config.rules.risk_per_trade_pct);
        Ok(configs)
    }

    pub(crate) fn check(&self, study: &Study) -> Result<()> {
        let subject = study.subject()?;
        let phase = subject.rules.phase;
        let cause = format!(
            "the {phase} phase has no profit_target_pct to pass; try --set phase=challenge"
        );
        require(subject.rules.profit_target_pct.is_some(), cause)?;
        require(self.every_days > 0 && self.days != Some(0), "--days and --every are 1 or more")?;
        let (starts, days) = (self.attempts(study.period).count(), study.period.days());
        require(starts > 0, format!("an attempt cannot be longer than the data's {days:.1} days"))?;
        let trials = (starts + self.paths as usize) * self.configs(&subject)?.len();
        require(trials <= TRIALS_MAX, format!("that is {trials} trials; the limit is {TRIALS_MAX}"))
    }

    pub(crate) fn conduct(&self, session: &mut Session<'_>) -> Result<ChallengeReport> {
        let (study, prices, subject) = (session.study, session.prices, session.study.subject()?);
        let (whole, days_allowed) = (study.period, self.days_allowed(study.period));
        let attempt = |period| session.trial(&subject, period, Purpose::Challenge);
        let starts = self.attempts(whole).filter(|&period| prices.has_rows_in(period));
        let historical: Vec<_> =
            starts.map(|period| Trial { running: whole, ..attempt(period) }).collect();
        require(!historical.is_empty(), "no attempt has any prices")?;

        let mut warnings = session.study.flags(&subject);
        let has_blocks = whole.to - whole.from >= BLOCK.times(2);
        if !has_blocks && self.paths > 0 {
            warnings.push("Under eight weeks of data make no bootstrapped markets.".to_owned());
        }
        let mut random = ChaCha8Rng::seed_from_u64(study.seed);
        let path = |_| Trial {
            market: Scenario::Bootstrapped { drawn_from: whole, seed: random.random() },
            ..attempt(Period::of_days(whole.from, days_allowed))
        };
        let paths: Vec<_> = (0..self.paths).filter(|_| has_blocks).map(path).collect();

        let configs = self.configs(&subject)?;
        let history = odds(session, "Starts in history", &configs, &historical, Some(whole))?;
        let bootstrapped = odds(session, "Bootstrapped markets", &configs, &paths, None)?;
        let risk_per_trade = subject.rules.risk_per_trade_pct.to_f64();
        let own = history
            .iter()
            .find(|odds| odds.risk_per_trade == risk_per_trade)
            .unwrap_or(&history[0]);
        Ok(ChallengeReport {
            pass_rate: own.pass.rate,
            halt_rate: own.halt.rate,
            breach_rate: own.breach.rate,
            risk_per_trade,
            profit_target: subject.rules.profit_target_pct.unwrap_or_default().to_f64(),
            days_allowed,
            history,
            bootstrapped,
            warnings,
        })
    }
}

/// Every config on the same attempts. `shared` is the history that they all lie in, if they do.
fn odds(
    session: &mut Session<'_>,
    stage: &str,
    configs: &[Config],
    attempts: &[Trial],
    shared: Option<Period>,
) -> Result<Vec<Odds>> {
    let at_each_risk =
        configs.iter().flat_map(|config| attempts.iter().map(|one| one.with_config(config)));
    let outcomes = session.run(stage, &at_each_risk.collect::<Vec<_>>())?;
    let each = configs.iter().zip(outcomes.chunks(attempts.len().max(1)));
    Ok(each
        .map(|(config, ends)| Odds::of(config.rules.risk_per_trade_pct.to_f64(), ends, shared))
        .collect())
}

impl Ending {
    fn of(outcome: &TrialOutcome) -> Self {
        if outcome.passed_at.is_some() {
            Self::Pass
        } else if outcome.breaches > 0 {
            Self::Breach
        } else if was_halted(outcome, HaltKind::Overall) {
            Self::Halt
        } else {
            Self::Undecided
        }
    }
}

fn was_halted(outcome: &TrialOutcome, by: HaltKind) -> bool {
    outcome.halts.iter().any(|&(_, kind)| kind == by)
}

impl Odds {
    fn of(risk_per_trade: f64, outcomes: &[TrialOutcome], shared: Option<Period>) -> Self {
        let attempts = outcomes.len() as f64;
        let lengths: Vec<f64> =
            outcomes.iter().map(|one| Period { from: one.from, to: one.to }.days()).collect();
        let end_to_end = shared.map_or(attempts, |whole| whole.days() / mean(&lengths));
        let independent_attempts = end_to_end.clamp(1.0, attempts);
        let share = |counts: &dyn Fn(&TrialOutcome) -> bool| {
            outcomes.iter().filter(|one| counts(one)).count() as f64 / attempts
        };
        let rate = |ending: Ending| {
            let rate = share(&|one| Ending::of(one) == ending);
            Rate { rate, interval: Interval::of_rate(rate, independent_attempts) }
        };
        let to_pass =
            |one: &TrialOutcome| Some(Period { from: one.from, to: one.passed_at? }.days());
        let days: Vec<f64> = outcomes.iter().filter_map(to_pass).collect();
        Self {
            risk_per_trade,
            attempts: outcomes.len(),
            independent_attempts,
            pass: rate(Ending::Pass),
            halt: rate(Ending::Halt),
            breach: rate(Ending::Breach),
            undecided: rate(Ending::Undecided),
            daily_halt_rate: share(&|one| was_halted(one, HaltKind::Daily)),
            days_to_pass: [0.1, 0.5, 0.9].map(|fraction| quantile(&days, fraction)),
        }
    }
}
