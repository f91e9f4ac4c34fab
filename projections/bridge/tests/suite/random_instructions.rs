//! Two strategies that say whatever comes into their heads, most of it well formed.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rickbrain_events::*;

use crate::rig::{Rig, v};

pub(crate) const STRATEGIES: [Strategy; 2] =
    [Strategy::literal("first"), Strategy::literal("second")];

pub(crate) struct Whim<'a> {
    pub(crate) rig: &'a Rig,
    pub(crate) random: &'a mut ChaCha8Rng,
    pub(crate) strategy: Strategy,
    pub(crate) symbol: Symbol,
    pub(crate) atr: f64,
}

impl Whim<'_> {
    /// What it says at one time, in order.
    pub(crate) fn instructions(mut self) -> Vec<Instruction> {
        let Self { rig, strategy, symbol, .. } = self;
        let mut trades = rig.bridge().open_trades().map(|trade| trade.opened);
        let own = trades.find(|one| (one.strategy, one.symbol) == (strategy, symbol));
        let any_side = if self.random.random() { Side::Long } else { Side::Short };
        let close = Directive::Close { fraction: Factor::ONE };
        let directives = match (own.map(|one| one.side), self.random.random_range(0..20)) {
            (_, 0) => vec![close],
            (_, 1) => vec![Directive::Cancel],
            (None, _) | (_, 2..4) => vec![self.entry(any_side)],
            (Some(side), 4..6) => vec![close, self.entry(side.opposite())],
            (Some(_), 6..9) => vec![Directive::Close { fraction: v("0.4") }],
            (Some(side), _) => {
                let stop = self.random.random_bool(0.7).then(|| self.away(side, -3.0..0.2));
                let target = (stop.is_none() || self.random.random_bool(0.3))
                    .then(|| self.away(side, -0.2..3.0));
                vec![Directive::Move { stop, target }]
            }
        };
        let (time, config_hash) = (rig.now, None);
        let instruction =
            |directive| Instruction { strategy, symbol, directive, time, config_hash, alias: None };
        directives.into_iter().map(instruction).collect()
    }

    /// So many ATRs from the bid, in favour of `side`.
    fn away(&mut self, side: Side, atrs: std::ops::Range<f64>) -> Price {
        let bid = self.rig.bridge().last_quote(self.symbol).unwrap().bid;
        bid + self.distance(side, atrs)
    }

    fn distance(&mut self, side: Side, atrs: std::ops::Range<f64>) -> Price {
        side.signed(Price::from_f64(self.atr * self.random.random_range(atrs)).floor_to(v("0.01")))
    }

    fn entry(&mut self, side: Side) -> Directive {
        let level = match self.random.random_range(0..3) {
            0 => Some(Level::Limit(self.away(side, -1.5..0.1))),
            1 => Some(Level::Trigger(self.away(side, -0.1..1.5))),
            _ => None,
        };
        let from = level.map_or_else(|| self.away(side, 0.0..0.01), Level::price);
        let stop = from + self.distance(side, -3.0..-0.5);
        let target = self.random.random_bool(0.7).then(|| from + self.distance(side, -0.1..3.0));
        let size = match self.random.random_range(0..4) {
            0 => Some(Size::Lots(v(["0.05", "0.5", "1000"][self.random.random_range(0..3)]))),
            1 => Some(Size::RiskPct(v(["0.002", "0.02"][self.random.random_range(0..2)]))),
            _ => None,
        };
        let expires = (level.is_some() && self.random.random())
            .then(|| self.rig.now + Span::seconds(self.random.random_range(1..20_000)));
        let plan = EntryPlan { stop, target, size, level, expires, tag: None, entropy: None };
        if side == Side::Long { Directive::Buy(plan) } else { Directive::Sell(plan) }
    }
}
