//! The latest word of each context feed, and how fresh it is.

use rickbrain_config::ContextRules;
use rickbrain_events::{
    ContextFeed, Fact, FeedStanding, Found, Freshness, Polled, ServiceError, Span, Timestamp,
};
use serde::{Deserialize, Serialize};

const INSTANT: Span = Span::from_millis(1);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Context(Vec<Watch>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Watch {
    feed: ContextFeed,
    period: Span,
    /// The last good poll, or before the first one, when the feed was chosen.
    since: Timestamp,
    facts: Option<Vec<Fact>>,
    error: Option<ServiceError>,
    error_detail: String,
    is_alerted: bool,
}

impl Watch {
    fn overdue_by(&self, minutes: u32) -> Timestamp {
        self.since + self.period + Span::minutes(minutes)
    }

    fn freshness(&self, now: Timestamp, rules: &ContextRules) -> Freshness {
        let grades = [
            (rules.fresh_minutes, Freshness::Fresh),
            (rules.acceptable_minutes, Freshness::Acceptable),
            (rules.stale_minutes, Freshness::Stale),
        ];
        let grade = grades.into_iter().find(|&(minutes, _)| now <= self.overdue_by(minutes));
        grade.map_or(Freshness::Expired, |(_, grade)| grade)
    }
}

impl Context {
    /// A feed that stays keeps its age, so a restart makes nothing fresh.
    pub(crate) fn choose(&mut self, feeds: &[(ContextFeed, Span)], now: Timestamp) {
        let watch = |&(feed, period)| match self.watch(feed) {
            Some(known) => Watch { period, ..known.clone() },
            None => Watch {
                feed,
                period,
                since: now,
                facts: None,
                error: None,
                error_detail: String::new(),
                is_alerted: false,
            },
        };
        self.0 = feeds.iter().map(watch).collect();
    }

    fn watch(&self, feed: ContextFeed) -> Option<&Watch> {
        self.0.iter().find(|watch| watch.feed == feed)
    }

    pub(crate) fn has(&self, feed: ContextFeed) -> bool {
        self.watch(feed).is_some()
    }

    pub(crate) fn take(&mut self, polled: &Polled, now: Timestamp) {
        let Some(watch) = self.0.iter_mut().find(|watch| watch.feed == polled.feed) else { return };
        match &polled.found {
            Found::Failed(fault) => {
                (watch.error, watch.error_detail) = (Some(fault.error), fault.detail.clone());
                return;
            }
            Found::Facts(facts) => watch.facts = Some(facts.clone()),
            Found::Unchanged => {}
        }
        (watch.since, watch.error, watch.is_alerted) = (now, None, false);
        watch.error_detail.clear();
    }

    pub(crate) fn holds(&self, feed: ContextFeed, facts: &[Fact]) -> bool {
        self.watch(feed).is_some_and(|watch| watch.facts.as_deref() == Some(facts))
    }

    pub(crate) fn note_alert(&mut self, feed: ContextFeed) {
        self.0.iter_mut().for_each(|watch| watch.is_alerted |= watch.feed == feed);
    }

    /// When the next feed expires that nobody has been told of.
    pub(crate) fn deadline(&self, after: Timestamp, rules: &ContextRules) -> Option<Timestamp> {
        let untold = self.0.iter().filter(|watch| !watch.is_alerted);
        let expiries = untold.map(|watch| watch.overdue_by(rules.stale_minutes) + INSTANT);
        expiries.filter(|&expiry| expiry > after).min()
    }

    pub(crate) fn at<'a>(&'a self, now: Timestamp, rules: &'a ContextRules) -> Known<'a> {
        Known { context: self, now, rules }
    }
}

/// The context at one moment. It gives out nothing that has expired.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    context: &'a Context,
    now: Timestamp,
    rules: &'a ContextRules,
}

impl<'a> Known<'a> {
    fn is_expired(self, watch: &Watch) -> bool {
        watch.freshness(self.now, self.rules) == Freshness::Expired
    }

    pub(crate) fn any_expired(self, is_read: impl Fn(ContextFeed) -> bool) -> bool {
        self.context.0.iter().any(|watch| self.is_expired(watch) && is_read(watch.feed))
    }

    pub(crate) fn newly_expired(self) -> impl Iterator<Item = ContextFeed> {
        let is_news = move |watch: &&Watch| !watch.is_alerted && self.is_expired(watch);
        self.context.0.iter().filter(is_news).map(|watch| watch.feed)
    }

    pub(crate) fn facts(self, feed: ContextFeed) -> &'a [Fact] {
        let watch = self.context.watch(feed).filter(|watch| !self.is_expired(watch));
        watch.and_then(|watch| watch.facts.as_deref()).unwrap_or_default()
    }

    pub(crate) fn vix(self) -> Option<f64> {
        self.facts(ContextFeed::Vix).first()?.value
    }

    pub(crate) fn headlines(self) -> impl Iterator<Item = &'a Fact> {
        let oldest = self.now - Span::hours(self.rules.headline_hours);
        let is_recent = move |fact: &&Fact| fact.time.is_some_and(|time| time >= oldest);
        self.facts(ContextFeed::News).iter().filter(is_recent)
    }

    pub(crate) fn standings(self) -> Vec<FeedStanding> {
        let standing = |watch: &Watch| FeedStanding {
            feed: watch.feed,
            freshness: watch.freshness(self.now, self.rules),
            age: watch.facts.is_some().then(|| (self.now - watch.since).max(Span::ZERO)),
            error: watch.error,
            error_detail: watch.error_detail.clone(),
        };
        self.context.0.iter().map(standing).collect()
    }
}
