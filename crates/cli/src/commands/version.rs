//! `rickbrain version`

use std::env::consts::{ARCH, OS};

use rickbrain_events::{LOG_FORMAT, RulesRevision};
use rickbrain_operations::deploy::{About, Edition};

use crate::VERSION;
use crate::failure::Outcome;
use crate::output::Output;

pub(crate) fn run(out: &mut Output) -> Outcome {
    let about = About {
        version: VERSION.to_owned(),
        edition: if cfg!(feature = "brain") { Edition::Full } else { Edition::Muscle },
        platform: format!("{OS}-{ARCH}"),
        log_format: LOG_FORMAT,
        terminal_protocol: rickbrain_mt5::PROTOCOL_VERSION.to_owned(),
    };
    let About { version, edition, platform, log_format, .. } = &about;
    let mut value = serde_json::json!(about);
    value["rules_revision"] = RulesRevision::CURRENT.0.into();
    out.either(&value, format_args!("rickbrain {version} {edition} {platform} format-{log_format}"))
}
