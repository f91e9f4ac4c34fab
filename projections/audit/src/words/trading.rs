//! The bridge's and the broker's records in words.

use rickbrain_events::{
    AccountOpened, Action, Allocated, Deal, DealKind, DealReason, ExitPlanned, ExitReason, Lots,
    Money, Opening, OrderRequested, PositionClosed, PositionOpened, Retarget, RiskApproved, Side,
    counted,
};

use super::and_target;

pub fn exit_in_words(reason: ExitReason) -> &'static str {
    match reason {
        ExitReason::InitialStop => "the initial stop",
        ExitReason::BreakEven => "the break-even stop",
        ExitReason::TrailingStop => "the trailing stop",
        ExitReason::TightStop => "the tight stop",
        ExitReason::ManualStop => "a stop moved by hand",
        ExitReason::KillSwitch => "the kill switch",
        ExitReason::News => "coming news",
        ExitReason::MarketBreak => "a coming market break",
        ExitReason::ProfitTarget => "the profit target",
        ExitReason::Flatten => "the operator",
        ExitReason::PanicClose => "the panic close",
        ExitReason::Manual => "hand",
        ExitReason::StopOut => "the broker's stop-out",
        ExitReason::EndOfData => "the end of the data",
        ExitReason::Vanished => "no known deal",
        ExitReason::GapRule => "the gap rule",
        ExitReason::Target => "its target",
        ExitReason::Strategy => "its strategy",
        ExitReason::MovedStop => "the stop that its strategy moved",
        ExitReason::PartialClose => "the first target",
        ExitReason::Operator => "the operator's close",
        ExitReason::RequestBudget => "the firm's budget of requests",
    }
}

pub(super) fn allocation(Allocated { situation, multiplier, .. }: &Allocated) -> String {
    let known = |value: Option<f64>| value.map_or("unknown".to_owned(), |one| format!("{one:.2}"));
    format!(
        "Learned allocator takes {:.0}% of the size: confidence {:.2}, regime {}, entropy {}, H1 \
         ATR {:.2}% of the price, open risk {:.2}%, correlation {}, {:.1}% to the daily floor and \
         {:.1}% to the overall",
        100.0 * multiplier.to_f64(),
        situation.confidence,
        situation.regime.map_or("unknown".to_owned(), |regime| regime.to_string()),
        known(situation.entropy),
        100.0 * situation.volatility,
        100.0 * situation.open_risk,
        situation.correlation.map_or("none".to_owned(), |highest| format!("{highest:.2}")),
        100.0 * situation.to_daily_floor,
        100.0 * situation.to_overall_floor,
    )
}

pub(super) fn approval(approved: &RiskApproved) -> String {
    let RiskApproved { volume, wanted, stop, risk, equity, limited_by, headroom, .. } = approved;
    let shrunk = if volume < wanted { format!(" of the {wanted} wanted,") } else { String::new() };
    let volatility = (approved.volatility)
        .map(|yearly| format!(", at a volatility of {:.1}% a year", 100.0 * yearly))
        .unwrap_or_default();
    format!(
        "Risk check passed: {}{shrunk} with the stop at {stop}, risking {risk:.2} ({:.2}% of \
         equity); sized by {limited_by}{volatility}; headroom {headroom:.2}",
        counted(volume, "lot"),
        risk.ratio(*equity).to_f64() * 100.0
    )
}

pub(super) fn order(order: &OrderRequested) -> String {
    let symbol = order.symbol;
    match order.action {
        Action::Buy(Opening { volume, price, stop, target, .. }) => {
            format!(
                "Order: buy {volume} {symbol} at market (ask {price}), stop {stop}{}",
                and_target(target)
            )
        }
        Action::Sell(Opening { volume, price, stop, target, .. }) => {
            format!(
                "Order: sell {volume} {symbol} at market (bid {price}), stop {stop}{}",
                and_target(target)
            )
        }
        Action::Close { volume, .. } => format!("Order: close {volume} {symbol} at market"),
        Action::MoveStop { stop, target, .. } => match target {
            Retarget::Keep => format!("Order: move the {symbol} stop to {stop}"),
            Retarget::Lift => {
                format!("Order: lift the {symbol} target for the ban on closing; stop {stop}")
            }
            Retarget::To(target) => {
                format!("Order: set the {symbol} stop to {stop}, and its target to {target}")
            }
        },
        Action::Cancel { order } => format!("Order: cancel pending order {order}"),
    }
}

