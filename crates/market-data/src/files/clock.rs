//! From a file's clock digits to instants.

use std::fmt;
use std::path::Path;

use rickbrain_events::{Span, Timestamp, Zone};
use serde::Serialize;

use crate::files::error::{Fault, printable};
use crate::files::stamp::Stamp;

/// The zone in which one file's times were read, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ZoneUsed {
    pub file: String,
    /// UTC where the times carry their own offsets.
    pub zone: Zone,
    pub reason: ZoneReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ZoneReason {
    /// `--tz`.
    Given,
    /// `--tz`, although the times state an offset other than UTC.
    GivenOverOffsets,
    /// MT5's own export, which is in the server's time.
    ServerExport,
    /// Offsets or epochs, taken at their word.
    Stated,
    /// Nothing says otherwise.
    Assumed,
}

impl fmt::Display for ZoneUsed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, zone, reason } = self;
        let why = match reason {
            ZoneReason::Given => "from --tz",
            ZoneReason::GivenOverOffsets => "from --tz, which overrides the file's own offsets",
            ZoneReason::ServerExport => "an MT5 export, so server_zone; --tz overrides",
            ZoneReason::Stated => "by the file's own offsets or epochs; --tz overrides",
            ZoneReason::Assumed => "assumed, as the file names no zone; --tz overrides",
        };
        write!(formatter, "{file}: times read as {zone} ({why})")
    }
}

pub(crate) struct Clock {
    zone: Zone,
    reason: ZoneReason,
    /// Some time so far stated an offset other than UTC.
    has_offsets: bool,
}

impl Clock {
    /// `server_zone` is for MT5's own exports only.
    pub(crate) fn new(given: Option<Zone>, server_zone: Option<Zone>) -> Self {
        let (zone, reason) = match (given, server_zone) {
            (Some(zone), _) => (zone, ZoneReason::Given),
            (None, Some(zone)) => (zone, ZoneReason::ServerExport),
            (None, None) => (Zone::UTC, ZoneReason::Assumed),
        };
        Self { zone, reason, has_offsets: false }
    }

    /// The first and last instant that `stamp` can mean: they differ in autumn's repeated hour.
    pub(crate) fn instants(&mut self, stamp: Stamp) -> Result<(Timestamp, Timestamp), Fault> {
        let digits = Timestamp::from(stamp.wall.and_utc());
        if matches!(self.reason, ZoneReason::Given | ZoneReason::GivenOverOffsets) {
            if stamp.offset.is_some_and(|offset| offset != Span::ZERO) {
                self.reason = ZoneReason::GivenOverOffsets;
            }
        } else if let Some(offset) = stamp.offset {
            self.has_offsets |= offset != Span::ZERO;
            if self.reason == ZoneReason::Assumed {
                self.reason = ZoneReason::Stated;
            }
            let time = digits - offset;
            return Ok((time, time));
        } else if self.has_offsets {
            let complaint = "has no offset, though earlier rows are not in UTC; add the offset";
            return Err(Fault::of(&stamp.wall.to_string(), complaint));
        }
        if self.zone == Zone::UTC {
            return Ok((digits, digits));
        }
        self.zone.instants(stamp.wall).ok_or_else(|| {
            let complaint =
                format_args!("is in the hour that {} skips in spring; check --tz", self.zone);
            Fault::of(&stamp.wall.to_string(), complaint)
        })
    }

    pub(crate) fn used(&self, path: &Path) -> ZoneUsed {
        let file = printable(&path.display().to_string());
        ZoneUsed { file, zone: self.zone, reason: self.reason }
    }
}
