//! The trades that are open, and what they stand at in the statement's money.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate, Weekday};
use rickbrain_config::{Period, SymbolSpec};
use rickbrain_events::{Bar, Factor, Lots, Money, Price, Side, Span, Symbol, Tick, Timestamp};
use rickbrain_market_data::Guide;

use crate::prices::{Feed, Markets};
use crate::statement::Fill;
use crate::{Statement, Trade};

pub(crate) struct Book<'a> {
    statement: &'a Statement,
    markets: &'a Markets,
    /// By the prices' symbol.
    quoted: BTreeMap<Symbol, Quoted<'a>>,
    /// By the trade's place in the statement. None for one that cannot be valued.
    held: BTreeMap<usize, Option<Valued>>,
    unvalued: usize,
}

struct Quoted<'a> {
    feed: &'a Feed,
    bid: Price,
    spread: Price,
    bar: Option<Bar>,
    /// Long and short, each as one sum, so that a quote costs the same however much is open.
    sides: [Exposure; 2],
}

#[derive(Default)]
struct Exposure {
    trades: usize,
    /// What they gain as price rises by one.
    weight: Factor,
    at_entry: Money,
    /// Swap and commission so far, and the profit that closed trades left with the open ones.
    unbooked: Money,
}

#[derive(Clone, Copy)]
struct Valued {
    feed: Symbol,
    weight: Factor,
    at_entry: Money,
    swap: Money,
}

/// Open profit, and whether every open trade is in it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Floating {
    pub(crate) amount: Money,
    pub(crate) is_whole: bool,
}

/// What one lot gains as price rises by one. The spec counts only where no profit tells.
pub(crate) fn lot_value(trade: &Trade, statement: &Statement, markets: &Markets) -> Option<Factor> {
    if trade.terms.closed_in_parts {
        return None;
    }
    trade.terms.lot_value.or_else(|| {
        let (config, symbol) = (&markets.config, markets.spec_name(trade.symbol)?);
        let bid_of = |pair| trade.entry_price.filter(|_| pair == symbol);
        let is_alike = statement.currency.is_none_or(|own| own == config.rules.account_currency);
        config.valuation(symbol, bid_of).ok().filter(|_| is_alike).map(|one| one.lot_value)
    })
}

impl<'a> Book<'a> {
    pub(crate) fn new(statement: &'a Statement, markets: &'a Markets) -> Self {
        let (bid, spread) = (Price::ZERO, Price::ZERO);
        let unquoted = |feed| Quoted { feed, bid, spread, bar: None, sides: Default::default() };
        let quoted = markets.feeds.iter().map(|(&symbol, feed)| (symbol, unquoted(feed))).collect();
        Self { statement, markets, quoted, held: BTreeMap::new(), unvalued: 0 }
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.held.is_empty()
    }

    pub(crate) fn open(&mut self, index: usize) {
        let trade = &self.statement.trades[index];
        let valued = self.valued(trade);
        self.held.insert(index, valued);
        match valued.and_then(|one| Some((one, exposure(&mut self.quoted, one, trade.side)?))) {
            Some((one, side)) => {
                side.trades += 1;
                side.weight += one.weight;
                side.at_entry += one.at_entry;
                side.unbooked += trade.terms.owed;
            }
            None => self.unvalued += 1,
        }
    }

    fn valued(&self, trade: &Trade) -> Option<Valued> {
        let feed = self.markets.feed_name(trade.symbol)?;
        let weight =
            Factor::from_raw(trade.volume.raw()) * lot_value(trade, self.statement, self.markets)?;
        Some(Valued {
            feed,
            weight,
            at_entry: worth(trade.entry_price?, weight),
            swap: Money::ZERO,
        })
    }

    pub(crate) fn close(&mut self, index: usize) {
        let (trade, Some(valued)) = (&self.statement.trades[index], self.held.remove(&index))
        else {
            return;
        };
        let Some((one, side)) =
            valued.and_then(|one| Some((one, exposure(&mut self.quoted, one, trade.side)?)))
        else {
            return self.unvalued -= 1;
        };
        side.trades -= 1;
        side.weight -= one.weight;
        side.at_entry -= one.at_entry;
        side.unbooked -= trade.terms.owed + one.swap;
        if let Some((booked, exit)) = trade.terms.profit_apart.zip(trade.exit_price) {
            side.unbooked += gain(trade.side, one.at_entry, worth(exit, one.weight)) - booked;
        }
        if side.trades == 0 {
            *side = Exposure::default();
        }
    }

    /// At a midnight of the server's, each trade has run up its share of the swap that it books.
    pub(crate) fn roll_over(&mut self, now: Timestamp, end: Timestamp) {
        let config = &self.markets.config;
        for (&index, one) in
            self.held.iter_mut().filter_map(|(index, one)| Some((index, one.as_mut()?)))
        {
            let trade = &self.statement.trades[index];
            let spec = self.markets.spec_name(trade.symbol).and_then(|name| config.spec(name));
            let nights = |time| nights_before(config.rules.server_zone.date(time), spec);
            let [first, past, last] =
                [trade.opened_at.unwrap_or(now), now, trade.closed_at.unwrap_or(end)].map(nights);
            let swap = trade.terms.swap.pro_rata(past - first, last - first);
            if let Some(side) = exposure(&mut self.quoted, *one, trade.side) {
                side.unbooked += swap - one.swap;
            }
            one.swap = swap;
        }
    }

