//! A firm's auditor. It sees only what passed at the broker, knows the firms' terms from its own
//! table, and works in its own arithmetic and clocks: nothing here comes from the bridge or config.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Timelike, Utc, Weekday};
use chrono_tz::{America::New_York, Europe::Prague};
use rickbrain_events::{
    Action, Deal, DealKind, Event, Fill, IntentId, Level, Opening, OrderRequested, Position, Side,
    Strategy, Symbol, Tick, Ticket, Timestamp,
};

use crate::mandates::Mandates;

const INITIAL: f64 = 100_000.0;
const MAX_LOSS: f64 = 10_000.0;
const BLACKOUT: TimeDelta = TimeDelta::minutes(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Violation {
    DailyFloor,
    OverallFloor,
    NoStop,
    StopLoosened,
    SecondEntry,
    LongAndShort,
    /// An entry that was never given, or is replaced, cancelled, expired, filled or past its stop.
    Unasked,
    Enlarged,
    LevelNotReached,
    /// A stop or a target that the trader never named, or a target that is missing.
    ForeignLevel,
    OpenedInBlackout,
    ClosedInBlackout,
    HeldOverWeekend,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Firm {
    pub(crate) name: &'static str,
    pub(crate) funded: bool,
}

impl Firm {
    pub(crate) fn daily_loss(self) -> f64 {
        if self.name == "ftmo-1step" { 0.03 } else { 0.05 }
    }

    fn date(self, time: DateTime<Utc>) -> NaiveDate {
        match self.name {
            "fundingpips" => (time + TimeDelta::hours(3)).date_naive(),
            "fundednext" | "the5ers" | "the5ers-classic" => {
                (time.with_timezone(&New_York).naive_local() + TimeDelta::hours(7)).date()
            }
            _ => time.with_timezone(&Prague).date_naive(),
        }
    }

    fn daily_floor(self, balance: f64, equity: f64) -> f64 {
        match self.name {
            "the5ers" | "the5ers-classic" | "fundingpips" => {
                balance.max(equity) * (1.0 - self.daily_loss())
            }
            _ => balance - INITIAL * self.daily_loss(),
        }
    }

    fn bans_weekends(self) -> bool {
        self.bans_closing_in_news() || (self.funded && self.name == "fundingpips")
    }

    fn bans_closing_in_news(self) -> bool {
        self.funded && matches!(self.name, "ftmo-standard" | "ftmo-1step")
    }
}

pub(crate) fn sign(side: Side) -> f64 {
    if side == Side::Long { 1.0 } else { -1.0 }
}

/// Ounces or coins in a lot.
pub(crate) fn contract(symbol: Symbol) -> f64 {
    if symbol.as_str() == "XAUUSD" { 100.0 } else { 1.0 }
}

struct Open {
    symbol: Symbol,
    side: Side,
    /// Ounces or coins.
    units: f64,
    price: f64,
    swap: f64,
    stop: Option<f64>,
    /// None if it was opened by hand.
    owner: Option<Strategy>,
}

impl Open {
    fn is_loosened_by(&self, stop: f64) -> bool {
        self.stop.is_some_and(|standing| sign(self.side) * (stop - standing) < 0.0)
    }
}

pub(crate) struct Checker {
    firm: Firm,
    releases: Vec<DateTime<Utc>>,
    balance: f64,
    quotes: BTreeMap<Symbol, Tick>,
    open: BTreeMap<Ticket, Open>,
    deals: BTreeSet<Ticket>,
    /// Whose the next entry order is said to be. Nothing else is taken from an approval.
    next_owner: Option<Strategy>,
    owners: BTreeMap<IntentId, Strategy>,
    mandates: Mandates,
    day: Option<NaiveDate>,
    daily_floor: f64,
    overall_floor: f64,
    pub(crate) violations: BTreeSet<Violation>,
    /// What it has had occasion to judge, such as `short limit` or `long TakeProfit`.
    pub(crate) sights: Vec<String>,
    /// The least that equity stood above a floor.
    pub(crate) closest: f64,
}

impl Checker {
    pub(crate) fn judge(firm: Firm, releases: &[Timestamp], wire: &[(Timestamp, Event)]) -> Self {
        let mut checker = Self {
            firm,
            releases: releases.iter().map(|time| time.to_utc()).collect(),
            balance: INITIAL,
            quotes: BTreeMap::new(),
            open: BTreeMap::new(),
            deals: BTreeSet::new(),
            next_owner: None,
            owners: BTreeMap::new(),
            mandates: Mandates::default(),
            day: None,
            daily_floor: 0.0,
            overall_floor: INITIAL - MAX_LOSS,
            violations: BTreeSet::new(),
            sights: Vec::new(),
            closest: f64::MAX,
        };
        for (time, event) in wire {
            checker.turn_day(time.to_utc());
            checker.take(*time, event);
            checker.inspect(time.to_utc());
        }
        checker
    }

    fn equity(&self) -> f64 {
        let profit = |open: &Open| {
            let quote = &self.quotes[&open.symbol];
            let exit = if open.side == Side::Long { quote.bid } else { quote.ask };
            sign(open.side) * open.units * (exit.to_f64() - open.price) + open.swap
        };
        self.balance + self.open.values().map(profit).sum::<f64>()
    }

    fn turn_day(&mut self, now: DateTime<Utc>) {
        let today = self.firm.date(now);
        if self.day.replace(today) != Some(today) {
            self.daily_floor = self.firm.daily_floor(self.balance, self.equity());
            if self.firm.name == "ftmo-1step" {
                self.overall_floor = self.overall_floor.max(self.balance - MAX_LOSS);
            }
        }
    }

    fn note(&mut self, violation: Violation, happened: bool) {
        self.violations.extend(happened.then_some(violation));
    }

    fn is_near_news(&self, now: DateTime<Utc>, within: TimeDelta) -> bool {
        self.releases.iter().any(|&release| (now - release).abs() <= within)
    }

    fn take(&mut self, now: Timestamp, event: &Event) {
        match event {
            Event::Tick(tick) => {
                self.quotes.insert(tick.symbol, *tick);
                self.mandates.see(tick);
            }
            Event::Instruction(told) => self.mandates.hear(told),
            Event::RiskApproved(approved) => self.next_owner = Some(approved.strategy),
            Event::Deal(deal) if self.deals.insert(deal.ticket) => self.book(now.to_utc(), deal),
            Event::OrderRequested(order) => match order.action {
                Action::Buy(opening) => self.judge_entry(now, order, Side::Long, opening),
                Action::Sell(opening) => self.judge_entry(now, order, Side::Short, opening),
                Action::MoveStop { position, stop, .. } => {
                    let loosens = |open: &Open| open.is_loosened_by(stop.to_f64());
                    self.note(
                        Violation::StopLoosened,
                        self.open.get(&position).is_some_and(loosens),
                    );
                }
                Action::Close { .. } | Action::Cancel { .. } => {}
            },
            Event::BrokerSnapshot(shown) => {
                shown.positions.iter().for_each(|listed| self.judge_levels(now.to_utc(), listed));
            }
            _ => {}
        }
    }

    fn judge_entry(&mut self, now: Timestamp, order: &OrderRequested, side: Side, entry: Opening) {
        let (owner, stop) = (self.next_owner.take().unwrap(), entry.stop.to_f64());
        self.owners.insert(order.intent, owner);
        let is_behind = sign(side) * (entry.price.to_f64() - stop) > 0.0;
        self.note(Violation::NoStop, stop <= 0.0 || !is_behind);
        let (quote, equity) = (&self.quotes[&order.symbol], self.equity());
        let found = self.mandates.judge_entry((owner, order), (side, entry), quote, (now, equity));
        self.violations.extend(found);
    }

    fn judge_levels(&mut self, now: DateTime<Utc>, listed: &Position) {
        let open = self.open.get_mut(&listed.ticket).unwrap();
        let stop = listed.stop.map(|stop| stop.to_f64());
        let loosened = stop.is_some_and(|stop| open.is_loosened_by(stop));
        (open.swap, open.stop) = (listed.swap.to_f64(), stop);
        self.note(Violation::NoStop, stop.is_none_or(|stop| stop <= 0.0));
        self.note(Violation::StopLoosened, loosened);
        let is_banned = self.firm.bans_closing_in_news()
            && self.is_near_news(now, BLACKOUT + TimeDelta::minutes(2));
        self.note(Violation::ForeignLevel, self.mandates.has_foreign_level(listed, is_banned));
    }

    fn book(&mut self, now: DateTime<Utc>, deal: &Deal) {
        self.balance += deal.profit.to_f64() + deal.commission.to_f64() + deal.swap.to_f64();
        let (DealKind::Entry(fill) | DealKind::Exit(fill)) = deal.kind else { return };
        let in_blackout = self.is_near_news(now, BLACKOUT);
        let units = fill.volume.to_f64() * contract(fill.symbol);
        if let DealKind::Entry(_) = deal.kind {
            let owner = self.owners.get(&fill.magic).copied();
            if let Some(owner) = owner {
                self.note(Violation::OpenedInBlackout, in_blackout);
                self.judge_fill(&fill, owner);
            }
            let (symbol, side, price) = (fill.symbol, fill.side, fill.price.to_f64());
            let open = Open { symbol, side, units, price, swap: 0.0, stop: None, owner };
            self.open.insert(fill.position, open);
            return;
        }
        let open = self.open.get_mut(&fill.position).unwrap();
        open.units -= units;
        open.swap -= deal.swap.to_f64();
        let (is_whole, by_robot) = (open.units < 1e-9, open.owner.is_some());
        let how = if is_whole { format!("{:?}", fill.reason) } else { "partial".to_owned() };
        self.sights.push(format!("{} {how}", open.side));
        let banned = by_robot && self.firm.bans_closing_in_news();
        self.note(Violation::ClosedInBlackout, banned && in_blackout);
        if is_whole {
            self.open.remove(&fill.position);
            self.mandates.close(fill.position);
        }
    }

    fn judge_fill(&mut self, fill: &Fill, owner: Strategy) {
        let beside = || self.open.values().filter(|open| open.symbol == fill.symbol);
        let is_second = beside().any(|open| open.owner == Some(owner));
        let is_hedged = beside().any(|open| open.side != fill.side);
        if beside().next().is_some() {
            self.sights.push(format!("{} beside another", fill.side));
        }
        self.note(Violation::SecondEntry, is_second);
        self.note(Violation::LongAndShort, is_hedged);
        let used = self.mandates.fill(fill.magic, fill.position, (owner, fill.symbol));
        let Some((mandate, was_used)) = used else { return };
        self.note(Violation::SecondEntry, was_used);
        let kind = match mandate.plan.level {
            Some(Level::Limit(_)) => "limit",
            Some(Level::Trigger(_)) => "trigger",
            None => "market",
        };
        self.sights.push(format!("{} {kind}", fill.side));
    }

    fn inspect(&mut self, now: DateTime<Utc>) {
        let equity = self.equity();
        self.closest = self.closest.min(equity - self.daily_floor.max(self.overall_floor));
        self.note(Violation::DailyFloor, equity <= self.daily_floor);
        self.note(Violation::OverallFloor, equity <= self.overall_floor);
        let weekend =
            matches!((now.weekday(), now.hour()), (Weekday::Fri, 21..) | (Weekday::Sat, _));
        let exposed = self.open.values().any(|open| open.owner.is_some());
        self.note(Violation::HeldOverWeekend, weekend && exposed && self.firm.bans_weekends());
    }
}
