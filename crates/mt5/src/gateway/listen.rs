//! What the gateway makes of each thing that the terminal says.

use rickbrain_events::{
    BrokerLost, Event, ExecutionMode, SymbolDescribed, TerminalConnected, TerminalLost,
    TerminalSaid, Timestamp, ZoneConfirmed,
};
use rickbrain_node::Now;

use super::{ABSENCE_MAX, CALENDAR_PERIOD, Gateway, Session};
use crate::Status;

use crate::clock::{TOLERANCE, is_within};
use crate::reply::{Reader, Reply, Terms};
use crate::wire::Heard;

pub(super) fn is_of_ticks(message: &str) -> bool {
    message.starts_with("TICKS ")
}

impl Gateway {
    pub(super) fn hear(&mut self, heard: Heard, machine: Now) {
        let now = self.time(machine);
        match heard {
            Heard::Opened => {
                self.session = Session::default();
                self.renew_charts();
            }
            // A tick's own record says all that its message did.
            Heard::Message(message) if is_of_ticks(&message) => self.read(&message, machine),
            // A terminal that was turned away dials again and again, and says the same each time.
            Heard::Message(message) if self.is_turned_away_again(&message, now) => {}
            Heard::Message(message) => {
                self.unread = Some(message.clone());
                self.events.push_back(Event::TerminalSaid(TerminalSaid { message }));
            }
            Heard::Closed(reason) => self.end_session(reason, machine.wall),
            Heard::Refused(reason) => {
                self.end_session(reason.clone(), machine.wall);
                if self.objection.as_ref() == Some(&reason) {
                    self.alert(reason, now);
                } else {
                    self.alert_if_few(reason, now);
                }
            }
        }
    }

    pub(super) fn read(&mut self, message: &str, machine: Now) {
        let (before, confirmed_at, then) =
            (self.clock, self.keeper.zone_confirmed_at(), self.time(machine));
        let keeper = Some((&mut self.keeper, machine));
        let reply = Reader { clock: &mut self.clock, now: then, keeper }.read(message);
        let now = self.keep_time(machine);
        if self.keeper.zone_confirmed_at() != confirmed_at {
            let zone = self.config.rules.server_zone;
            self.events.push_back(Event::ZoneConfirmed(ZoneConfirmed { zone }));
        }
        if now < then {
            self.alerted.values_mut().for_each(|last| *last = now.min(*last));
            self.session.calendar_due = now;
        }
        let shows_time = matches!(
            reply,
            Ok(Reply::Status(Status { online: true, .. }) | Reply::Ticks { fresh: true, .. })
        );
        match reply {
            Ok(Reply::Status(status)) => self.take_status(status, Now { at: now, ..machine }),
            Ok(_) if self.session.status.is_none() => {
                self.wire.refuse("the Expert Advisor has not said which account it is on");
            }
            Ok(reply) => self.take(reply, Now { at: now, ..machine }),
            Err(malformed) => self.wire.refuse(&malformed.to_string()),
        }
        if self.clock.correction() != before.correction() || now < then {
            self.session.rules_due = now;
        }
        if let Some(mismatch) = self.clock.mismatch(now) {
            self.alert(format!("{mismatch}. Nothing opens until they agree"), now);
        } else if shows_time && !is_within(self.machine_ahead, TOLERANCE) {
            let problem = format!(
                "this machine's clock is over {TOLERANCE} from the server's; check it, and \
                 server_zone. Records keep the server's time, and nothing opens until they agree"
            );
            self.alert(problem, now);
        }
    }

    fn is_turned_away_again(&mut self, message: &str, now: Timestamp) -> bool {
        let mut clock = self.clock;
        if self.session.status.is_none()
            && let Ok(Reply::Status(status)) =
                (Reader { clock: &mut clock, now, keeper: None }).read(message)
            && let Some(objection) = self.objection(&status)
            && self.alerted.contains_key(&objection)
        {
            self.wire.refuse(&objection);
            return true;
        }
        false
    }

    fn objection(&self, status: &Status) -> Option<String> {
        let pinned = self.settings.account.as_ref();
        self.is_active().then(|| status.unfit_to_trade(pinned, &self.config.rules)).flatten()
    }

