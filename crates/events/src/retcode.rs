//! MetaTrader 5's return codes, and what each allows us to conclude.

use std::fmt;

payloads! {
    #[derive(Copy, Eq)]
    pub struct Retcode(pub u32);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Carried out, wholly or in part. The deal says how much.
    Done,
    /// The order exists and awaits its fill.
    Placed,
    /// Not executed; a new price may succeed.
    Reprice,
    /// Not executed; a condition has to clear first.
    Wait,
    /// Not executed; our view of the account is out of date.
    Stale,
    /// Not executed, and the same request never will be.
    Refused,
    /// It may have executed.
    Unknown,
}

impl Retcode {
    // Codes from 9,001 are ours, for an order that was never sent to the broker.
    pub const NOT_ACTIVE: Self = Self(9_002);
    pub const CLOCK_MISMATCH: Self = Self(9_005);
    pub const TERMINAL_AWAY: Self = Self(9_006);
    pub const DAY_IN_DOUBT: Self = Self(9_007);
    pub const REQUOTE: Self = Self(10_004);
    pub const PLACED: Self = Self(10_008);
    pub const DONE: Self = Self(10_009);
    pub const TIMEOUT: Self = Self(10_012);
    pub const INVALID: Self = Self(10_013);
    pub const INVALID_VOLUME: Self = Self(10_014);
    pub const INVALID_STOPS: Self = Self(10_016);
    pub const MARKET_CLOSED: Self = Self(10_018);
    pub const NO_MONEY: Self = Self(10_019);
    pub const PRICE_CHANGED: Self = Self(10020);
    pub const PRICE_OFF: Self = Self(10_021);
    pub const INVALID_EXPIRATION: Self = Self(10_022);
    pub const NO_CHANGES: Self = Self(10_025);
    pub const POSITION_CLOSED: Self = Self(10_036);
    pub const INVALID_CLOSE_VOLUME: Self = Self(10_038);

    /// Whether the order never left this machine. Only the Expert Advisor finds a market order expired.
    pub fn is_unsent(self) -> bool {
        (9_001..=9_007).contains(&self.0) || self == Self::INVALID_EXPIRATION
    }

    pub fn outcome(self) -> Outcome {
        self.lookup().0
    }

    fn lookup(self) -> (Outcome, &'static str) {
        use Outcome::{Done, Placed, Refused, Reprice, Stale, Unknown, Wait};
        match self.0 {
            9_001 => (Wait, "the Expert Advisor is not synced"),
            9_002 => (Refused, "the execution mode is not active"),
            9_003 => (Refused, "the Expert Advisor cannot write to its disk"),
            9_004 => (Refused, "the Expert Advisor is at its kill level"),
            9_005 => (Refused, "the server's clock does not match server_zone"),
            9_006 => (Wait, "the terminal is away"),
            9_007 => (Refused, "the firm's day has turned on only one of the two clocks"),
            10_004 => (Reprice, "requote"),
            10_006 => (Refused, "rejected"),
            10_007 => (Refused, "cancelled by the trader"),
            10_008 => (Placed, "placed"),
            10_009 => (Done, "done"),
            10_010 => (Done, "partly done"),
            10_011 => (Unknown, "processing error"),
            10_012 => (Unknown, "timed out"),
            10_013 => (Refused, "invalid request"),
            10_014 => (Refused, "invalid volume"),
            10_015 => (Refused, "invalid price"),
            10_016 => (Refused, "invalid stop"),
            10_017 => (Refused, "trading disabled"),
            10_018 => (Wait, "market closed"),
            10_019 => (Refused, "not enough margin"),
            10_020 => (Reprice, "price changed"),
            10_021 => (Reprice, "no quotes"),
            10_022 => (Refused, "expired"),
            10_023 => (Stale, "order changed"),
            10_024 => (Wait, "too many requests"),
            10_025 => (Done, "nothing to change"),
            10_026 => (Wait, "algo trading off at the server"),
            10_027 => (Wait, "algo trading off in the terminal"),
            10_028 => (Unknown, "locked for processing"),
            10_029 => (Wait, "frozen"),
            10_030 => (Refused, "filling mode not offered"),
            10_031 => (Unknown, "no connection"),
            10_032 => (Refused, "live accounts only"),
            10_033 => (Refused, "too many pending orders"),
            10_034 => (Refused, "symbol's volume limit"),
            10_035 => (Refused, "order type not allowed"),
            10_036 => (Stale, "position already closed"),
            10_038 => (Stale, "close larger than the position"),
            10_039 => (Stale, "a close is already under way"),
            10_040 => (Refused, "too many positions"),
            10_041 => (Refused, "activation rejected"),
            10_042 => (Refused, "long only"),
            10_043 => (Refused, "short only"),
            10_044 => (Refused, "close only"),
            10_045 => (Refused, "oldest position must close first"),
            10_046 => (Refused, "hedging prohibited"),
            _ => (Unknown, "unlisted code"),
        }
    }
}

impl fmt::Display for Retcode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.lookup().1, self.0)
    }
}
