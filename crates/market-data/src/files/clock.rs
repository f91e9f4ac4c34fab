//! From a market file's clock digits to instants.

use std::fmt;
use std::path::Path;

use rickbrain_events::{Span, Timestamp, Zone};
use serde::Serialize;

use crate::files::error::{Fault, printable};
use crate::files::market::ReadOptions;
use crate::files::offsets::Offsets;
use crate::files::origin::Origin;
use crate::files::stamp::Stamp;
use crate::files::steady_day::SteadyDay;

/// The zone in which one file's times were read, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ZoneUsed {
    pub file: String,
    /// UTC where the times carry their own offsets.
    pub zone: Zone,
    pub reason: ZoneReason,
    /// The file's own offsets, epochs or UTC flag decided the instants.
    #[serde(skip)]
    pub carries_offsets: bool,
    /// The clock whose digits the trader sees in this file. `None` if its offsets fit no usual zone.
    #[serde(skip)]
    pub clock: Option<Zone>,
    /// Times that say UTC were taken to be later than they say.
    #[serde(skip)]
    pub delays_utc: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ZoneReason {
    /// `--tz`.
    Given,
    /// `--tz`, although the times state an offset other than UTC.
    GivenOverOffsets,
    /// A layout that only MetaTrader writes, which is in the server's time.
    ServerExport,
    /// HistData's or Stooq's layout, on that vendor's clock.
    Vendor,
    /// Offsets or epochs, taken at their word.
    Stated,
    /// A Parquet column of UTC instants, which `--tz` does not move.
    FlaggedUtc,
    /// Nothing says otherwise.
    Assumed,
}

impl fmt::Display for ZoneUsed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, zone, reason, .. } = self;
        let why = match reason {
            ZoneReason::Given => "from --tz",
            ZoneReason::GivenOverOffsets => "from --tz, which overrides the file's own offsets",
            ZoneReason::ServerExport => "a MetaTrader layout, so server_zone; --tz overrides",
            ZoneReason::Vendor => "the clock of the vendor with this layout; --tz overrides",
            ZoneReason::Stated => "by the file's own offsets or epochs; --tz overrides",
            ZoneReason::FlaggedUtc => "the column is flagged as UTC instants",
            ZoneReason::Assumed => "assumed, as the file names no zone; --tz overrides",
        };
        write!(formatter, "{file}: times read as {zone} ({why})")
    }
}

pub(crate) struct Clock {
    /// For digits whose label is missing or not believed.
    zone: Zone,
    day: SteadyDay,
    reason: ZoneReason,
    /// The zone in which a column of UTC instants is shown to its owner.
    shown_in: Option<Zone>,
    /// Those that were believed.
    offsets: Offsets,
    /// Some time so far was read in `zone`.
    has_read_digits: bool,
    delays_utc: bool,
}

impl Clock {
    /// `flagged` is for a Parquet column of UTC instants: the zone in which pandas shows it, or UTC.
    pub(crate) fn new(options: &ReadOptions, origin: Origin, flagged: Option<Zone>) -> Self {
        // `to_datetime(utc=True)` puts that flag on a server's clock too.
        let is_servers = origin.is_terminal() || options.zone == Some(options.server_zone);
        let flagged = flagged.filter(|&shown_in| shown_in != Zone::UTC || !is_servers);
        let (zone, reason) = match (options.zone, origin.vendor_zone()) {
            _ if flagged.is_some() => (Zone::UTC, ZoneReason::FlaggedUtc),
            (Some(zone), _) => (zone, ZoneReason::Given),
            _ if origin.is_terminal() => (options.server_zone, ZoneReason::ServerExport),
            (None, Some(zone)) => (zone, ZoneReason::Vendor),
            (None, None) => (Zone::UTC, ZoneReason::Assumed),
        };
        let shown_in = flagged.map(|shown_in| options.zone.unwrap_or(shown_in));
        let offsets = Offsets::new(options.server_zone);
        Self {
            zone,
            day: SteadyDay::default(),
            reason,
            shown_in,
            offsets,
            has_read_digits: false,
            delays_utc: false,
        }
    }

    /// The first and last instant that `stamp` can mean: they differ in autumn's repeated hour.
    pub(crate) fn instants(&mut self, stamp: Stamp) -> Result<(Timestamp, Timestamp), Fault> {
        let digits = Timestamp::from(stamp.wall.and_utc());
        let complain = |complaint: &str| Fault::of(&stamp.wall.to_string(), complaint);
        let believed = self.believed_offset(stamp);
        match believed {
            Some(offset) => self.offsets.add(digits - offset, offset),
            None => self.has_read_digits = true,
        }
        // London's winter has `+00:00` too, and half a file must not move to the server's clock.
        if self.reason == ZoneReason::ServerExport
            && self.has_read_digits
            && !self.offsets.is_empty()
        {
            let complaint = "is among times with true offsets and times on the server's clock; \
                             give the zone of the digits with --tz";
            return Err(complain(complaint).spoiling_file());
        }
        if let Some(offset) = believed {
            return Ok((digits - offset, digits - offset));
        }
        if !self.offsets.are_all_utc() {
            return Err(complain(
                "has no offset, though earlier rows are not in UTC; add the offset",
            ));
        }
        if self.zone == Zone::UTC {
            return Ok((digits, digits));
        }
        let instants = match self.day.offset(self.zone, digits) {
            Some(offset) => Some((digits - offset, digits - offset)),
            None => self.zone.instants(stamp.wall),
        };
        self.delays_utc |= stamp.says_utc() && instants.is_some_and(|(first, _)| first > digits);
        instants.ok_or_else(|| {
            complain(&format!("is in the hour that {} skips in spring; check --tz", self.zone))
        })
    }

    fn believed_offset(&mut self, stamp: Stamp) -> Option<Span> {
        let offset = stamp.offset?;
        match self.reason {
            ZoneReason::Given | ZoneReason::GivenOverOffsets => {
                if offset != Span::ZERO {
                    self.reason = ZoneReason::GivenOverOffsets;
                }
                None
            }
            // A terminal's epochs count the server's clock, and pandas labels them `+00:00`.
            ZoneReason::ServerExport if offset == Span::ZERO && !stamp.names_utc => None,
            _ => Some(offset),
        }
    }

    /// The clock whose digits the trader sees, going by the rows so far.
    pub(crate) fn seen(&self) -> Option<Zone> {
        if self.offsets.is_empty() {
            return self.shown_in.or(Some(self.zone));
        }
        self.shown_in.or_else(|| self.offsets.zone())
    }

    pub(crate) fn used(&self, path: &Path) -> ZoneUsed {
        let carries_offsets = !self.offsets.is_empty();
        let (zone, reason) = match self.reason {
            reason if reason == ZoneReason::FlaggedUtc || !carries_offsets => (self.zone, reason),
            _ => (Zone::UTC, ZoneReason::Stated),
        };
        let file = printable(&path.display().to_string());
        ZoneUsed {
            file,
            zone,
            reason,
            carries_offsets,
            clock: self.seen(),
            delays_utc: self.delays_utc,
        }
    }
}
