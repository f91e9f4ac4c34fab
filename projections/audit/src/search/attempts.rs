//! How far each strategy came toward an entry, and what stopped it.

use std::collections::BTreeMap;

use rickbrain_config::{Config, Listed};
use rickbrain_events::{BarClosed, DropReason, Event, Record, Strategy, Symbol};

use super::scene::Scene;
use crate::story::{Finding, strategy_of};
use crate::why_not::{Stage, progress};
use crate::words::time_in_words;

struct Attempt<'a> {
    stage: Stage,
    /// None if it entered, or was busy with an exit.
    reason: Option<String>,
    record: &'a Record,
}

pub(super) struct Attempts<'a> {
    scene: &'a Scene,
    furthest: BTreeMap<Symbol, BTreeMap<Strategy, Attempt<'a>>>,
}

impl<'a> Attempts<'a> {
    /// `thoughts` are the bars in progress, and the brain's records on them.
    pub(super) fn of(scene: &'a Scene, thoughts: &'a [Record]) -> Self {
        let mut attempts = Self { scene, furthest: BTreeMap::new() };
        let waiting = scene.held.iter().filter(|(tenure, record)| {
            matches!(record.event, Event::EntryWaiting(_))
                && tenure.until.is_none_or(|end| end > scene.time)
        });
        let records = thoughts.iter().chain(waiting.map(|(_, record)| record)).chain(&scene.deeds);
        records.for_each(|record| attempts.observe(record));
        for (&strategy, attempt) in attempts.furthest.values_mut().flatten() {
            let obstacle = scene.obstacle_to(Some(strategy));
            if let Some(obstacle) = obstacle.filter(|_| attempt.stage < Stage::Sent) {
                let own = attempt.reason.take().filter(|_| attempt.stage > Stage::Silent);
                let own = own.map(|own| format!("; besides, {own}")).unwrap_or_default();
                (attempt.stage, attempt.reason) = (Stage::Sent, Some(obstacle.clause() + &own));
            }
        }
        attempts
    }

    fn observe(&mut self, record: &'a Record) {
        let (scene, config) = (self.scene, &self.scene.config);
        let mut note = |symbol, strategy, stage, reason| {
            let known = self.furthest.entry(symbol).or_default();
            if known.get(&strategy).is_none_or(|known| known.stage <= stage) {
                known.insert(strategy, Attempt { stage, reason, record });
            }
        };
        match (&record.event, config.roster()) {
            (Event::Consulted(asked), _) => {
                let closed = time_in_words(asked.time);
                for bar in &asked.bars {
                    let reason = format!(
                        "none was asked for on its {} bar that closed at {closed}",
                        bar.timeframe
                    );
                    note(bar.symbol, asked.strategy, Stage::Considered, Some(reason));
                }
            }
            (Event::BarClosed(closed), Some(roster)) => {
                for listed in roster.iter().filter(|listed| listed.trades(closed.bar.symbol)) {
                    let reason = silence(config, listed, closed).to_owned();
                    note(closed.bar.symbol, listed.name, Stage::Silent, Some(reason));
                }
            }
            // Without a list, nothing else shows that there is a scientist to be missed.
            (Event::BarClosed(closed), None)
                if !closed.backfill && scene.obstacle_to(Some(Strategy::BRAIN)).is_none() => {}
            // The entry that took its place tells more.
            (Event::EntryDropped(gone), _) if gone.reason == DropReason::Replaced => {}
            (event, _) => {
                if let Some((symbol, (stage, reason))) = event.symbol().zip(progress(event)) {
                    note(symbol, strategy_of(event).unwrap_or(config.scientist()), stage, reason);
                }
            }
        }
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.furthest.keys().copied()
    }

    /// What stopped everybody, or else the strategy that came furthest.
    pub(super) fn chief_reason(&self, symbol: Symbol) -> Option<String> {
        // An obstacle that came and went within the bar did not stop what was refused outside it.
        let is_refused_otherwise = |Attempt { record, .. }: &Attempt| {
            matches!(record.event, Event::SignalRefused(_) | Event::InstructionRefused(_))
                && !self.scene.stopped_all_at(record.at)
        };
        let mut own = self.furthest.get(&symbol).into_iter().flat_map(BTreeMap::values);
        if let Some(obstacle) =
            self.scene.obstacle_to(None).filter(|_| !own.any(is_refused_otherwise))
        {
            return Some(obstacle.clause());
        }
        let Some(attempts) = self.furthest.get(&symbol) else {
            return Some("no signal or instruction asked for one".to_owned());
        };
        let reasoned =
            attempts.iter().filter_map(|(name, one)| Some((one.stage, name, one.reason.as_ref()?)));
        let (_, strategy, reason) = reasoned.max_by_key(|&(stage, ..)| stage)?;
        let needs_no_name = attempts.len() == 1 && self.scene.config.roster().is_none();
        Some(if needs_no_name { reason.clone() } else { format!("for {strategy}, {reason}") })
    }

    pub(super) fn reasons(&self, symbol: Symbol) -> impl Iterator<Item = Finding> {
        self.furthest.get(&symbol).into_iter().flatten().filter_map(move |(&strategy, attempt)| {
            let text = format!("{strategy} in {symbol}: {}.", attempt.reason.as_ref()?);
            let (strategy, symbol) = (Some(strategy), Some(symbol));
            Some(Finding { strategy, symbol, ..Finding::of(attempt.record, &text) })
        })
    }
}

fn silence(config: &Config, listed: &Listed, closed: &BarClosed) -> &'static str {
    if closed.backfill {
        "backfill never trades"
    } else if listed.http {
        "it sent nothing"
    } else if listed.name == config.scientist() {
        "this log shows no word of it on the bar"
    } else {
        "it was not asked: its history was too short, it was not running, or its bar is still open"
    }
}
