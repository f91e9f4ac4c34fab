//! The terminal as a running muscle's venue.

use std::path::PathBuf;

use rickbrain_api::Status;
use rickbrain_config::{Config, ConfigError};
use rickbrain_events::{Account, ExecutionMode, Span, Standing, Symbol, Timestamp};
use rickbrain_mt5::{DriverError, TerminalDriver};
use rickbrain_muscle::MuscleHost;
use rickbrain_muscle::paper::Progress;
use rickbrain_node::Now;
use tracing::{info, warn};

use super::calendars::CalendarReader;
use super::socket::Socket;
use super::{Terminal, watched};
use crate::{Error, Venue, VenueSource, Wake};

/// The socket wakes the host, so this only paces deadlines.
const PERIOD: Span = Span::from_millis(100);
/// The Expert Advisor beats every second, unless an order or a chart keeps it waiting.
const SILENCE_SHOWN: Span = Span::seconds(8);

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

    fn describe(&self, status: &mut Status, now: Now) {
        status.expert_silent = self.driver.silence(now).is_some_and(|it| it >= SILENCE_SHOWN);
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
