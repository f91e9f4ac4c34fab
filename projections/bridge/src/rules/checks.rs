//! Everything that can forbid an entry, whatever its size.

use rickbrain_config::{BeforeNews, Period};
use rickbrain_events::{ExitReason, Mode, Refusal, Side, Span, Strategy, Symbol, Timestamp};

use super::{budget, standing};
use crate::Bridge;
use crate::state::calendar::{first_break, last_chance};
use crate::state::instruments::Terms;
use crate::state::wish::Sender;

type Check = Result<(), Refusal>;

pub(super) fn refuse_if(condition: bool, reason: Refusal) -> Check {
    if condition { Err(reason) } else { Ok(()) }
}

/// For a wish that has just come.
pub(super) fn admission(bridge: &Bridge, of: Sender) -> Check {
    sender(bridge, of)?;
    rate(bridge, of)?;
    permission(bridge, of)
}

/// The sender runs our config, by this wish and by its latest heartbeat.
pub(super) fn sender(bridge: &Bridge, sender: Sender) -> Check {
    let ours = bridge.config.hash();
    let heard = bridge.voucher(sender.strategy).and_then(|watch| watch.config_hash);
    let mut claimed = [sender.config_hash, heard].into_iter().flatten();
    claimed
        .try_for_each(|theirs| refuse_if(theirs != ours, Refusal::ConfigMismatch { ours, theirs }))
}

pub(super) fn rate(bridge: &Bridge, sender: Sender) -> Check {
    let over = bridge.strategies.get(&sender.strategy).is_some_and(|watch| watch.over_rate);
    refuse_if(over, Refusal::RateLimit { per_minute: bridge.config.rules.max_signals_per_minute })
}

pub(super) fn permission(bridge: &Bridge, sender: Sender) -> Check {
    halts(bridge, sender)?;
    listing(bridge, sender)?;
    // A host cannot know that it was restored from an old copy until the brain has compared heads.
    let unproven = bridge.awaits_brain() && bridge.config.is_hosted(sender.strategy);
    refuse_if(unproven || bridge.is_suspended(sender.strategy), Refusal::Suspended)
}

pub(super) fn halts(bridge: &Bridge, sender: Sender) -> Check {
    bridge.halts().try_for_each(|kind| Err(Refusal::Halted(kind)))?;
    let is_halted = bridge.strategies.get(&sender.strategy).is_some_and(|watch| watch.is_halted);
    refuse_if(is_halted, Refusal::StrategyHalted)
}

pub(super) fn listing(bridge: &Bridge, sender: Sender) -> Check {
    let Some(roster) = bridge.config.roster() else { return Ok(()) };
    let listed = roster.get(sender.strategy).ok_or(Refusal::NotListed)?;
    refuse_if(!listed.trades(sender.symbol), Refusal::SymbolNotListed)
}

pub(super) fn age(bridge: &Bridge, time: Timestamp, now: Timestamp) -> Check {
    let limit = Span::minutes(bridge.config.rules.max_signal_age_min);
    let (age, ahead) = (now - time, time - now);
    refuse_if(age > limit, Refusal::StaleSignal { age, limit })?;
    refuse_if(ahead > limit, Refusal::FutureSignal { ahead })
}

/// Nothing ages while its market is closed.
pub(super) fn age_in_open_market(
    bridge: &Bridge,
    symbol: Symbol,
    time: Timestamp,
    now: Timestamp,
) -> Check {
    let limit = Span::minutes(bridge.config.rules.max_signal_age_min);
    let is_old = bridge.config.schedule(symbol).is_none_or(|on| on.is_older(time, now, limit));
    if is_old || now < time { age(bridge, time, now) } else { Ok(()) }
}

pub(super) fn symbol(bridge: &Bridge, symbol: Symbol) -> Check {
    refuse_if(bridge.config.stated().spec(symbol).is_none(), Refusal::UnknownSymbol)?;
    refuse_if(bridge.instruments.get(symbol).is_some_and(|one| one.is_added), Refusal::NotWatched)
}

pub(super) fn account_and_contract(
    bridge: &Bridge,
    of: Symbol,
    side: Side,
    now: Timestamp,
) -> Result<Terms<'_>, Refusal> {
    account(bridge, now)?;
    symbol(bridge, of)?;
    let terms = bridge.terms(of)?;
    contract(bridge, &terms, side)?;
    let held = bridge.book.open_holdings().map(|open| (open.symbol, open.side));
    let coming = bridge.trades.entries.iter().map(|one| (one.approved.symbol, one.approved.side));
    refuse_if(
        held.chain(coming).any(|other| other == (of, side.opposite())),
        Refusal::OppositeOpen,
    )?;
    Ok(terms)
}

fn account(bridge: &Bridge, now: Timestamp) -> Check {
    let guard = &bridge.guard;
    refuse_if(guard.liquidating, Refusal::Liquidating)?;
    let settled = guard.is_current(now) && guard.inherited_entries.is_empty();
    let shown = bridge.book.connection().filter(|_| settled && bridge.book.is_reconciled());
    refuse_if(!shown.ok_or(Refusal::NotReconciled)?.trading_allowed, Refusal::TradingDisabled)?;
    bridge.doubts().try_for_each(|doubt| Err(Refusal::InDoubt(doubt)))
}