    fn take_status(&mut self, status: Status, Now { at: now, wall }: Now) {
        if let Some(objection) = self.objection(&status) {
            self.wire.refuse(&objection);
            self.objection = Some(objection);
            return;
        }
        let was_online = self.status().is_some();
        if was_online && !status.online {
            self.lose("the terminal has lost its connection to the broker".to_owned(), wall);
        }
        if self.is_active() && matches!(status.guard.as_str(), "KILLED" | "PANIC") {
            self.alert(format!("the Expert Advisor's own guard is in state {}", status.guard), now);
        }
        if let Some(trouble) = &status.service_trouble {
            self.alert_if_few(trouble.clone(), now);
        }
        let (account, came_online) = (status.account.clone(), status.online && !was_online);
        self.session.status = Some(status);
        if came_online {
            let connected = TerminalConnected { account, mode: self.settings.mode };
            self.events.push_back(Event::TerminalConnected(connected));
            (self.missed_at, self.has_met_terminal) = (None, true);
            self.session.rules_due = now;
            self.brief(now);
            self.ask();
        }
    }

    fn take_terms(&mut self, Terms { specified, described, .. }: Terms, now: Timestamp) {
        // In shadow the terminal's account may be in another currency than the simulated one.
        let ours = self.config.rules.account_currency;
        let is_our_money =
            self.session.status.as_ref().is_some_and(|it| it.currency == ours.as_str());
        if is_our_money || self.is_active() {
            self.events.push_back(Event::SymbolSpecified(specified));
        }
        let Some(mut described) = described else { return };
        described.commission.take_if(|_| !is_our_money);
        self.compare_spec(&described, now);
        if self.session.described.insert(described.symbol, described.clone()).as_ref()
            != Some(&described)
        {
            self.events.push_back(Event::SymbolDescribed(Box::new(described)));
        }
    }

    /// A spec that is this far out is of another instrument, and so are the backtests made with it.
    fn compare_spec(&mut self, described: &SymbolDescribed, now: Timestamp) {
        let symbol = described.symbol;
        let is_listed = self.listed.contains(&symbol);
        let Some(spec) = self.config.spec(symbol).filter(|_| is_listed) else { return };
        let keys = [
            (spec.contract_size != described.contract_size).then_some("contract_size"),
            (spec.profit_currency != described.profit_currency).then_some("profit_currency"),
        ];
        let keys = keys.into_iter().flatten().collect::<Vec<_>>().join(", ");
        if !keys.is_empty() && self.compared.insert(symbol) {
            let problem = format!(
                "{symbol} differs from its spec in {keys}. The broker's applies here, but not in a \
                 backtest; `rickbrain doctor` prints it, for compliance.yaml"
            );
            self.alert_if_few(problem, now);
        }
    }

    fn take(&mut self, reply: Reply, Now { at: now, wall }: Now) {
        match reply {
            Reply::Ticks { ticks, .. } => self.events.extend(ticks.into_iter().map(Event::Tick)),
            Reply::Bars(bars) => self.events.extend(bars.into_iter().map(Event::Bar)),
            Reply::Chart { asked, history } => self.take_chart(asked, history, now, wall),
            Reply::NoSymbol(symbol) => {
                self.alert_if_few(
                    format!("the broker has no symbol {symbol}; see Market Watch"),
                    now,
                );
            }
            Reply::Calendar(releases) => {
                self.session.calendar_due = now + CALENDAR_PERIOD;
                self.events.push_back(Event::Calendar(releases.that_count(&self.config.rules)));
            }
            // The bridge alerts if its rules need a calendar.
            Reply::NoCalendar | Reply::Status(_) | Reply::Names(_) => {}
            Reply::Terms(_) if self.settings.mode == ExecutionMode::Off => {}
            Reply::Terms(terms) => self.take_terms(*terms, now),
            // In shadow the account is the simulated broker's.
            _ if !self.is_active() => {}
            Reply::Answer(answer) => self.events.push_back(Event::OrderResult(answer.result)),
            Reply::Fate(ruling) => self.events.extend(ruling),
            Reply::Deals(deals) => self.events.extend(deals.into_iter().map(Event::Deal)),
            Reply::Snapshot(snapshot) => {
                (self.session.has_reported, self.session.is_asking) = (true, false);
                self.query.iter_mut().for_each(|query| query.in_doubt.clear());
                self.events.push_back(Event::BrokerSnapshot(snapshot));
            }
        }
    }

    fn end_session(&mut self, reason: String, wall: Timestamp) {
        if self.status().is_some() {
            self.lose(reason, wall);
        }
        self.session = Session::default();
    }

    fn lose(&mut self, reason: String, wall: Timestamp) {
        self.events.push_back(Event::TerminalLost(TerminalLost { reason: reason.clone() }));
        if self.settings.mode == ExecutionMode::Off {
            self.missed_at = Some(wall + ABSENCE_MAX);
        } else {
            // The bridge raises the alert. Without prices, the simulated broker is away too.
            self.events.push_back(Event::BrokerLost(BrokerLost { reason }));
        }
    }
}
