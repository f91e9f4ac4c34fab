//! State for each symbol, at a dense index.

use std::hash::{Hash, Hasher};

use crate::Symbol;

/// A name is resolved to its index by one hash, however many symbols there are. Indices count from
/// 0 in the order of first use, and iteration follows them, so no decision depends on a hash.
pub type BySymbol<T> = indexmap::IndexMap<Symbol, T, rustc_hash::FxBuildHasher>;

impl Hash for Symbol {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (first, second) = self.halves();
        hasher.write_u128(first ^ second);
    }
}
