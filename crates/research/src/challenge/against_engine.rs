//! An account that lives a strategy's days, held to one that the engine runs from the same date.

use std::sync::Mutex;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_config::{Config, Preset};
use rickbrain_events::{Bar, HaltKind, Price, Span, State, Symbol, Timestamp, TrialOutcome};
use rickbrain_market_data::{Source, Synthetic};
use rickbrain_replay::ScriptedSignal;
use serde_json::{Value, json};

use super::account::{Account, Ending, LEAST_ROOM};
use super::{history, stretches};
use crate::controls::without_overall_floor;
use crate::markets::Scenario;
use crate::trial::Purpose;
use crate::{AllCores, Period, Prices, Runner, Trial};

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
const ETH: Symbol = rickbrain_events::constant!(Symbol, "ETHUSD");
/// A Monday.
const START: Timestamp = Timestamp::from_millis(1_736_121_600_000);

/// Where the two cannot be equal: shares of all starts.
const OTHER_ENDINGS_MAX: f64 = 0.15;
const FLATTERY_MAX: f64 = 0.05;

/// How an attempt ended, and on which of its days.
type Verdict = (Ending, u32);

/// From one start.
#[derive(Debug)]
struct Attempts {
    engine: Verdict,
    model: Verdict,
    /// The engine's overall guard had fired by then. A breach without that is of the daily floor.
    was_halted_for_good: bool,
    /// The model halted first, when the engine had less left to lose than a usual smallest lot risks.
    lingered_on_crumbs: bool,
}

struct Case {
    prices: Prices,
    config: Config,
    /// From a midnight of the firm's.
    whole: Period,
    days_allowed: u32,
    every_days: usize,
}

impl Case {
    fn run(&self, config: &Config, purpose: Purpose, periods: &[Period]) -> Vec<TrialOutcome> {
        let trial = |&period: &Period| Trial {
            data: self.prices.digest(),
            version: String::new(),
            market: Scenario::History,
            config: config.record(),
            whereabouts: Default::default(),
            period,
            running: if purpose == Purpose::Days { period } else { self.whole },
            script: None,
            withheld: None,
            purpose,
        };
        let trials: Vec<Trial> = periods.iter().map(trial).collect();
        let outcomes = Mutex::new(vec![TrialOutcome::default(); trials.len()]);
        let keep = |place: usize, outcome| {
            outcomes.lock().unwrap()[place] = outcome;
            Ok(())
        };
        AllCores.run(&self.prices, &Vec::from_iter(&trials), &keep).unwrap();
        outcomes.into_inner().unwrap()
    }

    fn attempts(&self) -> Vec<Attempts> {
        let unfloored = without_overall_floor(&self.config).unwrap();
        let stretches = stretches::stretches(self.whole, &self.prices, &unfloored);
        let record =
            stretches::joined(&unfloored, &self.run(&unfloored, Purpose::Days, &stretches));
        let firsts = (0..self.whole.days() as u32 - self.days_allowed).step_by(self.every_days);
        let from = |first| Period::of_days(self.whole.from + Span::days(first), self.days_allowed);
        let periods: Vec<Period> = firsts.clone().map(from).collect();
        let both = |(first, outcome): (u32, TrialOutcome)| {
            let days = record.days[first as usize..].iter();
            let lived = Account::open(&self.config.rules).attempt(days, self.days_allowed);
            let engine = self.verdict_of(&outcome, from(first));
            let until = from(first).from + Span::days(engine.1);
            let is_final = |&(time, kind): &(_, _)| kind == HaltKind::Overall && time < until;
            let was_halted_for_good = outcome.halts.iter().any(is_final);
            let model = (lived.ending, lived.days as u32);
            let lingered = [engine.0, model.0] == [Ending::Halt; 2] && model.1 < engine.1;
            let lingered_on_crumbs = lingered && {
                let left = self.until(from(first), model.1).final_balance - outcome.final_balance;
                left.abs() < self.config.rules.initial_balance * LEAST_ROOM
            };
            Attempts { engine, model, was_halted_for_good, lingered_on_crumbs }
        };
        firsts.zip(self.run(&self.config, Purpose::Challenge, &periods)).map(both).collect()
    }

    fn until(&self, period: Period, day: u32) -> TrialOutcome {
        self.run(&self.config, Purpose::Challenge, &[Period::of_days(period.from, day)]).remove(0)
    }

    fn verdict_of(&self, outcome: &TrialOutcome, period: Period) -> Verdict {
        let day_of = |time| Period { to: time, ..period }.days() as u32 + 1;
        match history::attempt(outcome).ending {
            Ending::Pass => (Ending::Pass, day_of(outcome.passed_at.unwrap())),
            Ending::Halt => (Ending::Halt, day_of(outcome.to)),
            Ending::Undecided => (Ending::Undecided, self.days_allowed),
            // An outcome does not say when, but the guard fires with it. A run goes on after a
            // daily breach, so it was the first halt by whose day's end there is one.
            Ending::Breach => {
                let is_breached_by = |&day: &u32| self.until(period, day).breaches > 0;
                let mut halts = outcome.halts.iter().map(|&(time, _)| day_of(time));
                (Ending::Breach, halts.find(is_breached_by).unwrap())
            }
        }
    }
}

