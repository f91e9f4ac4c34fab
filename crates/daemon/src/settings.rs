//! `host.toml`: what belongs to one machine.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use reqwest::Url;
use rickbrain_auth::read_toml;
use rickbrain_config::ConfigError;
use rickbrain_events::{Account, Symbol};
use rickbrain_node::link::HostKind;
use serde::{Deserialize, Deserializer};

use crate::terminal::TerminalSection;
use crate::tls::TlsSection;

pub const HOST_FILE: &str = "host.toml";
pub const HOST_TEMPLATE: &str = include_str!("host.toml");
pub const GUARD_HOST_TEMPLATE: &str = include_str!("guard_host.toml");

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(skip)]
    directory: PathBuf,
    log: PathBuf,
    low_disk_mb: u64,
    allow_wildcard: bool,
    pub mlflow_url: Option<String>,
    muscle: Section,
    brain: Section,
    mirror: Section,
    pub(crate) tls: TlsSection,
    pub(crate) terminal: TerminalSection,
    pub(crate) calendar: CalendarSection,
    pub(crate) console: ConsoleSection,
    services: ServicesSection,
}

#[cfg(feature = "brain")]
type ServicesSection = rickbrain_outside::Settings;
/// A muscle calls none of them, and may share its file with a brain.
#[cfg(not(feature = "brain"))]
type ServicesSection = serde::de::IgnoredAny;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConsoleSection {
    pub(crate) listen: Option<SocketAddr>,
    pub(crate) allow_hosts: Vec<String>,
    pub(crate) session_seconds: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CalendarSection {
    pub(crate) files: Vec<PathBuf>,
    #[serde(deserialize_with = "web_address")]
    pub(crate) url: Option<Url>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    listen: Option<SocketAddr>,
    #[serde(deserialize_with = "web_address")]
    dead_man_url: Option<Url>,
}

/// The error leaves the text out: such an address is as good as a password.
fn web_address<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Url>, D::Error> {
    let url = Url::parse(&String::deserialize(from)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(Some).ok_or_else(|| serde::de::Error::custom("expected an http or https URL"))
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            directory: PathBuf::new(),
            log: "log".into(),
            low_disk_mb: 2_000,
            allow_wildcard: false,
            mlflow_url: None,
            muscle: Section::default(),
            brain: Section::default(),
            mirror: Section::default(),
            tls: TlsSection::default(),
            terminal: TerminalSection::default(),
            calendar: CalendarSection::default(),
            console: ConsoleSection::default(),
            services: ServicesSection::default(),
        }
    }
}

impl Settings {
    /// The file may be missing, since every key has a default.
    pub fn load(directory: &Path) -> Result<Self, ConfigError> {
        let path = directory.join(HOST_FILE);
        let read = if path.exists() { read_toml(&path)? } else { Self::default() };
        Ok(Self { directory: directory.to_owned(), ..read })
    }

