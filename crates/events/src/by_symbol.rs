//! State for each symbol, at a dense index.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::Symbol;

/// A name is resolved to its index by one hash, however many symbols there are. Indices count from
/// 0 in the order of first use, and iteration follows them, so no decision depends on a hash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct BySymbol<T>(IndexMap<Symbol, T, FxBuildHasher>);

impl<T> BySymbol<T> {
    #[inline(always)]
    pub fn index_of(&self, symbol: Symbol) -> Option<usize> {
        match self.0.first() {
            // The first symbol is often the only one, and needs no hash.
            Some((first, _)) if *first == symbol => Some(0),
            _ => self.0.get_index_of(&symbol),
        }
    }

    #[inline(always)]
    pub fn get(&self, symbol: Symbol) -> Option<&T> {
        self.index_of(symbol).map(|index| &self.0[index])
    }

    #[inline(always)]
    pub fn get_mut(&mut self, symbol: Symbol) -> Option<&mut T> {
        self.index_of(symbol).map(|index| &mut self.0[index])
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, symbol: Symbol, new: impl FnOnce() -> T) -> &mut T {
        let index = self.index_of(symbol).unwrap_or_else(|| self.insert(symbol, new()));
        &mut self.0[index]
    }

    /// Gives its index. A symbol that is there already keeps that.
    #[cold]
    pub fn insert(&mut self, symbol: Symbol, state: T) -> usize {
        self.0.insert_full(symbol, state).0
    }

    #[inline(always)]
    pub fn at_mut(&mut self, index: usize) -> Option<(Symbol, &mut T)> {
        self.0.get_index_mut(index).map(|(&symbol, state)| (symbol, state))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &T)> {
        self.0.iter().map(|(&symbol, state)| (symbol, state))
    }

    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.0.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }
}

impl<T> Default for BySymbol<T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<T> FromIterator<(Symbol, T)> for BySymbol<T> {
    fn from_iter<I: IntoIterator<Item = (Symbol, T)>>(states: I) -> Self {
        Self(states.into_iter().collect())
    }
}

impl<T> Index<usize> for BySymbol<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index]
    }
}

impl<T> IndexMut<usize> for BySymbol<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.0[index]
    }
}

impl Hash for Symbol {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (first, second) = self.halves();
        hasher.write_u128(first ^ second);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_follow_first_use_and_outlast_a_snapshot() {
        let names: Vec<Symbol> =
            (0..500).rev().map(|number| Symbol::literal(&format!("S{number}"))).collect();
        let mut uses = BySymbol::default();
        names.iter().chain(&names).for_each(|&name| *uses.get_or_insert_with(name, || 0) += 1);
        let mut bytes = Vec::new();
        crate::binary::append(&uses, &mut bytes);
        let uses: BySymbol<i32> = crate::binary::decode(&bytes).unwrap();
        for (index, &name) in names.iter().enumerate() {
            assert_eq!((uses.index_of(name), uses[index]), (Some(index), 2));
        }
        assert_eq!(uses.get(Symbol::literal("S500")), None);
    }
}
