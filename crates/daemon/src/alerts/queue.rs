//! What one channel is still owed, and what it tries next. The caller brings the time.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rickbrain_api::ChannelState;
use rickbrain_events::RecordId;
use rickbrain_muscle::{Kind, Letter, Topic};
use tokio::time::Instant;
use tracing::warn;

use super::{Failure, Outlook, Sent};

const PAUSE_MIN: Duration = Duration::from_secs(1);
const PAUSE_MAX: Duration = Duration::from_secs(60);
/// An alert in the same words as one sent this recently is covered by that one.
const REPEAT_QUIET: Duration = Duration::from_secs(15 * 60);
const AGE_MAX: Duration = Duration::from_millis(Letter::AGE_MAX.millis().unsigned_abs());
/// As many as the shortest message, Discord's, has room for.
const FILLS_A_MESSAGE: usize = 10;

#[derive(Default)]
pub(super) struct Queue {
    entries: Vec<Entry>,
    /// Taken, and not yet recorded as that.
    receipts: VecDeque<RecordId>,
    told_at: BTreeMap<String, Instant>,
    /// Since the last success.
    failure: Option<Failure>,
    pause: Duration,
}

struct Entry {
    letter: Letter,
    since: Instant,
    /// Since the last success. The least tried goes first, so that one bad letter blocks no other.
    tries: u32,
    stage: Stage,
}

/// A refusal may be of the letter, or of a login that is mended later. A success tells which.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting,
    RefusedOnce,
    /// Another letter has been taken since.
    WaitingAgain,
    /// Only the next start tries it.
    RefusedTwice,
}

/// Two fills are two trades, however alike they read.
fn repeatable_words(letter: &Letter) -> Option<String> {
    match &letter.topic {
        Topic::Alert(alert) => Some(alert.to_string()),
        Topic::Fill(_) | Topic::Day(_) => None,
    }
}

impl Queue {
    pub(super) fn push(&mut self, letter: Letter, now: Instant) {
        let kind = letter.kind();
        let mut alike = (0..).zip(&self.entries).filter(|(_, one)| one.letter.kind() == kind);
        if let Some((oldest, _)) = alike.next()
            && 1 + alike.count() >= kind.room()
        {
            give_up(&self.entries.remove(oldest).letter);
        }
        self.entries.push(Entry { letter, since: now, tries: 0, stage: Stage::Waiting });
    }

    fn waiting(&self) -> impl Iterator<Item = &Entry> {
        let is_open = self.failure.as_ref().is_none_or(|last| last.outlook != Outlook::Gone);
        let waits = |one: &Entry| matches!(one.stage, Stage::Waiting | Stage::WaitingAgain);
        self.entries.iter().filter(move |one| is_open && waits(one))
    }

    /// One letter, or several fills, or none if nothing waits.
    pub(super) fn next(&mut self, now: Instant) -> Vec<Letter> {
        let expired = self.entries.extract_if(.., |one| now - one.since >= AGE_MAX);
        expired.for_each(|one| give_up(&one.letter));
        self.told_at.retain(|_, at| now - *at < REPEAT_QUIET);
        let covered = self.entries.extract_if(.., |one| {
            repeatable_words(&one.letter).is_some_and(|words| self.told_at.contains_key(&words))
        });
        self.receipts.extend(covered.map(|one| one.letter.about));

        let rank = |one: &Entry| (one.tries, one.letter.kind());
        let Some(first @ (_, kind)) = self.waiting().map(rank).min() else { return Vec::new() };
        let count = if kind == Kind::Fill { FILLS_A_MESSAGE } else { 1 };
        let due = self.waiting().filter(|one| rank(one) == first);
        due.take(count).map(|one| one.letter.clone()).collect()
    }

    /// Takes how the try of these letters ended, and says how long to wait before the next.
    pub(super) fn settle(&mut self, letters: &[Letter], sent: Sent, now: Instant) -> Duration {
        let was_tried = |one: &Entry| letters.iter().any(|letter| letter.about == one.letter.about);
        let failure = match sent {
            Err(failure) => failure,
            Ok(rest) => {
                self.entries.retain(|one| !was_tried(one));
                self.note_success(letters, now);
                return rest;
            }
        };
        for one in self.entries.iter_mut().filter(|one| was_tried(one)) {
            match (failure.outlook, one.stage) {
                (Outlook::Passing, _) => one.tries += 1,
                (Outlook::Refused, Stage::Waiting) => one.stage = Stage::RefusedOnce,
                (Outlook::Refused, _) => one.stage = Stage::RefusedTwice,
                (Outlook::Limited(_) | Outlook::Gone, _) => {}
            }
        }
        // After a refusal too, since many bad logins in a row get an account locked.
        self.pause = (self.pause * 2).clamp(PAUSE_MIN, PAUSE_MAX);
        let asked =
            if let Outlook::Limited(wait) = failure.outlook { wait } else { Duration::ZERO };
        self.failure = Some(failure);
        self.pause.max(asked)
    }

    fn note_success(&mut self, letters: &[Letter], now: Instant) {
        self.receipts.extend(letters.iter().map(|letter| letter.about));
        self.told_at.extend(letters.iter().filter_map(repeatable_words).map(|words| (words, now)));
        (self.failure, self.pause) = (None, Duration::ZERO);
        for one in &mut self.entries {
            one.tries = 0;
            if one.stage == Stage::RefusedOnce {
                one.stage = Stage::WaitingAgain;
            }
        }
    }

    pub(super) fn next_receipt(&mut self) -> Option<RecordId> {
        self.receipts.pop_front()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.receipts.is_empty() && self.waiting().next().is_none()
    }

    pub(super) fn state(&self, name: &str) -> ChannelState {
        let waiting = self.waiting().count();
        let problem = self.failure.as_ref().map(|failure| failure.reason.clone());
        ChannelState {
            name: name.to_owned(),
            waiting,
            refused: self.entries.len() - waiting,
            problem,
        }
    }
}

fn give_up(letter: &Letter) {
    warn!(
        event = "mail_dropped",
        "The letter about {} has waited too long for a channel", letter.about
    );
}

#[cfg(test)]
mod tests;
