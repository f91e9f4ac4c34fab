//! A trader's own history, judged by a firm's rules.
//!
//! A file becomes a `sheet` of text cells, in which one of the `forms` is found by its shape. The
//! [`Statement`] is then walked through the firm's days, with prices if there are any.
//! `docs/review.md` gives the rules.

mod book;
mod cells;
mod conduct;
mod error;
mod forms;
mod judge;
mod limits;
mod lot_values;
mod pairing;
mod prices;
mod review;
mod setting;
mod sheet;
mod standing;
mod statement;
mod walk;

use std::path::Path;

pub use error::Error;
pub use prices::known_as;
pub use review::{Breach, Doubt, Review, Rule, Unjudged, Verdict};
pub use setting::Setting;
pub use standing::Day;
pub use statement::{Form, Statement, Trade};

/// An MT5 history or tester report, an MT4 statement, FTMO's journal or our own CSV of trades.
pub fn read(path: &Path) -> Result<Statement, Error> {
    let statement = sheet::read(path).and_then(|sheet| forms::read(&sheet));
    statement.map_err(|fault| fault.in_file(path))
}
