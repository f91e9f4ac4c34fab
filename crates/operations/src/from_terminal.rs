//! Writing a config directory from what a terminal says of its account.

use std::fs;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use rickbrain_config::{COMPLIANCE_FILE, Config, Preset, read_text};
use rickbrain_daemon::{HOST_FILE, Settings, Terminal};
use rickbrain_events::{ConfigText, Money, Span, Symbol};
use rickbrain_journal::storage::patient;
use rickbrain_mt5::{Surveyed, quoted_text};

use crate::init::{Purpose, init};
use crate::{Error, Result};

/// A guard needs some prices for the server's time, and watches whatever is held in any case.
const GUARDS_SYMBOLS_MAX: usize = 5;

/// A directory that holds the Expert Advisor and its secret, and no rule of anybody's own.
pub struct Unfilled {
    directory: PathBuf,
    purpose: Purpose,
    terminal: Terminal,
    port: u16,
    /// What has been written so far.
    pub paths: Vec<PathBuf>,
}

pub struct Filled {
    /// A sentence for each symbol of Market Watch that could not be taken.
    pub left_out: Vec<String>,
    /// The lines for `[terminal]`, if `host.toml` has been edited and so is left alone.
    pub for_host_toml: Option<String>,
}

/// The preset whose file stands there untouched. Any other file is somebody's work, and stays.
pub fn preset_in(directory: &Path) -> Result<Option<Preset>> {
    let path = directory.join(COMPLIANCE_FILE);
    if !path.exists() {
        return Ok(None);
    }
    let text = read_text(&path)?;
    let untouched = Preset::ALL.into_iter().find(|preset| preset.text().compliance == text);
    untouched.map(Some).ok_or_else(|| {
        Error::input(format_args!(
            "{} has been edited, and init never overwrites. Use another directory, or run \
             `rickbrain doctor --terminal`, which prints the broker's specs",
            path.display()
        ))
    })
}

