//! The one list of every kind of event.

use serde::{Deserialize, Serialize};

use crate::*;

macro_rules! events {
    ($($kind:literal $name:literal v $version:literal $variant:ident($payload:ty),)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(tag = "type", content = "data")]
        // After a tag of one byte, a payload is copied out of line, and the processor stalls.
        #[repr(u64)]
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

            /// Its stored kind, and the version of that kind which this build writes.
            pub fn kind_and_version(&self) -> [u8; 2] {
                match self {
                    $(Self::$variant(_) => [$kind, $version],)*
                }
            }

            pub(crate) fn encode_body(&self, into: &mut Vec<u8>) {
                match self {
                    $(Self::$variant(payload) => binary::append(payload, into),)*
                }
            }

            pub(crate) fn decode_body(kind: u8, version: u8, body: &[u8]) -> Result<Self, DecodeError> {
                match (kind, version) {
                    $(($kind, $version) => binary::decode(body).map(Self::$variant),)*
                    _ => upcast::upcast(kind, version, body),
                }
            }
        }
    };
}

// Kind, name and version. The kind is stored: never reuse one. To change a released payload, raise
// its version and keep the old shape in `upcast.rs`.
events! {
    1 "started" v 2 Started(Started),
    2 "config_loaded" v 2 ConfigLoaded(ConfigLoaded),
    3 "timer" v 1 Timer(Timer),
    4 "imported" v 2 Imported(Imported),
    5 "heartbeat" v 1 Heartbeat(Heartbeat),
    6 "suspended" v 1 Suspended(Suspended),
    7 "commanded" v 1 Commanded(Commanded),
    8 "command_refused" v 1 CommandRefused(CommandRefused),
    9 "alert" v 1 Alert(Alert),
    10 "peer_noted" v 1 PeerNoted(PeerNoted),
    11 "mailed" v 1 Mailed(Mailed),
    12 "clock_set_back" v 1 ClockSetBack(ClockSetBack),
    19 "delivered" v 1 Delivered(Delivered),

    20 "tick" v 1 Tick(Tick),
    21 "path_quote" v 1 PathQuote(Tick),
    22 "bar" v 1 Bar(Bar),
    23 "bar_closed" v 1 BarClosed(BarClosed),
    24 "calendar" v 1 Calendar(Calendar),
    25 "calendar_added" v 1 CalendarAdded(CalendarAdded),
    26 "bars_delivered" v 1 BarsDelivered(BarsDelivered),
    27 "period_ended" v 1 PeriodEnded(PeriodEnded),
    28 "chart_history" v 1 ChartHistory(ChartHistory),
    29 "chart_wanted" v 1 ChartWanted(ChartWanted),

    30 "gate_evaluated" v 1 GateEvaluated(GateEvaluated),
    31 "verdict" v 1 Verdict(Verdict),
    32 "fusion" v 1 Fusion(Fusion),
    33 "signal" v 1 Signal(Signal),
    34 "positions_requested" v 1 PositionsRequested(PositionsRequested),
    35 "positions_reported" v 1 PositionsReported(PositionsReported),
    36 "forecast" v 1 Forecast(Box<Forecast>),

    40 "signal_refused" v 1 SignalRefused(SignalRefused),
    41 "signal_ignored" v 1 SignalIgnored(SignalIgnored),
    42 "risk_approved" v 2 RiskApproved(Box<RiskApproved>),
    43 "outcome_unknown" v 1 OutcomeUnknown(OutcomeUnknown),
    44 "position_opened" v 2 PositionOpened(PositionOpened),
    45 "exit_planned" v 2 ExitPlanned(ExitPlanned),
    46 "position_closed" v 1 PositionClosed(PositionClosed),
    47 "allocated" v 1 Allocated(Box<Allocated>),
    48 "position_grew" v 1 PositionGrew(PositionGrew),

    50 "order_requested" v 2 OrderRequested(OrderRequested),
    51 "order_result" v 1 OrderResult(OrderResult),
    52 "intent_voided" v 1 IntentVoided(IntentVoided),
    53 "deal" v 1 Deal(Deal),
    54 "broker_queried" v 1 BrokerQueried(BrokerQueried),
    55 "broker_snapshot" v 2 BrokerSnapshot(BrokerSnapshot),
    56 "broker_lost" v 1 BrokerLost(BrokerLost),
    57 "symbol_specified" v 1 SymbolSpecified(SymbolSpecified),
    58 "symbol_described" v 1 SymbolDescribed(Box<SymbolDescribed>),

    60 "account_opened" v 1 AccountOpened(AccountOpened),
    61 "day_opened" v 1 DayOpened(DayOpened),
    62 "peak_raised" v 1 PeakRaised(PeakRaised),
    63 "book_corrected" v 1 BookCorrected(BookCorrected),
    64 "halted" v 1 Halted(Halted),
    65 "halt_lifted" v 1 HaltLifted(HaltLifted),
    66 "flat_confirmed" v 1 FlatConfirmed(FlatConfirmed),
    67 "breached" v 1 Breached(Breached),
    68 "standing" v 2 Standing(Standing),
    69 "account_left" v 1 AccountLeft(AccountLeft),
    70 "checkpoint" v 2 Checkpoint(Checkpoint),
    71 "inherited" v 2 Inherited(Inherited),
    72 "anchor_raised" v 1 AnchorRaised(AnchorRaised),

    80 "terminal_said" v 1 TerminalSaid(TerminalSaid),
    81 "terminal_connected" v 1 TerminalConnected(TerminalConnected),
    82 "terminal_lost" v 1 TerminalLost(TerminalLost),
    83 "shadow_waived" v 1 ShadowWaived(ShadowWaived),
    84 "execution_chosen" v 1 ExecutionChosen(ExecutionChosen),
    85 "zone_confirmed" v 1 ZoneConfirmed(ZoneConfirmed),
    86 "watch_added" v 1 WatchAdded(WatchAdded),

    90 "services_chosen" v 1 ServicesChosen(ServicesChosen),
    91 "polled" v 1 Polled(Polled),
    92 "asked" v 1 Asked(Box<Asked>),
    93 "replied" v 1 Replied(Box<Replied>),

    100 "dataset_stored" v 1 DatasetStored(Dataset),
    101 "run_started" v 1 RunStarted(Box<RunStarted>),
    102 "trial_finished" v 2 TrialFinished(Box<TrialFinished>),
    103 "run_finished" v 1 RunFinished(RunFinished),
    104 "run_reproduced" v 1 RunReproduced(RunReproduced),
    105 "run_exported" v 1 RunExported(RunExported),
    106 "staged" v 2 Staged(Box<Staged>),
    107 "promoted" v 1 Promoted(Promoted),

    110 "approval_armed" v 1 ApprovalArmed(Box<ApprovalArmed>),
    111 "approval_claimed" v 1 ApprovalClaimed(ApprovalClaimed),
    112 "approval_closed" v 1 ApprovalClosed(ApprovalClosed),
    113 "lift_approved" v 1 LiftApproved(LiftApproved),

    120 "instruction" v 1 Instruction(Box<Instruction>),
    121 "instruction_refused" v 1 InstructionRefused(InstructionRefused),
    122 "instruction_ignored" v 1 InstructionIgnored(InstructionIgnored),
    123 "entry_waiting" v 1 EntryWaiting(EntryWaiting),
    124 "entry_dropped" v 1 EntryDropped(EntryDropped),
    125 "stances_reported" v 1 StancesReported(StancesReported),

    130 "declared" v 1 Declared(Declared),
    131 "consulted" v 1 Consulted(Consulted),
    132 "answered" v 1 Answered(Answered),
    133 "program_failed" v 1 ProgramFailed(ProgramFailed),
}

