//! The zone that a file's stated offsets belong to.

use chrono::FixedOffset;
use rickbrain_events::{Span, Timestamp, Zone};

/// Tried in this order, after the server's. A zone without summer time needs no name.
const USUAL_ZONES: [&str; 9] = [
    "America/New_York",
    "America/Chicago",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Australia/Sydney",
    "America/Los_Angeles",
    "America/Denver",
    "Pacific/Auckland",
];

/// Rows of one offset within a day. No zone changes twice so soon, so its ends speak for them all,
/// which spares a look-up for each row.
#[derive(Clone, Copy)]
struct Run {
    offset: Span,
    earliest: Timestamp,
    latest: Timestamp,
}

impl Run {
    fn fits(self, zone: Zone) -> bool {
        let offset_at = |time| Timestamp::from(zone.wall_clock(time).and_utc()) - time;
        offset_at(self.earliest) == self.offset && offset_at(self.latest) == self.offset
    }
}

pub(crate) struct Offsets {
    /// Those that fit every run before the current one.
    zones: Vec<Zone>,
    run: Option<Run>,
    are_mixed: bool,
}

impl Offsets {
    pub(crate) fn new(server_zone: Zone) -> Self {
        let usual = USUAL_ZONES.iter().filter_map(|name| name.parse().ok());
        Self {
            zones: [server_zone].into_iter().chain(usual).collect(),
            run: None,
            are_mixed: false,
        }
    }

    pub(crate) fn add(&mut self, time: Timestamp, offset: Span) {
        if let Some(run) = &mut self.run {
            let (earliest, latest) = (run.earliest.min(time), run.latest.max(time));
            if run.offset == offset && latest - earliest <= Span::days(1) {
                *run = Run { offset, earliest, latest };
                return;
            }
            self.are_mixed |= run.offset != offset;
            self.zones.retain(|&zone| run.fits(zone));
        }
        self.run = Some(Run { offset, earliest: time, latest: time });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.run.is_none()
    }

    pub(crate) fn are_all_utc(&self) -> bool {
        !self.are_mixed && self.run.is_none_or(|run| run.offset == Span::ZERO)
    }

    /// `None` if the offsets change as no usual zone's do.
    pub(crate) fn zone(&self) -> Option<Zone> {
        let Some(run) = self.run.filter(|_| !self.are_all_utc()) else { return Some(Zone::UTC) };
        let seconds = i32::try_from(run.offset.millis() / 1_000).ok();
        let fixed = seconds.and_then(FixedOffset::east_opt).filter(|_| !self.are_mixed);
        self.zones.iter().copied().find(|&zone| run.fits(zone)).or(fixed.map(Zone::Fixed))
    }
}
