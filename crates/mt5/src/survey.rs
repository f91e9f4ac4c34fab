//! `rickbrain init`'s talk with the Expert Advisor: what account this is, and what it can trade.
//! Like the doctor, it states no rules and never beats.

use std::collections::BTreeMap;

use rickbrain_config::{Config, pair_named, usual_name};
use rickbrain_events::{
    Account, BrokerQueried, Currency, Deal, DealKind, Factor, Money, Span, Symbol, Ticket,
    Timestamp, Zone,
};
use rickbrain_node::Now;

use crate::block::block;
use crate::clock::ServerClock;
use crate::reply::{Reader, Reply, Terms};
use crate::wire::Heard;
use crate::{Secret, Status, Wire, command};

/// For each stage, from when the Expert Advisor has dialled, and anew after each symbol's terms.
const PATIENCE: Span = Span::seconds(90);
/// The catalogue's commissions are in dollars, whatever is traded.
const USD: Currency = rickbrain_events::constant!(Currency, "USD");

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Dialling,
    Connecting,
    Naming,
    Describing,
}

pub struct Survey {
    wire: Wire,
    clock: ServerClock,
    wanted: Vec<Symbol>,
    stage: Stage,
    /// By the steady clock.
    deadline: Timestamp,
    status: Option<Status>,
    names: Option<Vec<(Symbol, bool)>>,
    deals: BTreeMap<Ticket, Deal>,
    balance: Option<Money>,
    chosen: Vec<Symbol>,
    /// None until the terminal has answered for it.
    terms: BTreeMap<Symbol, Option<Option<Terms>>>,
}

pub struct Surveyed {
    pub account: Account,
    pub currency: Currency,
    pub is_hedging: bool,
    pub server_zone: Zone,
    pub balance: Money,
    /// What was paid in before the first trade, if the history goes back that far.
    pub funding: Option<Money>,
    /// As the broker spells them.
    pub symbols: Vec<Symbol>,
    /// Whether they were asked for, and are not just all of Market Watch.
    pub are_named: bool,
    terms: Vec<Terms>,
}

impl Survey {
    /// With no symbol `wanted`, it takes those of Market Watch.
    pub fn new(secret: Secret, wanted: Vec<Symbol>) -> Self {
        let (status, names, deals, balance, chosen, terms) = Default::default();
        let (wire, clock) = (Wire::new(secret), ServerClock::new(Zone::NewYorkPlus7));
        let (stage, deadline) = (Stage::Dialling, Timestamp::NEVER);
        Self { wire, clock, wanted, stage, deadline, status, names, deals, balance, chosen, terms }
    }

    /// Where the bytes go in and come out.
    pub fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    /// Call it several times a second, until it gives what it has found, or why it cannot.
    pub fn advance(&mut self, now: Now) -> Option<Result<Surveyed, String>> {
        while let Some(heard) = self.wire.next(now.wall) {
            if let Err(why) = self.hear(heard, now) {
                return Some(Err(why));
            }
        }
        if self.wire.take_beat() {
            self.wire.send(command::IDLE);
        }
        self.proceed(now).transpose()
    }

    fn hear(&mut self, heard: Heard, now: Now) -> Result<(), String> {
        let message = match heard {
            Heard::Opened => {
                (self.stage, self.deadline) = (Stage::Connecting, now.wall + PATIENCE);
                return Ok(());
            }
            Heard::Closed(why) | Heard::Refused(why) => return Err(why),
            Heard::Message(message) => message,
        };
        let reply = Reader { clock: &mut self.clock, now: now.at, keeper: None }.read(&message);
        match reply.map_err(|malformed| malformed.to_string())? {
            Reply::Status(status) => self.status = Some(status),
            Reply::Names(names) => self.names = Some(names),
            Reply::Deals(deals) => self.deals.extend(deals.iter().map(|deal| (deal.ticket, *deal))),
            Reply::Snapshot(snapshot) => self.balance = Some(snapshot.balance),
            Reply::Terms(terms) => {
                self.terms.extend([(terms.specified.symbol, Some(Some(*terms)))]);
                self.deadline = now.wall + PATIENCE;
            }
            Reply::NoSymbol(symbol) => self.terms.extend([(symbol, Some(None))]),
            _ => {}
        }
        Ok(())
    }

    fn proceed(&mut self, now: Now) -> Result<Option<Surveyed>, String> {
        let online = self.status.as_ref().filter(|status| status.online);
        match (self.stage, online, &self.names, self.balance) {
            (Stage::Connecting, Some(_), ..) => {
                let all = BrokerQueried { deals_since: Timestamp::EPOCH, in_doubt: Vec::new() };
                self.wire.send(command::NAMES);
                self.wire.send(&command::query(&all, &self.clock));
                (self.stage, self.deadline) = (Stage::Naming, now.wall + PATIENCE);
            }
            (Stage::Naming, Some(status), Some(names), Some(_)) => {
                self.chosen = choose(&self.wanted, names)?;
                let links_to_usd = |&&(name, _): &&(Symbol, bool)| {
                    pair_named(name).is_some_and(|(base, profit)| {
                        profit.as_str() == status.currency && base == USD
                            || base.as_str() == status.currency && profit == USD
                    })
                };
                let for_rate = names.iter().find(links_to_usd).map(|&(name, _)| name);
                self.terms =
                    self.chosen.iter().copied().chain(for_rate).map(|one| (one, None)).collect();
                self.terms.keys().for_each(|&symbol| self.wire.send(&command::describe(symbol)));
                (self.stage, self.deadline) = (Stage::Describing, now.wall + PATIENCE);
            }
            (Stage::Describing, Some(status), _, Some(balance))
                if self.terms.values().all(Option::is_some) =>
            {
                return self.conclude(status, balance, now.at).map(Some);
            }
            (_, None, ..) if self.deadline <= now.wall => {
                return Err("the terminal is not on line with a funded account; log in".to_owned());
            }
            _ if self.deadline <= now.wall => {
                return Err("the terminal has not answered".to_owned());
            }
            _ => {}
        }
        Ok(None)
    }

