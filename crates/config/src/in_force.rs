//! A config as it applies to an account that has a past.
//!
//! An edit cannot take away the spec of a position that is open, and the loss rules are those
//! that the account is held to, which need not be the file's. A terminal's word on a symbol outranks
//! the file's.

use std::ops::Deref;

use rickbrain_events::{BySymbol, Event, Factor, Money, Record, Symbol, UnreadableConfig};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::specs::Specs;
use crate::{
    AfterPayout, Compliance, Config, DailyAnchor, DailyBase, Drawdown, TrailingBasis, Word,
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
            let mut stated = Config::default();
            stated.follow(record)?;
            self.restate(stated, held);
        }
        Ok(())
    }

    pub fn restate(&mut self, stated: Config, held: impl Iterator<Item = Symbol>) {
        let former = std::mem::replace(self, stated.into()).applied;
        for (symbol, spec) in held.filter_map(|symbol| Some((symbol, former.spec(symbol)?))) {
            if self.applied.spec(symbol).is_none() {
                self.applied.specs.insert(symbol, spec.clone());
            }
        }
        former.words.iter().for_each(|(symbol, word)| self.take_word(symbol, word.clone()));
    }

    /// None goes back to the file's.
    pub fn hold_to(&mut self, rules: Option<LossRules>) {
        self.applied.rules.set_loss_rules(rules.unwrap_or(self.stated.rules.loss_rules()));
    }

    /// Takes on what a terminal says of a symbol, until a start in another mode. That also lets a
    /// position be valued and closed on a symbol that only the broker knows.
    #[inline]
    pub fn hear(&mut self, event: &Event) {
        use Event::{ExecutionChosen, SymbolDescribed, SymbolSpecified};
        if matches!(event, SymbolSpecified(_) | SymbolDescribed(_) | ExecutionChosen(_)) {
            self.hear_of_terminal(event);
        }
    }

    fn hear_of_terminal(&mut self, event: &Event) {
        let known = |symbol| self.applied.word(symbol).cloned().unwrap_or_default();
        match event {
            Event::SymbolSpecified(terms) => {
                self.take_word(
                    terms.symbol,
                    Word::new(Some(*terms), known(terms.symbol).described),
                );
            }
            Event::SymbolDescribed(terms) => {
                let word = Word::new(known(terms.symbol).specified, Some((**terms).clone()));
                self.take_word(terms.symbol, word);
            }
            Event::ExecutionChosen(_) => {
                self.applied.words.clear();
                for (symbol, spec) in self.stated.specs.iter() {
                    self.applied.specs.insert(symbol, spec.clone());
                }
            }
            _ => {}
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.applied.words.values()
    }

    /// Nothing says when it trades.
    pub fn is_assumed(&self, symbol: Symbol) -> bool {
        let described = self.word(symbol).and_then(|word| word.described.as_ref());
        self.stated.spec(symbol).is_none()
            && described.is_none_or(|described| described.sessions.is_empty())
            && self.applied.spec(symbol).is_some_and(|spec| spec.sessions.is_empty())
    }

    fn take_word(&mut self, symbol: Symbol, word: Word) {
        let known = self.stated.spec(symbol).or(self.applied.spec(symbol));
        if let Some(spec) = word.laid_over(known, self.stated.rules.account_currency) {
            self.applied.specs.insert(symbol, spec);
        }
        self.applied.words.insert(symbol, word);
    }
}

impl Serialize for InForce {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Config { rules, specs, words, .. } = &self.applied;
        (&self.stated, rules.loss_rules(), specs, words).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for InForce {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (stated, rules, specs, words): (Config, LossRules, Specs, BySymbol<Word>) =
            Deserialize::deserialize(deserializer)?;
        let mut in_force = Self::from(stated);
        in_force.hold_to(Some(rules));
        (in_force.applied.specs, in_force.applied.words) = (specs, words);
        Ok(in_force)
    }
}
