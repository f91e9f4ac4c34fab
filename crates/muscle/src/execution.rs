//! The execution mode, and what each account has behind it when it asks to trade.

use std::collections::BTreeMap;

use rickbrain_config::Config;
use rickbrain_events::{Account, Command, Event, ExecutionMode, Record, Span, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Execution {
    mode: ExecutionMode,
    /// By login and server.
    shadowed: BTreeMap<(u64, String), Span>,
    /// The account being shadowed, and up to when that is counted.
    shadowing: Option<(Account, Timestamp)>,
    /// The time up to a config counts if a reload follows it. Before a start it was downtime.
    before_config: Option<(Account, Timestamp)>,
    admitted: Vec<Account>,
    /// Guarding needs no shadow trading and no signature, so it must not stand in for them.
    only_guards: bool,
}

impl Execution {
    /// That of the latest start.
    pub fn mode(&self) -> ExecutionMode {
        self.mode
    }

    /// How long the muscle has shadow-traded with a terminal on line on this account.
    pub fn shadowed(&self, account: &Account) -> Span {
        self.shadowed.get(&(account.login, account.server.clone())).copied().unwrap_or_default()
    }

    /// The accounts that have been active with a strategy before, or whose shadow trading was waived.
    pub fn admitted(&self) -> &[Account] {
        &self.admitted
    }

    pub(crate) fn note(&mut self, record: &Record) {
        match &record.event {
            Event::Commanded(order) if order.command == Command::Reload => {
                self.shadowing = self.before_config.take();
                self.count_shadow(record.at);
            }
            Event::ConfigLoaded(loaded) => {
                self.before_config = self.shadowing.take();
                self.only_guards = loaded.strategies.is_some()
                    && Config::recorded(loaded).is_ok_and(|config| config.only_guards());
            }
            Event::ExecutionChosen(chosen) => self.mode = chosen.mode,
            Event::TerminalConnected(terminal) => match terminal.mode {
                ExecutionMode::Off => {}
                ExecutionMode::Shadow => {
                    self.shadowing = Some((terminal.account.clone(), record.at));
                }
                ExecutionMode::Active => self.admit(&terminal.account),
            },
            Event::TerminalLost(_) => {
                self.count_shadow(record.at);
                self.shadowing = None;
            }
            Event::ShadowWaived(waiver) => self.admit(&waiver.account),
            _ => self.count_shadow(record.at),
        }
    }

    fn admit(&mut self, account: &Account) {
        if !self.only_guards && !self.admitted.contains(account) {
            self.admitted.push(account.clone());
        }
    }

    fn count_shadow(&mut self, now: Timestamp) {
        let Some((account, counted_until)) = &mut self.shadowing else { return };
        let total = self.shadowed.entry((account.login, account.server.clone())).or_default();
        *total = (now + *total) - std::mem::replace(counted_until, now);
    }
}
