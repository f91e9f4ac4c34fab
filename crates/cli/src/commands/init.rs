//! `rickbrain init`

use std::io::IsTerminal;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rickbrain_audit::printable;
use rickbrain_config::{COMPLIANCE_FILE, Config, Preset};
use rickbrain_daemon::HOST_FILE;
use rickbrain_events::{Money, Span, Symbol};
use rickbrain_operations::from_terminal::{Filled, Unfilled, preset_in};
use rickbrain_operations::init::{Purpose, Written, init};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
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
    /// Run no strategy, and only guard what you trade by hand or with another Expert Advisor
    #[arg(long)]
    guard: bool,
    /// Wait for the Expert Advisor, and take the account and the specs from its terminal
    #[arg(long)]
    from_terminal: bool,
    /// What to trade, such as US100 or gold; may be repeated [default: all of Market Watch]
    #[arg(long, value_delimiter = ',', requires = "from_terminal")]
    symbol: Vec<Symbol>,
    /// The account's size [default: its first deposit]
    #[arg(long, value_name = "AMOUNT", requires = "from_terminal")]
    initial_balance: Option<Money>,
    /// The Expert Advisor's MusclePort [default: host.toml's]
    #[arg(long, requires = "from_terminal")]
    port: Option<NonZeroU16>,
    /// How long to wait for it
    #[arg(long, value_name = "SECONDS", default_value_t = 900, requires = "from_terminal")]
    wait: u32,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let directory = &options.directory;
    let purpose = Purpose::of(directory, options.guard)?;
    if options.from_terminal {
        return from_terminal(options, purpose, out);
    }
    let written = init(directory, options.preset, purpose)?;
    let (figures, mut text) = summary(directory, &written)?;
    if options.guard {
        text += &format!(
            "\nNothing is guarded yet. To install the Expert Advisor and take the account from its \
             terminal:\n  rickbrain init {} --from-terminal",
            crate::site::quoted(directory)
        );
    }
    out.either(&figures, text)
}

fn summary(directory: &Path, written: &Written) -> Outcome<(Value, String)> {
    let paths: Vec<String> = written.paths.iter().map(|path| path.display().to_string()).collect();
    let (hash, preset) = (Config::load(directory)?.hash(), written.preset.map(|one| one.name));
    let text = format!(
        "Wrote\n  {}\nThe rules are {}; config hash {hash}\n\
         Firms change their rules: confirm {COMPLIANCE_FILE} against the firm's current terms.",
        paths.join("\n  "),
        preset.unwrap_or("those that were there"),
    );
    Ok((json!({ "preset": preset, "files": paths, "config_hash": hash }), text))
}

fn from_terminal(options: &Options, purpose: Purpose, out: &mut Output) -> Outcome {
    let directory = &options.directory;
    let names = Preset::ALL.map(|one| one.name).join(", ");
    let question = format!("Which firm's rules? One of {names} [{}]", Preset::DEFAULT.name);
    let preset = options.preset.or(preset_in(directory)?).or_else(|| ask(&question));
    let preset = preset.unwrap_or(Preset::DEFAULT);
    let mut unfilled = Unfilled::prepare(directory, preset, purpose, options.port)?;
    eprintln!(
        "Waiting for the Expert Advisor on port {}. If it is not running yet:\n  \
         1. Copy {} over the MQL5 folder in the terminal's File > Open Data Folder.\n  \
         2. In MetaEditor, compile the .mq5 files in Experts\\RickBrain and Services\\RickBrain (F7).\n  \
         3. In Tools > Options > Expert Advisors, allow algorithmic trading and add 127.0.0.1.\n  \
         4. Add the service from the Navigator, and drag the Expert Advisor onto one chart.",
        unfilled.port(),
        directory.join("MQL5").display(),
    );
    let mut found = unfilled.survey(options.symbol.clone(), Span::seconds(options.wait))?;
    let unknown = format!(
        "the account holds {:.2} {}, and its history shows no first deposit",
        found.balance, found.currency
    );
    let size = (options.initial_balance.or(found.funding))
        .or_else(|| ask(&format!("Every floor hangs from the account's size: {unknown}. Its size")))
        .ok_or_else(|| Failure::input(format_args!("{unknown}; give --initial-balance")))?;
    let Filled { left_out, for_host_toml } = unfilled.fill(preset, &mut found, size)?;

    let written = Written { paths: unfilled.paths, preset: Some(preset) };
    let (mut figures, mut text) = summary(directory, &written)?;
    let symbols: Vec<_> = found.symbols.iter().map(Symbol::as_str).collect();
    text += &format!(
        "\nAccount {} at {}: {size:.2} {}, with the server's clock at {}\nSymbols: {}",
        found.account.login,
        printable(&found.account.server),
        found.currency,
        found.server_zone,
        symbols.join(", "),
    );
    text.extend(left_out.iter().map(|why| format!("\n{}", printable(why))));
    let (if_netting, aim) = match purpose {
        Purpose::Trading => {
            ("it can be shadowed, but real orders need a hedging one", "trade in shadow")
        }
        Purpose::Guarding => ("only a hedging one can be guarded", "guard it"),
    };
    if !found.is_hedging {
        text += &format!("\nIt is a netting account: {if_netting}.");
    }
    if let Some(lines) = &for_host_toml {
        text +=
            &format!("\n{HOST_FILE} has been edited, so put these under its [terminal]:\n{lines}");
    }
    text += &format!("\nTo {aim}: rickbrain run --config {}", crate::site::quoted(directory));
    figures["account"] = json!(found.account);
    figures["account_currency"] = json!(found.currency);
    figures["initial_balance"] = json!(size);
    figures["server_zone"] = json!(found.server_zone);
    figures["symbols"] = json!(found.symbols);
    figures["left_out"] = json!(left_out);
    figures["for_host_toml"] = json!(for_host_toml);
    out.either(&figures, text)
}

/// None where nobody is there to answer, or the answer is empty.
fn ask<T: FromStr<Err: std::fmt::Display>>(question: &str) -> Option<T> {
    let input = Some(std::io::stdin()).filter(IsTerminal::is_terminal)?;
    let mut lines = input.lines();
    loop {
        eprint!("{question}: ");
        let line = lines.next()?.ok().filter(|line| !line.trim().is_empty())?;
        match line.trim().parse() {
            Ok(answer) => return Some(answer),
            Err(mistake) => eprintln!("{}", printable(&mistake.to_string())),
        }
    }
}
