//! What the terminal says of prices and of the account.

use rickbrain_events::{Bar, Deal, DealKind, DealReason, IntentId, Position, Tick, Timestamp};

use super::{Intent, Session, Surroundings, Terminal, server_millis};
use crate::account::Account;
use crate::setting::{LOGIN, SERVER, SYMBOL};

/// A tick counts as fresh if no more than these were waiting.
const FRESH_TICKS_MAX: usize = 2;

fn bar_row(bar: &Bar) -> String {
    let Bar { open, high, low, close, volume, spread, .. } = bar;
    format!(";{} {open} {high} {low} {close} {volume} {spread}", server_millis(bar.time) / 1_000)
}

fn tick_row(tick: &Tick) -> String {
    format!(";{} {} {}", server_millis(tick.time), tick.bid, tick.ask)
}

fn deal_row(deal: &Deal) -> Option<String> {
    let (Deal { ticket, profit, commission, swap, .. }, fill) = (deal, deal.fill()?);
    let is_exit = u8::from(matches!(deal.kind, DealKind::Exit(_)));
    let reason = match fill.reason {
        DealReason::Expert => 3,
        DealReason::StopLoss => 4,
        DealReason::StopOut => 6,
        _ => 0,
    };
    Some(format!(
        ";{ticket} {} {is_exit} {is_exit} {reason} {} {SYMBOL} {} % {} {} {profit} {commission} 0 {swap}",
        server_millis(deal.time),
        fill.position,
        fill.magic,
        fill.volume,
        fill.price
    ))
}

fn snapshot(account: &Account) -> String {
    let row = |open: &Position| {
        let Position { ticket, magic, volume, open_price, swap, .. } = open;
        let (opened, stop) = (server_millis(open.opened_at), open.stop.unwrap_or_default());
        let profit = account.floating(open);
        format!(
            ";POSITION {ticket} {SYMBOL} {magic} % 0 {opened} {volume} {open_price} {stop} {swap} {profit}"
        )
    };
    let rows: String = account.positions.iter().map(row).collect();
    format!("SNAPSHOT {LOGIN} {SERVER} 1 {} {}{rows}", account.balance, account.equity())
}

impl Session {
    pub(super) fn send_prices(&mut self, around: &Surroundings<'_>) {
        let Some((first, bars_from)) = self.watch else { return };
        let owed = |bar: &&Bar| bars_from.is_some_and(|from| bar.time >= from);
        if around.market.history.last().is_some_and(|last| owed(&last)) {
            let rows: String = around.market.history.iter().filter(owed).map(bar_row).collect();
            self.say(format!("BARS {SYMBOL}{rows}"));
        }
        let ticks = around.market.ticks.get(first..).unwrap_or_default();
        if !ticks.is_empty() {
            let fresh = u8::from(bars_from.is_none() && ticks.len() <= FRESH_TICKS_MAX);
            self.say(format!(
                "TICKS {SYMBOL} {fresh}{}",
                ticks.iter().map(tick_row).collect::<String>()
            ));
        }
        self.watch = Some((first + ticks.len(), None));
    }
}

impl Terminal {
    /// Deals, rulings and a snapshot: when asked, and from then on whenever the account changes.
    pub(super) fn report(&mut self, around: &Surroundings<'_>) {
        let account = &*around.account;
        let Some(session) = &mut self.session else { return };
        let (first_deal, in_doubt) = match (session.query.take(), session.reported) {
            (Some((since, in_doubt)), _) => {
                (account.deals.partition_point(|deal| deal.time < since), in_doubt)
            }
            (None, Some(revision)) if revision != account.revision => (0, Vec::new()),
            _ => return,
        };
        session.reported = Some(account.revision);
        let rows: String = account.deals[first_deal..].iter().filter_map(deal_row).collect();
        if !rows.is_empty() {
            session.say(format!("DEALS {LOGIN}{rows}"));
        }
        for id in in_doubt {
            let intent = self.intents.entry(id).or_insert_with(|| Intent::void(around.now));
            session.say(fate(id, intent, account, around.now, self.online_at));
        }
        session.say(snapshot(account));
    }
}

fn fate(
    id: IntentId,
    intent: &Intent,
    account: &Account,
    now: Timestamp,
    online_at: Timestamp,
) -> String {
    let mut fills = account.deals.iter().filter_map(|deal| Some((deal.ticket, deal.fill()?)));
    let filled = fills.find(|(_, fill)| fill.magic == id && fill.reason == DealReason::Expert);
    // An order's ticket comes just before its deal's.
    let evidence = filled.map_or("NONE 0".to_owned(), |(deal, _)| format!("FILLED {}", deal.0 - 1));
    let quiet_seconds = (now - intent.at.max(online_at)).millis() / 1_000;
    format!("FATE {id} {} {} {evidence} {quiet_seconds}", intent.verb, intent.retcode.0)
}
