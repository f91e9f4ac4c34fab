//! Which hosts run on the log, by their [`Vitals`].

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use rickbrain_api::{Status, Vitals};
use rickbrain_events::RecordId;
use rickbrain_node::link::HostKind;
use tokio::sync::watch;
use tokio::time::Instant;

/// Eight beats.
const SILENCE_MAX: Duration = Duration::from_secs(4);
/// From the muscle's disk to a page, over the link and through the follower.
const DELAY_MAX: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(200);
/// The muscle's own word is the best.
const SIDES: [HostKind; 3] = [HostKind::Muscle, HostKind::Brain, HostKind::Mirror];

#[derive(Debug, Clone, Default)]
pub(crate) struct Hosts {
    pub(crate) running: Vec<(HostKind, Status)>,
    /// Those whose file is there, and has stopped changing.
    pub(crate) dead: Vec<HostKind>,
    /// False while a file may be either's.
    pub(crate) are_known: bool,
    /// What the muscle had written a few seconds ago. Figures without it are not current.
    pub(crate) due: Option<RecordId>,
}

impl Hosts {
    pub(crate) fn best(&self) -> Option<(HostKind, &Status)> {
        self.running.first().map(|(side, status)| (*side, status))
    }

    pub(crate) fn status_of(&self, side: HostKind) -> Option<&Status> {
        self.running.iter().find(|one| one.0 == side).map(|one| &one.1)
    }
}

struct Heard {
    vitals: Vitals,
    /// When it last changed, or was first seen.
    at: Instant,
    has_changed: bool,
}

/// The thread ends once nobody listens.
pub(crate) fn watch(log: PathBuf) -> std::io::Result<watch::Receiver<Hosts>> {
    let (sender, receiver) = watch::channel(Hosts::default());
    let look = move || {
        let (mut heard, mut announced) = ([None, None, None], VecDeque::new());
        loop {
            let now = Instant::now();
            for (side, last) in SIDES.into_iter().zip(&mut heard) {
                hear(last, Vitals::read(&Vitals::path(&log, side)), now);
            }
            let hosts = judge(&heard, now);
            announced.push_back((now, hosts.best().and_then(|(_, status)| status.link.muscle_at)));
            while announced.get(1).is_some_and(|&(at, _)| now - at >= DELAY_MAX) {
                announced.pop_front();
            }
            let due =
                announced.front().filter(|&&(at, _)| now - at >= DELAY_MAX).and_then(|it| it.1);
            if sender.send(Hosts { due, ..hosts }).is_err() {
                return;
            }
            std::thread::sleep(PAUSE);
        }
    };
    std::thread::Builder::new().name("console-hosts".to_owned()).spawn(look)?;
    Ok(receiver)
}

fn hear(last: &mut Option<Heard>, read: std::io::Result<Vitals>, at: Instant) {
    match read {
        Ok(vitals) if last.as_ref().is_none_or(|last| last.vitals != vitals) => {
            *last = Some(Heard { vitals, at, has_changed: last.is_some() });
        }
        Err(error) if error.kind() == ErrorKind::NotFound => *last = None,
        // The same again, or half written.
        _ => {}
    }
}

fn judge(heard: &[Option<Heard>; 3], now: Instant) -> Hosts {
    let mut hosts = Hosts { are_known: true, ..Hosts::default() };
    for (side, heard) in SIDES.into_iter().zip(heard) {
        match heard {
            None => {}
            Some(heard) if now - heard.at >= SILENCE_MAX => hosts.dead.push(side),
            Some(heard) if heard.has_changed => {
                hosts.running.push((side, heard.vitals.status.clone()));
            }
            Some(_) => hosts.are_known = false,
        }
    }
    hosts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_runs_only_while_its_file_is_seen_to_change() {
        let (start, mut heard) = (Instant::now(), [None, None, None]);
        let beat = |beat| Ok(Vitals::new(beat, &Status::default()));
        let mut after = |seconds, read| {
            let now = start + Duration::from_secs(seconds);
            hear(&mut heard[0], read, now);
            let hosts = judge(&heard, now);
            (hosts.are_known, hosts.running.len(), hosts.dead.len())
        };
        assert_eq!(after(0, beat(7)), (false, 0, 0));
        assert_eq!(after(4, beat(7)), (true, 0, 1), "left by a host that was killed long ago");
        assert_eq!(after(5, beat(0)), (true, 1, 0));
        assert_eq!(after(6, Err(ErrorKind::InvalidData.into())), (true, 1, 0));
        assert_eq!(after(9, Err(ErrorKind::InvalidData.into())), (true, 0, 1));
        assert_eq!(after(10, Err(ErrorKind::NotFound.into())), (true, 0, 0));
    }
}
