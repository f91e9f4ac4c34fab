//! A config directory with a staged change, a log, and an operator.

use std::fs;
use std::path::PathBuf;

use rickbrain_auth::approvals::*;
use rickbrain_events::{ApprovalArmed, Digest, Event, Privilege, Promoted, Timestamp};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};
use tempfile::TempDir;

pub(crate) const NOON: Timestamp = Timestamp::from_millis(1_750_000_000_000);
pub(crate) const CHANGES: [&str; 2] = ["models/m.json", "thresholds.json"];

pub(crate) fn key(seed: u8) -> PrivateKey {
    Ed25519Keypair::from_seed(&[seed; 32]).into()
}

pub(crate) fn sign_as(key: &PrivateKey, namespace: &str, text: &str) -> String {
    key.sign(namespace, HashAlg::Sha512, text.as_bytes()).unwrap().to_pem(LineEnding::LF).unwrap()
}

pub(crate) fn sign(armed: &ApprovalArmed) -> String {
    sign_as(&key(1), NAMESPACE, &armed.text)
}

pub(crate) struct Site {
    pub(crate) root: TempDir,
    pub(crate) ledger: Ledger,
}

impl Site {
    pub(crate) fn new() -> Self {
        let root = TempDir::new().unwrap();
        let site = Self { ledger: Ledger::in_log(&root.path().join("log")), root };
        site.write(SIGNERS_FILE, &format!("ann {}\n", key(1).public_key().to_openssh().unwrap()));
        site.write("thresholds.json", "old");
        CHANGES.iter().for_each(|path| site.write(&format!("{STAGING}/{path}"), "new"));
        site
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        write_atomically(&self.path(name), text.as_bytes()).unwrap();
    }

    pub(crate) fn is_promoted(&self) -> bool {
        CHANGES.iter().all(|path| fs::read(self.path(path)).is_ok_and(|bytes| bytes == b"new"))
    }

    pub(crate) fn draft(&self, privilege: Privilege) -> Draft {
        let roots = [SIGNERS_FILE, "thresholds.json", "models", STAGING].map(String::from);
        let mut manifest = manifest(self.root.path(), roots.into()).unwrap();
        manifest.results = CHANGES.map(|path| (path.to_owned(), Some(Digest::of("new")))).into();
        Draft { privilege, account: None, manifest, findings: Vec::new(), failures: Vec::new() }
    }

    pub(crate) fn arm(&self) -> ApprovalArmed {
        arm(
            &self.ledger,
            self.root.path(),
            self.draft(Privilege::Promote(promotion())),
            LIFETIME_DEFAULT,
            NOON,
        )
        .unwrap()
    }

    pub(crate) fn claim(
        &self,
        armed: &ApprovalArmed,
        signature: Option<&str>,
        now: Timestamp,
    ) -> Result<Claim, Error> {
        claim(&self.ledger, &armed.approval.short(), signature, now)
    }

    pub(crate) fn approve(&self, armed: &ApprovalArmed, signature: &str) -> Result<(), Error> {
        self.claim(armed, Some(signature), NOON)?.carry_out(promote)
    }

    pub(crate) fn types(&self) -> Vec<&'static str> {
        let mut types = Vec::new();
        self.ledger.read(|record| types.push(record.type_name())).unwrap();
        types
    }
}

fn promotion() -> Promoted {
    Promoted { run: Some(Digest::of("run")), from: Default::default(), to: Default::default() }
}

pub(crate) fn promote(armed: &ApprovalArmed) -> Result<Vec<Event>, EffectFailure> {
    install_staged(&armed.request.manifest).map(|()| vec![Event::Promoted(promotion())])
}

pub(crate) fn refusal<T>(outcome: Result<T, Error>) -> Refusal {
    match outcome.err() {
        Some(Error::Refused(refusal)) => refusal,
        other => panic!("expected a refusal, not {other:?}"),
    }
}

pub(crate) const ONCE: [&str; 4] =
    ["approval_armed", "approval_claimed", "promoted", "approval_closed"];
