//! Asking one LLM, in the words that its server takes.

use std::sync::{Mutex, PoisonError};

use rickbrain_events::{Asked, ServiceFault};
use tokio::time::Instant;

use crate::answer::{BODY_BYTES_MAX, Completion};
use crate::dialect::Dialect;
use crate::endpoint::{Endpoint, Miss};
use crate::settings::Protocol;
use crate::{gemini, openai};

pub(crate) struct Model {
    pub(crate) protocol: Protocol,
    pub(crate) name: String,
    pub(crate) answer_tokens: u32,
    pub(crate) temperature: Option<f64>,
    /// The last wording that was taken.
    pub(crate) dialect: Mutex<Dialect>,
}

impl Model {
    pub(crate) async fn complete(
        &self,
        endpoint: &Endpoint,
        asked: &Asked,
        deadline: Instant,
    ) -> Result<Completion, ServiceFault> {
        let known = || self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        let mut dialect = *known();
        loop {
            let (request, read): (_, fn(&str) -> _) = match self.protocol {
                Protocol::Gemini => {
                    (gemini::request(endpoint, self, dialect, &asked.prompt), gemini::read)
                }
                Protocol::Openai => {
                    (openai::request(endpoint, self, dialect, &asked.prompt), openai::read)
                }
            };
            match endpoint.fetch(request, deadline, BODY_BYTES_MAX, asked.bar_end).await {
                Ok(body) => {
                    *known() = dialect;
                    return read(&String::from_utf8_lossy(&body));
                }
                Err(Miss::Rejected(fault)) => {
                    dialect = dialect.after_rejection(&fault.detail).ok_or(fault)?;
                }
                Err(Miss::Failed(fault)) => return Err(fault),
            }
        }
    }
}
