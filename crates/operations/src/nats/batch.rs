//! A run of one stream's commits, as one message.

use rickbrain_events::{Role, StreamId};
use rickbrain_journal::{Commit, Entry, Head, MAX_COMMIT_BYTES, Reader, Seal};
use serde::{Deserialize, Serialize};

use crate::nats::Result;
use crate::nats::shelf::Shelf;

/// An import is there whole or not at all, and can be made again from its file.
pub(crate) const RELAYED: [Role; 3] = [Role::Muscle, Role::Brain, Role::Lab];
const FULL_BYTES: usize = 256 << 10;
const COMMITS_MAX: usize = 16_384;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) stream: StreamId,
    pub(crate) after: Head,
    /// Each one's count of records, and its payload.
    pub(crate) commits: Vec<(u32, Vec<u8>)>,
    /// Where the commits lead.
    pub(crate) head: Head,
    seal: Option<Vec<u8>>,
}

impl Batch {
    /// What the reader has next, as far as a seal. Those up to `sealed_seq` have been sent.
    pub(crate) fn read(stream: StreamId, reader: &mut Reader, sealed_seq: u64) -> Result<Self> {
        let after = reader.head();
        let mut batch = Self { stream, after, commits: Vec::new(), head: after, seal: None };
        let mut bytes = 0;
        while batch.seal.is_none() && bytes < FULL_BYTES && batch.commits.len() < COMMITS_MAX {
            match reader.next_entry()? {
                Some(Entry::Commit { commit, .. }) => {
                    bytes += commit.payload.len();
                    batch.commits.push((commit.records, commit.payload.to_vec()));
                }
                Some(Entry::Seal(seal)) if seal.head().seq <= sealed_seq => {}
                Some(Entry::Seal(seal)) => batch.seal = Some(seal.to_bytes().to_vec()),
                None => break,
            }
        }
        Ok(Self { head: reader.head(), ..batch })
    }

    /// None unless it is sound in itself.
    pub(crate) fn of_message(shelf: &Shelf, payload: &[u8]) -> Result<Option<Self>> {
        Ok(shelf.decode(payload)?.filter(Self::is_sound))
    }

    fn is_sound(&self) -> bool {
        let fits =
            |(records, payload): &(u32, Vec<u8>)| *records > 0 && payload.len() <= MAX_COMMIT_BYTES;
        RELAYED.contains(&self.stream.role())
            && self.commits.len() <= COMMITS_MAX
            && self.commits.iter().all(fits)
            && self.heads().last() == Some(self.head)
            && (self.seal.is_none() || self.seal().is_some_and(|it| !it.is_forged(self.stream)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.commits.is_empty() && self.seal.is_none()
    }

    /// Whether it was ended by something else than the end of the stream.
    pub(crate) fn is_full(&self) -> bool {
        let bytes: usize = self.commits.iter().map(|(_, payload)| payload.len()).sum();
        self.seal.is_some() || bytes >= FULL_BYTES || self.commits.len() >= COMMITS_MAX
    }

    pub(crate) fn seal(&self) -> Option<Seal> {
        Seal::from_bytes(self.seal.as_ref()?)
    }

    /// Before the first commit, and after each.
    pub(crate) fn heads(&self) -> impl Iterator<Item = Head> {
        let later = self.commits.iter().scan(self.after, |head, (records, payload)| {
            *head = head.after(Commit { records: *records, payload });
            Some(*head)
        });
        std::iter::once(self.after).chain(later)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nats::samples::{batches, written};

    #[test]
    fn any_change_makes_a_batch_unsound() {
        let sealed = batches(&written("abc|"), 0).pop().unwrap();
        assert!(sealed.is_sound() && sealed.seal().is_some());
        let changes: [fn(&mut Batch); 5] = [
            |batch| batch.commits[0].1[0] ^= 1,
            |batch| batch.commits[0].0 += 1,
            |batch| batch.after.seq += 1,
            |batch| batch.seal.as_mut().unwrap()[100] ^= 1,
            |batch| batch.stream = StreamId::new(Role::Muscle, 8),
        ];
        for change in changes {
            let mut batch = sealed.clone();
            change(&mut batch);
            assert!(!batch.is_sound());
        }
    }
}
