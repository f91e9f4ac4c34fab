//! Reads a stream from any record, and follows its writer.

use crate::directory::Directory;
use crate::format::block::Block;
use crate::segment::{Segment, Step, Tail};
use crate::{Commit, Damage, Error, Head, Seal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry<'a> {
    Commit { first_seq: u64, commit: Commit<'a> },
    Seal(Seal),
}

/// Yields commits only after checking their checksums, sequence numbers and hashes.
///
/// Beside a live writer it may see a commit whose sync has not yet returned. Whoever must act only
/// on durable commits stops at the head that [`crate::Writer::append`] returned.
pub struct Reader {
    directory: Directory,
    from_seq: u64,
    /// The last segment that existed when the reader was made.
    last_listed_seq: u64,
    segment: Segment,
    is_past_seal: bool,
    block: Block,
    next_in_block: usize,
    /// The head before the block's next commit. It falls behind `head` while the reader finds its
    /// place again in a segment that was closed under it.
    walked: Head,
    head: Head,
}

impl Reader {
    pub(crate) fn open(directory: Directory, from_seq: u64) -> Result<Self, Error> {
        let segments = directory.segments()?;
        // Start where the record before `from_seq` is, since a seal may follow it.
        let earlier = segments.iter().rfind(|first_seq| **first_seq < from_seq);
        let first_seq = earlier.or(segments.first().filter(|first_seq| **first_seq == from_seq));
        if first_seq.is_none()
            && let (_, through_seq @ 1..) = directory.remnants()?
        {
            return Err(Error::Pruned { stream: directory.stream, through_seq });
        }
        let segment = Segment::open(&directory, first_seq.copied().unwrap_or(1))?;
        let mut reader = Self {
            directory,
            from_seq,
            last_listed_seq: segments.last().copied().unwrap_or(1),
            is_past_seal: false,
            block: Block::default(),
            next_in_block: 0,
            walked: segment.head,
            head: segment.head,
            segment,
        };
        reader.seek()?;
        Ok(reader)
    }

    /// The head after the last commit returned; at first, the head before the one to come.
    pub fn head(&self) -> Head {
        self.head
    }

    /// `None` is the end for now: a later call returns what has been written since.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>, Error> {
        loop {
            let Some(span) = self.block.spans().get(self.next_in_block).cloned() else {
                match self.step()? {
                    Step::Seal(seal) if seal.head().next_seq() >= self.from_seq => {
                        return Ok(Some(Entry::Seal(seal)));
                    }
                    Step::Seal(_) | Step::Block => continue,
                    Step::End(_) => return Ok(None),
                }
            };
            if span.head.seq < self.wanted_seq() {
                self.pass_commit(span.head);
                continue;
            }
            if self.walked != self.head {
                // The segment was replaced by one with another history.
                return Err(self.segment.corrupt(Damage::Chain));
            }
            let first_seq = self.head.next_seq();
            self.pass_commit(span.head);
            return Ok(Some(Entry::Commit { first_seq, commit: self.block.commit(&span) }));
        }
    }

    /// Lets go of a file that a close has replaced. Its last holder waits milliseconds while it is
    /// freed, and otherwise would on reading the next commit. A seal at the head is returned again.
    pub fn renew(&mut self) {
        // Whatever stands in the way is left for the next read to report.
        if let Ok(renewed) = Self::open(self.directory.clone(), self.wanted_seq())
            && renewed.head == self.head
        {
            *self = renewed;
        }
    }

    fn wanted_seq(&self) -> u64 {
        self.from_seq.max(self.head.next_seq())
    }

    fn seek(&mut self) -> Result<(), Error> {
        while self.head.next_seq() < self.from_seq {
            match self.block.spans().get(self.next_in_block).map(|span| span.head) {
                Some(head) if head.seq >= self.from_seq => break,
                Some(head) => self.pass_commit(head),
                None if matches!(self.step()?, Step::End(_)) => break,
                None => {}
            }
        }
        Ok(())
    }

    fn pass_commit(&mut self, head: Head) {
        self.next_in_block += 1;
        self.walk_to(head);
    }

    fn walk_to(&mut self, head: Head) {
        self.walked = head;
        if head.seq > self.head.seq {
            self.head = head;
        }
    }

    fn step(&mut self) -> Result<Step, Error> {
        if self.is_past_seal {
            self.segment = Segment::open_after(&self.directory, self.segment.head)?;
            self.is_past_seal = false;
        }
        let mut step = self.step_in_segment()?;
        if let Step::End(_) = step {
            self.reopen()?;
            step = self.step_in_segment()?;
        }
        match step {
            Step::Seal(_) => self.is_past_seal = true,
            Step::End(_) if self.segment.header.previous.next_seq() < self.last_listed_seq => {
                return Err(self.segment.corrupt(Damage::NotClosed));
            }
            // It may be a commit that was acknowledged, so it must not pass for the end.
            Step::End(Tail::Garbled) => return Err(self.segment.corrupt(Damage::LastBlock)),
            Step::Block | Step::End(_) => {}
        }
        Ok(step)
    }

    fn step_in_segment(&mut self) -> Result<Step, Error> {
        self.next_in_block = 0;
        self.walked = self.segment.head;
        let wanted_seq = self.wanted_seq();
        let step = self.segment.step(&mut self.block, wanted_seq)?;
        if self.block.spans().is_empty() {
            self.walk_to(self.segment.head);
        }
        Ok(step)
    }

    /// The file may have grown, or been replaced by a recovery, which keeps blocks where they were,
    /// or by a close, which does not.
    fn reopen(&mut self) -> Result<(), Error> {
        let mut segment = Segment::open_after(&self.directory, self.segment.header.previous)?;
        if !segment.header.closed {
            (segment.head, segment.offset) = (self.segment.head, self.segment.offset);
        }
        self.segment = segment;
        Ok(())
    }
}

/// The head at `seq`, if a commit ends there.
pub(crate) fn head_at(directory: Directory, seq: u64) -> Result<Option<Head>, Error> {
    let head = Reader::open(directory, seq.saturating_add(1))?.head();
    Ok((head.seq == seq).then_some(head))
}
