//! A share's splits. To a backtest an undeclared one is a crash, or a windfall.

use std::fmt;
use std::ops::Bound::{Excluded, Included};

use chrono::NaiveDate;
use rickbrain_config::Config;
use rickbrain_events::{Factor, Price, Span, Symbol, Timestamp, Volume};
use rickbrain_journal::Error;

use crate::{Row, Source, walk};

/// Two for one, less a day's move.
const JUMP_MIN: f64 = 1.8;
/// What a split may leave unexplained before its ratio is in doubt.
const REMAINDER_MAX: f64 = 1.25;

/// A declared split that the prices show. Prices that are adjusted already show none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Split {
    pub symbol: Symbol,
    /// Of the first row at the new price.
    pub time: Timestamp,
    pub ratio: Factor,
}

/// One that nothing declared explains.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Jump {
    pub symbol: Symbol,
    pub time: Timestamp,
    date: NaiveDate,
    from: Price,
    to: Price,
    declared: Option<Factor>,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub splits: Vec<Split>,
    pub jumps: Vec<Jump>,
}

impl Survey {
    /// Of those that are shares, or have a split declared.
    pub fn of(sources: &[Source], symbols: &[Symbol], config: &Config) -> Result<Self, Error> {
        let mut survey = Self::default();
        for &symbol in symbols {
            let Some((spec, schedule)) = config.spec(symbol).zip(config.schedule(symbol)) else {
                continue;
            };
            if spec.splits.is_empty() && !config.is_share(symbol) {
                continue;
            }
            let mut before: Option<Row> = None;
            walk(sources, symbol, |row| {
                let Some(last) = before.replace(*row) else { return };
                let (from, time) = (last.close(), row.time());
                let far =
                    [row.open(), row.close()].into_iter().find(|&to| apart(from, to) >= JUMP_MIN);
                if far.is_none() && spec.splits.is_empty() {
                    return;
                }
                // The middle of a daily bar lies in its own day, on whatever clock it starts.
                let [previous, date] = [&last, row].map(|one| schedule.zone().date(middle(one)));
                let days = (Excluded(previous.min(date)), Included(date));
                let ratios = spec.splits.range(days).map(|(_, &ratio)| ratio);
                let declared = ratios.reduce(|product, ratio| product * ratio);
                let remainder = |ratio| apart(from.over(ratio), row.open());
                let shown = declared.filter(|&ratio| remainder(ratio) < apart(from, row.open()));
                survey.splits.extend(shown.map(|ratio| Split { symbol, time, ratio }));
                let unexplained = match shown {
                    Some(ratio) => (remainder(ratio) > REMAINDER_MAX).then_some(row.open()),
                    None => far,
                };
                if let Some(to) = unexplained.filter(|_| spec.real_jumps.get(&date) != Some(&true))
                {
                    survey.jumps.push(Jump { symbol, time, date, from, to, declared });
                }
            })?;
        }
        Ok(survey)
    }

    /// How many of today's shares one share of that time has become.
    pub fn ratio_since(&self, symbol: Symbol, time: Timestamp) -> Factor {
        let later = self.splits.iter().filter(|split| split.symbol == symbol && time < split.time);
        later.fold(Factor::ONE, |product, split| product * split.ratio)
    }

    /// With every price and volume counted in today's shares.
    pub fn adjusted(&self, source: Source) -> Source {
        let symbol = source.about.symbol;
        let own = self.splits.iter().filter(|split| split.symbol == symbol);
        own.fold(source, |source, &Split { time, ratio, .. }| {
            let digest = source.digest ^ (ratio.raw() ^ time.millis()).cast_unsigned();
            Source::new(source.about.clone(), digest, move || {
                Ok(source.rows()?.changed(move |row| {
                    if row.time() < time {
                        divide(row, ratio);
                    }
                }))
            })
        })
    }
}

fn middle(row: &Row) -> Timestamp {
    row.time() + Span::from_millis((row.end() - row.time()).millis() / 2)
}

/// The higher over the lower.
fn apart(one: Price, other: Price) -> f64 {
    one.max(other).to_f64() / one.min(other).to_f64()
}

fn divide(row: &mut Row, ratio: Factor) {
    let prices = match row {
        Row::Tick(tick) => vec![&mut tick.bid, &mut tick.ask],
        Row::Bar(bar) => {
            bar.volume = Volume::from_f64(bar.volume.to_f64() * ratio.to_f64());
            vec![&mut bar.open, &mut bar.high, &mut bar.low, &mut bar.close, &mut bar.spread]
        }
    };
    prices.into_iter().for_each(|price| *price = price.over(ratio));
}

impl fmt::Display for Jump {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { symbol, date, from, to, declared, .. } = *self;
        let times = apart(from, to).round();
        let (split, ratio) = match from > to {
            true => (format!("{times}:1"), Factor::from_f64(times)),
            false => (format!("1:{times}"), Factor::from_f64(1.0 / times)),
        };
        write!(out, "{symbol} goes from {from} to {to} on {date}, ")?;
        match declared {
            Some(declared) => {
                write!(out, "which the declared split of {declared} does not explain")?
            }
            None => write!(out, "as in a {split} split")?,
        }
        let key = format!("--set symbols.{symbol}");
        write!(out, ".\n  If it is a split:  {key}.splits.{date}={ratio}")?;
        write!(out, "\n  If it is real:     {key}.real_jumps.{date}=true")
    }
}
