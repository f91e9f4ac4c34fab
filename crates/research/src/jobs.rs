//! Trials and prices in portions that another machine can take.

use std::sync::{Mutex, PoisonError};

use rickbrain_events::{Bar, Dataset, Digest, Tick, TrialOutcome, binary};
use rickbrain_market_data::{Row, Series};
use serde::{Deserialize, Serialize};

use crate::prices::{ROWS_MAX, scripted_signals};
use crate::{AllCores, Error, Prices, Result, Runner, Trial};

/// About a quarter of a megabyte.
const PIECE_ROWS: usize = 4_096;

/// Trials on one dataset.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub data: Digest,
    trials: Vec<Trial>,
}

impl Job {
    /// The places of each job's trials. Those that share their indicators stay together, in jobs
    /// that are large enough to gain by it and many enough to go round.
    pub fn divide(trials: &[&Trial]) -> Result<Vec<Vec<usize>>> {
        let keyed = trials.iter().zip(0..).map(|(trial, place)| Ok((trial.sharing_key()?, place)));
        let mut keyed = keyed.collect::<Result<Vec<(_, usize)>>>()?;
        keyed.sort();
        let jobs = keyed.chunks((trials.len() / 16).clamp(4, 64));
        Ok(jobs.map(|job| job.iter().map(|&(_, place)| place).collect()).collect())
    }

    pub fn new(data: Digest, trials: &[&Trial], places: &[usize]) -> Self {
        Self { data, trials: places.iter().map(|&place| trials[place].clone()).collect() }
    }

    pub fn has_programs(&self) -> Result<bool> {
        self.trials.iter().try_fold(false, |any, trial| Ok(any || trial.has_programs()?))
    }

    /// On all cores. The outcomes are in the order of the trials.
    pub fn run(&self, prices: &Prices) -> Result<Vec<TrialOutcome>> {
        let outcomes = Mutex::new(vec![TrialOutcome::default(); self.trials.len()]);
        AllCores.run(prices, &self.trials.iter().collect::<Vec<_>>(), &|place, outcome| {
            outcomes.lock().unwrap_or_else(PoisonError::into_inner)[place] = outcome;
            Ok(())
        })?;
        Ok(outcomes.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The table of a dataset's contents, stored under the dataset's own digest.
#[derive(Serialize, Deserialize)]
pub struct Pieces {
    dataset: Dataset,
    /// For each series, the digests of its rows' pieces.
    rows: Vec<Vec<Digest>>,
}

#[derive(Serialize, Deserialize)]
enum StoredRow {
    Tick(Tick),
    Bar(Bar),
}

impl Pieces {
    /// Hands each piece to `store` under its digest, and the table last.
    pub fn store(prices: &Prices, store: impl Fn(Digest, &[u8]) -> Result<()>) -> Result<()> {
        let store_piece = |rows: &[Row]| {
            let rows = rows.iter().map(|row| match *row {
                Row::Tick(tick) => StoredRow::Tick(tick),
                Row::Bar(bar) => StoredRow::Bar(bar),
            });
            let bytes = bytes_of(&rows.collect::<Vec<_>>());
            let digest = Digest::of(&bytes);
            store(digest, &bytes).map(|()| digest)
        };
        let of_series = |one: &Series| one.rows().chunks(PIECE_ROWS).map(store_piece).collect();
        let rows = prices.series.iter().map(of_series).collect::<Result<_>>()?;
        store(prices.digest(), &bytes_of(&Self { dataset: prices.dataset(), rows }))
    }

    /// Whatever `fetch` gives, the result is the prices of that digest or an error.
    pub fn fetch(data: Digest, fetch: impl Fn(Digest) -> Result<Vec<u8>>) -> Result<Prices> {
        let altered = || Error::Failed(format!("what is stored as {data} is not those prices"));
        let Self { dataset, rows } = binary::decode(&fetch(data)?).map_err(|_| altered())?;
        let (mut series, mut row_count) = (Vec::new(), 0);
        for pieces in rows {
            let mut rows = Vec::new();
            for piece in pieces {
                let stored: Vec<_> = binary::decode(&fetch(piece)?).map_err(|_| altered())?;
                row_count += stored.len() as u64;
                if row_count > ROWS_MAX {
                    return Err(altered());
                }
                rows.extend(stored.into_iter().map(|row| match row {
                    StoredRow::Tick(tick) => Row::Tick(tick),
                    StoredRow::Bar(bar) => Row::Bar(bar),
                }));
            }
            series.extend(Series::new(rows));
        }
        let signals = scripted_signals(&dataset);
        let prices = Prices { series, calendars: dataset.calendars, vix: dataset.vix, signals };
        if prices.digest() == data { Ok(prices) } else { Err(altered()) }
    }
}

fn bytes_of(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    binary::append(value, &mut bytes);
    bytes
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::collections::BTreeMap;

    use rickbrain_events::{Price, Span, Symbol, Timestamp};
    use rickbrain_market_data::Synthetic;

    use super::*;

    #[test]
    fn prices_come_back_whole_or_not_at_all() {
        let from: Timestamp = "2025-01-01".parse().unwrap();
        let market = Synthetic::new(Symbol::literal("BTCUSD"), 1, from, Price::new(60_000, 0));
        let prices = Prices::new(vec![market.until(from + Span::days(20))], Vec::new(), None);
        let prices = prices.unwrap().with_vix(vec![(from, 17.5)]);
        let shelf = RefCell::new(BTreeMap::new());
        let store = |name, bytes: &[u8]| {
            shelf.borrow_mut().insert(name, bytes.to_vec());
            Ok(())
        };
        Pieces::store(&prices, store).unwrap();
        let (shelf, data) = (shelf.into_inner(), prices.digest());
        let fetched = Pieces::fetch(data, |name| Ok(shelf[&name].clone())).unwrap();
        assert_eq!((shelf.len(), fetched.series[0].rows()), (3, prices.series[0].rows()));

        let piece = shelf.keys().find(|&&name| name != data).unwrap();
        let swapped = |name| Ok(shelf[if name == data { &data } else { piece }].clone());
        assert!(Pieces::fetch(data, swapped).is_err());
    }
}
