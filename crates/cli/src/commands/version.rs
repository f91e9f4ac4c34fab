//! `rickbrain version`

use std::env::consts::{ARCH, OS};

use rickbrain_operations::deploy::{About, Edition};

use crate::VERSION;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

pub(crate) fn run(out: &mut Output) -> Outcome {
    let about = About {
        version: VERSION.to_owned(),
        edition: if cfg!(feature = "brain") { Edition::Full } else { Edition::Muscle },
        platform: format!("{OS}-{ARCH}"),
        log_format: env!("RICKBRAIN_LOG_FORMAT").parse().map_err(Failure::run)?,
    };
    let About { version, edition, platform, log_format } = &about;
    out.either(&about, format_args!("rickbrain {version} {edition} {platform} format-{log_format}"))
}
