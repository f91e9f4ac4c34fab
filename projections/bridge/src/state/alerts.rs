//! Which alerts have gone out lately, so that a lasting fault is not a flood of mail.

use std::collections::BTreeMap;

use rickbrain_events::{Alert, Span, Timestamp};
use serde::{Deserialize, Serialize};

const QUIET: Span = Span::hours(1);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Alerts(BTreeMap<(String, String), Timestamp>);

fn topic(alert: &Alert) -> (String, String) {
    let subject = match alert {
        Alert::Halted(halted) => halted.kind.to_string(),
        Alert::Breached(breached) => breached.kind.to_string(),
        Alert::RateLimit { strategy } | Alert::ConfigMismatch { strategy, .. } => {
            strategy.to_string()
        }
        Alert::PanicClose { symbol, .. }
        | Alert::OrderFailed { symbol, .. }
        | Alert::OutcomeUnknown { symbol }
        | Alert::GapRisk { symbol, .. }
        | Alert::TickValueDoubtful { symbol, .. } => symbol.to_string(),
        Alert::InDoubt(doubt) => doubt.code().to_owned(),
        _ => String::new(),
    };
    (alert.code().to_owned(), subject)
}

impl Alerts {
    pub(crate) fn is_fresh(&self, alert: &Alert, now: Timestamp) -> bool {
        self.0.get(&topic(alert)).is_none_or(|&last| now - last >= QUIET)
    }

    pub(crate) fn set_back(&mut self, now: Timestamp) {
        self.0.values_mut().for_each(|last| *last = now.min(*last));
    }

    pub(crate) fn raise(&mut self, alert: &Alert, now: Timestamp) {
        self.0.insert(topic(alert), now);
    }
}
