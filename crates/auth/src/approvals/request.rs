//! Making a request, and the text that is signed.

use std::path::Path;

use rickbrain_events::{
    Account, ApprovalArmed, ApprovalRequest, Digest, Event, Manifest, Privilege, Promoted,
    PrunedStream, Span, Timestamp,
};

use crate::approvals::manifest::whole_path;
use crate::approvals::{Error, Ledger, Signers};

pub const LIFETIME_DEFAULT: Span = Span::minutes(30);
pub const LIFETIME_MAX: Span = Span::hours(2);

/// The parts of an [`ApprovalRequest`] that the asker supplies.
pub struct Draft {
    pub privilege: Privilege,
    pub account: Option<Account>,
    pub manifest: Manifest,
    pub findings: Vec<String>,
    pub failures: Vec<String>,
}

/// `config` is the directory whose signers may approve it.
pub fn arm(
    ledger: &Ledger,
    config: &Path,
    draft: Draft,
    lifetime: Span,
    now: Timestamp,
) -> Result<ApprovalArmed, Error> {
    if !(Span::minutes(1)..=LIFETIME_MAX).contains(&lifetime) {
        return Err(Error::Lifetime);
    }
    Signers::of_config(config)?;
    let signers_in = whole_path(config)?;
    let mut locked = ledger.lock()?;
    let Draft { privilege, account, manifest, findings, failures } = draft;
    let (host, nonce) = (ledger.host()?, ledger.nonce()?);
    let expires = (locked.not_before_latest(now) + lifetime).floor_to(Span::seconds(1));
    let request = ApprovalRequest {
        privilege,
        account,
        host,
        signers_in,
        nonce,
        expires,
        manifest,
        findings,
        failures,
    };
    let text = text(&request);
    let armed = ApprovalArmed { approval: Digest::of(&text), request, text };
    locked.append(now, [Event::ApprovalArmed(Box::new(armed.clone()))])?;
    Ok(armed)
}

/// One fact a line. No name or remark can start a line of its own, or hide another.
fn text(request: &ApprovalRequest) -> String {
    let ApprovalRequest { privilege, account, host, nonce, expires, manifest, .. } = request;
    let mut lines = vec![("request", "rickbrain approval, format 1".to_owned())];
    lines.extend(action(privilege));
    let account = account.as_ref().map(|one| format!("{} at {}", one.login, one.server));
    lines.push(("account", account.unwrap_or_else(|| "none in this log".to_owned())));
    lines.push(("host", host.clone()));
    lines.push(("signers", request.signers_in.clone()));
    lines.push(("expires", expires.to_string()));
    lines.push(("nonce", format!("{nonce:016x}")));
    lines.extend(request.failures.iter().map(|failure| ("FAILED", failure.clone())));
    lines.extend(request.findings.iter().map(|finding| ("finding", finding.clone())));
    lines.push(("directory", manifest.directory.clone()));
    let is_absent = |root: &&String| manifest.files.iter().all(|file| file.path != **root);
    lines.extend(manifest.roots.iter().filter(is_absent).map(|root| ("lacks", root.clone())));
    for file in &manifest.files {
        let digest = file.digest.map_or("-".to_owned(), |digest| digest.to_string());
        lines.push((
            "holds",
            format!("{:<9} {:04o} {digest:<64} {}", file.kind, file.mode, file.path),
        ));
    }
    lines.extend(manifest.results.iter().map(|(path, content)| match content {
        Some(digest) => ("writes", format!("{digest} {path}")),
        None => ("removes", path.clone()),
    }));
    lines.iter().map(|(key, value)| format!("{key:<10}{}\n", visible(value))).collect()
}

pub(crate) fn action(privilege: &Privilege) -> Vec<(&'static str, String)> {
    match privilege {
        Privilege::Promote(Promoted { run: Some(run), from, to }) => vec![
            ("action", format!("promote config {to} to production, in place of {from}")),
            ("run", run.to_string()),
        ],
        Privilege::Promote(Promoted { run: None, from, to }) => {
            vec![("action", format!("go back from config {from} to {to}"))]
        }
        Privilege::LiftHalt { halt, kill_level } => vec![
            ("action", format!("lift the overall halt, with a new kill level of {kill_level:.2}")),
            ("halt", halt.to_string()),
        ],
        Privilege::GoActive => vec![("action", "send real orders to this account".to_owned())],
        Privilege::Prune { streams, backup } => {
            let each = streams.iter().map(|PrunedStream { stream, records, hash, until }| {
                ("stream", format!("{stream} up to {until}, record {records}, head {hash}"))
            });
            let action = ("action", "remove old ticks from the log".to_owned());
            [action, ("backup", backup.clone())].into_iter().chain(each).collect()
        }
    }
}

/// Spells out line breaks, and marks that would reorder or hide what follows.
fn visible(text: &str) -> String {
    let spell = |character: char| match character {
        '\'' | '"' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}
