//! What the Expert Advisor says, read into our types and into UTC.

mod account;
mod fate;
mod market;
mod terms;

use rickbrain_config::Compliance;
use rickbrain_events::{
    Account, Bar, BrokerSnapshot, ChartHistory, Deal, Event, IntentId, OrderResult, Price, Retcode,
    Span, Symbol, Tick, Ticket, Timeframe, Timestamp,
};

use rickbrain_node::Now;

pub(crate) use self::market::Releases;
pub(crate) use self::terms::Terms;
use crate::clock::{ServerClock, ServerTime};
use crate::fields::{Fields, Malformed, rows};
use crate::timekeeper::Timekeeper;

/// The terminal's own state, sent whenever it changes.
#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    pub account: Account,
    pub currency: String,
    /// Connected to the broker for long enough that its figures can be believed.
    pub online: bool,
    pub hedging: bool,
    pub demo: bool,
    /// For each switch that forbids trading, what to do about it.
    pub forbidden: Vec<&'static str>,
    /// As the chart shows it.
    pub guard: String,
    /// What to do about the service that fetches prices and the calendar, if it is not working.
    pub service_trouble: Option<String>,
}

impl Status {
    /// Why `active` must not trade through this terminal, if it must not.
    pub(crate) fn unfit_to_trade(
        &self,
        pinned: Option<&Account>,
        rules: &Compliance,
    ) -> Option<String> {
        let name = |Account { login, server }: &Account| format!("{login} at {server}");
        let (currency, ours) = (&self.currency, rules.account_currency);
        // A terminal that is still starting knows its login at best.
        let may_be_ours =
            self.account.login == 0 || pinned.is_some_and(|it| it.login == self.account.login);
        if pinned != Some(&self.account) && (self.online || !may_be_ours) {
            let wanted = pinned.map_or("no account".to_owned(), name);
            Some(format!("it is on account {}, but host.toml pins {wanted}", name(&self.account)))
        } else if self.online && !self.hedging {
            Some("the account is a netting one, and trading needs a hedging account".to_owned())
        } else if self.online && currency != ours.as_str() {
            Some(format!("the account is in {currency}, but account_currency is {ours}"))
        } else {
            None
        }
    }
}

const PERMISSIONS: [&str; 4] = [
    "press Algo Trading in the terminal's toolbar",
    "tick Allow Algo Trading in the Expert Advisor's properties",
    "ask the broker to allow Expert Advisors on this account",
    "log in with the trading password, not the investor's, to an account that is not disabled",
];

/// `OrderSend`'s answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Answer {
    pub(crate) result: OrderResult,
    pub(crate) deal: Option<Ticket>,
    pub(crate) price: Price,
    pub(crate) took: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Reply {
    Status(Status),
    Terms(Box<Terms>),
    /// The broker's symbols, each with whether it is in Market Watch.
    Names(Vec<(Symbol, bool)>),
    NoSymbol(Symbol),
    /// Fresh ones have only just happened.
    Ticks {
        ticks: Vec<Tick>,
        fresh: bool,
    },
    Bars(Vec<Bar>),
    /// With how many bars were asked for.
    Chart {
        asked: u32,
        history: ChartHistory,
    },
    Calendar(Releases),
    NoCalendar,
    Answer(Answer),
    /// What settles an intent in doubt, if anything does yet.
    Fate(Option<Event>),
    Deals(Vec<Deal>),
    Snapshot(BrokerSnapshot),
}

pub(crate) struct Reader<'a> {
    pub(crate) clock: &'a mut ServerClock,
    pub(crate) now: Timestamp,
    /// With what the machine's clocks show. It learns from the server's times, and may move `now`.
    pub(crate) keeper: Option<(&'a mut Timekeeper, Now)>,
}

