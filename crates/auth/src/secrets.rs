//! What never leaves this machine: its host key, and the tokens that it presents.

use std::path::{Path, PathBuf};

use rickbrain_config::{ConfigError, read_text};
use rickbrain_events::Strategy;
use rickbrain_journal::SigningKey;
use secrecy::{ExposeSecret, SecretString};

use crate::files::write_private;
use crate::{Grant, Scope, Tokens, random};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credential {
    /// Signs the log's seals, and proves to a peer who is speaking.
    HostKey,
    /// What `status`, `halt` and their like present.
    OperatorToken,
    /// What a brain or a mirror presents when it dials.
    LinkToken,
    /// What the muscle and its Expert Advisor prove to each other.
    TerminalSecret,
}

impl Credential {
    const ALL: [Self; 4] =
        [Self::HostKey, Self::OperatorToken, Self::LinkToken, Self::TerminalSecret];

    /// The environment variable that takes the file's place, and the file.
    fn sources(self) -> (&'static str, &'static str) {
        match self {
            Self::HostKey => ("RICKBRAIN_HOST_KEY", "host.key"),
            Self::OperatorToken => ("RICKBRAIN_TOKEN", "operator.token"),
            Self::LinkToken => ("RICKBRAIN_LINK_TOKEN", "link.token"),
            Self::TerminalSecret => ("RICKBRAIN_TERMINAL_SECRET", "terminal.secret"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Secrets {
    config_directory: PathBuf,
}

impl Secrets {
    pub fn of(config_directory: &Path) -> Self {
        Self { config_directory: config_directory.to_owned() }
    }

    /// Makes those that are missing, and returns their paths.
    pub fn create_missing(&self) -> Result<Vec<PathBuf>, ConfigError> {
        let token = |name, scopes: &[Scope]| {
            let grant =
                Grant { name: Strategy::literal(name), scopes: scopes.iter().copied().collect() };
            Tokens::of(&self.config_directory).create(&grant)
        };
        let missing = Credential::ALL.into_iter().filter(|&one| !self.path(one).exists());
        let create = |credential| {
            let secret = match credential {
                Credential::HostKey | Credential::TerminalSecret => {
                    hex::encode(random::<32>()?).into()
                }
                Credential::OperatorToken => token("operator", &[Scope::Read, Scope::Operate])?,
                Credential::LinkToken => token("own-link", &[Scope::Replicate])?,
            };
            let path = self.path(credential);
            write_private(&path, &format!("{}\n", secret.expose_secret())).map(|()| path)
        };
        missing.map(create).collect()
    }

    pub fn read(&self, credential: Credential) -> Result<SecretString, ConfigError> {
        let (variable, path) = (credential.sources().0, self.path(credential));
        let text = match std::env::var(variable) {
            Ok(text) => text,
            Err(_) if path.exists() => read_text(&path)?,
            Err(_) => {
                let directory = self.config_directory.display();
                let cause = format!(
                    "it is missing; name your folder with --config, run `rickbrain init {directory}`, \
                     or set {variable}"
                );
                return Err(ConfigError::new(path.display(), None, cause));
            }
        };
        Ok(text.trim().into())
    }

    pub fn host_key(&self) -> Result<SigningKey, ConfigError> {
        key_of(self.read(Credential::HostKey)?.expose_secret(), &self.path(Credential::HostKey))
    }

    /// For the certificate of a console that runs by itself, and so needs no host's key. It is made
    /// when it is first wanted.
    pub fn console_key(&self) -> Result<SigningKey, ConfigError> {
        let path = self.path(Credential::HostKey).with_file_name("console.key");
        if !path.exists() {
            write_private(&path, &format!("{}\n", hex::encode(random::<32>()?)))?;
        }
        key_of(read_text(&path)?.trim(), &path)
    }

    /// For a program that cannot read this directory.
    pub fn copy(&self, credential: Credential, to: &Path) -> Result<(), ConfigError> {
        write_private(to, &format!("{}\n", self.read(credential)?.expose_secret()))
    }

    pub fn path(&self, credential: Credential) -> PathBuf {
        self.config_directory.join("secrets").join(credential.sources().1)
    }
}

fn key_of(digits: &str, path: &Path) -> Result<SigningKey, ConfigError> {
    let bytes = hex::FromHex::from_hex(digits);
    (bytes.map(|bytes: [u8; 32]| SigningKey::from_bytes(&bytes)))
        .map_err(|_| ConfigError::new(path.display(), None, "a host key is 64 hex digits"))
}
