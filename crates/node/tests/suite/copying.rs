//! What reaches the other host's log.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use rickbrain_events::{Role, StreamId, binary};
use rickbrain_node::link::{Breach, Comparison, HostKind, branches};

use crate::support::*;

#[test]
fn each_host_copies_the_others_commits_and_seals() {
    let (mut muscle, mut brain) = joined();
    muscle.seal();
    muscle.write("tick");
    brain.write("signal");
    talk(&mut muscle, &mut brain, FIRST, NOW);
    for name in [HostKind::Muscle, HostKind::Brain].map(|side| stream_of(side).into()) {
        let [one, other] = [&muscle, &brain].map(|host| host.log.verify(&name).unwrap());
        assert_eq!((one.records, one.head, one.signers), (4, other.head, other.signers));
    }
    assert!(muscle.link.is_drained() && brain.link.is_drained());
}

#[test]
fn a_closed_segment_is_let_go_of_with_its_seal_and_not_with_the_next_signal() {
    let (mut muscle, mut brain) = joined();
    let is_held = brain.disk.watch(&format!("{}/{:020}.seg", stream_of(HostKind::Brain), 1));
    let is_held = is_held.unwrap();
    brain.seal();
    assert!(is_held());
    talk(&mut muscle, &mut brain, FIRST, NOW);
    assert!(!is_held());
    brain.write("signal");
    talk(&mut muscle, &mut brain, FIRST, NOW);
    assert_eq!(muscle.head_of(HostKind::Brain), brain.head_of(HostKind::Brain));
}

#[test]
fn a_muscle_is_not_drained_until_its_mirror_has_been_sent_the_brains_end() {
    let (mut muscle, mut brain) = joined();
    let mut mirror = Host::new(HostKind::Mirror);
    meet(&mut muscle, &mut mirror, SECOND);
    brain.write("last words");
    talk(&mut muscle, &mut brain, FIRST, NOW);
    assert!(!muscle.link.is_drained());
    talk(&mut muscle, &mut mirror, SECOND, NOW);
    assert!(muscle.link.is_drained());
    assert_eq!(mirror.head_of(HostKind::Brain), brain.head_of(HostKind::Brain));
}

/// Holds six records of the muscle's stream and four of the brain's.
fn mirror_of_a_lost_muscle(brain: &mut Host) -> Host {
    let (mut lost, mut mirror) = (Host::new(HostKind::Muscle), Host::new(HostKind::Mirror));
    brain.write("signal");
    meet(&mut lost, brain, FIRST);
    brain.link.disconnect(FIRST);
    lost.write("seen by the mirror");
    lost.write("and by nobody else");
    meet(&mut lost, &mut mirror, SECOND);
    mirror.link.disconnect(SECOND);
    mirror
}

#[test]
fn a_mirror_sets_a_longer_history_aside_once_neither_host_can_have_it() {
    let mut brain = Host::new(HostKind::Brain);
    let mut mirror = mirror_of_a_lost_muscle(&mut brain);
    let longer = mirror.head_of(HostKind::Muscle);
    let mut muscle = Host::new(HostKind::Muscle);
    meet(&mut muscle, &mut mirror, SECOND);
    assert_eq!((longer.seq, mirror.head_of(HostKind::Muscle)), (6, longer));

    meet(&mut muscle, &mut brain, FIRST);
    talk(&mut muscle, &mut mirror, SECOND, NOW);
    assert_eq!(mirror.head_of(HostKind::Muscle), muscle.head_of(HostKind::Muscle));
    let forks = branches::set_aside(&mirror.log, Role::Muscle).unwrap();
    assert_eq!(
        forks.iter().map(|fork| mirror.log.head(fork).unwrap()).collect::<Vec<_>>(),
        [longer]
    );
}

#[test]
fn a_mirror_keeps_its_copy_of_the_brains_stream_while_the_muscle_fetches_that_again() {
    let mut brain = Host::new(HostKind::Brain);
    let mut mirror = mirror_of_a_lost_muscle(&mut brain);
    let mut muscle = Host::new(HostKind::Muscle);
    meet(&mut muscle, &mut mirror, SECOND);
    muscle.connect(FIRST, HostKind::Brain);
    brain.connect(FIRST, HostKind::Muscle);
    // The mirror gets a word in after each of the brain's frames.
    for _ in 0..10 {
        brain.hear(FIRST, &muscle.speak(FIRST, NOW), NOW);
        for frame in brain.speak(FIRST, NOW) {
            muscle.hear(FIRST, &[frame], NOW);
            talk(&mut muscle, &mut mirror, SECOND, NOW);
        }
    }
    assert_eq!(muscle.head_of(HostKind::Brain), brain.head_of(HostKind::Brain));
    assert_eq!(mirror.head_of(HostKind::Brain), brain.head_of(HostKind::Brain));
    assert_eq!(branches::set_aside(&mirror.log, Role::Brain).unwrap(), []);
}