fn assert_equal(attempts: &[Attempts]) {
    let differing: Vec<_> = attempts.iter().filter(|one| one.engine != one.model).collect();
    println!("{} of {} end on another day", differing.len(), attempts.len());
    assert!(differing.iter().all(|one| one.lingered_on_crumbs), "{differing:?}");
    let has = |ending, was_halted| {
        attempts.iter().any(|one| (one.engine.0, one.was_halted_for_good) == (ending, was_halted))
    };
    let [daily, overall] = [false, true].map(|was_halted| has(Ending::Breach, was_halted));
    let seen = [has(Ending::Pass, false), has(Ending::Halt, true), has(Ending::Undecided, false)];
    assert_eq!((seen, daily, overall), ([true; 3], true, true), "an ending is not tried");
}

/// `told_apart` gives the same for endings that may stand for each other.
fn assert_near(attempts: &[Attempts], told_apart: fn(Ending) -> Ending) {
    let share = |holds: &dyn Fn(Ending, Ending) -> bool| {
        let count = attempts.iter().filter(|one| holds(one.engine.0, one.model.0)).count();
        count as f64 / attempts.len() as f64
    };
    let rates = |of| [share(&|engine, _| engine == of), share(&|_, model| model == of)];
    let [passes, halts, breaches] = [Ending::Pass, Ending::Halt, Ending::Breach].map(rates);
    let other_endings = share(&|engine, model| told_apart(engine) != told_apart(model));
    let figures = format!(
        "of {}, {other_endings:.2} end otherwise; in the engine and the model {passes:.2?} pass, \
         {halts:.2?} halt and {breaches:.2?} breach",
        attempts.len()
    );
    println!("{figures}");
    assert!(passes[0] > FLATTERY_MAX && halts[1] > FLATTERY_MAX, "too few are decided: {figures}");
    assert!(other_endings <= OTHER_ENDINGS_MAX, "{figures}");
    assert!(passes[1] - passes[0] <= FLATTERY_MAX, "{figures}");
    assert!(breaches[0] - breaches[1] <= FLATTERY_MAX, "{figures}");
}

fn config(preset: &str, changes: &[Value]) -> Config {
    let preset = Config::parse(&preset.parse::<Preset>().unwrap().text()).unwrap();
    let mut all = vec![("daily_reset_zone".to_owned(), json!("UTC"))];
    all.extend(changes.iter().flat_map(|some| some.as_object().unwrap().clone()));
    preset.with(&all).unwrap()
}

/// Four hours of each day, which keeps the runs short, with a crash at noon now and then.
fn market(symbol: Symbol, seed: u64, days: u32, crashes_a_day: f64) -> Source {
    let (mut random, mut level) = (ChaCha8Rng::seed_from_u64(seed), 1.0);
    let times = (0..days).flat_map(|day| (0..48).map(move |bar| (day, bar)));
    let bar = |((day, place), bar): ((u32, u32), Bar)| {
        if place == 24 && random.random::<f64>() < crashes_a_day {
            level *= random.random_range(0.96..0.995);
        }
        let [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close]
            .map(|price| Price::from_f64(price.to_f64() * level).floor_to(Price::new(1, 2)));
        let time = START + Span::days(day) + Span::hours(10) + Span::minutes(5 * place);
        Bar { time, open, high, low, close, ..bar }
    };
    let prices = Synthetic::new(symbol, seed, START, Price::new(60_000, 0));
    Source::of_bars(times.zip(prices).map(bar).collect()).unwrap()
}

fn sessions() -> Value {
    let hours = json!(["Mon-Sun 10:00-14:00"]);
    json!({
        "symbols.BTCUSD.sessions": hours, "symbols.BTCUSD.session_zone": "UTC",
        "symbols.ETHUSD.sessions": hours, "symbols.ETHUSD.session_zone": "UTC",
        "no_entry_before_break_min": 30, "stop_atr_h1": 1, "stop_atr_h4": 0.5, "trail_atr_h4": 1,
    })
}

/// What the days do not know of is out of the way: whole lots, the cost of closing at the target,
/// and trimming before a break.
fn frictionless() -> Value {
    json!({
        "symbols.BTCUSD.volume_min": 0.00001, "symbols.BTCUSD.volume_step": 0.00001,
        "symbols.BTCUSD.volume_max": 1000, "symbols.BTCUSD.leverage": 100,
        "symbols.BTCUSD.spread": 0.5, "symbols.BTCUSD.slippage": 0.5,
        "symbols.BTCUSD.commission_pct": 0, "symbols.BTCUSD.swap_long_pct_year": 0,
        "symbols.BTCUSD.gap_atr": 0, "min_trading_days": 0,
    })
}

fn buying(symbol: Symbol, times: impl Iterator<Item = Span>) -> Vec<ScriptedSignal> {
    times.map(|since| ScriptedSignal::new(START + since, symbol, State::Long, 1.0)).collect()
}

