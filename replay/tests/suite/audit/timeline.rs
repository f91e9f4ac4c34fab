use std::collections::BTreeSet;

use rickbrain_audit::{Timeline, host_streams};
use rickbrain_events::{Record, Span};

use crate::audit::{RUN, START};

#[test]
fn a_period_has_exactly_its_records_and_none_before_its_cause() {
    let from = RUN.history.trades()[0].opened_at;
    let (to, streams) = (from + Span::hours(5), host_streams(&RUN.log).unwrap());
    let timeline = Timeline::open(&RUN.log, &streams, from, to).unwrap();
    let read: Vec<Record> = timeline.map(Result::unwrap).collect();
    let wanted = RUN.records.iter().filter(|record| from <= record.at && record.at < to);
    let mut to_come: BTreeSet<_> = wanted.map(|record| record.id).collect();
    assert!(read.is_sorted_by_key(|record| record.at));
    for record in &read {
        assert!(to_come.remove(&record.id));
        assert!(record.cause.is_none_or(|cause| !to_come.contains(&cause)));
    }
    assert!(to_come.is_empty());
}

#[test]
fn a_period_outside_the_log_is_empty() {
    let streams = host_streams(&RUN.log).unwrap();
    for from in [START - Span::days(9), START + Span::days(90)] {
        assert_eq!(
            Timeline::open(&RUN.log, &streams, from, from + Span::days(1)).unwrap().count(),
            0
        );
    }
}
