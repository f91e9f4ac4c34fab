//! A share's splits. To a backtest an undeclared one is a crash, or a windfall.

use std::fmt;
use std::ops::Bound::{Excluded, Included, Unbounded};

use chrono::{NaiveDate, TimeDelta};
use rickbrain_config::{Config, SymbolSpec};
use rickbrain_events::{Factor, Price, Span, Symbol, Timestamp, Volume, Zone};
use rickbrain_journal::Error;

use crate::{Row, Source, walk};

/// Two for one, less a day's move.
const JUMP_MIN: f64 = 1.8;
/// What a split may leave unexplained before its ratio is in doubt.
const REMAINDER_MAX: f64 = 1.25;
/// Halfway to the smallest split that config takes.
const GAP_MIN: f64 = 1.095;
/// A split's announcement, record date and payment lie within this of its first day.
const MISDATED_MAX: TimeDelta = TimeDelta::days(60);

/// A declared split that the prices show. Prices that are adjusted already show none.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Split {
    symbol: Symbol,
    /// Of the first row at the new price.
    time: Timestamp,
    ratio: Factor,
}

/// One that nothing declared explains.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Jump {
    symbol: Symbol,
    pub time: Timestamp,
    date: NaiveDate,
    from: Price,
    to: Price,
    /// The split that comes nearest to it.
    declared: Option<(NaiveDate, Factor)>,
}

#[derive(Debug, Default)]
pub struct Survey {
    splits: Vec<Split>,
    pub jumps: Vec<Jump>,
    /// Splits after the last price. Nothing tells whether such prices are adjusted, and a dividend
    /// among them depends on that.
    pub unsettled: Vec<(Symbol, NaiveDate)>,
}

impl Survey {
    /// Of those that are shares, or have a split declared.
    pub fn of(sources: &[Source], symbols: &[Symbol], config: &Config) -> Result<Self, Error> {
        let mut survey = Self::default();
        for &symbol in symbols {
            if let Some((spec, schedule)) = config.spec(symbol).zip(config.schedule(symbol))
                && (!spec.splits.is_empty() || config.is_share(symbol))
            {
                survey.add(sources, symbol, spec, schedule.zone())?;
            }
        }
        Ok(survey)
    }

    fn add(
        &mut self,
        sources: &[Source],
        symbol: Symbol,
        spec: &SymbolSpec,
        zone: Zone,
    ) -> Result<(), Error> {
        // The middle of a daily bar lies in its own day, on whatever clock it starts.
        let date_of = |row: &Row| zone.date(middle(row));
        let (mut first, mut before) = (None::<Row>, None::<Row>);
        let (mut unshown, mut lookalikes) = (spec.splits.clone(), Vec::new());
        walk(sources, symbol, |row| {
            first.get_or_insert(*row);
            let Some(last) = before.replace(*row) else { return };
            let (from, time, gap) = (last.close(), row.time(), apart(last.close(), row.open()));
            let far = [row.open(), row.close()].into_iter().find(|&to| apart(from, to) >= JUMP_MIN);
            if far.is_none() && gap < GAP_MIN {
                return;
            }
            let (previous, date) = (date_of(&last), date_of(row));
            let jump = |to, declared| Jump { symbol, time, date, from, to, declared };
            let remainder = |ratio| apart(from.over(ratio), row.open());
            let mut own = spec.splits.range((Excluded(previous.min(date)), Included(date)));
            let declared = own.next().map(|(&day, &ratio)| (day, ratio));
            let is_real = spec.real_jumps.get(&date) == Some(&true);
            if let Some((day, ratio)) = declared.filter(|&(_, ratio)| remainder(ratio) < gap) {
                unshown.remove(&day);
                self.splits.push(Split { symbol, time, ratio });
                let is_amiss = remainder(ratio) > REMAINDER_MAX && !is_real;
                self.jumps.extend(is_amiss.then(|| jump(row.open(), Some((date, ratio)))));
            } else if let Some(to) = far.filter(|_| !is_real) {
                self.jumps.push(jump(to, declared.map(|(_, ratio)| (date, ratio))));
            } else if !is_real {
                let near = spec.splits.range(date - MISDATED_MAX..=date + MISDATED_MAX);
                let alike = near.filter(|&(_, &ratio)| remainder(ratio) < gap.sqrt().sqrt());
                lookalikes.extend(alike.map(|(&day, &ratio)| jump(row.open(), Some((day, ratio)))));
            }
        })?;
        let is_misdated =
            |one: &Jump| one.declared.is_some_and(|(day, _)| unshown.contains_key(&day));
        self.jumps.extend(lookalikes.into_iter().filter(is_misdated));
        if let Some([first, last]) =
            first.zip(before).map(|(first, last)| [&first, &last].map(date_of))
            && spec.dividends.range(first..=last.max(first)).next().is_some()
        {
            let later = spec.splits.range((Excluded(last), Unbounded));
            self.unsettled.extend(later.map(|(&day, _)| (symbol, day)));
        }
        Ok(())
    }

    /// How many of today's shares one share has become since a decision. One that is made as the
    /// first new row starts knows only the old price.
    pub fn ratio_since(&self, symbol: Symbol, time: Timestamp) -> Factor {
        let later = self.splits.iter().filter(|split| split.symbol == symbol && time <= split.time);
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
        let (times, key) = (apart(from, to).round(), format!("--set symbols.{symbol}"));
        let (split, ratio) = match from > to {
            true => (format!("{times}:1"), Factor::from_f64(times)),
            false => (format!("1:{times}"), Factor::from_f64(1.0 / times)),
        };
        write!(out, "{symbol} goes from {from} to {to} on {date}, ")?;
        match declared {
            Some((day, _)) if day != date => {
                writeln!(out, "as in the split that is declared for {day}.")?;
                writeln!(
                    out,
                    "  If it is that one: date it {date}, its first day at the new price"
                )?;
            }
            Some((_, declared)) => {
                writeln!(out, "which the declared split of {declared} does not explain.")?;
                writeln!(out, "  If that is wrong:  {key}.splits.{date}={ratio}")?;
            }
            None => {
                writeln!(out, "as in a {split} split.")?;
                writeln!(out, "  If it is a split:  {key}.splits.{date}={ratio}")?;
            }
        }
        write!(out, "  If it is real:     {key}.real_jumps.{date}=true")
    }
}
