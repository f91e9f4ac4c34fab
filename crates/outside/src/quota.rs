//! What a 429 says of when to come back.

use chrono_tz::America::Los_Angeles;
use rickbrain_events::{Span, Timestamp, Zone};
use serde_json::Value;

/// Google's daily quotas begin anew at midnight there.
const GOOGLE_ZONE: Zone = Zone::Named(Los_Angeles);
/// A call that Google's clock still counts to the old day would cost the whole new one.
const RESET_MARGIN: Span = Span::minutes(5);

pub(crate) struct Quota {
    pub(crate) wait: Option<Span>,
    /// Which daily quota is used up, if one is.
    pub(crate) spent: Option<String>,
}

impl Quota {
    /// Most servers give the wait in a header. Google's is in the body, which may be in an array.
    pub(crate) fn of(retry_after: Option<&str>, body: &[u8], now: Timestamp) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let details = body.get(0).unwrap_or(&body)["error"]["details"].as_array();
        let details = || details.into_iter().flatten();
        let delay = |one: &Value| seconds(one["retryDelay"].as_str()?.strip_suffix('s')?);
        let mut quotas = details().filter_map(|one| one["violations"].as_array()).flatten();
        let daily =
            quotas.find(|one| one["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
        // A daily quota comes with a delay of seconds, after which it would only refuse again.
        let reset = daily.map(|_| GOOGLE_ZONE.next_midnight(now - RESET_MARGIN) + RESET_MARGIN);
        let named = retry_after.and_then(seconds).max(details().find_map(delay));
        let size = |quota: &Value| quota["quotaValue"].as_str()?.parse::<u64>().ok();
        let spent = daily.map(|quota| match size(quota) {
            Some(size) => format!("the daily quota of {size} is used up"),
            None => "the daily quota is used up".to_owned(),
        });
        Self { wait: named.max(reset.map(|reset| reset - now)), spent }
    }
}

fn seconds(text: &str) -> Option<Span> {
    let seconds = text.trim().parse().ok().filter(|seconds: &f64| *seconds >= 0.0)?;
    Some(Span::from_millis((seconds * 1_000.0).ceil() as i64))
}
