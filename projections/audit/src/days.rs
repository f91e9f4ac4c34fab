//! An account's course, by the firm's days.

use rickbrain_events::{AccountDay, RiskApproved, Timestamp};

use crate::{Broken, History};

impl History {
    /// An approval states the room between the other stops and the kill level.
    pub(crate) fn note_equity_at_stops(&mut self, approved: &RiskApproved, at: Timestamp) {
        let Some((_, standing)) = self.standings.last() else { return };
        let kill_level = standing.daily.kill.max(standing.overall.kill);
        self.trades.equity_at_stops.push((at, kill_level + approved.headroom - approved.risk));
    }

    /// For an account that nothing was paid into or out of.
    pub fn account_days(&self) -> Vec<AccountDay> {
        let Some(&(_, first)) = self.standings.first() else { return Vec::new() };
        let starts: Vec<Timestamp> =
            self.days.iter().map(|&(time, _)| time).filter(|&time| time < self.until).collect();
        let mut standings = self.standings.iter().peekable();
        let (mut days, mut balance, mut equity) = (Vec::new(), first.balance, first.equity);
        // The standing that opens a day tells of the end of the day before.
        for end in starts.iter().skip(1).copied().chain([Timestamp::NEVER]) {
            let (mut lowest_equity, mut highest_equity) = (equity, equity);
            while let Some((time, standing)) = standings.next_if(|(time, _)| *time <= end) {
                (balance, equity) = (standing.balance, standing.equity);
                lowest_equity = lowest_equity.min(standing.lowest_equity);
                let highest = standing.swing.map_or(equity, |swing| swing.highest_equity);
                highest_equity = highest_equity.max(highest);
                if *time == end {
                    break;
                }
            }
            let day = AccountDay { balance, equity, ..AccountDay::default() };
            days.push(AccountDay { lowest_equity, highest_equity, ..day });
        }
        let day_of = |time| starts.partition_point(|&start| start <= time).saturating_sub(1);
        for trade in self.trades() {
            days[day_of(trade.opened_at)].opened_a_position = true;
        }
        for &(time, left) in &self.trades.equity_at_stops {
            let least = days[day_of(time)].equity_at_stops.get_or_insert(left);
            *least = left.min(*least);
        }
        for breach in self.breaches() {
            let day = &mut days[day_of(breach.at)];
            match breach.rule {
                Broken::Overall { .. } | Broken::Daily { .. } => day.touched_a_floor = true,
                Broken::Weekend(_) | Broken::LongBreak(_) => day.held_over_a_ban = true,
            }
        }
        days
    }
}
