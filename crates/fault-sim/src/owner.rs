//! What the account's owner does from a phone, and what the firm does to its balance.

use rickbrain_events::{
    Action, Factor, IntentId, Lots, Money, Position, Price, Retarget, Side, Symbol, Timestamp,
};

use crate::Circumstance;
use crate::account::{Account, ahead};
use crate::dice::Dice;
use crate::firm::INITIAL_BALANCE;

const MAGIC: IntentId = IntentId::from_magic(0);

/// Says what it was, if anything could be done.
pub(crate) fn trade(
    account: &mut Account,
    watched: &[Symbol],
    now: Timestamp,
    dice: &mut Dice,
) -> Option<String> {
    let (symbol, action) = match dice.pick(&account.positions) {
        Some(open) if dice.chance(0.35) => {
            (open.symbol, Action::Close { position: open.ticket, volume: open.volume })
        }
        Some(open) if dice.chance(0.3) => {
            account.touched_at.insert(open.ticket, now);
            (open.symbol, move_levels(account, &open, dice)?)
        }
        _ => return open(account, watched, now, dice),
    };
    account.execute(MAGIC, symbol, action).order.map(|_| format!("{symbol} {action:?}"))
}

/// The stop a little either way; or the target, which may be set, moved or taken away.
fn move_levels(account: &mut Account, open: &Position, dice: &mut Dice) -> Option<Action> {
    let mut near = |price: Price, reach: f64| {
        (price * Factor::from_f64(1.0 + dice.within(-reach..reach))).floor_to(Price::new(1, 2))
    };
    let (standing, position) = (open.stop?, open.ticket);
    let (stop, target) = (near(standing, 0.001), near(open.open_price, 0.004));
    if dice.chance(0.4) {
        let target = if dice.chance(0.4) { Retarget::Lift } else { Retarget::To(target) };
        return Some(Action::MoveStop { position, stop: standing, target });
    }
    account.is_excused |= ahead(open.side, stop, standing).is_positive();
    Some(Action::MoveStop { position, stop, target: Retarget::Keep })
}

/// From a trifle to fifteen times the account, with a stop or without.
fn open(
    account: &mut Account,
    watched: &[Symbol],
    now: Timestamp,
    dice: &mut Dice,
) -> Option<String> {
    let symbols: Vec<Symbol> = account.markets.iter().map(|market| market.listing.symbol).collect();
    let symbol = dice.pick(&symbols).filter(|&symbol| account.market(symbol).is_open(now))?;
    let bid = account.market(symbol).quote.bid;
    let leverage = dice.pick(&[0.05, 1.0, 5.0, 15.0])?;
    let volume =
        Lots::from_f64(leverage * INITIAL_BALANCE / bid.to_f64() / account.lot_value(symbol));
    let volume = volume.ceil_to(Lots::new(1, 2));
    let (side, against, kind) = dice.pick(&[
        (Side::Long, -1.0, Circumstance::ManualLong),
        (Side::Short, 1.0, Circumstance::ManualShort),
    ])?;
    let stop = (bid * Factor::from_f64(1.0 + against * dice.within(0.002..0.01)))
        .floor_to(Price::new(1, 2));
    let stop = dice.chance(0.7).then_some(stop);
    account.is_excused = true;
    account.open(symbol, side, volume, [stop, None], MAGIC);
    account.happened.push(kind);
    account
        .happened
        .extend((!watched.contains(&symbol)).then_some(Circumstance::ManualOnUnwatchedSymbol));
    Some(format!("{side:?} {volume} {symbol} at {bid}, stop {stop:?}"))
}

/// Only profit is paid out.
pub(crate) fn move_money(account: &mut Account, dice: &mut Dice) -> String {
    let amount = Money::new(dice.within(100..3_000), 0);
    let profit = account.balance.min(account.equity()) - Money::from_f64(INITIAL_BALANCE);
    let (kind, amount) = match dice.chance(0.4) {
        true if account.credit.is_positive() => (Circumstance::Credit, -account.credit),
        true => (Circumstance::Credit, amount),
        false if profit.is_positive() => (Circumstance::Payout, -amount.min(profit)),
        false => (Circumstance::Deposit, amount),
    };
    if kind == Circumstance::Credit {
        account.grant_credit(amount)
    } else {
        account.transfer(amount)
    }
    account.is_excused |= kind == Circumstance::Payout;
    account.happened.push(kind);
    format!("{kind} of {amount}")
}

/// The bridge opens nothing on a symbol that somebody else holds, nor beside a position without a stop.
pub(crate) fn close_all(account: &mut Account) {
    for open in account.positions.clone().iter().filter(|open| !open.magic.looks_ours()) {
        account.execute(
            MAGIC,
            open.symbol,
            Action::Close { position: open.ticket, volume: open.volume },
        );
    }
}
