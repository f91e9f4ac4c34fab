//! The letters that the mail server has not yet taken. They are state, so a crash loses none.

use std::collections::VecDeque;

use chrono::NaiveDate;
use rickbrain_events::{Alert, Event, Money, Record, RecordId, Span, Standing, Timestamp, TraceId};
use serde::{Deserialize, Serialize};

const LETTERS_MAX: usize = 100;
/// After this a letter is history, which is what the log is for.
const LETTER_AGE_MAX: Span = Span::days(2);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub about: RecordId,
    pub at: Timestamp,
    pub trace: TraceId,
    pub topic: Topic,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Topic {
    Alert(Alert),
    Day(DaySummary),
}

/// One of the firm's days, as it ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DaySummary {
    pub date: NaiveDate,
    pub opened: u32,
    pub closed: u32,
    pub refused: u32,
    /// Closed profit, after costs.
    pub profit: Money,
    pub standing: Standing,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Mailbox {
    unsent: VecDeque<Letter>,
    /// So far, with the standing that the day began with.
    today: Option<DaySummary>,
    /// A day has opened, and its first standing ends the one before.
    turning_to: Option<NaiveDate>,
}

impl Mailbox {
    pub(crate) fn unsent(&self) -> impl Iterator<Item = &Letter> {
        self.unsent.iter()
    }

    pub(crate) fn note(&mut self, record: &Record) {
        match (&record.event, &mut self.today) {
            (Event::Alert(alert), _) => self.post(record, Topic::Alert(alert.clone())),
            (Event::Mailed(mailed), _) => self.unsent.retain(|letter| letter.about != mailed.about),
            (Event::Started(_), _) => {
                self.unsent.retain(|letter| record.at - letter.at < LETTER_AGE_MAX)
            }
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
        if self.unsent.len() == LETTERS_MAX {
            let summary =
                self.unsent.iter().position(|letter| matches!(letter.topic, Topic::Day(_)));
            self.unsent.remove(summary.unwrap_or(0));
        }
        self.unsent.push_back(Letter {
            about: record.id,
            at: record.at,
            trace: record.trace,
            topic,
        });
    }
}
