//! The report's tables.

use maud::{Markup, html};
use rickbrain_audit::{Funnel, Month, Summary};
use rickbrain_events::Money;

use super::standing::halt_in_words;
use super::tone;
use crate::breach_in_words;
use crate::figures::{count, money, short_time, signed_money};
use crate::funnel::stages;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// A page stays quick with this many rows.
const ROWS_MAX: usize = 1_000;

fn growth(months: &[Month]) -> Markup {
    let profit = months.iter().fold(Money::ZERO, |sum, month| sum + month.profit);
    let opening = months.first().map_or(Money::ZERO, |month| month.opening);
    let text = match profit {
        Money::ZERO => "0".to_owned(),
        _ => format!("{:+.1}%", profit.ratio(opening).to_f64() * 100.0),
    };
    html! { b class=(tone(profit)) title=(signed_money(profit)) { (text) } }
}

/// A grid, which a phone can fold into two rows a year.
pub(super) fn months_table(months: &[Month]) -> Markup {
    html! {
        @for year in months.chunk_by(|a, b| a.year == b.year) {
            div.year {
                div.total { small { (year[0].year) } (growth(year)) }
                @for (number, name) in (1..).zip(MONTHS) {
                    @match year.iter().find(|month| month.month == number) {
                        Some(month) => div class=(tone(month.profit)) {
                            small { (name) } (growth(&[*month]))
                        },
                        None => div.absent { small { (name) } },
                    }
                }
            }
        }
    }
}

pub(super) fn guards_table(summary: &Summary) -> Markup {
    let halts = summary.halts.iter().map(|one| (one.at, "Halt", halt_in_words(one), one.equity));
    let breaches = summary
        .breaches
        .iter()
        .map(|breach| (breach.at, "Breach", breach_in_words(breach), breach.equity));
    let mut rows: Vec<_> = breaches.chain(halts).take(ROWS_MAX).collect();
    rows.sort_by_key(|row| row.0);
    html! {
        @if rows.is_empty() {
            p.muted { "No halt of ours fired, and no rule of the firm's was broken." }
        } @else {
            table #guards data-sorts {
                thead { tr { th { "UTC" } th { "What happened" } th.number { "Equity" } } }
                tbody { @for (time, kind, what, equity) in rows {
                    tr {
                        td { (short_time(time)) }
                        td { b.loss[kind == "Breach"] { (kind) } ": " (what) }
                        td.number { (money(equity)) }
                    }
                } }
            }
        }
    }
}

pub(super) fn costs_table(summary: &Summary) -> Markup {
    let Summary { profit, costs, .. } = *summary;
    let rows = [
        ("Before costs", Some(profit + costs.total())),
        ("Commission", Some(-costs.commission)),
        ("Swap", Some(-costs.swap)),
        ("Spread and slippage", costs.spread_and_slippage.map(|cost| -cost)),
    ];
    html! {
        table.narrow {
            tbody { @for (name, amount) in rows {
                tr { td { (name) } td.number { (amount.map_or("unknown".to_owned(), signed_money)) } }
            } }
            tfoot { tr { th { "After costs" } th class={ "number " (tone(profit)) } { (signed_money(profit)) } } }
        }
    }
}

pub fn funnel_table(funnel: &Funnel) -> Markup {
    html! {
        table { tbody { @for stage in stages(funnel) {
            tr {
                th.number { (count(stage.count)) }
                td.wide { (stage.label) " " span.muted.remark { (stage.remark) } }
            }
        } } }
    }
}
