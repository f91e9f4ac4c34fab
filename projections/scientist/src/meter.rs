//! One service's budget and circuit breaker. Both are a fold of the log, so a restart keeps them.

use rickbrain_events::{Service, ServiceError, ServiceFault, ServiceStanding, Span, Timestamp};
use serde::{Deserialize, Serialize};

const DAY: Span = Span::days(1);
/// Each failed trial doubles the pause, this many times.
const DOUBLINGS_MAX: u32 = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Meter {
    spent: Spent,
    failures_in_a_row: u32,
    /// How often the breaker has opened since the last valid answer.
    trips: u32,
    paused_until: Timestamp,
    error: Option<ServiceError>,
    error_detail: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Spent {
    day: Timestamp,
    requests: u32,
    tokens: u64,
    is_alerted: bool,
}

impl Meter {
    fn spent_on(&self, now: Timestamp) -> Spent {
        let day = now.floor_to(DAY);
        if day > self.spent.day { Spent { day, ..Spent::default() } } else { self.spent }
    }

    fn today(&mut self, now: Timestamp) -> &mut Spent {
        self.spent = self.spent_on(now);
        &mut self.spent
    }

    /// Charged before the call goes out, so that a crash cannot make one free.
    pub(crate) fn charge_request(&mut self, now: Timestamp) {
        self.today(now).requests += 1;
    }

    pub(crate) fn refund_request(&mut self) {
        self.spent.requests = self.spent.requests.saturating_sub(1);
    }

    pub(crate) fn charge_tokens(&mut self, tokens: u64, now: Timestamp) {
        self.today(now).tokens += tokens;
    }

    fn is_spent(&self, service: &Service, now: Timestamp) -> bool {
        let Spent { requests, tokens, .. } = self.spent_on(now);
        service.daily_requests.is_some_and(|most| requests >= most)
            || service.daily_tokens.is_some_and(|most| tokens >= most)
    }

    /// True once a day, when the budget is found to be spent.
    pub(crate) fn runs_out(&mut self, service: &Service, now: Timestamp) -> bool {
        self.is_spent(service, now) && !std::mem::replace(&mut self.today(now).is_alerted, true)
    }

    /// Why the service may not be called, and until when.
    pub(crate) fn bar(
        &self,
        service: &Service,
        now: Timestamp,
    ) -> Option<(ServiceError, Timestamp)> {
        if self.is_spent(service, now) {
            return Some((ServiceError::Budget, self.paused_until.max(now.floor_to(DAY) + DAY)));
        }
        (now < self.paused_until).then_some((ServiceError::Breaker, self.paused_until))
    }

    /// After a pause, one call at a time finds out whether the service is back.
    pub(crate) fn is_on_trial(&self) -> bool {
        self.trips > 0
    }

    pub(crate) fn succeed(&mut self) {
        (self.failures_in_a_row, self.trips, self.error) = (0, 0, None);
        self.error_detail.clear();
    }

    /// Says whether this opened a breaker that was closed.
    pub(crate) fn fail(&mut self, fault: &ServiceFault, service: &Service, now: Timestamp) -> bool {
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        (self.error, self.error_detail) = (Some(fault.error), fault.detail.clone());
        let is_told_to_stop = fault.error == ServiceError::RateLimit && fault.retry_after.is_none();
        let has_failed_enough =
            self.is_on_trial() || self.failures_in_a_row >= service.breaker_failures;
        // Calls that were already out as the pause began do not lengthen it.
        let is_due = (is_told_to_stop || has_failed_enough) && now >= self.paused_until;
        // A wait as long as a daily quota's is an outage, which the owner must hear of.
        let is_sent_away = fault.retry_after.is_some_and(|wait| wait > service.breaker_pause);
        let trips = is_due || (is_sent_away && !self.is_on_trial());
        if trips {
            let pause = service.breaker_pause.times(1 << self.trips.min(DOUBLINGS_MAX));
            (self.paused_until, self.trips) =
                (self.paused_until.max(now + pause), self.trips.saturating_add(1));
        }
        if let Some(wait) = fault.retry_after {
            self.paused_until = self.paused_until.max(now + wait.min(DAY));
        }
        trips && self.trips == 1
    }

    pub(crate) fn standing(&self, service: &Service, now: Timestamp) -> ServiceStanding {
        let (barred, barred_until) = self.bar(service, now).unzip();
        let Spent { requests, tokens, .. } = self.spent_on(now);
        ServiceStanding {
            name: service.name,
            model: service.model.clone(),
            barred,
            barred_until,
            requests,
            daily_requests: service.daily_requests,
            tokens,
            daily_tokens: service.daily_tokens,
            failures_in_a_row: self.failures_in_a_row,
            error: self.error,
            error_detail: self.error_detail.clone(),
        }
    }
}
