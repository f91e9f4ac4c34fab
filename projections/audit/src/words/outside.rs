//! Context and outside services in words.

use rickbrain_events::{
    AgentName, Asked, ContextFeed, Decision, Fact, Found, Heard, Polled, Replied, ServicesChosen,
    counted,
};

use super::and_quoted;

const FACTS_SHOWN: usize = 4;

pub(super) fn chosen(chosen: &ServicesChosen) -> String {
    let feeds = chosen.feeds.iter().map(|(feed, _)| feed.to_string());
    let names: Vec<_> =
        feeds.chain(chosen.services.iter().map(|one| one.name.to_string())).collect();
    match names.as_slice() {
        [] => "Nothing outside is used any more".to_owned(),
        _ => format!("From outside the brain takes {}", names.join(", ")),
    }
}

pub(super) fn polled(Polled { feed, found }: &Polled) -> String {
    let figure = |fact: &Fact| Some(format!("{} {}", fact.name, fact.value?));
    let said = match (found, feed) {
        (Found::Unchanged, _) => "unchanged".to_owned(),
        (Found::Failed(fault), _) => format!("the poll failed: {fault}"),
        (Found::Facts(facts), ContextFeed::News) => counted(facts.len(), "headline"),
        (Found::Facts(facts), ContextFeed::Calendar) => {
            format!("{} ahead", counted(facts.len(), "release"))
        }
        (Found::Facts(facts), _) => {
            facts.iter().filter_map(figure).take(FACTS_SHOWN).collect::<Vec<_>>().join(", ")
        }
    };
    format!("Context, {feed}: {said}")
}

pub(super) fn asked(Asked { agent, service, within, shadow, .. }: &Asked) -> String {
    let wanted = match *agent {
        AgentName::FUSION => "level 2".to_owned(),
        agent => format!("the verdict of {agent}"),
    };
    let shadow = if *shadow { ", in shadow" } else { "" };
    format!("Asking {service} for {wanted} within {within}{shadow}")
}

pub(super) fn replied(replied: &Replied) -> String {
    let Replied { service, latency, .. } = replied;
    let tokens = Some(replied.tokens()).filter(|&tokens| tokens > 0);
    let tokens =
        tokens.map(|tokens| format!(" and {}", counted(tokens, "token"))).unwrap_or_default();
    let late = if replied.late { ", too late to count" } else { "" };
    let said = match &replied.outcome {
        Heard::Failed(fault) => fault.to_string(),
        Heard::Valid(said) if said.decision == Decision::Abstain => {
            format!("abstains{}", and_quoted(&said.reasoning))
        }
        Heard::Valid(said) => {
            format!("{} {:.2}{}", said.decision, said.confidence, and_quoted(&said.reasoning))
        }
    };
    format!("From {service} after {latency}{tokens}{late}: {said}")
}
