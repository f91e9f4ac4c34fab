//! The line at the top of every page, and what is wrong.

use maud::{Markup, html};
use rickbrain_api::Stage;
use rickbrain_audit::printable;
use rickbrain_events::{ExecutionMode, counted};
use rickbrain_report::figures::{count, short_time};

use super::Scene;
use super::parts::brief;
use crate::condition::{Condition, Trouble};

pub(super) fn condition(scene: &Scene<'_>) -> Markup {
    let (model, (class, words)) = (scene.model, pulse(scene));
    let is_account = matches!(scene.condition, Condition::Account(_));
    let as_of = model.feed.heard_at.filter(|_| is_account).map(|time| {
        html! {
            time { (short_time(time)) " UTC" }
            @if let Some(age) = scene.age(time) { ", " span.age { (age) " ago" } }
        }
    });
    html! { div #condition {
        p.muted {
            b class={ "pulse " (class) } { (words) }
            @if let Some(mode) = mode(scene).filter(|_| is_account) { " · " b #mode { (mode) } }
            @if let Some(as_of) = &as_of {
                @if scene.condition.is_stale() { " · figures of " } @else { " · last price " } (as_of)
            } @else if model.now.records > 0 {
                " · to " time { (short_time(model.now.at)) " UTC" }
            }
            span.minor {
                @if model.now.records > 0 { " · " span #records { (count(model.now.records)) } " records" }
                @if let Some(started) = &model.history.started { " · " (brief(&printable(&started.source), 60)) }
            }
        }
        @for trouble in scene.condition.troubles() {
            @let (headline, meaning) = in_words(trouble);
            p.banner.bad role="alert" {
                strong { (headline) } " " (printable(&meaning))
                @if let Some(cause) = trouble.cause() { span.minor.muted { " Cause: " (printable(cause)) "." } }
            }
        }
    } }
}

fn pulse(scene: &Scene<'_>) -> (&'static str, &'static str) {
    let is_halted = scene.model.now.beliefs.bridge().is_some_and(|it| it.halts().next().is_some());
    match &scene.condition {
        Condition::Loading => ("loading", "Reading the log"),
        Condition::Empty => ("resting", "No account"),
        Condition::Backtest => ("resting", "Backtest"),
        Condition::Account(_) if scene.condition.is_stale() => ("stale", "Not live"),
        Condition::Account(troubles) if !troubles.is_empty() => ("hampered", "Impaired"),
        Condition::Account(_) if is_halted => ("hampered", "Halted"),
        Condition::Account(_) => ("live", "Live"),
    }
}

/// Whether the money is real.
fn mode(scene: &Scene<'_>) -> Option<&'static str> {
    let has_broker = scene.model.now.beliefs.bridge().is_some_and(|it| it.connection().is_some());
    match scene.model.feed.terminal {
        Some(ExecutionMode::Active) => Some("real orders"),
        Some(ExecutionMode::Shadow) => Some("shadow"),
        Some(ExecutionMode::Off) => Some("recording only"),
        None => has_broker.then_some("paper"),
    }
}

fn in_words(trouble: &Trouble) -> (String, String) {
    let said = |headline: &str, meaning: &str| (headline.to_owned(), meaning.to_owned());
    match trouble {
        Trouble::Unreadable(problem) => said("The log cannot be read on:", problem),
        Trouble::NoHost => said("No host runs on this log.", "It was stopped, or this is a copy."),
        Trouble::Dead(side) => {
            said(&format!("The {} is not running.", side.name()), "It did not stop in good order.")
        }
        Trouble::NotRunning(side, stage) => {
            let meaning = match stage {
                Stage::Stuck => "The thread that does its work has not been heard from.",
                Stage::Restoring => "It is fetching its log from its partner.",
                _ => "",
            };
            said(&format!("The {} is {stage}.", side.name()), meaning)
        }
        Trouble::MuscleUnreachable(_) => {
            said("The muscle does not answer.", "It is down, or the link is cut.")
        }
        Trouble::MuscleNotRunning => {
            said("The muscle is starting or stopping.", "It manages no stop meanwhile.")
        }
        Trouble::Behind(records) => said(
            "Catching up.",
            &format!("This page lacks the muscle's last {}.", counted(*records, "record")),
        ),
        Trouble::BrokerAway(_) => {
            said("The broker is away.", "No price comes in, and no order goes out.")
        }
        Trouble::BrainUnreachable(_) => said(
            "The brain does not answer.",
            "It is down, or the link is cut. Stops are still managed.",
        ),
        Trouble::TerminalSilent => {
            said("The terminal has fallen silent.", "It is busy, or it hangs.")
        }
        Trouble::AlgoTradingOff => {
            said("Algo trading is off in the terminal.", "Nothing can be opened, moved or closed.")
        }
    }
}
