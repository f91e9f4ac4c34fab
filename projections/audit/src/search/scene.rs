//! What the index knows of five minutes: what stood in the way, what was done and what was held.

mod findings;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rickbrain_config::{Config, Listed};
use rickbrain_events::{Event, Record, RecordId, Strategy, Symbol, Timeframe, Timestamp, TraceId};
use rickbrain_journal::Error;

use super::shelf::Shelf;
use crate::index::{Tenure, Turn, Turning};
use crate::why_not::{Obstacle, Spell, spells};
use crate::{Index, seq_at};

pub(super) struct Scene {
    pub(super) time: Timestamp,
    /// The M5 bar in progress, with the instant of its close.
    bar: RangeInclusive<Timestamp>,
    symbol: Option<Symbol>,
    /// Those of the muscle that ran then.
    turnings: Vec<Turning>,
    pub(super) config: Config,
    /// The weightiest first.
    spells: Vec<Spell>,
    /// In the muscle's order.
    pub(super) deeds: Vec<Record>,
    /// Each position and waiting entry, with the record that began it.
    pub(super) held: Vec<(Tenure, Record)>,
}

impl Scene {
    pub(super) fn at(
        index: &Index,
        shelf: &mut Shelf<'_>,
        time: Timestamp,
        symbol: Option<Symbol>,
    ) -> Result<Self, Error> {
        let start = time.floor_to(Timeframe::M5.span());
        let bar = start..=start + Timeframe::M5.span();
        // After a lost disk, a new stream takes the old one's place.
        let all = index.turnings();
        let streams = all.chunk_by(|one, next| one.record.stream == next.record.stream);
        let began = |turnings: &&[Turning]| turnings.first().map(|first| first.at);
        let begun = streams.filter(|turnings| began(turnings) <= Some(*bar.end()));
        let turnings = begun.max_by_key(began).unwrap_or_default().to_vec();

        let mut configs = turnings.iter().filter(|one| matches!(one.turn, Turn::Configured { .. }));
        let loaded = configs.clone().rfind(|one| one.at <= time).or_else(|| configs.next());
        let config = match shelf.all(loaded.map(|one| one.record))?.pop().map(|one| one.event) {
            Some(Event::ConfigLoaded(loaded)) => Config::recorded(&loaded).unwrap_or_default(),
            _ => Config::default(),
        };
        let (spells, deeds, held) = Default::default();
        let mut scene = Self { time, bar, symbol, turnings, config, spells, deeds, held };
        scene.find_spells(shelf)?;
        scene.find_held(index, shelf)?;
        scene.deeds = shelf.all(index.deeds(scene.bar.clone()))?;
        scene.deeds.retain(|deed| symbol.is_none() || deed.event.symbol() == symbol);
        // An order that was sent in these minutes may have been filled just after them.
        let sent = scene.deeds.iter().filter(|deed| matches!(deed.event, Event::RiskApproved(_)));
        let sent: Vec<_> =
            sent.filter_map(|deed| Some((deed.trace, deed.event.symbol()?))).collect();
        scene.follow(index, shelf, &sent)?;
        Ok(scene)
    }

    /// Adds the muscle's answers to these wishes, whenever they came.
    pub(super) fn follow(
        &mut self,
        index: &Index,
        shelf: &mut Shelf<'_>,
        wishes: &[(TraceId, Symbol)],
    ) -> Result<(), Error> {
        let traces: BTreeSet<_> = wishes.iter().map(|&(trace, _)| trace).collect();
        let mut answers = shelf.all(traces.iter().flat_map(|&trace| index.records_of(trace)))?;
        answers.retain(|one| {
            let is_an_answer = match one.event {
                Event::ExitPlanned(_) | Event::PositionClosed(_) => {
                    one.event.opened_by() != Some(one.trace)
                }
                Event::PositionOpened(_)
                | Event::RiskApproved(_)
                | Event::SignalRefused(_)
                | Event::SignalIgnored(_)
                | Event::InstructionRefused(_)
                | Event::InstructionIgnored(_)
                | Event::EntryWaiting(_)
                | Event::EntryDropped(_) => true,
                _ => false,
            };
            is_an_answer && one.event.symbol().is_some_and(|of| wishes.contains(&(one.trace, of)))
        });
        self.deeds.extend(answers);
        self.deeds.sort_by_key(|deed| deed.id);
        self.deeds.dedup_by_key(|deed| deed.id);
        Ok(())
    }

    fn find_spells(&mut self, shelf: &mut Shelf<'_>) -> Result<(), Error> {
        let mut all = spells(&self.turnings);
        all.extend(self.downtime(shelf)?);
        all.retain(|spell| {
            let is_then =
                spell.since <= *self.bar.end() && spell.until.is_none_or(|end| end > self.time);
            is_then && self.can_be_held_back_by(spell.obstacle)
        });
        if all.iter().any(|spell| spell.obstacle == Obstacle::ExecutionOff) {
            all.retain(|spell| spell.obstacle != Obstacle::BrokerAway);
        }
        all.sort_by_key(|spell| (!self.is_decisive(spell), spell.obstacle, spell.since));
        self.spells = all;
        Ok(())
    }

