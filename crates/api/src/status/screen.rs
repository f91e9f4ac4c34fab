//! A status as one screen of text.

use std::fmt::{self, Display, Formatter};

use rickbrain_audit::{and_target, plan_in_words, printable};
use rickbrain_events::{LlmMode, LossLimit, Position, Side, Span, Standing, counted};

use super::{ChannelState, LinkStatus, OpenPosition, Status, StrategyState};

/// A heading, and its lines beside it. Any of them may hold a caller's words.
fn block(
    out: &mut Formatter<'_>,
    heading: &str,
    lines: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let headings = [heading].into_iter().chain(std::iter::repeat(""));
    headings
        .zip(lines)
        .try_for_each(|(heading, line)| write!(out, "\n  {heading:<11}{}", printable(&line)))
}

impl Display for Status {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let uptime = Span::from_millis((self.uptime_seconds as i64).saturating_mul(1_000));
        let (host, version) = (printable(&self.host), printable(&self.version));
        write!(out, "The {host} is {} and {}, at {}", self.stage, self.health, self.clock)?;
        block(
            out,
            "Host",
            [format!("rickbrain {version}, config {}, up {uptime}", self.config_hash)],
        )?;
        block(out, "EDITED", self.changed_files.iter().map(|file| not_in_force(file)))?;
        block(out, "Mode", self.mode.iter().map(|mode| format!("{mode}; {}", self.broker())))?;
        block(out, "Terminal", self.terminal.clone())?;
        block(out, "Link", self.minds_link().then(|| self.link.to_string()))?;
        let guarding = self.only_guards.then(|| match self.is_unguarded() {
            true => "none, and NOTHING IS GUARDED".to_owned(),
            false => "none; the account is only guarded".to_owned(),
        });
        block(out, "Strategies", self.strategies.iter().map(strategy).chain(guarding))?;
        block(out, "HALTED", self.halts.iter().map(|kind| format!("by {kind}")))?;
        block(
            out,
            "FLATTEN",
            self.flatten_waits_until
                .map(|until| format!("waits until {until}, as the firm bans closing for news")),
        )?;
        block(out, "NO ENTRIES", self.doubts.clone())?;
        if let Some(standing) = &self.standing {
            block(out, "Account", account(standing))?;
            let floors = [("daily", standing.daily), ("overall", standing.overall)];
            block(out, "Floors", floors.map(|(name, limit)| floor(name, limit, standing)))?;
        }
        let is_flat = self.positions.is_empty() && self.other_positions.is_empty();
        let none = (self.mode.is_some() && is_flat).then(|| "none".to_owned());
        let others = self.other_positions.iter().map(other_position);
        block(out, "Positions", self.positions.iter().map(position).chain(others).chain(none))?;
        let waiting = self.waiting.iter();
        block(
            out,
            "Waiting",
            waiting.map(|one| {
                format!(
                    "{} {} {}; {}",
                    one.symbol,
                    one.side,
                    plan_in_words(&one.plan),
                    one.strategy
                )
            }),
        )?;
        let decisions = self.decisions.iter();
        block(
            out,
            "Decided",
            decisions.map(|one| format!("{} {} {}", one.symbol, one.at, one.text)),
        )?;
        if let Some(outside) = &self.outside {
            block(out, "Context", outside.feeds.iter().map(ToString::to_string))?;
            let mode = (outside.llm_mode != LlmMode::Off)
                .then(|| format!("the LLM mode is {}", outside.llm_mode));
            block(
                out,
                "Services",
                mode.into_iter().chain(outside.services.iter().map(ToString::to_string)),
            )?;
        }
        block(out, "Alerts", self.channels.iter().map(|one| format!("{}: {one}", one.name)))?;
        let streams = self.streams.iter();
        block(
            out,
            "Log",
            streams.map(|end| format!("{} at {}, head {:.16}", end.stream, end.seq, end.hash)),
        )
    }
}

impl Status {
    /// An account that is only guarded need have no brain.
    pub fn minds_link(&self) -> bool {
        let LinkStatus { connected, mirrors, problem, .. } = &self.link;
        !self.only_guards || *connected || *mirrors > 0 || problem.is_some()
    }

