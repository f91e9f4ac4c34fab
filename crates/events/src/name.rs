//! Short names stored inline, so that a tick is `Copy` and costs no allocation.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::ParseError;

/// MT5 allows 31 characters; a zero byte always follows.
const CAPACITY: usize = 32;

#[inline]
fn halves(name: &[u8; CAPACITY]) -> (u128, u128) {
    let (halves, _) = name.as_chunks();
    (u128::from_be_bytes(halves[0]), u128::from_be_bytes(halves[1]))
}

fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
        || (text.trim() == text && !text.chars().any(char::is_control))
}

macro_rules! short_name {
    ($(#[$doc:meta])* $name:ident, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[repr(align(8))]
        pub struct $name(#[cfg_attr(feature = "schema", schemars(with = "String"))] [u8; CAPACITY]);

        impl $name {
            /// For names that the code itself spells. Anything past 31 bytes is cut.
            pub const fn literal(text: &str) -> Self {
                let mut bytes = [0; CAPACITY];
                let mut index = 0;
                while index < text.len() && index < CAPACITY - 1 {
                    bytes[index] = text.as_bytes()[index];
                    index += 1;
                }
                Self(bytes)
            }

            fn as_bytes(&self) -> &[u8] {
                &self.0[..self.0.iter().position(|&byte| byte == 0).unwrap_or(CAPACITY)]
            }

            pub fn as_str(&self) -> &str {
                str::from_utf8(self.as_bytes()).unwrap_or_default()
            }
        }

        /// As the bytes sort, without a call to `memcmp`.
        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                halves(&self.0).cmp(&halves(&other.0))
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl FromStr for $name {
            type Err = ParseError;
            fn from_str(text: &str) -> Result<Self, ParseError> {
                let fits = (1..CAPACITY).contains(&text.len());
                if fits && is_printable(text) {
                    Ok(Self::literal(text))
                } else {
                    Err(ParseError::new(text, $expected))
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, formatter)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                // The log's bytes are the same either way, and most records hold a name.
                match serializer.is_human_readable() || !self.0.is_ascii() {
                    true => serializer.serialize_str(self.as_str()),
                    false => serializer.serialize_bytes(self.as_bytes()),
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Visitor;
                impl de::Visitor<'_> for Visitor {
                    type Value = $name;
                    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                        formatter.write_str($expected)
                    }
                    fn visit_str<E: de::Error>(self, text: &str) -> Result<$name, E> {
                        text.parse().map_err(E::custom)
                    }
                }
                deserializer.deserialize_str(Visitor)
            }
        }
    };
}

short_name!(
    /// An instrument, spelled as the broker spells it.
    Symbol,
    "a symbol of 1 to 31 printable characters"
);
short_name!(
    /// A currency code such as `USD`.
    Currency,
    "a currency code such as USD"
);
short_name!(
    /// An agent, as config names it.
    AgentName,
    "an agent's name of 1 to 31 printable characters"
);
short_name!(
    /// An LLM backend or an agent's endpoint, as `host.toml` names it.
    ServiceName,
    "a name of 1 to 31 printable characters"
);
short_name!(
    /// Who sends signals or instructions: the brain, a program, a file, or the holder of a token.
    Strategy,
    "a name of 1 to 31 printable characters"
);

short_name!(
    /// A strategy's own label for a trade.
    Tag,
    "a tag of 1 to 31 printable characters"
);

impl Symbol {
    #[inline(always)]
    pub(crate) fn hash(&self) -> usize {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let (words, _) = self.0.as_chunks();
        let [a, b, c, d] = std::array::from_fn(|index| u64::from_le_bytes(words[index]));
        let product = u128::from(a ^ c ^ ODD) * u128::from(b ^ d ^ ODD.rotate_left(31));
        ((product as u64 ^ (product >> 64) as u64) >> 33) as usize
    }
}

impl Currency {
    /// To keep state for each currency as it is kept for each symbol.
    #[inline(always)]
    pub fn as_key(self) -> Symbol {
        Symbol(self.0)
    }
}

impl AgentName {
    /// Who asks at level 2. No agent may have this name.
    pub const FUSION: Self = Self::literal("fusion");
}

impl Strategy {
    pub const BRAIN: Self = Self::literal("brain");
    /// Stands for the owner of an adopted position.
    pub const UNKNOWN: Self = Self::literal("unknown");
}
