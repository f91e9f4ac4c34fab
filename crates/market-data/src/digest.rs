//! What a series is, and the digest of its rows.
//!
//! The digest names an import's stream, so its bytes must never change. They are the rows' binary
//! form, in lists of 4,096. It is written out here, which is also several times as fast.

use rickbrain_events::{Imported, Symbol, binary};

use crate::Row;
use crate::spill::Packed;

const LIST_ROWS: u64 = 4_096;

/// Takes rows in order of time.
#[derive(Default)]
pub(crate) struct Description {
    about: Option<Imported>,
    hasher: blake3::Hasher,
    list: Vec<u8>,
    list_rows: u64,
    /// The last row's, and its bytes.
    symbol: Option<Symbol>,
    symbol_bytes: Vec<u8>,
}

impl Description {
    #[inline]
    pub(crate) fn add(&mut self, row: Row) {
        match &mut self.about {
            Some(about) => (about.rows, about.last) = (about.rows + 1, row.time()),
            None => self.about = Some(row.describe()),
        }
        if self.list_rows == LIST_ROWS {
            self.hash_list();
        }
        if self.symbol.replace(row.symbol()) != Some(row.symbol()) {
            self.symbol_bytes.clear();
            binary::append(&row.symbol(), &mut self.symbol_bytes);
        }
        self.list.extend_from_slice(&self.symbol_bytes);
        match row {
            Row::Tick(tick) => append_fields(&tick, &mut self.list),
            Row::Bar(bar) => {
                append(bar.timeframe.0.into(), &mut self.list);
                append_fields(&bar, &mut self.list);
            }
        }
        self.list_rows += 1;
    }

    fn hash_list(&mut self) {
        let rows_bytes = self.list.len();
        append(std::mem::take(&mut self.list_rows), &mut self.list);
        let (rows, length) = self.list.split_at(rows_bytes);
        self.hasher.update(length).update(rows);
        self.list.clear();
    }

    /// None if there were no rows.
    pub(crate) fn finish(mut self) -> Option<(Imported, u64)> {
        self.hash_list();
        let mut digest = [0; 8];
        self.hasher.finalize_xof().fill(&mut digest);
        Some((self.about?, u64::from_be_bytes(digest) >> 4))
    }
}

#[inline]
fn append_fields<T: Packed>(row: &T, bytes: &mut Vec<u8>) {
    for &field in &row.fields()[..T::FIELDS] {
        append(((field << 1) ^ (field >> 63)).cast_unsigned(), bytes);
    }
}

#[inline(always)]
fn append(number: u64, bytes: &mut Vec<u8>) {
    let [a, b, c, d, e, f, g, h] = number.to_le_bytes();
    match number {
        0..=250 => bytes.push(a),
        251..=0xffff => bytes.extend_from_slice(&[251, a, b]),
        0x1_0000..=0xffff_ffff => bytes.extend_from_slice(&[252, a, b, c, d]),
        _ => bytes.extend_from_slice(&[253, a, b, c, d, e, f, g, h]),
    }
}
