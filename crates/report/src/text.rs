//! The summary that a backtest prints.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use rickbrain_audit::{History, Summary, SymbolHistory, printable};
use rickbrain_events::{Declared, HaltKind, LlmMode, Money, Span, counted};

use crate::figures::{count, distance, minute, money, percent, signed_money, signed_percent};
use crate::{funnel, strategies};

pub fn summary_text(history: &History) -> String {
    let (summary, mut text) = (history.summary(), String::new());
    // Writing to a string cannot fail.
    let _ = write_summary(history, &summary, &mut text);
    text
}

fn write_summary(history: &History, summary: &Summary, out: &mut String) -> fmt::Result {
    writeln!(out, "Backtest of {}", printable(&summary.source))?;
    writeln!(out, "{} to {}", minute(summary.from), minute(summary.to))?;
    for (heading, rows) in [
        ("Result, after all costs", result(history, summary)),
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
    let rows = strategies::results(&summary.strategies);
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

fn row(label: &str, value: impl Into<String>) -> (String, String) {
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
    vec![
        row("Balance", format!("{} → {} {currency}", money(initial_balance), money(final_balance))),
        row("Profit", format!("{} ({growth})", signed_money(profit))),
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
    ]
}

pub(crate) fn rules(history: &History, summary: &Summary) -> Rows {
    let Some(standing) = summary.standing else { return Vec::new() };
    let floor = |now: Money, closest: Option<Money>| {
        let (last, closest) =
            (distance(standing.equity - now), distance(closest.unwrap_or_default()));
        format!("{last} it at the end, {closest} at the closest")
    };
    let daily = summary.halts.iter().filter(|halt| halt.kind == HaltKind::Daily).count();
    let halts = match summary.halts.iter().find(|halt| halt.kind == HaltKind::Overall) {
        Some(halt) => {
            format!("{daily} daily; the overall guard ended trading at {}", minute(halt.at))
        }
        None if daily > 0 => format!("{daily} daily (our own guard, short of the floor)"),
        None => "none".to_owned(),
    };
    let breaches = summary.breaches.first().map_or("none".to_owned(), |first| {
        let (equity, floor) = (money(first.equity), money(first.floor));
        format!(
            "{}; THE ACCOUNT IS LOST at {}, with {equity} against a floor of {floor}",
            summary.breaches.len(),
            minute(first.at)
        )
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
    let share = standing.best_day_share.map_or("no profit yet".to_owned(), |share| {
        format!("{} of profit", percent(share.to_f64()))
    });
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

pub(crate) fn assumptions(history: &History, summary: &Summary) -> Rows {
    let mut rows: Rows =
        history.symbols.values().filter_map(|one| costs_of(history, one, summary)).collect();
    let takes_signals = summary.funnel.put_to_programs + summary.funnel.entry_instructions == 0
        && history.declared.is_empty()
        || summary.funnel.scouted + summary.funnel.entry_signals > 0;
    rows.extend(history.declared.values().map(program));
    rows.extend(bars(history, summary));
    let warm_up = match summary.backfill_bars {
        0 if !takes_signals => "none given: a program starts once it has its history".to_owned(),
        0 if summary.funnel.scouted == 0 => {
            "none given: no entry in the first 60 hours (--from gives some)".to_owned()
        }
        0 => "none given: no entry in the first 168 hours (--from gives some)".to_owned(),
        bars => format!("{}, never traded", counted(count(bars), "earlier bar")),
    };
    rows.push(row("Warm-up", warm_up));
    rows.push(row(
        "News",
        match summary.calendar_releases {
            0 => "no calendar, so no blackouts (--calendar gives one)".to_owned(),
            releases => {
                format!("{}, named or of high impact", counted(count(releases as u64), "release"))
            }
        },
    ));
    rows.extend(outside(history, summary));
    let unsound: u64 = history.symbols.values().map(|one| one.unsound_bars).sum();
    if unsound > 0 && takes_signals {
        rows.push(row(
            "Data",
            format!("bars near a gap, stale or outlying, which barred entries: {}", count(unsound)),
        ));
    }
    rows
}

fn program(declared: &Declared) -> (String, String) {
    let charts =
        declared.charts.iter().map(|need| format!("{} {} bars", need.history, need.timeframe));
    let params: BTreeMap<String, serde_json::Value> =
        serde_json::from_str(&declared.params).unwrap_or_default();
    let params = params.iter().map(|(name, param)| format!("{name}={}", param["value"]));
    row(declared.strategy.as_str(), printable(&charts.chain(params).collect::<Vec<_>>().join(", ")))
}

/// What bars cannot show.
fn bars(history: &History, summary: &Summary) -> Rows {
    let longest = history.symbols.values().filter_map(|one| one.coarse).max();
    let path = (longest.is_some() || summary.ambiguous_bars > 0).then(|| {
        let decided = counted(count(summary.ambiguous_bars), "bar");
        row(
            "Inside a bar",
            format!("price goes first against a position, which decided a trade in {decided}"),
        )
    });
    let times = longest.map(|timeframe| {
        let words = format!("the firm's midnight, news and closing before a break, each to the nearest {timeframe} bar");
        row("Rules of time", words)
    });
    path.into_iter().chain(times).collect()
}

fn outside(history: &History, summary: &Summary) -> Rows {
    let values = counted(count(summary.context_values as u64), "value");
    let vix = match (summary.context_values, summary.context_expiries) {
        // A file of signals stands in for every agent.
        _ if summary.funnel.scouted == 0 => return Vec::new(),
        (0, 0) => "none, so no macro agent (--vix gives it)".to_owned(),
        (_, 0) => format!("{values}, each from when it was known"),
        (_, times) => format!("{values}; spells without one, with smaller entries: {times}"),
    };
    let thresholds = &history.config.thresholds;
    let has_services = thresholds.llm.mode == LlmMode::Active || !thresholds.agents.own.is_empty();
    let services = "a backtest calls none: there is no LLM, and own agents abstain";
    [row("VIX", vix)].into_iter().chain(has_services.then(|| row("Services", services))).collect()
}

fn costs_of(
    history: &History,
    symbol: &SymbolHistory,
    summary: &Summary,
) -> Option<(String, String)> {
    let spec = history.config.spec(symbol.symbol)?;
    let [spread, slippage, commission, swap] = spec.costs_in_words();
    let spread =
        if summary.ticks > 0 { "as quoted".to_owned() } else { format!("at least {spread}") };
    let costs = format!(
        "spread {spread}, slippage {slippage}, commission {commission} a side, swap {swap}"
    );
    Some(row(symbol.symbol.as_str(), costs))
}
