//! Sending the muscle's letters, off its thread and until they are taken.

mod mailer;
mod words;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rickbrain_events::{Event, Mailed};
use rickbrain_muscle::{Letter, Topic};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tracing::warn;

pub use mailer::Mailer;

use crate::inbox::{InboxSender, Message};

const LETTERS_MAX: usize = 256;
const PAUSE_MIN: Duration = Duration::from_secs(1);
const PAUSE_MAX: Duration = Duration::from_secs(60);
/// An alert in the same words as one mailed this recently is covered by that one.
const REPEAT_QUIET: Duration = Duration::from_secs(15 * 60);

/// Stops when dropped. The next opening of the host hands out whatever is still unsent.
pub(crate) struct MailQueue {
    letters: mpsc::Sender<Letter>,
    task: JoinHandle<()>,
}

impl MailQueue {
    pub(crate) fn start(runtime: &Runtime, mailer: Mailer, sender: InboxSender) -> Self {
        let (letters, received) = mpsc::channel(LETTERS_MAX);
        Self { letters, task: runtime.spawn(deliver(mailer, received, sender)) }
    }

    pub(crate) fn post(&self, letter: Letter) {
        if self.letters.try_send(letter).is_err() {
            warn!(event = "mail_failed", "Too many letters are waiting; one was left out");
        }
    }
}

impl Drop for MailQueue {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn deliver(mailer: Mailer, mut received: mpsc::Receiver<Letter>, sender: InboxSender) {
    let mut waiting = VecDeque::new();
    let mut sent_at: BTreeMap<String, Instant> = BTreeMap::new();
    let mut pause = PAUSE_MIN;
    loop {
        if waiting.is_empty() {
            waiting.extend(received.recv().await);
        }
        waiting.extend(std::iter::from_fn(|| received.try_recv().ok()));
        // Alerts go first, and summaries make room for them.
        waiting.make_contiguous().sort_by_key(|letter| matches!(letter.topic, Topic::Day(_)));
        waiting.truncate(LETTERS_MAX);
        let Some(letter) = waiting.pop_front() else { return };
        let (subject, body) = words::of(&letter);
        sent_at.retain(|_, at| at.elapsed() < REPEAT_QUIET);
        // By its id a mail program knows a letter that a crash made us send twice.
        let id = letter.about.to_string().replace(':', ".");
        if !sent_at.contains_key(&subject)
            && let Err(error) = mailer.send(Some(&id), &subject, body).await
        {
            warn!(event = "mail_failed", "A letter was not sent, and will be tried again: {error}");
            waiting.push_back(letter);
            sleep(pause).await;
            pause = PAUSE_MAX.min(pause * 2);
            continue;
        }
        sent_at.entry(subject).or_insert_with(Instant::now);
        sender.post(Message::Input(Event::Mailed(Mailed { about: letter.about })));
        pause = PAUSE_MIN;
    }
}
