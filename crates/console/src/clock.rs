//! The world's time, for sessions and for the age of figures.

use std::time::{Duration, SystemTime};

use rickbrain_events::{Span, Timestamp};

pub(crate) fn world_time() -> Timestamp {
    Timestamp::EPOCH + span(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub(crate) fn span(passed: Duration) -> Span {
    Span::from_millis(passed.as_millis() as i64)
}
