//! What a series is, and the digest of its rows.
//!
//! The digest names an import's stream, so its bytes must never change. They are the rows' binary
//! form, in lists of 4,096. It is written out here, which is also several times as fast.

use rickbrain_events::{Bar, Imported, Symbol, binary};

use crate::Row;
use crate::spill::Packed;

const LIST_ROWS: u64 = 4_096;
/// A mark and eight bytes. Each number is written in full, and the next overwrites what is spare.
const NUMBER_BYTES_MAX: usize = 9;
const NUMBERS_BYTES_MAX: usize = NUMBER_BYTES_MAX * (1 + Bar::FIELDS);

/// Takes rows in order of time.
#[derive(Default)]
pub(crate) struct Description {
    about: Option<Imported>,
    hasher: blake3::Hasher,
    /// Its first `list_bytes` count.
    list: Vec<u8>,
    list_bytes: usize,
    list_rows: u64,
    /// The last row's, and its bytes.
    symbol: Option<Symbol>,
    symbol_bytes: Vec<u8>,
}

impl Description {
    #[inline(always)]
    pub(crate) fn add(&mut self, row: Row) {
        match &mut self.about {
            Some(about) => (about.rows, about.last) = (about.rows + 1, row.time()),
            None => self.about = Some(row.describe()),
        }
        if self.list_rows == LIST_ROWS {
            self.hash_list();
        }
        if self.symbol != Some(row.symbol()) {
            self.symbol = Some(row.symbol());
            self.symbol_bytes.clear();
            binary::append(&row.symbol(), &mut self.symbol_bytes);
        }
        let (start, numbers_start) = (self.list_bytes, self.list_bytes + self.symbol_bytes.len());
        if self.list.len() < numbers_start + NUMBERS_BYTES_MAX {
            self.list.resize(numbers_start + NUMBERS_BYTES_MAX, 0);
        }
        self.list[start..numbers_start].copy_from_slice(&self.symbol_bytes);
        let room = &mut self.list[numbers_start..][..NUMBERS_BYTES_MAX];
        let numbers_bytes = match row {
            Row::Tick(tick) => put_fields(&tick, room, 0),
            Row::Bar(bar) => {
                let end = put(bar.timeframe.0.into(), room, 0);
                put_fields(&bar, room, end)
            }
        };
        (self.list_bytes, self.list_rows) = (numbers_start + numbers_bytes, self.list_rows + 1);
    }

    fn hash_list(&mut self) {
        let mut length = [0; NUMBER_BYTES_MAX];
        let end = put(std::mem::take(&mut self.list_rows), &mut length, 0);
        let rows = &self.list[..std::mem::take(&mut self.list_bytes)];
        self.hasher.update(&length[..end]).update(rows);
    }

    /// None if there were no rows.
    pub(crate) fn finish(mut self) -> Option<(Imported, u64)> {
        self.hash_list();
        let mut digest = [0; 8];
        self.hasher.finalize_xof().fill(&mut digest);
        Some((self.about?, u64::from_be_bytes(digest) >> 4))
    }
}

#[inline(always)]
fn put_fields<T: Packed>(row: &T, room: &mut [u8], mut at: usize) -> usize {
    for &field in &row.fields()[..T::FIELDS] {
        at = put(((field << 1) ^ (field >> 63)).cast_unsigned(), room, at);
    }
    at
}

/// Returns where the next number goes.
#[inline(always)]
fn put(number: u64, room: &mut [u8], at: usize) -> usize {
    let (mark, bytes) = match number {
        0x1_0000_0000.. => (253, 8),
        0x1_0000.. => (252, 4),
        251.. => (251, 2),
        small => (small as u8, 0),
    };
    let room = &mut room[at..][..NUMBER_BYTES_MAX];
    room[0] = mark;
    room[1..].copy_from_slice(&number.to_le_bytes());
    at + 1 + bytes
}
