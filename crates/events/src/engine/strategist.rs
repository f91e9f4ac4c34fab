//! What the brain asks of a strategy.

use crate::engine::Projection;

/// A projection that reads closed bars and what the bridge reports, and decides signals or
/// instructions. It knows nothing of brokers, and what it hears from outside is an input record.
pub trait Strategist: Projection {
    /// Whether it awaits such an input, for which a sped-up feed stands still.
    fn is_asking(&self) -> bool;
}
