//! What an untidy account is like, counted so that a clean run can be seen to have met it.

use serde::Serialize;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Circumstance {
    TwoSymbolsHeld,
    TradeInAnotherCurrency,
    HeldIntoABreak,
    SwapCharged,
    RolledByReopening,
    HeldOverMidnight,
    MidnightMissed,
    NewsReleased,
    RunWithoutCalendar,
    RunWithLaggingDeals,
    OutsideSignal,
    ReusedId,
    OutsideExit,
    ManualLong,
    ManualShort,
    ManualOnUnwatchedSymbol,
    Credit,
    Deposit,
    Payout,
    InitialBalanceEdited,
    LossLimitEdited,
    SymbolUnlisted,
    SpecRemoved,
    ClockOffByHours,
    StartOnAWrongClock,
    KillLevelCrossed,
}
