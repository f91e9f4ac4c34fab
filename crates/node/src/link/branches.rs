//! The names that a stream goes by while its history is in doubt.
//!
//! A host whose partner holds more of its stream, or another history, fetches that into `.incoming`
//! and renames it `.recovered` when it is whole. The next start puts it in the main stream's place.
//! Each step is one rename, so a crash anywhere leaves a state that the next start finishes.

use rickbrain_events::{Role, StreamId};
use rickbrain_journal::{Error, Log, StreamName};

const INCOMING: &str = "incoming";
const RECOVERED: &str = "recovered";
const FORK: &str = "fork-";
const DAMAGED: &str = "damaged-";

pub(crate) fn incoming(stream: StreamId) -> Result<StreamName, Error> {
    StreamName::branch_of(stream, INCOMING)
}

pub(crate) fn mark_recovered(log: &Log, stream: StreamId) -> Result<(), Error> {
    log.rename_stream(&incoming(stream)?, &StreamName::branch_of(stream, RECOVERED)?)
}

/// The streams of a role, main or not. A log that is not there yet has none.
fn of_role(log: &Log, role: Role) -> Result<impl Iterator<Item = StreamName> + use<>, Error> {
    let streams = match log.streams() {
        Err(Error::NoLog { .. }) => Vec::new(),
        listed => listed?,
    };
    Ok(streams.into_iter().filter(move |name| name.id().role() == role))
}

/// The stream that a host of this role writes, or has written.
pub fn main_stream(log: &Log, role: Role) -> Result<Option<StreamId>, Error> {
    Ok(of_role(log, role)?.find(|name| name.branch().is_none()).map(|name| name.id()))
}

/// Every history of this role that was set aside.
pub fn set_aside(log: &Log, role: Role) -> Result<Vec<StreamName>, Error> {
    Ok(of_role(log, role)?.filter(|name| is_kind(name, FORK) || is_damaged(name)).collect())
}

pub fn is_damaged(name: &StreamName) -> bool {
    is_kind(name, DAMAGED)
}

/// A copy on its way to becoming the main stream. In any other log it would replace that one too.
pub fn is_in_transit(name: &StreamName) -> bool {
    matches!(name.branch(), Some(INCOMING | RECOVERED))
}

fn is_kind(name: &StreamName, kind: &str) -> bool {
    name.branch().is_some_and(|branch| branch.starts_with(kind))
}

/// Puts a recovered stream in the main one's place. That is kept, unless it adds nothing.
pub fn install_recovered(log: &Log, role: Role) -> Result<(), Error> {
    let Some(recovered) = of_role(log, role)?.find(|name| name.branch() == Some(RECOVERED)) else {
        return Ok(());
    };
    if let Some(main) = main_stream(log, role)?.map(StreamName::from) {
        let head = log.writer(&main, Default::default())?.0.head();
        if head.seq == 0 || log.head_at(&recovered, head.seq)? == Some(head) {
            log.remove_stream(&main)?;
        } else {
            keep_as_fork(log, &main)?;
        }
    }
    log.rename_stream(&recovered, &recovered.id().into())
}

/// A fork is named by its head, so one history is kept once.
pub fn keep_as_fork(log: &Log, main: &StreamName) -> Result<(), Error> {
    let fork = StreamName::branch_of(main.id(), &format!("{FORK}{:.12}", log.head(main)?.hash))?;
    match log.rename_stream(main, &fork) {
        Err(Error::StreamExists(_)) => log.remove_stream(main),
        renamed => renamed,
    }
}

/// Moves a corrupt stream out of the way, so that it is fetched afresh. Its bytes stay.
pub fn keep_as_damaged(log: &Log, stream: &StreamName) -> Result<(), Error> {
    let earlier = of_role(log, stream.id().role())?.filter(is_damaged);
    let numbers = earlier.filter_map(|name| name.branch()?[DAMAGED.len()..].parse::<u32>().ok());
    let next = numbers.max().unwrap_or(0).saturating_add(1);
    log.rename_stream(stream, &StreamName::branch_of(stream.id(), &format!("{DAMAGED}{next}"))?)
}
