//! The index's keys on disk.
//!
//! Sled holds them, but opening it takes longer than a whole query may, and shuts out every other
//! process. So each change leaves an extract, one sorted file, and queries read only that.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use rickbrain_events::binary;
use rickbrain_journal::storage::{patient, private};
use rickbrain_journal::{Head, StreamName};

/// Part of the directory's name, so that a change of keys starts a new index.
const VERSION: u32 = 3;
const EXTRACT: &str = "extract";
/// It ends each key in an extract, and no UTF-8 holds it.
const END: u8 = 0xff;
/// The one key in sled that has a value.
const HEADS: &[u8] = &[END];
/// Opening sled clears buffers of this size.
const SLED_SEGMENT_BYTES: usize = 32 << 10;

/// How far each stream has been indexed, by its name.
pub(crate) type Heads = BTreeMap<String, Head>;

#[derive(Default)]
pub(crate) struct StoredKeys {
    heads: Heads,
    /// In order, each followed by `END`.
    keys: Vec<u8>,
}

fn folder(log_directory: &Path) -> PathBuf {
    log_directory.join(format!("index-{VERSION}"))
}

fn open_sled(folder: &Path) -> Option<sled::Db> {
    private::create_directory(folder).ok()?;
    private::join_group_of_folder(folder);
    let config = sled::Config::new().path(folder);
    let db = config.segment_size(SLED_SEGMENT_BYTES).flush_every_ms(None).open().ok();
    // Sled makes its files as any other. If this is refused, their folder still guards them.
    let _ = private::close_all(folder);
    db
}

fn heads_in(db: &sled::Db) -> Option<Heads> {
    binary::decode(&db.get(HEADS).ok()??).ok()
}

impl StoredKeys {
    pub(crate) fn from_extract(log_directory: &Path) -> Option<Self> {
        let mut keys = std::fs::read(folder(log_directory).join(EXTRACT)).ok()?;
        let (body, _) =
            keys.split_last_chunk().filter(|(body, sum)| blake3::hash(body) == **sum)?;
        let (body, length) = body.split_last_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
        let heads = binary::decode(body.get(length..)?).ok()?;
        keys.truncate(length);
        Some(Self { heads, keys })
    }

    pub(crate) fn from_sled(log_directory: &Path) -> Option<Self> {
        let folder = Some(folder(log_directory)).filter(|folder| folder.exists())?;
        let db = open_sled(&folder)?;
        let mut stored = Self { heads: heads_in(&db)?, keys: Vec::new() };
        for key in db.range(..HEADS).keys() {
            stored.keys.extend(key.ok()?.iter().chain([&END]));
        }
        Some(stored)
    }

    pub(crate) fn head_of(&self, stream: &StreamName) -> Option<Head> {
        self.heads.get(&stream.to_string()).copied()
    }

    pub(crate) fn streams(&self) -> usize {
        self.heads.len()
    }

    /// In order.
    pub(crate) fn keys_from<'a>(&'a self, first: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let keys = self.keys[self.offset_of(first)..].split(|&byte| byte == END);
        keys.filter_map(|key| str::from_utf8(key).ok()).filter(|key| !key.is_empty())
    }

    pub(crate) fn key_before(&self, key: &str) -> Option<&str> {
        let earlier = self.keys[..self.offset_of(key)].strip_suffix(&[END])?;
        str::from_utf8(earlier.rsplit(|&byte| byte == END).next()?).ok()
    }

    /// Where the first key starts that is not before `wanted`.
    fn offset_of(&self, wanted: &str) -> usize {
        let (mut low, mut high) = (0, self.keys.len());
        while low < high {
            let (before, after) = self.keys.split_at(low.midpoint(high));
            let start = before.iter().rposition(|&byte| byte == END).map_or(0, |end| end + 1);
            let end = before.len() + after.iter().take_while(|&&byte| byte != END).count();
            if &self.keys[start..end] < wanted.as_bytes() {
                low = self.keys.len().min(end + 1);
            } else {
                high = start;
            }
        }
        low
    }

    /// Stores these and `fresh`. A failure leaves the next query the same reading to do.
    pub(crate) fn save_with(&self, fresh: &BTreeSet<String>, heads: &Heads, log_directory: &Path) {
        let folder = folder(log_directory);
        // Its lock also keeps a second writer from the extract.
        let Some(db) = open_sled(&folder) else { return };
        let (is_in_step, fresh) = (heads_in(&db).as_ref() == Some(&self.heads), fresh.iter());
        let all: BTreeSet<&str> =
            self.keys_from("").chain(fresh.clone().map(String::as_str)).collect();
        let (mut batch, mut stated_heads) = (sled::Batch::default(), Vec::new());
        binary::append(heads, &mut stated_heads);
        batch.insert(HEADS, &*stated_heads);
        if is_in_step {
            fresh.for_each(|key| batch.insert(key.as_str(), &[]));
        } else if db.clear().is_ok() {
            all.iter().for_each(|&key| batch.insert(key, &[]));
        } else {
            return;
        }
        let _ = db.apply_batch(batch).and_then(|()| db.flush());

        let mut bytes: Vec<u8> = all.iter().flat_map(|key| key.bytes().chain([END])).collect();
        let length = bytes.len() as u64;
        bytes.extend(stated_heads.into_iter().chain(length.to_le_bytes()));
        bytes.extend(blake3::hash(&bytes).as_bytes());
        let draft = folder.join("extract.tmp");
        let _ =
            private::create(&draft).and_then(|mut file| file.write_all(&bytes)).and_then(|()| {
                private::join_group_of_folder(&draft);
                patient::rename(&draft, &folder.join(EXTRACT))
            });
    }
}
