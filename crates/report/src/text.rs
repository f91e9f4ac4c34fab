//! The summary that a backtest prints.

use std::fmt::{self, Write};

use rickbrain_audit::{
    Breach, Broken, Held, History, SecondRun, StepLater, Summary, WarningCode, printable,
};
use rickbrain_events::{HaltKind, Money, Refusal, SizeLimit, Span, counted};

use crate::assumptions::assumptions;
use crate::figures::{count, distance, minute, money, percent, signed_money, signed_percent};
use crate::{funnel, strategies};

pub fn summary_text(history: &History, summary: &Summary) -> String {
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = write_summary(history, summary, &mut text);
    text
}

fn write_summary(history: &History, summary: &Summary, out: &mut String) -> fmt::Result {
    // Hindsight makes all the rest untrue, so it comes before even the title.
    let (graver, lesser): (Vec<_>, Vec<_>) =
        summary.warnings.iter().partition(|warning| warning.code == WarningCode::Hindsight);
    graver.iter().try_for_each(|warning| writeln!(out, "{}\n", printable(&warning.message)))?;
    writeln!(out, "Backtest of {}", printable(&summary.source))?;
    writeln!(out, "{} to {}", minute(summary.from), minute(summary.to))?;
    if !lesser.is_empty() {
        writeln!(out, "\nWarnings")?;
    }
    lesser.iter().try_for_each(|warning| writeln!(out, "  {}", printable(&warning.message)))?;
    for (heading, rows) in [
        ("Result, after all costs", result(history, summary)),
        ("As MetaTrader's tester counts", tester(summary)),
        ("The firm's rules", rules(history, summary)),
        ("Assumed", assumptions(history, summary)),
    ] {
        writeln!(out, "\n{heading}")?;
        rows.iter().try_for_each(|(label, value)| writeln!(out, "  {label:<15} {value}"))?;
    }
    write_strategies(summary, out)?;
    writeln!(out, "\nFrom bars to trades")?;
    for stage in funnel::stages(&summary.funnel) {
        let line = format!("  {:>9}  {:<19}{}", count(stage.count), stage.label, stage.remark);
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out, "\nconfig {}, decisions {}", summary.config_hash, summary.decisions_hash)
}

fn write_strategies(summary: &Summary, out: &mut String) -> fmt::Result {
    let rows = strategies::results(summary);
    let width = rows.iter().map(|row| row.strategy.len() + row.symbol.len() + 1).max();
    if let Some(width) = width {
        writeln!(out, "\nBy strategy and symbol")?;
        for strategies::ResultRow { strategy, symbol, tally } in rows {
            writeln!(
                out,
                "  {:<width$}  {:>12}  {}, of which {} won; mean {}",
                format!("{strategy} {symbol}"),
                signed_money(tally.net_profit),
                counted(count(tally.trades as u64), "trade"),
                tally.winners,
                strategies::in_r(tally.mean_r),
            )?;
        }
    }
    for one in &summary.strategies {
        writeln!(out, "\nWhat the bridge changed for {}", one.strategy)?;
        let changes = strategies::changes(&one.bridge);
        if changes.is_empty() {
            writeln!(out, "  nothing")?;
        }
        changes
            .iter()
            .try_for_each(|(times, what)| writeln!(out, "  {:>9}  {what}", count(*times)))?;
    }
    Ok(())
}

pub(crate) type Rows = Vec<(String, String)>;

pub(crate) fn row(label: &str, value: impl Into<String>) -> (String, String) {
    (label.to_owned(), value.into())
}

pub(crate) fn result(history: &History, summary: &Summary) -> Rows {
    let Summary { initial_balance, final_balance, profit, costs, .. } = *summary;
    let currency = history.config.rules.account_currency;
    let growth = signed_percent(profit.ratio(initial_balance).to_f64());
    let held = summary.buy_and_hold.iter();
    let held: Vec<_> =
        held.map(|one| format!("{} {}", one.symbol, signed_percent(one.total_return))).collect();
    let trades = match summary.median_hold_hours {
        None => "none; the funnel below shows why".to_owned(),
        Some(hours) => {
            let hold = Span::from_millis((hours * 3_600_000.0) as i64);
            format!("{}, of which {} won; median hold {hold}", summary.trades, summary.winners)
        }
    };
    let ratio = |value: Option<f64>| value.map_or("n/a".to_owned(), |value| format!("{value:.2}"));
    let mut rows = vec![
        row("Balance", format!("{} → {} {currency}", money(initial_balance), money(final_balance))),
        row("Profit", format!("{} ({growth})", signed_money(profit))),
    ];
    rows.extend(second_runs(summary).into_iter().map(|(label, run, how)| {
        let growth = signed_percent(run.profit.ratio(initial_balance).to_f64());
        row(label, format!("{} ({growth}) {how}", signed_money(run.profit)))
    }));
    rows.extend([
        row("Buy and hold", format!("{}, before costs", held.join(", "))),
        row("Trades", trades),
        row(
            "Costs",
            format!(
                "{}: commission {}, swap {}, spread and slippage {}",
                money(costs.total()),
                money(costs.commission),
                money(costs.swap),
                costs.spread_and_slippage.map_or("unknown".to_owned(), money),
            ),
        ),
        row("Worst drawdown", percent(summary.max_drawdown_intraday.abs())),
        row(
            "Sharpe, Sortino",
            format!("{}, {}", ratio(summary.metrics.sharpe), ratio(summary.metrics.sortino)),
        ),
    ]);
    rows
}

