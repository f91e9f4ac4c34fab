//! The brain's side of traders' programs: it keeps their charts, consults them as bars close, and
//! passes their instructions on. Running them is its driver's job, and all that they say is an input.

mod desk;
mod desks;
mod today;

pub use desk::{Desk, Notice, Stance};
pub use desks::Desks;
