//! A config as it applies to an account that has a past.
//!
//! An edit cannot take away the spec of a position that is open, and the loss rules are those
//! that the account is held to, which need not be the file's.

use std::ops::Deref;

use rickbrain_events::{Event, Factor, Money, Record, Symbol, SymbolSpecified, UnreadableConfig};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    AfterPayout, Compliance, Config, DailyAnchor, DailyBase, Drawdown, SymbolSpec, TrailingBasis,
};

macro_rules! loss_rules {
    ($($key:ident: $type:ty,)*) => {
        /// The keys from which the floors and the kill levels follow.
        #[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
        pub struct LossRules {
            $(pub $key: $type,)*
        }

        impl Compliance {
            pub fn loss_rules(&self) -> LossRules {
                LossRules { $($key: self.$key,)* }
            }

            pub fn set_loss_rules(&mut self, rules: LossRules) {
                $(self.$key = rules.$key;)*
            }
        }
    };
}

loss_rules! {
    initial_balance: Money,
    max_daily_loss_pct: Factor,
    daily_loss_anchor: DailyAnchor,
    daily_loss_base: DailyBase,
    max_overall_drawdown_pct: Factor,
    drawdown_type: Drawdown,
    trailing_basis: TrailingBasis,
    trailing_locks_at_initial: bool,
    trailing_after_payout: AfterPayout,
    kill_at_fraction: Factor,
}

#[derive(Debug, Clone, Default)]
pub struct InForce {
    applied: Config,
    stated: Config,
}

impl From<Config> for InForce {
    fn from(stated: Config) -> Self {
        Self { applied: stated.clone(), stated }
    }
}

impl Deref for InForce {
    type Target = Config;

    #[inline]
    fn deref(&self) -> &Config {
        &self.applied
    }
}

impl InForce {
    /// As the files have it.
    pub fn stated(&self) -> &Config {
        &self.stated
    }

    /// Takes on the config in this record, if it holds one. What is `held` keeps a spec.
    pub fn follow(
        &mut self,
        record: &Record,
        held: impl Iterator<Item = Symbol>,
    ) -> Result<(), UnreadableConfig> {
        if let Event::ConfigLoaded(_) = record.event {
            self.stated.follow(record)?;
            let former = std::mem::replace(&mut self.applied, self.stated.clone());
            let specs = held.filter_map(|symbol| Some((symbol, former.spec(symbol)?.clone())));
            specs.for_each(|(symbol, spec)| self.add_spec(symbol, spec));
        }
        Ok(())
    }

    /// None goes back to the file's.
    pub fn hold_to(&mut self, rules: Option<LossRules>) {
        self.applied.rules.set_loss_rules(rules.unwrap_or(self.stated.rules.loss_rules()));
    }

    /// Lets a position be valued and closed on a symbol that only the broker knows.
    pub fn assume(&mut self, terms: &SymbolSpecified) {
        if let Some(spec) = SymbolSpec::assumed(terms, self.stated.rules.account_currency) {
            self.add_spec(terms.symbol, spec);
        }
    }

    /// Only the broker's terms are known of it, or a spec that says as little.
    pub fn is_assumed(&self, symbol: Symbol) -> bool {
        self.stated.spec(symbol).is_none()
            && self.applied.spec(symbol).is_some_and(|spec| spec.sessions.is_empty())
    }

    fn add_spec(&mut self, symbol: Symbol, spec: SymbolSpec) {
        self.applied.specs.get_or_insert_with(symbol, || spec);
    }
}

type Stored = (Config, LossRules, Vec<(Symbol, SymbolSpec)>);

impl Serialize for InForce {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let added: Vec<_> = self.applied.specs.iter().skip(self.stated.specs.len()).collect();
        (&self.stated, self.applied.rules.loss_rules(), added).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for InForce {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (stated, rules, added) = Stored::deserialize(deserializer)?;
        let mut in_force = Self::from(stated);
        in_force.hold_to(Some(rules));
        added.into_iter().for_each(|(symbol, spec)| in_force.add_spec(symbol, spec));
        Ok(in_force)
    }
}
