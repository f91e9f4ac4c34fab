//! One bar's way from the gate to its fusion, which may wait for answers from outside.

use rickbrain_config::{Agents, Thresholds};
use rickbrain_events::engine::Decisions;
use rickbrain_events::{
    AgentName, Asked, Decision, Event, Fusion, Heard, LlmMode, Objection, Prompt, Reasoning,
    Replied, ServiceError, Span, Timestamp,
};

use crate::agents::{self, Seat};
use crate::context::Known;
use crate::prompt;
use crate::router::{ServiceRouter, Turn};
use crate::symbol_state::{Round, SymbolState};

pub(crate) struct Deliberation<'a> {
    pub(crate) tracked: &'a SymbolState,
    pub(crate) round: &'a Round,
    pub(crate) thresholds: &'a Thresholds,
    pub(crate) known: Known<'a>,
    pub(crate) router: &'a ServiceRouter,
    pub(crate) llm_mode: LlmMode,
    pub(crate) is_frozen: bool,
    pub(crate) now: Timestamp,
}

impl Deliberation<'_> {
    fn seats(&self) -> &[Seat] {
        &self.tracked.panel(self.round.phase).weights
    }

    /// Each agent gives its verdict, or is asked for it.
    pub(crate) fn open(&self, out: &mut Decisions) {
        let (tracked, settings) = (self.tracked, &self.thresholds.agents);
        for &seat in self.seats() {
            match agents::verdict(tracked.symbol, seat, &tracked.readings, self.known, settings) {
                Some(verdict) => out.emit(Event::Verdict(verdict)),
                None if seat.0 == Agents::SENTIMENT => out.emit(self.sentiment(seat)),
                None => {
                    let prompt = prompt::own_agent(tracked, self.round, seat.0, self.known);
                    out.emit(self.consult(seat, prompt));
                }
            }
        }
        if self.llm_mode == LlmMode::Shadow && tracked.hears_news(self.round.phase) {
            // Only the question is recorded. A verdict would be counted.
            if let asked @ Event::Asked(_) = self.sentiment((Agents::SENTIMENT, 0.0)) {
                out.emit(asked);
            }
        }
    }

    fn sentiment(&self, seat: Seat) -> Event {
        let (tracked, panel) = (self.tracked, self.tracked.panel(self.round.phase));
        let interval = Span::minutes(self.thresholds.agents.sentiment.interval_minutes);
        let standing =
            tracked.sentiment.as_ref().filter(|(since, _)| tracked.bar_end < *since + interval);
        match (prompt::sentiment(tracked, panel, self.known), standing) {
            (None, _) => {
                Event::Verdict(agents::abstention(tracked.symbol, seat, Reasoning::NoContext))
            }
            (Some(_), Some((_, said))) => {
                Event::Verdict(agents::relayed(tracked.symbol, seat, said))
            }
            (Some(prompt), None) => self.consult(seat, prompt),
        }
    }

    fn consult(&self, seat: Seat, prompt: Prompt) -> Event {
        let asked = self.ask(seat.0, self.thresholds.agents.timeout_seconds, prompt);
        asked.unwrap_or_else(|error| self.unanswered(seat, error))
    }

    fn unanswered(&self, seat: Seat, error: ServiceError) -> Event {
        Event::Verdict(agents::abstention(self.tracked.symbol, seat, Reasoning::Unanswered(error)))
    }

    fn ask(&self, agent: AgentName, seconds: u32, prompt: Prompt) -> Result<Event, ServiceError> {
        let Turn { service, within, spare } =
            self.router.first_turn(agent, Span::seconds(seconds), self.now)?;
        let SymbolState { symbol, bar_end, .. } = *self.tracked;
        let shadow = Agents::asks_llm(agent) && self.llm_mode == LlmMode::Shadow;
        let asked = Asked { symbol, bar_end, agent, service, within, spare, shadow, prompt };
        Ok(Event::Asked(Box::new(asked)))
    }

    /// Once the last verdict is in: level 1, and in the grey zone level 2.
    pub(crate) fn count(&self, speaker: AgentName, out: &mut Decisions) {
        if !self.round.tally.ends_with(speaker, self.seats().len()) {
            return;
        }
        let (first, llm) = (self.first_score(), &self.thresholds.llm);
        if self.llm_mode == LlmMode::Off || !first.is_ok_and(|score| llm.is_grey(score)) {
            return self.fuse(None, out);
        }
        let is_active = self.llm_mode == LlmMode::Active;
        let standing =
            self.tracked.level_two.filter(|&(at, _)| self.tracked.bar_end < at + llm.interval());
        if let Some((_, support)) = standing {
            return self.fuse(support.filter(|_| is_active).map(Ok), out);
        }
        match self.ask(AgentName::FUSION, llm.timeout_seconds, self.level_two_prompt()) {
            Ok(asked) => out.emit(asked),
            Err(error) if is_active => return self.fuse(Some(Err(error)), out),
            Err(_) => {}
        }
        if !is_active {
            self.fuse(None, out);
        }
    }

    /// Sentiment is left out, so that shadow and active put the same question.
    fn level_two_prompt(&self) -> Prompt {
        let (tracked, settings) = (self.tracked, &self.thresholds.agents);
        let said = |&seat: &Seat| {
            let here =
                agents::verdict(tracked.symbol, seat, &tracked.readings, self.known, settings);
            let outside = || self.round.own_verdicts.iter().find(|one| one.0 == seat.0).copied();
            here.map(|verdict| (seat.0, verdict.decision, verdict.confidence)).or_else(outside)
        };
        prompt::level_two(tracked, self.round, self.seats().iter().filter_map(said), self.known)
    }

    /// The last word on a question: no other backend will be asked.
    pub(crate) fn hear(&self, replied: &Replied, out: &mut Decisions) {
        let seat = self.seats().iter().find(|seat| seat.0 == replied.agent);
        match (seat, &replied.outcome) {
            (Some(&seat), Heard::Valid(said)) => {
                out.emit(Event::Verdict(agents::relayed(self.tracked.symbol, seat, said)));
            }
            (Some(&seat), Heard::Failed(fault)) => out.emit(self.unanswered(seat, fault.error)),
            (None, _) if replied.agent != AgentName::FUSION => {}
            (None, Heard::Valid(said)) => {
                self.fuse((said.decision != Decision::Abstain).then_some(Ok(said.confidence)), out);
            }
            // A what-if's missing answer is nobody's failure, so level 2 abstains.
            (None, Heard::Failed(fault)) => {
                self.fuse(
                    (fault.error != ServiceError::NotRecorded).then_some(Err(fault.error)),
                    out,
                );
            }
        }
    }

    fn first_score(&self) -> Result<f64, Objection> {
        self.round.tally.score(self.thresholds.fusion.quorum)
    }

    fn fuse(&self, second: Option<Result<f64, ServiceError>>, out: &mut Decisions) {
        out.emit(Event::Fusion(self.fusion(second)));
    }

    /// Level 2 replaces only a score: a veto leaves none, and the matrix comes after it.
    pub(crate) fn fusion(&self, second: Option<Result<f64, ServiceError>>) -> Fusion {
        let first = self.first_score();
        let (score, first_score) = match (first, second) {
            (Ok(first), Some(second)) => (second.map_err(Objection::Unanswered), Some(first)),
            _ => (first, None),
        };
        let fusion = self.tracked.fuse(self.round, score, self.is_frozen, self.thresholds);
        // Level 2 is told of every feed.
        let is_read = |feed| {
            first_score.is_some() || self.seats().iter().any(|seat| agents::reads(seat.0, feed))
        };
        let context_expired = self.known.any_expired(is_read);
        Fusion { first_score, context_expired, ..fusion }
    }
}