fn mornings(days: u32, every_days: usize) -> impl Iterator<Item = Span> {
    (0..days).step_by(every_days).map(|day| Span::minutes((24 * day + 10) * 60 + 30))
}

/// Under a static floor and both that trail, each in another market.
fn under_every_floor(rules: &Value, trade_every_days: usize, days_allowed: u32) -> Vec<Attempts> {
    let floors = [
        json!({"drawdown_type": "static"}),
        json!({"drawdown_type": "trailing", "trailing_basis": "day_end_balance"}),
        json!({"drawdown_type": "trailing", "trailing_basis": "equity"}),
    ];
    let under = |(seed, floor)| {
        let signals = buying(BTC, mornings(360, trade_every_days));
        let source = market(BTC, seed, 360, 0.03);
        let case = Case {
            prices: Prices::new(vec![source], Vec::new(), Some(signals)).unwrap(),
            config: config("ftmo-swing", &[sessions(), frictionless(), rules.clone(), floor]),
            whole: Period::of_days(START, 360),
            days_allowed,
            // So that they fall on every day of the week.
            every_days: 8,
        };
        case.attempts()
    };
    (1..).zip(floors).flat_map(under).collect()
}

#[test]
fn a_trade_a_day_ends_as_in_the_engine_on_the_same_day() {
    let rules = json!({"risk_per_trade_pct": 0.02, "close_before_long_break": true});
    assert_equal(&under_every_floor(&rules, 1, 30));
}

#[test]
fn a_trade_that_is_held_all_week_ends_as_in_the_engine_on_the_same_day() {
    let rules = json!({
        "risk_per_trade_pct": 0.035, "stop_atr_h4": 1.5, "trail_atr_h4": 2,
        "close_on_friday_eod": true, "friday_close_time_utc": "13:55",
    });
    assert_equal(&under_every_floor(&rules, 7, 60));
}

/// Trades that overlap, in whole lots and with costs, at three firms.
fn two_symbols(gap_atr: u32) -> Vec<Attempts> {
    let terms = json!({
        "leverage": 30, "contract_size": 1, "spread_bp": 1, "slippage_bp": 0.5,
        "commission_pct": 0.00005, "swap_long_pct_year": -0.05, "gap_atr": gap_atr,
    });
    let mut rules = json!({"risk_per_trade_pct": 0.014, "stop_atr_h4": 1.5, "trail_atr_h4": 2});
    for (key, value) in terms.as_object().unwrap() {
        rules[format!("symbols.{BTC}.{key}")] = value.clone();
        rules[format!("symbols.{ETH}.{key}")] = value.clone();
    }
    let at_firm = |(seed, preset)| {
        let sources = vec![market(BTC, seed, 540, 0.01), market(ETH, seed + 1, 540, 0.01)];
        let signals = [buying(BTC, mornings(540, 2)), buying(ETH, mornings(540, 3))].concat();
        let case = Case {
            prices: Prices::new(sources, Vec::new(), Some(signals)).unwrap(),
            config: config(preset, &[sessions(), rules.clone()]),
            whole: Period::of_days(START, 540),
            days_allowed: 90,
            every_days: 17,
        };
        case.attempts()
    };
    [(1, "ftmo-swing"), (3, "ftmo-1step"), (5, "the5ers")].into_iter().flat_map(at_firm).collect()
}

#[test]
fn trades_that_overlap_end_much_as_in_the_engine() {
    assert_near(&two_symbols(0), |ending| ending);
}

/// The rule keeps the bridge trading ever smaller, where the model comes to a halt.
#[test]
fn with_the_gap_rule_each_night_much_the_same_attempts_pass() {
    let halt_as_undecided =
        |ending| if ending == Ending::Halt { Ending::Undecided } else { ending };
    assert_near(&two_symbols(3), halt_as_undecided);
}

mod shared_data {
    use std::path::PathBuf;

    use rickbrain_market_data::Spill;
    use rickbrain_market_data::files::{ReadOptions, read_market};

    use super::*;

    #[test]
    #[ignore = "needs RICKBRAIN_SHARED"]
    fn the_scientist_on_six_years_of_btc_ends_much_as_in_the_engine() {
        let folder = PathBuf::from(std::env::var_os("RICKBRAIN_SHARED").unwrap());
        let files = ["btcusd_m5_2020_2024.csv.gz", "btcusd_m5_2025.csv"]
            .map(|name| folder.join("data").join("market").join(name));
        let server_zone = "ny+7".parse().unwrap();
        let options =
            ReadOptions { symbol: BTC, zone: None, server_zone, point: None, stamped: None };
        let source = read_market(&files, &options, &Spill::default()).unwrap().source;
        let prices = Prices::new(vec![source], Vec::new(), None).unwrap();
        let case = Case {
            whole: prices.period(None, None).unwrap(),
            prices,
            // At the preset's risk it never comes near a floor.
            config: config("ftmo-swing", &[json!({"risk_per_trade_pct": 0.02})]),
            days_allowed: 365,
            every_days: 45,
        };
        assert_near(&case.attempts(), |ending| ending);
    }
}
