//! Where a table with a row for each trade keeps what.

use crate::error::Fault;
use crate::sheet::{Container, Row};
use crate::statement::Form;

#[derive(Debug, Clone)]
pub(super) struct Columns {
    pub(super) form: Form,
    pub(super) ticket: usize,
    pub(super) side: usize,
    pub(super) volume: usize,
    pub(super) symbol: usize,
    /// The time's and the price's.
    pub(super) opened: [usize; 2],
    pub(super) closed: [usize; 2],
    pub(super) commissions: Vec<usize>,
    pub(super) swap: usize,
    pub(super) profit: usize,
    /// In our own trades: the initial stop, and the result in multiples of the risk.
    pub(super) risk: Option<[usize; 2]>,
}

impl Columns {
    pub(super) fn of_mt5_positions() -> Self {
        Self {
            form: Form::Mt5Report,
            ticket: 1,
            side: 3,
            volume: 4,
            symbol: 2,
            opened: [0, 5],
            closed: [8, 9],
            commissions: vec![10],
            swap: 11,
            profit: 12,
            risk: None,
        }
    }

    /// English names are followed wherever they stand. Other languages keep the writer's order.
    pub(super) fn under(heading: &Row, container: Container) -> Result<Option<Self>, Fault> {
        let names = Names {
            heading,
            words: (0..heading.width()).map(|column| heading.word(column)).collect(),
        };
        // MT4 spells its stop loss `S / L`, and FTMO `SL`.
        let is_mt4 =
            container == Container::Html || heading.filled().any(|(_, text)| text == "S / L");
        let form = if is_mt4 { Form::Mt4Statement } else { Form::FtmoJournal };
        if names.all(&["openedat"]).next().is_some() {
            return names.of_own_trades().map(Some);
        }
        if [OPEN, CLOSE].iter().all(|time| names.all(time).next().is_some()) {
            return names.of_tickets(form).map(Some);
        }
        let first = heading.filled().next().map_or(0, |(column, _)| column);
        let (commissions, swap, profit) = match (form, heading.width() - first) {
            (Form::Mt4Statement, 14) => (vec![first + 10, first + 11], 12, 13),
            (Form::FtmoJournal, 13 | 15) => (vec![first + 11], 10, 12),
            _ => return Ok(None),
        };
        Ok(Some(Self {
            form,
            ticket: first,
            side: first + 2,
            volume: first + 3,
            symbol: first + 4,
            opened: [first + 1, first + 5],
            closed: [first + 8, first + 9],
            commissions,
            swap: first + swap,
            profit: first + profit,
            risk: None,
        }))
    }
}

const OPEN: &[&str] = &["open", "opentime"];
const CLOSE: &[&str] = &["close", "closetime"];

struct Names<'a> {
    heading: &'a Row,
    words: Vec<String>,
}

impl Names<'_> {
    fn all(&self, names: &[&str]) -> impl Iterator<Item = usize> {
        let columns = self.words.iter().enumerate();
        columns.filter(|(_, word)| names.contains(&word.as_str())).map(|(column, _)| column)
    }

    fn exactly<const N: usize>(&self, names: &[&str]) -> Result<[usize; N], Fault> {
        <[usize; N]>::try_from(self.all(names).collect::<Vec<_>>()).map_err(|found| {
            let (name, found) = (names.first().unwrap_or(&""), found.len());
            let cause =
                format_args!("it has {found} columns for `{name}`, and needs {N}; export it again");
            Fault::at(self.heading.number, cause)
        })
    }

    fn one(&self, names: &[&str]) -> Result<usize, Fault> {
        self.exactly(names).map(|[column]| column)
    }

    fn of_tickets(&self, form: Form) -> Result<Columns, Fault> {
        let (opened, closed) = (self.one(OPEN)?, self.one(CLOSE)?);
        // Both are called `Price`, and pandas renames the second.
        let mut prices: [usize; 2] =
            self.exactly(&["price", "price1", "openprice", "closeprice"])?;
        if closed < opened {
            prices.reverse();
        }
        let commission = self.one(&["commissions", "commission"])?;
        Ok(Columns {
            form,
            ticket: self.one(&["ticket"])?,
            side: self.one(&["type"])?,
            volume: self.one(&["volume", "size", "lots"])?,
            symbol: self.one(&["symbol", "item"])?,
            opened: [opened, prices[0]],
            closed: [closed, prices[1]],
            commissions: self.all(&["taxes", "fee"]).chain([commission]).collect(),
            swap: self.one(&["swap"])?,
            profit: self.one(&["profit"])?,
            risk: None,
        })
    }

    fn of_own_trades(&self) -> Result<Columns, Fault> {
        Ok(Columns {
            form: Form::OwnTrades,
            ticket: self.one(&["position"])?,
            side: self.one(&["side"])?,
            volume: self.one(&["volume"])?,
            symbol: self.one(&["symbol"])?,
            opened: [self.one(&["openedat"])?, self.one(&["entryprice"])?],
            closed: [self.one(&["closedat"])?, self.one(&["exitprice"])?],
            commissions: vec![self.one(&["commission"])?],
            swap: self.one(&["swap"])?,
            profit: self.one(&["netprofit"])?,
            risk: Some([self.one(&["initialstop"])?, self.one(&["rmultiple"])?]),
        })
    }
}
