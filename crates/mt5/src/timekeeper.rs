//! What time it is, by three witnesses: the machine's clock, the steady clock and the server's.
//!
//! A jump of the machine's clock would turn the firm's day and fire every timer, so one of more than
//! two minutes is followed only as far as the server bears it out. A smaller one is followed until the
//! server has refuted it.

use rickbrain_events::{Span, Timestamp, Zone};
use rickbrain_muscle::CLOCK_ERROR_MAX;
use rickbrain_node::Now;

use crate::clock::{TOLERANCE, is_another_zone, is_within};

/// The machine's clock may creep by this between two looks, as time synchronisation makes it.
const CREEP: Span = Span::seconds(2);
/// Delay keeps a fresh tick within this of the time.
const DELAY: Span = Span::seconds(4);
/// The Expert Advisor calls no tick fresh that has waited longer, so ticks of one clock are this close.
const DELAY_MAX: Span = Span::seconds(30);
/// One tick with a wrong date moves nothing. The server must keep to its time for this long.
const DISSENT: Span = Span::seconds(8);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Timekeeper {
    /// The time, less the steady clock's reading.
    offset: Span,
    /// Until the server has spoken, the machine is believed unless it is before the log's end.
    has_heard_server: bool,
    /// Until summer time next begins or ends, a server that differs by whole hours is then not
    /// taken to be in another zone.
    zone_confirmed_at: Option<Timestamp>,
    /// The machine's offset, if the server has refuted it.
    refuted: Option<Span>,
    /// Since when the server has kept another time, and its offset.
    dissent: Option<(Timestamp, Span)>,
}

impl Timekeeper {
    pub(crate) fn new(log_ends: Timestamp, zone_confirmed_at: Option<Timestamp>, now: Now) -> Self {
        Self {
            offset: log_ends - now.wall,
            has_heard_server: false,
            zone_confirmed_at,
            refuted: None,
            dissent: None,
        }
    }

    pub(crate) fn time(&self, now: Now) -> Timestamp {
        let kept = now.wall + self.offset;
        let is_near = is_within(now.at - kept, TOLERANCE) && !self.is_refuted(now);
        let is_machines = if self.has_heard_server { is_near } else { now.at >= kept - CREEP };
        if is_machines { now.at } else { kept }
    }

    fn is_refuted(&self, now: Now) -> bool {
        self.refuted.is_some_and(|offset| is_within(now.at - (now.wall + offset), CREEP))
    }

    /// As [`Self::time`], and keeps up with a clock that creeps.
    pub(crate) fn advance(&mut self, now: Now) -> Timestamp {
        let time = self.time(now);
        if self.has_heard_server {
            self.set(time, now);
        }
        self.refuted = self.is_refuted(now).then(|| now.at - now.wall);
        time
    }

    pub(crate) fn zone_confirmed_at(&self) -> Option<Timestamp> {
        self.zone_confirmed_at
    }

    /// The server has been at this time, so the machine is right to have come as far.
    pub(crate) fn has_reached(&mut self, server: Timestamp, now: Now) {
        if self.has_heard_server {
            self.set(self.time(now).max(server.min(now.at)), now);
        }
    }

    /// The server is at this time now, if `server_zone` is right.
    pub(crate) fn hear(&mut self, server: Timestamp, now: Now) {
        let from_machine = server - now.at;
        if !is_within(from_machine, CLOCK_ERROR_MAX) {
            return;
        }
        let is_first = !std::mem::replace(&mut self.has_heard_server, true);
        let agrees = is_within(from_machine, TOLERANCE);
        let is_confirmed = self.zone_confirmed_at.is_some_and(|at| season(at) == season(now.at));
        if agrees && !is_confirmed {
            self.zone_confirmed_at = Some(now.at);
        }
        if is_first {
            let zone_is_wrong = !is_confirmed && is_another_zone(from_machine);
            // Its word may be late, but never early.
            let is_machines = zone_is_wrong || (agrees && from_machine <= DELAY);
            self.refuted = (!is_machines).then(|| now.at - now.wall);
            return self.set(if is_machines { now.at } else { server }, now);
        }
        let from_kept = server - self.time(now);
        let dissent = self.dissent.take();
        if is_within(from_machine, DELAY) {
            self.refuted = None;
            self.set(now.at, now);
        } else if !is_within(from_kept, DELAY) && !is_another_zone(from_kept) {
            let offset = server - now.wall;
            let same =
                dissent.filter(|&(_, known)| is_within(server - (now.wall + known), DELAY_MAX));
            let (since, offset) =
                same.map_or((now.wall, offset), |(since, known)| (since, offset.max(known)));
            if now.wall - since >= DISSENT {
                (self.offset, self.refuted) = (offset, Some(now.at - now.wall));
            } else {
                self.dissent = Some((since, offset));
            }
        }
    }