pub(super) fn deal(deal: &Deal) -> String {
    let (fill, is_entry) = match &deal.kind {
        DealKind::Entry(fill) => (fill, true),
        DealKind::Exit(fill) => (fill, false),
        DealKind::RolledOut(fill) => {
            return format!(
                "Rollover: the broker books {:.2} on {} at {}",
                deal.net(),
                fill.symbol,
                fill.price
            );
        }
        DealKind::RolledIn(fill) => {
            return format!("Rollover: {} goes on from {}", fill.symbol, fill.price);
        }
        DealKind::Transfer => return format!("Deposit or payout of {:.2}", deal.net()),
        DealKind::Adjustment => {
            return format!("The broker adjusts the balance by {:.2}", deal.net());
        }
    };
    let verb = if is_entry == (fill.side == Side::Long) { "bought" } else { "sold" };
    let by = match fill.reason {
        DealReason::Expert => "",
        DealReason::Manual => " by hand",
        DealReason::StopLoss => " as the stop was hit",
        DealReason::TakeProfit => " as the target was reached",
        DealReason::StopOut => " by stop-out",
        DealReason::GuardKill => " by the Expert Advisor at the kill level",
        DealReason::GuardPanic => " by the Expert Advisor, the muscle being silent",
        DealReason::EndOfData => " as the data ended",
    };
    let amounts = [("profit", deal.profit), ("commission", deal.commission), ("swap", deal.swap)];
    let amounts = amounts.into_iter().filter(|&(_, amount)| amount != Money::ZERO);
    let amounts: String = amounts.map(|(name, amount)| format!(", {name} {amount:.2}")).collect();
    format!("Fill: {verb} {} {} at {}{by}{amounts}", fill.volume, fill.symbol, fill.price)
}

pub(super) fn opened(opened: &PositionOpened) -> String {
    let PositionOpened { position, entry_price, initial_stop, .. } = *opened;
    let how = if opened.adopted {
        "adopted from the broker"
    } else if opened.side == Side::Short {
        "is open, short"
    } else {
        "is open"
    };
    format!(
        "Position {position} {how}: entry {entry_price}, stop {initial_stop}, so R is {}",
        opened.side.gain(initial_stop, entry_price)
    )
}

pub(super) fn plan(plan: &ExitPlanned) -> String {
    let stop = plan.stop;
    match (plan.reason, plan.keep) {
        (reason, Some(Lots::ZERO)) => format!("Close now, because of {}", exit_in_words(reason)),
        (ExitReason::BreakEven, Some(keep)) => {
            format!(
                "First target reached: keep {}, stop to break-even at {stop}",
                counted(keep, "lot")
            )
        }
        (ExitReason::BreakEven, None) => {
            format!("First target reached: too small to split, stop to break-even at {stop}")
        }
        (ExitReason::GapRule, Some(keep)) => {
            format!(
                "Too large to survive a gap over the coming break: keep {}",
                counted(keep, "lot")
            )
        }
        (ExitReason::PartialClose, Some(keep)) => {
            format!("First target reached: keep {}", counted(keep, "lot"))
        }
        (ExitReason::PartialClose, None) => "First target reached".to_owned(),
        (ExitReason::Strategy, Some(keep)) => {
            format!("Close a part, as its strategy says: keep {}", counted(keep, "lot"))
        }
        (ExitReason::MovedStop, _) => {
            format!("As its strategy says: stop {stop}{}", and_target(plan.target))
        }
        (ExitReason::TightStop, _) => format!("Trail tightly: stop at {stop}"),
        (ExitReason::ManualStop, _) => {
            format!("Keep the stop that was tightened by hand to {stop}")
        }
        _ => format!("Trail: stop at {stop}"),
    }
}

pub(super) fn closed(closed: &PositionClosed) -> String {
    let PositionClosed { position, exit_price, net_profit, reason, .. } = *closed;
    format!(
        "Exit: position {position} closed by {} at {exit_price}; net result {net_profit:.2} after costs",
        exit_in_words(reason)
    )
}

pub(super) fn account(opened: &AccountOpened) -> String {
    let AccountOpened { account, phase, balance, changed_specs } = opened;
    let changed: Vec<&str> = changed_specs.iter().map(|symbol| symbol.as_str()).collect();
    let changed = if changed.is_empty() {
        String::new()
    } else {
        format!("; new terms for {}", changed.join(", "))
    };
    format!(
        "Account {} at {} opens in {phase} with {balance:.2}{changed}",
        account.login, account.server
    )
}
