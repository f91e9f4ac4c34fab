//! Beliefs as labelled lines, for the terminal and the console alike.

use rickbrain_audit::{and_target, describe, plan_in_words};
use rickbrain_events::{Event, LossLimit, Side, WaitingEntry};

use super::{Beliefs, BrainView, MuscleView, OpenPosition};

/// What one host believed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Statement {
    pub heading: String,
    /// A row without a label goes on from the one before.
    pub rows: Vec<(String, String)>,
}

impl Statement {
    fn add(&mut self, label: impl ToString, value: impl ToString) {
        self.rows.push((label.to_string(), value.to_string()));
    }
}

impl Beliefs {
    pub fn in_words(&self) -> Vec<Statement> {
        self.muscle()
            .as_ref()
            .map(of_muscle)
            .into_iter()
            .chain(self.brain().map(of_brain))
            .collect()
    }
}

fn of_muscle(muscle: &MuscleView) -> Statement {
    let (seq, at) = (muscle.last_record.seq, muscle.last_record_at);
    let heading = format!("The muscle, after its record {seq} of {at}");
    let mut said = Statement { heading, rows: Vec::new() };
    said.add("Config", muscle.config_hash);
    match &muscle.connected_to {
        Some(one) => said.add("Broker", format_args!("account {} at {}", one.login, one.server)),
        None => said.add("Broker", "away"),
    }
    if let Some(standing) = muscle.standing {
        let (balance, equity) = (standing.balance, standing.equity);
        let limit = |LossLimit { floor, kill }| {
            format!("{floor:.2}, kill level {kill:.2}; room to the floor {:.2}", equity - floor)
        };
        said.add("Account", format_args!("balance {balance:.2}, equity {equity:.2}"));
        said.add("Daily floor", limit(standing.daily));
        said.add("Overall floor", limit(standing.overall));
    }
    muscle.halts.iter().for_each(|kind| said.add("Halted", format_args!("by {kind}")));
    for strategy in &muscle.halted_strategies {
        said.add("Halted", format_args!("{strategy} alone, by the operator"));
    }
    muscle.suspended.iter().for_each(|strategy| said.add("Suspended", strategy));
    for open in &muscle.positions {
        let OpenPosition { position, symbol, volume, entry_price, stop, floating, .. } = open;
        let (short, target) =
            (if open.side == Side::Short { " short" } else { "" }, and_target(open.target));
        let terms = format!("from {entry_price}, stop {stop}{target}, profit {floating:.2}");
        said.add("Position", format_args!("{position}: {volume} {symbol}{short} {terms}"));
    }
    for open in &muscle.other_positions {
        let (ticket, profit) = (open.ticket, open.profit + open.swap);
        let terms =
            format!("{} {} {} from {}", open.volume, open.symbol, open.side, open.open_price);
        said.add("Your own", format_args!("{ticket}: {terms}, profit {profit:.2}"));
    }
    for WaitingEntry { strategy, symbol, side, plan } in &muscle.waiting {
        said.add("Waiting", format_args!("{symbol} {side} {}; {strategy}", plan_in_words(plan)));
    }
    if muscle.positions.is_empty() && muscle.other_positions.is_empty() {
        said.add("Positions", "none");
    }
    if muscle.orders_in_flight {
        said.add("Orders", "one or more await the broker's word");
    }
    for tick in &muscle.quotes {
        said.add(tick.symbol, format_args!("bid {}, ask {}, of {}", tick.bid, tick.ask, tick.time));
    }
    said
}

fn of_brain(brain: &BrainView) -> Statement {
    let (seq, at) = (brain.last_record.seq, brain.last_record_at);
    let heading = format!("The brain, after its record {seq} of {at}");
    let mut said = Statement { heading, rows: Vec::new() };
    said.add("Config", brain.config_hash);
    match &brain.told {
        Some(report) => said.add("Positions", describe(&Event::PositionsReported(report.clone()))),
        None => said.add("Positions", "not known yet: a cold start"),
    }
    for (symbol, watched) in &brain.symbols {
        let gate = watched.gate;
        said.add(
            symbol,
            format_args!("{} regime at the bar that ended {}", gate.regime, gate.bar_end),
        );
        watched.judgements().for_each(|judgement| said.add("", describe(&judgement)));
        if let Some(signal) = &watched.last_signal {
            let told = describe(&Event::Signal(signal.clone()));
            said.add("", format_args!("At {}: {told}", signal.time));
        }
    }
    said
}
