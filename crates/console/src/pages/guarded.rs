//! What the overview shows to somebody who trades by hand.

use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_events::{Money, Position, Standing};
use rickbrain_report::figures::{money, signed_money};
use rickbrain_report::html::{card, tone};

/// To the nearer of the two kill levels.
pub(super) fn room(standing: &Standing) -> Markup {
    let Standing { equity, daily, overall, .. } = *standing;
    let (name, kill) =
        if daily.kill >= overall.kill { ("daily", daily.kill) } else { ("overall", overall.kill) };
    let left = (equity - kill).max(Money::ZERO);
    let remark = html! { "everything closes at " (money(kill)) ", the " (name) " kill level" };
    card("Room to lose", if left.is_positive() { "" } else { "loss" }, &money(left), remark)
}

pub(super) fn own_positions(positions: &[Position]) -> Markup {
    html! {
        h2 { "Your own positions" }
        @if positions.is_empty() { p.muted { "None." } } @else { table {
            thead { tr {
                th.minor { "Ticket" } th { "Symbol" } th { "Side" } th.number { "Lots" }
                th.number.minor { "Entry" } th.number { "Stop" } th.number.minor { "Target" }
                th.number { "Profit" }
            } }
            tbody { @for open in positions { tr {
                @let profit = open.profit + open.swap;
                td.minor { (open.ticket) }
                td { (printable(open.symbol.as_str())) }
                td { (open.side) }
                td.number { (open.volume) }
                td.number.minor { (open.open_price) }
                @if let Some(stop) = open.stop { td.number { (stop) } } @else { td.number.loss { "none" } }
                td.number.minor { @if let Some(target) = open.target { (target) } }
                td class={ "number " (tone(profit)) } { (signed_money(profit)) }
            } } }
        } }
    }
}
