//! The host that a deploy stops, starts and watches.

use std::net::TcpStream;
use std::path::PathBuf;
use std::time::Duration;

use rickbrain_auth::{Credential, Secrets};
use rickbrain_daemon::{Client, ClientError, Destination, Settings};
use rickbrain_events::{Role, Timestamp};
use rickbrain_journal::{Disk, Head, Log, StreamName};
use rickbrain_node::link::branches;
use tokio::time::Instant;

use crate::deploy::probation::{Expected, Probation, Seen};
use crate::deploy::process::{self, BRIEFLY};
use crate::deploy::{Error, Plan, Result};

const LOOK_PERIOD: Duration = Duration::from_millis(500);
const END_PERIOD: Duration = Duration::from_millis(100);
const START_PERIOD: Duration = Duration::from_secs(1);
const ROLES: [Role; 2] = [Role::Muscle, Role::Brain];

pub(crate) struct Host {
    pub(crate) plan: Plan,
    settings: Settings,
}

impl Host {
    pub(crate) fn new(plan: Plan) -> Result<Self> {
        Ok(Self { settings: Settings::load(&plan.config)?, plan })
    }

    pub(crate) fn log_directory(&self) -> PathBuf {
        self.settings.log()
    }

    /// None if nothing answers. A host that refuses the token is an error.
    pub(crate) fn look_first(&self) -> Result<Option<Seen>> {
        match self.ask()? {
            Err(ClientError::Unreachable { .. }) => Ok(None),
            answer => {
                let status = answer.map_err(|cause| Error::Input(cause.to_string()))?;
                serde_json::from_value(status).map_err(|cause| Error::Failed(cause.to_string()))
            }
        }
    }

    fn look(&self) -> Result<Seen, String> {
        let answer = self.ask().map_err(|cause| cause.to_string())?;
        let status = answer.map_err(|cause| cause.to_string())?;
        serde_json::from_value(status).map_err(|cause| cause.to_string())
    }

    fn ask(&self) -> Result<Result<serde_json::Value, ClientError>> {
        let address = self.settings.local_address(self.plan.side())?;
        let token = Secrets::of(&self.plan.config).read(Credential::OperatorToken)?;
        let ask = |there| Client::new(there, token.clone()).get("/api/v1/status");
        let destination = Destination::new(&address.to_string(), self.settings.known_hosts());
        Ok(destination.and_then(ask).or_else(|error| match error {
            // The release that is being replaced may speak no TLS.
            ClientError::Unreachable { .. } => {
                Destination::within_this_machine(address).and_then(|it| ask(it).ok()).ok_or(error)
            }
            _ => Err(error),
        }))
    }

    /// Returns once the host has ended, whatever `stop` says and however early it returns. Service
    /// managers also differ on whether stopping what is stopped is an error.
    pub(crate) fn stop(&self) -> Result<(), String> {
        let complaint = run(&self.plan.stop).map(|why| format!(": {why}")).unwrap_or_default();
        match self.await_end() {
            true => Ok(()),
            false => Err(format!(
                "the host was still running {} s after `stop`{complaint}",
                self.plan.stop_seconds
            )),
        }
    }

    fn await_end(&self) -> bool {
        let began = Instant::now();
        while !self.has_ended() {
            if began.elapsed().as_secs() >= self.plan.stop_seconds {
                return false;
            }
            std::thread::sleep(END_PERIOD);
        }
        true
    }

    /// A host that hangs gives no answer, and one that ends lets go of its port and its log at
    /// different times. The next needs both.
    fn has_ended(&self) -> bool {
        let listens = |address| TcpStream::connect_timeout(&address, LOOK_PERIOD).is_ok();
        let is_a_hosts = |name: &StreamName| ROLES.contains(&name.id().role());
        !self.settings.local_address(self.plan.side()).is_ok_and(listens)
            && !Disk::new(self.log_directory()).locked_streams().iter().any(is_a_hosts)
    }

    /// Returns once the host has stayed well for as long as the plan says.
    pub(crate) fn start(&self, expected: Expected) -> Result<(), String> {
        let (mut complaint, mut tried_at) = (run(&self.plan.start), Instant::now());
        let watched = self.watch(expected, || {
            // A service manager refuses while it still counts the last host as stopping.
            if complaint.is_some() && tried_at.elapsed() >= START_PERIOD && self.has_ended() {
                (complaint, tried_at) = (run(&self.plan.start), Instant::now());
            }
        });
        let said = complaint.map(|why| format!(" (`start` said: {why})")).unwrap_or_default();
        watched.map_err(|reason| reason + &said)
    }

    /// Leaves whatever is installed running. A host that was told to stop may yet do so.
    pub(crate) fn keep_running(&self) -> Result<(), String> {
        if !self.has_ended() {
            let Err(unwell) = self.watch(Expected::default(), || {}) else { return Ok(()) };
            if !self.await_end() {
                // This takes back a stop that a service manager still has in hand.
                run(&self.plan.start);
                return Err(unwell);
            }
        }
        self.start(Expected::default())
    }

    fn watch(&self, expected: Expected, mut between_looks: impl FnMut()) -> Result<(), String> {
        let [silence, watch] =
            [self.plan.start_seconds, self.plan.watch_seconds].map(Duration::from_secs);
        let (mut probation, began) = (Probation::new(expected, silence, watch), Instant::now());
        loop {
            let seen = self.look();
            if probation.observe(began.elapsed(), seen)? {
                return Ok(());
            }
            std::thread::sleep(LOOK_PERIOD);
            between_looks();
        }
    }

    pub(crate) fn hears_terminal(&self) -> bool {
        self.look().is_ok_and(|seen| seen.hears_terminal())
    }

    /// The end of each host's stream.
    pub(crate) fn heads(&self) -> Result<Vec<(StreamName, Head)>> {
        let (log, mut heads) = (Log::on_disk(self.log_directory()), Vec::new());
        for role in ROLES {
            if let Some(name) = branches::main_stream(&log, role)?.map(StreamName::from) {
                heads.push((name.clone(), log.head(&name)?));
            }
        }
        Ok(heads)
    }

    pub(crate) fn still_holds(&self, heads: &[(StreamName, Head)]) -> Result<(), String> {
        let log = Log::on_disk(self.log_directory());
        let is_lost = |(name, head): &&(StreamName, Head)| {
            log.head_at(name, head.seq).ok().flatten() != Some(*head)
        };
        heads.iter().find(is_lost).map_or(Ok(()), |(name, head)| {
            Err(format!("{name} no longer has its record {}", head.seq))
        })
    }

    /// The time of the muscle's last record, which on a feed is the feed's.
    pub(crate) fn latest(&self) -> Result<Option<Timestamp>> {
        let log = Log::on_disk(self.log_directory());
        let Some((name, head)) = self.heads()?.into_iter().next() else { return Ok(None) };
        Ok(log.records(&name, head.seq)?.next_record()?.map(|record| record.at))
    }
}

fn run(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    process::run(process::command(program).args(arguments), BRIEFLY).complaint
}
