//! Keys that cannot change a trial. Varying one would only count against the run, and show a false
//! overfitting.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_config::{Config, STRATEGY_KEYS};

use crate::{Axis, Change, Result, Study, require};

/// By the last part of their keys.
const OF_SIGNALS: [&str; 11] = [
    "stop_atr_h1",
    "stop_atr_h4",
    "partial_close_at_r",
    "partial_close_fraction",
    "trail_atr_h4",
    "tight_trail_atr_h1",
    "trail_step_atr_h1",
    "sizing",
    "least_confidence_size",
    "kelly_fraction",
    "kelly_min_trades",
];
const OF_TARGETS: [&str; 5] = [
    "profit_target_pct",
    "best_day_profit_cap_pct",
    "best_day_basis",
    "min_trading_days",
    "trading_day_min_profit_pct",
];
const OF_LIVE_HOSTS: [&str; 8] = [
    "suspend_after_seconds",
    "suspend_alert_minutes",
    "suspend_recovery_minutes",
    "suspend_panic_close_minutes",
    "reconcile_minutes",
    "order_timeout_seconds",
    "requote_retries",
    "answer_seconds",
];

pub(crate) fn require_effect(axes: &[Axis], study: &Study, subject: &Config) -> Result<()> {
    axes.iter().try_for_each(|axis| {
        let cause = why_idle(axis, axes, study, subject);
        require(cause.is_none(), format!("`{}` {}", axis.key, cause.unwrap_or_default()))
    })
}

fn why_idle(axis: &Axis, all: &[Axis], study: &Study, subject: &Config) -> Option<&'static str> {
    let key = axis.key.as_str();
    let last = key.rsplit('.').next().unwrap_or(key);
    let listed = || subject.roster().into_iter().flat_map(|roster| roster.iter());
    let (has_scientist, has_file) =
        (study.runs_the_scientist(subject), study.signals_file.is_some());
    let has_signals = has_scientist || has_file;
    let is_varied = |switch: &str| all.iter().any(|other| other.key.ends_with(switch));
    let by_volatility =
        subject.rules.target_volatility_pct.is_some() || is_varied("target_volatility_pct");
    // A signal's size rises from this confidence on.
    let sizes_signals = last == "entry_confidence_min" && has_signals;
    if sizes_signals || (key.starts_with(STRATEGY_KEYS) && key.contains(".params.")) {
        None
    } else if subject.is_scientists_key(key) && !has_scientist {
        Some(match has_file {
            true => "is the scientist's, and changes nothing with --signals",
            false => "is the scientist's, and changes nothing for this strategy",
        })
    } else if OF_SIGNALS.contains(&last) && !has_signals {
        Some("belongs to 0/1 signals, and changes nothing for a strategy that has its own stops")
    } else if last == "loss_cooldown_hours" && !has_signals && !is_varied(".loss_cooldown") {
        let cause = "changes nothing unless the strategy has `loss_cooldown: true`";
        listed().all(|one| !one.loss_cooldown).then_some(cause)
    } else if last.starts_with("correlation_")
        && !(has_signals || by_volatility || is_varied(".one_per_group"))
    {
        let cause = "changes nothing unless the strategy has `one_per_group: true`";
        listed().all(|one| !one.one_per_group).then_some(cause)
    } else if key == "risk_per_trade_pct" && subject.rules.target_volatility_pct.is_some() {
        Some("changes nothing under a target_volatility_pct; vary that")
    } else if OF_TARGETS.contains(&last) {
        Some("changes nothing here: only `lab challenge` acts on the firm's targets")
    } else if OF_LIVE_HOSTS.contains(&last) || key.starts_with("llm.") {
        Some("matters only to live hosts, and changes nothing in a backtest")
    } else {
        let is_alike = |one: &Config, other: &Config| {
            (&one.rules, &one.thresholds, one.roster())
                == (&other.rules, &other.thresholds, other.roster())
                && study.symbols.iter().all(|&symbol| one.spec(symbol) == other.spec(symbol))
        };
        let mut configs = axis.configs(subject).peekable();
        let first = configs.next()?;
        let is_idle = configs.peek().is_some() && configs.all(|other| is_alike(&first, &other));
        is_idle.then_some("changes nothing for the symbols and the phase of this run")
    }
}

/// The keys by which some trials differed, and none decided otherwise. Each trial is its changes
/// and the hash of its decisions.
pub(crate) fn idle_keys(trials: &[(&[Change], &str)]) -> BTreeSet<String> {
    let keys = trials.first().map_or(&[][..], |(changes, _)| changes);
    let is_idle = |&place: &usize| {
        let mut decided = BTreeMap::new();
        let agree = trials.iter().all(|&(changes, hash)| {
            let others = changes.iter().enumerate().filter(|&(at, _)| at != place);
            let others: Vec<String> = others.map(|(_, (_, value))| value.to_string()).collect();
            *decided.entry(others).or_insert(hash) == hash
        });
        agree && decided.len() < trials.len()
    };
    (0..keys.len()).filter(is_idle).map(|place| keys[place].0.clone()).collect()
}
