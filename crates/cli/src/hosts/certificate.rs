//! `rickbrain certificate`, and the option that takes what it prints.

use std::path::PathBuf;

use clap::Args;
use rickbrain_auth::Secrets;
use rickbrain_auth::tls::Pin;
use rickbrain_daemon::Settings;
use serde_json::json;

use super::Home;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    home: Home,
    /// Write it to this file, and print its fingerprint
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn run(options: &Options, out: &mut Output) -> Outcome {
    let directory = &options.home.config;
    let settings = Settings::load(directory)?;
    let address = settings.local_address(super::side_that_runs(&settings))?;
    let pem = settings.certificate(|| Secrets::of(directory).host_key(), address.ip())?;
    let sha256 = rickbrain_auth::tls::fingerprint(&pem).map_err(Failure::run)?;
    let value = json!({ "certificate": pem, "sha256": sha256 });
    let Some(path) = &options.out else { return out.either(&value, pem.trim_end()) };
    let place = path.display();
    std::fs::write(path, &pem).map_err(|cause| Failure::run(format_args!("{place}: {cause}")))?;
    out.either(&value, format_args!("Wrote {place}. It is no secret. Its SHA-256 is {sha256}."))
}

/// Those given, or else the one that RICKBRAIN_CERTIFICATE names.
pub(crate) fn pinned(given: &[PathBuf]) -> Outcome<Option<Pin>> {
    let named = std::env::var_os("RICKBRAIN_CERTIFICATE").filter(|path| !path.is_empty());
    let named = named.map(PathBuf::from);
    let files = if given.is_empty() { named.as_slice() } else { given };
    (!files.is_empty()).then(|| Pin::certificates(files).map_err(Failure::input)).transpose()
}
