//! The account at a glance: what is wrong, and the room to each floor.

use maud::{Markup, html};
use rickbrain_api::Status;
use rickbrain_audit::{Summary, printable};
use rickbrain_bridge::Bridge;
use rickbrain_events::{LossLimit, Money, Refusal, Standing};
use rickbrain_node::link::HostKind;
use rickbrain_report::figures::{distance, money, short_time};
use rickbrain_report::html::card;

use super::Scene;

pub(super) fn warnings(scene: &Scene<'_>, bridge: &Bridge, summary: &Summary) -> Markup {
    let now = scene.model.now.at;
    let no_calendar = bridge.lacks_calendar(now).then(|| Refusal::CalendarMissing.to_string());
    let doubts = bridge.doubts().map(|doubt| doubt.to_string()).chain(no_calendar);
    let strategies = || bridge.strategies().filter(|_| !bridge.config().only_guards());
    html! {
        @if scene.hosts.status_of(HostKind::Muscle).is_some_and(Status::is_unguarded) {
            p.banner.bad {
                strong { "Nothing is guarded. " }
                "Guarding needs mode active, a terminal on line, and algo trading switched on."
            }
        }
        @if let Some(breach) = summary.breaches.last() {
            p.banner.bad {
                strong { "Breach. " } "On " (short_time(breach.at)) " "
                (rickbrain_report::breach_in_words(breach)) "."
            }
        }
        @for kind in bridge.halts() { p.banner.bad { strong { "Halted" } " by " (kind) "." } }
        @if let Some(until) = bridge.flatten_waits_until(now) {
            p.banner.bad {
                strong { "Flatten waits" } " until " (short_time(until)) " UTC, as the firm bans closing for news."
            }
        }
        @for doubt in doubts { p.banner { strong { "No entries: " } (printable(&doubt)) "." } }
        @for known in strategies() {
            @let name = printable(known.strategy.as_str());
            @if known.halted {
                p.banner.bad { strong { "Halted: " } (name) ", by the operator." }
            } @else if known.suspended {
                p.banner.bad { strong { "Suspended: " } (name) " is silent or behind. Stops are still managed." }
            } @else if !known.config_matches {
                p.banner.bad { strong { "No entries: " } (name) " has another config than the muscle." }
            }
        }
    }
}

pub(super) fn floors(summary: &Summary) -> Markup {
    let Some(Standing { equity, balance, daily, overall, .. }) = summary.standing else {
        return html! { p.muted { "The broker has not yet reported an account." } };
    };
    html! {
        (card("Equity", "", &money(equity), html! { "balance " (money(balance)) }))
        (floor("To daily floor", equity, daily, summary.closest_to_daily_floor))
        (floor("To overall floor", equity, overall, summary.closest_to_overall_floor))
    }
}

fn floor(name: &str, equity: Money, limit: LossLimit, closest: Option<Money>) -> Markup {
    let to_kill = equity - limit.kill;
    let remark = html! {
        @if to_kill.is_positive() { (money(to_kill)) " to the kill level" } @else { "past the kill level" }
        span.minor.below {
            "floor " (money(limit.floor)) ", kill level " (money(limit.kill))
            @if let Some(closest) = closest { "; at the closest " (distance(closest)) }
        }
    };
    card(
        name,
        if to_kill.is_positive() { "" } else { "loss" },
        &money(equity - limit.floor),
        remark,
    )
}

/// To the nearer of the two kill levels, for somebody who trades by hand.
pub(super) fn room_to_lose(standing: &Standing) -> Markup {
    let Standing { equity, daily, overall, .. } = *standing;
    let (name, kill) =
        if daily.kill >= overall.kill { ("daily", daily.kill) } else { ("overall", overall.kill) };
    let left = (equity - kill).max(Money::ZERO);
    let remark = html! { "everything closes at " (money(kill)) ", the " (name) " kill level" };
    card("Room to lose", if left.is_positive() { "" } else { "loss" }, &money(left), remark)
}
