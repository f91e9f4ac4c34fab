//! What the scientist learns of the world beyond prices.

use std::fmt;

use crate::services::write_detail;
use crate::{ServiceError, ServiceFault, Span, Timestamp};

payloads! {
    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum ContextFeed {
        Vix,
        Macro,
        Rates,
        News,
        Calendar,
    }

    /// A figure, a headline or a scheduled release.
    pub struct Fact {
        pub name: String,
        pub value: Option<f64>,
        /// By its source's word. It became known at the time of its record.
        pub time: Option<Timestamp>,
    }

    pub struct Polled {
        pub feed: ContextFeed,
        pub found: Found,
    }

    pub enum Found {
        /// They replace what the feed said before.
        Facts(Vec<Fact>),
        Unchanged,
        Failed(ServiceFault),
    }

    /// By how long a feed's next good poll is overdue. Only `Expired` changes a decision.
    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Freshness {
        Fresh,
        Acceptable,
        Stale,
        #[strum(to_string = "EXPIRED")]
        Expired,
    }

    pub struct FeedStanding {
        pub feed: ContextFeed,
        pub freshness: Freshness,
        /// Since the last good poll, if there has been one.
        pub age: Option<Span>,
        /// Why the last poll failed, if it did.
        pub error: Option<ServiceError>,
        /// What that failure's record says of it.
        #[serde(default)]
        pub error_detail: String,
    }
}

impl Polled {
    pub fn vix(value: f64, time: Timestamp) -> Self {
        let fact = Fact { name: "VIX".to_owned(), value: Some(value), time: Some(time) };
        Self { feed: ContextFeed::Vix, found: Found::Facts(vec![fact]) }
    }
}

impl fmt::Display for FeedStanding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { feed, freshness, age, error, error_detail } = self;
        match (age, freshness) {
            (Some(age), _) => write!(out, "{feed} is {freshness}, polled {age} ago")?,
            (None, Freshness::Expired) => write!(out, "{feed} is {freshness}, and never answered")?,
            (None, _) => write!(out, "{feed} has not answered yet")?,
        }
        error.map_or(Ok(()), |error| write!(out, "; last error {error}"))?;
        write_detail(out, error_detail)
    }
}
