//! What the muscle says to the Expert Advisor.

use rickbrain_bridge::Timetable;
use rickbrain_config::{AfterPayout, Compliance, DailyAnchor, DailyBase, Drawdown, TrailingBasis};
use rickbrain_events::{
    Account, Action, BrokerQueried, ChartWanted, LossLimit, Opening, OrderRequested, Price,
    Retarget, Span, Symbol, Timestamp,
};

use crate::clock::ServerClock;
use crate::fields::word;

pub(crate) const BEAT: &str = "BEAT";
pub(crate) const IDLE: &str = "IDLE";
pub(crate) const NAMES: &str = "NAMES";
pub(crate) const NO_RULES: &str = "RULES PASSIVE";

/// More than the longest panic time, after which no position of ours is left to guard.
const MIDNIGHTS: usize = 40;
const CALENDAR_BEHIND: Span = Span::days(2);
const CALENDAR_AHEAD: Span = Span::days(14);

/// All that the Expert Advisor needs to guard `account` alone.
pub(crate) fn rules(
    account: &Account,
    rules: &Compliance,
    clock: &ServerClock,
    now: Timestamp,
) -> String {
    let trails = match (rules.drawdown_type, rules.trailing_basis) {
        (Drawdown::Static, _) => "NONE",
        (Drawdown::Trailing, TrailingBasis::Equity) => "EQUITY",
        (Drawdown::Trailing, TrailingBasis::DayEndBalance) => "MIDNIGHT",
    };
    let after_payout = match rules.trailing_after_payout {
        AfterPayout::Shift => "SHIFT",
        AfterPayout::Reset => "RESET",
        AfterPayout::Keep => "KEEP",
    };
    let zone = rules.reset_zone();
    let today = zone.start_of(zone.date(now));
    let midnights = std::iter::successors(Some(today), |&day| Some(zone.next_midnight(day)));
    let row =
        |day: Timestamp| format!(";{} {}", day.millis() / 1_000, clock.server_time(day).seconds());
    format!(
        "RULES ACTIVE {} {} {} {} {} {} {} {} {} {} {trails} {} {after_payout}{}",
        account.login,
        word(&account.server),
        rules.suspend_after_seconds,
        rules.suspend_panic_close_minutes * 60,
        rules.initial_balance,
        rules.kill_at_fraction,
        rules.max_daily_loss_pct,
        u8::from(rules.daily_loss_base == DailyBase::Initial),
        u8::from(rules.daily_loss_anchor == DailyAnchor::HigherOfBalanceAndEquity),
        rules.max_overall_drawdown_pct,
        u8::from(rules.trailing_locks_at_initial),
        midnights.take(MIDNIGHTS).map(row).collect::<String>(),
    )
}

pub(crate) fn cutoffs(timetables: impl Iterator<Item = Timetable>, clock: &ServerClock) -> String {
    let seconds = |time| clock.server_time(time).seconds();
    let row = |table: Timetable| {
        let bans = table.closing_bans.iter();
        let bans: String =
            bans.map(|ban| format!(" {} {}", seconds(ban.from), seconds(ban.until))).collect();
        format!(";{} {}{bans}", word(table.symbol.as_str()), table.close_at.map_or(0, seconds))
    };
    let bound =
        timetables.filter(|table| table.close_at.is_some() || !table.closing_bans.is_empty());
    format!("CUTOFFS{}", bound.map(row).collect::<String>())
}

pub(crate) fn describe(symbol: Symbol) -> String {
    format!("DESCRIBE {}", word(symbol.as_str()))
}

pub(crate) fn trial(login: u64) -> String {
    format!("TRIAL {login}")
}

pub(crate) fn sync(overall: LossLimit) -> String {
    format!("SYNC {} {}", overall.floor, overall.kill)
}

/// Asks for the prices after `from`, at which very time `ticks_then` are already recorded.
pub(crate) fn watch(
    symbol: Symbol,
    (from, ticks_then): (Timestamp, u32),
    bars_max: u32,
    clock: &ServerClock,
) -> String {
    let time_ms = clock.server_time(from).millis().max(0);
    format!("WATCH {} {time_ms} {ticks_then} {bars_max}", word(symbol.as_str()))
}

pub(crate) fn chart(ChartWanted { symbol, timeframe, bars }: ChartWanted) -> String {
    format!("CHART {} {} {bars}", word(symbol.as_str()), timeframe.0)
}

pub(crate) fn calendar(clock: &ServerClock, now: Timestamp) -> String {
    let [from, until] = [now - CALENDAR_BEHIND, now + CALENDAR_AHEAD]
        .map(|time| clock.release_time(time, now).seconds());
    format!("CALENDAR {from} {until}")
}

pub(crate) fn query(query: &BrokerQueried, clock: &ServerClock) -> String {
    let in_doubt: String = query.in_doubt.iter().map(|intent| format!(" {intent}")).collect();
    format!("QUERY {}{in_doubt}", clock.server_time(query.deals_since).seconds())
}

/// The Expert Advisor reads the expiry by the machine's clock, which is `machine_ahead` of ours.
pub(crate) fn order(
    order: &OrderRequested,
    spread_max: Option<Price>,
    machine_ahead: Span,
) -> String {
    let entry = |verb, Opening { volume, price, stop, target, limit }| {
        let [spread_max, target, limit] =
            [spread_max, target, limit].map(Option::unwrap_or_default);
        format!("{verb} {volume} {price} {stop} {spread_max} {target} {limit}")
    };
    let action = match order.action {
        Action::Buy(opening) => entry("BUY", opening),
        Action::Sell(opening) => entry("SELL", opening),
        Action::Close { position, volume } => format!("CLOSE {position} {volume}"),
        Action::MoveStop { position, stop, target } => match target {
            Retarget::Keep => format!("STOP {position} {stop} KEEP"),
            Retarget::Lift => format!("STOP {position} {stop} 0"),
            Retarget::To(target) => format!("STOP {position} {stop} {target}"),
        },
        Action::Cancel { order } => format!("CANCEL {order}"),
    };
    let symbol = word(order.symbol.as_str());
    format!("ORDER {} {} {symbol} {action}", order.intent, (order.expires + machine_ahead).millis())
}
