//! Reading the partner's stream from this host's own disk, whole commits at a time.

use crate::link::Tip;
use rickbrain_events::{PeerNoted, Record, binary};
use rickbrain_journal::{Error, Head, Log, RecordReader};

/// A backlog is taken in portions of a few milliseconds, so that it never holds up the kill switch.
const READ_MAX: u64 = 50_000;
const WANTED_MAX: usize = 500;
/// A portion becomes one commit, and one chart's history alone can take half a megabyte.
const WANTED_BYTES_MAX: usize = 1 << 20;

pub(crate) struct Intake {
    reader: RecordReader,
    /// The copy's last seal when the reader was opened or renewed.
    sealed_seq: u64,
}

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
        Ok(Some(Self { reader: log.records(&name, after + 1)?, sealed_seq: copy.sealed_seq }))
    }

    pub(crate) fn head(&self) -> Head {
        self.reader.head()
    }

    /// Lets go of a segment that was closed, now and not while the next signal waits.
    pub(crate) fn upkeep(&mut self, copy: Tip) {
        if std::mem::replace(&mut self.sealed_seq, copy.sealed_seq) != copy.sealed_seq {
            self.reader.renew();
        }
    }

    /// The next portion's records that `wants` says yes to. It is not shown the ticks.
    pub(crate) fn read(
        &mut self,
        through_seq: u64,
        mut wants: impl FnMut(&Record) -> bool,
    ) -> Result<Vec<Record>, Error> {
        let (mut wanted, mut bytes) = (Vec::new(), Vec::new());
        let start_seq = self.head().seq;
        loop {
            self.reader.take_ticks(usize::MAX, drop)?;
            let read = self.head().seq - start_seq;
            let is_full = wanted.len() >= WANTED_MAX || bytes.len() >= WANTED_BYTES_MAX;
            let enough = self.head().seq >= through_seq || read >= READ_MAX || is_full;
            if enough && self.reader.is_between_commits() {
                break;
            }
            let Some(record) = self.reader.next_record()? else { break };
            if wants(&record) {
                binary::append(&record.event, &mut bytes);
                wanted.push(record);
            }
        }
        Ok(wanted)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rickbrain_events::{Bar, ChartHistory, Event, Price, RecordId, Role, Span, StreamId};
    use rickbrain_events::{Symbol, Timeframe, Timestamp};
    use rickbrain_journal::{MemoryStorage, RecordWriter, WriterOptions};

    use super::*;

    #[test]
    fn a_backlog_of_long_charts_is_taken_in_portions_that_each_fit_a_commit() {
        let (symbol, timeframe) = (Symbol::literal("BTCUSD"), Timeframe::M5);
        let bar = |index| {
            let (time, [open, high, low, close]) =
                (Timestamp::EPOCH + Span::minutes(5).times(index), [Price::new(60_000, 0); 4]);
            let (volume, spread) = Default::default();
            Bar { symbol, timeframe, time, open, high, low, close, volume, spread }
        };
        let history = ChartHistory { symbol, timeframe, bars: (0..10_000).map(bar).collect() };
        let (log, stream) =
            (Log::new(Arc::new(MemoryStorage::new(1))), StreamId::new(Role::Muscle, 1));
        let mut writer =
            RecordWriter::new(log.writer(&stream.into(), WriterOptions::default()).unwrap().0);
        for seq in 1..=8 {
            let event = Event::ChartHistory(history.clone());
            writer.push(&[Record::root(RecordId { stream, seq }, Timestamp::EPOCH, event)]);
            writer.commit().unwrap();
        }
        let copy = Tip { stream, head: writer.head(), sealed_seq: 0 };
        let mut intake = Intake::open(&log, None, copy, true).unwrap().unwrap();
        let portions = [(); 3].map(|()| intake.read(8, |_| true).unwrap().len());
        assert_eq!(portions, [3, 3, 2]);
    }

    #[test]
    fn upkeep_lets_go_of_a_closed_segment_and_each_record_is_still_taken_once() {
        for taken_before in 1..=3 {
            let (disk, stream) = (MemoryStorage::new(1), StreamId::new(Role::Brain, 1));
            let log = Log::new(Arc::new(disk.clone()));
            let mut writer =
                RecordWriter::new(log.writer(&stream.into(), WriterOptions::default()).unwrap().0);
            let write = |writer: &mut RecordWriter, seq| {
                let id = RecordId { stream, seq };
                writer.push(&[Record::root(id, Timestamp::EPOCH, Event::TIMER)]);
                writer.commit().unwrap();
                Tip { stream, head: writer.head(), sealed_seq: writer.sealed_seq() }
            };
            let copy = [1, 2, 3].map(|seq| write(&mut writer, seq))[2];
            let mut intake = Intake::open(&log, None, copy, true).unwrap().unwrap();
            let mut taken = intake.read(taken_before, |_| true).unwrap();
            let is_held = disk.watch(&format!("{stream}/{:020}.seg", 1)).unwrap();
            writer.close_segment().unwrap();
            assert!(is_held());
            intake.upkeep(write(&mut writer, 4));
            assert!(!is_held());
            taken.extend(intake.read(4, |_| true).unwrap());
            assert_eq!(taken.iter().map(|record| record.id.seq).collect::<Vec<_>>(), [1, 2, 3, 4]);
        }
    }
}
