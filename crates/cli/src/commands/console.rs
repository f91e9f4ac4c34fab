//! `rickbrain console`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rickbrain_auth::{Secrets, Tokens, random};
use rickbrain_console::{AccessControl, Console};
use rickbrain_daemon::{MuscleOf, Settings};
use rickbrain_journal::SigningKey;
use serde_json::json;
use tokio::net::TcpListener;

use crate::failure::{Failure, Outcome};
use crate::options::LogOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    /// Where to listen. Anywhere but on loopback, it speaks TLS and asks for a token with the read scope
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8083")]
    listen: SocketAddr,
    /// A further host name to answer to, as behind a proxy; may be repeated. It calls for a token
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The config directory whose tokens are accepted, whose muscle takes the commands, and whose
    /// host.toml may have [tls]. Without it the console only reads
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    options.log.open().streams()?;
    let tokens = options.config.as_deref().map(Tokens::of);
    tokens.as_ref().map(Tokens::list).transpose()?;
    let settings = options.config.as_deref().map(Settings::load).transpose()?.map(Arc::new);
    let muscle = settings.clone().map(|settings| MuscleOf::new(settings, None)).transpose()?;
    let muscle = muscle.map(|muscle| Arc::new(muscle) as _);
    let settings = settings.unwrap_or_default();
    let access =
        AccessControl::new(options.listen, &options.allow_host, tokens, settings.console_session())
            .map_err(Failure::input)?;
    let address = options.listen.ip();
    let (settings, key) = match &options.config {
        Some(directory) if !address.to_canonical().is_loopback() => {
            (settings, Secrets::of(directory).console_key()?)
        }
        // Nobody pins what is on loopback.
        _ => (Arc::default(), SigningKey::from_bytes(&random()?)),
    };
    let (acceptor, pem) =
        (settings.acceptor(&key, address)?, settings.certificate(|| Ok(key.clone()), address)?);
    let sha256 = rickbrain_auth::tls::fingerprint(&pem).map_err(Failure::run)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Failure::run)?.block_on(async {
        let failed =
            |cause| Failure::run(format_args!("cannot listen on {}: {cause}", options.listen));
        let listener = TcpListener::bind(options.listen).await.map_err(failed)?;
        let url = rickbrain_console::url(listener.local_addr().map_err(failed)?);
        let token = if access.needs_token() { ", for tokens with the read scope" } else { "" };
        let mut value = json!({ "url": url, "needs_token": access.needs_token() });
        let mut text = format!("The console is at {url}{token}. Ctrl-C stops it.");
        if url.starts_with("https:") {
            text += &format!("\nIts certificate's SHA-256 is {sha256}.");
            (value["certificate"], value["sha256"]) = (json!(pem), json!(sha256));
        }
        out.either(&value, text)?;
        out.flush()?;
        let console = Console { log: options.log.log.clone(), access, muscle };
        console.serve(listener, acceptor).await.map_err(Failure::run)
    })
}
