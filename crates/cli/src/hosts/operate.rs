//! `rickbrain status`, `halt`, `resume`, `close`, `flatten` and `account`: requests to a running host.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use rickbrain_api::{OpenPosition, Recorded, Status, command_request};
use rickbrain_auth::{Credential, Secrets};
use rickbrain_daemon::{Client, Destination, Settings};
use rickbrain_events::{Command, Strategy, Ticket};
use serde::Deserialize;

use super::{Home, certificate, side_that_runs, sides_that_run};
use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Target {
    #[command(flatten)]
    pub(super) home: Home,
    /// The host's address [default: the one that runs from the config directory]. For another
    /// machine's host, put one of its tokens in RICKBRAIN_TOKEN
    #[arg(long, value_name = "ADDR")]
    url: Option<String>,
    /// What `rickbrain certificate` printed on that host, unless this directory is paired with it
    /// [default: RICKBRAIN_CERTIFICATE]
    #[arg(long, value_name = "FILE", requires = "url")]
    certificate: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Order {
    #[command(flatten)]
    pub(super) target: Target,
    /// Why, for the log
    #[arg(long, value_name = "TEXT")]
    pub(super) reason: Option<String>,
}

#[derive(Args)]
pub(crate) struct Pause {
    #[command(flatten)]
    pub(super) order: Order,
    /// Only this strategy
    #[arg(long, value_name = "NAME")]
    pub(super) strategy: Option<Strategy>,
}

#[derive(Args)]
pub(crate) struct Close {
    /// Its ticket, as `status` shows it, or the symbol of the only one
    #[arg(value_name = "TICKET|SYMBOL")]
    position: String,
    #[command(flatten)]
    order: Order,
    /// Close at once, even while the firm bans closing for news. That may end the account
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub(crate) struct Flatten {
    #[command(flatten)]
    pub(super) order: Order,
    /// Close at once, even while the firm bans closing for news. That may end the account
    #[arg(long)]
    pub(super) force: bool,
}

#[derive(Subcommand)]
pub(crate) enum AccountCommand {
    /// Start afresh on the account that the terminal now shows
    Switch(Order),
}

impl Target {
    fn client(&self, usual: impl FnOnce(&Settings) -> Outcome<Destination>) -> Outcome<Client> {
        let directory = &self.home.config;
        let destination = match &self.url {
            // A mistake in host.toml must not stand between the operator and a host that is named.
            Some(url) => Destination::new(
                url,
                match certificate::pinned(self.certificate.as_slice())? {
                    Some(pin) => pin,
                    None => Settings::load_or_default(directory).known_hosts(),
                },
            )?,
            None => usual(&Settings::load(directory)?)?,
        };
        Ok(Client::new(destination, Secrets::of(directory).read(Credential::OperatorToken)?))
    }

    pub(super) fn status(&self) -> Outcome<Status> {
        let client = self.client(|settings| Ok(settings.local_host(side_that_runs(settings))?))?;
        serde_json::from_value(client.get("/api/v1/status")?).map_err(Failure::run)
    }

    /// The one that is named, or each that has run from the directory, the muscle first.
    pub(super) fn every_host(&self) -> Outcome<Vec<Client>> {
        let mut sides = sides_that_run(&Settings::load_or_default(&self.home.config));
        if self.url.is_some() {
            sides.truncate(1);
        }
        sides
            .into_iter()
            .map(|side| self.client(|settings| Ok(settings.local_host(side)?)))
            .collect()
    }

    fn muscle(&self) -> Outcome<Client> {
        self.client(|settings| Ok(settings.muscle()?))
    }
}

pub(super) fn status(target: &Target, out: &mut Output) -> Outcome {
    let status = target.status()?;
    out.either(&status, &status)
}

pub(super) fn close(Close { position: named, order, force }: &Close, out: &mut Output) -> Outcome {
    let position = match named.parse() {
        Ok(ticket) => Ticket(ticket),
        Err(_) => match open_positions(&order.target, named)?.as_slice() {
            [only] => only.ticket,
            [] => {
                return Err(Failure::input(format_args!("no position of ours is open in {named}")));
            }
            several => {
                let all: Vec<_> = several
                    .iter()
                    .map(|one| format!("{} ({})", one.ticket, one.strategy))
                    .collect();
                return Err(Failure::input(format_args!(
                    "{named} has several; give one of {}",
                    all.join(", ")
                )));
            }
        },
    };
    command(Command::Close { position, force: *force }, order, out)
}

fn muscle_status(target: &Target) -> Outcome<Status> {
    serde_json::from_value(target.muscle()?.get("/api/v1/status")?).map_err(Failure::run)
}

fn open_positions(target: &Target, symbol: &str) -> Outcome<Vec<OpenPosition>> {
    // Unlike the status, this waits for no file to be read.
    let answer = target.muscle()?.get("/api/v1/positions")?;
    let positions = Vec::<OpenPosition>::deserialize(&answer["positions"]).map_err(Failure::run)?;
    Ok(positions.into_iter().filter(|open| open.symbol.as_str() == symbol).collect())
}

pub(super) fn command(command: Command, order: &Order, out: &mut Output) -> Outcome {
    let (path, body) = command_request(command, order.reason.as_deref());
    let answer = order.target.muscle()?.post(path, &body)?;
    let mut text = Recorded::deserialize(&answer).map_err(Failure::run)?.in_words().join("\n");
    // The command has been taken, so a token that may not read the status is no failure.
    if command.flattens()
        && muscle_status(&order.target).is_ok_and(|status| !status.other_positions.is_empty())
    {
        text += "\nYour own positions STAY OPEN; close them in the terminal.";
    }
    out.either(&answer, text)
}
