//! A strategy that gives instructions to a rig. A test is written for a long, and a short's desk
//! mirrors each of its prices around 10,000, so that one text holds both sides to the same figures.

use std::ops::{Deref, DerefMut};

use rickbrain_config::Config;
use rickbrain_events::*;

use crate::rig::{COIN, Rig, START, config, v};
use crate::trader::OUTSIDER;

pub(crate) const SIDES: [Side; 2] = [Side::Long, Side::Short];
pub(crate) const RIVAL: Strategy = Strategy::literal("rival");
pub(crate) const NOON: &str = "2025-01-14T12:00:00Z";

/// As `config`, with shorts allowed.
pub(crate) fn two_sided(preset: &str, changes: &str) -> Config {
    config(preset, &format!("allow_short: true\n{changes}"))
}

/// With this as its `strategies.yaml`.
pub(crate) fn listing(config: &Config, listing: &str) -> Config {
    let strategies = Some(StrategiesText { listing: listing.to_owned(), files: Vec::new() });
    Config::parse(&ConfigText { strategies, ..config.text().clone() }).unwrap()
}

pub(crate) struct Desk {
    rig: Rig,
    pub(crate) side: Side,
    pub(crate) symbol: Symbol,
}

impl Deref for Desk {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl DerefMut for Desk {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}

impl Desk {
    /// FTMO Swing on 100,000 with `changes`. COIN is at 10,000, and has had no bars.
    pub(crate) fn both(changes: &str) -> impl Iterator<Item = Self> + use<> {
        Self::both_of(two_sided("ftmo-swing", changes), COIN, START)
    }

    pub(crate) fn both_listed(text: &str) -> impl Iterator<Item = Self> + use<> {
        Self::both_of(listing(&two_sided("ftmo-swing", ""), text), COIN, START)
    }

    pub(crate) fn both_of(
        config: Config,
        symbol: Symbol,
        start: &'static str,
    ) -> impl Iterator<Item = Self> {
        SIDES.into_iter().map(move |side| {
            let mut desk = Self::around(Rig::new(config.clone(), start), side, symbol);
            desk.start();
            desk.go("10000");
            desk
        })
    }

    pub(crate) fn around(rig: Rig, side: Side, symbol: Symbol) -> Self {
        // A failed test shows what it printed.
        println!("{side}");
        Self { rig, side, symbol }
    }

    pub(crate) fn at(&self, price: &str) -> Price {
        if self.side == Side::Long { v(price) } else { v::<Price>("20000") - v(price) }
    }

    pub(crate) fn go(&mut self, price: &str) {
        self.quote(price, price);
    }

    /// The prices at which its position would close, and open.
    pub(crate) fn quote(&mut self, exit: &str, entry: &str) {
        let (symbol, exit, entry) = (self.symbol, self.at(exit), self.at(entry));
        self.tick(symbol, exit.min(entry), exit.max(entry));
    }

    /// From `action key=value ...`. `enter` opens the desk's side, and `reverse` the other.
    pub(crate) fn instruction(&self, text: &str) -> Instruction {
        let field =
            |key: &str| text.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
        let price = |key| field(key).map(|price| self.at(price));
        let action = match (text.split(' ').next().unwrap(), self.side) {
            ("enter", Side::Long) | ("reverse", Side::Short) => Verb::Buy,
            ("enter" | "reverse", _) => Verb::Sell,
            (verb, _) => v(verb),
        };
        let stated = Stated {
            symbol: self.symbol,
            action,
            stop: price("stop"),
            target: price("target"),
            risk_pct: field("risk_pct").map(v),
            lots: field("lots").map(v),
            limit: price("limit"),
            trigger: price("trigger"),
            expires: field("expires").map(v),
            tag: field("tag").map(v),
            entropy: field("entropy").map(v),
            fraction: field("fraction").map(v),
        };
        Instruction {
            strategy: OUTSIDER,
            symbol: self.symbol,
            directive: stated.directive().unwrap(),
            time: self.now,
            config_hash: None,
            alias: None,
        }
    }

    /// Returns the bridge's first answer: a word for what it did, or the code of its refusal.
    pub(crate) fn give(&mut self, told: Instruction) -> &'static str {
        let from = self.log.len();
        self.tell(Event::Instruction(Box::new(told)));
        let answer = self.log[from..].iter().find_map(|record| match &record.event {
            Event::RiskApproved(_) => Some("approved"),
            Event::EntryWaiting(_) => Some("waiting"),
            Event::ExitPlanned(_) => Some("planned"),
            Event::InstructionIgnored(_) => Some("ignored"),
            Event::EntryDropped(one) if one.reason == DropReason::Cancelled => Some("cancelled"),
            Event::InstructionRefused(refused) => Some(refused.reason.code()),
            _ => None,
        });
        answer.unwrap()
    }

    pub(crate) fn say(&mut self, text: &str) -> &'static str {
        self.say_as(OUTSIDER, text)
    }

    pub(crate) fn say_as(&mut self, strategy: Strategy, text: &str) -> &'static str {
        self.give(Instruction { strategy, ..self.instruction(text) })
    }

    /// Two lots, which risk 1,000.
    #[track_caller]
    pub(crate) fn enter(&mut self) {
        assert_eq!(self.say("enter stop=9500 target=11000"), "approved");
    }

    pub(crate) fn refusals(&self) -> Vec<Refusal> {
        recorded!(self, InstructionRefused).into_iter().map(|refused| refused.reason).collect()
    }

    pub(crate) fn codes(&self) -> Vec<&'static str> {
        self.refusals().iter().map(Refusal::code).collect()
    }

    pub(crate) fn drops(&self) -> Vec<DropReason> {
        recorded!(self, EntryDropped).into_iter().map(|dropped| dropped.reason).collect()
    }

    pub(crate) fn size(&self) -> (Lots, SizeLimit) {
        (self.approval().volume, self.approval().limited_by)
    }

    /// The broker holds this and nothing else.
    #[track_caller]
    pub(crate) fn assert_position(&self, volume: &str, stop: &str, target: Option<&str>) {
        let positions = self.account().positions;
        let shown = positions.iter().map(|open| (open.side, open.volume, open.stop, open.target));
        let target = target.map(|target| self.at(target));
        assert_eq!(
            shown.collect::<Vec<_>>(),
            [(self.side, v(volume), Some(self.at(stop)), target)]
        );
    }

    #[track_caller]
    pub(crate) fn assert_ended(&self, reason: ExitReason, balance: &str) {
        self.assert_closed_by(reason);
        assert_eq!(self.account().balance, v(balance));
    }

    /// No entry is left that any price could send.
    #[track_caller]
    pub(crate) fn assert_idle(&self) {
        assert_eq!(
            (self.held(), self.bridge().is_flat(), self.bridge().heeds_any()),
            (vec![], true, false)
        );
    }
}
