//! Bearer tokens. Each is a file named by the token's hash, so deleting the file revokes it at once.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use rickbrain_config::ConfigError;
use rickbrain_events::Strategy;
use rickbrain_journal::storage::patient;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::files::{read_toml, write_private};
use crate::random;

const PREFIX: &str = "rb_";
/// The host's own records go by these names.
const RESERVED: [&str; 4] = ["brain", "muscle", "signals-file", "unknown"];
/// Fewer digits of an id than this are more likely a slip.
const ID_DIGITS: usize = 8;

/// No scope implies another.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Read,
    Signal,
    Operate,
    Replicate,
}

/// A token's hash. Tokens are 256 random bits, so a fast hash is enough and this is no secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TokenId(pub(crate) [u8; 32]);

impl TokenId {
    pub fn of(token: &str) -> Self {
        Self(blake3::hash(token.as_bytes()).into())
    }
}

impl fmt::Display for TokenId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0)[..ID_DIGITS])
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// Who the holder is in the log. Tokens of one name are one strategy, which allows rotation.
    pub name: Strategy,
    pub scopes: BTreeSet<Scope>,
}

#[derive(Debug, Clone)]
pub struct Tokens {
    directory: PathBuf,
}

impl Tokens {
    pub fn of(config_directory: &Path) -> Self {
        Self { directory: config_directory.join("tokens") }
    }

    /// This is the only time that the token itself is seen.
    pub fn create(&self, grant: &Grant) -> Result<SecretString, ConfigError> {
        let token = format!("{PREFIX}{}", hex::encode(random::<32>()?));
        self.admit(TokenId::of(&token), grant)?;
        Ok(token.into())
    }

    pub(crate) fn admit(&self, id: TokenId, grant: &Grant) -> Result<(), ConfigError> {
        if RESERVED.contains(&grant.name.as_str()) {
            return Err(self
                .error(format_args!("the name {} is the host's own; choose another", grant.name)));
        }
        write_private(&self.path(id), &toml::to_string(grant).map_err(|error| self.error(error))?)
    }

    /// A file that cannot be read grants nothing.
    pub fn grant(&self, id: TokenId) -> Option<Grant> {
        read_toml(&self.path(id)).ok()
    }

    pub fn list(&self) -> Result<Vec<(TokenId, Grant)>, ConfigError> {
        let entries = std::fs::read_dir(&self.directory)
            .map_err(|error| self.error(format_args!("{error}; `rickbrain init` writes it")))?;
        let ids = entries.flatten().filter_map(|entry| {
            hex::FromHex::from_hex(entry.file_name().to_str()?.strip_suffix(".toml")?)
                .ok()
                .map(TokenId)
        });
        let mut all = ids
            .map(|id| Ok((id, read_toml(&self.path(id))?)))
            .collect::<Result<Vec<(_, Grant)>, _>>()?;
        all.sort_by_key(|(id, grant)| (grant.name, *id));
        Ok(all)
    }

    /// Revokes the token of this id, or every token of this name, and returns them.
    pub fn revoke(&self, id_or_name: &str) -> Result<Vec<(TokenId, Grant)>, ConfigError> {
        let mut chosen = self.list()?;
        chosen.retain(|(id, grant)| {
            id.to_string() == id_or_name || grant.name.as_str() == id_or_name
        });
        let mut paths = chosen.iter().map(|&(id, _)| self.path(id));
        paths
            .try_for_each(|path| patient::remove_file(&path))
            .map_err(|error| self.error(error))?;
        Ok(chosen)
    }

    fn path(&self, id: TokenId) -> PathBuf {
        self.directory.join(format!("{}.toml", hex::encode(id.0)))
    }

    fn error(&self, cause: impl fmt::Display) -> ConfigError {
        ConfigError::new(self.directory.display(), None, cause)
    }
}
