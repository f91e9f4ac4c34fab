//! Which entry each of MT5's closing deals belongs to. Its table of deals does not say.

use std::collections::BTreeMap;

use rickbrain_events::{Factor, Lots, Money, Price, Side, Symbol, Ticket, Timestamp};

use crate::error::Fault;
use crate::limits::OPEN_TRADES_MAX;
use crate::lot_values::{HALF_CENT, LotValues, Sample, explains};
use crate::statement::{Fill, Terms, Trade};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    /// Closes all that is held, and opens the rest on the other side.
    Reversal,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Execution {
    pub(crate) row: u32,
    pub(crate) time: Timestamp,
    /// Its `position` is the order's number, which an entry's position takes.
    pub(crate) fill: Fill,
    pub(crate) direction: Direction,
    pub(crate) volume: Lots,
    pub(crate) profit: Money,
    pub(crate) swap: Money,
    pub(crate) net: Money,
}

#[derive(Debug, Clone, Copy)]
struct Lot {
    position: Ticket,
    opened_at: Timestamp,
    price: Price,
    volume: Lots,
}

/// One side of one symbol.
#[derive(Default)]
struct Holding {
    lots: Vec<Lot>,
    /// Since it was last flat. Over that time it does not matter what was paired with what.
    cycle: Sample,
}

#[derive(Default)]
struct Pairing {
    values: LotValues,
    holdings: BTreeMap<(Symbol, Side), Holding>,
    trades: Vec<Trade>,
    samples: Vec<(Symbol, Timestamp, Sample)>,
}

/// A first pass learns what a lot is worth, by which the second tells the entries apart.
pub(crate) fn trades(executions: &[Execution]) -> Result<Vec<Trade>, Fault> {
    let first = Pairing::default().run(executions)?;
    let values = LotValues::of(first.samples);
    Ok(Pairing { values, ..Pairing::default() }.run(executions)?.trades)
}

impl Pairing {
    fn run(mut self, executions: &[Execution]) -> Result<Self, Fault> {
        for deal in executions {
            let held = (deal.fill.symbol, deal.fill.side.opposite());
            let lots = &self.holdings.entry(held).or_default().lots;
            let closing = match deal.direction {
                Direction::In => Lots::ZERO,
                Direction::Out => deal.volume,
                Direction::Reversal if lots.is_empty() => {
                    let cause =
                        "it reverses a position from before the report; save the whole history";
                    return Err(Fault::at(deal.row, cause));
                }
                Direction::Reversal => deal.volume.min(lots.iter().map(|lot| lot.volume).sum()),
            };
            if closing.is_positive() {
                self.close(deal, closing);
            }
            if deal.volume > closing {
                self.open(deal, deal.volume - closing)?;
            }
        }
        for (&(symbol, side), holding) in &self.holdings {
            let lot_value = self.values.at(symbol, Timestamp::NEVER);
            let terms = Terms { lot_value, ..Terms::default() };
            self.trades
                .extend(holding.lots.iter().map(|lot| Trade { terms, ..lot.held(symbol, side) }));
        }
        Ok(self)
    }

    fn open(&mut self, deal: &Execution, volume: Lots) -> Result<(), Fault> {
        let Fill { position, symbol, side, price } = deal.fill;
        let lots = &mut self.holdings.entry((symbol, side)).or_default().lots;
        lots.push(Lot { position, opened_at: deal.time, price, volume });
        if lots.len() > OPEN_TRADES_MAX { Err(too_many_open()) } else { Ok(()) }
    }

    /// Takes the entry that explains the deal's profit best, and else the oldest ones.
    fn close(&mut self, deal: &Execution, volume: Lots) {
        let Fill { position, symbol, price, .. } = deal.fill;
        let (side, lot_value) = (deal.fill.side.opposite(), self.values.at(symbol, deal.time));
        let Holding { lots, cycle } = self.holdings.entry((symbol, side)).or_default();
        let large_enough = lots.iter().enumerate().filter(|(_, lot)| lot.volume >= volume);
        let misses = large_enough.filter_map(|(index, lot)| {
            let profit = Money::of(side.gain(lot.price, price), volume, lot_value?);
            let miss = (profit - deal.profit).abs().to_cents();
            explains(profit, deal.profit).then_some((miss, lot.volume != volume, index))
        });
        let fitting = misses.min().map(|(.., index)| index);
        let mut left = volume;
        while left.is_positive() {
            let index = fitting.unwrap_or(0);
            let trade = if let Some(lot) = lots.get_mut(index) {
                let part = Lot { volume: left.min(lot.volume), ..*lot };
                lot.volume -= part.volume;
                cycle.moved += Money::of(side.gain(lot.price, price), part.volume, Factor::ONE);
                cycle.profit += deal.profit.pro_rata(part.volume, volume);
                if !lot.volume.is_positive() {
                    lots.remove(index);
                }
                part.held(symbol, side)
            } else {
                // It was opened before the report, so this cycle proves nothing.
                *cycle = Sample::default();
                let unknown = Lot { position, opened_at: deal.time, price, volume: left };
                Trade { opened_at: None, entry_price: None, ..unknown.held(symbol, side) }
            };
            left -= trade.volume;
            let share = |amount: Money| amount.pro_rata(trade.volume, volume);
            let profit_apart = fitting.is_none().then(|| share(deal.profit));
            self.trades.push(Trade {
                closed_at: Some(deal.time),
                exit_price: Some(price),
                net_profit: Some(share(deal.net).to_cents()),
                terms: Terms {
                    lot_value,
                    swap: share(deal.swap),
                    profit_apart,
                    ..Terms::default()
                },
                ..trade
            });
        }
        cycle.blur += HALF_CENT;
        if lots.is_empty() {
            self.samples.push((symbol, deal.time, std::mem::take(cycle)));
        }
    }
}

impl Lot {
    fn held(self, symbol: Symbol, side: Side) -> Trade {
        Trade {
            position: self.position,
            symbol,
            side,
            volume: self.volume,
            opened_at: Some(self.opened_at),
            closed_at: None,
            entry_price: Some(self.price),
            exit_price: None,
            net_profit: None,
            terms: Terms::default(),
        }
    }
}

pub(crate) fn too_many_open() -> Fault {
    Fault::new(format_args!("it has more than {OPEN_TRADES_MAX} trades open at once"))
}
