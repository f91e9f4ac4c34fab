//! The brain's side of traders' programs: it keeps their charts, consults them as bars close, and
//! passes their instructions on. Running them is its driver's job, and all that they say is an input.
//! The built-in `regime` has a desk like theirs, and answers on the spot.

mod desk;
mod desks;
mod regime;
mod today;

pub use desk::{Desk, Notice, Stance};
pub use desks::Desks;
