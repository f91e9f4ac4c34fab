//! `rickbrain config check` and `config hash`

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_audit::printable;
use rickbrain_config::{Config, Drawdown, Listed, Roster};
use rickbrain_daemon::{HOST_FILE, Settings};
use rickbrain_events::{Currency, Strategy, Symbol};
use serde_json::json;

use crate::failure::Outcome;
use crate::options::ConfigOption;
use crate::output::Output;

const NAMES_SHOWN: usize = 5;

pub(crate) fn check(options: &ConfigOption, out: &mut Output) -> Outcome {
    let config = options.load()?;
    let host = options.config.as_deref().map(Settings::load).transpose()?.unwrap_or_default();
    let listed = config.roster().into_iter().flat_map(Roster::iter).flat_map(|one| &one.symbols);
    let watched: Vec<Symbol> = host.symbols().iter().chain(listed).copied().collect();
    let mut symbols: Vec<Symbol> = config.symbols_stated().chain(watched.clone()).collect();
    symbols.sort();
    symbols.dedup();
    let config = config.covering(symbols.iter().copied())?;
    let rules = &config.rules;
    let of_initial = |share| rules.initial_balance * share;
    let (daily, overall) =
        (of_initial(rules.max_daily_loss_pct), of_initial(rules.max_overall_drawdown_pct));
    let [daily_kill, overall_kill] = [daily, overall].map(|loss| loss * rules.kill_at_fraction);
    let risk = of_initial(config.risk_per_trade(Strategy::UNKNOWN));
    let subject = options
        .config
        .as_ref()
        .map_or("The default preset".to_owned(), |path| path.display().to_string());
    let kind = if rules.drawdown_type == Drawdown::Static { "static" } else { "trailing" };
    let mut text = format!(
        "{subject} is valid; config hash {}\n\
         In {} on {:.2} {}:\n  \
         daily loss    {daily:.2}, killed at {daily_kill:.2}; the day turns at midnight {}\n  \
         overall loss  {overall:.2} ({kind}), killed at {overall_kill:.2}\n  \
         risk a trade  up to {risk:.2}",
        config.hash(),
        rules.phase,
        rules.initial_balance,
        rules.account_currency,
        rules.reset_zone(),
    );
    text.extend(rules.target_volatility_pct.map(|target| {
        format!("\n  sized to      a volatility of {:.1}% a year", 100.0 * target.to_f64())
    }));
    text.extend(config.roster().map(|roster| roster_text(&config, roster)));
    for model in config.thresholds.trained.all() {
        let (kind, until) = (model.kind(), model.training.to);
        text += &format!("\nThe {kind} model is sound, and was trained up to {until}.");
    }
    let needed = rates_needed(&config, &symbols);
    text.extend(needed.iter().map(|(&currency, of)| rate_text(&config, currency, of)));
    let mut remarks: Vec<String> = config.caveats().chain(remarks(&config, &symbols)).collect();
    remarks.extend(unguarded(&config, &host));
    remarks.extend(rates_no_terminal_gives(&config, &watched));
    text.extend(remarks.iter().map(|remark| format!("\n{remark}")));
    let figures = json!({
        "valid": true,
        "config_hash": config.hash(),
        "phase": rules.phase,
        "initial_balance": rules.initial_balance,
        "account_currency": rules.account_currency,
        "daily_loss": { "limit": daily, "killed_at": daily_kill },
        "overall_loss": { "limit": overall, "killed_at": overall_kill },
        "risk_per_trade": risk,
        "target_volatility_pct": rules.target_volatility_pct,
        "models": config.thresholds.models,
        "symbols": symbols,
        "rates_needed": needed,
        "remarks": remarks,
    });
    out.either(&figures, text)
}

fn unguarded(config: &Config, host: &Settings) -> Option<String> {
    let is_ready = host.is_active() && host.account().is_some();
    (config.only_guards() && !is_ready).then(|| {
        format!("Nothing is guarded until {HOST_FILE} has mode = \"active\", `login` and `server`.")
    })
}