    fn set(&mut self, time: Timestamp, now: Now) {
        self.offset = time - now.wall;
    }
}

/// Servers change their clocks on America's dates, on Europe's or never.
fn season(time: Timestamp) -> [i64; 2] {
    let ahead = |zone: Zone| (zone.wall_clock(time) - time.to_utc().naive_utc()).num_hours();
    [Zone::NewYorkPlus7, Zone::CENTRAL_EUROPE].map(ahead)
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::from_millis(1_800_000_000_000);

    fn truth(second: u32) -> Timestamp {
        START + Span::seconds(second)
    }

    fn machine(second: u32, minutes_fast: i64) -> Now {
        Now {
            at: truth(second) + Span::minutes(1).times(minutes_fast),
            wall: Timestamp::EPOCH + Span::seconds(second),
        }
    }

    fn started(minutes_fast: i64, is_zone_confirmed: bool) -> Timekeeper {
        let mut keeper = Timekeeper::new(
            START - Span::hours(3),
            is_zone_confirmed.then_some(START),
            machine(0, minutes_fast),
        );
        keeper.hear(START, machine(0, minutes_fast));
        keeper
    }

    #[test]
    fn a_jump_counts_only_as_far_as_the_server_bears_it_out() {
        for minutes in [-1_440, -60, 3, 60, 1_440] {
            let mut keeper = started(0, false);
            assert_eq!(keeper.advance(machine(5, minutes)), truth(5));
            keeper.hear(truth(20), machine(20, minutes));
            assert_eq!(keeper.advance(machine(21, minutes)), truth(21));
        }
        // The machine has slept for an hour, which its steady clock did not count.
        let mut keeper = started(0, false);
        keeper.has_reached(truth(1_800), machine(5, 60));
        assert_eq!(keeper.advance(machine(5, 60)), truth(1_800));
        keeper.hear(truth(3_606), machine(6, 60));
        assert_eq!(keeper.advance(machine(7, 60)), truth(3_607));
    }

    #[test]
    fn a_small_jump_is_followed_until_the_server_has_refuted_it() {
        let mut keeper = started(0, false);
        assert_eq!(keeper.advance(machine(5, 1)), truth(65));
        [6, 15].into_iter().for_each(|second| keeper.hear(truth(second), machine(second, 1)));
        assert_eq!(keeper.advance(machine(16, 1)), truth(16));
        assert_eq!(keeper.advance(machine(17, 0)), truth(17));
    }

    #[test]
    fn at_a_start_whole_hours_are_the_zones_fault_until_it_has_been_right_once() {
        assert_eq!(started(60, false).time(machine(1, 60)), truth(3_601));
        for (minutes, is_confirmed) in [(60, true), (-60, true), (47, false), (1_440, false)] {
            assert_eq!(started(minutes, is_confirmed).time(machine(1, minutes)), truth(1));
        }
    }

    #[test]
    fn a_zone_that_was_right_before_the_clocks_changed_may_be_wrong_now() {
        let in_summer = START - Span::days(120);
        let mut keeper = Timekeeper::new(START, Some(in_summer), machine(0, 60));
        keeper.hear(START, machine(0, 60));
        assert_eq!(keeper.time(machine(1, 60)), truth(3_601));
        keeper.hear(truth(2), machine(2, 0));
        assert_eq!(keeper.zone_confirmed_at(), Some(truth(2)));
    }

    #[test]
    fn one_wrong_date_moves_nothing_but_a_server_that_insists_does() {
        let mut keeper = started(0, true);
        for (second, ahead) in [(1, 600), (12, 0), (13, 600), (25, 900)] {
            keeper.hear(truth(second + ahead), machine(second, 0));
            assert_eq!(keeper.advance(machine(second, 0)), truth(second));
        }
        keeper.hear(truth(935), machine(35, 0));
        assert_eq!(keeper.advance(machine(36, 0)), truth(936));
    }
}
