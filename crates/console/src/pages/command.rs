//! An operator's commands: the buttons, the question whether one is meant, and what came of it.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_bridge::Bridge;
use rickbrain_events::{Command, HaltKind, Strategy, Ticket, Timestamp};
use rickbrain_report::figures::short_time;
use serde::Deserialize;

use super::positions::{Held, list, others, ours};
use super::{Nothing, Page, Scene};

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

/// No button depends on the account's state, since what the console shows of that may be old.
pub(super) fn buttons(scene: &Scene<'_>) -> Markup {
    // None of them touches a position that was opened by hand.
    let operator =
        scene.visitor.operator().ok().filter(|_| !scene.model.history.config.only_guards());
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
        _ if verb == Verb::Halt => ("Halt entries?".to_owned(), "Halt", halt(bridge)),
        _ if verb == Verb::Resume => ("Resume entries?".to_owned(), "Resume", resume(bridge)),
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

fn halt(bridge: Option<&Bridge>) -> Markup {
    // The brain is watched as if it were a strategy, and is one only where the scientist has no name.
    let trades =
        |bridge: &Bridge, name| name != Strategy::BRAIN || bridge.config().roster().is_none();
    let known =
        bridge.into_iter().flat_map(|it| it.strategies().map(move |one| (it, one.strategy)));
    let strategies: Vec<_> =
        known.filter(|&(it, name)| trades(it, name)).map(|(_, name)| name).collect();
    html! {
        p { "Nothing opens until you resume. Open positions stay open, and their stops are still managed." }
        @if strategies.len() > 1 { (whose(&strategies, None)) }
    }
}

fn resume(bridge: Option<&Bridge>) -> Markup {
    let known = bridge.iter().flat_map(|it| it.strategies());
    let halted: Vec<_> = known.filter(|it| it.halted).map(|it| it.strategy).collect();
    let halts = || bridge.iter().flat_map(|it| it.halts());
    let is_account_halted = halts().any(|kind| kind == HaltKind::Operator);
    html! {
        p { "This lifts the operator's halt, and strategies may open positions again." }
        @for kind in halts().filter(|&kind| kind != HaltKind::Operator) {
            p.banner { "The halt by " (kind) " stays." }
        }
        @if bridge.is_some_and(|it| it.is_flattening() && it.open_trades().next().is_some()) {
            p.banner.bad { "Flatten has not finished." }
        }
        @if !halted.is_empty() { (whose(&halted, halted.first().filter(|_| !is_account_halted))) }
    }
}

fn whose(strategies: &[Strategy], chosen: Option<&Strategy>) -> Markup {
    html! { label { "For" select name="strategy" {
        option value="" { "the whole account" }
        @for strategy in strategies {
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
            Some(bridge) => (closing(scene, bridge, &held)),
            None => {}
        }
    }
}

fn flatten(scene: &Scene<'_>, bridge: Option<&Bridge>) -> Markup {
    html! {
        p { "Every strategy's positions close at the market, and nothing opens until you resume." }
        @if let Some(bridge) = bridge {
            (closing(scene, bridge, &ours(bridge).collect::<Vec<_>>()))
            @if others(bridge).next().is_some() {
                p.banner.bad { strong { "Your own positions stay open." } " Close them in the terminal." }
            }
        }
    }
}

fn closing(scene: &Scene<'_>, bridge: &Bridge, held: &[Held]) -> Markup {
    let bans =
        held.iter().filter_map(|open| bridge.closing_banned_until(open.symbol, scene.present));
    let banned_until: Option<Timestamp> = bans.max();
    html! {
        (list(scene, bridge, held, false))
        @if let Some(until) = banned_until {
            p.banner { "The firm bans closing for news until " (short_time(until)) " UTC, so it waits until then." }
            label.check { input type="checkbox" name="force" value="true"; " Close now, which may end the account" }
        }
    }
}

pub(crate) fn outcome(scene: &Scene<'_>, _: Nothing) -> Page {
    let session = scene.visitor.signed_in.as_ref().map(|(session, _)| session);
    let said = match session.and_then(|session| session.outcome.as_ref()) {
        Some(Ok([done, standing])) => html! {
            h1 { "Recorded" } p.banner role="status" { (printable(done)) br; (printable(standing)) }
        },
        Some(Err(why)) => {
            html! { h1 { "Not confirmed" } p.banner.bad role="alert" { (printable(why)) } }
        }
        None => return Page::failed(TITLE, StatusCode::NOT_FOUND, "You have given no command."),
    };
    let body = html! { section #outcome {
        (said)
        div.choices { a href="/" { "Overview" } a href="/alerts" { "Alerts" } }
    } };
    Page::still(TITLE, body)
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