impl Reader<'_> {
    /// All of a message, or none of it.
    pub(crate) fn read(&mut self, message: &str) -> Result<Reply, Malformed> {
        let (mut head, rows) = rows(message);
        Ok(match head.raw()? {
            "STATUS" => Reply::Status(self.status(head)?),
            "SYMBOL" => Reply::Terms(Box::new(terms::terms(head, rows)?)),
            "NAMES" => {
                let name = |mut row: Fields<'_>| Ok((row.symbol()?, row.flag()?));
                Reply::Names(rows.map(name).collect::<Result<_, _>>()?)
            }
            "NO_SYMBOL" => Reply::NoSymbol(head.symbol()?),
            "TICKS" => self.ticks(head, rows)?,
            "BARS" => Reply::Bars(self.bars(head.symbol()?, Timeframe::M5, rows)?),
            "CHART" => self.chart(head, rows)?,
            "CALENDAR" => Reply::Calendar(self.calendar(head, rows)?),
            "NO_CALENDAR" => Reply::NoCalendar,
            "RESULT" => Reply::Answer(answer(head)?),
            "FATE" => Reply::Fate(fate::ruling(head)?),
            "DEALS" => Reply::Deals(self.deals(head, rows)?),
            "SNAPSHOT" => Reply::Snapshot(self.snapshot(head, rows)?),
            other => return Err(Malformed::at(other)),
        })
    }

    fn status(&mut self, mut row: Fields<'_>) -> Result<Status, Malformed> {
        let (account, currency) = (account::account(&mut row)?, row.text()?);
        let (online, hedging, demo) = (row.flag()?, row.flag()?, row.flag()?);
        let mut forbidden = Vec::new();
        for remedy in PERMISSIONS {
            forbidden.extend((!row.flag()?).then_some(remedy));
        }
        let (guard, server_time) = (row.text()?, ServerTime::from_seconds(row.parse()?));
        if online {
            self.observe(server_time, true);
        }
        let service_trouble = Some(row.text()?).filter(|text| !text.is_empty());
        Ok(Status { account, currency, online, hedging, demo, forbidden, guard, service_trouble })
    }

    /// Takes a time that the server has shown, perhaps only just now.
    fn observe(&mut self, shown: ServerTime, is_fresh: bool) {
        if let Some((keeper, machine)) = &mut self.keeper {
            keeper.has_reached(self.clock.utc(shown, self.now), *machine);
            if is_fresh {
                keeper.hear(self.clock.by_zone(shown, self.now), *machine);
            }
            self.now = keeper.time(*machine);
        }
        if is_fresh {
            self.clock.observe(shown, self.now);
        }
    }

    fn time_ms(&self, row: &mut Fields<'_>) -> Result<Timestamp, Malformed> {
        Ok(self.clock.utc(ServerTime::from_millis(row.parse()?), self.now))
    }
}

fn ticket(row: &mut Fields<'_>) -> Result<Option<Ticket>, Malformed> {
    Ok(Some(Ticket(row.id()?)).filter(|ticket| ticket.0 != 0))
}

fn answer(mut row: Fields<'_>) -> Result<Answer, Malformed> {
    let (intent, retcode) = (IntentId::from_magic(row.id()?), Retcode(row.parse()?));
    Ok(Answer {
        result: OrderResult { intent, retcode, order: ticket(&mut row)? },
        deal: ticket(&mut row)?,
        price: row.figure(Price::from_raw)?,
        took: Span::from_millis(row.parse()?),
    })
}

#[cfg(test)]
mod tests {
    use rickbrain_config::Config;

    use super::*;

    #[test]
    fn a_terminal_that_is_starting_is_judged_by_its_login_alone() {
        let pinned = Account { login: 7, server: "Firm".to_owned() };
        let is_fit = |login, online| {
            let (account, currency) = (Account { login, server: String::new() }, "USD".to_owned());
            let (forbidden, guard, service_trouble) = Default::default();
            let status = Status {
                account,
                currency,
                online,
                hedging: true,
                demo: true,
                forbidden,
                guard,
                service_trouble,
            };
            status.unfit_to_trade(Some(&pinned), &Config::default().rules).is_none()
        };
        assert!(is_fit(0, false) && is_fit(7, false));
        assert!(!is_fit(8, false) && !is_fit(7, true));
    }
}
