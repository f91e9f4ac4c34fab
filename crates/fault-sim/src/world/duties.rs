//! What a trader was promised must come to stand at the broker, once nothing is in the way.

use rickbrain_events::{Position, Price, Span, Timestamp};

use super::World;
use crate::account::ahead;
use crate::firm::MOMENT;
use crate::mandates::{Delay, Mandate};
use crate::market::is_at;
use crate::setting::BLACKOUT;
use crate::violation::Checked;
use crate::{Circumstance, Invariant};

/// For an order that is lost, to be missed and sent again.
const PATIENCE: Span = Span::minutes(1);
/// Pauses between tries double up to this, so each is about as long as the trouble has lasted.
const PAUSE_MAX: Span = Span::minutes(5);
/// An order that timed out is given up once the terminal has seen nothing of it for five minutes.
const DOUBT_MAX: Span = Span::minutes(6);
/// A target is lifted this long before a ban on closing.
const LIFT_LEAD: Span = Span::minutes(1);

struct Duty {
    invariant: Invariant,
    lack: &'static str,
    is_owed: bool,
    is_excused: bool,
}

impl World<'_> {
    pub(super) fn judge_duties(&mut self) -> Checked {
        for index in 0..self.account.positions.len() {
            let open = self.account.positions[index];
            let Some(mandate) = self.mandates.of_order(open.magic).filter(|one| !one.is_orphaned)
            else {
                continue;
            };
            let mut delays = mandate.delays;
            for (duty, delay) in self.duties(&open, mandate).into_iter().zip(&mut delays) {
                *delay = self.follow(&duty, *delay, &open, mandate)?;
            }
            let is_lifted = mandate.delays[2].is_some() && open.target.is_none();
            self.note_if(is_lifted, Circumstance::TargetLifted);
            self.mandates.of_order_mut(open.magic).into_iter().for_each(|one| one.delays = delays);
        }
        Ok(())
    }

    /// Where the market is open.
    pub(super) fn owes_a_close(&self) -> bool {
        self.account.ours().any(|open| {
            self.account.market(open.symbol).is_open(self.now)
                && (self.mandates.of_order(open.magic))
                    .is_some_and(|one| !one.is_orphaned && one.delays[0].is_some())
        })
    }

    fn duties(&self, open: &Position, mandate: &Mandate) -> [Duty; 3] {
        let (market, side) = (self.account.market(open.symbol), open.side);
        let is_near =
            |stop, target| self.account.room(open.symbol, side, stop, target) < market.reach();
        let is_stuck =
            !self.is_steady() || !market.is_open(self.now) || is_near(open.stop, open.target);
        let is_owed = |target: &Option<Price>| {
            target.is_none_or(|owed| open.target.is_some_and(|target| is_at(target, owed)))
        };
        let has_stop = open.stop.is_some_and(|stop| {
            is_at(stop, mandate.stop_owed) || ahead(side, mandate.stop_owed, stop).is_positive()
        });
        let is_unplaceable =
            mandate.targets_owed.iter().any(|&target| is_near(Some(mandate.stop_owed), target));
        let may_be_lifted = self.is_in_a_ban(LIFT_LEAD.times(2), MOMENT);
        [
            Duty {
                invariant: Invariant::ClosesAreCarriedOut,
                lack: "is still open",
                is_owed: mandate.keep_owed.is_some_and(|keep| open.volume > keep),
                is_excused: is_stuck || self.is_in_a_ban(MOMENT, MOMENT),
            },
            Duty {
                invariant: Invariant::LevelsRest,
                lack: "lacks its stop or its target",
                is_owed: !has_stop || !mandate.targets_owed.iter().any(is_owed),
                is_excused: is_stuck || is_unplaceable || may_be_lifted,
            },
            Duty {
                invariant: Invariant::NewsIsRespected,
                lack: "keeps its target in a ban on closing",
                is_owed: open.target.is_some()
                    && !mandate.targets_owed.contains(&None)
                    && self.is_in_a_ban(LIFT_LEAD, Span::ZERO),
                is_excused: is_stuck,
            },
        ]
    }

    /// One that is widened by so much at each end.
    fn is_in_a_ban(&self, before: Span, after: Span) -> bool {
        let is_near = |&release: &Timestamp| {
            release - BLACKOUT - before <= self.now && self.now <= release + BLACKOUT + after
        };
        self.setting.terms.bans_news(self.setting.is_funded)
            && self.setting.releases.iter().flatten().any(is_near)
    }

    fn follow(
        &self,
        duty: &Duty,
        delay: Option<Delay>,
        open: &Position,
        mandate: &Mandate,
    ) -> Checked<Option<Delay>> {
        // No try is made without a terminal, so that time lengthens no pause.
        if !duty.is_owed || (delay.is_none() && !self.terminal.is_connected()) {
            return Ok(None);
        }
        let (now, trouble) = (self.now, self.terminal.trouble(open.ticket));
        let Delay { since, excused_at } = delay.unwrap_or(Delay { since: now, excused_at: now });
        let excused_at = if duty.is_excused { now } else { excused_at.max(trouble.at) };
        let doubt = if trouble.timed_out_at > Timestamp::EPOCH { DOUBT_MAX } else { Span::ZERO };
        let deadline = excused_at + PATIENCE + (excused_at - since).min(PAUSE_MAX) + doubt;
        let detail = format_args!("{} {} after {}", mandate.name(), duty.lack, now - since);
        duty.invariant.require(now < deadline, detail)?;
        Ok(Some(Delay { since, excused_at }))
    }
}
