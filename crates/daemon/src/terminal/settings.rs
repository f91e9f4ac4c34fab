//! `[terminal]` in `host.toml`.

use std::num::{NonZeroU16, NonZeroU64};
use std::path::Path;

use rickbrain_auth::{Credential, Secrets};
use rickbrain_config::ConfigError;
use rickbrain_events::{Account, ExecutionMode, Symbol};
use rickbrain_mt5::SYMBOLS_MAX;
use secrecy::ExposeSecret;
use serde::Deserialize;

use crate::HOST_FILE;

const BARS_AN_HOUR: u32 = 12;
/// Just under the 100,000 bars that a terminal keeps unless told otherwise.
const BACKFILL_HOURS_MAX: u32 = 8_000;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TerminalSection {
    pub(crate) mode: ExecutionMode,
    pub(super) port: NonZeroU16,
    pub(crate) symbols: Vec<Symbol>,
    backfill_hours: u32,
    login: Option<NonZeroU64>,
    server: Option<String>,
}

impl Default for TerminalSection {
    fn default() -> Self {
        Self {
            mode: ExecutionMode::Shadow,
            port: const { NonZeroU16::new(8090).unwrap() },
            symbols: vec![Symbol::literal("BTCUSD")],
            backfill_hours: 1_500,
            login: None,
            server: None,
        }
    }
}

impl TerminalSection {
    pub(crate) fn account(&self) -> Option<Account> {
        let pinned = self.login.zip(self.server.clone());
        pinned.map(|(login, server)| Account { login: login.get(), server })
    }

    pub(super) fn for_gateway(
        &self,
        directory: &Path,
        waiver: Option<String>,
    ) -> Result<rickbrain_mt5::Settings, ConfigError> {
        if let Some(cause) = self.mistake() {
            let file = directory.join(HOST_FILE);
            return Err(ConfigError::new(file.display(), None, format_args!("[terminal] {cause}")));
        }
        let (secrets, credential) = (Secrets::of(directory), Credential::TerminalSecret);
        let secret = secrets.read(credential)?.expose_secret().parse();
        let file = secrets.path(credential);
        Ok(rickbrain_mt5::Settings {
            mode: self.mode,
            account: self.account(),
            symbols: self.symbols.clone(),
            backfill_bars: self.backfill_hours * BARS_AN_HOUR,
            secret: secret.map_err(|cause| ConfigError::new(file.display(), None, cause))?,
            waiver,
            is_approved: false,
        })
    }

    fn mistake(&self) -> Option<String> {
        if !(1..=SYMBOLS_MAX).contains(&self.symbols.len()) {
            return Some(format!("symbols must list 1 to {SYMBOLS_MAX}"));
        }
        // It would be sent twice, tick for tick.
        let mut listed = self.symbols.iter().enumerate();
        if let Some((_, twice)) = listed.find(|(at, symbol)| self.symbols[..*at].contains(symbol)) {
            Some(format!("symbols lists {twice} twice"))
        } else if self.backfill_hours > BACKFILL_HOURS_MAX {
            Some(format!("backfill_hours may be {BACKFILL_HOURS_MAX} at most"))
        } else if self.login.is_some() != self.server.is_some() {
            Some("login and server go together".to_owned())
        } else {
            None
        }
    }
}