/// Each with its name, and how it differs.
pub(crate) fn second_runs(summary: &Summary) -> Vec<(&'static str, SecondRun, String)> {
    let fate = |run: &SecondRun| {
        let lost = if run.breaches > 0 { "; THE ACCOUNT IS LOST" } else { "" };
        format!("drawdown {}{lost}", percent(run.max_drawdown_intraday.abs()))
    };
    let worst = summary.stops_at_worst.map(|run| {
        ("Worst stops", run, format!("with stops filled at the bar's worst price; {}", fate(&run)))
    });
    let later = summary.one_step_later.map(|StepLater { step_seconds, run }| {
        let step = Span::from_millis((step_seconds * 1e3).round() as i64);
        ("One step later", run, format!("with the file's rows {step} later; {}", fate(&run)))
    });
    worst.into_iter().chain(later).collect()
}

pub(crate) fn tester(summary: &Summary) -> Rows {
    let all = summary.tester;
    let factor = all.profit_factor.map_or("n/a".to_owned(), |factor| format!("{factor:.2}"));
    let (gained, lost) = (signed_money(all.gross_profit), money(all.gross_loss));
    let payoff = all.expected_payoff.map_or("n/a".to_owned(), signed_money);
    let deals = counted(count(all.closing_deals as u64), "closing deal");
    let drawdown = |maximal, relative: f64, absolute| {
        let (maximal, absolute) = (money(maximal), money(absolute));
        format!(
            "drawdown: maximal {maximal}, relative {:.2}%, absolute {absolute}",
            100.0 * relative
        )
    };
    vec![
        row("Profit factor", format!("{factor}: gross {gained} against {lost}")),
        row("Expected payoff", format!("{payoff}, over {deals}")),
        row(
            "Of balance",
            drawdown(
                all.balance_drawdown,
                all.balance_drawdown_relative,
                all.balance_drawdown_absolute,
            ),
        ),
        row(
            "Of equity",
            drawdown(
                all.equity_drawdown,
                all.equity_drawdown_relative,
                all.equity_drawdown_absolute,
            ),
        ),
    ]
}

/// What broke the firm's rule, as part of a sentence.
pub fn breach_in_words(breach: &Breach) -> String {
    let equity = money(breach.equity);
    let fell = |which, floor| {
        format!("equity fell to {equity}, through the firm's {which} floor of {}", money(floor))
    };
    let held = |Held { symbol, position, until }, what| {
        format!("position {position} in {symbol} was held over {what}, until {}", minute(until))
    };
    match breach.rule {
        Broken::Overall { floor } => fell("overall", floor),
        Broken::Daily { floor } => fell("daily", floor),
        Broken::Weekend(one) => held(one, "the weekend"),
        Broken::LongBreak(one) => held(one, "a long break"),
    }
}

pub(crate) fn rules(history: &History, summary: &Summary) -> Rows {
    let Some(standing) = summary.standing else { return Vec::new() };
    let floor = |now: Money, closest: Option<Money>| {
        let (last, closest) =
            (distance(standing.equity - now), distance(closest.unwrap_or_default()));
        format!("{last} it at the end, {closest} at the closest")
    };
    let daily = summary.halts.iter().filter(|halt| halt.kind == HaltKind::Daily).count();
    let halts = match summary.final_halt() {
        Some(halt) => {
            format!("{daily} daily; the overall guard ended trading at {}", minute(halt.at))
        }
        None if daily > 0 => format!("{daily} daily (our own guard, short of the floor)"),
        None => "none".to_owned(),
    };
    let is_out_of_room = |refusal: &Refusal| {
        matches!(refusal, Refusal::BelowMinimumLot { limited_by: SizeLimit::OverallHeadroom, .. })
    };
    let mut refusals = summary.strategies.iter().flat_map(|one| one.bridge.first_refusals.values());
    let halts = match summary.final_halt().is_none() && refusals.any(is_out_of_room) {
        true => {
            halts
                + "; but it ran out of room above the overall kill level, and entries were refused"
        }
        false => halts,
    };
    let breaches = summary.breaches.first().map_or("none".to_owned(), |first| {
        let (count, time) = (summary.breaches.len(), minute(first.at));
        format!("{count}; THE ACCOUNT IS LOST at {time}: {}", breach_in_words(first))
    });
    let target = match (standing.profit_target, summary.passed_at) {
        (None, _) => "none in this phase".to_owned(),
        (Some(target), Some(at)) => {
            format!("{} met, with all conditions, at {}", money(target), minute(at))
        }
        (Some(target), None) => {
            format!("{} of {}; not passed", signed_money(standing.profit), money(target))
        }
    };
    let share = standing
        .best_day_share
        .map_or("no profit".to_owned(), |share| format!("{} of profit", percent(share.to_f64())));
    let cap = standing
        .best_day_cap
        .map_or("no cap".to_owned(), |cap| format!("cap {}", percent(cap.to_f64())));
    vec![
        row("Phase", history.config.rules.phase.to_string()),
        row("Daily floor", floor(standing.daily.floor, summary.closest_to_daily_floor)),
        row("Overall floor", floor(standing.overall.floor, summary.closest_to_overall_floor)),
        row("Halts", halts),
        row("Breaches", breaches),
        row("Target", target),
        row(
            "Days traded",
            format!("{}; {} required", standing.days_traded, standing.days_required),
        ),
        row("Best day", format!("{share}; {cap}")),
    ]
}
