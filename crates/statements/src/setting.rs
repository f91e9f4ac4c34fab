//! What a statement does not say of itself.

use rickbrain_config::Config;
use rickbrain_events::{Calendar, Lots, Money, Zone};
use rickbrain_market_data::Source;

use crate::{Form, Statement};

#[derive(Clone, Default)]
pub struct Setting {
    /// The clock of its times that have no offset. Without it, the config's `server_zone`.
    pub zone: Option<Zone>,
    /// What the account held as trading began. Without it, what the statement says, and failing
    /// that the config's `initial_balance`.
    pub starting_balance: Option<Money>,
    /// For floating profit and loss. A symbol may be spelt as another broker does.
    pub prices: Vec<Source>,
    pub calendars: Vec<Calendar>,
}

/// From the statement's money to that of the config's account.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) starting_balance: Money,
    pub(crate) account_size: Money,
    pub(crate) is_guessed: bool,
}

impl Scale {
    pub(crate) fn of(statement: &Statement, config: &Config, setting: &Setting) -> Self {
        let given = setting.starting_balance.filter(|balance| balance.is_positive());
        let (known, account_size) =
            (given.or(statement.starting_balance()), config.rules.initial_balance);
        // Our own trades were made under a config.
        let is_guessed = known.is_none() && statement.form != Form::OwnTrades;
        Self { starting_balance: known.unwrap_or(account_size), account_size, is_guessed }
    }

    /// In one division, so that a tenth of the one balance is exactly a tenth of the other.
    pub(crate) fn up(self, amount: Money) -> Money {
        let [part, whole] =
            [self.account_size, self.starting_balance].map(|one| Lots::from_raw(one.raw()));
        amount.pro_rata(part, whole).to_cents()
    }
}
