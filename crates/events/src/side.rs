//! Long and short. Whatever is written with these helpers treats the two as mirror images.

use crate::{Price, Tick};

payloads! {
    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Side {
        Long,
        Short,
    }
}

impl Side {
    pub fn opposite(self) -> Self {
        match self {
            Self::Long => Self::Short,
            Self::Short => Self::Long,
        }
    }

    /// A price or a move as a long would see it: higher is better, and a higher stop is tighter.
    #[inline]
    pub fn signed(self, price: Price) -> Price {
        match self {
            Self::Long => price,
            Self::Short => -price,
        }
    }

    /// How far price has moved in a position's favour.
    #[inline]
    pub fn gain(self, opened: Price, now: Price) -> Price {
        self.signed(now - opened)
    }

    /// Whether `price` lies further in a position's favour than `than`.
    #[inline]
    pub fn is_beyond(self, price: Price, than: Price) -> bool {
        self.gain(than, price).is_positive()
    }

    /// Whether a position that has the stop `standing`, or none, is as safe as behind `stop`.
    #[inline]
    pub fn is_covered(self, standing: Option<Price>, stop: Price) -> bool {
        standing.is_some_and(|standing| !self.is_beyond(stop, standing))
    }

    pub fn tighter(self, stop: Price, other: Price) -> Price {
        if self.is_beyond(other, stop) { other } else { stop }
    }

    pub fn looser(self, stop: Price, other: Price) -> Price {
        self.opposite().tighter(stop, other)
    }

    /// Down to a tick for a long, and up for a short.
    pub fn round_back(self, price: Price, tick: Price) -> Price {
        self.signed(self.signed(price).floor_to(tick))
    }

    /// To the nearest tick.
    pub fn round(self, price: Price, tick: Price) -> Price {
        self.round_back(price + self.signed(Price::from_raw(tick.raw() / 2)), tick)
    }

    /// The price at which a position of this side opens.
    #[inline]
    pub fn entry_price(self, quote: &Tick) -> Price {
        self.opposite().exit_price(quote)
    }

    /// The price at which it closes.
    #[inline]
    pub fn exit_price(self, quote: &Tick) -> Price {
        match self {
            Self::Long => quote.bid,
            Self::Short => quote.ask,
        }
    }
}
