//! Where the account stands with the firm.

use maud::{Markup, html};
use rickbrain_audit::{Halt, Summary};
use rickbrain_events::{HaltKind, LossLimit, Money, Standing, counted};

use crate::figures::{distance, money, percent, short_time, signed_money};

/// One figure under its name, and a remark below it. `tone` is a class for the figure.
pub fn card(name: &str, tone: &str, figure: &str, remark: Markup) -> Markup {
    html! { div.card { h3 { (name) } p class={ "figure " (tone) } { (figure) } p.muted { (remark) } } }
}

pub(super) fn standing_cards(summary: &Summary) -> Markup {
    let Some(standing @ Standing { equity, daily, overall, .. }) = summary.standing else {
        return html! { p.muted { "The broker has not yet reported an account." } };
    };
    html! {
        div.cards.thirds {
            (floor("Daily floor", equity, daily, summary.closest_to_daily_floor))
            (floor("Overall floor", equity, overall, summary.closest_to_overall_floor))
            (progress_cards(summary, &standing))
        }
    }
}

/// How far it is through its phase.
pub fn progress_cards(summary: &Summary, standing: &Standing) -> Markup {
    let Standing { days_traded, days_required, .. } = standing;
    let share = standing.best_day_share.map_or("n/a".to_owned(), |share| percent(share.to_f64()));
    let over_cap = standing.best_day_share.zip(standing.best_day_cap).is_some_and(|(a, b)| a > b);
    html! {
        (target(standing))
        (card("Phase", "", &standing.phase.to_string(), html! { (outcome(summary, standing)) }))
        (card("Days traded", "", &days_traded.to_string(), html! { (days_required) " required" }))
        (card("Best day's share", if over_cap { "loss" } else { "" }, &share, html! {
            @if standing.best_day_share.is_none() { "no profit; " }
            @match standing.best_day_cap {
                Some(cap) => { "the cap is " (percent(cap.to_f64())) }
                None => "no cap",
            }
        }))
    }
}

fn outcome(summary: &Summary, standing: &Standing) -> String {
    let lost = summary.breaches.first().map(|breach| format!("lost on {}", short_time(breach.at)));
    let halted = summary.final_halt().map(|halt| short_time(halt.at));
    let ended = lost.or(halted.map(|at| format!("ended by our overall guard on {at}")));
    match (summary.passed_at.map(short_time), ended) {
        (Some(at), Some(ended)) => format!("passed on {at}, then {ended}"),
        (Some(at), None) => format!("passed on {at}"),
        (None, Some(ended)) => ended,
        (None, None) if standing.profit_target.is_some() => {
            format!("not passed as of {}", short_time(summary.to))
        }
        (None, None) => "in good standing".to_owned(),
    }
}

/// What the guard did, as part of a sentence.
pub(super) fn halt_in_words(halt: &Halt) -> String {
    let did = match halt.kind {
        HaltKind::Daily => "our daily guard stopped trading for the day",
        _ => "our overall guard ended trading",
    };
    match halt.open_positions {
        0 => format!("{did}, with no position open"),
        open => format!("{did}, with {} to close", counted(open, "position")),
    }
}

fn floor(name: &str, equity: Money, limit: LossLimit, closest: Option<Money>) -> Markup {
    let tone = if equity <= limit.kill { "loss" } else { "" };
    let remark = html! {
        "floor " (money(limit.floor)) ", kill level " (money(limit.kill))
        @if let Some(closest) = closest { "; at the closest " (distance(closest)) }
    };
    card(name, tone, &distance(equity - limit.floor), remark)
}

fn target(standing: &Standing) -> Markup {
    let Some(target) = standing.profit_target else {
        let remark = html! { "no target in this phase" };
        return card("Closed profit", "", &signed_money(standing.profit), remark);
    };
    let progress = standing.profit.ratio(target).to_f64().max(0.0);
    let remark = html! {
        progress value=(format!("{:.3}", progress.min(1.0))) {}
        (signed_money(standing.profit)) " of " (money(target))
    };
    card("Progress to the target", "", &percent(progress), remark)
}
