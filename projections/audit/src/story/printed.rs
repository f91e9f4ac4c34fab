//! A story as a terminal shows it.

use std::fmt;

use rickbrain_events::Span;

use super::{Finding, Line, Story};
use crate::describe;
use crate::words::time_in_words;

impl Story {
    /// With more symbols than this, the reasons of each would bury the answer.
    const SYMBOLS_SHOWN_MAX: usize = 6;

    pub fn has_many_symbols(&self) -> bool {
        self.symbols.len() > Self::SYMBOLS_SHOWN_MAX
    }

    pub fn heading(&self) -> Option<String> {
        self.asked_at.map(|time| format!("What happened at {} UTC", time_in_words(time)))
    }

    /// The strategies' reasons, unless `why_not` has said them all.
    pub fn further_reasons(&self) -> &[Finding] {
        let is_said = |one: &Finding| {
            let reason = one.text.split_once(": ").map_or("", |(_, reason)| reason);
            self.why_not.iter().any(|sentence| sentence.ends_with(reason))
        };
        let is_one_each = self.reasons.len() == self.why_not.len();
        if is_one_each && self.reasons.iter().all(is_said) { &[] } else { &self.reasons }
    }
}

fn list(out: &mut fmt::Formatter<'_>, title: &str, findings: &[Finding]) -> fmt::Result {
    if findings.is_empty() {
        return Ok(());
    }
    writeln!(out, "{title}")?;
    findings.iter().try_for_each(|one| writeln!(out, "  {}\n    trace {}", one.text, one.trace))
}

impl fmt::Display for Story {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why_not = |out: &mut fmt::Formatter<'_>| {
            self.why_not.iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
        };
        let heading = self.heading();
        heading.iter().try_for_each(|heading| writeln!(out, "{heading}"))?;
        list(out, "In the way", &self.obstacles)?;
        list(out, "Done", &self.happened)?;
        if heading.is_some() {
            if !self.has_many_symbols() {
                why_not(out)?;
                list(out, "Each strategy's own reason", self.further_reasons())?;
            } else if !self.why_not.is_empty() {
                let (without, all) = (self.why_not.len(), self.symbols.len());
                writeln!(
                    out,
                    "{without} of {all} symbols had no entry; --symbol tells why of one."
                )?;
            }
            list(out, "Open then", &self.open)?;
            writeln!(out)?;
        }
        writeln!(out, "Trace {}", self.trace)?;
        let mut shown = None;
        for Line { depth, record } in &self.lines {
            let time = record.at.floor_to(Span::seconds(1));
            let stamp =
                if shown.replace(time) == Some(time) { String::new() } else { time.to_string() };
            writeln!(out, "{stamp:20}  {}{}", "│ ".repeat(*depth), describe(&record.event))?;
        }
        list(out, "Behind the exit", &self.exit_causes)?;
        if heading.is_none() { why_not(out) } else { Ok(()) }
    }
}
