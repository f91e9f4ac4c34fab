//! `strategies.yaml`: what runs on the account.

use std::collections::BTreeMap;

use rickbrain_events::{Factor, Strategy, Symbol, Timeframe, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::check::{Checked, Fault, fraction, require, within};
use crate::exits::ExitChanges;
use crate::parse::typed;
use crate::specs::Specs;
use crate::symbols::require_specs;
use crate::{Config, ConfigError};

pub const STRATEGIES_FILE: &str = "strategies.yaml";
const STRATEGIES_MAX: usize = 100;
/// The end of 2026.
const REGIME_CHOSEN_AT: Timestamp = Timestamp::from_millis(1_798_761_600_000);
/// The one parameter of `regime`.
const TIMEFRAME: &str = "timeframe";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Roster(Vec<Listed>);

/// One strategy. It is a `program`, a `builtin` or a caller over `http`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Listed {
    pub name: Strategy,
    /// From the config directory.
    pub program: Option<String>,
    pub builtin: Option<Builtin>,
    /// It is the holder of the token that has its name.
    #[serde(default)]
    pub http: bool,
    /// Every symbol, if empty. A program and `regime` need their own.
    #[serde(default)]
    pub symbols: Vec<Symbol>,
    #[serde(default)]
    pub params: Map<String, Value>,
    /// It can only lower the account's.
    pub risk_per_trade_pct: Option<Factor>,
    /// Without one it is never suspended.
    #[serde(default = "yes")]
    pub heartbeat: bool,
    /// How long a program may take over a bar.
    #[serde(default = "answer_seconds")]
    pub answer_seconds: u32,
    /// Its instructions wait out `loss_cooldown_hours`, as signals do.
    #[serde(default)]
    pub loss_cooldown: bool,
    /// Its instructions open nothing that is correlated with what the account holds.
    #[serde(default)]
    pub one_per_group: bool,
    /// An instruction that states an `entropy` must exceed this.
    pub entropy_min: Option<f64>,
    /// For its 0/1 signals.
    #[serde(default)]
    pub exits: ExitChanges,
    #[serde(default)]
    pub exits_by_symbol: BTreeMap<Symbol, ExitChanges>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Builtin {
    Scientist,
    /// Experimental: long while the jump model says bull.
    Regime,
}

const fn yes() -> bool {
    true
}

const fn answer_seconds() -> u32 {
    10
}

impl Roster {
    /// Each entry as it is spelt.
    pub(crate) fn stated(text: &str) -> Result<Vec<Value>, ConfigError> {
        let entries: Option<Vec<Value>> = serde_saphyr::from_str(text).map_err(|error| {
            let line = error.location().map(|location| location.line() as usize);
            let error = format!("it is a list of strategies: {}", error.without_snippet());
            ConfigError::syntax(STRATEGIES_FILE, text, line, error)
        })?;
        Ok(entries.unwrap_or_default())
    }

    /// Its form alone. `text` is what an error's line is looked for in.
    pub(crate) fn of(entries: Vec<Value>, text: &str) -> Result<Self, ConfigError> {
        if entries.len() > STRATEGIES_MAX {
            let cause = format_args!("it may list {STRATEGIES_MAX} strategies at most");
            return Err(ConfigError::new(STRATEGIES_FILE, None, cause));
        }
        let mut roster = Self::default();
        for (index, entry) in entries.into_iter().enumerate() {
            let listed = typed(entry).and_then(|one| roster.admit(&one).map(|()| one.filled_in()));
            roster.0.push(listed.map_err(|fault| place(fault, index, text))?);
        }
        Ok(roster)
    }

    fn admit(&self, listed: &Listed) -> Checked {
        require(self.get(listed.name).is_none(), "name", "is taken by an earlier strategy")?;
        let is_second = listed.builtin == Some(Builtin::Scientist) && self.scientist().is_some();
        require(!is_second, "builtin", "the scientist can be listed once")?;
        listed.check()
    }

    pub(crate) fn check_symbols(&self, specs: &Specs, text: &str) -> Result<(), ConfigError> {
        self.iter().enumerate().try_for_each(|(index, listed)| {
            require_specs("symbols", &listed.named_symbols().collect::<Vec<_>>(), specs)
                .map_err(|fault| place(fault, index, text))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Listed> {
        self.0.iter()
    }

    pub fn get(&self, name: Strategy) -> Option<&Listed> {
        self.iter().find(|listed| listed.name == name)
    }

    fn scientist(&self) -> Option<&Listed> {
        self.iter().find(|listed| listed.builtin == Some(Builtin::Scientist))
    }
}

/// An entry begins with a dash as far out as the first one.
fn place(fault: Fault, index: usize, text: &str) -> ConfigError {
    let entries = text.lines().zip(1..).filter(|(line, _)| line.trim_start().starts_with("- "));
    let dashes = entries.map(|(line, number)| (line.find('-'), number));
    let outermost = dashes.clone().next().map(|(indent, _)| indent);
    let line = dashes.filter(|&(indent, _)| Some(indent) == outermost).nth(index);
    let error = ConfigError::at_key(STRATEGIES_FILE, fault.key, fault.cause);
    ConfigError { line: line.map(|(_, number)| number), ..error }
}

impl Listed {
    pub fn trades(&self, symbol: Symbol) -> bool {
        self.symbols.is_empty() || self.symbols.contains(&symbol)
    }

    pub fn named_symbols(&self) -> impl Iterator<Item = Symbol> {
        self.symbols.iter().chain(self.exits_by_symbol.keys()).copied()
    }

    /// The bars that it decides on, if it is `regime`.
    pub fn regime_timeframe(&self) -> Option<Timeframe> {
        self.builtin.filter(|&builtin| builtin == Builtin::Regime)?;
        let Some(stated) = self.params.get(TIMEFRAME) else { return Some(Timeframe::H1) };
        let timeframe = stated.as_str()?.parse().ok();
        timeframe.filter(|one| [Timeframe::H1, Timeframe::H4].contains(one))
    }

    /// Whether the brain keeps charts for it, and it gives instructions as their bars close.
    pub fn reads_charts(&self) -> bool {
        self.program.is_some() || self.builtin == Some(Builtin::Regime)
    }

    /// What must be said beside any result of its.
    pub fn caveat(&self) -> Option<String> {
        let name = self.name;
        (self.builtin == Some(Builtin::Regime)).then(|| {
            format!(
                "Strategy {name} is experimental, and was chosen in hindsight: the regime rule was \
                 picked after seeing prices up to 2026, so a result on those is no evidence of an edge."
            )
        })
    }

    /// The log holds a config with every default.
    fn filled_in(mut self) -> Self {
        if let Some(timeframe) = self.regime_timeframe() {
            self.params.insert(TIMEFRAME.to_owned(), timeframe.to_string().into());
        }
        self
    }

    fn check_regime(&self) -> Checked {
        require(!self.symbols.is_empty(), "symbols", "`regime` needs some")?;
        let cause = "`regime` has one, `timeframe`; the rest of it is fixed";
        require(self.params.keys().all(|key| key == TIMEFRAME), "params", cause)?;
        require(self.regime_timeframe().is_some(), "params.timeframe", "is H1 or H4")
    }

    fn check(&self) -> Checked {
        let is_regime = self.builtin == Some(Builtin::Regime);
        let (is_program, is_builtin) = (self.program.is_some(), self.builtin.is_some());
        let kinds = [is_program, is_builtin, self.http].into_iter().filter(|&is| is).count();
        require(kinds == 1, "name", "needs one of `program`, `builtin` and `http: true`")?;
        let is_scientist = self.builtin == Some(Builtin::Scientist);
        let is_reserved =
            self.name == Strategy::UNKNOWN || (self.name == Strategy::BRAIN && !is_scientist);
        require(!is_reserved, "name", "is reserved; choose another")?;
        let is_inside = |path: &String| {
            !path.contains(['\\', ':'])
                && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
        };
        let cause = "is a path inside the config directory, such as strategies/breakout.py";
        require(self.program.as_ref().is_none_or(is_inside), "program", cause)?;
        require(!is_program || !self.symbols.is_empty(), "symbols", "a program needs some")?;
        let mut earlier = self.symbols.iter().enumerate();
        let twice = earlier.any(|(index, symbol)| self.symbols[..index].contains(symbol));
        require(!twice, "symbols", "names a symbol twice")?;
        if is_regime {
            self.check_regime()?;
        }
        let cause = "only a program or `regime` has any";
        require(self.reads_charts() || self.params.is_empty(), "params", cause)?;
        require(self.heartbeat || self.http, "heartbeat", "only `http: true` can do without")?;
        fraction("risk_per_trade_pct", self.risk_per_trade_pct)?;
        within("answer_seconds", self.answer_seconds, 1..=240)?;
        within("entropy_min", self.entropy_min.unwrap_or_default(), 0.0..=1.0)?;
        let has_exits = self.exits != ExitChanges::default() || !self.exits_by_symbol.is_empty();
        let cause = "are for 0/1 signals; a program has its own, as `regime` does";
        require(!self.reads_charts() || !has_exits, "exits", cause)?;
        self.exits.check().map_err(|fault| fault.under("exits"))?;
        self.exits_by_symbol.iter().try_for_each(|(symbol, exits)| {
            exits.check().map_err(|fault| fault.under(format_args!("exits_by_symbol.{symbol}")))
        })
    }
}

impl Config {
    /// None without `strategies.yaml`. Then the scientist trades every symbol, and any token may.
    #[inline]
    pub fn roster(&self) -> Option<&Roster> {
        self.roster.as_ref()
    }

    pub fn listed(&self, strategy: Strategy) -> Option<&Listed> {
        self.roster()?.get(strategy)
    }

    pub fn programs(&self) -> impl Iterator<Item = &Listed> {
        self.roster.iter().flat_map(Roster::iter).filter(|listed| listed.program.is_some())
    }

    pub fn has_programs(&self) -> bool {
        self.programs().next().is_some()
    }

    /// The programs, and each `regime`.
    pub fn chart_readers(&self) -> impl Iterator<Item = &Listed> {
        self.roster.iter().flat_map(Roster::iter).filter(|listed| listed.reads_charts())
    }

    pub fn has_chart_readers(&self) -> bool {
        self.chart_readers().next().is_some()
    }

    /// What must be said beside any result of this config.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        self.roster.iter().flat_map(Roster::iter).filter_map(Listed::caveat)
    }

    /// Whether one of its strategies was chosen by somebody who had seen prices of that time.
    pub fn has_seen(&self, time: Timestamp) -> bool {
        time < REGIME_CHOSEN_AT && self.caveats().next().is_some()
    }

    /// `strategies.yaml` is an empty list, so nothing can open.
    pub fn only_guards(&self) -> bool {
        self.roster().is_some_and(|roster| roster.0.is_empty())
    }

    /// The name that its signals bear.
    pub fn scientist(&self) -> Strategy {
        self.roster().and_then(Roster::scientist).map_or(Strategy::BRAIN, |listed| listed.name)
    }

    #[inline]
    pub fn scientist_trades(&self, symbol: Symbol) -> bool {
        self.roster().is_none_or(|all| all.scientist().is_some_and(|one| one.trades(symbol)))
    }

    /// Whether it runs in the brain, which so vouches for it.
    pub fn is_hosted(&self, strategy: Strategy) -> bool {
        strategy == Strategy::BRAIN || self.listed(strategy).is_some_and(|listed| !listed.http)
    }

    /// The most that one of its stops may cost, as a share of equity. Under a target volatility the
    /// account's limit only catches a stop that is far too wide: half of a day's allowed loss.
    pub fn risk_per_trade(&self, strategy: Strategy) -> Factor {
        let own = self.listed(strategy).and_then(|listed| listed.risk_per_trade_pct);
        let accounts = match self.rules.target_volatility_pct {
            Some(_) => self.rules.max_daily_loss_pct * Factor::HALF,
            None => self.rules.risk_per_trade_pct,
        };
        own.unwrap_or(Factor::ONE).min(accounts)
    }
}
