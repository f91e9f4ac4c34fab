//! What a host's log holds for training.

use rickbrain_audit::host_streams;
use rickbrain_events::{Event, Record, Role, Timestamp};
use rickbrain_journal::Log;
use rickbrain_replay::ScriptedSignal;

use crate::{Calls, Recorded, Result};

impl Recorded {
    pub fn verdicts_in(log: &Log) -> Result<Option<Self>> {
        let (mut calls, mut bar_end) = (Calls::default(), Timestamp::EPOCH);
        read(log, Role::Brain, |record| calls.observe(record, &mut bar_end))?;
        Ok((!calls.is_empty()).then_some(Self::Verdicts(calls)))
    }

    /// From the muscle's streams, which hold every strategy's.
    pub fn signals_in(log: &Log) -> Result<Option<Self>> {
        let mut signals = Vec::new();
        read(log, Role::Muscle, |record| {
            if let Event::Signal(signal) = &record.event {
                let mut scripted = ScriptedSignal::from(signal);
                // A caller may claim any time, but nobody could act before it arrived.
                scripted.time = record.at;
                signals.push(scripted);
            }
        })?;
        Ok((!signals.is_empty()).then_some(Self::Signals(signals)))
    }
}

fn read(log: &Log, role: Role, mut observe: impl FnMut(&Record)) -> Result<()> {
    for stream in host_streams(log)?.iter().filter(|name| name.id().role() == role) {
        for record in log.records(stream, 1)? {
            observe(&record?);
        }
    }
    Ok(())
}
