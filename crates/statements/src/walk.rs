//! Deals, quotes and midnights, in order of time.

use rickbrain_config::Period;
use rickbrain_events::{Span, Timestamp};
use rickbrain_market_data::{Play, Tape, Window};

use crate::book::{Book, Floating};
use crate::prices::Markets;
use crate::setting::Scale;
use crate::standing::Standing;
use crate::statement::Deal;
use crate::{Error, Statement};

/// Prices are played from this long before the first deal, so that a weekend has a quote before it.
const MARGIN: Span = Span::days(4);

struct Walk<'a> {
    markets: &'a Markets,
    book: Book<'a>,
    standing: Standing<'a>,
    tape: Tape,
    end: Timestamp,
    firm_midnight: Timestamp,
    server_midnight: Timestamp,
}

impl Statement {
    /// From its first trade to its last deal, or to its date if something is still open.
    pub(crate) fn period(&self) -> Period {
        let from = self.trading().next().map(|deal| deal.time).unwrap_or_default();
        let last = self.trading().next_back().map_or(from, |deal| deal.time);
        Period { from, until: self.ending.map_or(last, |(time, _)| time.max(last)) }
    }
}

pub(crate) fn walk<'a>(
    statement: &'a Statement,
    markets: &'a Markets,
    scale: Scale,
) -> Result<Standing<'a>, Error> {
    let (Period { from, until }, rules) = (statement.period(), &markets.config.rules);
    let window = Window { from: from - MARGIN, to: until + MARGIN };
    let mut tape =
        Tape::new(markets.sources.clone(), window, &markets.config).map_err(Error::new)?;
    tape.skip_rows_ending_by(window.from).map_err(Error::new)?;
    let mut walk = Walk {
        markets,
        book: Book::new(statement, markets),
        standing: Standing::new(rules, scale, from),
        tape,
        end: until,
        firm_midnight: rules.reset_zone().next_midnight(from),
        server_midnight: rules.server_zone.next_midnight(from),
    };
    let trades = || statement.trades.iter().enumerate();
    let mut closing: Vec<_> =
        trades().filter_map(|(index, trade)| Some((trade.closed_at?, index))).collect();
    closing.sort();
    let (mut opening, mut closing) = (trades().peekable(), closing.into_iter().peekable());
    let deals: Vec<Deal> = statement.trading().copied().collect();
    // Deals of one instant are one step, so a hedge that closes its loser first breaches nothing.
    for together in deals.chunk_by(|one, other| one.time == other.time) {
        let now = together[0].time;
        walk.advance_to(now)?;
        let Walk { book, standing, .. } = &mut walk;
        standing.suspect(now, book.floating_at_worst(now));
        while let Some((index, trade)) = opening.next_if(|(_, trade)| trade.opened_at <= Some(now))
        {
            book.open(index);
            if trade.opened_at >= Some(from) {
                standing.note_opening();
            }
        }
        while let Some((_, index)) = closing.next_if(|&(time, _)| time <= now) {
            book.close(index);
        }
        together.iter().filter_map(Deal::fill).for_each(|fill| book.take_fill(fill));
        standing.book(together.iter().map(|deal| deal.net).sum());
        standing.watch(now, book.floating(now));
        standing.suspect(now, book.floating_at_worst(now));
        if book.is_flat() {
            standing.check_pass(now);
        }
    }
    walk.advance_to(until)?;
    let stated = statement.ending.map(|(_, amount)| Floating { amount, is_whole: true });
    let floating = stated.unwrap_or(walk.book.floating(until));
    walk.standing.watch(until, floating);
    walk.standing.end_day(floating, walk.book.is_flat());
    Ok(walk.standing)
}

impl Walk<'_> {
    /// A deal comes before a quote of its own instant, and after a midnight.
    fn advance_to(&mut self, time: Timestamp) -> Result<(), Error> {
        while let Some(due) = self.tape.next_time().map_err(Error::new)?.filter(|&due| due < time) {
            self.pass_midnights(due);
            let (quote, bar) = match self.tape.next_play(&self.book).map_err(Error::new)? {
                Some(Play::Tick(quote)) => (quote, None),
                Some(Play::PathQuote(quote)) => (quote, self.tape.bar_of(&quote)),
                Some(Play::Bar(_) | Play::Delivered(_)) => continue,
                None => break,
            };
            if self.book.take_quote(&quote, bar) {
                self.standing.watch(due, self.book.floating(due));
            }
        }
        self.pass_midnights(time);
        Ok(())
    }

    fn pass_midnights(&mut self, time: Timestamp) {
        let rules = &self.markets.config.rules;
        while self.firm_midnight.min(self.server_midnight) <= time {
            let now = self.firm_midnight.min(self.server_midnight);
            if now == self.firm_midnight {
                self.standing.turn_day(now, self.book.floating(now), self.book.is_flat());
                self.firm_midnight = rules.reset_zone().next_midnight(now);
            } else {
                self.book.roll_over(now, self.end);
                self.standing.watch(now, self.book.floating(now));
                self.server_midnight = rules.server_zone.next_midnight(now);
            }
        }
    }
}
