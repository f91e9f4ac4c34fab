//! Naming a thing by its content.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::binary;
use crate::text::{ParseError, text_when_readable};

/// SHA-256, so that `sha256sum` can check what an operator is asked to sign.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Of the bytes that the log would store.
    pub fn of_value(value: &impl Serialize) -> Self {
        let mut bytes = Vec::new();
        binary::append(value, &mut bytes);
        Self::of(bytes)
    }

    /// Enough to tell it from others in a list.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }

    /// From 0 up to 1, evenly spread over digests.
    pub fn fraction(&self) -> f64 {
        let [first, second, third, fourth, ..] = self.0;
        f64::from(u32::from_le_bytes([first, second, third, fourth])) / (f64::from(u32::MAX) + 1.0)
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        !prefix.is_empty() && self.to_string().starts_with(prefix)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl FromStr for Digest {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| ParseError::new(text, "a SHA-256 digest of 64 hex digits"))?;
        Ok(Self(bytes))
    }
}

text_when_readable!(Digest, [u8; 32], |digest: &Digest| digest.0, Digest);
