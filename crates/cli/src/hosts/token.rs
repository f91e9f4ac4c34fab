//! `rickbrain token`

use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rickbrain_auth::{Grant, Scope, TokenId, Tokens};
use rickbrain_config::Config;
use rickbrain_events::Strategy;
use secrecy::ExposeSecret;
use serde_json::json;
use strum::VariantNames;

use super::Home;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum TokenCommand {
    /// Print a new token. Only its hash is stored, so it cannot be shown again
    Create {
        /// What it may do; repeat it or separate them with commas
        #[arg(long, required = true, value_delimiter = ',')]
        #[arg(value_parser = PossibleValuesParser::new(Scope::VARIANTS).try_map(|name| name.parse::<Scope>()))]
        scope: Vec<Scope>,
        /// Who its holder is in the log. Tokens of one name act as one strategy
        #[arg(long, default_value = "external")]
        name: Strategy,
        #[command(flatten)]
        home: Home,
    },
    /// List each token's id, name and scopes
    List(Home),
    /// Revoke a token at once, also for connections that are open
    Revoke {
        /// An id from `token list`, or a name to revoke all its tokens
        #[arg(value_name = "ID_OR_NAME")]
        which: String,
        #[command(flatten)]
        home: Home,
    },
}

pub(super) fn run(command: TokenCommand, out: &mut Output) -> Outcome {
    match command {
        TokenCommand::Create { scope, name, home } => {
            // A token in a directory that no host runs from would only puzzle its owner.
            Config::load(&home.config)?;
            let grant = Grant { name, scopes: scope.into_iter().collect() };
            let secret = Tokens::of(&home.config).create(&grant)?;
            let (token, id) = (secret.expose_secret(), TokenId::of(secret.expose_secret()));
            let value = json!({ "token": token, "id": id.to_string(), "name": name, "scopes": grant.scopes });
            out.either(&value, token)
        }
        TokenCommand::List(home) => print(&Tokens::of(&home.config).list()?, "", out),
        TokenCommand::Revoke { which, home } => match Tokens::of(&home.config).revoke(&which)? {
            revoked if revoked.is_empty() => {
                Err(Failure::input("no token has that id or name; see `rickbrain token list`"))
            }
            revoked => print(&revoked, "Revoked ", out),
        },
    }
}

fn print(tokens: &[(TokenId, Grant)], lead: &str, out: &mut Output) -> Outcome {
    tokens.iter().try_for_each(|(id, Grant { name, scopes })| {
        let words: Vec<String> = scopes.iter().map(Scope::to_string).collect();
        let value = json!({ "id": id.to_string(), "name": name, "scopes": scopes });
        out.either(&value, format_args!("{lead}{id}  {name:<20} {}", words.join(", ")))
    })
}
