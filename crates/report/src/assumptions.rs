//! What a backtest took for granted.

use std::collections::BTreeMap;

use rickbrain_audit::{History, Summary, SymbolHistory, printable};
use rickbrain_events::{Declared, LlmMode, counted};

use crate::figures::{count, minute};
use crate::text::{Rows, row};

pub(crate) fn assumptions(history: &History, summary: &Summary) -> Rows {
    let mut rows: Rows =
        history.symbols.values().filter_map(|one| costs_of(history, one, summary)).collect();
    let takes_signals = summary.funnel.put_to_programs + summary.funnel.entry_instructions == 0
        && history.declared.is_empty()
        || summary.funnel.scouted + summary.funnel.entry_signals > 0;
    rows.extend(history.symbols.values().filter_map(|one| company(history, one)));
    rows.extend(history.declared.values().map(program));
    rows.extend(bars(history, summary));
    rows.push(row("Warm-up", warm_up(history, summary, takes_signals)));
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

/// Indicators count bars, so a market that closes warms them slowly.
fn warm_up(history: &History, summary: &Summary, takes_signals: bool) -> String {
    let given = match summary.backfill_bars {
        0 => "none given".to_owned(),
        bars => format!("{}, never traded", counted(count(bars), "earlier bar")),
    };
    let wait = |one: &SymbolHistory| {
        let needs_regime = summary.funnel.scouted > 0;
        let regime = if needs_regime { one.has_regime_from } else { one.has_atr_from };
        match one.has_atr_from.zip(regime).map(|(atr, regime)| atr.max(regime)) {
            Some(ready) if ready <= summary.from => None,
            Some(ready) => Some(format!(
                "{} before {}, {} in",
                one.symbol,
                minute(ready),
                ready - summary.from
            )),
            None => Some(format!("{} at all", one.symbol)),
        }
    };
    let fine = history.symbols.values().filter(|one| takes_signals && one.coarse.is_none());
    let waits: Vec<String> = fine.filter_map(wait).collect();
    match waits.as_slice() {
        [] if summary.backfill_bars > 0 || history.declared.is_empty() => given,
        [] => format!("{given}: a program starts once it has its history"),
        _ => format!("{given}; no signal could enter {} (--from gives history)", waits.join("; ")),
    }
}

fn company(history: &History, symbol: &SymbolHistory) -> Option<(String, String)> {
    let spec = history.config.spec(symbol.symbol)?;
    let splits = (!spec.splits.is_empty()).then(|| {
        format!("prices and lots as they are after {}", counted(spec.splits.len(), "split"))
    });
    let dividends = (!spec.dividends.is_empty())
        .then(|| format!("{}, paid as swap", counted(spec.dividends.len(), "dividend")));
    let said: Vec<String> = splits.into_iter().chain(dividends).collect();
    (!said.is_empty()).then(|| row(symbol.symbol.as_str(), said.join("; ")))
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
