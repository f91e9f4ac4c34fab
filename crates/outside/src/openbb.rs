//! Polling an OpenBB server.

mod rows;
mod when;

use std::collections::BTreeMap;

use chrono::TimeDelta;
use reqwest::Url;
use rickbrain_events::{ContextFeed, Fact, ServiceError, ServiceFault, Span, Timestamp, Zone};

use crate::endpoint::{Endpoint, deadline_in};
use crate::services::within;
use crate::settings::{OpenbbSettings, Preset};

const PATIENCE: Span = Span::seconds(45);
const BODY_BYTES_MAX: usize = 4 << 20;
const NAME_CHARACTERS_MAX: usize = 200;

/// The feed, its period in minutes, and its routes in OpenBB 4 and 5. No provider here needs a key.
const PRESETS: [(ContextFeed, u32, &str, &str); 5] = [
    (
        ContextFeed::Vix,
        5,
        "index/price/historical?provider=yfinance&symbol=^VIX&start_date={today-10}",
        // Cboe's daily rows leave out the latest trading day.
        "cboe/index/historical?symbol=VIX&interval=1m&start_date={today-10}",
    ),
    (
        ContextFeed::Macro,
        15,
        "economy/cpi?provider=oecd&country=united_states&start_date={today-400}",
        "oecd/cpi?country=united_states&start_date={today-400}",
    ),
    (
        ContextFeed::Rates,
        // Yahoo blocks an address that asks too often, and the VIX would go with it.
        15,
        "currency/price/historical?provider=yfinance&symbol=EURUSD,GBPUSD,USDJPY,USDCHF\
         &start_date={today-7}",
        "ecb/reference_rates",
    ),
    (
        ContextFeed::News,
        15,
        "news/company?provider=yfinance&symbol=SPY&limit=20",
        "news/rss?source=yahoo_finance&limit=20&fetch_body=false",
    ),
    (
        ContextFeed::Calendar,
        60,
        "economy/calendar?provider=fred&start_date={today}&end_date={today+3}",
        "nasdaq/economy/calendar?country=united_states&start_date={today}&end_date={today+3}",
    ),
];

pub(crate) struct Openbb {
    endpoint: Endpoint,
    routes: BTreeMap<ContextFeed, (String, Span)>,
    zones: BTreeMap<ContextFeed, Zone>,
}

impl Openbb {
    pub(crate) fn new(settings: &OpenbbSettings, endpoint: Endpoint) -> Result<Self, String> {
        if endpoint.key().is_some_and(|login| !login.contains(':')) {
            return Err("key_variable: the variable must hold user:password".to_owned());
        }
        let mut routes = BTreeMap::new();
        for (feed, minutes, four, five) in PRESETS {
            let preset = if settings.preset == Preset::Four { four } else { five };
            let route = settings.routes.get(&feed).map_or(preset, String::as_str);
            if dated(route, Timestamp::EPOCH).is_none() || route.contains("://") {
                return Err(format!(
                    "routes.{feed}: give what follows /api/v1/, with dates as {{today}}, \
                     {{today-7}} or {{today+7}}"
                ));
            }
            let minutes = settings.period_minutes.get(&feed).copied().unwrap_or(minutes);
            within(&format!("period_minutes.{feed}"), minutes, 1..=10_080)?;
            if settings.feeds.as_ref().is_none_or(|chosen| chosen.contains(&feed)) {
                routes.insert(feed, (route.to_owned(), Span::minutes(minutes)));
            }
        }
        Ok(Self { endpoint, routes, zones: settings.zones.clone() })
    }

    pub(crate) fn feeds(&self) -> impl Iterator<Item = (ContextFeed, Span)> {
        self.routes.iter().map(|(&feed, &(_, period))| (feed, period))
    }

    fn url(&self, feed: ContextFeed, now: Timestamp) -> Option<Url> {
        let route = dated(&self.routes.get(&feed)?.0, now)?;
        let route = route.trim_start_matches('/').trim_start_matches("api/v1/");
        let (path, query) = route.split_once('?').map_or((route, None), |(a, b)| (a, Some(b)));
        let mut url = self.endpoint.below(["api", "v1"].into_iter().chain(path.split('/')));
        url.set_query(query);
        Some(url)
    }

    pub(crate) async fn poll(
        &self,
        feed: ContextFeed,
        now: Timestamp,
    ) -> Result<Vec<Fact>, ServiceFault> {
        let mut request =
            self.endpoint.client.get(self.url(feed, now).ok_or(ServiceError::NotConfigured)?);
        if let Some((user, password)) = self.endpoint.key().and_then(|key| key.split_once(':')) {
            request = request.basic_auth(user, Some(password));
        }
        let found = self.endpoint.fetch(request, deadline_in(PATIENCE), BODY_BYTES_MAX, now).await;
        let read = |body: Vec<u8>| rows::read(feed, &body, self.zones.get(&feed).copied(), now);
        let mut facts = match found.map_err(ServiceFault::from).and_then(read) {
            // Days without a release are no fault.
            Err(fault) if fault.error == ServiceError::Empty && feed == ContextFeed::Calendar => {
                Vec::new()
            }
            facts => facts?,
        };
        for fact in &mut facts {
            fact.name = self.endpoint.recordable(fact.name.trim(), NAME_CHARACTERS_MAX);
        }
        Ok(facts)
    }
}

/// With each `{today}`, `{today-N}` and `{today+N}` as a date. None if other braces are in it.
fn dated(route: &str, now: Timestamp) -> Option<String> {
    let mut pieces = route.split('{');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        let (days, rest) = piece.strip_prefix("today")?.split_once('}')?;
        let days: i16 = if days.is_empty() { 0 } else { days.parse().ok()? };
        let date = now.to_utc().date_naive().checked_add_signed(TimeDelta::days(days.into()))?;
        filled.extend([date.to_string().as_str(), rest]);
    }
    Some(filled)
}
