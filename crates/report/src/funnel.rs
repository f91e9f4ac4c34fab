//! The funnel as rows, for the terminal and the page alike.

use std::collections::BTreeMap;

use rickbrain_audit::Funnel;

use crate::figures::count;

pub(crate) struct Stage {
    pub(crate) count: u64,
    pub(crate) label: &'static str,
    /// What became of the rest.
    pub(crate) remark: String,
}

fn listed(heading: &str, counts: &BTreeMap<&str, u64>) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, &times)| std::cmp::Reverse(times));
    let items = counts
        .iter()
        .map(|&(reason, &times)| format!("{} {}", reason.replace('_', " "), count(times)));
    let items: Vec<String> = items.collect();
    if items.is_empty() { String::new() } else { format!("{heading}: {}", items.join(", ")) }
}

pub(crate) fn stages(funnel: &Funnel) -> Vec<Stage> {
    let stage = |count, label, remark| Stage { count, label, remark };
    let instructs = funnel.put_to_programs + funnel.entry_instructions > 0;
    let mut stages =
        vec![stage(funnel.bars, if instructs { "bars" } else { "M5 bars" }, String::new())];
    if funnel.put_to_programs > 0 {
        let remark = "of its own timeframe, once it had its history".to_owned();
        stages.push(stage(funnel.put_to_programs, "put to a strategy", remark));
    }
    if funnel.scouted > 0 {
        let gate = format!(
            "each alone: entropy {}, near a swing {}, volatility rising {}",
            count(funnel.entropy_passed),
            count(funnel.swing_passed),
            count(funnel.expansion_passed),
        );
        let awake = match funnel.shut_by_forecast {
            0 => "they stay awake for a while".to_owned(),
            shut => {
                format!("they stay awake for a while; the learned gate shut {} more", count(shut))
            }
        };
        stages.extend([
            stage(
                funnel.scouted,
                "with no position",
                format!("{} while warming up", count(funnel.warming_up)),
            ),
            stage(funnel.gate_passed, "passed the gate", gate),
            stage(funnel.agents_consulted, "put to the agents", awake),
            stage(funnel.entry_wanted, "agents for entry", listed("against", &funnel.objections)),
        ]);
    }
    let mut refusals = funnel.refusals.clone();
    refusals.extend((funnel.already_open > 0).then_some(("already_open", funnel.already_open)));
    if !instructs || funnel.scouted + funnel.entry_signals > 0 {
        stages.push(stage(
            funnel.entry_signals,
            if funnel.entry_signals == 1 { "entry signal" } else { "entry signals" },
            listed("held back", &funnel.held_back),
        ));
    }
    if instructs {
        stages.push(stage(
            funnel.entry_instructions,
            if funnel.entry_instructions == 1 { "entry asked for" } else { "entries asked for" },
            listed("dropped", &funnel.dropped),
        ));
    }
    let trades = if funnel.trades == 1 { "trade" } else { "trades" };
    stages.push(stage(funnel.trades, trades, listed("refused", &refusals)));
    stages
}
