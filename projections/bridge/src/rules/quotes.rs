//! Whether a quote may bring anything about, told without looking at what it does not bear on.
//!
//! Every step ends with no rule left to speak, and whatever falls due in time has a deadline. So
//! after a quote, only what depends on that price can have changed. This only sifts: the rules
//! themselves are then asked about the whole account, in their order.

use rickbrain_config::Drawdown;
use rickbrain_events::{Mode, Place, Symbol, Timestamp};

use super::{day, exits, gap, kill_switch, near_floor, pursuit, standing, waiting};
use crate::Bridge;
use crate::state::marks::Interest;

#[inline(never)]
pub(super) fn may_stir(bridge: &Bridge, mut place: Place, now: Timestamp) -> bool {
    while let Some(interest) = bridge.marks.interests.next(&mut place) {
        let stirs = match interest {
            Interest::Holding(index) | Interest::RateOfHolding(index) => {
                let (holding, trade) = bridge.holding_at(index);
                let quote =
                    bridge.instruments.get(holding.symbol).and_then(|one| one.quote.as_ref());
                let planned = trade.filter(|ours| ours.close_reason.is_none()).zip(quote);
                planned.is_some_and(|(ours, quote)| exits::may_act_at(ours, holding, quote, now))
                    || pursuit::action_on(bridge, holding, trade, now).is_some()
            }
            Interest::Waiting(index) => {
                waiting::may_be_due(bridge, &bridge.trades.waiting[index], now)
            }
            Interest::Pending => true,
            Interest::Entry(_) | Interest::RateOfEntry | Interest::Later => false,
        };
        if stirs {
            return true;
        }
    }
    may_stir_the_account(bridge, now)
}

#[inline(always)]
fn may_stir_the_account(bridge: &Bridge, now: Timestamp) -> bool {
    let guard = &bridge.guard;
    let floor = guard.daily.floor.max(guard.overall.floor);
    guard.equity <= guard.kill_level().max(floor)
        || bridge.inquiry.due.is_some_and(|due| due <= now)
        || (gap::is_due(bridge, now) && !bridge.leeway.is_left())
        || standing::is_target_in_reach(bridge)
        || (bridge.config.rules.drawdown_type != Drawdown::Static
            && day::raise_peak(bridge, now).is_some())
        || (bridge.mode == Mode::Live && near_floor::alert(bridge, now).is_some())
}

/// What every test run holds the sifting to.
pub(super) fn leaves_an_exit(bridge: &Bridge, quoted: Symbol, now: Timestamp) -> bool {
    let rules = [kill_switch::breach, kill_switch::fire, exits::plan, pursuit::order];
    let minds_gaps = bridge.heeds(quoted) && bridge.trades.entries.is_empty();
    !bridge.book.holdings.is_empty()
        && (rules.into_iter().any(|rule| rule(bridge, now).is_some())
            || (minds_gaps && gap::trim_in_full(bridge, now).is_some()))
}
