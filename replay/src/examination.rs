//! A backtest with the second runs and the warnings that stand beside its result.

use std::collections::BTreeSet;

use rickbrain_audit::{History, SecondRun, StepLater, Summary};
use rickbrain_events::{Event, HaltKind, Origin, Record, Role, Span, Symbol, Timestamp};
use rickbrain_journal::Log;

use crate::backtest::Stops;
use crate::{Backtest, Detail, Error, hindsight, warnings};

impl Backtest {
    /// Only the first run is recorded, and `watch` sees each of its steps.
    pub fn examine(
        &self,
        log: Option<Log>,
        watch: &mut dyn FnMut(&[Record]),
    ) -> Result<(History, Summary), Error> {
        let mut said = Vec::new();
        let detail = if log.is_some() { Detail::Records } else { Detail::Figures };
        let first = Self { detail, ..self.clone() };
        let (history, stops) = first.trade_telling(log, |step| {
            if let Some(input) = step.first().filter(|input| is_brains_wish(input)) {
                said.push((input.at, input.event.clone()));
            }
            watch(step);
        })?;
        let mut summary = history.summary();
        summary.warnings.extend(warnings::of(self, &history, &summary));
        // A program may write files, and takes far longer than the rest, so none is run twice.
        let again = Self { retold: Some(said), detail: Detail::Figures, ..self.clone() };
        if !self.stops_at_low && self.sources.iter().any(|one| one.about.minutes.is_some()) {
            summary.stops_at_worst = Some(match stops {
                Stops::AtTheirWorst => (&summary).into(),
                Stops::MayFillWorse => again.with_stops_at_worst(&history)?,
            });
        }
        if let Some(step) = hindsight::step_of(self) {
            let later = again.later_by(step).trade(None, |_| {})?;
            let run = SecondRun::from(&later.summary());
            summary.one_step_later =
                Some(StepLater { step_seconds: step.millis() as f64 / 1e3, run });
            summary.warnings.extend(hindsight::warning(self, step, [&history, &later])?);
        }
        summary.warnings.sort_by_key(|warning| warning.code);
        Ok((history, summary))
    }

    fn with_stops_at_worst(&self, first: &History) -> Result<SecondRun, Error> {
        let stressed = Self {
            stops_at_low: true,
            ends_when_decided: true,
            detail: Detail::Account,
            ..self.clone()
        };
        let history = stressed.clone().trade(None, |_| {})?;
        let summary = history.summary();
        // The scientist's signals depend on which positions it has had, and on nothing else of the
        // account. Once the overall guard has fired, they no longer matter.
        let halt = summary.halts.iter().find(|halt| halt.kind == HaltKind::Overall);
        let until = halt.map_or(Timestamp::NEVER, |halt| halt.at);
        let has_scientist =
            self.retold.iter().flatten().any(|(_, said)| matches!(said, Event::Signal(_)));
        if has_scientist
            && !self.config.has_programs()
            && holdings(&history, until) != holdings(first, until)
        {
            return Ok((&Self { retold: None, ..stressed }.trade(None, |_| {})?.summary()).into());
        }
        Ok((&summary).into())
    }

    fn later_by(&self, step: Span) -> Self {
        let mut later = self.clone();
        later.signals.iter_mut().flatten().for_each(|signal| signal.time = signal.time + step);
        for told in later.orders.iter_mut().flatten() {
            told.time = told.time + step;
            if let Some(plan) = told.directive.plan_mut() {
                plan.expires = plan.expires.map(|time| time + step);
            }
        }
        later
    }
}

fn is_brains_wish(record: &Record) -> bool {
    matches!(record.event, Event::Signal(_) | Event::Instruction(_))
        && (record.origin, record.id.stream.role()) == (Origin::Peer, Role::Muscle)
}

/// Of each position that opened before `until`: its symbol, and its first and last M5 bar by then.
fn holdings(history: &History, until: Timestamp) -> BTreeSet<(Symbol, [Timestamp; 2])> {
    let bar = |time: Timestamp| time.min(until).floor_to(Span::minutes(5));
    let earlier = history.trades().iter().filter(|one| one.opened_at < until);
    earlier.map(|one| (one.symbol, [one.opened_at, one.closed_at].map(bar))).collect()
}