/// Each currency that a backtest of one of these symbols alone could not convert, with those symbols.
fn rates_needed(config: &Config, symbols: &[Symbol]) -> BTreeMap<Currency, Vec<Symbol>> {
    let mut needed = BTreeMap::<_, Vec<_>>::new();
    for &symbol in symbols {
        let missing = config.rates_missing(symbol, &[symbol]);
        missing.into_iter().for_each(|currency| needed.entry(currency).or_default().push(symbol));
    }
    needed
}

fn rate_text(config: &Config, currency: Currency, symbols: &[Symbol]) -> String {
    let mut names: Vec<_> = symbols.iter().take(NAMES_SHOWN).map(Symbol::to_string).collect();
    let more = symbols.len() - names.len();
    names.extend((more > 0).then(|| format!("{more} more")));
    format!(
        "\nThe rate from {currency} to {} must come from a terminal, or from a file of {}, or \
         exchange_rates.{currency}. It is for {}.",
        config.rules.account_currency,
        config.pairs_giving(currency),
        names.join(", "),
    )
}

/// A terminal values only the profit currencies of what is listed, and a commission may be in another.
fn rates_no_terminal_gives(config: &Config, listed: &[Symbol]) -> Vec<String> {
    let specs = || listed.iter().filter_map(|&symbol| config.spec(symbol));
    let missing = listed.iter().flat_map(|&symbol| config.rates_missing(symbol, listed));
    let missing = missing.filter(|&currency| specs().all(|spec| spec.profit_currency != currency));
    let remark = |currency| {
        format!(
            "On a terminal too, nothing opens whose commission is in {currency}: list {} in \
             {HOST_FILE}, or set exchange_rates.{currency}.",
            config.pairs_giving(currency)
        )
    };
    missing.collect::<BTreeSet<_>>().into_iter().map(remark).collect()
}

fn remarks(config: &Config, symbols: &[Symbol]) -> Vec<String> {
    let remark =
        |&symbol: &Symbol| match (config.spec(symbol), config.require_named_currency(symbol)) {
            (None, _) => Some(format!(
                "{HOST_FILE} lists {symbol}, which has no spec; a muscle will not start."
            )),
            (_, Err(wrong)) => {
                Some(format!("{wrong}. Only a terminal can put that right; a backtest is refused."))
            }
            (Some(spec), _) if spec.is_free() => Some(format!(
                "{symbol} has no spread, slippage or commission, so a backtest of it flatters."
            )),
            _ => None,
        };
    symbols.iter().filter_map(remark).collect()
}

pub(crate) fn hash(options: &ConfigOption, out: &mut Output) -> Outcome {
    let hash = options.load()?.hash();
    if options.config.is_none() {
        eprintln!("This is the default preset's hash; --config DIR gives a directory's.");
    }
    out.either(&json!({ "config_hash": hash }), hash)
}

fn roster_text(config: &Config, roster: &Roster) -> String {
    let line = |listed: &Listed| {
        let symbols: Vec<&str> = listed.symbols.iter().map(Symbol::as_str).collect();
        let what = match (&listed.program, listed.regime_timeframe()) {
            (Some(program), _) => printable(program),
            (None, Some(timeframe)) => format!("the experimental regime rule at {timeframe}"),
            (None, None) if listed.http => "over HTTP".to_owned(),
            (None, None) => "the scientist".to_owned(),
        };
        format!(
            "\n  {}: {what}, on {}, risking up to {:.2}",
            listed.name,
            if symbols.is_empty() { "every symbol".to_owned() } else { symbols.join(", ") },
            config.rules.initial_balance * config.risk_per_trade(listed.name),
        )
    };
    match roster.iter().map(line).collect::<String>().as_str() {
        "" => "\nstrategies.yaml is empty, so the account is only guarded.".to_owned(),
        lines => format!("\nStrategies:{lines}"),
    }
}
