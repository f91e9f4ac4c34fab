//! The streams that this host stores but does not write.

use rickbrain_events::{Role, StreamId};
use rickbrain_journal::{Commit, Error, Head, Log, Seal, StreamName, Writer, WriterOptions};

use crate::link::message::Batch;
use crate::link::session::Trouble;
use crate::link::{Breach, Tip, branches};

pub(crate) struct Copies {
    log: Log,
    writers: Vec<(StreamName, Writer)>,
}

impl Copies {
    /// Opening a writer recovers its stream, so that every head announced from here is durable.
    pub(crate) fn open(log: Log, roles: impl Iterator<Item = Role>) -> Result<Self, Error> {
        let mut copies = Self { log, writers: Vec::new() };
        for role in roles {
            if let Some(stream) = branches::main_stream(&copies.log, role)? {
                copies.head(&stream.into())?;
            }
        }
        Ok(copies)
    }

    pub(crate) fn tips(&self) -> impl Iterator<Item = Tip> {
        let mains = self.writers.iter().filter(|(name, _)| name.branch().is_none());
        mains.map(|(name, writer)| Tip {
            stream: name.id(),
            head: writer.head(),
            sealed_seq: writer.sealed_seq(),
        })
    }

    pub(crate) fn of_role(&self, role: Role) -> Option<Tip> {
        self.tips().find(|tip| tip.stream.role() == role)
    }

    pub(crate) fn is_open(&self, name: &StreamName) -> bool {
        self.writers.iter().any(|(known, _)| known == name)
    }

    /// Starts the copy if there is none.
    pub(crate) fn head(&mut self, name: &StreamName) -> Result<Head, Error> {
        Ok(self.writer(name)?.head())
    }

    fn writer(&mut self, name: &StreamName) -> Result<&mut Writer, Error> {
        let index = match self.writers.iter().position(|(known, _)| known == name) {
            Some(index) => index,
            None => {
                let (writer, _) = self.log.writer(name, WriterOptions::default())?;
                self.writers.push((name.clone(), writer));
                self.writers.len() - 1
            }
        };
        Ok(&mut self.writers[index].1)
    }

    pub(crate) fn end_closes(&mut self) -> Result<(), Error> {
        self.writers.iter_mut().try_for_each(|(_, writer)| writer.end_close_if_ready())
    }

    /// Gives up the lock, so that the stream can be renamed.
    pub(crate) fn release(&mut self, name: &StreamName) {
        self.writers.retain(|(known, _)| known != name);
    }

    /// Nothing is stored unless the whole batch continues the chain.
    pub(crate) fn store(&mut self, name: &StreamName, batch: &Batch) -> Result<Head, Trouble> {
        let commits = split(batch).ok_or(Breach::Malformed)?;
        let writer = self.writer(name)?;
        if commits.iter().fold(writer.head(), |head, &commit| head.after(commit)) != batch.head {
            return Err(Breach::BrokenChain(batch.stream).into());
        }
        writer.append(&commits).map_err(|error| blame(error, batch.stream))?;
        if let Some(bytes) = &batch.seal {
            let seal = Seal::from_bytes(bytes).ok_or(Breach::Malformed)?;
            writer.begin_close_with(seal).map_err(|error| blame(error, batch.stream))?;
        }
        Ok(batch.head)
    }
}

fn split(batch: &Batch) -> Option<Vec<Commit<'_>>> {
    let mut rest = batch.payloads.as_slice();
    let commits = batch.commits.iter().map(|&(records, length)| {
        Some(Commit { records, payload: rest.split_off(..length as usize)? })
    });
    let commits = commits.collect::<Option<Vec<_>>>()?;
    rest.is_empty().then_some(commits)
}

/// What the journal refuses before it writes is the sender's fault, and no reason to stop.
fn blame(error: Error, stream: StreamId) -> Trouble {
    match error {
        Error::EmptyCommit | Error::CommitTooLarge { .. } | Error::AppendTooLarge => {
            Breach::Malformed.into()
        }
        Error::SealForged { .. } | Error::SealMismatch { .. } => Breach::BrokenChain(stream).into(),
        error => error.into(),
    }
}
