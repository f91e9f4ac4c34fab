//! MetaTrader 5 as a muscle's venue, and as the doctor's patient.

mod calendars;
mod settings;
mod socket;

use std::path::PathBuf;
use std::sync::Arc;

use rickbrain_api::Status;
use rickbrain_auth::approvals::Register;
use rickbrain_config::{Config, ConfigError, STRATEGIES_FILE};
use rickbrain_events::{Account, ExecutionMode, Span, Standing, Symbol, Timestamp};
use rickbrain_mt5::{
    Checkup, DriverError, Finding, SYMBOLS_MAX, Survey, Surveyed, TerminalDriver, Trial, Wire,
};
use rickbrain_muscle::MuscleHost;
use rickbrain_muscle::paper::Progress;
use rickbrain_node::Now;
use tracing::{info, warn};

use self::calendars::CalendarReader;
pub use self::calendars::CalendarSource;
pub(crate) use self::settings::TerminalSection;
use self::socket::Socket;
use crate::clock::Clock;
use crate::{Error, HOST_FILE, Settings, Venue, VenueSource, Wake};

/// The socket wakes the host, so this only paces deadlines.
const PERIOD: Span = Span::from_millis(100);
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

impl VenueSource for Terminal {
    fn has_own_clock(&self) -> bool {
        false
    }

    fn open(&mut self, host: &MuscleHost, now: Now, wake: Wake) -> Result<Box<dyn Venue>, Error> {
        let settings = self.settings_with(&host.node().setup().config)?;
        for &symbol in &settings.symbols {
            host.node().setup().config.require_spec(symbol)?;
        }
        let (mode, file, port) = (self.settings.mode, self.file.clone(), self.port);
        let is_approved = self.is_active() && self.is_approved(host);
        let driver =
            TerminalDriver::new(rickbrain_mt5::Settings { is_approved, ..settings }, host, now);
        let driver = driver.map_err(|obstacle| ConfigError::new(file.display(), None, obstacle))?;
        if let Ok(Some(obstacle)) = driver.held_back(host) {
            warn!(event = "held_back", "Waiting for the brain's copy of the log, since {obstacle}");
        }
        let socket = Socket::listen(port, wake)?;
        info!(event = "awaiting_terminal", "Mode {mode}: the Expert Advisor may dial port {port}");
        let calendars = self.calendars.iter().cloned().map(CalendarReader::new).collect();
        Ok(Box::new(TerminalVenue {
            driver,
            socket,
            calendars,
            named: self.settings.symbols.clone(),
            mode,
            file,
            is_behind: false,
            shown: None,
        }))
    }
}

struct TerminalVenue {
    driver: TerminalDriver,
    socket: Socket,
    calendars: Vec<CalendarReader>,
    /// The symbols of `host.toml`.
    named: Vec<Symbol>,
    mode: ExecutionMode,
    file: PathBuf,
    /// No more is read until what has come is recorded, so a flood waits in the terminal.
    is_behind: bool,
    /// The account whose floors have been announced.
    shown: Option<Account>,
}

impl TerminalVenue {
    fn announce_floors(&mut self, host: &MuscleHost) {
        let account = host.bridge().connection().map(|snapshot| &snapshot.account);
        let news = account.filter(|&account| self.shown.as_ref() != Some(account));
        let Some(account) = news.filter(|_| self.mode.is_active()) else { return };
        let Some(Standing { equity, daily, overall, .. }) = host.bridge().standing() else {
            return;
        };
        warn!(
            event = "active",
            "Real orders go to account {} at {}. Equity {equity:.2}; today's floor {:.2} and the \
             overall floor {:.2}; everything closes at {:.2}",
            account.login,
            account.server,
            daily.floor,
            overall.floor,
            daily.kill.max(overall.kill),
        );
        self.shown = Some(account.clone());
    }
}

impl Venue for TerminalVenue {
    fn mode(&self) -> &'static str {
        self.mode.into()
    }

    fn clock(&self, machine: Now) -> Timestamp {
        self.driver.clock(machine).at
    }

    fn advance(&mut self, host: &mut MuscleHost, now: Now) -> Result<Progress, Error> {
        let (kept, is_started) = (self.driver.clock(now).at, host.node().is_started());
        for reader in self.calendars.iter_mut().filter(|_| is_started) {
            if let Some(event) = reader.poll(&host.bridge().config().rules, kept) {
                host.input(kept, event)?;
            }
        }
        let has_read = !self.is_behind && self.socket.read(now.wall, self.driver.wire())?;
        let advanced = self.driver.advance(host, now);
        self.socket.write(self.driver.wire());
        let was_behind = self.is_behind;
        self.is_behind = advanced.map_err(|error| match error {
            DriverError::Host(error) => Error::Host(error),
            refusal => ConfigError::new(self.file.display(), None, refusal).into(),
        })?;
        self.announce_floors(host);
        let may_have_more = self.is_behind || was_behind || (has_read && self.socket.has_more());
        Ok(if may_have_more { Progress::Busy } else { Progress::Idle(PERIOD) })
    }

    fn admits(&self, config: &Config) -> Result<(), ConfigError> {
        let symbols = watched(&self.named, config)?;
        symbols.iter().try_for_each(|&symbol| config.require_spec(symbol).map(drop))?;
        (self.driver.admits(config, &symbols))
            .map_err(|obstacle| ConfigError::new(self.file.display(), None, obstacle))
    }

    fn take_config(&mut self, config: &Config) {
        self.driver.take_config(config, &watched(&self.named, config).unwrap_or_default());
        self.calendars.iter_mut().for_each(CalendarReader::read_again);
    }

    fn describe(&self, status: &mut Status) {
        status.expert_connected = self.driver.hears_expert();
        let terminal = self.driver.status();
        status.terminal = terminal.map(|terminal| {
            let Account { login, server } = &terminal.account;
            format!("login {login} at {server}; the Expert Advisor is {}", terminal.guard)
        });
        // With no broker at all, recording is all that can go wrong.
        if self.mode == ExecutionMode::Off {
            status.mt5_connected = terminal.is_some();
            status.algo_trading_allowed = terminal.is_some();
        }
    }
}
