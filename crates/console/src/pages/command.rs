//! An operator's commands: the buttons, the question whether one is meant, and what came of it.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_bridge::Bridge;
use rickbrain_events::{Command, HaltKind, Strategy, Ticket};
use rickbrain_report::figures::short_time;
use serde::Deserialize;

use super::positions::{Held, list, others, ours};
use super::{Nothing, Page, Scene};
use crate::access::Outcome;
use crate::condition::Condition;

const TITLE: &str = "Command";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Halt,
    Resume,
    Close,
    Flatten,
}

/// As a link or a form gives it. A field that is not known might have been meant to narrow it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Order {
    ticket: Option<u64>,
    /// Empty for the whole account.
    strategy: String,
    force: bool,
    pub(crate) reason: String,
    pub(crate) key: String,
}

impl Verb {
    pub(crate) const ALL: [Self; 4] = [Self::Halt, Self::Resume, Self::Close, Self::Flatten];

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Halt => "/halt",
            Self::Resume => "/resume",
            Self::Close => "/close",
            Self::Flatten => "/flatten",
        }
    }

    pub(crate) fn command(self, order: &Order) -> Option<Command> {
        let named = Some(&order.strategy).filter(|name| !name.is_empty());
        let strategy: Option<Strategy> = named.map(|name| name.parse()).transpose().ok()?;
        Some(match (self, order.ticket.map(Ticket), strategy) {
            (Self::Halt, None, _) => strategy.map_or(Command::Halt, Command::HaltStrategy),
            (Self::Resume, None, _) => strategy.map_or(Command::Resume, Command::ResumeStrategy),
            (Self::Close, Some(position), None) => Command::Close { position, force: order.force },
            (Self::Flatten, None, None) if order.force => Command::FlattenNow,
            (Self::Flatten, None, None) => Command::Flatten,
            _ => return None,
        })
    }
}

/// The account, if what the log shows of it is known to be so now.
fn current<'a>(scene: &Scene<'a>) -> Option<&'a Bridge> {
    let is_current =
        matches!(scene.condition, Condition::Account(_)) && !scene.condition.is_stale();
    scene.model.now.beliefs.bridge().filter(|_| is_current)
}

pub(super) fn buttons(scene: &Scene<'_>) -> Markup {
    // None of them touches a position that was opened by hand.
    let is_idle = |bridge: &Bridge| {
        bridge.config().only_guards()
            && bridge.open_trades().next().is_none()
            && bridge.halts().all(|kind| kind != HaltKind::Operator)
    };
    let operator = scene.visitor.operator().ok().filter(|_| !current(scene).is_some_and(is_idle));
    html! { div #commands { @if let Some(session) = operator {
        nav aria-label="Commands" {
            a.button href=(Verb::Halt.path()) { "Halt" }
            a.button href=(Verb::Resume.path()) { "Resume" }
            a.button.grave href=(Verb::Flatten.path()) { "Flatten" }
        }
        @if let Some(obstacle) = &session.obstacle {
            p.muted.loss { "A command would not get through now: " (printable(&obstacle.to_string())) "." }
        }
    } } }
}

/// It must work while the log is being read, or cannot be: nothing may stand before an exit.
pub(crate) fn confirm(scene: &Scene<'_>, verb: Verb, order: Order) -> Page {
    let Some(command) = verb.command(&order) else { return Page::misaddressed() };
    let bridge = scene.model.now.beliefs.bridge().filter(|_| scene.model.is_loaded);
    let (question, button, details) = match command {
        Command::Close { position, .. } => {
            (format!("Close position {position}?"), "Close it", close(scene, bridge, position))
        }
        Command::Halt => ("Halt entries?".to_owned(), "Halt", halt(bridge, None)),
        Command::HaltStrategy(name) => {
            ("Halt entries?".to_owned(), "Halt", halt(bridge, Some(name)))
        }
        Command::Resume => ("Resume entries?".to_owned(), "Resume", resume(bridge, None)),
        Command::ResumeStrategy(name) => {
            ("Resume entries?".to_owned(), "Resume", resume(bridge, Some(name)))
        }
        _ => ("Close every position, and halt?".to_owned(), "Flatten", flatten(scene, bridge)),
    };
    let account = bridge.and_then(Bridge::opened_account);
    let body = html! {
        form #command method="post" action=(verb.path()) {
            h1 { (question) }
            @if let Some(account) = account {
                p.muted { (printable(&format!("Account {} at {}", account.login, account.server))) }
            }
            (details)
            input type="hidden" name="key";
            label { "Reason, for the log" input name="reason" maxlength="500" autocomplete="off"; }
            div.choices { button.grave { (button) } a href="/" { "Cancel" } }
        }
    };
    Page::still(TITLE, body)
}

fn halt(bridge: Option<&Bridge>, named: Option<Strategy>) -> Markup {
    // The brain is watched as if it were a strategy, and is one only where the scientist has no name.
    let trades =
        |bridge: &Bridge, name| name != Strategy::BRAIN || bridge.config().roster().is_none();
    let known =
        bridge.into_iter().flat_map(|it| it.strategies().map(move |one| (it, one.strategy)));
    let strategies: Vec<_> =
        known.filter(|&(it, name)| trades(it, name)).map(|(_, name)| name).collect();
    html! {
        p { "Nothing opens until you resume. Open positions stay open, and their stops are still managed." }
        @if strategies.len() > 1 || named.is_some() { (whose(&strategies, named)) }
    }
}

