//! What the bridge does, in order of urgency.

mod alerts;
mod allocator;
pub(crate) mod budget;
pub(crate) mod checks;
mod commands;
mod day;
pub(crate) mod doubts;
mod entries;
mod exits;
pub(crate) mod gap;
pub(crate) mod instructions;
mod kill_switch;
pub(crate) mod levels;
mod near_floor;
mod positions;
pub(crate) mod pursuit;
mod quotes;
mod reconcile;
pub(crate) mod reports;
pub(crate) mod self_check;
mod signals;
mod sizing;
pub(crate) mod standing;
mod volatility;
mod waiting;

use rickbrain_events::{
    Cause, DropReason, Event, InstructionRefused, Record, Refusal, Span, Timestamp, Verb,
};

use crate::Bridge;
use crate::state::reach::Reach;
use crate::state::strategies::Watch;
use crate::state::trades::EntryStage;

pub(crate) struct Ruling {
    /// The record that this answers, if not the one at hand.
    pub(crate) cause: Option<Cause>,
    /// Recorded just before the event that it led to.
    pub(crate) grounds: Option<Box<Caused>>,
    pub(crate) event: Event,
}

pub(crate) struct Caused {
    pub(crate) cause: Option<Cause>,
    pub(crate) event: Event,
}

impl From<Event> for Ruling {
    fn from(event: Event) -> Self {
        Self { cause: None, grounds: None, event }
    }
}

impl Ruling {
    fn answering(cause: Cause, event: Event) -> Self {
        Self { cause: Some(cause), ..event.into() }
    }
}

/// A rule looks at the state, not at what just happened, so nothing is lost by waiting its turn.
type Rule = fn(&Bridge, Timestamp) -> Option<Ruling>;

/// What a change of price can bring about.
const ON_PRICE: [Rule; 9] = [
    kill_switch::breach,
    kill_switch::fire,
    day::raise_peak,
    exits::plan,
    gap::trim,
    pursuit::order,
    waiting::follow,
    reconcile::query,
    near_floor::alert,
];

const ON_ANYTHING: [Rule; 21] = [
    // First make the books true, since every limit is read from them.
    reconcile::inherit_halt,
    reconcile::open_account,
    reconcile::correct_book,
    day::open_day,
    day::raise_anchor,
    positions::open,
    positions::grow,
    positions::close,
    // Then protect the account.
    kill_switch::breach,
    kill_switch::fire,
    day::raise_peak,
    exits::plan,
    gap::trim,
    reconcile::doubt,
    pursuit::order,
    kill_switch::confirm_flat,
    doubts::alert,
    // Only then let anything open.
    day::lift_daily_halt,
    standing::halt_at_target,
    entries::follow,
    waiting::follow,
];

/// Last, tell others.
const REPORTS: [Rule; 9] = [
    standing::record,
    day::checkpoint,
    alerts::long_suspend,
    alerts::blind_to_news,
    gap::warn,
    near_floor::alert,
    reports::stances,
    reports::positions,
    reconcile::query,
];

/// False for nearly every price, and quick to say so.
#[inline(always)]
pub(crate) fn may_answer(bridge: &Bridge, record: &Record) -> bool {
    match &record.event {
        Event::Tick(quote) | Event::PathQuote(quote) => {
            let may = bridge.marks.interests.first(quote.symbol);
            let may = may.is_some_and(|first| quotes::may_stir(bridge, first, record.at));
            debug_assert!(may || !quotes::leaves_an_exit(bridge, record.at));
            may
        }
        Event::BarClosed(closed) => bridge.heeds(closed.bar.symbol),
        Event::Bar(_) | Event::BarsDelivered(_) | Event::PeriodEnded(_) => false,
        _ => true,
    }
}

pub(crate) fn decide(bridge: &Bridge, record: &Record) -> Option<Ruling> {
    let now = record.at;
    let first_of = |rules: &[Rule]| rules.iter().find_map(|rule| rule(bridge, now));
    let answer = match &record.event {
        Event::Tick(_) | Event::PathQuote(_) if !bridge.book.holdings.is_empty() => {
            return first_of(&ON_PRICE);
        }
        Event::Tick(_) | Event::PathQuote(_) => return waiting::follow(bridge, now),
        // Nothing is decided between these and the start or the reload that follows them.
        Event::ConfigLoaded(_) | Event::ExecutionChosen(_) => return None,
        event if Reach::of(event) == Reach::Reports => {
            return first_of(&REPORTS);
        }
        Event::BarClosed(closed) => return signals::trail(bridge, closed),
        Event::Signal(signal) => Some(signals::answer(bridge, signal, now)),
        Event::Instruction(instruction) => Some(instructions::answer(bridge, instruction, now)),
        // The answer is the next record, and must be acted on first.
        Event::Allocated(_) => return None,
        Event::EntryDropped(dropped) if dropped.reason == DropReason::Replaced => return None,
        Event::InstructionRefused(InstructionRefused {
            action: Verb::Move,
            reason: Refusal::TargetOnWrongSide { .. },
            ..
        }) => return None,
        Event::RiskApproved(approved) => Some(entries::order(bridge, approved, now).into()),
        Event::Commanded(order) => commands::obey(bridge, order.command).map(Ruling::from),
        Event::LiftApproved(lift) => commands::lift_overall_halt(bridge, lift).map(Ruling::from),
        event => {
            kill_switch::out_of_room(bridge, event).or_else(|| alerts::about(bridge, event, now))
        }
    };
    answer.or_else(|| first_of(&ON_ANYTHING)).or_else(|| first_of(&REPORTS))
}

/// With [`trades_deadline`], every moment at which a rule may fall due with no record to prompt it.
pub(crate) fn deadlines(bridge: &Bridge) -> impl Iterator<Item = Timestamp> {
    let rules = &bridge.config.rules;
    let single = [
        bridge.guard.day.map(|day| day.ends),
        bridge.guard.standing_due,
        bridge.inquiry.due,
        bridge.stances_told.held_until(),
    ];
    let suspends =
        bridge.strategies.values().filter_map(Watch::suspended_since).flat_map(|since| {
            [rules.suspend_alert_minutes, rules.suspend_panic_close_minutes]
                .map(|minutes| since + Span::minutes(minutes))
        });
    single.into_iter().flatten().chain(suspends)
}

/// The first such moment after `now` of any entry, order or position.
pub(crate) fn trades_deadline(bridge: &Bridge, now: Timestamp) -> Option<Timestamp> {
    let mut first = Timestamp::NEVER;
    let mut mind =
        |time: Option<Timestamp>| first = first.min(time.filter(|&at| at > now).unwrap_or(first));
    for entry in &bridge.trades.entries {
        if let EntryStage::Repricing(at) = entry.stage {
            mind(Some(at));
        }
    }
    bridge.trades.waiting.iter().for_each(|waiting| mind(waiting.plan.expires));
    bridge.orders.deadlines().for_each(|at| mind(Some(at)));
    for trade in &bridge.trades.open {
        mind(trade.cutoffs.close.map(|(at, _)| at));
        mind(trade.cutoffs.tighten);
        mind(pursuit::lifts_target_from(bridge, trade, now));
    }
    if bridge.config.rules.news_trading_forbidden {
        for holding in bridge.book.open_holdings() {
            mind(pursuit::closing_banned_until(bridge, holding.symbol, now));
        }
    }
    mind(Some(bridge.outlooks_deadline));
    Some(first).filter(|&at| at < Timestamp::NEVER)
}