    /// No record tells of a stop. But if the next one belongs to a start, nothing was running.
    fn downtime(&self, shelf: &mut Shelf<'_>) -> Result<Option<Spell>, Error> {
        let is_next =
            |one: &&Turning| one.at > self.time && matches!(one.turn, Turn::Started { .. });
        let Some(start) = self.turnings.iter().find(is_next) else { return Ok(None) };
        let stream = start.record.stream;
        let seq = seq_at(shelf.log, &stream.into(), self.time)?;
        let around =
            shelf.all([seq.saturating_sub(1).max(1), seq].map(|seq| RecordId { stream, seq }))?;
        let [last, next] = around.as_slice() else { return Ok(None) };
        let is_of_a_start = matches!(
            next.event,
            Event::Started(_) | Event::ConfigLoaded(_) | Event::ExecutionChosen(_)
        );
        Ok((is_of_a_start && next.at == start.at).then_some(Spell {
            obstacle: Obstacle::MuscleDown,
            began_by: start.record,
            since: last.at,
            until: Some(start.at),
        }))
    }

    /// A strategy that is not listed, or need not be heard, is not missed.
    fn can_be_held_back_by(&self, obstacle: Obstacle) -> bool {
        let config = &self.config;
        let Some((strategy, roster)) = obstacle.strategy().zip(config.roster()) else {
            return true;
        };
        let trades = |listed: &&Listed| self.symbol.is_none_or(|of| listed.trades(of));
        roster.iter().filter(trades).any(|listed| {
            let needs_no_word = listed.name == strategy && !listed.heartbeat;
            self.holds_back(obstacle, listed.name)
                && !(needs_no_word && matches!(obstacle, Obstacle::Suspended(_)))
        })
    }

    fn holds_back(&self, obstacle: Obstacle, strategy: Strategy) -> bool {
        match obstacle.strategy() {
            Some(Strategy::BRAIN) if !matches!(obstacle, Obstacle::StrategyHalted(_)) => {
                self.config.is_hosted(strategy)
            }
            named => named == Some(strategy),
        }
    }

    fn is_decisive(&self, spell: &Spell) -> bool {
        spell.obstacle != Obstacle::Shadow
            && (spell.covers(self.time) || spell.covers(*self.bar.end()))
    }

    pub(super) fn stopped_all_at(&self, time: Timestamp) -> bool {
        let of_all =
            |spell: &&Spell| self.is_decisive(spell) && spell.obstacle.strategy().is_none();
        self.spells.iter().filter(of_all).any(|spell| spell.covers(time))
    }

    /// What held back one strategy or, without a name, all of them.
    pub(super) fn obstacle_to(&self, strategy: Option<Strategy>) -> Option<Obstacle> {
        let decisive = self.spells.iter().filter(|spell| self.is_decisive(spell));
        decisive.map(|spell| spell.obstacle).find(|&obstacle| match strategy {
            Some(strategy) => self.holds_back(obstacle, strategy),
            None => obstacle.strategy().is_none(),
        })
    }

    fn find_held(&mut self, index: &Index, shelf: &mut Shelf<'_>) -> Result<(), Error> {
        let modes = self.turnings.iter().filter_map(|one| match one.turn {
            Turn::ModeChosen(mode) => Some((one, mode.is_active())),
            _ => None,
        });
        let stream = self.turnings.first().map(|first| first.record.stream);
        let mut tenures = index.tenures(self.bar.clone());
        // Whatever an earlier stream left open has been adopted by this one.
        tenures.retain(|tenure| Some(tenure.began_by.stream) == stream);
        for record in shelf.all(tenures.iter().map(|tenure| tenure.began_by))? {
            let began_by = record.id;
            let Some(&tenure) = tenures.iter().find(|one| one.began_by == began_by) else {
                continue;
            };
            let was_real = modes.clone().rfind(|(one, _)| one.record < began_by);
            let was_real = was_real.is_some_and(|(_, is_real)| is_real);
            let mut since =
                modes.clone().filter(|(one, _)| began_by < one.record && one.at <= self.time);
            // A position is set aside with its account, and a waiting entry is forgotten.
            let is_in_use = match record.event {
                Event::PositionOpened(_) => since.next_back().is_none_or(|(_, is)| is == was_real),
                _ => since.all(|(_, is_real)| is_real == was_real),
            };
            if is_in_use && (self.symbol.is_none() || record.event.symbol() == self.symbol) {
                self.held.push((tenure, record));
            }
        }
        Ok(())
    }
}