    /// It is there only to guard, and could not close a real position now.
    pub fn is_unguarded(&self) -> bool {
        let is_active = self.mode.as_deref() == Some("active");
        self.only_guards && !(is_active && self.mt5_connected && self.algo_trading_allowed)
    }

    fn broker(&self) -> &'static str {
        match (self.mt5_connected, self.algo_trading_allowed) {
            (false, _) => "the broker is AWAY",
            (true, false) => "algo trading is OFF",
            (true, true) => "the broker is connected",
        }
    }
}

impl Display for LinkStatus {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match (self.connected, self.lag_ms, &self.problem) {
            (true, Some(lag), _) => write!(out, "connected, lag {}", Span::from_millis(lag))?,
            (true, None, _) => {
                write!(out, "connected, {} behind", counted(self.behind_records, "record"))?
            }
            (false, _, Some(problem)) => write!(out, "DOWN: {problem}")?,
            (false, _, None) => write!(out, "not connected")?,
        }
        if self.mirrors > 0 { write!(out, "; mirrors: {}", self.mirrors) } else { Ok(()) }
    }
}

impl Display for ChannelState {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.problem {
            Some(problem) => write!(out, "FAILING: {problem}")?,
            None => write!(out, "no failure")?,
        }
        let counts = [(self.waiting, "waiting"), (self.refused, "refused")];
        let mut counts = counts.into_iter().filter(|&(count, _)| count > 0);
        counts.try_for_each(|(count, state)| write!(out, "; {count} {state}"))
    }
}

fn not_in_force(file: &str) -> String {
    let remedy = if file == "host.toml" { "a restart" } else { "`rickbrain reload`" };
    format!("{file} is not what runs; {remedy} puts it in force")
}

fn strategy(state: &StrategyState) -> String {
    let condition = match state {
        StrategyState { halted: true, .. } => "is HALTED by the operator",
        StrategyState { suspended: true, .. } => "is SUSPENDED",
        StrategyState { config_matches: false, .. } => "has ANOTHER CONFIG",
        _ => "is alive",
    };
    format!("{} {condition}", state.name)
}

fn account(standing: &Standing) -> [String; 2] {
    let Standing { phase, balance, equity, profit, days_traded, days_required, .. } = standing;
    let target =
        standing.profit_target.map(|target| format!(" of {target:.2}")).unwrap_or_default();
    let best_day =
        standing.best_day_share.map(|share| format!("; best day {:.0}%", share.to_f64() * 100.0));
    let passed = if standing.passed { "; PASSED" } else { "" };
    [
        format!("balance {balance:.2}, equity {equity:.2}"),
        format!(
            "{phase}: profit {profit:.2}{target}; days traded {days_traded}, required {days_required}{}{passed}",
            best_day.unwrap_or_default()
        ),
    ]
}

fn floor(name: &str, LossLimit { floor, kill }: LossLimit, standing: &Standing) -> String {
    format!(
        "{name:<8}{floor:.2}, {:.2} below equity; kill switch at {kill:.2}",
        standing.equity - floor
    )
}

fn position(open: &OpenPosition) -> String {
    let OpenPosition { symbol, ticket, strategy, volume, entry_price, stop, profit, .. } = open;
    let (short, target) =
        (if open.side == Side::Short { " short" } else { "" }, and_target(open.target));
    let tight = if open.tight { " (tight)" } else { "" };
    format!(
        "{symbol} {volume} lots{short} at {entry_price}, stop {stop}{tight}{target}, profit {profit:.2}; {strategy}, ticket {ticket}"
    )
}

fn other_position(open: &Position) -> String {
    let Position { symbol, ticket, volume, open_price, .. } = open;
    let short = if open.side == Side::Short { " short" } else { "" };
    let stop = open.stop.map_or("NO STOP".to_owned(), |stop| format!("stop {stop}"));
    format!(
        "{symbol} {volume} lots{short} at {open_price}, {stop}{}, profit {:.2}; your own, ticket {ticket}",
        and_target(open.target),
        open.profit + open.swap
    )
}
