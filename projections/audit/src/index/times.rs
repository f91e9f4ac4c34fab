//! The keys by which a time finds what was done, what was held and what stood in the way.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rickbrain_events::{Event, Record, RecordId, Timestamp};

use super::turns::{Turn, Turning};
use super::{Index, place};

/// A position, or an entry that waits.
#[derive(Clone, Copy)]
pub(crate) struct Tenure {
    pub(crate) began_by: RecordId,
    pub(crate) since: Timestamp,
    pub(crate) until: Option<Timestamp>,
}

/// Of one width, so that keys sort by it.
fn sortable(time: Timestamp) -> String {
    format!("{:015}", time.clamp(Timestamp::EPOCH, Timestamp::NEVER).millis())
}

fn timestamp(text: &str) -> Option<Timestamp> {
    text.parse().ok().map(Timestamp::from_millis)
}

impl Index {
    /// For a record of a muscle's.
    pub(super) fn add_times(&mut self, record: &Record) {
        let Record { id: RecordId { stream, seq }, at, trace, .. } = *record;
        for turn in Turn::all_of(&record.event) {
            let said = self.routine_turns.entry(stream).or_default();
            if !said.contains(&turn) {
                said.retain(|&earlier| !turn.supersedes(earlier));
                said.extend(turn.is_routine().then_some(turn));
                let (at, turn) = (sortable(at), turn.to_hex());
                self.fresh.insert(format!("turn/{stream}/{seq:020}/{at}/{turn}"));
            }
        }
        let deed = |time| format!("deed/{}/{stream}/{seq}", sortable(time));
        let began = |time, name: &str| format!("began/{}/{name}/{stream}/{seq}", sortable(time));
        let ended = |time, name: &str| format!("ended/{name}/{}", sortable(time));
        // A deal that came while the host was down has two times: its own and its record's.
        match &record.event {
            Event::PositionOpened(one) => {
                let began = began(one.time, &format!("{trace}:{}", one.position));
                self.fresh.extend([deed(at), deed(one.time), began]);
            }
            Event::PositionClosed(one) => {
                let ended = ended(one.time, &format!("{}:{}", one.opened_by, one.position));
                self.fresh.extend([deed(at), deed(one.time), ended]);
            }
            Event::EntryWaiting(_) => self.fresh.extend([deed(at), began(at, &trace.to_string())]),
            Event::RiskApproved(_) | Event::EntryDropped(_) | Event::InstructionRefused(_) => {
                self.fresh.extend([deed(at), ended(at, &trace.to_string())]);
            }
            Event::ExitPlanned(_)
            | Event::SignalRefused(_)
            | Event::SignalIgnored(_)
            | Event::InstructionIgnored(_) => _ = self.fresh.insert(deed(at)),
            _ => {}
        }
    }

    /// What follows `prefix` and the time, in each key whose time is in the period.
    fn during(
        &self,
        prefix: &'static str,
        period: RangeInclusive<Timestamp>,
    ) -> impl Iterator<Item = (Timestamp, &str)> {
        let first = format!("{prefix}{}", sortable(*period.start()));
        let end = *period.end();
        let read = move |key| {
            let (time, rest) = str::strip_prefix(key, prefix)?.split_once('/')?;
            Some((timestamp(time).filter(|&time| time <= end)?, rest))
        };
        let stored = self.stored.keys_from(&first).map_while(read);
        stored.chain(self.fresh.range(first..).map(String::as_str).map_while(read))
    }

    /// The muscle's answers to strategies, and what became of positions.
    pub(crate) fn deeds(&self, period: RangeInclusive<Timestamp>) -> Vec<RecordId> {
        self.during("deed/", period).filter_map(|(_, rest)| place(rest)).collect()
    }

    /// Those that began by the end of the period, and outlasted its start.
    pub(crate) fn tenures(&self, period: RangeInclusive<Timestamp>) -> Vec<Tenure> {
        let ended = self.scan("ended/");
        let mut ends = BTreeMap::<&str, Vec<Timestamp>>::new();
        for (name, time) in ended.iter().filter_map(|rest| rest.split_once('/')) {
            ends.entry(name).or_default().extend(timestamp(time));
        }
        let tenure = |(since, rest): (Timestamp, &str)| {
            let (name, began_by) = rest.split_once('/')?;
            let ends = ends.get(name).map_or(&[][..], Vec::as_slice);
            // A requoted entry may wait again, so it has several.
            let until = ends.iter().find(|&&end| end >= since).or(ends.last()).copied();
            until.is_none_or(|until| until >= *period.start()).then_some(())?;
            Some(Tenure { began_by: place(began_by)?, since, until })
        };
        self.during("began/", Timestamp::EPOCH..=*period.end()).filter_map(tenure).collect()
    }

    /// Each muscle's, in the order of its stream.
    pub(crate) fn turnings(&self) -> Vec<Turning> {
        let read = |rest: &String| {
            let (rest, turn) = rest.rsplit_once('/')?;
            let (record, at) = rest.rsplit_once('/')?;
            Some(Turning {
                record: place(record)?,
                at: timestamp(at)?,
                turn: Turn::from_hex(turn)?,
            })
        };
        self.scan("turn/").iter().filter_map(read).collect()
    }
}
