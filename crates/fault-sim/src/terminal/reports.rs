//! What the terminal says of the account.

use rickbrain_events::{IntentId, Position, Side, Timestamp};

use super::{Intent, Surroundings, Terminal, server_millis};
use crate::account::{Account, Dealt, code};
use crate::setting::{LOGIN, SERVER};

fn deal_row(deal: &Dealt) -> String {
    let Dealt { ticket, kind, reason, profit, commission, .. } = deal;
    let (part, swap) = deal.of.map_or(("0 % 0 % 0 0".to_owned(), Default::default()), |part| {
        let Position { ticket, symbol, magic, volume, open_price, swap, .. } = part;
        (format!("{ticket} {symbol} {magic} % {volume} {open_price}"), swap)
    });
    let (time, entry) = (server_millis(deal.time), u8::from(deal.is_exit));
    format!(";{ticket} {time} {kind} {entry} {reason} {part} {profit} {commission} 0 {swap}")
}

fn snapshot(account: &Account) -> String {
    let row = |open: &Position| {
        let Position { ticket, symbol, magic, volume, open_price, swap, .. } = open;
        let (opened, stop) = (server_millis(open.opened_at), open.stop.unwrap_or_default());
        let (kind, profit) = (u8::from(open.side == Side::Short), account.profit(open));
        let target = open.target.unwrap_or_default();
        format!(
            ";POSITION {ticket} {symbol} {magic} % {kind} {opened} {volume} {open_price} {stop} {target} {swap} {profit}"
        )
    };
    let rows: String = account.positions.iter().map(row).collect();
    format!(
        "SNAPSHOT {LOGIN} {SERVER} 1 {} {}{rows}",
        account.balance,
        account.equity() + account.credit
    )
}

impl Terminal {
    /// Deals, rulings and a snapshot: when asked, and from then on whenever the account changes.
    pub(super) fn report(&mut self, around: &Surroundings<'_>) {
        let account = &*around.account;
        let Some(session) = &mut self.session else { return };
        let shown =
            account.deals.partition_point(|deal| deal.time + around.setting.deal_lag <= around.now);
        let (first_deal, in_doubt) = match (session.query.take(), session.reported) {
            (Some((since, in_doubt)), reported) => {
                let asked = account.deals.partition_point(|deal| deal.time < since);
                (reported.map_or(asked, |(_, sent)| sent.min(asked)), in_doubt)
            }
            (None, Some(reported)) if reported != (account.revision, shown) => {
                (reported.1.saturating_sub(3), Vec::new())
            }
            _ => return,
        };
        session.reported = Some((account.revision, shown));
        let rows: String =
            account.deals.iter().take(shown).skip(first_deal).map(deal_row).collect();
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
    let came_of_it = |deal: &&Dealt| {
        deal.reason == code::BY_EXPERT && deal.of.is_some_and(|part| part.magic == id)
    };
    // An order's ticket comes just before its deal's.
    let evidence = account
        .deals
        .iter()
        .find(came_of_it)
        .map_or("NONE 0".to_owned(), |deal| format!("FILLED {}", deal.ticket - 1));
    let quiet_seconds = (now - intent.at.max(online_at)).millis() / 1_000;
    format!("FATE {id} {} {} {evidence} {quiet_seconds}", intent.verb, intent.retcode.0)
}
