//! Everything that one brain may call, checked against its thresholds.

use std::fmt::Display;
use std::ops::RangeInclusive;

use rickbrain_config::Thresholds;
use rickbrain_events::{
    Asked, ContextFeed, Found, Heard, Judgement, LlmMode, Polled, RecordId, Replied, Service,
    ServiceError, ServiceFault, ServiceName, ServicesChosen, Span, Timestamp,
};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::answer::{self, BODY_BYTES_MAX, Completion};
use crate::dialect::Dialect;
use crate::endpoint::{Endpoint, deadline_in};
use crate::model::Model;
use crate::openbb::Openbb;
use crate::settings::{AgentSettings, LlmSettings, Settings};

const DAILY_REQUESTS: u32 = 200;
const DAILY_TOKENS: u64 = 500_000;
/// An answer takes about a hundred. The rest is for a model that thinks first.
const ANSWER_TOKENS: u32 = 2_048;
const BREAKER_FAILURES: u32 = 3;
const BREAKER_PAUSE_MINUTES: u32 = 15;
/// A call is listened to this much longer than its answer counts, since a late one is paid for too.
const LATENESS_MAX: Span = Span::minutes(1);
const TEXT_CHARACTERS_MAX: usize = 2_000;
const DETAIL_CHARACTERS_MAX: usize = 400;
const LABEL_CHARACTERS_MAX: usize = 100;

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub struct Services {
    openbb: Option<Openbb>,
    servers: Vec<Server>,
}

struct Server {
    terms: Service,
    endpoint: Endpoint,
    /// None for an own agent.
    model: Option<Model>,
}

impl Services {
    /// Connects to nothing. What the thresholds do not use is left out, and needs no key.
    pub fn new(
        settings: &Settings,
        thresholds: &Thresholds,
        environment: Environment<'_>,
    ) -> Result<Self, String> {
        let openbb = settings.openbb.as_ref().map(|openbb| {
            Endpoint::new(&openbb.url, openbb.key_variable.as_ref(), environment)
                .and_then(|endpoint| Openbb::new(openbb, endpoint))
                .map_err(|cause| format!("services.openbb, {cause}"))
        });
        let mut services = Self { openbb: openbb.transpose()?, servers: Vec::new() };
        let mode = thresholds.llm.mode;
        if mode != LlmMode::Off && settings.llm.is_empty() {
            return Err(format!(
                "llm.mode is {mode} in thresholds.json, so add a [[services.llm]]"
            ));
        }
        for llm in settings.llm.iter().filter(|_| mode != LlmMode::Off) {
            services.add("llm", llm.name, Server::of_llm(llm, environment))?;
        }
        for name in thresholds.agents.own.keys() {
            let mut named =
                settings.agent.iter().filter(|one| one.name.as_str() == name.as_str()).peekable();
            named.peek().ok_or(format!(
                "thresholds.json has the agent {name}, so add a [[services.agent]] of that name"
            ))?;
            for agent in named {
                services.add("agent", agent.name, Server::of_agent(agent, environment))?;
            }
        }
        Ok(services)
    }

    fn add(
        &mut self,
        kind: &str,
        name: ServiceName,
        server: Result<Server, String>,
    ) -> Result<(), String> {
        if self.server(name).is_some() {
            return Err(format!("two services are named {name}; rename one"));
        }
        self.servers.push(server.map_err(|cause| format!("services.{kind} {name}, {cause}"))?);
        Ok(())
    }

    fn server(&self, name: ServiceName) -> Option<&Server> {
        self.servers.iter().find(|server| server.terms.name == name)
    }

    pub fn chosen(&self) -> ServicesChosen {
        ServicesChosen {
            feeds: self.openbb.iter().flat_map(Openbb::feeds).collect(),
            services: self.servers.iter().map(|server| server.terms.clone()).collect(),
        }
    }

    /// `now` is the world's time, which gives the routes their dates.
    pub async fn poll(&self, feed: ContextFeed, now: Timestamp) -> Polled {
        let facts = match &self.openbb {
            Some(openbb) => openbb.poll(feed, now).await,
            None => Err(ServiceError::NotConfigured.into()),
        };
        Polled { feed, found: facts.map_or_else(Found::Failed, Found::Facts) }
    }

