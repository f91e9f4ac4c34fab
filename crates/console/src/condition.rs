//! How far what the console shows can be trusted to be so now.

use rickbrain_api::{Stage, Status};
use rickbrain_events::{ExecutionMode, Mode, RecordId, Timestamp};
use rickbrain_node::link::HostKind;

use crate::clock::{span, world_time};
use crate::hosts::Hosts;
use crate::model::Model;

/// Being this far behind is no matter of a moment.
const BEHIND_RECORDS_MAX: u64 = 20_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Condition {
    Loading,
    /// No host has ever run on the log.
    Empty,
    Backtest,
    /// All is well if there is no trouble. The gravest is first.
    Account(Vec<Trouble>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Trouble {
    Unreadable(String),
    /// It was stopped, or this is a copy.
    NoHost,
    Dead(HostKind),
    NotRunning(HostKind, Stage),
    /// With why the link ended, if it was ever up.
    MuscleUnreachable(Option<String>),
    /// As it has told another host.
    MuscleNotRunning,
    Behind(u64),
    BrokerAway(Option<String>),
    TerminalSilent,
    BrainUnreachable(Option<String>),
    AlgoTradingOff,
}

impl Trouble {
    pub(crate) fn cause(&self) -> Option<&str> {
        match self {
            Self::MuscleUnreachable(cause)
            | Self::BrokerAway(cause)
            | Self::BrainUnreachable(cause) => cause.as_deref(),
            _ => None,
        }
    }

    /// Whether the account may have moved without the figures.
    pub(crate) fn stops_figures(&self) -> bool {
        !matches!(self, Self::BrainUnreachable(_) | Self::AlgoTradingOff)
    }
}

impl Condition {
    pub(crate) fn of(model: &Model, hosts: &Hosts) -> Self {
        let unreadable = model.problem.clone().map(Trouble::Unreadable);
        let has_host = hosts.best().is_some() || !hosts.dead.is_empty();
        match model.history.started.as_ref().map(|started| started.mode) {
            _ if !model.is_loaded || (!hosts.are_known && hosts.best().is_none()) => Self::Loading,
            None if !has_host && unreadable.is_none() => Self::Empty,
            Some(Mode::Backtest | Mode::Challenge) if !has_host && unreadable.is_none() => {
                Self::Backtest
            }
            Some(Mode::Backtest | Mode::Challenge) | None if !has_host => {
                Self::Account(unreadable.into_iter().collect())
            }
            _ => Self::Account(unreadable.into_iter().chain(troubles(model, hosts)).collect()),
        }
    }

    pub(crate) fn troubles(&self) -> &[Trouble] {
        match self {
            Self::Account(troubles) => troubles,
            _ => &[],
        }
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.troubles().iter().any(Trouble::stops_figures)
    }
}

fn troubles(model: &Model, hosts: &Hosts) -> Vec<Trouble> {
    let Some((side, status)) = hosts.best() else {
        return vec![hosts.dead.first().map_or(Trouble::NoHost, |&side| Trouble::Dead(side))];
    };
    let (is_muscle, link) = (side == HostKind::Muscle, &status.link);
    if !is_muscle && !link.connected && status.stage != Stage::Stuck {
        return vec![Trouble::MuscleUnreachable(link.problem.clone())];
    }
    if status.stage != Stage::Running {
        return vec![Trouble::NotRunning(side, status.stage)];
    }
    if link.muscle_not_running {
        return vec![Trouble::MuscleNotRunning];
    }
    let shown = model.now.beliefs.bridge().and_then(|bridge| bridge.connection());
    // With execution off there is no broker to show an account, and the terminal is all.
    let only_records = model.feed.terminal == Some(ExecutionMode::Off);
    let is_away = if only_records { model.feed.lost_for.is_some() } else { shown.is_none() };
    let lacking = |end: Option<RecordId>| {
        let read = |end: RecordId| model.now.last_seqs.get(&end.stream).copied().unwrap_or(0);
        end.map_or(0, |end| end.seq.saturating_sub(read(end)))
    };
    let behind = lacking(link.muscle_at);
    let is_behind = behind > BEHIND_RECORDS_MAX || (behind > 0 && lacking(hosts.due) > 0);
    let troubles = [
        is_behind.then_some(Trouble::Behind(behind)),
        is_away.then(|| Trouble::BrokerAway(model.feed.lost_for.clone())),
        (status.expert_silent && !is_away).then_some(Trouble::TerminalSilent),
        link.brain_missing.then(|| Trouble::BrainUnreachable(link.problem.clone())),
        shown.is_some_and(|it| !it.trading_allowed).then_some(Trouble::AlgoTradingOff),
    ];
    troubles.into_iter().flatten().collect()
}

/// The time that a record would carry now. On a paper feed that is not the world's.
pub(crate) fn present(model: &Model, hosts: &Hosts) -> Timestamp {
    let keeps_it = |&(side, status): &(HostKind, &Status)| {
        status.stage == Stage::Running
            && (side == HostKind::Muscle || (side == HostKind::Brain && status.link.connected))
    };
    let reckoned = match (hosts.best().filter(keeps_it), model.grew_at) {
        (Some((_, status)), _) => status.clock,
        (None, Some(grew_at)) if model.feed.is_paper => model.now.at + span(grew_at.elapsed()),
        (None, _) => world_time(),
    };
    reckoned.max(model.now.at)
}
