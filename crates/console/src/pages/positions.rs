//! What is open, in a form that a phone shows whole.

use maud::{Markup, html};
use rickbrain_audit::{plan_in_words, printable};
use rickbrain_bridge::Bridge;
use rickbrain_events::{Lots, Money, Price, Side, Strategy, Symbol, Ticket, Timestamp, TraceId};
use rickbrain_report::figures::{short_time, signed_money};
use rickbrain_report::html::tone;

use super::parts::{price, trace_link};
use super::{Scene, Verb};

/// A strategy's position, or one opened by hand or by another program.
pub(super) struct Held {
    pub(super) ticket: Ticket,
    pub(super) symbol: Symbol,
    side: Side,
    volume: Lots,
    pub(super) opened_at: Timestamp,
    entry: Price,
    stop: Option<Price>,
    target: Option<Price>,
    profit: Money,
    owner: Option<(Strategy, TraceId)>,
}

pub(super) fn ours(bridge: &Bridge) -> impl Iterator<Item = Held> {
    bridge.open_trades().map(|open| Held {
        ticket: open.opened.position,
        symbol: open.opened.symbol,
        side: open.opened.side,
        volume: open.volume,
        opened_at: open.opened.time,
        entry: open.opened.entry_price,
        stop: Some(open.stop),
        target: open.target,
        profit: open.floating,
        owner: Some((open.opened.strategy, open.trace)),
    })
}

pub(super) fn others(bridge: &Bridge) -> impl Iterator<Item = Held> {
    bridge.other_positions().map(|open| Held {
        ticket: open.ticket,
        symbol: open.symbol,
        side: open.side,
        volume: open.volume,
        opened_at: open.opened_at,
        entry: open.open_price,
        stop: open.stop,
        target: open.target,
        profit: open.profit + open.swap,
        owner: None,
    })
}

pub(super) fn positions(scene: &Scene<'_>, bridge: &Bridge) -> Markup {
    let (ours, others): (Vec<_>, Vec<_>) = (ours(bridge).collect(), others(bridge).collect());
    let (only_guards, may_close) = (bridge.config().only_guards(), scene.visitor.may_operate());
    let waiting: Vec<_> = bridge.waiting_entries().collect();
    html! {
        @if !only_guards || !ours.is_empty() { h2 { "Open positions" } (list(scene, bridge, &ours, may_close)) }
        @if only_guards || !others.is_empty() {
            h2 { "Your own positions" } (list(scene, bridge, &others, false))
        }
        @if !waiting.is_empty() {
            h2 { "Waiting entries" }
            dl { @for one in waiting {
                dt { (printable(one.symbol.as_str())) }
                dd { (printable(&format!("{} {}; {}", one.side, plan_in_words(&one.plan), one.strategy))) }
            } }
        }
    }
}

pub(super) fn list(scene: &Scene<'_>, bridge: &Bridge, held: &[Held], may_close: bool) -> Markup {
    html! {
        @if held.is_empty() { p.muted { "None." } } @else {
            ul.positions { @for open in held { (position(scene, bridge, open, may_close)) } }
        }
    }
}

fn position(scene: &Scene<'_>, bridge: &Bridge, open: &Held, may_close: bool) -> Markup {
    let quote = bridge.last_quote(open.symbol);
    let closes_at = quote.map(|quote| if open.side == Side::Long { quote.bid } else { quote.ask });
    let cell = |name: &str, level: Option<Price>, remark: Markup| {
        html! { div class=(name) {
            small { (name) " " (remark) }
            span.loss[level.is_none() && name == "stop"] {
                @match level { Some(level) => (price(bridge, open.symbol, level)), None => "none" }
            }
        } }
    };
    let away = |level: Option<Price>| {
        let share = |(level, now): (Price, Price)| (level - now).ratio(now).to_f64() * 100.0;
        html! { @if let Some(percent) = level.zip(closes_at).map(share) { (format!("{percent:+.2}%")) } }
    };
    let age = quote.and_then(|quote| scene.age(quote.time));
    let is_closing = open.owner.is_some() && !bridge.would_hasten_close(open.ticket, false);
    html! { li #{ "position-" (open.ticket) } {
        p.what {
            b { (printable(open.symbol.as_str())) } " " (open.side) " "
            span.size { (open.volume) " lots" } " "
            span.muted.whose {
                @match open.owner {
                    Some((strategy, trace)) => a href=(trace_link(trace)) { (printable(strategy.as_str())) },
                    None => { "ticket " (open.ticket) }
                }
                span.minor { ", since " (short_time(open.opened_at)) }
            }
            @if is_closing { " " b.loss { "closing" } }
        }
        b class={ "profit " (tone(open.profit)) } { (signed_money(open.profit)) }
        @if may_close {
            a.button.close #{ "close-" (open.ticket) } href={ (Verb::Close.path()) "?ticket=" (open.ticket) }
                aria-label={ "Close position " (open.ticket) } { "Close" }
        }
        (cell("entry", Some(open.entry), html! {}))
        (cell("price", closes_at, html! { @if let Some(age) = age { span.age { (age) " old" } } }))
        (cell("stop", open.stop, away(open.stop)))
        (cell("target", open.target, away(open.target)))
    } }
}
