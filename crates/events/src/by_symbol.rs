//! State for each symbol, at a dense index.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Symbol;

/// Symbols' numbers are dense, so with this many slots a search seldom looks at a second.
const SLOTS_A_SYMBOL: usize = 2;
const SLOTS_MIN: usize = 256;
/// Odd, so that a search meets every slot, and long, so that it leaves a run of taken ones.
const STRIDE: usize = 40_503;

/// A symbol is resolved to its index in one step, however many there are. Indices count from 0 in
/// the order of first use, and iteration follows them, so no decision depends on a symbol's number.
#[derive(Clone)]
pub struct BySymbol<T> {
    symbols: Vec<Symbol>,
    states: Vec<T>,
    /// Each symbol has the first that was free from its number on. There are 0 or 2ⁿ.
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// No symbol has 0.
    number: u32,
    index: u32,
}

impl<T> BySymbol<T> {
    #[inline(always)]
    pub fn index_of(&self, symbol: Symbol) -> Option<usize> {
        let (number, mask) = (symbol.number(), self.slots.len().checked_sub(1)?);
        let mut place = number as usize;
        loop {
            match self.slots[place & mask] {
                slot if slot.number == number => return Some(slot.index as usize),
                Slot { number: 0, .. } => return None,
                _ => place += STRIDE,
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, symbol: Symbol) -> Option<&T> {
        self.states.get(self.index_of(symbol)?)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, symbol: Symbol) -> Option<&mut T> {
        self.index_of(symbol).and_then(|index| self.states.get_mut(index))
    }

    #[inline(always)]
    pub fn index_or_insert_with(&mut self, symbol: Symbol, new: impl FnOnce() -> T) -> usize {
        match self.index_of(symbol) {
            Some(index) => index,
            None => self.push(symbol, new),
        }
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, symbol: Symbol, new: impl FnOnce() -> T) -> &mut T {
        let index = self.index_or_insert_with(symbol, new);
        &mut self.states[index]
    }

    /// Gives its index. A symbol that is there already keeps that.
    pub fn insert(&mut self, symbol: Symbol, state: T) -> usize {
        let Some(index) = self.index_of(symbol) else { return self.push(symbol, || state) };
        self.states[index] = state;
        index
    }

    #[inline(never)]
    fn push(&mut self, symbol: Symbol, new: impl FnOnce() -> T) -> usize {
        let index = self.symbols.len();
        self.symbols.push(symbol);
        self.states.push(new());
        let slots_wanted = self.symbols.len() * SLOTS_A_SYMBOL;
        let is_full = self.slots.len() < slots_wanted;
        if is_full {
            self.slots = vec![Slot::default(); slots_wanted.next_power_of_two().max(SLOTS_MIN)];
        }
        let (first, mask) = (if is_full { 0 } else { index }, self.slots.len() - 1);
        for (index, symbol) in self.symbols.iter().enumerate().skip(first) {
            let mut place = symbol.number() as usize;
            while self.slots[place & mask].number != 0 {
                place += STRIDE;
            }
            self.slots[place & mask] = Slot { number: symbol.number(), index: index as u32 };
        }
        index
    }

    #[inline(always)]
    pub fn at_mut(&mut self, index: usize) -> Option<(&Symbol, &mut T)> {
        Some((self.symbols.get(index)?, self.states.get_mut(index)?))
    }

    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    pub fn clear(&mut self) {
        if !self.is_empty() {
            self.symbols.clear();
            self.states.clear();
            self.slots.fill(Slot::default());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &T)> {
        self.symbols.iter().copied().zip(&self.states)
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.states.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.states.iter_mut()
    }
}

impl<T> Default for BySymbol<T> {
    fn default() -> Self {
        Self { symbols: Vec::new(), states: Vec::new(), slots: Vec::new() }
    }
}

impl<T> FromIterator<(Symbol, T)> for BySymbol<T> {
    fn from_iter<I: IntoIterator<Item = (Symbol, T)>>(states: I) -> Self {
        let mut all = Self::default();
        states.into_iter().for_each(|(symbol, state)| _ = all.insert(symbol, state));
        all
    }
}

impl<T> Index<usize> for BySymbol<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.states[index]
    }
}

impl<T> IndexMut<usize> for BySymbol<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.states[index]
    }
}

/// In any order.
impl<T: PartialEq> PartialEq for BySymbol<T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(symbol, one)| other.get(symbol) == Some(one))
    }
}

impl<T: fmt::Debug> fmt::Debug for BySymbol<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

impl<T: Serialize> Serialize for BySymbol<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for BySymbol<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = BySymbol<T>;
            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a map of symbols")
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }
        deserializer.deserialize_map(Entries(PhantomData))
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
