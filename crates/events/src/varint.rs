//! Small numbers in few bytes.

use crate::DecodeError;
use crate::units::POWERS;

#[inline(always)]
pub(crate) fn put(into: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        into.push(value as u8 | 0x80);
        value >>= 7;
    }
    into.push(value as u8);
}

#[inline]
pub(crate) fn put_signed(into: &mut Vec<u8>, value: i64) {
    put(into, zigzag(value));
}

/// Moves up to seven trailing zeros into the low three bits: prices move in round steps.
/// `value` must fit in 60 bits.
#[inline]
pub(crate) fn put_round(into: &mut Vec<u8>, mut value: i64) {
    let mut zeros = 0;
    for (power, count) in [(10_000, 4), (100, 2), (10, 1)] {
        if value % power == 0 {
            value /= power;
            zeros += count;
        }
    }
    put(into, zigzag(value) << 3 | zeros);
}

fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8, DecodeError> {
        self.0.split_off_first().copied().ok_or(DecodeError::Malformed)
    }

    #[inline(always)]
    pub(crate) fn unsigned(&mut self) -> Result<u64, DecodeError> {
        let mut byte = self.byte()?;
        let (mut value, mut shift) = (u64::from(byte & 0x7f), 7);
        while byte >= 0x80 {
            if shift >= u64::BITS {
                return Err(DecodeError::Malformed);
            }
            byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            shift += 7;
        }
        Ok(value)
    }

    #[inline(always)]
    pub(crate) fn signed(&mut self) -> Result<i64, DecodeError> {
        self.unsigned().map(unzigzag)
    }

    #[inline(always)]
    pub(crate) fn round(&mut self) -> Result<i64, DecodeError> {
        let packed = self.unsigned()?;
        Ok(unzigzag(packed >> 3).wrapping_mul(POWERS[packed as usize & 7]))
    }

    /// A length, then that many bytes.
    #[inline(always)]
    pub(crate) fn counted(&mut self) -> Result<&'a [u8], DecodeError> {
        let length = usize::try_from(self.unsigned()?).map_err(|_| DecodeError::Malformed)?;
        self.0.split_off(..length).ok_or(DecodeError::Malformed)
    }
}
