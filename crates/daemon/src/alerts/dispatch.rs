//! Handing the muscle's letters to the channels' threads, and their receipts back to the log.

use std::io;
use std::sync::Arc;

use rickbrain_api::ChannelState;
use rickbrain_events::{Delivered, Event, Mailed, RecordId};
use rickbrain_muscle::{Letter, MuscleHost};
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep};
use tracing::{error, warn};

use super::notice::Notice;
use super::queue::Queue;
use super::{Channel, Channels, Failure, Outlook};
use crate::Wake;

/// Stops when dropped. The next opening of the host hands out whatever is still unsent.
pub(crate) struct Dispatch {
    couriers: Vec<Courier>,
    /// Letters that no channel is owed.
    unwanted: Vec<RecordId>,
}

struct Courier {
    channel: Channel,
    /// It is locked only to look at it, never while a letter is on its way.
    queue: watch::Sender<Queue>,
    _stops_on_drop: oneshot::Sender<()>,
}

impl Dispatch {
    pub(crate) fn start(channels: &Channels, wake: &Wake) -> io::Result<Self> {
        let couriers = channels.iter().map(|channel| Courier::start(channel, Arc::clone(wake)));
        Ok(Self { couriers: couriers.collect::<io::Result<_>>()?, unwanted: Vec::new() })
    }

    fn owed<'a>(&'a self, letter: &'a Letter) -> impl Iterator<Item = &'a Courier> {
        self.couriers.iter().filter(|courier| courier.channel.is_owed(letter))
    }

    pub(crate) fn post(&mut self, letter: &Letter) {
        // With no channel at all it is kept for a start that has one.
        if !self.couriers.is_empty() && self.owed(letter).next().is_none() {
            self.unwanted.push(letter.about);
        }
        for courier in self.owed(letter) {
            courier.queue.send_modify(|queue| queue.push(letter.clone(), Instant::now()));
        }
    }

    /// The host must take each before the next is asked for.
    pub(crate) fn next_receipt(&mut self, host: &MuscleHost) -> Option<Event> {
        if let Some(about) = self.unwanted.pop() {
            return Some(Event::Mailed(Mailed { about }));
        }
        let (courier, about) =
            self.couriers.iter().find_map(|one| Some((one, one.next_receipt()?)))?;
        let channel = courier.channel.name().to_owned();
        let letter = host.unsent_letters().find(|letter| letter.about == about);
        let mut owed = letter.into_iter().flat_map(|letter| self.owed(letter));
        Some(match owed.any(|other| other.channel.name() != channel) {
            true => Event::Delivered(Delivered { about, channel }),
            false => Event::Mailed(Mailed { about }),
        })
    }

    /// Whether nothing is being tried, and all that was taken is recorded.
    pub(crate) fn is_idle(&self) -> bool {
        self.unwanted.is_empty() && self.couriers.iter().all(|one| one.queue.borrow().is_idle())
    }

    /// A letter that went out after the stream's end could not be recorded, and would go again.
    pub(crate) fn stop(&mut self) {
        self.couriers.clear();
    }

    pub(crate) fn states(&self) -> Vec<ChannelState> {
        self.couriers.iter().map(|one| one.queue.borrow().state(one.channel.name())).collect()
    }
}

impl Courier {
    /// On a thread of its own, since Windows blocks while it fetches a root certificate.
    fn start(channel: &Channel, wake: Wake) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ((stop, stopped), queue) = (oneshot::channel(), watch::Sender::default());
        let delivering = deliver(channel.clone(), queue.clone(), wake);
        std::thread::Builder::new().name("alerts".to_owned()).spawn(move || {
            runtime.spawn(delivering);
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { channel: channel.clone(), queue, _stops_on_drop: stop })
    }

    fn next_receipt(&self) -> Option<RecordId> {
        silently(&self.queue, Queue::next_receipt)
    }
}

/// Changes the queue without waking its courier.
fn silently<T: Default>(queue: &watch::Sender<Queue>, change: impl FnOnce(&mut Queue) -> T) -> T {
    let mut outcome = T::default();
    queue.send_if_modified(|queue| {
        outcome = change(queue);
        false
    });
    outcome
}

async fn deliver(channel: Channel, queue: watch::Sender<Queue>, wake: Wake) {
    let mut posted = queue.subscribe();
    loop {
        let letters = silently(&queue, |queue| queue.next(Instant::now()));
        let Some((first, more)) = letters.split_first() else {
            let _ = posted.changed().await;
            continue;
        };
        let sent = channel.send(&Notice::of(first, more)).await;
        if let Err(failure) = &sent {
            complain(channel.name(), failure);
        }
        let wait = silently(&queue, |queue| queue.settle(&letters, sent, Instant::now()));
        wake();
        sleep(wait).await;
    }
}

fn complain(channel: &str, Failure { outlook, reason }: &Failure) {
    match outlook {
        Outlook::Passing | Outlook::Limited(_) => warn!(
            event = "mail_failed",
            channel, "A letter to {channel} was not sent, and will be tried again: {reason}"
        ),
        Outlook::Refused | Outlook::Gone => error!(
            event = "mail_refused",
            channel, "A letter to {channel} was refused, and is kept for the next start: {reason}"
        ),
    }
}
