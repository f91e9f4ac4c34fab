//! A host's state at a commit, so that a start need not read the whole stream.
//!
//! Snapshots are a cache. One that is missing, damaged, of another build or of another history is
//! passed over, so they are never synced and never migrated.

use std::io;

use rickbrain_events::engine::Engine;
use rickbrain_events::{Span, StreamId, Timestamp, binary};
use rickbrain_journal::{Head, Log, StreamName};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Host;

const DIRECTORY: &str = "snapshots";
const BYTES_MAX: u64 = 256 << 20;

/// Tells one compiled program from another, whose state may be laid out differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Build(pub u64);

impl Build {
    pub fn of_this_program() -> io::Result<Self> {
        let program = std::fs::File::open(std::env::current_exe()?)?;
        let mut digest = [0; 8];
        blake3::Hasher::new().update_reader(program)?.finalize_xof().fill(&mut digest);
        Ok(Self(u64::from_le_bytes(digest)))
    }
}

/// A file's name, which is all that choosing one takes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    stream: StreamId,
    build: u64,
    seq: u64,
    at: Timestamp,
}

impl Name {
    fn parse(text: &str) -> Option<Self> {
        let [stream, build, seq, at] = *text.split('.').collect::<Vec<_>>() else { return None };
        Some(Self {
            stream: stream.parse().ok()?,
            build: u64::from_str_radix(build, 16).ok()?,
            seq: seq.parse().ok()?,
            at: Timestamp::from_millis(at.parse().ok()?),
        })
    }

    fn path(&self) -> String {
        let Self { stream, build, seq, at } = self;
        format!("{DIRECTORY}/{stream}.{build:016x}.{seq}.{}", at.millis())
    }
}

/// The latest first.
fn names(log: &Log, stream: StreamId) -> Vec<Name> {
    let listed = log.storage().list(DIRECTORY).unwrap_or_default();
    let names = listed.iter().filter_map(|entry| Name::parse(&entry.name));
    let mut names: Vec<Name> = names.filter(|name| name.stream == stream).collect();
    names.sort_by(|left, right| right.cmp(left));
    names
}

/// With its length in front, so that a reader can pass over it.
fn append_part(value: &impl Serialize, bytes: &mut Vec<u8>) {
    let mut part = Vec::new();
    binary::append(value, &mut part);
    bytes.extend((part.len() as u64).to_le_bytes());
    bytes.extend_from_slice(&part);
}

fn split_part(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)
}

/// Keeps the last snapshot of each day, and none of another build.
pub(crate) fn save<P: rickbrain_events::engine::Projection + Serialize>(
    log: &Log,
    build: Build,
    head: Head,
    engine: &Engine<P>,
    bookkeeping: &impl Serialize,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    append_part(&head, &mut bytes);
    append_part(engine, &mut bytes);
    binary::append(bookkeeping, &mut bytes);
    bytes.extend(blake3::hash(&bytes).as_bytes());

    let stream = engine.last().stream;
    let name = Name { stream, build: build.0, seq: head.seq, at: engine.now() };
    let storage = log.storage();
    storage.create_directory(DIRECTORY)?;
    storage.create(&name.path())?.append(&bytes)?;
    let day = |name: &Name| name.at.floor_to(Span::days(1));
    let is_outdated = |old: &Name| old.build != name.build || day(old) >= day(&name);
    let mut outdated =
        names(log, stream).into_iter().filter(|old| *old != name && is_outdated(old));
    outdated.try_for_each(|old| storage.remove(&old.path()))
}

/// The latest state of `stream` that has seen nothing from `before` on.
pub fn load<P: Host>(
    log: &Log,
    stream: &StreamName,
    build: Build,
    before: Timestamp,
) -> Option<Engine<P>> {
    sound(log, stream, build, before).find_map(|(engine, _)| P::decode(&engine))
}

pub(crate) fn load_with_bookkeeping<P: Host, M: DeserializeOwned>(
    log: &Log,
    stream: &StreamName,
    build: Build,
) -> Option<(Engine<P>, M)> {
    sound(log, stream, build, Timestamp::NEVER)
        .find_map(|(engine, bookkeeping)| P::decode(&engine).zip(binary::decode(&bookkeeping).ok()))
}

fn sound(
    log: &Log,
    stream: &StreamName,
    build: Build,
    before: Timestamp,
) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    let fits = move |name: &Name| name.build == build.0 && name.at < before;
    names(log, stream.id()).into_iter().filter(fits).filter_map(move |name| {
        let mut file = log.storage().open(&name.path()).ok()?;
        let mut bytes = vec![0; file.size_bytes().ok().filter(|&size| size <= BYTES_MAX)? as usize];
        file.read_exact_at(0, &mut bytes).ok()?;
        let (body, _) =
            bytes.split_last_chunk().filter(|(body, hash)| blake3::hash(body) == **hash)?;
        let (head, rest) = split_part(body)?;
        let (head, (engine, bookkeeping)): (Head, _) =
            (binary::decode(head).ok()?, split_part(rest)?);
        (log.head_at(stream, head.seq).ok()? == Some(head))
            .then(|| (engine.to_vec(), bookkeeping.to_vec()))
    })
}
