//! Numbers with a decimal point or a decimal comma, with or without marks between thousands.

use std::borrow::Cow;

use rickbrain_events::Factor;

use crate::files::error::Fault;

/// Spaces of three widths, and the Swiss apostrophe.
const OTHER_GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What the last digit is worth in hundred-millionths, by the number of decimals.
const SCALES: [i64; 9] = [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];

/// One file has one decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// The value in hundred-millionths, which is how every exact type counts.
    #[inline]
    pub(crate) fn read(self, text: &str) -> Result<i64, Fault> {
        self.read_short(text).map_or_else(|| self.read_any(text), Ok)
    }

    #[inline(never)]
    fn read_any(self, text: &str) -> Result<i64, Fault> {
        let exact = || Some(self.plain(text)?.parse::<Factor>().ok()?.raw());
        exact().ok_or_else(|| self.not_a_number(text))
    }

    pub(crate) fn read_f64(self, text: &str) -> Result<f64, Fault> {
        let number = self.plain(text).and_then(|plain| plain.parse().ok());
        number.ok_or_else(|| self.not_a_number(text))
    }

    fn not_a_number(self, text: &str) -> Fault {
        let example = if self == Self::Point { "1234.5" } else { "1234,5" };
        Fault::of(text, format_args!("is not a number such as {example}, below 92 billion"))
    }

    /// A few digits that need no rounding.
    #[inline]
    fn read_short(self, text: &str) -> Option<i64> {
        if text.len() > 18 || !text.as_bytes().first()?.is_ascii_digit() {
            return None;
        }
        let (mut digits, mut rest) = (0_i64, text.as_bytes());
        let mut take_digits = |rest: &mut &[u8]| {
            while let [digit @ b'0'..=b'9', after @ ..] = rest {
                (digits, *rest) = (digits * 10 + i64::from(digit - b'0'), after);
            }
        };
        take_digits(&mut rest);
        rest = rest.strip_prefix(&[self.byte()]).unwrap_or(rest);
        let scale = *SCALES.get(rest.len())?;
        take_digits(&mut rest);
        digits.checked_mul(scale).filter(|_| rest.is_empty())
    }

    /// The first `length` bytes, if they are up to eight digits on each side of the mark. Nearly
    /// every cell is, and reading them is most of the work, so each side is taken in one step.
    #[inline(always)]
    pub(crate) fn read_usual(self, bytes: &[u8], length: usize) -> Option<i64> {
        let whole = Digits::at(bytes)?;
        let count = whole.count().min(length);
        let units = Digits(whole.0.checked_shl(8 * (8 - count as u32))?).value() * SCALES[0];
        let Some(decimals) = length.checked_sub(count + 1) else { return Some(units) };
        let (&mark, rest) = bytes.get(count..)?.split_first()?;
        let fraction = Digits::at(rest)?;
        if mark != self.byte() || !(1..=fraction.count()).contains(&decimals) {
            return None;
        }
        Some(units + Digits(fraction.0 & (u64::MAX >> (8 * (8 - decimals)))).value())
    }

    fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    /// The number as Rust spells it, if its marks are where they belong.
    fn plain(self, text: &str) -> Option<Cow<'_, str>> {
        let (decimal, group) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let is_plain = |byte: u8| byte.is_ascii_digit() || b".+-eE".contains(&byte);
        if self == Self::Point && text.bytes().all(is_plain) {
            return Some(text.into());
        }
        let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let is_group_mark = |mark| mark == group || OTHER_GROUP_MARKS.contains(&mark);
        let mut groups = whole.split(is_group_mark);
        let mut plain = groups.next()?.to_owned();
        let first = plain.trim_start_matches('-');
        let may_be_grouped = (1..=3).contains(&first.len()) && !first.starts_with('0');
        for digits in groups {
            (may_be_grouped && digits.len() == 3).then(|| plain.push_str(digits))?;
        }
        if !fraction.is_empty() {
            plain.extend([".", fraction]);
        }
        plain.bytes().all(is_plain).then_some(plain.into())
    }
}

/// Eight bytes of text, the first in the lowest place, with each digit as its value.
#[derive(Clone, Copy)]
struct Digits(u64);

impl Digits {
    #[inline(always)]
    fn at(bytes: &[u8]) -> Option<Self> {
        Some(Self(u64::from_le_bytes(*bytes.first_chunk()?) ^ u64::from_le_bytes([b'0'; 8])))
    }

    /// Up to the first byte that is no digit.
    #[inline(always)]
    fn count(self) -> usize {
        // Ten and more reach the high bit. A carry spoils only the bytes after such a one.
        let raised = self.0.wrapping_add(u64::from_le_bytes([0x80 - 10; 8]));
        ((raised | self.0) & u64::from_le_bytes([0x80; 8])).trailing_zeros() as usize / 8
    }

    /// Of eight digits: neighbours are joined into twos, then fours, then one number.
    #[inline(always)]
    fn value(self) -> i64 {
        let twos = (self.0.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32).cast_signed()
    }
}

/// What a file's numbers say about its decimal mark.
#[derive(Default)]
pub(crate) struct MarkVotes {
    point: u32,
    comma: u32,
    /// The first value like `1,234`, with its row and column.
    doubtful: Option<(u32, Fault)>,
}

impl MarkVotes {
    pub(crate) fn add(&mut self, text: &str, row_number: u32, field: &str) {
        match (DecimalMark::Point.read(text).is_ok(), DecimalMark::Comma.read(text).is_ok()) {
            (true, false) => self.point += 1,
            (false, true) => self.comma += 1,
            (true, true) if text.contains(',') && self.doubtful.is_none() => {
                let complaint = "may have a decimal comma or a thousands comma, and no other \
                                 number tells which; save the file with decimal points";
                self.doubtful = Some((row_number, Fault::of(text, complaint).in_field(field)));
            }
            _ => {}
        }
    }

    /// Whether no number has shown that a point is a decimal point.
    pub(crate) fn point_is_unproven(&self) -> bool {
        self.point == 0 && self.comma == 0
    }

    /// `150.123` alone is a yen price, as every trading program writes it.
    pub(crate) fn decide(self) -> Result<DecimalMark, (u32, Fault)> {
        match self.doubtful {
            _ if self.comma > self.point => Ok(DecimalMark::Comma),
            Some(doubtful) if self.point == 0 => Err(doubtful),
            _ => Ok(DecimalMark::Point),
        }
    }
}
