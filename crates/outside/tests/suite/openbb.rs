use rickbrain_events::ContextFeed::{Calendar, Macro, News, Rates, Vix};
use rickbrain_events::{ContextFeed, Fact, Found, ServiceError};
use serde_json::{Value, json};

use crate::stand_in::*;

async fn poll(feed: ContextFeed, more_settings: &str, response: String) -> (Found, String) {
    let (url, served) = serve(response).await;
    let settings = format!("[openbb]\nurl = '{url}'\npreset = 'openbb-5'\n{more_settings}");
    let polled = services(&settings, "{}")
        .unwrap()
        .poll(feed, "2026-03-04T12:00:00Z".parse().unwrap())
        .await;
    (polled.found, served.try_recv().unwrap())
}

async fn facts(feed: ContextFeed, results: Value) -> Vec<(String, Option<f64>)> {
    match poll(feed, "", ok(json!({ "results": results }))).await.0 {
        Found::Facts(facts) => {
            facts.into_iter().map(|Fact { name, value, .. }| (name, value)).collect()
        }
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn each_feed_takes_its_latest_usable_rows() {
    let one = |name: &str, value: Option<f64>| (name.to_owned(), value);
    let vix = json!([
        { "date": "2026-03-03T15:59:00", "close": 19.5 },
        { "date": "2026-03-02", "close": 30.0 },
        { "date": "2026-03-04", "close": null },
    ]);
    assert_eq!(facts(Vix, vix).await, [one("VIX", Some(19.5))]);
    let cpi = |date, value| json!({ "date": date, "country": "united_states", "value": value, "expenditure": "total" });
    let cpi = json!([cpi("2025-12-01", 0.031), cpi("2026-01-01", 0.029)]);
    assert_eq!(facts(Macro, cpi).await, [one("united_states CPI", Some(0.029))]);
    let ecb = json!({ "date": "2026-03-03", "eur": 1.0, "usd": 1.08, "jpy": null, "czk": 25.0 });
    assert_eq!(facts(Rates, ecb).await, [one("EUR/USD", Some(1.08))]);
    let snapshot =
        json!([{ "base_currency": "USD", "counter_currency": "JPY", "last_rate": 150.5 }]);
    assert_eq!(facts(Rates, snapshot).await, [one("USD/JPY", Some(150.5))]);
    let bar = |date, close| json!({ "date": date, "symbol": "GBPUSD=X", "close": close });
    let bars = json!([bar("2026-03-04", 1.27), bar("2026-03-03", 1.26)]);
    assert_eq!(facts(Rates, bars).await, [one("GBP/USD", Some(1.27))]);
    let news = json!([
        { "date": "2026-03-04T09:00:00+00:00", "title": "Older" },
        { "date": "", "title": "Undated" },
        { "date": "2026-03-04T06:00:00-05:00", "title": " Newer " },
    ]);
    assert_eq!(facts(News, news).await, [one("Newer", None), one("Older", None)]);
    let calendar = json!([
        {},
        { "date": "2026-03-04T08:00:00Z", "event": "Past" },
        { "date": "2026-03-05T08:00:00", "event": "Auction", "importance": "Low" },
        { "date": "2026-03-06T07:30:00-06:00", "event": "Payrolls", "country": "US" },
    ]);
    assert_eq!(facts(Calendar, calendar).await, [one("US: Payrolls", None)]);
}

#[tokio::test]
async fn a_release_has_a_time_only_where_its_zone_is_known() {
    let results = json!([
        { "date": "2026-03-03T08:30:00", "event": "Over everywhere" },
        { "date": "2026-03-04T06:00:00", "event": "Early" },
        { "date": "2026-03-04T08:30:00", "event": "Claims" },
        { "date": "2026-03-04T00:00:00", "event": "Tentative" },
        { "date": "2026-03-05", "event": "Summit" },
        { "date": "2026-03-06T07:30:00-06:00", "event": "Payrolls" },
    ]);
    let ahead = async |settings| {
        let (found, _) = poll(Calendar, settings, ok(json!({ "results": results }))).await;
        let Found::Facts(facts) = found else { panic!("{found:?}") };
        let at = |fact: &Fact| fact.time.map_or(String::new(), |time| format!(" at {time}"));
        facts.iter().map(|fact| fact.name.clone() + &at(fact)).collect::<Vec<_>>()
    };
    let (first, payrolls) = ("Tentative (on 2026-03-04)", "Payrolls at 2026-03-06T13:30:00Z");
    let summit = "Summit (on 2026-03-05)";
    let unknown = ["Early (2026-03-04 06:00", "Claims (2026-03-04 08:30"]
        .map(|start| format!("{start} in an unknown zone)"));
    assert_eq!(ahead("").await, [first, &unknown[0], &unknown[1], summit, payrolls]);
    assert_eq!(
        ahead("zones.calendar = 'America/New_York'").await,
        [first, "Claims at 2026-03-04T13:30:00Z", summit, payrolls]
    );
}

#[tokio::test]
async fn no_data_and_missing_fields_are_failed_polls() {
    for feed in [Vix, Macro, Rates, News] {
        for (response, expected) in [
            (http(204, "", ""), ServiceError::Empty),
            (ok(r#"{"results": []}"#), ServiceError::Empty),
            (ok(r#"{"results": [{"date": "2026-03-04"}, 7, null]}"#), ServiceError::Invalid),
            (
                ok(r#"{"results": [{"close": 20, "value": 1, "title": "x"}]}"#),
                ServiceError::Invalid,
            ),
            (ok(r#"{"detail": "x"}"#), ServiceError::Invalid),
            (ok(r#"{"results": [{"#), ServiceError::Invalid),
            (ok(" ".repeat(5 << 20)), ServiceError::TooLarge),
            (http(400, "", r#"{"detail": "Missing credential"}"#), ServiceError::Http),
            (http(502, "", "apikey=s3cret"), ServiceError::Http),
        ] {
            let (Found::Failed(fault), _) = poll(feed, "", response.clone()).await else {
                panic!("{response:.80}")
            };
            assert_eq!((fault.error, fault.detail.contains("s3cret")), (expected, false));
        }
    }
    assert_eq!(poll(Calendar, "", http(204, "", "")).await.0, Found::Facts(Vec::new()));
}

#[tokio::test]
async fn a_route_is_config_and_gets_its_dates_and_login() {
    let settings =
        "key_variable = 'KEY'\nroutes.vix = '/api/v1/my/vix?a={today-4}&b={today}&c={today+30}'";
    let (_, request) = poll(Vix, settings, ok("{}")).await;
    assert!(
        request.starts_with("GET /api/v1/my/vix?a=2026-02-28&b=2026-03-04&c=2026-04-03 "),
        "{request}"
    );
    assert!(request.contains("authorization: Basic bWU6czNjcmV0LWszeQ==\r\n"), "{request}");
}
