//! What a run's prices and calendars leave out.

use rickbrain_audit::{History, Summary, Warning, WarningCode};
use rickbrain_config::{Period, Schedule};
use rickbrain_events::{ExitReason, Span, Symbol, Timestamp, counted};

use crate::Backtest;

const WEEK: Span = Span::days(7);

pub(crate) fn of(backtest: &Backtest, history: &History, summary: &Summary) -> Vec<Warning> {
    let run = Period { from: summary.from, until: summary.to };
    let asked =
        Period { from: backtest.from.unwrap_or(run.from), until: backtest.to.unwrap_or(run.until) };
    let mut found =
        Vec::from_iter(news(backtest, run).map(|text| (WarningCode::NewsNotApplied, text)));
    for symbol in backtest.symbols() {
        let Some(schedule) = backtest.config.schedule(symbol) else { continue };
        found.extend(missing_prices(backtest, history, symbol, schedule, asked));
    }
    found.extend(dividends(backtest, history).map(|text| (WarningCode::DividendsLeftOut, text)));
    found.into_iter().map(|(code, message)| Warning { code, message }).collect()
}

fn day(time: Timestamp) -> impl std::fmt::Display {
    time.to_utc().date_naive()
}

fn news(backtest: &Backtest, run: Period) -> Option<String> {
    let rules = &backtest.config.rules;
    if rules.news_blackout_before_min + rules.news_blackout_after_min == 0 {
        return None;
    }
    let advice = "a real account has blackouts around releases. --calendar FILE gives them.";
    if backtest.calendars.is_empty() {
        return Some(format!("The news rules were not applied, for want of a calendar: {advice}"));
    }
    let mut covered: Vec<_> = backtest.calendars.iter().map(|one| (one.from, one.until)).collect();
    covered.sort();
    let (mut reached, mut bare) = (run.from, Vec::new());
    for (from, until) in covered.into_iter().chain([(run.until, run.until)]) {
        bare.push(Period { from: reached, until: from.min(run.until) });
        reached = reached.max(until);
    }
    // A list of releases starts with its first, and a quiet week has none.
    let least = WEEK.min(run.length());
    bare.retain(|period| period.length() >= least && period.from < period.until);
    let Period { from, until } = *bare.iter().max_by_key(|period| period.length())?;
    let others = if bare.len() > 1 { ", among other times" } else { "" };
    Some(format!(
        "The news rules were not applied from {} to {}{others}, which no calendar covers: {advice}",
        day(from),
        day(until)
    ))
}

/// Without holidays. A far `--to` needs no more than its first weeks to tell.
fn open_time(schedule: Schedule<'_>, period: Period) -> Span {
    let period =
        Period { until: period.until.clamp(period.from, period.from + WEEK.times(4)), ..period };
    let closed = schedule.long_breaks(period, Span::ZERO).into_iter();
    let closed = closed.map(|one| one.until.min(period.until) - one.from.max(period.from));
    closed.fold(period.until, |end, closed| end - closed) - period.from
}

/// Whether the market was open then for more than a fifth of its usual week.
fn is_long(schedule: Schedule<'_>, period: Period) -> bool {
    let usual = || schedule.open_time(Period { until: period.from + WEEK, ..period });
    period.length() > Span::days(1) && open_time(schedule, period).times(5) > usual()
}

fn missing_prices(
    backtest: &Backtest,
    history: &History,
    symbol: Symbol,
    schedule: Schedule<'_>,
    asked: Period,
) -> Vec<(WarningCode, String)> {
    let own = || backtest.sources.iter().map(|one| &one.about).filter(|one| one.symbol == symbol);
    let first = own().map(|about| about.first).min().unwrap_or_default();
    let end =
        own().map(|about| about.last + about.minutes.map_or(Span::ZERO, |bars| bars.span())).max();
    let (end, mut found) = (end.unwrap_or_default(), Vec::new());
    if is_long(schedule, Period { until: first, ..asked }) {
        let text = format!("{symbol}'s prices start late, at {first}: it could not trade before.");
        found.push((WarningCode::PricesStartLate, text));
    }
    let mut trades = history.trades().iter().filter(|trade| trade.symbol == symbol);
    let was_closed = trades.any(|trade| trade.exit_reason == ExitReason::EndOfData);
    if is_long(schedule, Period { from: end, ..asked })
        || (was_closed
            && open_time(schedule, Period { from: end, until: history.until() }) > Span::hours(1))
    {
        let closed =
            if was_closed { "what was open was closed then" } else { "it could not trade after" };
        found.push((
            WarningCode::PricesEndEarly,
            format!("{symbol}'s prices end early, at {end}: {closed}."),
        ));
    }
    let known = history.symbols.get(symbol);
    let last = known.and_then(|one| one.covered_until).filter(|_| asked.until < end);
    let gaps = known.into_iter().flat_map(|one| one.gaps.iter().copied());
    let gaps = gaps.chain(last.map(|from| Period { from, ..asked }));
    let inside = gaps.map(|gap| Period { from: gap.from.max(asked.from), ..gap });
    // A daily file has no bar for a half day.
    let bar = known.and_then(|one| one.coarse).map_or(Span::ZERO, |bars| bars.span());
    let is_hole = |gap: &Period| is_long(schedule, Period { until: gap.until - bar, ..*gap });
    let holes: Vec<Period> = inside.filter(is_hole).collect();
    found.extend(holes.iter().max_by_key(|hole| hole.length()).map(|&Period { from, until }| {
        let which = match holes.len() {
            1 => "a hole".to_owned(),
            count => format!("{}, the longest", counted(count, "hole")),
        };
        let text = format!(
            "{symbol}'s prices have {which} from {from} to {until}: no stop could fire there."
        );
        (WarningCode::PricesHaveHole, text)
    }));
    found
}

fn dividends(backtest: &Backtest, history: &History) -> Option<String> {
    let config = &backtest.config;
    let lacks_them = |&symbol: &Symbol| {
        history.trades().iter().any(|trade| trade.symbol == symbol)
            && config.spec(symbol).is_some_and(|spec| spec.dividends.is_empty())
            && config.is_share(symbol)
    };
    let shares: Vec<String> =
        backtest.symbols().into_iter().filter(lacks_them).map(|one| one.to_string()).collect();
    Some(format!(
        "Dividends are left out for {}: a long earns none, and a short pays none. Unless the prices \
         are adjusted for them, declare each, as in --set symbols.{}.dividends.{}=0.25",
        shares.join(", "),
        shares.first()?,
        day(history.until())
    ))
}
