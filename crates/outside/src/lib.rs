//! The brain's HTTP clients: OpenBB, LLM backends and users' own agents.
//!
//! Each call ends in an event, whatever the server does. Whether and whom to call is the
//! scientist's decision, so nothing here retries, counts or remembers.

mod answer;
mod endpoint;
mod gemini;
mod openai;
mod openbb;
mod services;
mod settings;

pub use services::Services;
pub use settings::Settings;
