//! From OpenBB's results to facts. A row that lacks what its feed needs is left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use chrono::NaiveDateTime;
use rickbrain_events::{ContextFeed, Fact, ServiceError, ServiceFault, Timestamp};
use serde_json::Value;

use crate::endpoint::not_as_documented;

const FACTS_MAX: usize = 20;
/// Its records are 8.6 and 89.5. A figure far from those is of another series.
const PLAUSIBLE_VIX: RangeInclusive<f64> = 1.0..=300.0;
/// Of the thirty that the ECB quotes.
const MAJORS: [&str; 4] = ["USD", "GBP", "JPY", "CHF"];

pub(super) fn read(
    feed: ContextFeed,
    body: &[u8],
    now: Timestamp,
) -> Result<Vec<Fact>, ServiceFault> {
    let envelope: Value = serde_json::from_slice(body).map_err(not_as_documented)?;
    let rows = match envelope.get("results") {
        Some(Value::Array(rows)) => rows.as_slice(),
        Some(row @ Value::Object(_)) => std::slice::from_ref(row),
        Some(Value::Null) => &[],
        _ => return Err(ServiceError::Invalid.because("no results")),
    };
    if rows.is_empty() {
        return Err(ServiceError::Empty.into());
    }
    let (mut facts, needed): (Vec<Fact>, _) = match feed {
        ContextFeed::Vix => (latest(rows.iter().filter_map(vix)), "date and close"),
        ContextFeed::Macro => (latest(rows.iter().filter_map(figure)), "date and value"),
        ContextFeed::Rates => (latest(rows.iter().flat_map(rates)), "rate"),
        ContextFeed::News => (rows.iter().filter_map(headline).collect(), "date and title"),
        ContextFeed::Calendar => (rows.iter().filter_map(release).collect(), "date and event"),
    };
    if facts.is_empty() {
        return Err(ServiceError::Invalid.because(format_args!("no row has a usable {needed}")));
    }
    if feed == ContextFeed::News {
        facts.sort_by_key(|fact| Reverse(fact.time));
    } else if feed == ContextFeed::Calendar {
        let minor = |row: &&Value| {
            row["importance"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("low"))
        };
        facts = rows.iter().filter(|row| !minor(row)).filter_map(release).collect();
        facts.retain(|fact| fact.time >= Some(now));
        facts.sort_by_key(|fact| fact.time);
    }
    facts.truncate(FACTS_MAX);
    Ok(facts)
}

/// Of each name, in whatever order the rows come.
fn latest(facts: impl Iterator<Item = Fact>) -> Vec<Fact> {
    let mut by_name = BTreeMap::<String, Fact>::new();
    for fact in facts {
        if by_name.get(&fact.name).is_none_or(|known| known.time <= fact.time) {
            by_name.insert(fact.name.clone(), fact);
        }
    }
    by_name.into_values().collect()
}

/// A time without a zone is taken as UTC. It only orders rows and ages headlines.
fn time(value: &Value) -> Option<Timestamp> {
    let text = value.as_str()?;
    let zoneless = || Some(text.parse::<NaiveDateTime>().ok()?.and_utc().into());
    text.parse().ok().or_else(zoneless)
}

fn words(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

fn dated(row: &Value, name: String, value: Option<f64>) -> Option<Fact> {
    Some(Fact { name, value, time: Some(time(&row["date"])?) })
}

fn vix(row: &Value) -> Option<Fact> {
    let close = row["close"].as_f64().filter(|close| PLAUSIBLE_VIX.contains(close))?;
    dated(row, "VIX".to_owned(), Some(close))
}

fn figure(row: &Value) -> Option<Fact> {
    let series = words(&row["title"]).or(words(&row["symbol"]));
    let series = series.or(row.get("expenditure").map(|_| "CPI"));
    let name: Vec<_> = [words(&row["country"]), series].into_iter().flatten().collect();
    dated(row, name.join(" "), Some(row["value"].as_f64()?))
}

/// A snapshot of one pair, or the ECB's row of all rates against the euro.
fn rates(row: &Value) -> Vec<Fact> {
    let rate = |name: String, value: &Value, time| {
        Some(Fact {
            name: name.to_uppercase(),
            value: Some(value.as_f64().filter(|&it| it > 0.0)?),
            time,
        })
    };
    if let Some((base, counter)) = words(&row["base_currency"]).zip(words(&row["counter_currency"]))
    {
        let at = time(&row["last_rate_timestamp"]);
        return rate(format!("{base}/{counter}"), &row["last_rate"], at).into_iter().collect();
    }
    let against_euro = |code: &str| {
        let value = row.get(code.to_lowercase()).or(row.get(code))?;
        rate(format!("EUR/{code}"), value, time(&row["date"]))
    };
    MAJORS.into_iter().filter_map(against_euro).collect()
}

fn headline(row: &Value) -> Option<Fact> {
    dated(row, words(&row["title"])?.to_owned(), None)
}

fn release(row: &Value) -> Option<Fact> {
    let (event, country) = (words(&row["event"])?, words(&row["country"]));
    dated(row, country.map_or(event.to_owned(), |country| format!("{country}: {event}")), None)
}
