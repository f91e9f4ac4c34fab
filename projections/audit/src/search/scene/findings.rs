//! A scene in sentences.

use rickbrain_events::{Event, HaltKind, Lots, Record, Side, Strategy, Ticket};
use rickbrain_journal::Error;

use super::Scene;
use crate::describe;
use crate::index::Tenure;
use crate::search::shelf::Shelf;
use crate::story::Finding;
use crate::why_not::Obstacle;
use crate::words::{spell_in_words, time_in_words};

impl Scene {
    pub(crate) fn obstacles(&self, shelf: &mut Shelf<'_>) -> Result<Vec<Finding>, Error> {
        let mut findings = Vec::new();
        for spell in &self.spells {
            let Some(record) = shelf.one(spell.began_by)? else { continue };
            let is_a_command = |cause: &Record| matches!(cause.event, Event::Commanded(_));
            let command = match spell.obstacle {
                Obstacle::Halt(HaltKind::Operator) => shelf.cause_of(&record)?.filter(is_a_command),
                _ => None,
            };
            let text =
                spell_in_words(spell, &command.as_ref().unwrap_or(&record).event, &self.config);
            findings.push(Finding {
                kind: spell.obstacle.code(),
                at: spell.since,
                until: spell.until,
                strategy: spell.obstacle.strategy(),
                ..Finding::of(&record, &text)
            });
        }
        Ok(findings)
    }

    /// In order of time. A step on the way is left out once its outcome is there.
    pub(crate) fn happenings(&self) -> Vec<Finding> {
        let is_overtaken = |step: &Record| {
            let mut later = self.deeds.iter().filter(|one| one.id > step.id);
            let is_of_its_wish =
                |one: &Record| (one.trace, one.event.symbol()) == (step.trace, step.event.symbol());
            match step.event {
                Event::RiskApproved(_) => later.any(is_of_its_wish),
                Event::EntryWaiting(_) => later.any(|one| is_of_its_wish(one) && one.at == step.at),
                Event::ExitPlanned(plan) if plan.keep == Some(Lots::ZERO) => later.any(|one| {
                    matches!(one.event, Event::PositionClosed(end) if end.position == plan.position)
                }),
                _ => false,
            }
        };
        let told = self.deeds.iter().filter(|deed| !is_overtaken(deed));
        let mut findings: Vec<_> = told.map(|deed| self.happening(deed)).collect();
        findings.sort_by_key(|finding| finding.at);
        findings
    }

    fn happening(&self, deed: &Record) -> Finding {
        let bare = Finding::of(deed, "");
        let strategy = bare.strategy.or_else(|| self.owner_of(bare.position?));
        let what = match deed.event {
            Event::PositionOpened(one) if !one.adopted => {
                let verb = if one.side == Side::Long { "bought" } else { "sold" };
                format!(
                    "Entry: {verb} {} at {} as position {}",
                    one.volume, one.entry_price, one.position
                )
            }
            Event::ExitPlanned(plan) => {
                format!("{} (position {})", describe(&deed.event), plan.position)
            }
            _ => describe(&deed.event),
        };
        let who = strategy.map(|strategy| format!("{strategy} in ")).unwrap_or_default();
        let symbol = bare.symbol.map(|symbol| symbol.to_string()).unwrap_or_default();
        let text = format!("{}, {who}{symbol}. {what}.", time_in_words(bare.at));
        Finding { strategy, ..Finding::of(deed, &text) }
    }

    fn owner_of(&self, position: Ticket) -> Option<Strategy> {
        let mut known = self.held.iter().map(|(_, record)| record).chain(&self.deeds);
        known.find_map(|record| match record.event {
            Event::PositionOpened(opened) if opened.position == position => Some(opened.strategy),
            _ => None,
        })
    }

    /// What was held from before these minutes, and still at the time.
    pub(crate) fn holdings(&self) -> Vec<Finding> {
        let is_then = |(tenure, _): &&(Tenure, Record)| {
            tenure.since < *self.bar.start() && tenure.until.is_none_or(|until| until > self.time)
        };
        let told = |(tenure, record): &(Tenure, Record)| {
            let what = match record.event {
                Event::PositionOpened(one) => format!(
                    "Position {} of {} in {} was open",
                    one.position, one.strategy, one.symbol
                ),
                Event::EntryWaiting(one) => format!(
                    "An entry of {} in {} was waiting for {}",
                    one.strategy, one.symbol, one.waits_for
                ),
                _ => return None,
            };
            let end = tenure.until.map(|until| format!("until {}", time_in_words(until)));
            let end = end.unwrap_or_else(|| "to the end of this log".to_owned());
            let text = format!("{what}, from {} {end}.", time_in_words(tenure.since));
            Some(Finding { until: tenure.until, ..Finding::of(record, &text) })
        };
        self.held.iter().filter(is_then).filter_map(told).collect()
    }
}
