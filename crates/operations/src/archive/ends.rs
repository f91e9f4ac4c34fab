//! Where to cut both hosts' streams, so that neither has taken a record that the other lacks.
//! Restored from any other place, one host would write anew what the other has already answered.

use rickbrain_events::{Event, Role};
use rickbrain_journal::{Log, StreamName};
use rickbrain_node::link::branches;

use crate::archive::Error;

fn both_hosts(log: &Log) -> Result<Option<(StreamName, StreamName)>, Error> {
    let main = |role| branches::main_stream(log, role).map(|found| found.map(StreamName::from));
    Ok(main(Role::Muscle)?.zip(main(Role::Brain)?))
}

/// For a host's own log, which may be growing. It reads only the newest records.
pub(crate) fn common_ends(log: &Log) -> Result<Vec<(StreamName, u64)>, Error> {
    let Some((muscle, brain)) = both_hosts(log)? else { return Ok(Vec::new()) };
    // In this order, what the muscle had taken by its head lies within the brain's.
    let earlier_seq = log.head(&muscle)?.seq;
    let brain_seq = log.head(&brain)?.seq;
    let muscle_seq = end_before_noting(log, &muscle, earlier_seq, brain_seq)?;
    Ok(vec![(muscle, muscle_seq), (brain, brain_seq)])
}

/// For a log whose streams arrived apart, as a mirror's do, so that either may be ahead.
pub(crate) fn agreed_ends(log: &Log) -> Result<Vec<(StreamName, u64)>, Error> {
    let Some((muscle, brain)) = both_hosts(log)? else { return Ok(Vec::new()) };
    let mut ends = [log.head(&muscle)?.seq, log.head(&brain)?.seq];
    let mut notes = [notes(log, &muscle)?, notes(log, &brain)?];
    // Each cut may take away a record that the other host had noted.
    while let Some((side, note)) = (0..2).find_map(|side| {
        let is_cut = |note: &mut Note| note.before_seq >= ends[side];
        let note = notes[side].pop_if(|note| is_cut(note) || note.peer_seq > ends[1 - side])?;
        Some((side, note))
    }) {
        ends[side] = ends[side].min(note.before_seq);
    }
    Ok(vec![(muscle, ends[0]), (brain, ends[1])])
}

struct Note {
    /// The end of the commit before the note's.
    before_seq: u64,
    peer_seq: u64,
}

fn notes(log: &Log, stream: &StreamName) -> Result<Vec<Note>, Error> {
    let (mut records, mut notes, mut before_seq) = (log.records(stream, 1)?, Vec::new(), 0);
    while let Some(record) = records.next_record()? {
        if let Event::PeerNoted(note) = record.event {
            notes.push(Note { before_seq, peer_seq: note.through.seq });
        }
        if records.is_between_commits() {
            before_seq = record.id.seq;
        }
    }
    Ok(notes)
}

/// The end of the last commit, from `end_seq` on, that knows of the peer no further than `peer_seq`.
fn end_before_noting(
    log: &Log,
    stream: &StreamName,
    mut end_seq: u64,
    peer_seq: u64,
) -> Result<u64, Error> {
    let mut records = log.records(stream, end_seq + 1)?;
    while let Some(record) = records.next_record()? {
        match record.event {
            Event::PeerNoted(note) if note.through.seq > peer_seq => break,
            _ if records.is_between_commits() => end_seq = record.id.seq,
            _ => {}
        }
    }
    Ok(end_seq)
}

#[cfg(test)]
mod tests {
    use rickbrain_events::{PeerNoted, Record, RecordId, StreamId};
    use rickbrain_journal::{RecordWriter, WriterOptions};

    use super::*;
    use crate::archive::samples::{STREAM, empty, hour, write};
    use crate::archive::{copy_stream, restore};

    const BRAIN: StreamId = StreamId::new(Role::Brain, 7);

    /// A commit of two records for each place in the peer's stream: a timer, and the note.
    fn note(log: &Log, stream: StreamId, peer: StreamId, peer_seqs: &[u64]) {
        let writer = log.writer(&stream.into(), WriterOptions::default()).unwrap().0;
        let mut writer = RecordWriter::new(writer);
        let record = |seq, event| Record::root(RecordId { stream, seq }, hour(3), event);
        for &peer_seq in peer_seqs {
            let (seq, through) = (writer.head().seq + 1, RecordId { stream: peer, seq: peer_seq });
            let note = PeerNoted { through, hash: [0; 32], peer_clock: hour(3) };
            writer.push(&[record(seq, Event::TIMER), record(seq + 1, Event::PeerNoted(note))]);
            writer.commit().unwrap();
        }
    }

    #[test]
    fn a_copy_stops_before_the_commit_that_is_ahead_of_the_peer() {
        let (log, target, name) = (empty(), empty(), STREAM.into());
        write(&log, None, 0..3, "a");
        note(&log, STREAM, BRAIN, &[10, 11]);
        let ends = [9, 10, 11].map(|peer_seq| end_before_noting(&log, &name, 2, peer_seq).unwrap());
        assert_eq!(ends, [3, 5, 7]);
        let mut writer = target.writer(&name, WriterOptions::default()).unwrap().0;
        copy_stream(&log, &name, 5, &mut writer).unwrap();
        assert_eq!(writer.head().seq, 5);
    }

    #[test]
    fn a_restore_cuts_whichever_stream_is_ahead() {
        let cases: [(&[u64], &[u64], _); 4] = [
            (&[0, 2], &[2, 4], [4, 4]),
            (&[0, 2], &[2, 4, 6, 8], [4, 4]),
            (&[0, 2, 4, 6], &[2], [4, 2]),
            (&[0, 4, 6], &[9, 9, 9], [2, 0]),
        ];
        for (muscle, brain, wanted) in cases {
            let (log, target) = (empty(), empty());
            note(&log, STREAM, BRAIN, muscle);
            note(&log, BRAIN, STREAM, brain);
            restore(&log, &target).unwrap();
            assert_eq!([STREAM, BRAIN].map(|id| target.head(&id.into()).unwrap().seq), wanted);
        }
    }
}