#[test]
fn a_tampered_batch_stores_nothing_and_comes_again() {
    let (mut muscle, mut brain) = joined();
    let before = muscle.head_of(HostKind::Brain);
    brain.write("sound");
    brain.write("flat");
    let mut frames = brain.speak(FIRST, NOW);
    let place = find(&frames[0], "flat").unwrap();
    frames[0][place..place + 4].copy_from_slice(b"long");
    muscle.hear(FIRST, &frames, NOW);
    muscle.speak(FIRST, NOW);
    assert_eq!(muscle.breach, Some(Breach::BrokenChain(stream_of(HostKind::Brain))));
    assert_eq!(muscle.head_of(HostKind::Brain), before);

    brain.link.disconnect(FIRST);
    meet(&mut muscle, &mut brain, SECOND);
    assert_eq!(muscle.head_of(HostKind::Brain), brain.head_of(HostKind::Brain));
}

#[test]
fn a_new_connection_resumes_after_the_last_record_stored() {
    let (mut muscle, mut brain) = joined();
    brain.write("delivered");
    talk(&mut muscle, &mut brain, FIRST, NOW);
    brain.write("lost on the way");
    brain.speak(FIRST, NOW);
    muscle.link.disconnect(FIRST);
    brain.link.disconnect(FIRST);
    brain.write("written apart");

    let speech = meet(&mut muscle, &mut brain, SECOND).concat();
    let sent = ["delivered", "lost on the way", "written apart"].map(|text| find(&speech, text));
    assert_eq!(sent.map(|place| place.is_some()), [false, true, true]);
    assert_eq!(muscle.head_of(HostKind::Brain), brain.head_of(HostKind::Brain));
}

const OFFER: u8 = 1;
const NOT_ON_CHAIN: u8 = 3;

/// A message that a sound host would not send just now.
fn out_of_turn(message: u8, stream: StreamId) -> Vec<u8> {
    let mut frame = Vec::new();
    binary::append(&(message, stream), &mut frame);
    frame
}

#[test]
fn a_word_about_a_copy_that_was_given_up_closes_the_connection_and_no_more() {
    let (first, second) = (stream_of(HostKind::Muscle), StreamId::new(Role::Muscle, 2));
    let speech = meet(&mut Host::new(HostKind::Mirror), &mut Host::new(HostKind::Muscle), FIRST);
    let commits = speech.iter().find(|frame| find(frame, "started").is_some()).unwrap();
    for late in [out_of_turn(NOT_ON_CHAIN, first), commits.clone()] {
        let mut mirror = Host::new(HostKind::Mirror);
        mirror.connect(FIRST, HostKind::Muscle);
        let [one, other] = [first, second].map(|stream| out_of_turn(OFFER, stream));
        mirror.hear(FIRST, &[speech[0].clone(), one, other, late], NOW);
        mirror.speak(FIRST, NOW);
        assert_eq!(mirror.breach, Some(Breach::Malformed));
        assert_eq!(mirror.log.streams().unwrap(), [second.into()]);
    }
}

#[test]
fn a_recovered_history_is_not_fetched_again() {
    let (mut lost, mut brain) = joined();
    lost.write("only the brain has this");
    talk(&mut lost, &mut brain, FIRST, NOW);
    brain.link.disconnect(FIRST);
    let mut muscle = Host::new(HostKind::Muscle);
    meet(&mut muscle, &mut brain, FIRST);
    let streams = muscle.log.streams().unwrap();

    muscle.hear(FIRST, &[out_of_turn(NOT_ON_CHAIN, stream_of(HostKind::Muscle))], NOW);
    assert_eq!(muscle.link.comparison(), Comparison::Recovered);
    assert_eq!(muscle.log.streams().unwrap(), streams);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        cases: 256,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_frames_stop_no_host_and_leave_only_a_prefix(
        edits in prop::collection::vec(
            (any::<[Index; 2]>(), prop::collection::vec(any::<u8>(), 0..3)),
            1..3,
        ),
        repeated in any::<Option<Index>>(),
    ) {
        let mut brain = Host::new(HostKind::Brain);
        brain.seal();
        brain.write("signal");
        let mut speech = meet(&mut Host::new(HostKind::Muscle), &mut brain, FIRST);
        for ([frame, place], bytes) in edits {
            let frame = frame.get_mut(&mut speech);
            let place = place.index(frame.len().max(1));
            frame.splice(place..frame.len().min(place + 1), bytes);
        }
        speech.extend(repeated.map(|frame| frame.get(&speech).clone()));

        let mut muscle = Host::new(HostKind::Muscle);
        let own = muscle.head_of(HostKind::Muscle);
        muscle.connect(FIRST, HostKind::Brain);
        for frame in speech {
            muscle.hear(FIRST, &[frame], NOW);
            muscle.speak(FIRST, NOW);
        }
        prop_assert_eq!(muscle.head_of(HostKind::Muscle), own);
        let copied = stream_of(HostKind::Brain).into();
        if muscle.log.streams().unwrap().contains(&copied) {
            let head = muscle.head_of(HostKind::Brain);
            prop_assert_eq!(brain.log.head_at(&copied, head.seq).unwrap(), Some(head));
        }
    }
}
