//! The letters that some channel has not yet taken. They are state, so a crash loses none.

use std::collections::{BTreeMap, VecDeque};

use chrono::NaiveDate;
use rickbrain_events::{Event, Money, Record, RecordId, Span, Standing, Timestamp};
use serde::{Deserialize, Serialize};

use crate::fills::Fills;
use crate::{DaySummary, Kind, Letter, Topic};

/// A start drops older fills: a log that ran without a channel, or an earlier release, has days of them.
const FILL_AGE_MAX: Span = Span::hours(1);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Mailbox {
    /// Each kind in the order of the log.
    unsent: BTreeMap<Kind, VecDeque<Letter>>,
    fills: Fills,
    /// So far, with the standing that the day began with.
    today: Option<DaySummary>,
    /// A day has opened, and its first standing ends the one before.
    turning_to: Option<NaiveDate>,
}

impl Mailbox {
    /// The most pressing kind first.
    pub(crate) fn unsent_after(&self, seq: u64) -> impl Iterator<Item = &Letter> {
        self.unsent.values().flat_map(move |letters| {
            letters.range(letters.partition_point(|letter| letter.about.seq <= seq)..)
        })
    }

    pub(crate) fn note(&mut self, record: &Record, is_paper: bool) {
        if let Some(fill) = self.fills.note(&record.event, record.at, is_paper) {
            self.post(record, Topic::Fill(fill));
        }
        match (&record.event, &mut self.today) {
            (Event::Alert(alert), _) => self.post(record, Topic::Alert(alert.clone())),
            (Event::Delivered(delivered), _) => self.mark(delivered.about, &delivered.channel),
            (Event::Mailed(mailed), _) => self.keep(|letter| letter.about != mailed.about),
            (Event::Started(_), _) => self.keep(|letter| is_news(letter, record.at)),
            (Event::AccountLeft(_) | Event::ExecutionChosen(_), _) => self.today = None,
            (Event::DayOpened(day), _) => self.turning_to = Some(day.date),
            (Event::Standing(standing), _) => self.turn_day(record, *standing),
            (Event::PositionOpened(_), Some(today)) => today.opened += 1,
            (Event::PositionClosed(_), Some(today)) => today.closed += 1,
            (Event::SignalRefused(_) | Event::InstructionRefused(_), Some(today)) => {
                today.refused += 1
            }
            _ => {}
        }
    }

    fn turn_day(&mut self, record: &Record, standing: Standing) {
        let Some(date) = self.turning_to.take() else { return };
        let fresh =
            DaySummary { date, opened: 0, closed: 0, refused: 0, profit: Money::ZERO, standing };
        if let Some(ended) = self.today.replace(fresh) {
            let profit = standing.profit - ended.standing.profit;
            self.post(record, Topic::Day(DaySummary { profit, standing, ..ended }));
        }
    }

    fn post(&mut self, record: &Record, topic: Topic) {
        let Record { id: about, at, trace, .. } = *record;
        let letter = Letter { about, at, trace, topic, taken_by: Vec::new() };
        let (kind, is_old) = (letter.kind(), |one: &Letter| at - one.at >= Letter::AGE_MAX);
        let letters = self.unsent.entry(kind).or_default();
        while letters.len() >= kind.room() || letters.front().is_some_and(is_old) {
            letters.pop_front();
        }
        letters.push_back(letter);
    }

    fn mark(&mut self, about: RecordId, channel: &str) {
        if let Some(letter) = self.unsent.values_mut().flatten().find(|one| one.about == about) {
            letter.taken_by.push(channel.to_owned());
        }
    }

    fn keep(&mut self, is_kept: impl Fn(&Letter) -> bool) {
        self.unsent.values_mut().for_each(|letters| letters.retain(&is_kept));
    }
}

fn is_news(letter: &Letter, now: Timestamp) -> bool {
    now - letter.at < if letter.kind() == Kind::Fill { FILL_AGE_MAX } else { Letter::AGE_MAX }
}
