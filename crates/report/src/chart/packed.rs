//! Whole numbers as short text, which `script/data.js` unpacks.
//!
//! The sign goes to the lowest bit. Each character then holds five bits, the lowest first, and a
//! sixth that says whether more follow.

use rickbrain_events::Timestamp;

use super::seconds;

pub(crate) const BASE64: &[u8; 64] =
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(crate) fn numbers(numbers: impl IntoIterator<Item = i64>) -> String {
    let mut text = String::new();
    for number in numbers {
        let mut bits = ((number << 1) ^ (number >> 63)) as u64;
        while bits >= 32 {
            text.push(BASE64[(32 + bits % 32) as usize].into());
            bits /= 32;
        }
        text.push(BASE64[bits as usize].into());
    }
    text
}

/// Each less the one before.
pub(crate) fn changes(values: impl IntoIterator<Item = i64>) -> String {
    let mut last = 0;
    numbers(values.into_iter().map(|value| value.wrapping_sub(std::mem::replace(&mut last, value))))
}

pub(crate) fn times(times: impl IntoIterator<Item = Timestamp>) -> String {
    changes(times.into_iter().map(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_changes_take_one_character() {
        assert_eq!(numbers([0, -1, 1, 15, 16]), "ABCegB");
        assert_eq!(changes([16, 17, 16]), "gBCB");
        assert_eq!(changes([i64::MAX, i64::MIN]).len(), 14);
    }
}
