//! An approval works once, in time, on its own host, for the files that were read.

use std::fs;
use std::sync::Barrier;

use rickbrain_auth::approvals::*;
use rickbrain_events::{Account, Privilege, Span};

use crate::support::*;

#[test]
fn a_signature_works_once() {
    let site = Site::new();
    let armed = site.arm();
    site.approve(&armed, &sign(&armed)).unwrap();
    assert!(site.is_promoted());
    fs::remove_dir_all(site.path("models")).unwrap();
    site.write("thresholds.json", "old");
    assert_eq!(refusal(site.approve(&armed, &sign(&armed))), Refusal::Consumed);
    assert_eq!(site.types(), ONCE);
    // Everything is as it was, and still the old signature is no good for the same action.
    assert_eq!(refusal(site.approve(&site.arm(), &sign(&armed))), Refusal::OtherText);
}

#[test]
fn an_expired_request_stays_expired_when_the_clock_is_set_back() {
    let site = Site::new();
    let (armed, end) = (site.arm(), NOON + LIFETIME_DEFAULT);
    for now in [end, NOON] {
        assert_eq!(refusal(site.claim(&armed, Some(&sign(&armed)), now)), Refusal::Expired(end));
    }
    let too_long = LIFETIME_MAX.millis() + 1;
    let asked = arm(
        &site.ledger,
        site.root.path(),
        site.draft(Privilege::GoActive),
        Span::from_millis(too_long),
        NOON,
    );
    assert!(matches!(asked, Err(Error::Lifetime)));
}

#[test]
fn a_signature_for_another_action_is_refused() {
    let site = Site::new();
    let other =
        arm(&site.ledger, site.root.path(), site.draft(Privilege::GoActive), LIFETIME_MAX, NOON)
            .unwrap();
    assert_eq!(refusal(site.approve(&site.arm(), &sign(&other))), Refusal::OtherText);
    assert!(!site.is_promoted());
}

#[test]
fn a_log_that_was_moved_cannot_spend_it() {
    let mut site = Site::new();
    let armed = site.arm();
    fs::rename(site.path("log"), site.path("copy")).unwrap();
    site.ledger = Ledger::in_log(&site.path("copy"));
    assert!(matches!(refusal(site.approve(&armed, &sign(&armed))), Refusal::OtherHost { .. }));
}

#[test]
fn any_change_to_the_files_voids_it_before_the_claim_or_after() {
    type Change = fn(&Site, &str);
    let changes: [(&str, Change); 6] = [
        ("staging/thresholds.json", |site, path| site.write(path, "nex")),
        ("thresholds.json", |site, path| site.write(path, "olD")),
        // Even to what the action itself would have written.
        ("thresholds.json", |site, path| site.write(path, "new")),
        ("staging/extra", |site, path| site.write(path, "")),
        ("staging/models/m.json", |site, path| fs::remove_file(site.path(path)).unwrap()),
        ("thresholds.json", |site, path| {
            let mut permissions = fs::metadata(site.path(path)).unwrap().permissions();
            permissions.set_readonly(true);
            fs::set_permissions(site.path(path), permissions).unwrap();
        }),
    ];
    for ((path, change), is_claimed) in
        changes.into_iter().flat_map(|one| [(one, false), (one, true)])
    {
        let site = Site::new();
        let armed = site.arm();
        let claim = || site.claim(&armed, Some(&sign(&armed)), NOON);
        let early = is_claimed.then(claim);
        change(&site, path);
        let outcome = early.unwrap_or_else(claim).and_then(|claim| claim.carry_out(promote));
        let void = Refusal::Invalidated(format!("{path} has changed"));
        assert_eq!(refusal(outcome), void);
        assert_eq!(site.types().contains(&"approval_claimed"), is_claimed);
        assert_eq!(refusal(claim()), void);
        assert!(!site.is_promoted());
    }
}

#[test]
fn of_racing_claims_one_wins() {
    let site = Site::new();
    let (armed, start) = (site.arm(), Barrier::new(8));
    let racer = || {
        let signature = sign(&armed);
        start.wait();
        site.approve(&armed, &signature)
    };
    let outcomes =
        std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(racer)).map(|one| one.join()));
    let lost = outcomes.into_iter().map(Result::unwrap).filter(Result::is_err);
    assert_eq!(lost.map(refusal).collect::<Vec<_>>(), vec![Refusal::Consumed; 7]);
    assert_eq!(site.types(), ONCE);
}

#[test]
fn going_active_holds_for_its_own_account_alone_and_only_once_consumed() {
    let (site, account) = (Site::new(), |login| Account { login, server: "Firm".to_owned() });
    let draft = Draft { account: Some(account(1)), ..site.draft(Privilege::GoActive) };
    let armed = arm(&site.ledger, site.root.path(), draft, LIFETIME_DEFAULT, NOON).unwrap();
    let lets_trade = |login| Register::read(&site.ledger).unwrap().lets_trade(&account(login));
    let claim = site.claim(&armed, Some(&sign(&armed)), NOON).unwrap();
    assert!(!lets_trade(1));
    claim.carry_out(|_| Ok(Vec::new())).unwrap();
    assert_eq!([1, 2].map(lets_trade), [true, false]);
}

#[test]
fn a_remark_cannot_forge_a_line_of_the_text() {
    let site = Site::new();
    let mut draft = site.draft(Privilege::GoActive);
    draft.findings.push("fine\naction    nothing\u{202e}\u{1b}[2K".to_owned());
    let text = arm(&site.ledger, site.root.path(), draft, LIFETIME_DEFAULT, NOON).unwrap().text;
    assert_eq!(text.lines().filter(|line| line.starts_with("action")).count(), 1);
    assert!(!text.contains(['\u{202e}', '\u{1b}']));
}
