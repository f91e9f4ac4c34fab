//! Questions to LLMs and to users' own agents, and what came back. No address or key is here.

use std::fmt;

use crate::{
    AgentName, ContextFeed, Decision, FeedStanding, RecordId, ServiceName, Span, Symbol, Timestamp,
};

payloads! {
    /// What a brain may call from this start on.
    #[derive(Default)]
    pub struct ServicesChosen {
        /// Each with its poll period.
        pub feeds: Vec<(ContextFeed, Span)>,
        /// LLM backends are tried in this order.
        pub services: Vec<Service>,
    }

    pub struct Service {
        pub name: ServiceName,
        /// An LLM backend has one. The endpoint of the agent of this name has none.
        pub model: Option<String>,
        pub daily_requests: Option<u32>,
        pub daily_tokens: Option<u64>,
        /// The most of a question's time that it may take, so that the next backend gets some.
        pub timeout: Option<Span>,
        /// This many failures in a row open the breaker.
        pub breaker_failures: u32,
        pub breaker_pause: Span,
    }

    #[derive(Copy, Eq, Default, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum LlmMode {
        #[default]
        Off,
        /// Asks and records, and changes nothing.
        Shadow,
        Active,
    }

    /// All that a service is told.
    pub struct Prompt {
        pub instructions: String,
        /// A JSON object. Text from outside is only ever a string in it.
        pub facts: String,
    }

    /// One call. A question that goes on to the next backend is asked again.
    pub struct Asked {
        pub symbol: Symbol,
        pub bar_end: Timestamp,
        /// Whose verdict this is to be, or `fusion` for level 2.
        pub agent: AgentName,
        pub service: ServiceName,
        /// In real time. A later answer is ignored.
        pub within: Span,
        /// The question's time beyond that, for other backends.
        pub spare: Span,
        /// Nothing waits for the answer, and nothing follows from it.
        pub shadow: bool,
        pub prompt: Prompt,
    }

    pub struct Replied {
        pub asked: RecordId,
        pub symbol: Symbol,
        pub agent: AgentName,
        pub service: ServiceName,
        /// The call had been given up, so this counts only toward the budget.
        pub late: bool,
        pub latency: Span,
        /// As the server names it.
        pub model: Option<String>,
        pub prompt_tokens: u32,
        /// With those spent on thinking.
        pub answer_tokens: u32,
        /// The start of the answer as it was written, valid or not.
        pub text: String,
        pub outcome: Heard,
    }

    pub enum Heard {
        Valid(Judgement),
        Failed(ServiceFault),
    }

    /// A verdict, as an agent outside gives it.
    pub struct Judgement {
        pub decision: Decision,
        pub confidence: f64,
        pub veto: bool,
        pub reasoning: String,
    }

    pub struct ServiceFault {
        pub error: ServiceError,
        /// It may quote the server: briefly, on one line, and with no key or address.
        pub detail: String,
        pub retry_after: Option<Span>,
    }

    /// Scripts may rely on these codes.
    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
    #[strum(serialize_all = "SCREAMING-KEBAB-CASE", prefix = "E-")]
    pub enum ServiceError {
        #[serde(rename = "E-TIMEOUT")]
        Timeout,
        #[serde(rename = "E-UNREACHABLE")]
        Unreachable,
        #[serde(rename = "E-RATE-LIMIT")]
        RateLimit,
        #[serde(rename = "E-AUTH")]
        Auth,
        #[serde(rename = "E-HTTP")]
        Http,
        #[serde(rename = "E-TOO-LARGE")]
        TooLarge,
        #[serde(rename = "E-BLOCKED")]
        Blocked,
        #[serde(rename = "E-EMPTY")]
        Empty,
        #[serde(rename = "E-CUT-OFF")]
        CutOff,
        #[serde(rename = "E-INVALID")]
        Invalid,
        #[serde(rename = "E-BUDGET")]
        Budget,
        #[serde(rename = "E-BREAKER")]
        Breaker,
        #[serde(rename = "E-NOT-CONFIGURED")]
        NotConfigured,
        #[serde(rename = "E-NOT-RECORDED")]
        NotRecorded,
        #[serde(rename = "E-BUSY")]
        Busy,
    }

    /// How a brain's outside services stand.
    pub struct Outside {
        pub llm_mode: LlmMode,
        pub feeds: Vec<FeedStanding>,
        pub services: Vec<ServiceStanding>,
    }

    pub struct ServiceStanding {
        pub name: ServiceName,
        pub model: Option<String>,
        /// `E-BUDGET` or `E-BREAKER`, while it is not called.
        pub barred: Option<ServiceError>,
        pub barred_until: Option<Timestamp>,
        /// Since 00:00 UTC.
        pub requests: u32,
        pub daily_requests: Option<u32>,
        pub tokens: u64,
        pub daily_tokens: Option<u64>,
        pub failures_in_a_row: u32,
        /// Why the last call failed, if it did.
        pub error: Option<ServiceError>,
        /// What that failure's record says of it.
        #[serde(default)]
        pub error_detail: String,
    }
}

