//! Values of any size, in messages that fit a server's default limit of 1 MiB.

use rickbrain_events::{Digest, binary};
use serde::de::DeserializeOwned;

use crate::nats::shelf::Shelf;
use crate::nats::{Error, Result, encode};

const WHOLE: u8 = 1;
const IN_PARTS: u8 = 2;
const PART_BYTES: usize = 512 << 10;
/// Twice the journal's largest commit.
const PARTS_MAX: usize = 64;

impl Shelf {
    /// A message's payload. Bytes too many for one are stored here first, in parts.
    pub(crate) fn wrap(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        if bytes.len() <= PART_BYTES {
            return Ok([&[WHOLE], bytes].concat());
        }
        if bytes.len() > PARTS_MAX * PART_BYTES {
            return Err(Error::Failed(format!("{} bytes are too many to send", bytes.len())));
        }
        let store = |part: &[u8]| {
            let digest = Digest::of(part);
            self.publish_after(&self.part(digest), 0, part.to_vec()).map(|_| digest)
        };
        let digests: Vec<_> = bytes.chunks(PART_BYTES).map(store).collect::<Result<_>>()?;
        Ok([vec![IN_PARTS], encode(&digests)].concat())
    }

    /// None if it is no parcel, or a part is missing or altered.
    pub(crate) fn contents(&self, payload: &[u8]) -> Result<Option<Vec<u8>>> {
        let digests = match payload.split_first() {
            Some((&WHOLE, bytes)) => return Ok(Some(bytes.to_vec())),
            Some((&IN_PARTS, list)) => binary::decode::<Vec<Digest>>(list).ok(),
            _ => None,
        };
        let Some(digests) = digests.filter(|all| all.len() <= PARTS_MAX) else { return Ok(None) };
        let mut bytes = Vec::new();
        for digest in digests {
            match self.last(&self.part(digest))? {
                Some(part) if Digest::of(&part.payload) == digest => bytes.extend(part.payload),
                _ => return Ok(None),
            }
        }
        Ok(Some(bytes))
    }

    pub(crate) fn decode<T: DeserializeOwned>(&self, payload: &[u8]) -> Result<Option<T>> {
        Ok(self.contents(payload)?.and_then(|bytes| binary::decode(&bytes).ok()))
    }

    pub(crate) fn is_part(&self, subject: &str) -> bool {
        subject.starts_with(&self.subject("part."))
    }

    fn part(&self, digest: Digest) -> String {
        self.subject(format_args!("part.{digest}"))
    }
}
