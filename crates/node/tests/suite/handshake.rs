//! Who is let in, and for how long.

use rickbrain_events::Span;
use rickbrain_node::link::{Breach, HostKind, PROTOCOL, SILENCE_MAX};

use crate::support::*;

#[track_caller]
fn assert_turned_away(muscle: &Host, breach: Breach) {
    assert_eq!(muscle.breach, Some(breach));
    assert_eq!(muscle.link.connected().count(), 0);
    assert_eq!(muscle.log.streams().unwrap(), [stream_of(HostKind::Muscle).into()]);
}

#[test]
fn a_key_that_is_not_paired_for_its_side_is_sent_nothing_but_the_hello() {
    let (mut impostor, mut muscle) = (Host::new(HostKind::Brain), Host::new(HostKind::Muscle));
    impostor.connect(FIRST, HostKind::Muscle);
    muscle.connect(FIRST, HostKind::Mirror);
    assert_eq!(talk(&mut impostor, &mut muscle, FIRST, NOW).len(), 1);
    assert_turned_away(&muscle, Breach::NotPaired(HostKind::Brain));
}

#[test]
fn a_muscle_does_not_talk_to_a_muscle() {
    let mut muscle = Host::new(HostKind::Muscle);
    meet(&mut muscle, &mut Host::new(HostKind::Muscle), FIRST);
    assert_turned_away(&muscle, Breach::NotPaired(HostKind::Muscle));
}

#[test]
fn nothing_is_heard_in_place_of_the_hello() {
    let mut speech = meet(&mut Host::new(HostKind::Muscle), &mut Host::new(HostKind::Brain), FIRST);
    speech.remove(0);
    let mut muscle = Host::new(HostKind::Muscle);
    muscle.connect(FIRST, HostKind::Brain);
    muscle.hear(FIRST, &speech, NOW);
    muscle.speak(FIRST, NOW);
    assert_turned_away(&muscle, Breach::Malformed);
}

#[test]
fn another_protocol_is_named_and_told_ours() {
    let hello = |version: u16| [b"rickbrain-link", &version.to_le_bytes()[..]].concat();
    let mut muscle = Host::new(HostKind::Muscle);
    muscle.connect(FIRST, HostKind::Brain);
    muscle.hear(FIRST, &[hello(PROTOCOL + 1)], NOW);
    assert!(muscle.speak(FIRST, NOW)[0].starts_with(&hello(PROTOCOL)));
    assert_turned_away(&muscle, Breach::Protocol { theirs: PROTOCOL + 1 });
}

#[test]
fn a_second_brain_is_refused_and_the_first_goes_on() {
    let (mut muscle, mut brain) = joined();
    meet(&mut muscle, &mut Host::new(HostKind::Brain), SECOND);
    assert_eq!(muscle.breach, Some(Breach::SecondBrain));
    brain.write("signal");
    talk(&mut muscle, &mut brain, FIRST, NOW);
    assert_eq!(muscle.link.joined().unwrap().head, brain.head_of(HostKind::Brain));
}

#[test]
fn pulses_keep_an_idle_link_open_and_silence_closes_it() {
    let (mut muscle, mut brain) = joined();
    let last_heard = NOW + Span::seconds(30);
    for second in 1..=30 {
        talk(&mut muscle, &mut brain, FIRST, NOW + Span::seconds(second));
    }
    muscle.speak(FIRST, last_heard + SILENCE_MAX - Span::from_millis(1));
    assert!(muscle.breach.is_none() && muscle.link.joined().is_some());
    muscle.speak(FIRST, last_heard + SILENCE_MAX);
    assert_eq!(muscle.breach, Some(Breach::Silent));
    assert!(muscle.link.partner().is_none());
}
