//! The one condition that kept a bar or a signal from becoming a trade, and by how much.

mod spells;

use rickbrain_events::{
    Change, Event, Fusion, GateEvaluated, Objection, Reading, Record, State, Symbol, Timeframe,
    Wakefulness, counted,
};

use crate::{drop_in_words, printable};

pub(crate) use spells::{Obstacle, Spell, spells};

/// The way from a bar to a position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Silent,
    Considered,
    Weighed,
    Managing,
    Wished,
    Sent,
    Refused,
    Entered,
}

/// A sentence for each symbol of a story that did not open a position.
pub(crate) fn why_not<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<String> {
    // The record that got furthest toward a trade has the last word.
    let mut furthest: Vec<(Symbol, Stage, Option<String>)> = Vec::new();
    for event in records.map(|record| &record.event) {
        if let Event::Consulted(asked) = event {
            let reason = Some(format!("{} asked for none on this bar", asked.strategy));
            for bar in &asked.bars {
                furthest.retain(|known| known.0 != bar.symbol || known.1 > Stage::Silent);
                if furthest.iter().all(|known| known.0 != bar.symbol) {
                    furthest.push((bar.symbol, Stage::Considered, reason.clone()));
                }
            }
        }
        let (Some(symbol), Some((stage, reason))) = (event.symbol(), progress(event)) else {
            continue;
        };
        match furthest.iter_mut().find(|known| known.0 == symbol) {
            Some(known) if known.1 <= stage => *known = (symbol, stage, reason),
            Some(_) => {}
            None => furthest.push((symbol, stage, reason)),
        }
    }
    furthest
        .into_iter()
        .filter_map(|(symbol, _, reason)| Some(no_entry(symbol, &reason?)))
        .collect()
}

fn opening_words(symbol: Symbol) -> String {
    printable(&format!("No entry in {symbol}: "))
}

pub(crate) fn no_entry(symbol: Symbol, reason: &str) -> String {
    format!("{}{}.", opening_words(symbol), printable(reason))
}

/// For a symbol that another trace did enter.
pub(crate) fn confine_to_its_trace(sentences: &mut [String], symbol: Symbol) {
    for sentence in sentences {
        if let Some(reason) = sentence.strip_prefix(&opening_words(symbol)) {
            *sentence = printable(&format!("This trace opened nothing in {symbol}: {reason}"));
        }
    }
}

/// How far along the way to a trade this event is, and what stands in the way if it is the last.
pub(crate) fn progress(event: &Event) -> Option<(Stage, Option<String>)> {
    let said = |stage, reason: &str| Some((stage, Some(reason.to_owned())));
    match event {
        Event::BarClosed(closed) if closed.bar.timeframe != Timeframe::M5 => None,
        Event::BarClosed(closed) if closed.backfill => said(Stage::Silent, "backfill never trades"),
        Event::BarClosed(_) => {
            said(Stage::Silent, "this log shows no word of the scientist's on the bar")
        }
        Event::GateEvaluated(gate) if gate.agents == Wakefulness::Managing => {
            said(Stage::Managing, "a position was already open")
        }
        Event::GateEvaluated(gate) => said(Stage::Considered, &shut_gate(gate)),
        Event::Forecast(forecast) if !forecast.danger.passed => {
            let danger = missed("the danger of a sharp fall", forecast.danger, "may be at most");
            said(Stage::Considered, &format!("the learned gate was shut, as {danger}"))
        }
        Event::Asked(asked) if !asked.shadow => said(
            Stage::Weighed,
            &format!("this log shows no fusion after the question to {}", asked.service),
        ),
        Event::Fusion(fusion) => said(Stage::Weighed, &held_back(fusion)),
        Event::Signal(signal) if signal.state == State::Long => {
            said(Stage::Wished, "this log shows no answer of the muscle's to the signal")
        }
        Event::Signal(_) => Some((Stage::Wished, None)),
        Event::SignalIgnored(ignored) if ignored.state == State::Long => {
            said(Stage::Sent, "a position was already open")
        }
        Event::RiskApproved(_) => {
            said(Stage::Sent, "the order was sent, and this log shows no fill")
        }
        Event::SignalRefused(refused) if refused.state == State::Long => {
            said(Stage::Refused, &refused.reason.to_string())
        }
        Event::Instruction(told) if told.directive.verb().opens() => {
            said(Stage::Wished, "this log shows no answer of the muscle's to the instruction")
        }
        Event::Instruction(_) => Some((Stage::Managing, None)),
        Event::EntryWaiting(waiting) => {
            said(Stage::Sent, &format!("the entry is waiting for {}", waiting.waits_for))
        }
        Event::EntryDropped(gone) => said(
            Stage::Refused,
            &format!("the waiting entry was dropped, as {}", drop_in_words(gone.reason)),
        ),
        Event::InstructionRefused(refused) if refused.action.opens() => {
            said(Stage::Refused, &refused.reason.to_string())
        }
        Event::PositionOpened(_) => Some((Stage::Entered, None)),
        _ => None,
    }
}

fn shut_gate(gate: &GateEvaluated) -> String {
    let conditions = [
        ("entropy", gate.entropy, "must exceed"),
        ("the distance to a swing, in ATRs,", gate.swing_distance, "may be at most"),
        ("volatility against its mean", gate.expansion, "must exceed"),
    ];
    let failed = conditions.into_iter().filter(|(_, reading, _)| !reading.passed);
    let failed = failed.map(|(name, reading, relation)| missed(name, reading, relation));
    match failed.collect::<Vec<_>>().as_slice() {
        [] => "the gate was open, but no agent was asked".to_owned(),
        failed => format!("the gate was shut, as {}", failed.join("; and ")),
    }
}

fn missed(name: &str, Reading { value, limit, .. }: Reading, relation: &str) -> String {
    let Some(value) = value else { return format!("{name} was not known yet") };
    format!("{name} was {value:.3} and {relation} {limit} (off by {:.3})", (value - limit).abs())
}

fn held_back(fusion: &Fusion) -> String {
    let score = fusion.score;
    match (fusion.objection, fusion.change) {
        (Some(Objection::Veto(agent)), _) => format!("the {agent} agent vetoed it"),
        (Some(Objection::TooFewAnswers), _) => "too few agents answered".to_owned(),
        (Some(Objection::Regime(regime)), _) => format!("the regime was {regime} and must be bull"),
        (Some(Objection::Entropy { value, limit }), _) => {
            format!("entropy was {value:.3} and must exceed {limit} (off by {:.3})", limit - value)
        }
        (Some(Objection::Score { limit }), _) => {
            format!("the score was {score:.3} and must reach {limit} (off by {:.3})", limit - score)
        }
        (Some(Objection::Unanswered(error)), _) => {
            format!("the score was in the grey zone, and at level 2 {} ({error})", error.meaning())
        }
        (None, Change::Confirming { bars, required }) => {
            format!(
                "the agents were for it on {bars} of the {required} bars in a row that it takes"
            )
        }
        (None, Change::CoolingDown { bars_left }) => {
            format!("the cooldown had {} to run", counted(bars_left, "more bar"))
        }
        (None, Change::Frozen) => "entries were frozen by a halt or the rate limit".to_owned(),
        (None, Change::None) => "the scientist already wanted to be long".to_owned(),
        (None, Change::Confirmed) => "it was confirmed, and this log shows no signal".to_owned(),
    }
}
