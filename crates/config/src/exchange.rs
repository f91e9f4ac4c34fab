//! From another currency to the account's.

use rickbrain_events::{Currency, Factor, Price, Symbol};

use crate::names::{pair_named, profit_currency_named};
use crate::specs::Link;
use crate::{COMPLIANCE_FILE, Config, ConfigError, Listing};

const USD: Currency = rickbrain_events::constant!(Currency, "USD");

impl Config {
    /// By the bid of a pair that links the two, or of two pairs through a third currency. Failing
    /// those, a known rate takes the place of the last pair.
    #[inline(always)]
    pub(crate) fn exchanged(
        &self,
        amount: Factor,
        from: Currency,
        bid_of: &impl Fn(Symbol) -> Option<Price>,
    ) -> Option<Factor> {
        let direct = self.links_to_account(from).next();
        let direct = direct.and_then(|link| Some(link.change(amount, bid_of(link.pair)?)));
        direct.or_else(|| self.exchanged_by_any_way(amount, from, bid_of))
    }

    #[inline(never)]
    fn exchanged_by_any_way(
        &self,
        amount: Factor,
        from: Currency,
        bid_of: &impl Fn(Symbol) -> Option<Price>,
    ) -> Option<Factor> {
        let changed = |amount, link: &Link| Some(link.change(amount, bid_of(link.pair)?));
        let quoted = |(currency, amount)| {
            self.links_to_account(currency).find_map(|link| changed(amount, link))
        };
        let known =
            |(currency, amount): (Currency, Factor)| Some(amount * self.known_rate(currency)?);
        let thirds = || {
            let links = self.specs.links_from(from).iter();
            links.filter_map(|link| Some((link.to, changed(amount, link)?)))
        };
        quoted((from, amount))
            .or_else(|| thirds().find_map(quoted))
            .or_else(|| known((from, amount)))
            .or_else(|| thirds().find_map(known))
    }

    #[inline(always)]
    fn links_to_account(&self, from: Currency) -> impl Iterator<Item = &Link> {
        self.specs.links_between(from, self.rules.account_currency).iter()
    }

    /// Visits each pair whose quotes could change the symbol's [`Self::valuation`], some more than
    /// once. As more pairs are quoted, none is added to these.
    pub fn visit_rates_of(
        &self,
        symbol: Symbol,
        is_quoted: impl Fn(Symbol) -> bool,
        mut visit: impl FnMut(Symbol),
    ) {
        let Some(spec) = self.spec(symbol) else { return };
        let has_lot_value = self.word(symbol).is_some_and(|word| word.lot_value.is_some());
        let of_profit = Some(spec.profit_currency).filter(|_| !has_lot_value);
        let of_commission =
            spec.commission_currency.filter(|_| spec.commission_per_lot.is_positive());
        let currencies = of_profit.into_iter().chain(of_commission);
        for from in currencies.filter(|&currency| currency != self.rules.account_currency) {
            if self.links_to_account(from).any(|link| is_quoted(link.pair)) {
                self.links_to_account(from).for_each(|link| visit(link.pair));
                continue;
            }
            for first in self.specs.links_from(from) {
                visit(first.pair);
                self.links_to_account(first.to).for_each(|second| visit(second.pair));
            }
        }
    }

    /// What the terminal's tick values imply, or else `exchange_rates`.
    fn known_rate(&self, currency: Currency) -> Option<Factor> {
        let implied = self.words.values().find_map(|word| word.rate_of(currency));
        implied.or_else(|| self.rules.exchange_rates.get(&currency).copied())
    }

    /// The currencies that trading `symbol` needs, and that neither `exchange_rates` nor the prices
    /// of `quoted` would convert.
    pub fn rates_missing(&self, symbol: Symbol, quoted: &[Symbol]) -> Vec<Currency> {
        let Some(spec) = self.spec(symbol) else { return Vec::new() };
        let bid_of = |pair| quoted.contains(&pair).then_some(Price::new(1, 0));
        let of_commission = spec.commission_currency.filter(|&one| one != spec.profit_currency);
        let of_commission = of_commission.filter(|_| spec.commission_per_lot.is_positive());
        let foreign = [spec.profit_currency].into_iter().chain(of_commission);
        foreign
            .filter(|&currency| currency != self.rules.account_currency)
            .filter(|&currency| self.exchanged(Factor::ONE, currency, &bid_of).is_none())
            .collect()
    }

    /// In words: the catalogue's pair that gives this currency's rate, or its two that do.
    pub fn pairs_giving(&self, currency: Currency) -> String {
        let linking = |one, other| {
            let mut names = Listing::all().iter().map(|listing| listing.symbol);
            names.find(|&name| [Some((one, other)), Some((other, one))].contains(&pair_named(name)))
        };
        let account = self.rules.account_currency;
        let through_usd =
            || Some(format!("{} and {}", linking(currency, USD)?, linking(USD, account)?));
        let named = linking(currency, account).map(|pair| pair.to_string()).or_else(through_usd);
        named.unwrap_or_else(|| format!("{currency}{account}"))
    }

    /// For a run on files, which has no terminal to put a spec right or to give a rate.
    pub fn require_valuation(&self, symbol: Symbol, quoted: &[Symbol]) -> Result<(), ConfigError> {
        self.require_named_currency(symbol)?;
        let Some(&currency) = self.rates_missing(symbol, quoted).first() else { return Ok(()) };
        let pairs = self.pairs_giving(currency);
        let account = self.rules.account_currency;
        let cause = format!(
            "{symbol} needs the rate from {currency} to {account}. Give the prices of {pairs} for \
             the same period, or set this key to what one {currency} is worth in {account}"
        );
        Err(ConfigError::at_key(COMPLIANCE_FILE, format_args!("exchange_rates.{currency}"), cause))
    }

    pub fn require_named_currency(&self, symbol: Symbol) -> Result<(), ConfigError> {
        let stated = self.require_spec(symbol)?.profit_currency;
        match profit_currency_named(symbol).filter(|&named| named != stated) {
            None => Ok(()),
            Some(named) => Err(ConfigError::at_key(
                COMPLIANCE_FILE,
                format_args!("symbols.{symbol}.profit_currency"),
                format_args!("is {stated}, but the name says that prices are in {named}"),
            )),
        }
    }
}
