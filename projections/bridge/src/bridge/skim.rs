//! When a stretch of ticks leaves nothing behind but each symbol's last quote.

use std::cell::RefCell;

use rickbrain_config::Valuation;
use rickbrain_events::engine::Projection;
use rickbrain_events::{
    DealKind, Event, ExecutionMode, Extremes, Money, Price, Record, Run, Skim, Stretch, Symbol,
};

use super::valuation::FRESH;
use crate::Bridge;
use crate::state::holding::{Holding, Stopping};
use crate::state::waiting::{StopWatch, Waiting};

impl Skim for Bridge {
    fn can_skim(&self, stretch: &Stretch) -> bool {
        let is_recalled =
            self.guard.blind_spell.is_some() && self.terminal != Some(ExecutionMode::Off);
        let day_ends = self.guard.day.map(|day| day.ends).filter(|&ends| stretch.from < ends);
        let is_plain = |run: &Run| {
            let last = &run.last.tick;
            self.last_quote(last.symbol).is_some() && day_ends.is_none_or(|ends| last.time < ends)
        };
        let (entries, holdings) = (&self.trades.entries, &self.book.holdings);
        !is_recalled
            && stretch.runs.iter().all(is_plain)
            && entries.iter().all(|entry| runs_of(stretch, entry.approved.symbol).next().is_none())
            && self.trades.waiting.iter().all(|waiting| only_waits(waiting, stretch))
            && holdings.iter().all(|holding| only_floats(holding, stretch))
            && (holdings.is_empty() || (stretch.is_settled && !self.book.is_ahead_of_deals))
    }

    /// On the way, equity takes values that it never had. The next standing forgets their extremes.
    fn skim(&mut self, stretch: &Stretch) {
        let highest = self.guard.highest_equity;
        for end in stretch.ends() {
            self.evolve(&Record::root(stretch.first, end.at, Event::Tick(end.tick)));
        }
        self.guard.highest_equity = highest;
        if !self.book.holdings.is_empty() {
            self.take_equity();
        }
    }

    /// With every position at its best at once.
    fn equity_ceiling(&self, stretch: &Stretch) -> Money {
        let book = &self.book;
        if book.holdings.is_empty() || !book.is_reconciled() {
            return self.guard.highest_equity;
        }
        let best = book.open_holdings().map(|holding| self.best_floating(holding, stretch));
        book.balance + best.sum::<Money>() - book.comparison.shortfall
    }

    fn highest_equity(&self) -> Money {
        self.guard.highest_equity
    }

    fn raise_highest_equity(&mut self, equity: Money) {
        self.guard.highest_equity = self.guard.highest_equity.max(equity);
    }

    /// An edit of the rules is judged by it. A transfer or another account starts it afresh.
    fn needs_highest_equity(&self, record: &Record) -> bool {
        match &record.event {
            Event::ConfigLoaded(_) | Event::ExecutionChosen(_) | Event::AccountLeft(_) => true,
            Event::Deal(deal) if deal.kind == DealKind::Transfer => true,
            _ => self.guard.edit_is_due || self.guard.edit_refused_at.is_some(),
        }
    }
}

impl Bridge {
    /// What [`Self::floating`] cannot exceed during the stretch.
    fn best_floating(&self, holding: &Holding, stretch: &Stretch) -> Money {
        let (symbol, side, at_first) = (holding.symbol, holding.side, self.floating(holding));
        let Some(quote) = self.last_quote(symbol) else { return at_first };
        let stopped_at = match holding.stopping {
            Stopping::Reached(price) => Some(price),
            Stopping::NotReached | Stopping::NotTaken => None,
        };
        let exits = runs_of(stretch, symbol).map(|run| run.exit_prices(side)[1]);
        let exits = exits.chain(holding.stop).chain(stopped_at);
        let exit = exits.fold(side.exit_price(&quote), |best, one| side.tighter(best, one));
        let profit = |one: Valuation<'_>| one.profit(side, holding.basis, exit, holding.volume());
        let best = self.extreme_valuations(symbol, stretch).into_iter().flatten().map(profit).max();
        best.map_or(at_first, |profit| at_first.max(profit + holding.swap))
    }

    /// At the exchange rates of the stretch that make a lot worth least, and most.
    fn extreme_valuations(&self, symbol: Symbol, stretch: &Stretch) -> [Option<Valuation<'_>>; 2] {
        let bid_of = |pair| Some(self.last_quote(pair)?.bid);
        let valuation =
            |bid_of: &dyn Fn(Symbol) -> Option<Price>| self.config.valuation(symbol, bid_of).ok();
        let asked = RefCell::new(Vec::new());
        let at_first = valuation(&|pair| bid_of(pair).inspect(|_| asked.borrow_mut().push(pair)));
        let lot_value = |valuation: Option<Valuation<'_>>| Some(valuation?.lot_value);
        let raises_it = |&pair: &Symbol| {
            let doubled = |one| bid_of(one).map(|bid| if one == pair { bid + bid } else { bid });
            lot_value(valuation(&doubled)) > lot_value(at_first)
        };
        let raising: Vec<Symbol> = asked.take().into_iter().filter(raises_it).collect();
        [false, true].map(|at_most| {
            valuation(&|pair| {
                let bids = runs_of(stretch, pair).map(|run| run.bids);
                let bids = bids.fold(Extremes::of(bid_of(pair)?), Extremes::with);
                Some(if raising.contains(&pair) == at_most { bids.high } else { bids.low })
            })
        })
    }
}

fn runs_of(stretch: &Stretch, symbol: Symbol) -> impl Iterator<Item = &Run> {
    stretch.runs.iter().filter(move |run| run.first.tick.symbol == symbol)
}

/// No tick starts its age, or passes its stop.
fn only_waits(waiting: &Waiting, stretch: &Stretch) -> bool {
    let (side, plan) = (waiting.side, &waiting.plan);
    let has_age = plan.level.is_some() || waiting.tradable_at.is_some();
    runs_of(stretch, waiting.instruction.symbol).all(|run| {
        let [worst, _] = run.exit_prices(side);
        has_age && (waiting.stop != StopWatch::Clear || side.is_beyond(worst, plan.stop))
    })
}

/// Every tick is fresh and its own, and none changes what is believed of its stop.
fn only_floats(holding: &Holding, stretch: &Stretch) -> bool {
    runs_of(stretch, holding.symbol).all(|run| {
        let (side, [worst, _]) = (holding.side, run.exit_prices(holding.side));
        let is_stop_alike = match holding.stopping {
            Stopping::NotReached => holding.stop.is_none_or(|stop| side.is_beyond(worst, stop)),
            Stopping::Reached(_) => true,
            Stopping::NotTaken => false,
        };
        is_stop_alike && run.worst_delay <= FRESH && holding.opened_at <= run.first.tick.time
    })
}
