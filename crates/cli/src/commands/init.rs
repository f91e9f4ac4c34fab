//! `rickbrain init`

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rickbrain_config::{COMPLIANCE_FILE, Config, Preset};
use rickbrain_operations::init::{Written, init};
use serde_json::json;

use crate::failure::Outcome;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// The config directory to write
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
    /// The firm and programme [default: ftmo-swing]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Preset::ALL.map(|one| one.name)).try_map(|name| name.parse::<Preset>()))]
    preset: Option<Preset>,
}

pub(crate) fn run(Options { directory, preset }: &Options, out: &mut Output) -> Outcome {
    let Written { paths: written, preset } = init(directory, *preset)?;
    let paths: Vec<String> = written.iter().map(|path| path.display().to_string()).collect();
    let (hash, preset) = (Config::load(directory)?.hash(), preset.map(|preset| preset.name));
    let text = format!(
        "Wrote\n  {}\nThe rules are {}; config hash {hash}\n\
         Firms change their rules: confirm {COMPLIANCE_FILE} against the firm's current terms.",
        paths.join("\n  "),
        preset.unwrap_or("those that were there"),
    );
    out.either(&json!({ "preset": preset, "files": paths, "config_hash": hash }), text)
}
