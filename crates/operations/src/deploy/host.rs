//! The host that a deploy stops, starts and watches.

use std::path::PathBuf;
use std::time::Duration;

use rickbrain_auth::{Credential, Secrets};
use rickbrain_daemon::{Client, ClientError, Destination, Settings};
use rickbrain_events::{Role, Timestamp};
use rickbrain_journal::{Head, Log, StreamName};
use rickbrain_node::link::branches;
use tokio::time::Instant;

use crate::deploy::probation::{Expected, Probation, Seen};
use crate::deploy::process::{self, BRIEFLY};
use crate::deploy::{Error, Plan, Result};

const LOOK_PERIOD: Duration = Duration::from_millis(500);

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
        let address = self.settings.local_address(self.plan.side())?.to_string();
        let token = Secrets::of(&self.plan.config).read(Credential::OperatorToken)?;
        let destination = Destination::new(&address, self.settings.known_hosts());
        Ok(destination.and_then(|there| Client::new(there, token).get("/api/v1/status")))
    }

    /// Service managers differ on whether stopping what is stopped is an error, so it looks.
    pub(crate) fn stop(&self) -> Result<(), String> {
        let complaint = run(&self.plan.stop).map(|why| format!(": {why}")).unwrap_or_default();
        self.look().map_or(Ok(()), |_| Err(format!("`stop` left the host running{complaint}")))
    }

    /// Returns once the host has stayed well for as long as the plan says.
    pub(crate) fn start(&self, expected: Expected) -> Result<(), String> {
        let complaint = run(&self.plan.start).map(|why| format!(" (`start` said: {why})"));
        let [silence, watch] =
            [self.plan.start_seconds, self.plan.watch_seconds].map(Duration::from_secs);
        let (mut probation, began) = (Probation::new(expected, silence, watch), Instant::now());
        loop {
            let seen = self.look();
            match probation.observe(began.elapsed(), seen) {
                Ok(true) => return Ok(()),
                Ok(false) => std::thread::sleep(LOOK_PERIOD),
                Err(reason) => return Err(reason + &complaint.unwrap_or_default()),
            }
        }
    }

    /// The end of each host's stream.
    pub(crate) fn heads(&self) -> Result<Vec<(StreamName, Head)>> {
        let (log, mut heads) = (Log::on_disk(self.log_directory()), Vec::new());
        for role in [Role::Muscle, Role::Brain] {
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