fn contract(bridge: &Bridge, terms: &Terms<'_>, side: Side) -> Check {
    let valuation = terms.valuation;
    let unconverted = valuation.commission_per_lot.is_none();
    if let Some(currency) = valuation.spec.commission_currency.filter(|_| unconverted) {
        return Err(Refusal::NoExchangeRate(currency));
    }
    let described = bridge.config.word(terms.quote.symbol).and_then(|word| word.described.as_ref());
    let opens = described.is_none_or(|symbol| match side {
        Side::Long => symbol.opens_longs,
        Side::Short => symbol.opens_shorts,
    });
    refuse_if(!opens, Refusal::NotOpenable)
}

pub(super) fn market(bridge: &Bridge, terms: &Terms<'_>, now: Timestamp) -> Check {
    hours(bridge, terms.quote.symbol, now)?;
    news(bridge, terms.quote.symbol, now)?;
    let limit = Span::minutes(bridge.config.rules.max_signal_age_min);
    refuse_if(now - terms.quote.time > limit, Refusal::NoQuote)?;
    terms.valuation.spec.check_spread(&terms.quote)
}

pub(super) fn cooldown(
    bridge: &Bridge,
    symbol: Symbol,
    instructor: Option<Strategy>,
    now: Timestamp,
) -> Check {
    let ends = bridge.track_record.cooldown_ends(symbol, instructor, &bridge.config.rules);
    ends.map_or(Ok(()), |until| refuse_if(now < until, Refusal::LossCooldown { until }))
}

fn hours(bridge: &Bridge, symbol: Symbol, now: Timestamp) -> Check {
    let (config, rules) = (&bridge.config, &bridge.config.rules);
    let allowed = rules.allowed_trading_hours_utc.iter().any(|hours| hours.contains(now));
    refuse_if(!allowed, Refusal::OutsideHours)?;
    let breaks = &bridge.breaks(symbol, now);
    refuse_if(breaks.are_on(now, config), Refusal::MarketClosed)?;
    let until = now + Span::minutes(rules.no_entry_before_break_min) + Span::from_millis(1);
    if let Some(pause) = first_break(breaks, Period { from: now, until }, true, config) {
        return Err(Refusal::BreakAhead { starts: pause.from });
    }
    match bridge.news.cutoffs(breaks, now, config).close {
        Some((starts, ExitReason::MarketBreak)) if starts <= now => {
            Err(Refusal::BreakAhead { starts })
        }
        _ => Ok(()),
    }
}

/// A terminal has a calendar. A paper feed may have none, which matters only where news is banned.
pub(crate) fn lacks_calendar(bridge: &Bridge, now: Timestamp) -> bool {
    let rules = &bridge.config.rules;
    let has_blackout = rules.news_blackout_before_min > 0 || rules.news_blackout_after_min > 0;
    let is_kept = rules.news_trading_forbidden || (has_blackout && bridge.terminal.is_some());
    let needed = bridge.mode == Mode::Live && is_kept;
    needed && !bridge.news.covers(now, &bridge.config)
}

fn news(bridge: &Bridge, symbol: Symbol, now: Timestamp) -> Check {
    let (config, rules) = (&bridge.config, &bridge.config.rules);
    refuse_if(lacks_calendar(bridge, now), Refusal::CalendarMissing)?;
    let Some((blackout, release)) = bridge.news.next_blackout(symbol, now, config) else {
        return Ok(());
    };
    // What would be closed or tightened at once is not worth opening.
    let barred_from = match rules.news_action() {
        // An order sent any later could execute inside it.
        BeforeNews::Hold => blackout.from - Span::seconds(rules.order_timeout_seconds),
        BeforeNews::Tighten | BeforeNews::Close => {
            last_chance(&bridge.breaks(symbol, now), blackout.from, config)
        }
    };
    let (title, time) = (release.title.clone(), release.time);
    refuse_if(barred_from <= now, Refusal::NewsBlackout { title, time })
}

/// Symbols that move together are one bet, so they share one position.
pub(super) fn correlation(bridge: &Bridge, symbol: Symbol, side: Side, confidence: f64) -> Check {
    let held = bridge.book.open_holdings().map(|open| {
        (open.symbol, open.side, bridge.trade(open.ticket).and_then(|ours| ours.confidence))
    });
    let coming = bridge.trades.entries.iter().map(|entry| {
        (entry.approved.symbol, entry.approved.side, entry.wish.signal().map(|one| one.confidence))
    });
    held.chain(coming).filter(|&(with, ..)| with != symbol).try_for_each(
        |(with, its_side, theirs)| {
            let link = bridge.instruments.link((symbol, side), (with, its_side), &bridge.config);
            link.map_or(Ok(()), |correlation| {
                Err(Refusal::Correlated { with, correlation, confidence, theirs })
            })
        },
    )
}

pub(super) fn budgets(bridge: &Bridge) -> Check {
    let (used, limit) = (bridge.orders.requests_today, bridge.config.rules.max_requests_per_day);
    refuse_if(budget::only_exits_left(bridge), Refusal::RequestBudget { used, limit })?;
    // It would be closed as soon as it had opened.
    refuse_if(standing::is_target_in_reach(bridge), Refusal::TargetInReach)?;
    standing::best_day_reached(bridge).map_or(Ok(()), Err)
}
