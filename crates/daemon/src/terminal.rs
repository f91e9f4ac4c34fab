//! MetaTrader 5 as a muscle's venue, and as the doctor's patient.

mod calendars;
mod settings;
mod socket;
mod venue;

use std::path::PathBuf;
use std::sync::Arc;

use rickbrain_auth::approvals::Register;
use rickbrain_config::{Config, ConfigError, STRATEGIES_FILE};
use rickbrain_events::{Span, Symbol, Timestamp};
use rickbrain_mt5::{Checkup, Finding, SYMBOLS_MAX, Survey, Surveyed, Trial, Wire};
use rickbrain_muscle::MuscleHost;
use rickbrain_node::Now;
use tracing::warn;

pub use self::calendars::CalendarSource;
pub(crate) use self::settings::TerminalSection;
use self::socket::Socket;
use crate::clock::Clock;
use crate::{Error, HOST_FILE, Settings};

/// An Expert Advisor that is attached dials every two seconds.
const GLANCE: Span = Span::seconds(3);

pub struct Terminal {
    settings: rickbrain_mt5::Settings,
    port: u16,
    file: PathBuf,
    calendars: Vec<CalendarSource>,
}

impl Terminal {
    /// As `host.toml` describes it. `waiver` is the operator's reason to skip shadow trading.
    pub fn new(host: &Settings, waiver: Option<String>) -> Result<Self, ConfigError> {
        let (section, file) = (&host.terminal, host.directory().join(HOST_FILE));
        if waiver.is_some() && !section.mode.is_active() {
            let cause = "--waive-shadow is for a start in mode \"active\"";
            return Err(ConfigError::new(file.display(), None, cause));
        }
        let settings = section.for_gateway(host.directory(), waiver)?;
        Ok(Self { settings, port: section.port.get(), file, calendars: CalendarSource::all(host) })
    }

    pub fn is_active(&self) -> bool {
        self.settings.mode.is_active()
    }

    fn settings_with(&self, config: &Config) -> Result<rickbrain_mt5::Settings, ConfigError> {
        let symbols = watched(&self.settings.symbols, config)?;
        Ok(rickbrain_mt5::Settings { symbols, ..self.settings.clone() })
    }

    /// Approvals that cannot be read are none. An account that has traded starts without them.
    fn is_approved(&self, host: &MuscleHost) -> bool {
        let mut register = Register::default();
        if let Err(problem) = register.catch_up(&host.node().setup().log) {
            warn!(event = "approvals_unreadable", "Approvals cannot be read: {problem}");
        }
        self.settings.account.as_ref().is_some_and(|account| register.lets_trade(account))
    }

    /// Takes a muscle's place for a moment. Unless a terminal `is_expected`, this gives None soon
    /// if nothing dials.
    pub fn examine(
        &self,
        config: Config,
        trial: Option<Trial>,
        is_expected: bool,
    ) -> Result<Option<Vec<Finding>>, Error> {
        let settings = self.settings_with(&config)?;
        let (clock, config) = (Clock::start(), config.covering(settings.symbols.iter().copied())?);
        let checkup = Checkup::new(settings, config, trial, clock.now());
        let patience = if is_expected { None } else { Some(GLANCE) };
        let advance = |checkup: &mut Checkup, now| checkup.advance(now).map(<[Finding]>::to_vec);
        converse(self.port, &clock, patience, (checkup, Checkup::wire, advance))
    }

    /// Asks a terminal for its account and for these symbols, or those of its Market Watch. None if
    /// nothing has dialled within `patience`.
    pub fn survey(
        &self,
        port: u16,
        wanted: Vec<Symbol>,
        patience: Span,
    ) -> Result<Option<Result<Surveyed, String>>, Error> {
        let survey = Survey::new(self.settings.secret.clone(), wanted);
        converse(port, &Clock::start(), Some(patience), (survey, Survey::wire, Survey::advance))
    }

    pub fn port(&self) -> u16 {
        self.port
    }
}

/// A strategy's symbols are watched whether or not `host.toml` names them.
fn watched(named: &[Symbol], config: &Config) -> Result<Vec<Symbol>, ConfigError> {
    let mut symbols = named.to_vec();
    let listed = config.roster().into_iter().flat_map(|roster| roster.iter());
    for &symbol in listed.flat_map(|listed| &listed.symbols) {
        if !symbols.contains(&symbol) {
            symbols.push(symbol);
        }
    }
    let count = symbols.len();
    if count > SYMBOLS_MAX {
        let cause = format_args!(
            "with those of {HOST_FILE} it names {count} symbols, and a terminal serves \
             {SYMBOLS_MAX} at most"
        );
        return Err(ConfigError::new(STRATEGIES_FILE, None, cause));
    }
    Ok(symbols)
}

/// Carries a talk's bytes until it has its result, or until nothing has dialled within `patience`.
fn converse<Talk, Found>(
    port: u16,
    clock: &Clock,
    patience: Option<Span>,
    (mut talk, wire, advance): (
        Talk,
        fn(&mut Talk) -> &mut Wire,
        impl Fn(&mut Talk, Now) -> Option<Found>,
    ),
) -> Result<Option<Found>, Error> {
    let thread = std::thread::current();
    let mut socket = Socket::listen(port, Arc::new(move || thread.unpark()))?;
    let mut was_dialled = false;
    loop {
        let now = clock.now();
        was_dialled |= socket.read(now.wall, wire(&mut talk))?;
        let found = advance(&mut talk, now);
        socket.write(wire(&mut talk));
        let is_late = patience.is_some_and(|span| now.wall >= Timestamp::EPOCH + span);
        if found.is_some() || (is_late && !was_dialled) {
            return Ok(found);
        }
        if !socket.has_more() {
            std::thread::park_timeout(std::time::Duration::from_millis(20));
        }
    }
}
