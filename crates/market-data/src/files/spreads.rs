//! The unit of a bar file's spreads. MT5 counts whole points; a column with fractions is in price.

use rickbrain_events::{Bar, Price};

use crate::files::layout::BarColumns;
use crate::files::notes::Notes;
use crate::files::sequence::Part;
use crate::spill::SpillError;

const ONE: Price = Price::new(1, 0);

/// What one file's column has shown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spreads {
    has_any: bool,
    has_fractions: bool,
}

impl Spreads {
    pub(crate) fn add(&mut self, spread: Price) {
        self.has_any |= spread.is_positive();
        self.has_fractions |= spread.raw() % ONE.raw() != 0;
    }
}

/// For each file, the point that its spreads count, unless they are in price.
pub(crate) fn points(
    parts: &[Part<Bar>],
    spreads: &[Spreads],
    columns: &[BarColumns],
    known_point: Option<Price>,
    notes: &mut Notes,
) -> Result<Vec<Option<Price>>, SpillError> {
    if !spreads.iter().any(|shown| shown.has_any) {
        return Ok(vec![None; parts.len()]);
    }
    let point = known_point.map_or_else(|| last_decimal_place(parts), Ok)?;
    let points = spreads.iter().zip(columns).map(|(shown, named)| {
        if named.spread_is_price {
            return None;
        }
        if shown.has_fractions {
            notes.spread_unit_assumed = Some(ONE);
            return None;
        }
        if known_point.is_none() {
            notes.spread_unit_assumed = Some(point);
        }
        Some(point)
    });
    Ok(points.collect())
}

fn last_decimal_place(parts: &[Part<Bar>]) -> Result<Price, SpillError> {
    let mut place = ONE.raw();
    for row in parts.iter().flat_map(Part::rows) {
        let Bar { open, high, low, close, .. } = row?.value;
        while [open, high, low, close].iter().any(|price| price.raw() % place != 0) {
            place /= 10;
        }
    }
    Ok(Price::from_raw(place))
}