impl Asked {
    /// The reply to this call, recorded as `asked`, before anything is known of a server's words.
    pub fn reply(&self, asked: RecordId, latency: Span, outcome: Heard) -> Replied {
        Replied {
            asked,
            symbol: self.symbol,
            agent: self.agent,
            service: self.service,
            late: false,
            latency,
            model: None,
            prompt_tokens: 0,
            answer_tokens: 0,
            text: String::new(),
            outcome,
        }
    }

    pub fn timed_out(&self, asked: RecordId) -> Replied {
        self.reply(asked, self.within, Heard::Failed(ServiceError::Timeout.into()))
    }
}

impl Replied {
    pub fn tokens(&self) -> u64 {
        u64::from(self.prompt_tokens) + u64::from(self.answer_tokens)
    }

    pub fn error(&self) -> Option<ServiceError> {
        match &self.outcome {
            Heard::Valid(_) => None,
            Heard::Failed(fault) => Some(fault.error),
        }
    }
}

impl ServiceError {
    pub fn because(self, detail: impl ToString) -> ServiceFault {
        ServiceFault { error: self, detail: detail.to_string(), retry_after: None }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Timeout => "no answer came in time",
            Self::Unreachable => "the server could not be reached",
            Self::RateLimit => "the server limits the rate",
            Self::Auth => "the server refused the key",
            Self::Http => "the server answered with an error",
            Self::TooLarge => "the answer was too large",
            Self::Blocked => "the server blocked the answer",
            Self::Empty => "the answer was empty",
            Self::CutOff => "the answer was cut off",
            Self::Invalid => "the answer was not valid",
            Self::Budget => "the day's budget is spent",
            Self::Breaker => "the circuit breaker is open",
            Self::NotConfigured => "no endpoint is configured",
            Self::NotRecorded => "the log has no answer to this prompt",
            Self::Busy => "too many calls are out",
        }
    }
}

impl From<ServiceError> for ServiceFault {
    fn from(error: ServiceError) -> Self {
        error.because("")
    }
}

impl fmt::Display for ServiceFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {}", self.error, self.error.meaning())?;
        write_detail(out, &self.detail)?;
        self.retry_after.map_or(Ok(()), |wait| write!(out, "; it asks for a pause of {wait}"))
    }
}

impl fmt::Display for ServiceStanding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, requests, tokens, failures_in_a_row, .. } = self;
        write!(out, "{name} ({})", self.model.as_deref().unwrap_or("own agent"))?;
        match self.barred.zip(self.barred_until) {
            Some((code, until)) => write!(out, " is PAUSED until {until}, {code}")?,
            None => write!(out, " is ready")?,
        }
        match self.daily_requests.zip(self.daily_tokens) {
            Some((most, most_tokens)) => write!(
                out,
                "; today {requests} of {most} requests, {tokens} of {most_tokens} tokens"
            )?,
            None => write!(out, "; requests today: {requests}")?,
        }
        self.error.map_or(Ok(()), |error| {
            write!(out, "; failures in a row: {failures_in_a_row}, the last {error}")?;
            write_detail(out, &self.error_detail)
        })
    }
}

pub(crate) fn write_detail(out: &mut fmt::Formatter<'_>, detail: &str) -> fmt::Result {
    if detail.is_empty() { Ok(()) } else { write!(out, " ({detail})") }
}
