//! What a strategy tells the bridge when it has its own stops, and what it hears back.

use crate::{
    ConfigHash, Factor, Lots, Price, Refusal, Side, Strategy, Symbol, Tag, Tick, Ticket, Timestamp,
};

payloads! {
    pub struct Instruction {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub directive: Directive,
        /// When it was decided. For a program, that is the end of its bar.
        pub time: Timestamp,
        /// None where the sender does not say.
        pub config_hash: Option<ConfigHash>,
        /// An outside caller's own trace id.
        pub alias: Option<String>,
    }

    #[derive(Copy)]
    pub enum Directive {
        Buy(EntryPlan),
        Sell(EntryPlan),
        /// At market. The fraction is of what is still to stay open.
        Close { fraction: Factor },
        Move { stop: Option<Price>, target: Option<Price> },
        /// Drops the waiting entry.
        Cancel,
    }

    /// A directive without its figures.
    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::IntoStaticStr)]
    #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
    pub enum Verb {
        Buy,
        Sell,
        Close,
        Move,
        Cancel,
    }

    #[derive(Copy)]
    pub struct EntryPlan {
        pub stop: Price,
        pub target: Option<Price>,
        /// A ceiling. Without one, that is the strategy's risk per trade.
        pub size: Option<Size>,
        /// Without one, it enters at market.
        pub level: Option<Level>,
        pub expires: Option<Timestamp>,
        pub tag: Option<Tag>,
        /// The sender's own reading, for a strategy that has asked for the entropy check.
        pub entropy: Option<f64>,
    }

    #[derive(Copy)]
    pub enum Size {
        RiskPct(Factor),
        Lots(Lots),
    }

    #[derive(Copy)]
    pub enum Level {
        /// At this price or better.
        Limit(Price),
        /// Once price has broken through this.
        Trigger(Price),
    }

    pub struct InstructionRefused {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub action: Verb,
        pub reason: Refusal,
    }

    /// The account is already as the instruction wants it.
    #[derive(Copy)]
    pub struct InstructionIgnored {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub action: Verb,
    }

    /// It reserves no risk, and is checked and sized when its moment comes.
    #[derive(Copy)]
    pub struct EntryWaiting {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub waits_for: WaitsFor,
    }

    #[derive(Copy, Eq, strum::Display)]
    pub enum WaitsFor {
        #[strum(to_string = "its price")]
        Price,
        #[strum(to_string = "the first tradable quote")]
        Market,
        #[strum(to_string = "the position before it to close")]
        Close,
    }

    #[derive(Copy)]
    pub struct EntryDropped {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub reason: DropReason,
    }

    #[derive(Copy, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
    #[strum(serialize_all = "snake_case")]
    pub enum DropReason {
        Cancelled,
        Replaced,
        Expired,
        Halted,
        Suspended,
        StopPassed,
        NotListed,
    }

    /// The bridge's word to the programs, sent when it changes and on request.
    #[derive(Default)]
    pub struct StancesReported {
        pub positions: Vec<HeldPosition>,
        /// With those whose order is on its way.
        pub waiting: Vec<WaitingEntry>,
    }

    #[derive(Copy)]
    pub struct HeldPosition {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub ticket: Ticket,
        pub side: Side,
        pub lots: Lots,
        pub entry: Price,
        pub stop: Price,
        pub target: Option<Price>,
        pub opened_at: Timestamp,
        pub tag: Option<Tag>,
    }

    #[derive(Copy)]
    pub struct WaitingEntry {
        pub strategy: Strategy,
        pub symbol: Symbol,
        pub side: Side,
        pub plan: EntryPlan,
    }
}

impl Directive {
    pub fn plan_mut(&mut self) -> Option<&mut EntryPlan> {
        if let Self::Buy(plan) | Self::Sell(plan) = self { Some(plan) } else { None }
    }

    /// The same, once each share has become `ratio` of them.
    pub fn split(&mut self, ratio: Factor) {
        let divide = |price: &mut Price| *price = price.over(ratio);
        match self {
            Self::Buy(plan) | Self::Sell(plan) => {
                let level = plan.level.as_mut().map(|(Level::Limit(at) | Level::Trigger(at))| at);
                [Some(&mut plan.stop), plan.target.as_mut(), level]
                    .into_iter()
                    .flatten()
                    .for_each(divide);
                if let Some(Size::Lots(lots)) = &mut plan.size {
                    *lots = *lots * ratio;
                }
            }
            Self::Move { stop, target } => [stop, target].into_iter().flatten().for_each(divide),
            Self::Close { .. } | Self::Cancel => {}
        }
    }

    pub fn verb(&self) -> Verb {
        match self {
            Self::Buy(_) => Verb::Buy,
            Self::Sell(_) => Verb::Sell,
            Self::Close { .. } => Verb::Close,
            Self::Move { .. } => Verb::Move,
            Self::Cancel => Verb::Cancel,
        }
    }

    pub fn entry(&self) -> Option<(Side, EntryPlan)> {
        match *self {
            Self::Buy(plan) => Some((Side::Long, plan)),
            Self::Sell(plan) => Some((Side::Short, plan)),
            Self::Close { .. } | Self::Move { .. } | Self::Cancel => None,
        }
    }
}

impl Verb {
    pub fn opens(self) -> bool {
        matches!(self, Self::Buy | Self::Sell)
    }
}

impl Level {
    pub fn price(self) -> Price {
        match self {
            Self::Limit(price) | Self::Trigger(price) => price,
        }
    }

    pub fn is_reached(self, side: Side, quote: &Tick) -> bool {
        let beyond = side.gain(self.price(), side.entry_price(quote));
        match self {
            Self::Limit(_) => beyond <= Price::ZERO,
            Self::Trigger(_) => beyond >= Price::ZERO,
        }
    }

    pub fn limit(self) -> Option<Price> {
        matches!(self, Self::Limit(_)).then_some(self.price())
    }
}
