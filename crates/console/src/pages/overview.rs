//! The account now, and how it got there.

use maud::{Markup, html};
use rickbrain_api::{Health, Status};
use rickbrain_audit::{Summary, describe, plan_in_words, printable};
use rickbrain_events::{Freshness, Outside, Span, Standing};
use rickbrain_replay::{BrainView, MuscleView};
use rickbrain_report::Period;
use rickbrain_report::figures::{money, short_time, signed_money};
use rickbrain_report::html::{card, equity_chart, standing_cards, tone, trades_table};
use serde::Deserialize;

use super::market::markets;
use super::parts::{notices, trace_link, trade_link};
use super::{Page, Scene, guarded};

const LATEST: usize = 5;
const RANGES: [(&str, Option<u32>); 5] =
    [("Day", Some(1)), ("Week", Some(7)), ("Month", Some(30)), ("Year", Some(365)), ("All", None)];

#[derive(Deserialize)]
pub(crate) struct Asked {
    /// How far back the charts reach; 0 is to the beginning.
    #[serde(default = "a_month")]
    days: u32,
}

fn a_month() -> u32 {
    30
}

pub(crate) fn overview(scene: &Scene<'_>, Asked { days }: Asked) -> Page {
    let (model, history) = (scene.model, &scene.model.history);
    let Some(muscle) = model.now.beliefs.muscle() else {
        let body = html! {
            @if let Some(status) = scene.host { div.cards { (host(status)) } }
            p.banner { "This log holds no run yet. It will appear here as soon as one starts." }
        };
        return Page::live("Overview", body);
    };
    let mut summary = history.summary();
    // The log has a standing only now and then; the muscle's own is as of the last tick.
    summary.standing = muscle.standing.or(summary.standing);
    if let Some(Standing { lowest_equity, daily, overall, .. }) = muscle.standing {
        let Summary {
            closest_to_daily_floor: to_daily, closest_to_overall_floor: to_overall, ..
        } = &mut summary;
        for (closest, limit) in [(to_daily, daily), (to_overall, overall)] {
            *closest = closest.map(|recorded| recorded.min(lowest_equity - limit.floor));
        }
    }
    let from = if days == 0 { summary.from } else { summary.to - Span::days(days) };
    let period = Period { from: from.max(summary.from), to: summary.to };
    let trades = history.trades();
    let only_guards = history.config.only_guards();
    let body = html! {
        div #warnings {
            @if scene.host.is_some_and(Status::is_unguarded) {
                p.banner.bad {
                    strong { "Nothing is guarded. " }
                    "That takes mode active, a terminal on line, and algo trading switched on."
                }
            }
            (warnings(&muscle, &summary))
        }
        section #status .cards {
            (account(&muscle, &summary, only_guards))
            @if let Some(status) = scene.host { (host(status)) }
            (standing_cards(&summary))
        }
        section #positions {
            (positions(&muscle))
            @if only_guards || !muscle.other_positions.is_empty() { (guarded::own_positions(&muscle.other_positions)) }
            (waiting(&muscle))
        }
        nav.choices aria-label="Period" { @for (name, length) in RANGES {
            @let length = length.unwrap_or(0);
            a href={ "/?days=" (length) } aria-current=[(length == days).then_some("true")] { (name) }
        } }
        @if !only_guards { (markets(model, None, period)) }
        section #equity { h2 { "Equity and the firm's floors" } (equity_chart(history, &summary, period)) }
        section #decisions { @if let Some(brain) = model.now.beliefs.brain().filter(|brain| !brain.symbols.is_empty()) { (decisions(brain)) } }
        section #outside { @if let Some(found) = scene.host.and_then(|status| status.outside.as_ref()) { (outside(found)) } }
        section #trades { @if !only_guards {
            h2 { "Latest trades" }
            (trades_table(&trades[trades.len().saturating_sub(LATEST)..], Some(trade_link)))
        } }
        section #alerts { h2 { "Latest alerts" } (notices(model.alerts.iter().take(LATEST))) }
    };
    Page::live("Overview", body)
}

