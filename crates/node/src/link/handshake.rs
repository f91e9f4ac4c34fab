//! Who is at the other end: each side signs both hellos with its host key.

use ed25519_dalek::Signer;
use rickbrain_events::{Role, binary};
use rickbrain_journal::{PublicKey, SigningKey};
use serde::{Deserialize, Serialize};

use crate::link::{Breach, PROTOCOL};

/// With the version after it, this starts the hello of every protocol there will be.
const MAGIC: &[u8] = b"rickbrain-link";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostKind {
    Muscle,
    Brain,
    Mirror,
}

impl HostKind {
    /// The role of the stream that this side writes.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Muscle => Some(Role::Muscle),
            Self::Brain => Some(Role::Brain),
            Self::Mirror => None,
        }
    }

    pub fn name(self) -> &'static str {
        self.role().map_or("mirror", Role::name)
    }
}

#[derive(Clone)]
pub struct Identity {
    pub side: HostKind,
    pub key: SigningKey,
}

/// The keys that may speak, each for one side.
pub type Trust = Vec<(HostKind, PublicKey)>;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub(crate) side: HostKind,
    key: [u8; 32],
    nonce: [u8; 32],
}

impl Hello {
    pub(crate) fn new(identity: &Identity, nonce: [u8; 32]) -> Self {
        Self { side: identity.side, key: *PublicKey::from(&identity.key).as_bytes(), nonce }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut frame = [MAGIC, &PROTOCOL.to_le_bytes()].concat();
        binary::append(self, &mut frame);
        frame
    }

    /// Reads the other end's hello, if it is one that this end would talk to.
    pub(crate) fn admit(&self, frame: &[u8], trust: &Trust) -> Result<Self, Breach> {
        let rest = frame.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let (version, body) = rest.ok_or(Breach::Malformed)?;
        let theirs = u16::from_le_bytes(*version);
        if theirs != PROTOCOL {
            return Err(Breach::Protocol { theirs });
        }
        let other: Self = binary::decode(body).map_err(|_| Breach::Malformed)?;
        let one_muscle = (self.side == HostKind::Muscle) != (other.side == HostKind::Muscle);
        if one_muscle && trust.contains(&(other.side, PublicKey::from_bytes(other.key))) {
            Ok(other)
        } else {
            Err(Breach::NotPaired(other.side))
        }
    }

    pub(crate) fn prove(&self, to: &Self, key: &SigningKey) -> Vec<u8> {
        key.sign(&self.statement(to)).to_vec()
    }

    pub(crate) fn has_proved(&self, to: &Self, signature: &[u8]) -> bool {
        PublicKey::from_bytes(self.key).has_signed(&self.statement(to), signature)
    }

    /// The signer comes first, so that a proof cannot be sent back to its maker.
    fn statement(&self, to: &Self) -> Vec<u8> {
        [self.encode(), to.encode()].concat()
    }
}