fn resume(bridge: Option<&Bridge>, named: Option<Strategy>) -> Markup {
    let known = bridge.iter().flat_map(|it| it.strategies());
    let halted: Vec<_> = known.filter(|it| it.halted).map(|it| it.strategy).collect();
    let halts = || bridge.iter().flat_map(|it| it.halts());
    let is_account_halted = halts().any(|kind| kind == HaltKind::Operator);
    html! {
        p { "This lifts the operator's halt, and strategies may open positions again." }
        @for kind in halts().filter(|&kind| kind != HaltKind::Operator) {
            p.banner { "The halt by " (kind) " stays." }
        }
        @if bridge.is_some_and(is_flattening) {
            p.banner.bad {
                strong { "Flatten has not finished. " }
                "Resuming ends it. Closes that are on their way go on, but wait for any ban on closing."
            }
        }
        @if !halted.is_empty() || named.is_some() {
            (whose(&halted, named.or(halted.first().copied().filter(|_| !is_account_halted))))
        }
    }
}

fn is_flattening(bridge: &Bridge) -> bool {
    let has_strays = bridge.other_positions().any(|open| open.magic.looks_ours());
    bridge.is_flattening() && (has_strays || bridge.open_trades().next().is_some())
}

fn whose(strategies: &[Strategy], chosen: Option<Strategy>) -> Markup {
    let unknown = chosen.filter(|chosen| !strategies.contains(chosen));
    html! { label { "For" select name="strategy" {
        option value="" { "the whole account" }
        @for strategy in strategies.iter().copied().chain(unknown) {
            option value=(strategy) selected[chosen == Some(strategy)] { (printable(strategy.as_str())) }
        }
    } } }
}

fn close(scene: &Scene<'_>, bridge: Option<&Bridge>, ticket: Ticket) -> Markup {
    let held: Vec<_> = bridge.into_iter().flat_map(ours).filter(|it| it.ticket == ticket).collect();
    html! {
        input type="hidden" name="ticket" value=(ticket);
        p { "It closes at the market, as soon as that is open. Its strategy may enter again." }
        @match bridge {
            Some(_) if held.is_empty() => p.banner { "The log shows no open position of ours with that ticket." },
            Some(bridge) => (list(scene, bridge, &held, false)),
            None => {}
        }
        (insisting(scene, &held))
    }
}

fn flatten(scene: &Scene<'_>, bridge: Option<&Bridge>) -> Markup {
    let held: Vec<_> = bridge.into_iter().flat_map(ours).collect();
    html! {
        p { "Every strategy's positions close at the market, and nothing opens until you resume." }
        @if let Some(bridge) = bridge {
            (list(scene, bridge, &held, false))
            @if others(bridge).next().is_some() {
                p.banner.bad { strong { "Your own positions stay open." } " Close them in the terminal." }
            }
        }
        (insisting(scene, &held))
    }
}

/// Offered during a ban on closing, and whenever the console cannot tell whether there is one.
fn insisting(scene: &Scene<'_>, held: &[Held]) -> Markup {
    let banned_until = |bridge: &Bridge| {
        held.iter().filter_map(|open| bridge.closing_banned_until(open.symbol, scene.present)).max()
    };
    let ban = current(scene).map(banned_until);
    html! {
        @if let Some(until) = ban.flatten() {
            p.banner { "The firm bans closing for news until " (short_time(until)) " UTC, so it waits until then." }
        }
        @if ban != Some(None) {
            label.check {
                input type="checkbox" name="force" value="true";
                " Close now even during a ban for news, which may end the account"
            }
        }
    }
}

pub(crate) fn outcome(scene: &Scene<'_>, _: Nothing) -> Page {
    let session = scene.visitor.signed_in.as_ref().map(|(session, _)| session);
    let Some(Outcome { command, at, answer }) = session.and_then(|it| it.outcome.as_ref()) else {
        return Page::failed(TITLE, StatusCode::NOT_FOUND, "You have given no command.");
    };
    let body = html! { section #outcome {
        @match answer {
            Some(Ok([done, standing])) => {
                h1 { "Recorded" } p.banner role="status" { (printable(done)) br; (printable(standing)) }
            }
            Some(Err(why)) => { h1 { "Not confirmed" } p.banner.bad role="alert" { (printable(why)) } }
            None => { h1 { "Sent" } p.banner role="status" { "The muscle has not answered yet." } }
        }
        p.muted { "Your last command: " (printable(&named(*command))) ", at " (short_time(*at)) " UTC." }
        div.choices { a href="/" { "Overview" } a href="/alerts" { "Alerts" } }
    } };
    Page { is_live: answer.is_none(), ..Page::still(TITLE, body) }
}

fn named(command: Command) -> String {
    match command {
        Command::Close { position, .. } => format!("close {position}"),
        Command::HaltStrategy(name) => format!("halt {name}"),
        Command::ResumeStrategy(name) => format!("resume {name}"),
        Command::FlattenNow => Command::Flatten.to_string(),
        _ => command.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use axum::extract::Query;

    use super::*;

    #[test]
    fn a_field_that_does_not_fit_its_verb_gives_no_command_at_all() {
        let read = |verb: Verb, query: &str| {
            let order = Query::try_from_uri(&format!("/?{query}").parse().unwrap()).ok()?;
            verb.command(&order)
        };
        let close = Command::Close { position: Ticket(7), force: true };
        assert_eq!(read(Verb::Close, "ticket=7&force=true"), Some(close));
        assert_eq!(read(Verb::Halt, "strategy=&reason=news"), Some(Command::Halt));
        let mine = Command::ResumeStrategy(Strategy::literal("mine"));
        assert_eq!(read(Verb::Resume, "strategy=mine"), Some(mine));
        for query in ["ticket=7", "strategy=mine", "symbol=XAUUSD"] {
            assert_eq!(read(Verb::Flatten, query), None, "{query}");
        }
        assert_eq!([read(Verb::Close, ""), read(Verb::Close, "ticket=x")], [None; 2]);
    }
}
