//! What stops entries because the bridge cannot be sure of the account. Exits go on.

use std::fmt;

use crate::Money;

payloads! {
    #[derive(Copy, strum::IntoStaticStr)]
    #[strum(serialize_all = "snake_case")]
    pub enum Doubt {
        InitialBalanceEdited { recorded: Money, configured: Money },
        /// The rules from before the edit guard the account meanwhile.
        EditWouldLiquidate { kill: Money },
        EquityDiffers { ours: Money, brokers: Money },
        SelfCheckFailed(SelfCheck),
        StrategiesMissing,
    }

    /// What must be true of the bridge's own state, whatever a broker or a strategy does.
    #[derive(Copy, Eq, strum::Display)]
    pub enum SelfCheck {
        #[strum(to_string = "the days' profits add up to what the balance has gained")]
        BooksBalance,
        #[strum(to_string = "no kill level lies below its floor")]
        KillAboveFloor,
        #[strum(to_string = "a strategy has one entry or position in a symbol at most")]
        OneEntry,
        #[strum(to_string = "an entry and its order are known together")]
        EntryHasOrder,
        #[strum(to_string = "an entry risks no more than its headroom")]
        RiskWithinHeadroom,
        #[strum(to_string = "a position is no larger than was approved")]
        SizeAsApproved,
        #[strum(to_string = "a trade is in the book, behind a stop that has not loosened")]
        TradeIsGuarded,
        #[strum(to_string = "no symbol is both long and short by our own entries")]
        OneSide,
    }
}

impl Doubt {
    /// A stable name, without the figures.
    pub fn code(&self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InitialBalanceEdited { recorded, configured } => write!(
                out,
                "initial_balance is now {configured:.2}, but this account began with \
                 {recorded:.2}, and keeps its floors; put compliance.yaml back"
            ),
            Self::EditWouldLiquidate { kill } => write!(
                out,
                "the edited loss limits put the kill level at {kill:.2}, above equity; the \
                 earlier limits guard the account meanwhile"
            ),
            Self::EquityDiffers { ours, brokers } => {
                write!(out, "equity is {ours:.2} by our prices and {brokers:.2} by the broker's")
            }
            Self::StrategiesMissing => write!(
                out,
                "this log has run from a strategies.yaml, and the config has none; put it back"
            ),
            Self::SelfCheckFailed(check) => write!(
                out,
                "it is not true that {check}; compare `status` with the terminal, and restart"
            ),
        }
    }
}
