//! A row as its differences from the row before: half a byte for the length of each, then those.

use rickbrain_events::{Bar, Price, Tick, Timestamp, Volume};

const FIELDS_MAX: usize = 9;
/// Numbers are moved eight bytes at a time whatever their length, which needs no branch.
pub(super) const ROW_BYTES_MAX: usize = 8 + 8 * FIELDS_MAX;

pub(crate) type Fields = [i64; FIELDS_MAX];
pub(super) type Room = [u8; ROW_BYTES_MAX];

pub(crate) trait Packed: Copy {
    /// How many of the fields are used.
    const FIELDS: usize;
    /// What differs between the rows of one series, as the digest orders it: the time first.
    fn fields(&self) -> Fields;
    /// Another row of the same series.
    fn with(&self, fields: &Fields) -> Self;

    #[inline]
    fn time(&self) -> Timestamp {
        Timestamp::from_millis(self.fields()[0])
    }

    #[inline]
    fn at(&self, time: Timestamp) -> Self {
        let mut fields = self.fields();
        fields[0] = time.millis();
        self.with(&fields)
    }
}

impl Packed for Tick {
    const FIELDS: usize = 3;

    #[inline]
    fn fields(&self) -> Fields {
        [self.time.millis(), self.bid.raw(), self.ask.raw(), 0, 0, 0, 0, 0, 0]
    }

    #[inline]
    fn with(&self, &[time, bid, ask, ..]: &Fields) -> Self {
        let (bid, ask) = (Price::from_raw(bid), Price::from_raw(ask));
        Self { time: Timestamp::from_millis(time), bid, ask, ..*self }
    }
}

impl Packed for Bar {
    const FIELDS: usize = 7;

    #[inline]
    fn fields(&self) -> Fields {
        let Self { time, open, high, low, close, volume, spread, symbol: _, timeframe: _ } = *self;
        let [open, high, low, close, spread] = [open, high, low, close, spread].map(Price::raw);
        [time.millis(), open, high, low, close, volume.raw(), spread, 0, 0]
    }

    #[inline]
    fn with(&self, &[time, open, high, low, close, volume, spread, ..]: &Fields) -> Self {
        let [open, high, low, close, spread] =
            [open, high, low, close, spread].map(Price::from_raw);
        let (time, volume) = (Timestamp::from_millis(time), Volume::from_raw(volume));
        Self { time, open, high, low, close, volume, spread, ..*self }
    }
}

/// Returns how many bytes count.
#[inline]
pub(super) fn pack<T: Packed>(row: &T, before: &T, room: &mut Room) -> usize {
    let (fields, before, start) = (row.fields(), before.fields(), T::FIELDS.div_ceil(2));
    let (mut lengths, mut end) = (0_u64, start);
    for index in 0..T::FIELDS {
        let step = fields[index].wrapping_sub(before[index]);
        let zigzag = ((step << 1) ^ (step >> 63)).cast_unsigned();
        let length = 8 - zigzag.leading_zeros() / 8;
        room[end..end + 8].copy_from_slice(&zigzag.to_le_bytes());
        lengths |= u64::from(length) << (4 * index);
        end += length as usize;
    }
    room[..start].copy_from_slice(&lengths.to_le_bytes()[..start]);
    end
}

/// The row, and how many bytes it took.
#[inline(always)]
pub(super) fn unpack<T: Packed>(room: &Room, before: &T) -> (T, usize) {
    const MASKS: [u64; 9] = {
        let all = u64::MAX;
        [0, all >> 56, all >> 48, all >> 40, all >> 32, all >> 24, all >> 16, all >> 8, all]
    };
    let word = |at: usize| room[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
    let (mut fields, lengths, mut end) = (before.fields(), word(0), T::FIELDS.div_ceil(2));
    for (index, field) in fields[..T::FIELDS].iter_mut().enumerate() {
        let length = ((lengths >> (4 * index)) & 15).min(8) as usize;
        let zigzag = word(end) & MASKS[length];
        *field = field.wrapping_add((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed());
        end += length;
    }
    (before.with(&fields), end)
}