impl Unfilled {
    pub fn prepare(
        directory: &Path,
        preset: Preset,
        purpose: Purpose,
        port: Option<NonZeroU16>,
    ) -> Result<Self> {
        let paths = match preset_in(directory)? {
            None => init(directory, Some(preset), purpose)?.paths,
            // It refuses a directory that lacks nothing. Whatever else is wrong shows below.
            Some(_) => {
                init(directory, None, purpose).map(|written| written.paths).unwrap_or_default()
            }
        };
        let terminal = Terminal::new(&Settings::load(directory)?, None)?;
        let port = port.map_or(terminal.port(), NonZeroU16::get);
        Ok(Self { directory: directory.to_owned(), purpose, terminal, port, paths })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn survey(&self, symbols: Vec<Symbol>, patience: Span) -> Result<Surveyed> {
        let found = self.terminal.survey(self.port, symbols, patience).map_err(Error::failed)?;
        let absent =
            "no Expert Advisor has dialled. Read its text on the chart, and run this again";
        found.ok_or_else(|| Error::failed(absent))?.map_err(Error::Failed)
    }

    /// Takes out of `found` the symbols that cannot be traded.
    pub fn fill(&mut self, preset: Preset, found: &mut Surveyed, size: Money) -> Result<Filled> {
        if self.purpose == Purpose::Guarding && !found.are_named {
            found.symbols.truncate(GUARDS_SYMBOLS_MAX);
        }
        let (rules, left_out) = rules(preset, found, size)?;
        let keys = self.terminal_keys(found);
        let host = self.directory.join(HOST_FILE);
        let template = self.purpose.host_template();
        let is_untouched = read_text(&host)? == template;
        if is_untouched {
            self.replace(host, &keys.iter().fold(template.to_owned(), with_key))?;
        }
        // Last, so that a run which is cut short can be repeated.
        preset_in(&self.directory)?;
        self.replace(self.directory.join(COMPLIANCE_FILE), &rules)?;
        let lines = keys.map(|(key, value)| format!("{key} = {value}"));
        Ok(Filled { left_out, for_host_toml: (!is_untouched).then(|| lines.join("\n")) })
    }

    fn terminal_keys(&self, found: &Surveyed) -> [(&'static str, String); 4] {
        let symbols: Vec<_> = found.symbols.iter().map(quoted_text).collect();
        [
            ("symbols", format!("[{}]", symbols.join(", "))),
            ("port", self.port.to_string()),
            ("login", found.account.login.to_string()),
            ("server", quoted_text(&found.account.server)),
        ]
    }

    fn replace(&mut self, path: PathBuf, text: &str) -> Result<()> {
        let draft = path.with_extension("new");
        let written = fs::write(&draft, text).and_then(|()| patient::rename(&draft, &path));
        written.map_err(|error| {
            Error::input(format_args!("cannot write {}: {error}", path.display()))
        })?;
        self.paths.extend((!self.paths.contains(&path)).then_some(path));
        Ok(())
    }
}

/// In the place of the template's comment that shows the key.
fn with_key(text: String, (key, value): &(&str, String)) -> String {
    let shows = |line: &str| line.trim_start_matches(['#', ' ']).starts_with(&format!("{key} = "));
    let line = |line| if shows(line) { format!("{key} = {value}\n") } else { format!("{line}\n") };
    text.lines().map(line).collect()
}

/// The file's text, and why each symbol that it lacks was left out.
fn rules(preset: Preset, found: &mut Surveyed, size: Money) -> Result<(String, Vec<String>)> {
    let head = account_rules(preset, found, size);
    let parsed = |blocks: &str| {
        let text = ConfigText { compliance: format!("{head}{blocks}\n"), ..preset.text() };
        Config::parse(&text).map_err(|error| error.without_line())
    };
    let unfit = |why| Error::failed(format_args!("the terminal's answers make no config: {why}"));
    let bare = parsed("").map_err(unfit)?;
    let usable = |symbol| {
        let block = found.block(symbol, &bare).ok_or("the terminal states too little of it")?;
        match parsed(&block)?.rates_missing(symbol, &[symbol]).first() {
            None => Ok(block),
            Some(&currency) => Err(format!(
                "it needs the rate of {currency}, and the terminal has no price for {} yet",
                bare.pairs_giving(currency)
            )),
        }
    };
    let (mut symbols, mut blocks, mut left_out) = (Vec::new(), String::new(), Vec::new());
    for &symbol in &found.symbols {
        match usable(symbol) {
            Ok(block) => {
                symbols.push(symbol);
                blocks += &format!("{block}\n");
            }
            Err(why) => left_out.push(format!("{symbol} cannot be taken: {why}")),
        }
    }
    if let Some(why) = left_out.first().filter(|_| found.are_named || symbols.is_empty()) {
        return Err(Error::failed(format_args!("{why}. Try again later, or without it")));
    }
    found.symbols = symbols;
    parsed(&blocks).map_err(unfit)?;
    Ok((head + &blocks, left_out))
}

/// The preset's text for this account, up to the first block of `symbols`.
fn account_rules(preset: Preset, found: &Surveyed, size: Money) -> String {
    let zone = quoted_text(found.server_zone);
    let own = [
        ("initial_balance:", size.to_string()),
        ("account_currency:", quoted_text(found.currency)),
        (
            "server_zone:",
            format!("{zone}   # by its offset then; a host alerts if the server parts from it"),
        ),
    ];
    let line = |line: &str| match own.iter().find(|(key, _)| line.starts_with(key)) {
        Some((key, value)) => format!("{key} {value}\n"),
        None => format!("{line}\n"),
    };
    let rates =
        found.rates().into_iter().map(|(code, rate)| format!("{}: {rate}", quoted_text(code)));
    format!(
        "{}\n# From here on, as the terminal had it when this was written. Backtests go by it. A host goes by\n\
         # what the terminal says at the time.\n\
         exchange_rates: {{ {} }}\n\
         symbols:\n",
        preset.text().compliance.lines().map(line).collect::<String>(),
        rates.collect::<Vec<_>>().join(", "),
    )
}
