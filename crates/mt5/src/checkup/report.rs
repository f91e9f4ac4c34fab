//! What the terminal's answers say about the set-up.

use rickbrain_events::{BrokerSnapshot, DealKind, Span, Symbol, Timestamp};

use super::Grade::{self, Fail, Pass, Warn};
use super::{Checkup, Finding, spec};
use crate::Status;
use crate::activation::check_stated;
use crate::reply::Terms;

/// Bars close by this machine's clock, two seconds after their end.
const TICK_DELAY_MAX: Span = Span::seconds(2);

impl Checkup {
    pub(super) fn report(&self, now: Timestamp) -> Vec<Finding> {
        let (Some(status), Some((snapshot, _))) = (&self.observed.status, &self.observed.snapshot)
        else {
            return Vec::new();
        };
        let mut findings =
            vec![self.account(status), self.permissions(status), self.balance(snapshot)];
        findings.extend(status.service_trouble.as_ref().map(|trouble| Fail.of("service", trouble)));
        findings.push(self.server_clock(now));
        findings.extend(self.settings.symbols.iter().flat_map(|&symbol| self.symbol(symbol, now)));
        findings.push(self.calendar());
        findings.extend(self.readiness());
        findings
    }

    /// What stops real trading is no failure until that is asked for.
    fn if_active(&self) -> Grade {
        if self.settings.mode.is_active() { Fail } else { Warn }
    }

    fn account(&self, status: &Status) -> Finding {
        let pinned = self.settings.account.as_ref().unwrap_or(&status.account);
        if let Some(objection) = status.unfit_to_trade(Some(pinned), &self.config.rules) {
            return self.if_active().of("account", objection);
        }
        let (account, kind) = (&status.account, if status.demo { "demo" } else { "not demo" });
        let detail = format_args!(
            "login {} at server {:?}: hedging, in {}, {kind}",
            account.login, account.server, status.currency
        );
        Pass.of("account", detail)
    }

    fn permissions(&self, status: &Status) -> Finding {
        if status.forbidden.is_empty() {
            return Pass.of("permissions", "the terminal and the broker allow algo trading");
        }
        self.if_active()
            .of("permissions", format_args!("to trade, {}", status.forbidden.join("; ")))
    }

    fn balance(&self, snapshot: &BrokerSnapshot) -> Finding {
        let configured = self.config.rules.initial_balance;
        let deals = self.observed.deals.values();
        let deposits = deals.take_while(|deal| deal.kind == DealKind::Transfer);
        let funding = deposits.map(|deal| deal.net()).reduce(|sum, more| sum + more);
        let held = format!("{:.2}, with {} open", snapshot.balance, snapshot.positions.len());
        match funding {
            Some(funding) if funding == configured => {
                Pass.of("balance", format_args!("{held}; it began with initial_balance"))
            }
            Some(funding) => Warn.of(
                "balance",
                format_args!(
                    "{held}; it began with {funding:.2}, but initial_balance is {configured:.2}, \
                     and every floor hangs from that"
                ),
            ),
            None => Warn.of(
                "balance",
                format_args!("{held}; no first deposit confirms initial_balance {configured:.2}"),
            ),
        }
    }

    fn server_clock(&self, now: Timestamp) -> Finding {
        if let Some(mismatch) = self.clock.mismatch(now) {
            return Fail.of("server clock", mismatch);
        }
        let agreed = format!("{}, as server_zone says", self.clock.offset_text(now));
        match self.observed.tick_delay {
            Some(delay) if delay.millis().abs() <= TICK_DELAY_MAX.millis() => {
                Pass.of("server clock", format_args!("{agreed}; a tick took {} ms", delay.millis()))
            }
            Some(delay) => Warn.of(
                "server clock",
                format_args!(
                    "{agreed}, but a fresh tick was {} ms old; synchronise this machine's clock",
                    delay.millis()
                ),
            ),
            None => Warn.of(
                "server clock",
                format_args!("{agreed}, by the terminal's estimate; no fresh tick confirmed it"),
            ),
        }
    }

    fn symbol(&self, symbol: Symbol, now: Timestamp) -> Vec<Finding> {
        let terms = match self.observed.terms.get(&symbol) {
            Some(Some(terms)) => terms,
            Some(None) => {
                return vec![Fail.of(symbol, "the broker has none; spell it as Market Watch does")];
            }
            None => return vec![Fail.of(symbol, "the broker has never quoted it")],
        };
        let (bars, wanted) = (self.observed.bars.get(&symbol), self.settings.backfill_bars);
        let history = match bars.copied().unwrap_or_default() {
            bars if bars >= wanted as usize => (Pass, format!("{bars} M5 bars")),
            0 if !self.observed.quotes.contains_key(&symbol) => {
                (Warn, "the terminal is still loading it; try again later".to_owned())
            }
            bars => (Warn, format!("{bars} of {wanted} M5 bars; raise Max bars in chart")),
        };
        vec![
            self.dealing(terms),
            spec::compare(terms, &self.config, &self.clock, now),
            history.0.of(format_args!("{symbol} history"), history.1),
        ]
    }

    fn dealing(&self, terms: &Terms) -> Finding {
        let (given, symbol) = (&terms.specified, terms.specified.symbol);
        if !terms.allows_buying() {
            return self.if_active().of(symbol, "the broker allows no new long position");
        }
        if self.config.rules.allow_short && !terms.allows_selling() {
            return Warn.of(symbol, "the broker allows no new short position");
        }
        if self.config.roster().is_some() && !terms.takes_targets {
            return Warn.of(symbol, "the broker takes no target, and refuses an entry with one");
        }
        let (value, profit) = (given.tick_value, given.tick_profit);
        if !profit.is_positive() || !spec::is_near(value.to_f64(), profit.to_f64(), 0.1) {
            let detail = format_args!(
                "a tick is worth {value} by TICK_VALUE and {profit} by OrderCalcProfit; entries \
                 are sized by the larger, and refused if either is 0"
            );
            return Warn.of(symbol, detail);
        }
        let detail = format_args!(
            "{} execution, filling {}, spread {}, stops level {}",
            terms.execution_name(),
            terms.filling_name(),
            terms.ask - terms.bid,
            given.stops_level,
        );
        Pass.of(symbol, detail)
    }

    fn calendar(&self) -> Finding {
        match self.observed.calendar.iter().flatten().next() {
            Some(calendar) => Pass.of(
                "calendar",
                format_args!("{} major releases in 16 days", calendar.releases.len()),
            ),
            None => Warn.of(
                "calendar",
                "the terminal has none, and nothing opens without one. Turn it on in Tools > Options \
                 > Community, or name another under [calendar] in host.toml",
            ),
        }
    }

    /// Shadow time is in the log, which a starting muscle reads.
    fn readiness(&self) -> Option<Finding> {
        let obstacle = check_stated(&self.settings, &self.config).err()?;
        self.settings.mode.is_active().then(|| Fail.of("mode", obstacle))
    }
}
