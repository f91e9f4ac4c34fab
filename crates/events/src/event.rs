//! The one list of every kind of event.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

macro_rules! events {
    ($($kind:literal $name:literal $variant:ident($payload:ty),)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "type", content = "data")]
        pub enum Event {
            $(#[serde(rename = $name)] $variant($payload),)*
        }

        impl Event {
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)*
                }
            }

            pub(crate) fn kind(&self) -> u8 {
                match self {
                    $(Self::$variant(_) => $kind,)*
                }
            }

            pub(crate) fn encode_body(&self, into: &mut Vec<u8>) {
                match self {
                    $(Self::$variant(payload) => binary::append(payload, into),)*
                }
            }

            /// Every kind is at version 1. A later version adds an arm that upcasts the old one.
            pub(crate) fn decode_body(kind: u8, version: u8, body: &[u8]) -> Result<Self, DecodeError> {
                match (kind, version) {
                    $(($kind, 1) => binary::decode(body).map(Self::$variant),)*
                    _ => Err(DecodeError::UnknownKind { kind, version }),
                }
            }
        }
    };
}

// The numbers are stored: never reuse one.
events! {
    1 "started" Started(Started),
    2 "config_loaded" ConfigLoaded(ConfigLoaded),
    3 "timer" Timer(Timer),
    4 "imported" Imported(Imported),
    5 "heartbeat" Heartbeat(Heartbeat),
    6 "suspended" Suspended(Suspended),
    7 "commanded" Commanded(Commanded),
    8 "command_refused" CommandRefused(CommandRefused),
    9 "alert" Alert(Alert),
    10 "peer_noted" PeerNoted(PeerNoted),
    11 "mailed" Mailed(Mailed),

    20 "tick" Tick(Tick),
    21 "path_quote" PathQuote(Tick),
    22 "bar" Bar(Bar),
    23 "bar_closed" BarClosed(BarClosed),
    24 "calendar" Calendar(Calendar),

    30 "gate_evaluated" GateEvaluated(GateEvaluated),
    31 "verdict" Verdict(Verdict),
    32 "fusion" Fusion(Fusion),
    33 "signal" Signal(Signal),
    34 "positions_requested" PositionsRequested(PositionsRequested),
    35 "positions_reported" PositionsReported(PositionsReported),
    36 "forecast" Forecast(Box<Forecast>),

    40 "signal_refused" SignalRefused(SignalRefused),
    41 "signal_ignored" SignalIgnored(SignalIgnored),
    42 "risk_approved" RiskApproved(RiskApproved),
    43 "outcome_unknown" OutcomeUnknown(OutcomeUnknown),
    44 "position_opened" PositionOpened(PositionOpened),
    45 "exit_planned" ExitPlanned(ExitPlanned),
    46 "position_closed" PositionClosed(PositionClosed),
    47 "allocated" Allocated(Box<Allocated>),

    50 "order_requested" OrderRequested(OrderRequested),
    51 "order_result" OrderResult(OrderResult),
    52 "intent_voided" IntentVoided(IntentVoided),
    53 "deal" Deal(Deal),
    54 "broker_queried" BrokerQueried(BrokerQueried),
    55 "broker_snapshot" BrokerSnapshot(BrokerSnapshot),
    56 "broker_lost" BrokerLost(BrokerLost),
    57 "symbol_specified" SymbolSpecified(SymbolSpecified),

    60 "account_opened" AccountOpened(AccountOpened),
    61 "day_opened" DayOpened(DayOpened),
    62 "peak_raised" PeakRaised(PeakRaised),
    63 "book_corrected" BookCorrected(BookCorrected),
    64 "halted" Halted(Halted),
    65 "halt_lifted" HaltLifted(HaltLifted),
    66 "flat_confirmed" FlatConfirmed(FlatConfirmed),
    67 "breached" Breached(Breached),
    68 "standing" Standing(Standing),
    69 "account_left" AccountLeft(AccountLeft),
    70 "checkpoint" Checkpoint(Checkpoint),
    71 "inherited" Inherited(Inherited),

    80 "terminal_said" TerminalSaid(TerminalSaid),
    81 "terminal_connected" TerminalConnected(TerminalConnected),
    82 "terminal_lost" TerminalLost(TerminalLost),
    83 "shadow_waived" ShadowWaived(ShadowWaived),
    84 "execution_chosen" ExecutionChosen(ExecutionChosen),

    90 "services_chosen" ServicesChosen(ServicesChosen),
    91 "polled" Polled(Polled),
    92 "asked" Asked(Box<Asked>),
    93 "replied" Replied(Box<Replied>),

    100 "dataset_stored" DatasetStored(Dataset),
    101 "run_started" RunStarted(Box<RunStarted>),
    102 "trial_finished" TrialFinished(Box<TrialFinished>),
    103 "run_finished" RunFinished(RunFinished),
    104 "run_reproduced" RunReproduced(RunReproduced),
    105 "run_exported" RunExported(RunExported),
    106 "staged" Staged(Box<Staged>),
    107 "promoted" Promoted(Promoted),

    110 "approval_armed" ApprovalArmed(Box<ApprovalArmed>),
    111 "approval_claimed" ApprovalClaimed(ApprovalClaimed),
    112 "approval_closed" ApprovalClosed(ApprovalClosed),
    113 "lift_approved" LiftApproved(LiftApproved),
}

impl Event {
    pub const TIMER: Self = Self::Timer(Timer {});

    /// A real tick, or a price on a bar's assumed path.
    pub fn quote(&self) -> Option<&Tick> {
        match self {
            Self::Tick(tick) | Self::PathQuote(tick) => Some(tick),
            _ => None,
        }
    }

    pub fn symbol(&self) -> Option<Symbol> {
        match self {
            Self::Tick(Tick { symbol, .. })
            | Self::PathQuote(Tick { symbol, .. })
            | Self::Bar(Bar { symbol, .. })
            | Self::BarClosed(BarClosed { bar: Bar { symbol, .. }, .. })
            | Self::Imported(Imported { symbol, .. })
            | Self::GateEvaluated(GateEvaluated { symbol, .. })
            | Self::Verdict(Verdict { symbol, .. })
            | Self::Fusion(Fusion { symbol, .. })
            | Self::Signal(Signal { symbol, .. })
            | Self::SignalRefused(SignalRefused { symbol, .. })
            | Self::SignalIgnored(SignalIgnored { symbol, .. })
            | Self::RiskApproved(RiskApproved { symbol, .. })
            | Self::OutcomeUnknown(OutcomeUnknown { symbol, .. })
            | Self::PositionOpened(PositionOpened { symbol, .. })
            | Self::ExitPlanned(ExitPlanned { symbol, .. })
            | Self::PositionClosed(PositionClosed { symbol, .. })
            | Self::OrderRequested(OrderRequested { symbol, .. })
            | Self::SymbolSpecified(SymbolSpecified { symbol, .. }) => Some(*symbol),
            Self::Forecast(forecast) => Some(forecast.symbol),
            Self::Allocated(allocated) => Some(allocated.symbol),
            Self::Asked(asked) => Some(asked.symbol),
            Self::Replied(replied) => Some(replied.symbol),
            Self::Deal(deal) => deal.fill().map(|fill| fill.symbol),
            _ => None,
        }
    }

    /// For a later action on a position, the trace that opened it.
    pub fn opened_by(&self) -> Option<TraceId> {
        match self {
            Self::ExitPlanned(plan) => Some(plan.opened_by),
            Self::PositionClosed(closed) => Some(closed.opened_by),
            Self::OrderRequested(order) => order.opened_by,
            _ => None,
        }
    }
}
