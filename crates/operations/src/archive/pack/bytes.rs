//! A pack as a file: a magic, a zstd frame, and the BLAKE3 hash of both.
//!
//! The frame is a list of fields, each after its length as four bytes: the subject, then for each
//! part its stream and start, its commits, an empty field, and its seal.

use std::io::{self, Read};

use rickbrain_events::binary;
use rickbrain_journal::Seal;

use super::{BYTES_MAX, Pack, Part};
use crate::archive::Error;

const MAGIC: &[u8] = b"RBRAINPK1";
/// What a commit costs beyond its payload, in the file or in memory.
pub(super) const COMMIT_OVERHEAD: usize = 64;

fn put(body: &mut Vec<u8>, pieces: &[&[u8]]) {
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    body.extend((length as u32).to_le_bytes());
    pieces.iter().for_each(|piece| body.extend_from_slice(piece));
}

fn put_value(body: &mut Vec<u8>, value: &impl serde::Serialize) {
    let mut bytes = Vec::new();
    binary::append(value, &mut bytes);
    put(body, &[&bytes]);
}

fn take<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk()?;
    let field;
    (field, *rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    Some(field)
}

impl Pack {
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        put_value(&mut body, &self.subject);
        for part in &self.parts {
            put_value(&mut body, &(part.stream, part.start));
            for (records, payload) in &part.commits {
                put(&mut body, &[&records.to_le_bytes(), payload]);
            }
            put(&mut body, &[]);
            put(&mut body, &[&part.seal.to_bytes()]);
        }
        let mut file = MAGIC.to_vec();
        zstd::stream::copy_encode(body.as_slice(), &mut file, 0)?;
        file.extend(blake3::hash(&file).as_bytes());
        Ok(file)
    }

    pub fn read(file: impl Read) -> Result<Self, Error> {
        let bad = |what: &str| Error::BadPack(what.to_owned());
        let file = read_bounded(file)?;
        if !file.starts_with(MAGIC) {
            return Err(bad("the file does not start as a pack does"));
        }
        let checked = file.split_last_chunk().filter(|(rest, hash)| blake3::hash(rest) == **hash);
        let frame = checked.and_then(|(rest, _)| rest.strip_prefix(MAGIC));
        let frame = frame.ok_or_else(|| bad("its bytes have changed since it was made"))?;
        let body = zstd::Decoder::new(frame).map_err(|cause| bad(&cause.to_string()))?;
        Self::parse(&read_bounded(body)?).ok_or_else(|| bad("its layout is broken"))
    }

    fn parse(mut rest: &[u8]) -> Option<Self> {
        let subject = binary::decode(take(&mut rest)?).ok()?;
        let (mut parts, mut room) = (Vec::new(), BYTES_MAX);
        while parts.is_empty() || !rest.is_empty() {
            let (stream, start) = binary::decode(take(&mut rest)?).ok()?;
            let mut commits = Vec::new();
            while let field @ [_, ..] = take(&mut rest)? {
                let (records, payload) = field.split_first_chunk()?;
                room = room.checked_sub(payload.len() + COMMIT_OVERHEAD)?;
                commits.push((u32::from_le_bytes(*records), payload.to_vec()));
            }
            // Twice the same stream would show each of its trades twice.
            parts.iter().all(|part: &Part| part.stream != stream).then_some(())?;
            parts.push(Part { stream, start, commits, seal: Seal::from_bytes(take(&mut rest)?)? });
            (parts.len() <= PARTS_MAX).then_some(())?;
        }
        Some(Self { subject, parts })
    }
}

const PARTS_MAX: usize = 64;

fn read_bounded(from: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = from.take(BYTES_MAX as u64 + 1).read_to_end(&mut bytes);
    match read.map_err(|cause| Error::BadPack(cause.to_string()))? {
        0..=BYTES_MAX => Ok(bytes),
        _ => Err(Error::BadPack(format!("it is over {} MiB", BYTES_MAX >> 20))),
    }
}
