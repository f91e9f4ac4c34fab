//! What each symbol's price bears on, so that a tick need look at nothing else.

use serde::{Deserialize, Serialize};

use crate::{BySymbol, Symbol};

/// A list for each symbol, in the order of adding. All share one buffer, so that building them
/// afresh allocates nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dependents<T> {
    /// The first link and the last.
    ends: BySymbol<(usize, usize)>,
    links: Vec<(T, Place)>,
}

/// How far a walk along one list has come. It borrows nothing, so the walker may change things.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Place(usize);

impl Place {
    const END: Self = Self(usize::MAX);
}

impl<T: Copy> Dependents<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.links.clear();
    }

    pub fn add(&mut self, symbol: Symbol, dependent: T) {
        let new = self.links.len();
        self.links.push((dependent, Place::END));
        let (_, last) = self.ends.get_or_insert_with(symbol, || (new, new));
        if *last != new {
            self.links[std::mem::replace(last, new)].1 = Place(new);
        }
    }

    /// None if nothing depends on the symbol.
    #[inline(always)]
    pub fn first(&self, symbol: Symbol) -> Option<Place> {
        if self.is_empty() {
            return None;
        }
        self.ends.get(symbol).map(|&(first, _)| Place(first))
    }

    #[inline(always)]
    pub fn next(&self, place: &mut Place) -> Option<T> {
        let &(dependent, next) = self.links.get(place.0)?;
        *place = next;
        Some(dependent)
    }

    #[inline(always)]
    pub fn of(&self, symbol: Symbol) -> impl Iterator<Item = T> + Clone + use<'_, T> {
        let mut place = self.first(symbol).unwrap_or(Place::END);
        std::iter::from_fn(move || self.next(&mut place))
    }
}

impl<T> Default for Dependents<T> {
    fn default() -> Self {
        Self { ends: BySymbol::default(), links: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_symbol_has_its_own_in_order() {
        let [gold, oil, yen] = ["XAUUSD", "USOIL", "USDJPY"].map(Symbol::literal);
        let mut all = Dependents::default();
        all.add(yen, 9);
        all.clear();
        [gold, oil, gold, gold].into_iter().zip(1..).for_each(|(one, number)| all.add(one, number));
        let lists = [gold, oil, yen].map(|symbol| Vec::from_iter(all.of(symbol)));
        assert_eq!(lists, [vec![1, 3, 4], vec![2], vec![]]);
    }
}