    /// Says whether it counts. Nobody knows if a bar's extremes came before or after a deal inside it.
    pub(crate) fn take_quote(&mut self, quote: &Tick, bar: Option<Bar>) -> bool {
        let Some(market) = self.quoted.get_mut(&quote.symbol).filter(|_| quote.is_usable()) else {
            return false;
        };
        market.bar = bar;
        let is_in_doubt = bar.is_some_and(|bar| {
            let is_edge = quote.time == bar.time || quote.time + Span::from_millis(1) >= bar.end();
            !is_edge && market.feed.has_deal_inside(Period { from: bar.time, until: bar.end() })
        });
        if !is_in_doubt {
            (market.bid, market.spread) = (quote.bid, quote.ask - quote.bid);
        }
        !is_in_doubt && market.sides.iter().any(|side| side.trades > 0)
    }

    /// A deal's price is a quote too, and the broker's own.
    pub(crate) fn take_fill(&mut self, fill: Fill) {
        if let Some(market) =
            self.markets.feed_name(fill.symbol).and_then(|name| self.quoted.get_mut(&name))
        {
            market.bid =
                fill.price - if fill.side == Side::Long { market.spread } else { Price::ZERO };
        }
    }

    pub(crate) fn floating(&self, now: Timestamp) -> Floating {
        self.sum(now, |market| market.at(market.bid))
    }

    /// With each bar that has a deal inside at its worst extreme.
    pub(crate) fn floating_at_worst(&self, now: Timestamp) -> Floating {
        self.sum(now, |market| {
            let period = |bar: &Bar| Period { from: bar.time, until: bar.end() };
            let bar = market.bar.filter(|bar| {
                period(bar).contains(now) && market.feed.has_deal_inside(period(bar))
            });
            let extremes = bar.into_iter().flat_map(|bar| [bar.low, bar.high]);
            extremes.map(|bid| market.at(bid)).fold(market.at(market.bid), Money::min)
        })
    }

    fn sum(&self, now: Timestamp, value: impl Fn(&Quoted) -> Money) -> Floating {
        let mut floating = Floating { amount: Money::ZERO, is_whole: self.unvalued == 0 };
        for market in
            self.quoted.values().filter(|one| one.sides.iter().any(|side| side.trades > 0))
        {
            if market.bid.is_positive() && market.feed.is_priced(now) {
                floating.amount += value(market);
            } else {
                floating.is_whole = false;
            }
        }
        floating
    }
}

impl Quoted<'_> {
    fn at(&self, bid: Price) -> Money {
        let exits = [(Side::Long, bid), (Side::Short, bid + self.spread)];
        let of_side = |((side, exit), held): ((Side, Price), &Exposure)| {
            gain(side, held.at_entry, worth(exit, held.weight)) + held.unbooked
        };
        exits.into_iter().zip(&self.sides).map(of_side).sum()
    }
}

/// A bar goes first against what is held, as in a backtest.
impl Guide for Book<'_> {
    fn next_level(&self, _: Symbol, _: Price) -> Option<Price> {
        None
    }

    fn side_at_stake(&self, symbol: Symbol) -> Option<Side> {
        self.side_held(symbol)
    }

    fn side_held(&self, symbol: Symbol) -> Option<Side> {
        let [long, short] = &self.quoted.get(&symbol)?.sides;
        (long.weight != short.weight).then_some(if long.weight > short.weight {
            Side::Long
        } else {
            Side::Short
        })
    }
}

fn exposure<'a>(
    quoted: &'a mut BTreeMap<Symbol, Quoted>,
    one: Valued,
    side: Side,
) -> Option<&'a mut Exposure> {
    Some(&mut quoted.get_mut(&one.feed)?.sides[usize::from(side == Side::Short)])
}

fn worth(price: Price, weight: Factor) -> Money {
    Money::of(price, Lots::ONE, weight)
}

fn gain(side: Side, at_entry: Money, at_exit: Money) -> Money {
    if side == Side::Long { at_exit - at_entry } else { at_entry - at_exit }
}

/// The nights of swap from some Monday long ago, as a measure for `pro_rata`.
fn nights_before(date: NaiveDate, spec: Option<&SymbolSpec>) -> Lots {
    let week = std::iter::successors(Some(Weekday::Mon), |day| Some(day.succ())).take(7);
    let nights = week.map(|day| i64::from(spec.map_or(1, |spec| spec.nights_after(day))));
    let into_week = date.weekday().num_days_from_monday() as usize;
    let weeks = i64::from(date.num_days_from_ce() - 1) / 7;
    Lots::from_raw(weeks * nights.clone().sum::<i64>() + nights.take(into_week).sum::<i64>())
}
