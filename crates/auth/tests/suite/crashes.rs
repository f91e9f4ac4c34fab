//! A crash between the claim and its end neither repeats the effect nor loses it.

use rickbrain_auth::approvals::*;
use rickbrain_events::Span;

use crate::support::*;

#[test]
fn a_claim_is_finished_wherever_it_was_cut_off() {
    for files_written in 0..=CHANGES.len() {
        let site = Site::new();
        let armed = site.arm();
        let claim = site.claim(&armed, Some(&sign(&armed)), NOON).unwrap();
        CHANGES[..files_written].iter().for_each(|path| site.write(path, "new"));
        site.write("models/.draft-torn", "ne");
        drop(claim);

        let much_later = NOON + Span::days(3);
        let stage = || Register::read(&site.ledger).unwrap().all()[0].stage(much_later);
        assert_eq!(stage(), Stage::Claimed);
        site.claim(&armed, None, much_later).unwrap().carry_out(promote).unwrap();
        assert!(site.is_promoted());
        assert_eq!(refusal(site.claim(&armed, None, much_later)), Refusal::Consumed);
        assert_eq!((site.types(), stage()), (ONCE.into(), Stage::Consumed));
    }
}

#[test]
fn an_effect_that_fails_for_now_keeps_the_claim() {
    let site = Site::new();
    let armed = site.arm();
    let claim = site.claim(&armed, Some(&sign(&armed)), NOON).unwrap();
    let failed = claim.carry_out(|_| Err(EffectFailure::Passing("the disk is full".to_owned())));
    assert!(matches!(failed, Err(Error::Unfinished(_))));
    site.claim(&armed, None, NOON).unwrap().carry_out(promote).unwrap();
    assert_eq!(site.types(), ONCE);
}

#[test]
fn a_crash_is_no_chance_to_change_the_files() {
    let site = Site::new();
    let armed = site.arm();
    drop(site.claim(&armed, Some(&sign(&armed)), NOON).unwrap());
    site.write("thresholds.json", "other");
    assert!(matches!(refusal(site.claim(&armed, None, NOON)), Refusal::Invalidated(_)));
}