    /// Makes the call that was recorded as `record`.
    pub async fn ask(&self, record: RecordId, asked: &Asked) -> Replied {
        let Some(server) = self.server(asked.service) else {
            return asked.reply(
                record,
                Span::ZERO,
                Heard::Failed(ServiceError::NotConfigured.into()),
            );
        };
        let started = Instant::now();
        let completion = server.call(asked).await;
        let latency = Span::from_millis(started.elapsed().as_millis() as i64);
        let Completion { model, prompt_tokens, answer_tokens, text, flaw } = completion
            .unwrap_or_else(|fault| Completion { flaw: Some(fault), ..Completion::default() });
        let judge = if server.model.is_some() { answer::of_model } else { answer::of_agent };
        let words = |text: &str, most| server.endpoint.recordable(text, most);
        let outcome = match flaw.map_or_else(|| judge(&text), Err) {
            Ok(said) => Heard::Valid(Judgement {
                reasoning: words(&said.reasoning, TEXT_CHARACTERS_MAX),
                ..said
            }),
            Err(fault) => Heard::Failed(ServiceFault {
                detail: words(&fault.detail, DETAIL_CHARACTERS_MAX),
                ..fault
            }),
        };
        Replied {
            model: model.map(|name| words(&name, LABEL_CHARACTERS_MAX)),
            prompt_tokens,
            answer_tokens,
            text: words(&text, TEXT_CHARACTERS_MAX),
            ..asked.reply(record, latency, outcome)
        }
    }
}

impl Server {
    fn of_llm(llm: &LlmSettings, environment: Environment<'_>) -> Result<Self, String> {
        within("the length of model", llm.model.len(), 1..=200)?;
        let answer_tokens =
            within("answer_tokens", llm.answer_tokens.unwrap_or(ANSWER_TOKENS), 16..=65_536)?;
        let temperature =
            llm.temperature.map(|it| within("temperature", it, 0.0..=2.0)).transpose()?;
        let timeout =
            llm.timeout_seconds.map(|it| within("timeout_seconds", it, 1..=120)).transpose()?;
        let terms = Service {
            model: Some(llm.model.clone()),
            daily_requests: Some(llm.daily_requests.unwrap_or(DAILY_REQUESTS)),
            daily_tokens: Some(llm.daily_tokens.unwrap_or(DAILY_TOKENS)),
            timeout: timeout.map(Span::seconds),
            ..unbudgeted(llm.name, llm.breaker_failures, llm.breaker_pause_minutes)?
        };
        let model = Model {
            protocol: llm.protocol,
            name: llm.model.clone(),
            answer_tokens,
            temperature,
            dialect: Dialect::first(llm.protocol, llm.thinking).into(),
        };
        let endpoint = Endpoint::new(&llm.url, llm.key_variable.as_ref(), environment)?;
        Ok(Self { terms, endpoint, model: Some(model) })
    }

    fn of_agent(agent: &AgentSettings, environment: Environment<'_>) -> Result<Self, String> {
        let terms = unbudgeted(agent.name, agent.breaker_failures, agent.breaker_pause_minutes)?;
        let endpoint = Endpoint::new(&agent.url, agent.key_variable.as_ref(), environment)?;
        Ok(Self { terms, endpoint, model: None })
    }

    async fn call(&self, asked: &Asked) -> Result<Completion, ServiceFault> {
        let (endpoint, prompt) = (&self.endpoint, &asked.prompt);
        let deadline =
            deadline_in(Span::from_millis(asked.within.millis() + LATENESS_MAX.millis()));
        if let Some(model) = &self.model {
            return model.complete(endpoint, asked, deadline).await;
        }
        let facts: Value = serde_json::from_str(&prompt.facts).unwrap_or_default();
        let body = json!({ "agent": asked.agent, "prompt": prompt.instructions, "facts": facts });
        let request = endpoint.post_as_bearer(endpoint.url.clone(), &body);
        let body = endpoint.fetch(request, deadline, BODY_BYTES_MAX, asked.bar_end).await?;
        Ok(Completion {
            text: String::from_utf8_lossy(&body).into_owned(),
            ..Completion::default()
        })
    }
}

fn unbudgeted(
    name: ServiceName,
    failures: Option<u32>,
    pause_minutes: Option<u32>,
) -> Result<Service, String> {
    let pause =
        within("breaker_pause_minutes", pause_minutes.unwrap_or(BREAKER_PAUSE_MINUTES), 1..=1_440)?;
    Ok(Service {
        name,
        model: None,
        daily_requests: None,
        daily_tokens: None,
        timeout: None,
        breaker_failures: within(
            "breaker_failures",
            failures.unwrap_or(BREAKER_FAILURES),
            1..=1_000,
        )?,
        breaker_pause: Span::minutes(pause),
    })
}

pub(crate) fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, String> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(format!("{key}: {value} is not from {} to {}", range.start(), range.end()))
}
