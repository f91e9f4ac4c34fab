//! The agents. Each is one function in one file, listed here under the name that config gives it.

mod regime;
mod tradability;
mod trend;
mod vix;
mod volume;

use rickbrain_config::Agents;
use rickbrain_events::{AgentName, ContextFeed, Decision, Judgement, Reasoning, Symbol, Verdict};

use crate::context::Known;
use crate::readings::Readings;

/// An agent, and its weight.
pub(crate) type Seat = (AgentName, f64);

type Agent = fn(&Readings, Known<'_>, &Agents) -> Opinion;

const AGENTS: [(AgentName, Agent); 5] = [
    (Agents::TRADABILITY, tradability::judge),
    (Agents::REGIME, regime::judge),
    (Agents::TREND, trend::judge),
    (Agents::VOLUME, volume::judge),
    (Agents::MACRO, vix::judge),
];

enum Opinion {
    /// Support for being long, from 0 to 1.
    Support(f64, Reasoning),
    Veto(Reasoning),
    Abstain(Reasoning),
}

const WARMING_UP: Opinion = Opinion::Abstain(Reasoning::WarmingUp);
const UNDECIDED: f64 = 0.5;

pub(crate) fn is_built_in(agent: AgentName) -> bool {
    AGENTS.iter().any(|(name, _)| *name == agent)
}

/// An own agent is sent every feed, and nobody here knows which it minds.
pub(crate) fn reads(agent: AgentName, feed: ContextFeed) -> bool {
    match agent {
        Agents::MACRO => feed == ContextFeed::Vix,
        Agents::SENTIMENT => feed == ContextFeed::News,
        _ => !is_built_in(agent),
    }
}

/// None for an agent that has to be asked outside.
#[inline(always)]
pub(crate) fn verdict(
    symbol: Symbol,
    seat: Seat,
    readings: &Readings,
    known: Known<'_>,
    settings: &Agents,
) -> Option<Verdict> {
    let (_, judge) = AGENTS.iter().find(|(name, _)| *name == seat.0)?;
    Some(of_opinion(symbol, seat, judge(readings, known, settings)))
}

pub(crate) fn abstention(symbol: Symbol, seat: Seat, why: Reasoning) -> Verdict {
    of_opinion(symbol, seat, Opinion::Abstain(why))
}

pub(crate) fn relayed(symbol: Symbol, seat: Seat, said: &Judgement) -> Verdict {
    let why = Reasoning::Said(said.reasoning.clone());
    let opinion = match said.decision {
        _ if said.veto => Opinion::Veto(why),
        Decision::Abstain => Opinion::Abstain(why),
        Decision::Long | Decision::Flat => Opinion::Support(said.confidence, why),
    };
    of_opinion(symbol, seat, opinion)
}

#[inline(always)]
fn of_opinion(symbol: Symbol, (agent, weight): Seat, opinion: Opinion) -> Verdict {
    let (decision, confidence, veto, reasoning) = match opinion {
        Opinion::Support(level, why) if level > UNDECIDED => (Decision::Long, level, false, why),
        Opinion::Support(level, why) => (Decision::Flat, level, false, why),
        Opinion::Veto(why) => (Decision::Flat, 0.0, true, why),
        Opinion::Abstain(why) => (Decision::Abstain, 0.0, false, why),
    };
    Verdict { symbol, agent, weight, decision, confidence, veto, reasoning }
}
