//! Who may approve: OpenSSH's `allowed_signers`, and signatures from `ssh-keygen -Y sign`.

use std::path::Path;

use chrono::NaiveDateTime;
use rickbrain_config::read_text;
use rickbrain_events::Timestamp;
use ssh_key::{HashAlg, PublicKey, SshSig};

use crate::approvals::key::{check_usable, has_signed};
use crate::approvals::{Error, Refusal, file_error};

pub const SIGNERS_FILE: &str = "allowed_signers";
/// Keeps a signature made for Git, or for anything else, from counting here.
pub const NAMESPACE: &str = "rickbrain";

pub struct Signers(Vec<Signer>);

struct Signer {
    name: String,
    key: PublicKey,
    valid: [Timestamp; 2],
    may_sign_here: bool,
}

impl Signers {
    pub fn of_config(directory: &Path) -> Result<Self, Error> {
        let path = directory.join(SIGNERS_FILE);
        let example = "add a line such as `me@example.com ssh-ed25519 AAAA...` for each operator";
        if !path.exists() {
            return Err(file_error(path, format!("nobody can approve without it; {example}")));
        }
        let mut signers = Vec::new();
        for (number, line) in (1..).zip(read_text(&path)?.lines().map(str::trim)) {
            if !line.is_empty() && !line.starts_with('#') {
                let refuse = |cause| file_error(&path, format!("line {number}: {cause}"));
                signers.push(Signer::parse(line).map_err(refuse)?);
            }
        }
        if signers.is_empty() {
            return Err(file_error(path, format!("it lists nobody; {example}")));
        }
        Ok(Self(signers))
    }

    /// Says who signed `text`.
    pub fn verify(&self, text: &str, signature: &str, now: Timestamp) -> Result<String, Refusal> {
        let lines: Vec<&str> = signature.trim().lines().map(str::trim).collect();
        let signature = SshSig::from_pem(lines.join("\n")).map_err(|_| Refusal::NotASignature)?;
        if signature.namespace() != NAMESPACE {
            return Err(Refusal::OtherNamespace(signature.namespace().to_owned()));
        }
        let fingerprint = signature.public_key().fingerprint(HashAlg::Sha256);
        let allowed =
            self.0.iter().find(|Signer { key, valid: [from, until], may_sign_here, .. }| {
                *may_sign_here
                    && (from..=until).contains(&&now)
                    && key.key_data() == signature.public_key()
            });
        let signer = allowed.ok_or_else(|| Refusal::UnknownKey(fingerprint.to_string()))?;
        if !has_signed(&signer.key, text, &signature) {
            return Err(Refusal::OtherText);
        }
        Ok(format!("{} ({fingerprint})", signer.name))
    }
}

impl Signer {
    /// `principals [options] keytype key [comment]`
    fn parse(line: &str) -> Result<Self, String> {
        let fields = split_outside_quotes(line, char::is_whitespace);
        let key_at = |at: usize| PublicKey::from_openssh(&fields.get(at..at + 2)?.join(" ")).ok();
        let (options, key) = match (key_at(0), key_at(1), key_at(2)) {
            (Some(_), ..) => return Err("put the operator's name before the key".to_owned()),
            (_, Some(key), _) => ("", key),
            (_, _, Some(key)) => (fields[1], key),
            _ => return Err("expected a name, then a public key as in a .pub file".to_owned()),
        };
        let (name, valid) = (fields[0].to_owned(), [Timestamp::EPOCH, Timestamp::NEVER]);
        let mut signer = Self { name, key, valid, may_sign_here: true };
        for option in split_outside_quotes(options, |character| character == ',') {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = value.trim_matches('"');
            match name.to_ascii_lowercase().as_str() {
                "namespaces" => {
                    let mut names = value.split(',');
                    signer.may_sign_here &=
                        !value.contains('!') && names.any(|name| name == NAMESPACE || name == "*");
                }
                "valid-after" => signer.valid[0] = time(value)?,
                "valid-before" => signer.valid[1] = time(value)?,
                "cert-authority" => signer.may_sign_here = false,
                _ => return Err(format!("unknown option `{name}`")),
            }
        }
        // The file may be shared with Git, whose keys are none of our business.
        if signer.may_sign_here {
            check_usable(&signer.key)?;
        }
        Ok(signer)
    }
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = text.split(move |character| {
        is_quoted ^= character == '"';
        !is_quoted && is_separator(character)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// `YYYYMMDD[HHMM[SS]][Z]`, always in UTC.
fn time(text: &str) -> Result<Timestamp, String> {
    let digits = format!("{:0<14}", text.trim_end_matches(['Z', 'z']));
    let time = NaiveDateTime::parse_from_str(&digits, "%Y%m%d%H%M%S");
    time.map(|time| time.and_utc().into())
        .map_err(|_| format!("`{text}` is not YYYYMMDD[HHMM[SS]]"))
}
