//! A closure from `25-12-24` lies in the year 25 and closes nothing. A file may not say so, but a
//! recorded config may, and must still open.

use chrono::{NaiveDate, NaiveTime};
use rickbrain_events::Timestamp;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::check::Checked;
use crate::parse::{Keys, typed};

pub(crate) fn of_any_year<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
    let text = String::deserialize(from)?;
    let midnight = |date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc().into();
    text.parse().or_else(|error| text.parse().map(midnight).map_err(|_| de::Error::custom(error)))
}

/// In every phase, so that passing a challenge does not bring the refusal.
pub(crate) fn check(keys: &Keys) -> Checked {
    let closures = keys.get("closures").and_then(Value::as_array).into_iter().flatten();
    for (index, closure) in closures.enumerate() {
        for end in ["from", "until"] {
            typed::<Option<Timestamp>>(closure.get(end).cloned())
                .map_err(|fault| fault.under(format_args!("closures[{index}].{end}")))?;
        }
    }
    for (name, phase) in keys.get("phases").and_then(Value::as_object).into_iter().flatten() {
        let checked = phase.as_object().map_or(Ok(()), check);
        checked.map_err(|fault| fault.under(format_args!("phases.{name}")))?;
    }
    Ok(())
}