impl Event {
    pub const TIMER: Self = Self::Timer(Timer {});

    /// A real tick, or a price on a bar's assumed path.
    #[inline]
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
            | Self::InstructionRefused(InstructionRefused { symbol, .. })
            | Self::InstructionIgnored(InstructionIgnored { symbol, .. })
            | Self::EntryWaiting(EntryWaiting { symbol, .. })
            | Self::EntryDropped(EntryDropped { symbol, .. })
            | Self::ChartHistory(ChartHistory { symbol, .. })
            | Self::OutcomeUnknown(OutcomeUnknown { symbol, .. })
            | Self::PositionOpened(PositionOpened { symbol, .. })
            | Self::PositionGrew(PositionGrew { symbol, .. })
            | Self::WatchAdded(WatchAdded { symbol })
            | Self::ExitPlanned(ExitPlanned { symbol, .. })
            | Self::PositionClosed(PositionClosed { symbol, .. })
            | Self::OrderRequested(OrderRequested { symbol, .. })
            | Self::SymbolSpecified(SymbolSpecified { symbol, .. }) => Some(*symbol),
            Self::RiskApproved(approved) => Some(approved.symbol),
            Self::Instruction(instruction) => Some(instruction.symbol),
            Self::SymbolDescribed(terms) => Some(terms.symbol),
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
            Self::PositionGrew(grew) => Some(grew.opened_by),
            Self::ExitPlanned(plan) => Some(plan.opened_by),
            Self::PositionClosed(closed) => Some(closed.opened_by),
            Self::OrderRequested(order) => order.opened_by,
            _ => None,
        }
    }
}
