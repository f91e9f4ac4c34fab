//! From OpenBB's results to facts. A row that lacks what its feed needs is left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rickbrain_events::{ContextFeed, Fact, ServiceError, ServiceFault, Timestamp, Zone};
use serde_json::Value;

use crate::endpoint::not_as_documented;
use crate::openbb::when::When;

const FACTS_MAX: usize = 20;
/// Its records are 8.6 and 89.5. A figure far from those is of another series.
const PLAUSIBLE_VIX: RangeInclusive<f64> = 1.0..=300.0;
/// Of the thirty that the ECB quotes.
const MAJORS: [&str; 4] = ["USD", "GBP", "JPY", "CHF"];

pub(super) fn read(
    feed: ContextFeed,
    body: &[u8],
    zone: Option<Zone>,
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
    let all = rows.iter();
    let (mut facts, needed): (Vec<Fact>, _) = match feed {
        ContextFeed::Vix => (latest(all.filter_map(|row| vix(row, zone))), "date and close"),
        ContextFeed::Macro => (latest(all.filter_map(|row| figure(row, zone))), "date and value"),
        ContextFeed::Rates => (latest(all.flat_map(|row| rates(row, zone))), "rate"),
        ContextFeed::News => {
            (all.filter_map(|row| headline(row, zone)).collect(), "date and title")
        }
        ContextFeed::Calendar => {
            (all.filter_map(|row| Some(release(row, zone)?.1)).collect(), "date and event")
        }
    };
    if facts.is_empty() {
        return Err(ServiceError::Invalid.because(format_args!("no row has a usable {needed}")));
    }
    if feed == ContextFeed::News {
        facts.sort_by_key(|fact| Reverse(fact.time));
    } else if feed == ContextFeed::Calendar {
        facts = releases_ahead(rows, zone, now);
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

fn words(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

fn dated(row: &Value, zone: Option<Zone>, name: String, value: Option<f64>) -> Option<Fact> {
    Some(Fact { name, value, time: Some(When::read(&row["date"], zone)?.roughly()) })
}

fn vix(row: &Value, zone: Option<Zone>) -> Option<Fact> {
    let close = row["close"].as_f64().filter(|close| PLAUSIBLE_VIX.contains(close))?;
    dated(row, zone, "VIX".to_owned(), Some(close))
}

fn figure(row: &Value, zone: Option<Zone>) -> Option<Fact> {
    let series = words(&row["title"]).or(words(&row["symbol"]));
    let series = series.or(row.get("expenditure").map(|_| "CPI"));
    let name: Vec<_> = [words(&row["country"]), series].into_iter().flatten().collect();
    dated(row, zone, name.join(" "), Some(row["value"].as_f64()?))
}

/// A snapshot of one pair, a bar of one, or the ECB's row of all rates against the euro.
fn rates(row: &Value, zone: Option<Zone>) -> Vec<Fact> {
    let rate = |name: String, value: &Value, time_key: &str| {
        Some(Fact {
            name: name.to_uppercase(),
            value: Some(value.as_f64().filter(|&it| it > 0.0)?),
            time: When::read(&row[time_key], zone).map(When::roughly),
        })
    };
    let of_pair = |(base, counter), value_key: &str, time_key| {
        rate(format!("{base}/{counter}"), &row[value_key], time_key).into_iter().collect()
    };
    if let Some(pair) = words(&row["base_currency"]).zip(words(&row["counter_currency"])) {
        return of_pair(pair, "last_rate", "last_rate_timestamp");
    }
    // Yahoo's name for a pair is EURUSD=X.
    let symbol = words(&row["symbol"]).map(|symbol| symbol.trim_end_matches("=X"));
    if let Some(pair) = symbol.and_then(|symbol| symbol.split_at_checked(3)) {
        return of_pair(pair, "close", "date");
    }
    let against_euro = |code: &str| {
        let value = row.get(code.to_lowercase()).or(row.get(code))?;
        rate(format!("EUR/{code}"), value, "date")
    };
    MAJORS.into_iter().filter_map(against_euro).collect()
}

fn headline(row: &Value, zone: Option<Zone>) -> Option<Fact> {
    dated(row, zone, words(&row["title"])?.to_owned(), None)
}

/// Hours matter here, so a release gets a time only where its instant is known.
fn release(row: &Value, zone: Option<Zone>) -> Option<(When, Fact)> {
    let (event, country) = (words(&row["event"])?, words(&row["country"]));
    let name = country.map_or(event.to_owned(), |country| format!("{country}: {event}"));
    let when = When::read(&row["date"], zone)?;
    let (name, time) = match when {
        When::Exactly(time) => (name, Some(time)),
        When::Somewhere(wall) => {
            (format!("{name} ({} in an unknown zone)", wall.format("%F %R")), None)
        }
        When::Sometime(day, _) => (format!("{name} (on {day})"), None),
    };
    Some((when, Fact { name, value: None, time }))
}

fn releases_ahead(rows: &[Value], zone: Option<Zone>, now: Timestamp) -> Vec<Fact> {
    let is_minor =
        |row: &Value| row["importance"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("low"));
    let major = rows.iter().filter(|row| !is_minor(row)).filter_map(|row| release(row, zone));
    let mut ahead: Vec<_> = major.filter(|(when, _)| when.at_the_latest() >= now).collect();
    ahead.sort_by_key(|(when, _)| when.roughly());
    ahead.into_iter().map(|(_, fact)| fact).collect()
}
