//! `rickbrain init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rickbrain_auth::{Credential, Secrets};
use rickbrain_config::{COMPLIANCE_FILE, Config, Preset, THRESHOLDS_FILE};
use rickbrain_daemon::{HOST_FILE, HOST_TEMPLATE};
use rickbrain_mt5::EXPERT_FILES;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::Output;

/// The hashed files are shared through Git. These belong to one machine.
const GIT_IGNORE: &str =
    "/host.toml\n/peers.toml\n/secrets/\n/tokens/\n/log/\n/staging/\n/MQL5/\n/.*-address\n";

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

/// Writes what is missing, so it also completes a directory that holds only the two hashed files.
pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let directory = &options.directory;
    let rules = directory.join(COMPLIANCE_FILE);
    let exists =
        || Failure::input(format_args!("{} exists, and init never overwrites", rules.display()));
    let preset = match (rules.exists(), options.preset) {
        (true, Some(_)) => return Err(exists()),
        (true, None) => None,
        (false, preset) => Some(preset.unwrap_or(Preset::DEFAULT)),
    };
    let text = preset.unwrap_or(Preset::DEFAULT).text();
    let files = [
        (COMPLIANCE_FILE, text.compliance.as_str()),
        (THRESHOLDS_FILE, &text.thresholds),
        (HOST_FILE, HOST_TEMPLATE),
        (".gitignore", GIT_IGNORE),
    ];
    let mut written = Vec::new();
    for (path, text) in files.map(|(name, text)| (directory.join(name), text)) {
        if !path.exists() {
            write_new(&path, text)?;
            written.push(path);
        }
    }
    written.extend(Secrets::of(directory).create_missing()?);
    written.extend(write_expert(directory)?);
    if written.is_empty() {
        return Err(exists());
    }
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

/// Laid out as a terminal's data folder is. Half of one release and half of another would not
/// compile, so the sources are written all together or not at all.
fn write_expert(directory: &Path) -> Outcome<Vec<PathBuf>> {
    let sources = directory.join("MQL5").join("Experts").join("RickBrain");
    let secret = directory.join("MQL5").join("Files").join("RickBrain").join("secret.txt");
    let mut written = Vec::new();
    if !sources.exists() {
        EXPERT_FILES.iter().try_for_each(|(name, text)| write_new(&sources.join(name), text))?;
        written.push(sources);
    }
    if !secret.exists() {
        Secrets::of(directory).copy(Credential::TerminalSecret, &secret)?;
        written.push(secret);
    }
    Ok(written)
}

fn write_new(path: &Path, text: &str) -> Outcome {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    write()
        .map_err(|error| Failure::input(format_args!("cannot write {}: {error}", path.display())))
}
