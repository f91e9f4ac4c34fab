//! The muscle with a brain's end of the link, which only writes and seals.

use rickbrain_journal::{RecordWriter, WriterOptions};
use rickbrain_node::link::{ConnectionId, Frame, HostKind, Link, Pulse, Tip};

use crate::*;

const ID: ConnectionId = ConnectionId(1);

/// Says whether there was a frame.
fn pass_frame(from: &mut Link, to: &mut Link) -> bool {
    let Some(Frame::Data(bytes)) = from.next_frame(ID, START.wall) else { return false };
    to.receive(ID, &bytes, START.wall).unwrap();
    true
}

#[test]
fn upkeep_frees_the_brains_closed_segment_so_that_no_signal_waits_for_that() {
    let disk = MemoryStorage::new(1);
    let mut host = started(&Log::new(Arc::new(disk.clone())));
    let (log, stream) = (empty_log(), StreamId::new(Role::Brain, 1));
    let mut writer =
        RecordWriter::new(log.writer(&stream.into(), WriterOptions::default()).unwrap().0);
    let mut brain = Link::open(log, HostKind::Brain, false).unwrap();
    brain.connect(ID, vec![HostKind::Muscle], START.wall);
    host.link_mut().connect(ID, vec![HostKind::Brain], START.wall);
    let mut tell = |host: &mut MuscleHost, writer: &RecordWriter| {
        let tip = Tip { stream, head: writer.head(), sealed_seq: writer.sealed_seq() };
        brain.announce(Pulse { tip: Some(tip), ..Pulse::default() });
        while pass_frame(&mut brain, host.link_mut()) || pass_frame(host.link_mut(), &mut brain) {}
        host.turn(START).unwrap();
    };

    writer.push(&[Record::root(RecordId { stream, seq: 1 }, NOON, Event::TIMER)]);
    writer.commit().unwrap();
    tell(&mut host, &writer);
    assert_eq!(host.node().taken_seq(), 1);
    let is_held = disk.watch(&format!("{stream}/{:020}.seg", 1)).unwrap();
    writer.close_segment().unwrap();
    tell(&mut host, &writer);
    assert!(is_held());
    host.upkeep().unwrap();
    assert!(!is_held());
}
