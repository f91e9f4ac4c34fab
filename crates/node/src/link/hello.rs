//! The first frame in each direction, which says who is speaking.

use rickbrain_events::{Role, binary};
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

/// The sides for which the other end's key is paired. The connection has proved that key.
pub type PairedAs = Vec<HostKind>;

pub(crate) fn encode(side: HostKind) -> Vec<u8> {
    let mut frame = [MAGIC, &PROTOCOL.to_le_bytes()].concat();
    binary::append(&side, &mut frame);
    frame
}

/// The other end's side, if it is one that `own` would talk to.
pub(crate) fn admit(own: HostKind, frame: &[u8], paired: &PairedAs) -> Result<HostKind, Breach> {
    let rest = frame.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
    let (version, body) = rest.ok_or(Breach::Malformed)?;
    let theirs = u16::from_le_bytes(*version);
    if theirs != PROTOCOL {
        return Err(Breach::Protocol { theirs });
    }
    let other: HostKind = binary::decode(body).map_err(|_| Breach::Malformed)?;
    let one_muscle = (own == HostKind::Muscle) != (other == HostKind::Muscle);
    if one_muscle && paired.contains(&other) { Ok(other) } else { Err(Breach::NotPaired(other)) }
}
