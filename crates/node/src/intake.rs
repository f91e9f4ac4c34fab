//! Reading the partner's stream from this host's own disk, whole commits at a time.

use crate::link::Tip;
use rickbrain_events::{PeerNoted, Record};
use rickbrain_journal::{Error, Head, Log, RecordReader};

/// A backlog is taken in portions of a few milliseconds, so that it never holds up the kill switch.
const READ_MAX: u64 = 50_000;
const WANTED_MAX: usize = 500;

pub(crate) struct Intake(RecordReader);

impl Intake {
    /// Goes on after the last note. None until the copy reaches that far.
    pub(crate) fn open(
        log: &Log,
        taken: Option<PeerNoted>,
        copy: Tip,
        is_complete: bool,
    ) -> Result<Option<Self>, Error> {
        let name = copy.stream.into();
        let after = match taken.filter(|note| note.through.stream == copy.stream) {
            None => 0,
            Some(PeerNoted { through, hash, .. }) => {
                let found = (through.seq <= copy.head.seq).then(|| log.head_at(&name, through.seq));
                match found.transpose()?.flatten() {
                    Some(head) if *head.hash.as_bytes() == hash => through.seq,
                    // What was taken is lost on both hosts. Taking other records for it would be
                    // answering the past twice.
                    _ if is_complete => copy.head.seq,
                    _ => return Ok(None),
                }
            }
        };
        Ok(Some(Self(log.records(&name, after + 1)?)))
    }

    pub(crate) fn head(&self) -> Head {
        self.0.head()
    }

    /// The next portion's records that `wants` says yes to. It is not shown the ticks.
    pub(crate) fn read(
        &mut self,
        through_seq: u64,
        mut wants: impl FnMut(&Record) -> bool,
    ) -> Result<Vec<Record>, Error> {
        let mut wanted = Vec::new();
        let start_seq = self.head().seq;
        loop {
            self.0.take_ticks(usize::MAX, drop)?;
            let read = self.head().seq - start_seq;
            let enough =
                self.head().seq >= through_seq || read >= READ_MAX || wanted.len() >= WANTED_MAX;
            if enough && self.0.is_between_commits() {
                break;
            }
            let Some(record) = self.0.next_record()? else { break };
            if wants(&record) {
                wanted.push(record);
            }
        }
        Ok(wanted)
    }
}
