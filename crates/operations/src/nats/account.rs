//! The name under which one log is relayed.

use std::fmt;
use std::str::FromStr;

use async_nats::jetstream::stream::{Config, DiscardPolicy};
use futures_util::TryStreamExt;
use rickbrain_events::{ParseError, Role};

use crate::nats::{Cluster, Result, unavailable};

const STREAM_PREFIX: &str = "rickbrain-log-";

/// It is safe as a subject's token and as a folder's name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account(String);

impl Account {
    /// A stream of its own, so that it can be granted, sized and deleted alone.
    pub(crate) fn stream(&self) -> Config {
        Config {
            name: format!("{STREAM_PREFIX}{self}"),
            subjects: vec![format!("rickbrain.log.{self}.>")],
            // Under a limit that someone adds, the relay waits and the chain keeps its beginning.
            discard: DiscardPolicy::New,
            ..Config::default()
        }
    }

    pub(crate) fn subject(&self, role: Role) -> String {
        format!("rickbrain.log.{self}.{}", role.name())
    }
}

impl FromStr for Account {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if (1..=64).contains(&text.len()) && text.bytes().all(allowed) {
            Ok(Self(text.to_owned()))
        } else {
            Err(ParseError::new(text, "a name of up to 64 lower-case letters, digits and dashes"))
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl Cluster {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        let list = async || self.jetstream.stream_names().try_collect().await.map_err(unavailable);
        let streams: Vec<String> = self.endure(list)?;
        Ok(streams.iter().filter_map(|one| one.strip_prefix(STREAM_PREFIX)?.parse().ok()).collect())
    }
}
