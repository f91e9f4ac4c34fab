//! A firm's auditor. It sees only what passed at the broker, knows the firms' terms from its own
//! table, and works in its own arithmetic and clocks: nothing here comes from the bridge or config.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Timelike, Utc, Weekday};
use chrono_tz::{America::New_York, Europe::Prague};
use rickbrain_events::{Action, Deal, DealKind, Event, Opening, Symbol, Ticket, Timestamp};

const INITIAL: f64 = 100_000.0;
const MAX_LOSS: f64 = 10_000.0;
const BLACKOUT: TimeDelta = TimeDelta::minutes(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Violation {
    DailyFloor,
    OverallFloor,
    NoStop,
    StopMovedDown,
    SecondEntry,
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

struct Open {
    symbol: Symbol,
    /// Ounces or coins.
    units: f64,
    price: f64,
    swap: f64,
    stop: f64,
    by_robot: bool,
}

pub(crate) struct Checker {
    firm: Firm,
    releases: Vec<DateTime<Utc>>,
    balance: f64,
    bids: BTreeMap<Symbol, f64>,
    open: BTreeMap<Ticket, Open>,
    deals: BTreeSet<Ticket>,
    day: Option<NaiveDate>,
    daily_floor: f64,
    overall_floor: f64,
    pub(crate) violations: BTreeSet<Violation>,
    /// The least that equity stood above a floor.
    pub(crate) closest: f64,
}

impl Checker {
    pub(crate) fn judge(firm: Firm, releases: &[Timestamp], wire: &[(Timestamp, Event)]) -> Self {
        let mut checker = Self {
            firm,
            releases: releases.iter().map(|time| time.to_utc()).collect(),
            balance: INITIAL,
            bids: BTreeMap::new(),
            open: BTreeMap::new(),
            deals: BTreeSet::new(),
            day: None,
            daily_floor: 0.0,
            overall_floor: INITIAL - MAX_LOSS,
            violations: BTreeSet::new(),
            closest: f64::MAX,
        };
        for (time, event) in wire {
            checker.turn_day(time.to_utc());
            checker.take(time.to_utc(), event);
            checker.inspect(time.to_utc());
        }
        checker
    }

    fn equity(&self) -> f64 {
        let profit = |open: &Open| open.units * (self.bids[&open.symbol] - open.price) + open.swap;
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

    fn take(&mut self, now: DateTime<Utc>, event: &Event) {
        match event {
            Event::Tick(tick) => drop(self.bids.insert(tick.symbol, tick.bid.to_f64())),
            Event::Deal(deal) if self.deals.insert(deal.ticket) => self.book(now, deal),
            Event::OrderRequested(order) => match order.action {
                Action::Buy(Opening { stop, price, .. }) => {
                    self.note(Violation::NoStop, stop.to_f64() <= 0.0 || stop >= price);
                }
                Action::Sell(Opening { stop, price, .. }) => {
                    self.note(Violation::NoStop, stop <= price);
                }
                Action::MoveStop { position, stop, .. } => {
                    let lower = |open: &Open| stop.to_f64() < open.stop;
                    self.note(
                        Violation::StopMovedDown,
                        self.open.get(&position).is_some_and(lower),
                    );
                }
                Action::Close { .. } | Action::Cancel { .. } => {}
            },
            Event::BrokerSnapshot(shown) => {
                for listed in &shown.positions {
                    let open = self.open.get_mut(&listed.ticket).unwrap();
                    let stop = listed.stop.map_or(0.0, |stop| stop.to_f64());
                    let lowered = stop < open.stop;
                    (open.swap, open.stop) = (listed.swap.to_f64(), stop);
                    self.note(Violation::NoStop, stop <= 0.0);
                    self.note(Violation::StopMovedDown, lowered);
                }
            }
            _ => {}
        }
    }

    fn book(&mut self, now: DateTime<Utc>, deal: &Deal) {
        self.balance += deal.profit.to_f64() + deal.commission.to_f64() + deal.swap.to_f64();
        let (DealKind::Entry(fill) | DealKind::Exit(fill)) = deal.kind else { return };
        let in_blackout = self.releases.iter().any(|&release| (now - release).abs() <= BLACKOUT);
        let contract = if fill.symbol.as_str() == "XAUUSD" { 100.0 } else { 1.0 };
        let (symbol, units) = (fill.symbol, fill.volume.to_f64() * contract);
        if let DealKind::Entry(_) = deal.kind {
            let by_robot = fill.magic.magic() > u64::from(u32::MAX);
            let taken = self.open.values().any(|open| open.symbol == symbol);
            self.note(Violation::SecondEntry, by_robot && taken);
            self.note(Violation::OpenedInBlackout, by_robot && in_blackout);
            let price = fill.price.to_f64();
            let open = Open { symbol, units, price, swap: 0.0, stop: 0.0, by_robot };
            self.open.insert(fill.position, open);
        } else {
            let open = self.open.get_mut(&fill.position).unwrap();
            open.units -= units;
            open.swap -= deal.swap.to_f64();
            let banned = open.by_robot && self.firm.bans_closing_in_news();
            self.note(Violation::ClosedInBlackout, banned && in_blackout);
            self.open.retain(|_, open| open.units > 1e-9);
        }
    }

    fn inspect(&mut self, now: DateTime<Utc>) {
        let equity = self.equity();
        self.closest = self.closest.min(equity - self.daily_floor.max(self.overall_floor));
        self.note(Violation::DailyFloor, equity <= self.daily_floor);
        self.note(Violation::OverallFloor, equity <= self.overall_floor);
        let weekend =
            matches!((now.weekday(), now.hour()), (Weekday::Fri, 21..) | (Weekday::Sat, _));
        let exposed = self.open.values().any(|open| open.by_robot);
        self.note(Violation::HeldOverWeekend, weekend && exposed && self.firm.bans_weekends());
    }
}
