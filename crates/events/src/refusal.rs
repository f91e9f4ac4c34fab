//! Every reason for which the bridge turns a signal or an instruction down, with its figures.

use std::fmt;

use crate::{
    ConfigHash, Currency, Doubt, HaltKind, Lots, Money, Price, Quality, Retcode, SizeLimit, Span,
    Symbol, Ticket, Timestamp,
};

payloads! {
    #[derive(strum::IntoStaticStr)]
    #[strum(serialize_all = "snake_case")]
    pub enum Refusal {
        ConfigMismatch { ours: ConfigHash, theirs: ConfigHash },
        RateLimit { per_minute: u32 },
        Halted(HaltKind),
        Suspended,
        StaleSignal { age: Span, limit: Span },
        NotReconciled,
        TradingDisabled,
        UnknownSymbol,
        NoQuote,
        WarmingUp,
        DataQuality(Quality),
        LowEntropy { value: f64, limit: f64 },
        OutsideHours,
        MarketClosed,
        BreakAhead { starts: Timestamp },
        NewsBlackout { title: String, time: Timestamp },
        CalendarMissing,
        Spread { spread: Price, limit: Price },
        LossCooldown { until: Timestamp },
        /// No correlation is given where config groups the two.
        Correlated { with: Symbol, correlation: Option<f64>, confidence: f64, theirs: Option<f64> },
        RequestBudget { used: u32, limit: u32 },
        BestDayCap { profit: Money, limit: Money },
        NoExchangeRate(Currency),
        NoTickValue,
        NoRoomForStop,
        UnboundedRisk(Ticket),
        BelowMinimumLot { limited_by: SizeLimit, volume: Lots, minimum: Lots },
        Broker(Retcode),
        NeverExecuted,
        FutureSignal { ahead: Span },
        InDoubt(Doubt),
        NotWatched,
        TargetInReach,
        Liquidating,
        NotOpenable,
        NotListed,
        SymbolNotListed,
        StrategyHalted,
        ShortsNotAllowed,
        PositionOpen,
        OppositeOpen,
        NoPosition,
        StopOnWrongSide { stop: Price, price: Price },
        TargetOnWrongSide { target: Price, price: Price },
        TooNear { level: Price, least: Price },
        StopWouldLoosen { stop: Price, standing: Price },
        Expired { at: Timestamp },
        NoVolatility,
    }
}

impl Refusal {
    /// A stable name, without the figures.
    pub fn code(&self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConfigMismatch { ours, theirs } => {
                write!(out, "the sender's config is {theirs} and the muscle's is {ours}")
            }
            Self::RateLimit { per_minute } => {
                write!(out, "over {} a minute", crate::counted(per_minute, "signal"))
            }
            Self::Halted(kind) => write!(out, "halted by {kind}"),
            Self::Suspended => write!(out, "suspended until the strategy's heartbeat returns"),
            Self::StaleSignal { age, limit } => {
                write!(out, "the signal is {age} old; the limit is {limit}")
            }
            Self::FutureSignal { ahead } => {
                write!(out, "the signal is dated {ahead} ahead; check the sender's clock and zone")
            }
            Self::NotReconciled => write!(out, "the account is not reconciled with the broker"),
            Self::Liquidating => write!(out, "the kill switch has yet to close everything"),
            Self::TradingDisabled => write!(out, "algo trading is switched off"),
            Self::UnknownSymbol => write!(out, "the symbol has no spec in compliance.yaml"),
            Self::NoQuote => write!(out, "there is no recent quote"),
            Self::WarmingUp => write!(out, "too little history for the H1 and H4 ATR"),
            Self::DataQuality(quality) => write!(out, "the last bar's quality is {quality}"),
            Self::LowEntropy { value, limit } => {
                write!(out, "entropy {value:.3} is not above {limit}")
            }
            Self::OutsideHours => write!(out, "outside the allowed trading hours"),
            Self::MarketClosed => write!(out, "the market is closed"),
            Self::BreakAhead { starts } => write!(out, "too near the break that starts {starts}"),
            Self::NewsBlackout { title, time } => write!(out, "news blackout: {title} at {time}"),
            Self::CalendarMissing => {
                write!(out, "no news calendar covers this time, so the blackout cannot be kept")
            }
            Self::Spread { spread, limit } => write!(out, "the spread {spread} is over {limit}"),
            Self::LossCooldown { until } => write!(out, "cooling down until {until}"),
            Self::Correlated { with, correlation, confidence, theirs } => {
                match correlation {
                    Some(value) => write!(out, "correlated {value:.2} with {with}")?,
                    None => write!(out, "grouped with {with}")?,
                }
                write!(out, ", which has the position")?;
                theirs.map_or(Ok(()), |theirs| {
                    write!(out, " (confidence {theirs:.3} against {confidence:.3})")
                })
            }
            Self::RequestBudget { used, limit } => {
                write!(out, "{used} of today's {limit} requests are used; the rest is for exits")
            }
            Self::BestDayCap { profit, limit } => {
                write!(out, "today's profit {profit:.2} has reached the best-day cap {limit:.2}")
            }
            Self::NoExchangeRate(currency) => write!(
                out,
                "no rate from {currency} to the account's currency: feed that pair, or set \
                 exchange_rates.{currency}"
            ),
            Self::NoTickValue => write!(out, "the broker gives no value for a tick"),
            Self::NoRoomForStop => write!(out, "the stop would not lie between zero and the bid"),
            Self::UnboundedRisk(ticket) => {
                write!(out, "position {ticket} has no stop, or no spec to value it by")
            }
            Self::BelowMinimumLot { limited_by, volume, minimum } => {
                write!(out, "{limited_by} allows {volume:.4} lots; the minimum is {minimum}")
            }
            Self::Broker(retcode) => write!(out, "the broker answered: {retcode}"),
            Self::InDoubt(doubt) => doubt.fmt(out),
            Self::NotWatched => write!(out, "the symbol is not among host.toml's symbols"),
            Self::TargetInReach => write!(out, "the profit target is met once nothing is open"),
            Self::NotOpenable => {
                write!(out, "the broker takes no market order to open it on that side with a stop")
            }
            Self::NotListed => write!(out, "strategies.yaml does not list this strategy"),
            Self::SymbolNotListed => {
                write!(out, "the symbol is not among this strategy's in strategies.yaml")
            }
            Self::StrategyHalted => write!(out, "the operator has halted this strategy"),
            Self::ShortsNotAllowed => {
                write!(out, "a sell needs `allow_short: true` in compliance.yaml")
            }
            Self::PositionOpen => write!(out, "the strategy has a position in the symbol already"),
            Self::OppositeOpen => write!(out, "the account holds the symbol on the other side"),
            Self::NoPosition => write!(out, "the strategy has no position in the symbol"),
            Self::StopOnWrongSide { stop, price } => {
                write!(out, "the stop {stop} is on the wrong side of the price {price}")
            }
            Self::TargetOnWrongSide { target, price } => {
                write!(out, "the target {target} is on the wrong side of the price {price}")
            }
            Self::TooNear { level, least } => {
                write!(out, "{level} is nearer to the price than the broker's least, {least}")
            }
            Self::StopWouldLoosen { stop, standing } => {
                write!(out, "a stop only tightens, and {stop} is looser than {standing}")
            }
            Self::Expired { at } => write!(out, "the entry expired at {at}"),
            Self::NoVolatility => {
                write!(out, "too few recent prices to measure the volatility that sets the size")
            }
            Self::NeverExecuted => write!(out, "the order never reached the market"),
        }
    }
}
