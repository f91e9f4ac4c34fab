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
    let mut stages = vec![stage(funnel.bars, "M5 bars", String::new())];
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
    stages.push(stage(
        funnel.entry_signals,
        "entry signals",
        listed("held back", &funnel.held_back),
    ));
    stages.push(stage(funnel.trades, "trades", listed("refused", &refusals)));
    stages
}
