//! The account now, and how it got there. A phone's first screen ends with the positions.

use maud::{Markup, html};
use rickbrain_audit::{Summary, describe, printable};
use rickbrain_bridge::Bridge;
use rickbrain_events::{Freshness, Outside, Span, Standing, Symbol, counted};
use rickbrain_report::Period;
use rickbrain_report::figures::{short_time, signed_money};
use rickbrain_report::html::{card, equity_chart, progress_cards, tone, trades_table};
use serde::Deserialize;

use super::market::market;
use super::parts::{encoded, no_account, notices, trace_link, trade_link};
use super::positions::positions;
use super::{Page, Scene, account, command, symbols};

const TITLE: &str = "Overview";
const LATEST: usize = 5;
/// The others are a link away.
const SYMBOLS_LISTED: usize = 8;
const RANGES: [(&str, u32); 5] =
    [("Day", 1), ("Week", 7), ("Month", 30), ("Year", 365), ("All", 0)];

#[derive(Deserialize)]
pub(crate) struct Asked {
    /// How far back the charts reach; 0 is to the beginning.
    #[serde(default = "a_month")]
    days: u32,
    /// The one that is drawn. Without it, the one that matters most now.
    symbol: Option<Symbol>,
}

fn a_month() -> u32 {
    30
}

pub(crate) fn overview(scene: &Scene<'_>, Asked { days, symbol }: Asked) -> Page {
    let (model, history) = (scene.model, &scene.model.history);
    // The account as it was halfway through the log would pass for the present one.
    let Some(bridge) = model.now.beliefs.bridge().filter(|_| model.is_loaded) else {
        return Page::live(TITLE, html! { (command::buttons(scene)) (no_account(scene)) });
    };
    let summary = summary_as_of_the_last_tick(scene, bridge);
    let from = if days == 0 { summary.from } else { summary.to - Span::days(days) };
    let period = Period { from: from.max(summary.from), to: summary.to };
    let (trades, trading) = (history.trades(), !history.config.only_guards());
    let ranked = if trading { symbols::ranked(scene, bridge) } else { Vec::new() };
    let drawn = symbol.or(ranked.first().map(|first| first.0)).filter(|_| trading);
    let outside = scene.hosts.running.iter().find_map(|(_, status)| status.outside.as_ref());
    let body = html! {
        div #warnings { (account::warnings(scene, bridge, &summary)) }
        section #floors .cards { (account::floors(&summary)) }
        (command::buttons(scene))
        section #positions { (positions(scene, bridge)) }
        section #status .cards { (results(bridge, &summary)) }
        div #chart .toolbar { (choosers(scene, days, symbol, drawn)) }
        div #market { @if let Some(symbol) = drawn { (market(model, symbol, period, None)) } }
        section #decisions { @if let Some(symbol) = drawn { (last_bar(scene, symbol)) } }
        section #equity { h2 { "Equity and the firm's floors" } (equity_chart(history, &summary, period)) }
        section #symbols { @if ranked.len() > 1 {
            h2 { "Symbols" }
            (symbols::table(scene, bridge, &ranked[..ranked.len().min(SYMBOLS_LISTED)]))
            @if ranked.len() > SYMBOLS_LISTED { p { a href="/symbols" { "All " (ranked.len()) " symbols" } } }
        } }
        section #outside { @if let Some(found) = outside { (outside_the_brain(found)) } }
        section #trades { @if trading {
            h2 { "Latest trades" }
            (trades_table(&trades[trades.len().saturating_sub(LATEST)..], Some(trade_link)))
        } }
        section #alerts { h2 { "Latest alerts" } (notices(model.alerts.iter().take(LATEST))) }
    };
    Page::live(TITLE, body)
}

/// The log has a standing only now and then.
fn summary_as_of_the_last_tick(scene: &Scene<'_>, bridge: &Bridge) -> Summary {
    let mut summary = scene.model.history.summary();
    if let Some(standing @ Standing { lowest_equity, daily, overall, .. }) = bridge.standing() {
        summary.standing = Some(standing);
        let Summary {
            closest_to_daily_floor: to_daily, closest_to_overall_floor: to_overall, ..
        } = &mut summary;
        for (closest, limit) in [(to_daily, daily), (to_overall, overall)] {
            *closest = closest.map(|recorded| recorded.min(lowest_equity - limit.floor));
        }
    }
    summary
}

fn results(bridge: &Bridge, summary: &Summary) -> Markup {
    html! {
        @if let Some(standing) = summary.standing.filter(|_| bridge.config().only_guards()) {
            (account::room_to_lose(&standing))
        } @else {
            (card("Result, after all costs", tone(summary.profit), &signed_money(summary.profit), html! {
                (counted(summary.trades, "trade")) ", " (summary.winners) " won"
            }))
        }
        @if let Some(account) = bridge.opened_account() {
            (card("Account", "", &account.login.to_string(), html! { (printable(&account.server)) }))
        }
        @if let Some(standing) = &summary.standing { (progress_cards(summary, standing)) }
    }
}

fn choosers(scene: &Scene<'_>, days: u32, asked: Option<Symbol>, drawn: Option<Symbol>) -> Markup {
    let mut names: Vec<_> = scene.model.history.symbols.values().map(|one| one.symbol).collect();
    names.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    let kept = asked.map(|symbol| format!("&symbol={}", encoded(symbol.as_str())));
    html! {
        nav.choices aria-label="Period" { @for (name, length) in RANGES {
            a href={ "/?days=" (length) (kept.as_deref().unwrap_or_default()) "#chart" }
                aria-current=[(length == days).then_some("true")] { (name) }
        } }
        @if drawn.is_some() && names.len() > 1 {
            form.choices action="/#chart" {
                input type="hidden" name="days" value=(days);
                select name="symbol" aria-label="Symbol" { @for name in names {
                    option value=(name) selected[Some(name) == drawn] { (printable(name.as_str())) }
                } }
                button { "Show" }
            }
        }
    }
}

fn last_bar(scene: &Scene<'_>, symbol: Symbol) -> Markup {
    let watched = scene.model.now.beliefs.brain().and_then(|brain| brain.symbols.get(&symbol));
    html! { @if let Some(watched) = watched {
        h2 { "The scientist's last bar" }
        p.muted {
            a href=(trace_link(watched.trace_id)) { (short_time(watched.gate.bar_end)) }
            ", " (watched.gate.regime) " regime. "
            @for judgement in watched.judgements() { (describe(&judgement)) br; }
        }
    } }
}

fn outside_the_brain(outside: &Outside) -> Markup {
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
