//! Every symbol's spec, and which of them are exchange rates.

use std::ops::Deref;

use rickbrain_events::{BySymbol, Currency, Factor, Price, Symbol};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::SymbolSpec;

/// In the order of their names.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Specs {
    all: BySymbol<SymbolSpec>,
    /// From each currency, in the order of `all`.
    links: BySymbol<Links>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Links {
    all: Vec<Link>,
    /// The same, by the currency that they go to.
    to: BySymbol<Vec<Link>>,
}

impl Links {
    fn push(&mut self, link: Link) {
        self.all.push(link);
        self.to.get_or_insert_with(link.to.as_key(), Vec::new).push(link);
    }
}

/// A pair that changes one currency into another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Link {
    pub(crate) pair: Symbol,
    pub(crate) to: Currency,
    /// It goes from the pair's profit currency to its base.
    pub(crate) is_backward: bool,
}

impl Link {
    #[inline(always)]
    pub(crate) fn change(&self, amount: Factor, bid: Price) -> Factor {
        let rate = Factor::from_raw(bid.raw());
        if self.is_backward { amount.over(rate) } else { amount * rate }
    }
}

impl Specs {
    pub(crate) fn insert(&mut self, symbol: Symbol, spec: SymbolSpec) {
        let currencies = |spec: &SymbolSpec| (spec.base_currency, spec.profit_currency);
        let (former, present) = (self.all.get(symbol).map(currencies), currencies(&spec));
        let index = self.all.insert(symbol, spec);
        match former {
            None => self.link(index),
            Some(former) if former == present => {}
            Some(_) => {
                self.links.clear();
                (0..self.all.len()).for_each(|index| self.link(index));
            }
        }
    }

    fn link(&mut self, index: usize) {
        let Some((&pair, spec)) = self.all.at_mut(index) else { return };
        let (Some(base), profit) = (spec.base_currency, spec.profit_currency) else { return };
        self.links.get_or_insert_with(base.as_key(), Links::default).push(Link {
            pair,
            to: profit,
            is_backward: false,
        });
        if profit != base {
            self.links.get_or_insert_with(profit.as_key(), Links::default).push(Link {
                pair,
                to: base,
                is_backward: true,
            });
        }
    }

    #[inline]
    pub(crate) fn links_from(&self, currency: Currency) -> &[Link] {
        self.links.get(currency.as_key()).map_or(&[], |links| &links.all)
    }

    #[inline(always)]
    pub(crate) fn links_between(&self, from: Currency, to: Currency) -> &[Link] {
        let links = self.links.get(from.as_key()).and_then(|links| links.to.get(to.as_key()));
        links.map_or(&[], Vec::as_slice)
    }
}

impl Deref for Specs {
    type Target = BySymbol<SymbolSpec>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl FromIterator<(Symbol, SymbolSpec)> for Specs {
    fn from_iter<I: IntoIterator<Item = (Symbol, SymbolSpec)>>(specs: I) -> Self {
        let mut all = Self::default();
        specs.into_iter().for_each(|(symbol, spec)| all.insert(symbol, spec));
        all
    }
}

impl Serialize for Specs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Specs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut specs =
            Self { all: BySymbol::deserialize(deserializer)?, links: BySymbol::default() };
        (0..specs.all.len()).for_each(|index| specs.link(index));
        Ok(specs)
    }
}
