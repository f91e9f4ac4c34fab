//! All of history through the live code, to get a strategy's days under each set of rules.

use rickbrain_config::{Compliance, Config};
use rickbrain_events::{Span, Symbol, TrialOutcome};

use super::days::{SizedBy, TrackRecord};
use crate::controls::without_overall_floor;
use crate::lab::Session;
use crate::trial::Purpose;
use crate::{Period, Prices, Result};

/// Each begins on a fresh account, so that lot sizes stay near those of a real one.
const STRETCH: Span = Span::days(365);

/// One for each config. Those that trade alike share their runs.
pub(super) fn records<'a>(
    session: &mut Session<'_>,
    configs: impl Iterator<Item = &'a Config>,
) -> Result<Vec<TrackRecord>> {
    let (mut distinct, mut places) = (Vec::<Config>::new(), Vec::new());
    for config in configs {
        let config = without_overall_floor(config)?;
        let known =
            distinct.iter().position(|one| trade_alike(one, &config, &session.study.symbols));
        places.push(known.unwrap_or(distinct.len()));
        distinct.extend(known.is_none().then_some(config));
    }
    let stretches = stretches(session.study.period, session.prices, &distinct[0]);
    let of_config = |config| stretches.iter().map(move |&stretch| (config, stretch));
    let trials = distinct.iter().flat_map(of_config);
    let trials: Vec<_> =
        trials.map(|(config, days)| session.trial(config, days, Purpose::Days)).collect();
    let outcomes = session.run("All of history, under each set of rules", &trials)?;
    let record = |place: usize| {
        joined(&distinct[place], &outcomes[place * stretches.len()..][..stretches.len()])
    };
    Ok(places.into_iter().map(record).collect())
}

pub(super) fn joined(config: &Config, stretches: &[TrialOutcome]) -> TrackRecord {
    let start = config.rules.initial_balance;
    let each =
        stretches.iter().map(|one| TrackRecord::of(start, &one.days, one.trades, SizedBy::Equity));
    each.fold(TrackRecord::default(), TrackRecord::then)
}

/// They meet at the firm's midnights, so that no day is cut in two.
pub(super) fn stretches(whole: Period, prices: &Prices, config: &Config) -> Vec<Period> {
    let zone = config.rules.reset_zone();
    let edge = |index| match index {
        0 => whole.from,
        _ => zone.next_midnight(whole.from + STRETCH.times(index)).min(whole.to),
    };
    let all = (0..).map(|index| Period { from: edge(index), to: edge(index + 1) });
    all.take_while(|one| one.from < one.to).filter(|&one| prices.has_rows_in(one)).collect()
}

/// Outside a challenge, nothing acts on a phase's name or its targets.
fn trade_alike(one: &Config, other: &Config, symbols: &[Symbol]) -> bool {
    let acted_on = |config: &Config| {
        let (mut rules, plain) = (config.rules.clone(), Compliance::default());
        (rules.phase, rules.min_trading_days) = (plain.phase, plain.min_trading_days);
        (rules.profit_target_pct, rules.trading_day_min_profit_pct) = (None, None);
        (rules.best_day_profit_cap_pct, rules.best_day_basis) = (None, plain.best_day_basis);
        rules
    };
    (acted_on(one), one.roster()) == (acted_on(other), other.roster())
        && symbols.iter().all(|&symbol| one.spec(symbol) == other.spec(symbol))
}