    pub fn load_or_default(directory: &Path) -> Self {
        Self::load(directory).unwrap_or(Self { directory: directory.to_owned(), ..Self::default() })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The only one that `active` trades.
    pub fn account(&self) -> Option<Account> {
        self.terminal.account()
    }

    /// Whether orders go to the real account.
    pub fn is_active(&self) -> bool {
        self.terminal.mode.is_active()
    }

    /// Those that the terminal is asked for.
    pub fn symbols(&self) -> &[Symbol] {
        &self.terminal.symbols
    }

    /// What a brain with these thresholds would call. The keys come from the environment.
    #[cfg(feature = "brain")]
    pub fn services(
        &self,
        thresholds: &rickbrain_config::Thresholds,
    ) -> Result<rickbrain_outside::Services, ConfigError> {
        rickbrain_outside::Services::new(&self.services, thresholds, &|name| {
            std::env::var(name).ok()
        })
        .map_err(|cause| ConfigError::new(self.directory.join(HOST_FILE).display(), None, cause))
    }

    pub fn log(&self) -> PathBuf {
        self.directory.join(&self.log)
    }

    pub fn free_mb_if_low(&self, directory: &Path) -> Option<u64> {
        let free_mb = fs4::available_space(directory).ok()? / 1_000_000;
        (free_mb < self.low_disk_mb).then_some(free_mb)
    }

    fn section(&self, side: HostKind) -> (&Section, u16) {
        match side {
            HostKind::Muscle => (&self.muscle, 8080),
            HostKind::Brain => (&self.brain, 8081),
            HostKind::Mirror => (&self.mirror, 8082),
        }
    }

    pub(crate) fn dead_man_url(&self, side: HostKind) -> Option<Url> {
        self.section(side).0.dead_man_url.clone()
    }

    /// Where to listen, unless the command line says otherwise.
    pub fn listen(
        &self,
        side: HostKind,
        given: Option<SocketAddr>,
    ) -> Result<SocketAddr, ConfigError> {
        let (section, port) = self.section(side);
        let address = given.or(section.listen).unwrap_or((Ipv4Addr::LOCALHOST, port).into());
        if address.ip().to_canonical().is_unspecified() && !self.allow_wildcard {
            let cause = format_args!(
                "{address} is open to every network; listen on one address, or set \
                 allow_wildcard = true"
            );
            return Err(ConfigError::new(self.directory.join(HOST_FILE).display(), None, cause));
        }
        Ok(address)
    }

    fn address_file(&self, side: HostKind) -> PathBuf {
        self.directory.join(format!(".{}-address", side.name()))
    }

    /// Lets `status` and its like find a host that was started with `--listen`.
    pub(crate) fn note_address(&self, side: HostKind, bound: SocketAddr) {
        // A read-only directory is fine: they then go by host.toml.
        let _ = std::fs::write(self.address_file(side), reachable(bound).to_string());
    }

    /// Where the host of this side last listened, if one has run from this directory.
    pub fn noted_address(&self, side: HostKind) -> Option<SocketAddr> {
        std::fs::read_to_string(self.address_file(side)).ok()?.parse().ok()
    }

    /// Where a program on this machine reaches the host.
    pub fn local_address(&self, side: HostKind) -> Result<SocketAddr, ConfigError> {
        self.noted_address(side).map_or_else(|| self.listen(side, None).map(reachable), Ok)
    }
}

pub(crate) fn reachable(bound: SocketAddr) -> SocketAddr {
    match bound {
        _ if !bound.ip().is_unspecified() => bound,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, bound.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, bound.port()).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Settings, String> {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join(HOST_FILE), text).unwrap();
        let settings = Settings::load(directory.path()).map_err(|error| error.to_string())?;
        Ok(Settings { directory: PathBuf::new(), ..settings })
    }

    #[test]
    fn the_template_shows_the_defaults() {
        let uncommented = HOST_TEMPLATE.lines().map(|line| match line.strip_prefix("# ") {
            Some(key) if key.split(' ').nth(1) == Some("=") => key,
            _ => line,
        });
        let shown = load(&uncommented.collect::<Vec<_>>().join("\r\n")).unwrap();
        let defaults = load(HOST_TEMPLATE).unwrap();
        assert_eq!(defaults, Settings::default());
        assert_eq!((shown.log(), shown.low_disk_mb), (defaults.log(), defaults.low_disk_mb));
        assert_eq!(shown.terminal, defaults.terminal);
        for side in [HostKind::Muscle, HostKind::Brain, HostKind::Mirror] {
            assert_eq!(shown.section(side).0.listen, defaults.listen(side, None).ok());
        }
    }

    #[test]
    fn a_wildcard_address_needs_a_setting() {
        for text in ["0.0.0.0:9", "[::]:9", "[::ffff:0.0.0.0]:9"] {
            let address = text.parse().ok();
            assert!(load("").unwrap().listen(HostKind::Muscle, address).is_err(), "{text}");
            assert!(
                load("allow_wildcard = true").unwrap().listen(HostKind::Muscle, address).is_ok()
            );
        }
    }

    #[test]
    fn a_mistake_is_placed_without_repeating_a_secret() {
        let error = load("\n[muscle]\ndead_man_url = \"ftp://x/s3cret\"").unwrap_err();
        assert!(error.contains("host.toml") && error.contains('3') && !error.contains("s3cret"));
        assert!(load("lisen = 1").unwrap_err().contains("lisen"));
    }
}