fn warnings(muscle: &MuscleView, summary: &Summary) -> Markup {
    html! {
        @if let Some(breach) = summary.breaches.last() {
            p.banner.bad {
                strong { "Breach. " } "On " (short_time(breach.at)) " "
                (rickbrain_report::breach_in_words(breach)) "."
            }
        }
        @for kind in &muscle.halts { p.banner.bad { strong { "Halted" } " by " (kind) "." } }
        @for strategy in &muscle.halted_strategies {
            p.banner.bad { strong { "Halted: " } (printable(strategy.as_str())) ", by the operator." }
        }
        @for strategy in &muscle.suspended {
            p.banner.bad {
                strong { "Suspended: " } (printable(strategy.as_str()))
                " is silent or behind. Stops are still managed."
            }
        }
        @if muscle.connected_to.is_none() { p.banner.bad { strong { "The broker is away." } } }
    }
}

fn account(muscle: &MuscleView, summary: &Summary, only_guards: bool) -> Markup {
    let equity = summary.standing.map_or("n/a".to_owned(), |standing| money(standing.equity));
    let balance = summary.standing.map_or("n/a".to_owned(), |standing| money(standing.balance));
    let (state, broker) = match &muscle.connected_to {
        Some(one) => ("connected", format!("account {} at {}", one.login, one.server)),
        None => ("away", "positions are as last seen".to_owned()),
    };
    html! {
        (card("Equity", "", &equity, html! { "balance " (balance) }))
        @if let Some(standing) = summary.standing.filter(|_| only_guards) {
            (guarded::room(&standing))
        } @else {
            (card("Result, after all costs", tone(summary.profit), &signed_money(summary.profit), html! {
                (summary.trades) " trades, " (summary.winners) " won"
            }))
        }
        (card("Broker", if muscle.connected_to.is_some() { "" } else { "loss" }, state, html! {
            (printable(&broker))
        }))
    }
}

fn host(status: &Status) -> Markup {
    let tone = if status.health == Health::Healthy { "" } else { "loss" };
    let remark = html! {
        (status.stage)
        @if status.minds_link() { "; link " (printable(&status.link.to_string())) }
    };
    card(&format!("This {}", status.host), tone, &status.health.to_string(), remark)
}

fn outside(outside: &Outside) -> Markup {
    html! {
        h2 { "Outside the brain" }
        dl {
            @for (index, one) in outside.feeds.iter().enumerate() {
                dt { @if index == 0 { "Context" } }
                dd.loss[one.freshness == Freshness::Expired] { (printable(&one.to_string())) }
            }
            dt { "LLM" }
            dd { (outside.llm_mode) }
            @for one in &outside.services {
                dt {}
                dd.loss[one.barred.is_some()] { (printable(&one.to_string())) }
            }
        }
    }
}

fn positions(muscle: &MuscleView) -> Markup {
    html! { @if !muscle.positions.is_empty() {
        h2 { "Open positions" }
        table {
            thead { tr {
                th { "Opened, UTC" } th { "Symbol" } th.minor { "Strategy" } th { "Side" }
                th.number.minor { "Lots" } th.number.minor { "Entry" } th.number { "Stop" }
                th.number.minor { "Target" } th.number { "Profit" }
            } }
            tbody { @for open in &muscle.positions { tr {
                td { a href=(trace_link(open.trace_id)) { (short_time(open.opened_at)) } }
                td { (printable(open.symbol.as_str())) }
                td.minor { (printable(open.strategy.as_str())) }
                td { (open.side) }
                td.number.minor { (open.volume) }
                td.number.minor { (open.entry_price) }
                td.number { (open.stop) }
                td.number.minor { @if let Some(target) = open.target { (target) } }
                td class={ "number " (tone(open.floating)) } { (signed_money(open.floating)) }
            } } }
        }
    } }
}

fn waiting(muscle: &MuscleView) -> Markup {
    html! { @if !muscle.waiting.is_empty() {
        h2 { "Waiting entries" }
        dl { @for one in &muscle.waiting {
            dt { (printable(one.symbol.as_str())) }
            dd { (printable(&format!("{} {}; {}", one.side, plan_in_words(&one.plan), one.strategy))) }
        } }
    } }
}

fn decisions(brain: &BrainView) -> Markup {
    html! {
        h2 { "The last bar" }
        dl { @for (symbol, watched) in &brain.symbols {
            dt { (printable(symbol.as_str())) }
            dd {
                a href=(trace_link(watched.trace_id)) { (short_time(watched.gate.bar_end)) }
                ", " (watched.gate.regime) " regime. "
                @for judgement in watched.judgements() { (describe(&judgement)) br; }
            }
        } }
    }
}
