//! Short names, inline or in the register, so that a tick is `Copy` and costs no allocation.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::register::Entry;
use crate::text::ParseError;

/// MT5 allows 31 characters; a zero byte always follows.
const CAPACITY: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(align(8))]
pub(crate) struct Spelling([u8; CAPACITY]);

impl Spelling {
    /// Anything past 31 bytes is cut.
    pub(crate) const fn new(text: &str) -> Self {
        let mut bytes = [0; CAPACITY];
        let mut index = 0;
        while index < text.len() && index < CAPACITY - 1 {
            bytes[index] = text.as_bytes()[index];
            index += 1;
        }
        Self(bytes)
    }

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        &self.0[..self.0.iter().position(|&byte| byte == 0).unwrap_or(CAPACITY)]
    }

    #[inline]
    fn halves(&self) -> (u128, u128) {
        let (halves, _) = self.0.as_chunks();
        (u128::from_be_bytes(halves[0]), u128::from_be_bytes(halves[1]))
    }

    pub(crate) fn hash(&self) -> u64 {
        const ODD: u128 = 0x9e37_79b9_7f4a_7c15;
        self.0.as_chunks().0.iter().fold(0, |hash, &word| {
            let product = u128::from(hash ^ u64::from_le_bytes(word)) * ODD;
            product as u64 ^ (product >> 64) as u64
        })
    }
}

/// As the bytes sort, without a call to `memcmp`.
impl Ord for Spelling {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.halves().cmp(&other.halves())
    }
}

impl PartialOrd for Spelling {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
        || (text.trim() == text && !text.chars().any(char::is_control))
}

macro_rules! short_name {
    ($(#[$doc:meta])* $name:ident, $expected:literal) => {
        name!($(#[$doc])* $name(Spelling), $expected);

        impl $name {
            /// For names that the code itself spells.
            pub const fn literal(text: &str) -> Self {
                Self(Spelling::new(text))
            }

            #[inline]
            fn spelling(&self) -> &Spelling {
                &self.0
            }
        }
    };
}

macro_rules! registered_name {
    ($(#[$doc:meta])* $name:ident, $expected:literal) => {
        name!($(#[$doc])* $name(&'static Entry), $expected);

        impl $name {
            /// For names that the code itself spells. In a constant, use [`constant!`](crate::constant).
            pub fn literal(text: &str) -> Self {
                Self(Entry::of(Spelling::new(text)))
            }

            #[doc(hidden)]
            pub const fn of_constant(entry: &'static Entry) -> Self {
                Self(entry)
            }

            #[inline]
            fn spelling(&self) -> &Spelling {
                &self.0.spelling
            }
        }
    };
}

/// A symbol or a currency for a `const`, as in `constant!(Currency, "USD")`. It is slower to look up.
#[macro_export]
macro_rules! constant {
    ($kind:ty, $text:literal) => {
        <$kind>::of_constant(&const { $crate::Entry::constant($text) })
    };
}

macro_rules! name {
    ($(#[$doc:meta])* $name:ident($inner:ty), $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub struct $name(#[cfg_attr(feature = "schema", schemars(with = "String"))] $inner);

        impl $name {
            pub fn as_str(&self) -> &str {
                str::from_utf8(self.spelling().as_bytes()).unwrap_or_default()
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
                match serializer.is_human_readable() || !self.spelling().0.is_ascii() {
                    true => serializer.serialize_str(self.as_str()),
                    false => serializer.serialize_bytes(self.spelling().as_bytes()),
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

registered_name!(
    /// An instrument, spelled as the broker spells it.
    Symbol,
    "a symbol of 1 to 31 printable characters"
);
registered_name!(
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
    pub(crate) fn number(self) -> u32 {
        self.0.number()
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
