//! A host's stream mixes symbols and timeframes. This gives each series a source of its own.

use rickbrain_events::{Bar, BySymbol, Imported, Symbol, Tick};

use crate::spill::{SpillError, Spooler};
use crate::{Row, Source, Spill};

pub(crate) struct SortingOut<'a> {
    /// All, if it is empty.
    wanted: &'a [Symbol],
    spill: &'a Spill,
    /// In the order of their first rows.
    series: Vec<(Imported, Kept)>,
    /// Indices of `series`; None for a symbol that is not wanted.
    by_symbol: BySymbol<Option<Vec<usize>>>,
}

enum Kept {
    Ticks(Spooler<Tick>),
    Bars(Spooler<Bar>),
}

impl<'a> SortingOut<'a> {
    pub(crate) fn new(wanted: &'a [Symbol], spill: &'a Spill) -> Self {
        Self { wanted, spill, series: Vec::new(), by_symbol: BySymbol::default() }
    }

    #[inline]
    pub(crate) fn push(&mut self, row: Row) -> Result<(), SpillError> {
        let (Self { wanted, spill, series, by_symbol }, symbol) = (self, row.symbol());
        let if_wanted = || (wanted.is_empty() || wanted.contains(&symbol)).then(Vec::new);
        let Some(own) = by_symbol.get_or_insert_with(symbol, if_wanted) else { return Ok(()) };
        let minutes = if let Row::Bar(bar) = row { Some(bar.timeframe) } else { None };
        let known = own.iter().copied().find(|&index| series[index].0.minutes == minutes);
        let index = known.unwrap_or_else(|| {
            let kept = match row {
                Row::Tick(_) => Kept::Ticks(Spooler::new(spill)),
                Row::Bar(_) => Kept::Bars(Spooler::new(spill)),
            };
            own.push(series.len());
            series.push((Imported { rows: 0, ..row.describe() }, kept));
            series.len() - 1
        });
        let (about, kept) = &mut series[index];
        (about.rows, about.last) = (about.rows + 1, about.last.max(row.time()));
        match (kept, row) {
            (Kept::Ticks(ticks), Row::Tick(tick)) => ticks.push(tick),
            (Kept::Bars(bars), Row::Bar(bar)) => bars.push(bar),
            _ => unreachable!("only ticks have no timeframe"),
        }
    }

    /// They all get this digest.
    pub(crate) fn finish(self, digest: u64) -> Result<Vec<Source>, SpillError> {
        let source = |(about, kept)| {
            Ok(match kept {
                Kept::Ticks(ticks) => Source::of_spool(about, digest, ticks.finish()?, Row::Tick),
                Kept::Bars(bars) => Source::of_spool(about, digest, bars.finish()?, Row::Bar),
            })
        };
        self.series.into_iter().map(source).collect()
    }
}
