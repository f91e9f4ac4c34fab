//! What identifies a stream, a record, a trace and an order.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::text::{ParseError, text_when_readable};

const LOW_60_BITS: u64 = (1 << 60) - 1;

/// Who writes a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Muscle,
    Brain,
    Import,
    Lab,
}

impl Role {
    const ALL: [Self; 4] = [Self::Muscle, Self::Brain, Self::Import, Self::Lab];

    pub fn name(self) -> &'static str {
        match self {
            Self::Muscle => "muscle",
            Self::Brain => "brain",
            Self::Import => "import",
            Self::Lab => "lab",
        }
    }
}

/// A role and 60 bits of a digest or of chance, written `muscle-0123456789abcde`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamId(u64);

impl StreamId {
    pub const fn new(role: Role, unique: u64) -> Self {
        Self((role as u64) << 60 | unique & LOW_60_BITS)
    }

    pub const fn from_bits(bits: u64) -> Self {
        Self(bits & (u64::MAX >> 2))
    }

    pub const fn bits(self) -> u64 {
        self.0
    }

    pub const fn role(self) -> Role {
        Role::ALL[(self.0 >> 60) as usize & 3]
    }
}

impl fmt::Display for StreamId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{:015x}", self.role().name(), self.0 & LOW_60_BITS)
    }
}

impl FromStr for StreamId {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = || {
            let (role, digits) = text.split_once('-')?;
            let role = Role::ALL.into_iter().find(|known| known.name() == role)?;
            let id = Self::new(role, u64::from_str_radix(digits, 16).ok()?);
            (id.to_string() == text).then_some(id)
        };
        read().ok_or_else(|| ParseError::new(text, "a stream's name"))
    }
}

text_when_readable!(StreamId, u64, |id: &StreamId| id.0, StreamId::from_bits);

/// Where a record stands. Sequence numbers start at 1 and have no gaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecordId {
    pub stream: StreamId,
    pub seq: u64,
}

impl fmt::Display for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.stream, self.seq)
    }
}

/// Names everything that one input caused, on both hosts.
///
/// It is the root input's place, shown as a version 8 UUID. The sequence number is scrambled
/// reversibly, so a short prefix tells traces apart and the whole id leads straight to its root.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TraceId(RecordId);

const SCRAMBLE: u64 = 0x9e37_79b9_7f4a_7c15;
/// The inverse of `SCRAMBLE` modulo 2⁶⁴, and so modulo 2⁶⁰.
const UNSCRAMBLE: u64 = 0xf1de_83e1_9937_733d;

impl TraceId {
    pub const fn rooted_at(root: RecordId) -> Self {
        Self(root)
    }

    pub const fn root(self) -> RecordId {
        self.0
    }
}

impl fmt::Display for TraceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RecordId { stream, seq } = self.0;
        let scrambled = (seq.wrapping_mul(SCRAMBLE) ^ stream.0) & LOW_60_BITS;
        let high = (scrambled >> 12) << 16 | 8 << 12 | scrambled & 0xfff;
        Uuid::from_u64_pair(high, 1 << 63 | stream.0).fmt(formatter)
    }
}

impl FromStr for TraceId {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let uuid = Uuid::parse_str(text).ok().filter(|uuid| uuid.get_version_num() == 8);
        let (high, low) = uuid.ok_or_else(|| ParseError::new(text, "a trace id"))?.as_u64_pair();
        let stream = StreamId::from_bits(low);
        let scrambled = (high >> 16) << 12 | high & 0xfff;
        let seq = (scrambled ^ stream.0).wrapping_mul(UNSCRAMBLE) & LOW_60_BITS;
        Ok(Self(RecordId { stream, seq }))
    }
}

text_when_readable!(TraceId, RecordId, |id: &TraceId| id.0, TraceId);

/// One attempt at one order. It travels as the order's magic number, so it keeps to 63 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IntentId(u64);

impl IntentId {
    /// The `count`th intent since the start that drew `nonce`. A host restored from an old copy
    /// counts the same numbers again, but under a new nonce.
    pub const fn new(nonce: u64, count: u64) -> Self {
        Self(1 << 62 | (nonce << 24).wrapping_add(count) & (u64::MAX >> 2))
    }

    pub const fn from_magic(magic: u64) -> Self {
        Self(magic)
    }

    /// Whether [`IntentId::new`] could have made this magic number. People choose small ones.
    pub const fn looks_ours(self) -> bool {
        self.0 >> 62 == 1
    }

    pub const fn magic(self) -> u64 {
        self.0
    }
}

impl fmt::Display for IntentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for IntentId {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse().map(Self).map_err(|_| ParseError::new(text, "a magic number"))
    }
}

// Text in JSON, whose readers would round 63 bits through a double.
text_when_readable!(IntentId, u64, |id: &IntentId| id.0, IntentId);

/// The broker's number for an order, a deal or a position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Ticket(pub u64);

impl fmt::Display for Ticket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The first 12 hex digits of the SHA-256 of both hashed config files.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ConfigHash(pub [u8; 6]);

impl fmt::Display for ConfigHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl FromStr for ConfigHash {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut bytes = [0; 6];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| ParseError::new(text, "a config hash of 12 hex digits"))?;
        Ok(Self(bytes))
    }
}

text_when_readable!(ConfigHash, [u8; 6], |hash: &ConfigHash| hash.0, ConfigHash);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_id_is_a_uuid_that_leads_back_to_its_root() {
        let stream = StreamId::new(Role::Brain, 0xdead_beef_1234_5678);
        let mut prefixes = std::collections::BTreeSet::new();
        for seq in (1..1_000).chain([LOW_60_BITS]) {
            let trace = TraceId::rooted_at(RecordId { stream, seq });
            let text = trace.to_string();
            assert_eq!(Uuid::parse_str(&text).unwrap().get_variant(), uuid::Variant::RFC4122);
            assert_eq!(text.parse(), Ok(trace));
            assert!(prefixes.insert(text[..6].to_owned()));
        }
        assert_eq!(stream.to_string().parse(), Ok(stream));
    }

    #[test]
    fn intents_are_positive_63_bit_numbers_that_differ_by_start() {
        assert!(i64::try_from(IntentId::new(u64::MAX, u64::MAX).magic()).is_ok());
        assert_ne!(IntentId::new(0, 0).magic(), 0);
        assert_ne!(IntentId::new(1, 7), IntentId::new(2, 7));
    }
}
