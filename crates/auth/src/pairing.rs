//! Joining hosts by two codes. A code holds a public key and a token's hash, so it is no secret.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use rickbrain_config::ConfigError;
use rickbrain_events::{ParseError, Strategy, binary};
use rickbrain_journal::PublicKey;
use rickbrain_node::link::{HostKind, PairedAs};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::files::{read_toml, write_private};
use crate::{Credential, Grant, Scope, Secrets, TokenId, Tokens};

const FILE: &str = "peers.toml";
const CODE_PREFIX: &str = "rbpair1-";
const CHECK_BYTES: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Code {
    /// From a brain or a mirror, for the muscle.
    Request { side: HostKind, key: [u8; 32], token_id: [u8; 32] },
    /// From the muscle, for the host that asked.
    Reply { key: [u8; 32], address: String },
}

impl Code {
    pub fn request(config_directory: &Path, side: HostKind) -> Result<Self, ConfigError> {
        let secrets = Secrets::of(config_directory);
        let token_id = TokenId::of(secrets.read(Credential::LinkToken)?.expose_secret()).0;
        Ok(Self::Request { side, key: *PublicKey::from(&secrets.host_key()?).as_bytes(), token_id })
    }

    pub fn reply(config_directory: &Path, address: String) -> Result<Self, ConfigError> {
        let key = Secrets::of(config_directory).host_key()?;
        Ok(Self::Reply { key: *PublicKey::from(&key).as_bytes(), address })
    }

    pub fn key(&self) -> PublicKey {
        let (Self::Request { key, .. } | Self::Reply { key, .. }) = self;
        PublicKey::from_bytes(*key)
    }

    /// Trusts the code's sender from now on. A brain or a muscle takes the place of the one before.
    pub fn accept(&self, config_directory: &Path) -> Result<(), ConfigError> {
        let (path, mut peers) = (config_directory.join(FILE), Peers::load(config_directory)?);
        let peer = Peer { key: *self.key().as_bytes(), address: None };
        match self {
            Self::Reply { address, .. } => {
                peers.muscle = Some(Peer { address: Some(address.clone()), ..peer })
            }
            Self::Request { side, token_id, .. } => {
                let tokens = Tokens::of(config_directory);
                let name = if *side == HostKind::Brain {
                    peers.brain = Some(peer);
                    "paired-brain".to_owned()
                } else {
                    peers.mirrors.retain(|known| known.key != peer.key);
                    peers.mirrors.push(peer);
                    format!("mirror-{:.8}", self.key())
                };
                tokens.revoke(&name)?;
                let grant =
                    Grant { name: Strategy::literal(&name), scopes: [Scope::Replicate].into() };
                tokens.admit(TokenId(*token_id), &grant)?;
            }
        }
        let text = toml::to_string(&peers)
            .map_err(|error| ConfigError::new(path.display(), None, error))?;
        write_private(&path, &text)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = Vec::new();
        binary::append(self, &mut bytes);
        let check = blake3::hash(&bytes);
        write!(
            formatter,
            "{CODE_PREFIX}{}{}",
            hex::encode(bytes),
            hex::encode(&check.as_bytes()[..CHECK_BYTES])
        )
    }
}

impl FromStr for Code {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = || {
            // A long line is broken wherever a terminal or a mail program pleases.
            let joined: String = text.split_whitespace().collect();
            let bytes = hex::decode(joined.strip_prefix(CODE_PREFIX)?).ok()?;
            let (body, check) = bytes.split_last_chunk::<CHECK_BYTES>()?;
            binary::decode(body).ok().filter(|_| blake3::hash(body).as_bytes().starts_with(check))
        };
        read().ok_or_else(|| ParseError::new(text, "a whole pairing code; copy it again"))
    }
}

/// `peers.toml`, which `pair` writes.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Peers {
    muscle: Option<Peer>,
    brain: Option<Peer>,
    mirrors: Vec<Peer>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Peer {
    #[serde(with = "hex")]
    key: [u8; 32],
    address: Option<String>,
}

impl Peers {
    pub fn load(config_directory: &Path) -> Result<Self, ConfigError> {
        let path = config_directory.join(FILE);
        if path.exists() { read_toml(&path) } else { Ok(Self::default()) }
    }

    pub fn muscle_address(&self) -> Option<&str> {
        self.muscle.as_ref()?.address.as_deref()
    }

    /// Whether a host of this side has its counterpart on another machine.
    pub fn is_paired(&self, side: HostKind) -> bool {
        if side == HostKind::Muscle { self.brain.is_some() } else { self.muscle.is_some() }
    }

    /// Where nobody is paired, the host's own key serves: one directory can play every part.
    pub fn muscle_key(&self, own: PublicKey) -> PublicKey {
        self.muscle.as_ref().map_or(own, Peer::key)
    }

    /// As what the holder of `key` may dial this muscle.
    pub fn paired_as(&self, key: PublicKey, own: PublicKey) -> PairedAs {
        let is_brain = key == self.brain.as_ref().map_or(own, Peer::key);
        let is_mirror = key == own || self.mirrors.iter().any(|mirror| mirror.key() == key);
        let sides = [(is_brain, HostKind::Brain), (is_mirror, HostKind::Mirror)];
        sides.into_iter().filter_map(|(is, side)| is.then_some(side)).collect()
    }

    /// The muscle's or the brain's. A mirror only reads, so it is shown no token.
    pub fn partner_keys(&self) -> impl Iterator<Item = PublicKey> {
        self.muscle.iter().chain(&self.brain).map(Peer::key)
    }
}

impl Peer {
    fn key(&self) -> PublicKey {
        PublicKey::from_bytes(self.key)
    }
}
