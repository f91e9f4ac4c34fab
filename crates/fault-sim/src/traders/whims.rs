//! What a trader happens to want: mostly something sensible, and now and then something absurd.

use rickbrain_events::{
    ConfigHash, Directive, EntryPlan, Factor, Instruction, Level, Lots, Position, Price, Side,
    Size, Span, Strategy, Symbol, Timestamp,
};

use crate::account::Account;
use crate::dice::Dice;
use crate::mandates::Mandates;
use crate::market::COIN;

/// What a trader can see.
pub(crate) struct Outlook<'a> {
    pub(crate) now: Timestamp,
    pub(crate) account: &'a Account,
    pub(crate) mandates: &'a Mandates,
    pub(crate) config_hash: ConfigHash,
    /// Some order is on its way.
    pub(crate) is_ordering: bool,
}

/// So many millionths from `price`, in the side's favour. It falls between two ticks.
fn shifted(price: Price, side: Side, millionths: i32) -> Price {
    let millionths = if side == Side::Long { millionths } else { -millionths };
    price * Factor::new(1_000_000 + i64::from(millionths), 6)
}

fn size(dice: &mut Dice) -> Option<Size> {
    let risk = |share| Some(Size::RiskPct(Factor::from_f64(share)));
    let lots = |lots| Some(Size::Lots(Lots::from_f64(lots)));
    let sizes = [
        [None, risk(0.001), risk(0.003), risk(0.003), risk(0.01), risk(0.9)],
        [lots(0.004), lots(0.01), lots(0.375), lots(1.0), lots(1_000.0), lots(1e9)],
    ];
    dice.pick(sizes.as_flattened()).flatten()
}

/// Now and then within a tick's move, or on the wrong side.
fn distance(usual: std::ops::Range<i32>, dice: &mut Dice) -> i32 {
    let range = if dice.chance(0.1) { -300..700 } else { usual };
    dice.within(range)
}

impl Outlook<'_> {
    /// `count` numbers the instructions, for their ids and tags.
    pub(super) fn whim(
        &self,
        strategy: Strategy,
        count: &mut u64,
        dice: &mut Dice,
    ) -> Vec<Instruction> {
        let traded = self.account.markets.iter().map(|market| market.listing);
        let traded: Vec<_> = traded.filter(|listing| listing.is_traded).collect();
        let symbol = dice.pick(&traded).filter(|_| dice.chance(0.7)).unwrap_or(COIN).symbol;
        let held = self.account.ours().find(|open| {
            open.symbol == symbol && self.mandates.sender_of(open.magic) == Some(strategy)
        });
        let close = Directive::Close { fraction: Factor::ONE };
        let part = Directive::Close { fraction: Factor::new(dice.within(1..10), 1) };
        let directives = match (held, dice.within(0..100)) {
            (Some(open), 0..42) => vec![self.moved(open, dice)],
            (Some(_), 42..60) | (None, 0..3) => vec![part],
            (Some(_), 60..70) | (None, 3..10) => vec![close],
            (Some(open), 70..84) => vec![close, self.entry(symbol, open.side.opposite(), dice)],
            (Some(_), 84..88) | (None, 10..24) => vec![Directive::Cancel],
            (None, 24..50) if self.is_ordering => vec![Directive::Cancel],
            _ => {
                // Most follow whoever is in the market, since the other side would be refused.
                let crowd = self.account.ours().find(|open| open.symbol == symbol);
                let own = if dice.chance(0.55) { Side::Short } else { Side::Long };
                let side = crowd.filter(|_| dice.chance(0.75)).map_or(own, |open| open.side);
                vec![self.entry(symbol, side, dice)]
            }
        };
        let instruction = |directive| Instruction {
            time: if dice.chance(0.3) { self.now } else { Timestamp::NEVER },
            config_hash: dice.chance(0.3).then_some(self.config_hash),
            ..numbered(strategy, symbol, directive, count)
        };
        directives.into_iter().map(instruction).collect()
    }

    pub(super) fn plain_buy(&self, strategy: Strategy, count: &mut u64) -> Instruction {
        let stop = shifted(self.account.market(COIN.symbol).quote.bid, Side::Long, -3_000);
        numbered(strategy, COIN.symbol, Directive::Buy(at_market(stop)), count)
    }

    fn entry(&self, symbol: Symbol, side: Side, dice: &mut Dice) -> Directive {
        let (quoted, away) =
            (self.account.market(symbol).entry_price(side), dice.within(-150..900));
        let level = match dice.within(0..10) {
            0..3 => Some(Level::Limit(shifted(quoted, side, -away))),
            3..5 => Some(Level::Trigger(shifted(quoted, side, away))),
            _ => None,
        };
        let price = level.map_or(quoted, Level::price);
        let lifetime = if dice.chance(0.3) { Span::seconds(15) } else { Span::minutes(5) };
        let expires = self.now + Span::from_millis(dice.within(-1_000..lifetime.millis()));
        let plan = EntryPlan {
            target: Some(shifted(price, side, distance(600..3_500, dice)))
                .filter(|_| dice.chance(0.75)),
            size: size(dice),
            level,
            expires: dice.chance(if level.is_some() { 0.7 } else { 0.15 }).then_some(expires),
            ..at_market(shifted(price, side, -distance(1_200..5_000, dice)))
        };
        if side == Side::Long { Directive::Buy(plan) } else { Directive::Sell(plan) }
    }

    /// The stop may well be looser than the one that stands.
    fn moved(&self, open: &Position, dice: &mut Dice) -> Directive {
        let (price, side) = (self.account.market(open.symbol).exit_price(open.side), open.side);
        let stop = Some(shifted(price, side, -distance(500..4_500, dice)));
        let target = Some(shifted(price, side, distance(400..3_000, dice)));
        match dice.within(0..4) {
            0 => Directive::Move { stop: None, target },
            1 => Directive::Move { stop, target },
            _ => Directive::Move { stop, target: None },
        }
    }
}

fn at_market(stop: Price) -> EntryPlan {
    let (target, size, level, expires, tag, entropy) = Default::default();
    EntryPlan { stop, target, size, level, expires, tag, entropy }
}

fn numbered(
    strategy: Strategy,
    symbol: Symbol,
    mut directive: Directive,
    count: &mut u64,
) -> Instruction {
    *count += 1;
    let id = format!("i{count}");
    if let Directive::Buy(plan) | Directive::Sell(plan) = &mut directive {
        plan.tag = id.parse().ok();
    }
    let (time, config_hash) = (Timestamp::NEVER, None);
    Instruction { strategy, symbol, directive, time, config_hash, alias: Some(id) }
}
