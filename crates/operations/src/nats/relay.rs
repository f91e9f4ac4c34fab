//! Publishing a log's commits, each once.

use rickbrain_events::{Role, StreamId};
use rickbrain_journal::{Log, Reader};
use rickbrain_node::link::branches;

use crate::nats::batch::{Batch, RELAYED};
use crate::nats::resume::{Resume, resume};
use crate::nats::shelf::Shelf;
use crate::nats::{Account, Cluster, Error, Result, encode};

/// A quiet stream is looked at afresh after this many turns, since either end may have been replaced.
const QUIET_TURNS_MAX: u32 = 10;

pub struct Relay {
    shelf: Shelf,
    account: Account,
    log: Log,
    lanes: [Option<Lane>; RELAYED.len()],
    records_added: u64,
}

struct Lane {
    stream: StreamId,
    /// None while this log has nothing to add.
    reader: Option<Reader>,
    /// The number of the subject's last message.
    last_seq: u64,
    sealed_seq: u64,
    quiet_turns: u32,
}

impl Relay {
    pub fn open(cluster: &Cluster, account: &Account, log: Log) -> Result<Self> {
        let shelf = Shelf::new(cluster, account.stream())?;
        if shelf.create()? == 1 {
            (cluster.say)("The stream has one replica, and is lost with that server's disk");
        }
        let (account, lanes) = (account.clone(), Default::default());
        Ok(Self { shelf, account, log, lanes, records_added: 0 })
    }

    pub fn records_added(&self) -> u64 {
        self.records_added
    }

    /// Publishes up to one batch of each stream, and says whether more may be waiting.
    pub fn turn(&mut self) -> Result<bool> {
        let mut has_more = false;
        for (place, role) in RELAYED.into_iter().enumerate() {
            let kept = self.lanes[place].take().filter(|lane| lane.quiet_turns < QUIET_TURNS_MAX);
            let was_kept = kept.is_some();
            let Some(mut lane) = kept.map_or_else(|| self.lane(role), |lane| Ok(Some(lane)))?
            else {
                continue;
            };
            match self.advance(&mut lane) {
                Ok(Some(is_full)) => {
                    has_more |= is_full;
                    self.lanes[place] = Some(lane);
                }
                Ok(None) => has_more = true,
                // The host may have replaced the stream. Real damage fails a fresh reader too.
                Err(Error::Log(_)) if was_kept => has_more = true,
                Err(error) => return Err(error),
            }
        }
        Ok(has_more)
    }

    /// Says whether the batch was full, or None if the lane has lost its place.
    fn advance(&mut self, lane: &mut Lane) -> Result<Option<bool>> {
        let read = |reader| Batch::read(lane.stream, reader, lane.sealed_seq);
        let batch = lane.reader.as_mut().map(read).transpose()?;
        let Some(batch) = batch.filter(|batch| !batch.is_empty()) else {
            lane.quiet_turns += 1;
            return Ok(Some(false));
        };
        let subject = self.account.subject(lane.stream.role());
        let payload = self.shelf.wrap(&encode(&batch))?;
        let Some(seq) = self.shelf.publish_after(&subject, lane.last_seq, payload)? else {
            return Ok(None);
        };
        self.records_added += batch.head.seq - batch.after.seq;
        (lane.last_seq, lane.quiet_turns) = (seq, 0);
        Ok(Some(batch.is_full()))
    }

    fn lane(&self, role: Role) -> Result<Option<Lane>> {
        let Some(stream) = branches::main_stream(&self.log, role)? else { return Ok(None) };
        let (subject, account) = (self.account.subject(role), &self.account);
        let last_seq = self.shelf.last(&subject)?.map_or(0, |message| message.sequence);
        let first_from = |seq| {
            let Some(message) = self.shelf.first_from(&subject, seq)? else { return Ok(None) };
            match Batch::of_message(&self.shelf, &message.payload)? {
                Some(Batch { stream: other, .. }) if other != stream => Err(Error::Input(format!(
                    "{account} holds {other}, and this log has {stream}; relay it under another name"
                ))),
                batch => Ok(Some((message.sequence, batch))),
            }
        };
        let start = match resume(&self.log, stream, last_seq, first_from) {
            Ok(Resume::After { head, sealed_seq }) => Some((head, sealed_seq)),
            Ok(Resume::Behind) => None,
            Ok(Resume::Fork(head)) => {
                (self.shelf.cluster.say)(&format!(
                    "{stream} has left the relayed history; publishing from record {} again",
                    head.seq + 1
                ));
                Some((head, 0))
            }
            // Each machine has a lab stream of its own, and the first relay's is the account's.
            Err(Error::Input(_)) if role == Role::Lab => None,
            Err(error) => return Err(error),
        };
        let reader = start.map(|(head, _)| self.log.reader(&stream.into(), head.seq + 1));
        let sealed_seq = start.map_or(0, |(_, sealed_seq)| sealed_seq);
        Ok(Some(Lane { stream, reader: reader.transpose()?, last_seq, sealed_seq, quiet_turns: 0 }))
    }
}
