//! `rickbrain config check` and `config hash`

use rickbrain_config::Drawdown;
use rickbrain_daemon::Settings;
use serde_json::json;

use crate::failure::Outcome;
use crate::options::ConfigOption;
use crate::output::Output;

pub(crate) fn check(options: &ConfigOption, out: &mut Output) -> Outcome {
    let config = options.load()?;
    options.config.as_deref().map(Settings::load).transpose()?;
    let rules = &config.rules;
    let of_initial = |share| rules.initial_balance * share;
    let (daily, overall) =
        (of_initial(rules.max_daily_loss_pct), of_initial(rules.max_overall_drawdown_pct));
    let [daily_kill, overall_kill] = [daily, overall].map(|loss| loss * rules.kill_at_fraction);
    let risk = of_initial(rules.risk_per_trade_pct);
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
    for model in config.thresholds.trained.all() {
        let (kind, until) = (model.kind(), model.training.to);
        text += &format!("\nThe {kind} model is sound, and was trained up to {until}.");
    }
    let figures = json!({
        "valid": true,
        "config_hash": config.hash(),
        "phase": rules.phase,
        "initial_balance": rules.initial_balance,
        "account_currency": rules.account_currency,
        "daily_loss": { "limit": daily, "killed_at": daily_kill },
        "overall_loss": { "limit": overall, "killed_at": overall_kill },
        "risk_per_trade": risk,
        "models": config.thresholds.models,
    });
    out.either(&figures, text)
}

pub(crate) fn hash(options: &ConfigOption, out: &mut Output) -> Outcome {
    let hash = options.load()?.hash();
    if options.config.is_none() {
        eprintln!("This is the default preset's hash; --config DIR gives a directory's.");
    }
    out.either(&json!({ "config_hash": hash }), hash)
}
