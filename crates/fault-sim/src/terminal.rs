//! A stand-in for the terminal and its Expert Advisor, which speaks the real wire protocol.
//!
//! It has no guard of its own, so whatever protects the account in a run is the muscle's doing.

mod orders;
mod prices;
mod reports;

use std::collections::BTreeMap;

use hmac::{Hmac, Mac};
use rickbrain_events::{IntentId, Span, Ticket, Timestamp};
use sha2::Sha256;

use self::orders::{Intent, Order, Trouble};
use self::prices::Stream;
use crate::account::Account;
use crate::dice::Dice;

use crate::setting::{LOGIN, SECRET, SERVER, SERVER_AHEAD, Setting};
use crate::violation::Checked;
use crate::{Fault, Invariant};

pub(crate) struct Terminal {
    /// Its process runs from then, and is on line a little later.
    starts_at: Timestamp,
    online_at: Timestamp,
    session: Option<Session>,
    /// On its disk.
    intents: BTreeMap<IntentId, Intent>,
    /// On their way through the broker, whatever becomes of the terminal.
    overdue: Vec<(Timestamp, Order)>,
    troubles: BTreeMap<Ticket, Trouble>,
}

/// What one connection has asked for and been told.
#[derive(Default)]
struct Session {
    is_trusted: bool,
    is_synced: bool,
    said_online: Option<bool>,
    beat_due: Timestamp,
    streams: Vec<Stream>,
    query: Option<(Timestamp, Vec<IntentId>)>,
    /// The revision of the account that was last reported, and how many deals history showed.
    reported: Option<(u64, usize)>,
    /// Each line with the time at which it leaves.
    outgoing: Vec<(Timestamp, String)>,
}

/// What the terminal can see and touch during one step.
pub(crate) struct Surroundings<'a> {
    pub(crate) now: Timestamp,
    /// By the clock of the machine that it shares with the muscle.
    pub(crate) local_time: Timestamp,
    pub(crate) setting: &'a Setting,
    pub(crate) account: &'a mut Account,
    pub(crate) dice: &'a mut Dice,
    /// What may befall an order.
    pub(crate) hazards: &'a [Fault],
    pub(crate) befallen: Vec<Fault>,
}

fn server_millis(time: Timestamp) -> i64 {
    (time + SERVER_AHEAD).millis()
}

fn field<T: std::str::FromStr>(fields: &[&str], index: usize) -> Checked<T> {
    let malformed = || Invariant::NoStopWithoutCause.broken(format_args!("sent {fields:?}"));
    fields.get(index).and_then(|text| text.parse().ok()).ok_or_else(malformed)
}

fn calendar(fields: &[&str], setting: &Setting) -> String {
    let Some(releases) = &setting.releases else { return "NO_CALENDAR 0".to_owned() };
    let rows =
        releases.iter().map(|&time| format!(";{} 1 ALL CPI 3 cpi", server_millis(time) / 1_000));
    fields.join(" ") + &rows.collect::<String>()
}

impl Session {
    fn say(&mut self, line: String) {
        self.outgoing.push((Timestamp::EPOCH, line));
    }
}

impl Terminal {
    pub(crate) fn new(now: Timestamp) -> Self {
        let (intents, overdue, troubles) = Default::default();
        Self { starts_at: now, online_at: now, session: None, intents, overdue, troubles }
    }

    pub(crate) fn restart(&mut self, at: Timestamp, dice: &mut Dice) {
        self.hang_up();
        self.starts_at = self.starts_at.max(at);
        self.online_at = self.starts_at + dice.seconds(0..20);
    }

    pub(crate) fn lose_disk(&mut self) {
        self.intents.clear();
    }

    pub(crate) fn has_overdue(&self) -> bool {
        !self.overdue.is_empty()
    }

    pub(crate) fn trouble(&self, position: Ticket) -> Trouble {
        self.troubles.get(&position).copied().unwrap_or_default()
    }

    pub(crate) fn hang_up(&mut self) {
        self.session = None;
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.session.is_some()
    }

    /// Says whether it has dialled.
    pub(crate) fn dial(&mut self, now: Timestamp) -> bool {
        let dials = self.session.is_none() && now >= self.starts_at;
        if dials {
            self.session.insert(Session::default()).say("HELLO 2 ab".to_owned());
        }
        dials
    }

    pub(crate) fn hear(&mut self, line: &str, around: &mut Surroundings<'_>) -> Checked {
        let Some(session) = &mut self.session else { return Ok(()) };
        let fields: Vec<&str> = line.split(' ').collect();
        let time = |millis| Timestamp::from_millis(millis) - SERVER_AHEAD;
        match fields[0] {
            "CHALLENGE" => {
                let claim = format!("expert ab {}", field::<String>(&fields, 1)?);
                let key = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes());
                let proof =
                    key.map(|key| hex::encode(key.chain_update(claim).finalize().into_bytes()));
                session.say(format!("PROOF {}", proof.unwrap_or_default()));
                session.is_trusted = true;
            }
            "WATCH" => session.streams.push(Stream::new(&fields, around)?),
            "QUERY" => {
                let in_doubt = (2..fields.len()).map(|index| field(&fields, index));
                let since = time(field::<i64>(&fields, 1)? * 1_000);
                session.query = Some((since, in_doubt.collect::<Checked<_>>()?));
            }
            "SYNC" => session.is_synced = true,
            "CALENDAR" => session.say(calendar(&fields, around.setting)),
            "ORDER" => self.take_order(&fields, around)?,
            "REFUSED" => return Err(Invariant::NoStopWithoutCause.broken(line)),
            _ => {}
        }
        Ok(())
    }

    /// The lines that leave now.
    pub(crate) fn speak(&mut self, around: &mut Surroundings<'_>) -> Vec<String> {
        let now = around.now;
        for (_, order) in self.overdue.extract_if(.., |(due, _)| *due <= now) {
            order.execute(around);
        }
        let is_online = now >= self.online_at;
        if let Some(session) = self.session.as_mut().filter(|session| session.is_trusted) {
            if session.said_online.replace(is_online) != Some(is_online) {
                let (online, seconds) = (u8::from(is_online), server_millis(now) / 1_000);
                session.say(format!(
                    "STATUS {LOGIN} {SERVER} USD {online} 1 1 1 1 1 1 SYNCED {seconds} %"
                ));
            }
            if now >= session.beat_due {
                session.beat_due = now + Span::seconds(1);
                session.say("BEAT".to_owned());
            }
            if is_online {
                session.send_prices(around);
                self.report(around);
            }
        }
        let due = self
            .session
            .iter_mut()
            .flat_map(|session| session.outgoing.extract_if(.., move |(leaves, _)| *leaves <= now));
        due.map(|(_, line)| line).collect()
    }
}
