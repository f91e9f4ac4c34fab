//! The brain's HTTP clients: OpenBB, LLM backends and users' own agents.
//!
//! Each call ends in an event, whatever the server does. Whether and whom to call is the
//! scientist's decision, so nothing here counts or pauses. A request is sent again only in other
//! words, after a server has rejected its wording.

mod answer;
mod dialect;
mod endpoint;
mod gemini;
mod model;
mod openai;
mod openbb;
mod quota;
mod services;
mod settings;

pub use services::Services;
pub use settings::Settings;
