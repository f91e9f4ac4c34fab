//! Each strategy's results and the bridge's part in them, as rows for the terminal and the page alike.

use std::collections::BTreeMap;

use rickbrain_audit::{Interventions, Summary, Tally, drop_in_words, exit_in_words, printable};

pub(crate) struct ResultRow {
    pub(crate) strategy: String,
    pub(crate) symbol: String,
    pub(crate) tally: Tally,
}

pub(crate) fn results(summary: &Summary) -> Vec<ResultRow> {
    let mut rows = Vec::new();
    for one in &summary.strategies {
        let row =
            |symbol: String, tally| ResultRow { strategy: one.strategy.to_string(), symbol, tally };
        if one.symbols.len() != 1 {
            rows.push(row("all".to_owned(), one.total));
        }
        rows.extend(one.symbols.iter().map(|(symbol, &tally)| row(symbol.to_string(), tally)));
    }
    if summary.strategies.len() > 1 {
        rows.extend(summary.by_symbol.iter().map(|(symbol, &tally)| ResultRow {
            strategy: "all on".to_owned(),
            symbol: symbol.to_string(),
            tally,
        }));
    }
    rows
}

pub(crate) fn in_r(value: Option<f64>) -> String {
    value.map_or("n/a".to_owned(), |value| format!("{value:+.2} R"))
}

/// How often, and what.
pub(crate) fn changes(bridge: &Interventions) -> Vec<(u64, String)> {
    fn worded<K: Copy>(
        counts: &BTreeMap<K, u64>,
        words: impl Fn(K) -> String,
    ) -> Vec<(u64, String)> {
        let mut rows: Vec<_> = counts.iter().map(|(&key, &times)| (times, words(key))).collect();
        rows.sort_by_key(|&(times, _)| std::cmp::Reverse(times));
        rows
    }
    let refusal = |code| {
        let first = bridge.first_refusals.get(code).map(ToString::to_string).unwrap_or_default();
        // The figures and times are those of the first alone.
        let lead = match bridge.refused.get(code) {
            Some(2..) => "refused for one reason; the first time, as",
            _ => "refused, as",
        };
        format!("{lead} {}", printable(&first))
    };
    let trimmed =
        (bridge.trimmed > 0).then(|| (bridge.trimmed, "cut down by the gap rule".to_owned()));
    [
        worded(&bridge.shrunk, |limit| format!("made smaller by {limit}")),
        worded(&bridge.refused, refusal),
        worded(&bridge.dropped, |reason| {
            format!("dropped while waiting, as {}", drop_in_words(reason))
        }),
        trimmed.into_iter().collect(),
        worded(&bridge.closed, |reason| format!("closed by {}", exit_in_words(reason))),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use rickbrain_events::Refusal;

    use super::*;

    #[test]
    fn the_time_of_one_refusal_is_not_given_for_all() {
        let first = Refusal::LossCooldown { until: "2025-03-01".parse().unwrap() };
        for (times, lead) in [(1, "refused, as"), (7, "refused for one reason; the first time, as")]
        {
            let mut bridge = Interventions::default();
            bridge.refused.insert(first.code(), times);
            bridge.first_refusals.insert(first.code(), first.clone());
            let said = format!("{lead} cooling down until 2025-03-01T00:00:00Z");
            assert_eq!(changes(&bridge), [(times, said)]);
        }
    }
}
