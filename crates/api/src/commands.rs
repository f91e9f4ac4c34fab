//! An operator's command as a caller sends it, and what the muscle answers.

use rickbrain_auth::Scope;
use rickbrain_events::{Command, HaltKind, Strategy, StreamId, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The path to post to, and the body.
pub fn command_request(command: Command, reason: Option<&str>) -> (&'static str, Value) {
    let (path, mut body) = match command {
        Command::Halt => ("/api/v1/halt", json!({})),
        Command::HaltStrategy(name) => ("/api/v1/halt", json!({ "strategy": name })),
        Command::Resume => ("/api/v1/resume", json!({})),
        Command::ResumeStrategy(name) => ("/api/v1/resume", json!({ "strategy": name })),
        Command::Flatten => ("/api/v1/flatten", json!({})),
        Command::FlattenNow => ("/api/v1/flatten", json!({ "force": true })),
        Command::Close { position, force } => {
            ("/api/v1/close", json!({ "ticket": position, "force": force }))
        }
        Command::SwitchAccount => ("/api/v1/account/switch", json!({})),
        Command::Reload => ("/api/v1/reload", json!({})),
    };
    body["reason"] = json!(reason);
    (path, body)
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Recorded {
    pub(crate) command: Command,
    /// What still stops entries. `resume` lifts only the operator's halt.
    pub(crate) halts: Vec<HaltKind>,
    #[serde(default)]
    pub(crate) halted_strategies: Vec<Strategy>,
    pub(crate) open_positions: usize,
    /// The firm bans closing for news until then, so `flatten` waits.
    pub(crate) flatten_waits_until: Option<Timestamp>,
}

impl Recorded {
    /// What is being done, and how things then stand.
    pub fn in_words(&self) -> [String; 2] {
        let of_strategies =
            self.halted_strategies.iter().map(|name| format!("the operator for {name}"));
        let halts: Vec<_> =
            self.halts.iter().map(HaltKind::to_string).chain(of_strategies).collect();
        let entries = match halts.as_slice() {
            [] => "No halt is in force".to_owned(),
            _ => format!("Entries are stopped by {}", halts.join(" and ")),
        };
        let done = match self.flatten_waits_until.filter(|_| self.command.flattens()) {
            Some(until) => format!(
                "Halted. The firm bans closing for news until {until}, so those positions close \
                 then; `flatten --force` closes them now."
            ),
            None => done(self.command).to_owned(),
        };
        [done, format!("{entries}; open positions: {}.", self.open_positions)]
    }
}

fn done(command: Command) -> &'static str {
    match command {
        Command::Halt => "Halted. Open positions are still managed.",
        Command::Resume => "The operator's halt is lifted.",
        Command::Flatten | Command::FlattenNow => "Halted, and closing our positions.",
        Command::HaltStrategy(_) => "That strategy is halted. Its positions are still managed.",
        Command::ResumeStrategy(_) => "That strategy's halt is lifted.",
        Command::Close { force: true, .. } => "Closing that position.",
        Command::Close { .. } => {
            "Closing that position, as soon as the market and the firm's rules allow."
        }
        Command::SwitchAccount => "Switched to the terminal's account.",
        Command::Reload => "The edited files are in force.",
    }
}

/// What the muscle knows of a token that may command it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Operator {
    /// Commands are recorded under it.
    pub name: Strategy,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub scopes: Vec<Scope>,
    /// Those in the muscle's log, which tell one account's muscle from another's.
    pub streams: Vec<StreamId>,
}

impl Operator {
    pub const PATH: &str = "/api/v1/operator";
}