    fn conclude(
        &self,
        status: &Status,
        balance: Money,
        now: Timestamp,
    ) -> Result<Surveyed, String> {
        let is_valued = |terms: &&Terms| {
            terms.described.is_some()
                && terms.specified.tick_profit.is_positive()
                && terms.bid.is_positive()
        };
        let terms: Vec<Terms> =
            self.terms.values().flatten().flatten().filter(is_valued).cloned().collect();
        let has_terms = |&symbol: &Symbol| terms.iter().any(|one| one.specified.symbol == symbol);
        let (symbols, blank): (Vec<_>, Vec<_>) = self.chosen.iter().copied().partition(has_terms);
        if let Some(symbol) =
            blank.first().filter(|_| symbols.is_empty() || !self.wanted.is_empty())
        {
            return Err(format!(
                "the terminal has no price for {symbol} yet; try again once it has"
            ));
        }
        let deposits = self.deals.values().take_while(|deal| deal.kind == DealKind::Transfer);
        let currency = status.currency.parse();
        Ok(Surveyed {
            account: status.account.clone(),
            currency: currency.map_err(|_| "the terminal names no currency for the account")?,
            is_hedging: status.hedging,
            server_zone: self.clock.likely_zone(now).ok_or(
                "the server's clock is in no time zone by this machine's; synchronise this machine's clock",
            )?,
            balance,
            funding: Some(deposits.map(Deal::net).sum()).filter(|sum: &Money| sum.is_positive()),
            symbols,
            are_named: !self.wanted.is_empty(),
            terms,
        })
    }
}

/// The broker's name for each symbol that is wanted, as `US100.cash` is for `US100`.
fn choose(wanted: &[Symbol], names: &[(Symbol, bool)]) -> Result<Vec<Symbol>, String> {
    let watched = || names.iter().filter(|(_, is_watched)| *is_watched).map(|&(name, _)| name);
    let spelt = |&symbol: &Symbol| {
        if names.iter().any(|&(name, _)| name == symbol) {
            return Ok(symbol);
        }
        let usual = usual_name(symbol);
        let mut alike: Vec<_> =
            names.iter().filter(|&&(name, _)| usual_name(name) == usual).collect();
        let is_any_watched = alike.iter().any(|(_, is_watched)| *is_watched);
        alike.retain(|(_, is_watched)| *is_watched || !is_any_watched);
        match alike.as_slice() {
            [] => Err(format!("the broker has no symbol {symbol}; spell it as Market Watch does")),
            [(name, _)] => Ok(*name),
            several => {
                let names: Vec<_> = several.iter().map(|(name, _)| name.as_str()).collect();
                Err(format!("{symbol} could be {}; name one", names.join(" or ")))
            }
        }
    };
    let mut chosen: Vec<Symbol> = Vec::new();
    for symbol in wanted.iter().map(spelt).chain(watched().filter(|_| wanted.is_empty()).map(Ok)) {
        let symbol = symbol?;
        chosen.extend((!chosen.contains(&symbol)).then_some(symbol));
    }
    match chosen.len() {
        1..=crate::SYMBOLS_MAX => Ok(chosen),
        count => Err(format!(
            "that is {count} symbols, and a host takes 1 to {}; choose them with --symbol",
            crate::SYMBOLS_MAX
        )),
    }
}

impl Surveyed {
    /// To stand under `symbols`. `config` gives the catalogue's leverage and the account's currency.
    pub fn block(&self, symbol: Symbol, config: &Config) -> Option<String> {
        block(self.terms.iter().find(|terms| terms.specified.symbol == symbol)?, config)
    }

    /// What each other currency is worth in the account's, by the terminal's tick values.
    pub fn rates(&self) -> BTreeMap<Currency, Factor> {
        let rate = |terms: &Terms| {
            let described = terms.described.as_ref()?;
            match described.base_currency.filter(|_| described.is_pair) {
                Some(base) if described.profit_currency == self.currency => {
                    Some((base, Factor::from_raw(terms.bid.raw())))
                }
                _ => Some((
                    described.profit_currency,
                    terms.word().rate_of(described.profit_currency)?,
                )),
            }
        };
        let rates = self.terms.iter().filter_map(rate);
        rates.filter(|&(currency, rate)| currency != self.currency && rate.is_positive()).collect()
    }
}
