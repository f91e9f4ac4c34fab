//! `rickbrain pair`

use clap::Args;
use rickbrain_auth::Code;
use rickbrain_daemon::Settings;
use rickbrain_node::link::HostKind;
use serde_json::json;

use super::Home;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Args)]
#[command(after_help = "Three steps, each of which prints the next:\n  \
    1. on the brain:   rickbrain pair\n  \
    2. on the muscle:  rickbrain pair CODE\n  \
    3. on the brain:   rickbrain pair REPLY")]
pub(crate) struct Options {
    /// The code that the other machine printed
    code: Option<Code>,
    #[command(flatten)]
    home: Home,
    /// In step 1: join as a read-only mirror rather than as the brain
    #[arg(long, conflicts_with = "code")]
    mirror: bool,
    /// In step 2: where the other machine reaches this muscle [default: its listen address]
    #[arg(long, value_name = "HOST:PORT", requires = "code", value_parser = address)]
    address: Option<String>,
}

fn address(text: &str) -> Result<String, &'static str> {
    let (_, port) = text.rsplit_once(':').ok_or("write it as HOST:PORT")?;
    port.parse::<u16>().map(|_| text.to_owned()).map_err(|_| "its port is not a number")
}

pub(super) fn run(options: &Options, out: &mut Output) -> Outcome {
    let directory = &options.home.config;
    let side = if options.mirror { HostKind::Mirror } else { HostKind::Brain };
    let request = Code::request(directory, side)?;
    let own = request.key();
    let (text, next) = match &options.code {
        None => {
            let text = format!("This {}'s key is {own:.16}. On the muscle, run:", side.name());
            (text, Some(request))
        }
        Some(code) if code.key() == own => {
            return Err(Failure::input("this code was made here; give it to the other machine"));
        }
        Some(code @ Code::Request { side, .. }) => {
            let listen = || Settings::load(directory)?.listen(HostKind::Muscle, None);
            let address = match (&options.address, listen()) {
                (Some(address), _) => address.clone(),
                (None, Ok(listen)) if !listen.ip().is_unspecified() => listen.to_string(),
                (None, _) => return Err(Failure::input("give --address for the other machine")),
            };
            let reply = Code::reply(directory, address.clone())?;
            code.accept(directory)?;
            let (side, key) = (side.name(), code.key());
            let text = format!(
                "Trusting the {side} with key {key:.16}. This muscle's key is {own:.16}, and the \
                 {side} will dial {address}.\nOn the {side}, run:"
            );
            (text, Some(reply))
        }
        Some(code @ Code::Reply { address, .. }) => {
            code.accept(directory)?;
            let address = rickbrain_audit::printable(address);
            (format!("Paired with the muscle at {address}, with key {:.16}.", code.key()), None)
        }
    };
    let next = next.map(|code| code.to_string());
    let command = next.as_ref().map(|code| format!("\n\n  rickbrain pair {code}\n"));
    let value = json!({ "key": own.to_string(), "code": next });
    out.either(&value, format_args!("{text}{}", command.unwrap_or_default()))
}
