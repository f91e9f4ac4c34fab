//! Keeping the witness, and hearing it when the log has lost records.

use rickbrain_events::{Account, Alert, Command, Event, Inherited, RecordId, Span};
use rickbrain_journal::{Chore, StreamName};
use rickbrain_node::link::branches;

use super::start::own_command;
use crate::MuscleHost;
use crate::witness::Witness;

/// It costs two syncs, and a rising peak would ask for one with every tick.
const RENEWAL_PAUSE: Span = Span::seconds(2);

impl MuscleHost {
    /// Whether the account has been active before, or its shadow trading was waived.
    pub fn is_admitted(&self, account: &Account) -> bool {
        self.admitted().any(|known| known == account)
    }

    fn admitted(&self) -> impl Iterator<Item = &Account> {
        let recorded = self.node.bookkeeping().execution.admitted();
        let witnessed = self.witness.iter().flat_map(|witness| &witness.admitted);
        recorded.iter().chain(witnessed.filter(|account| !recorded.contains(account)))
    }

    pub(super) fn witnessed_seq(&self) -> u64 {
        self.witness.as_ref().map_or(0, |witness| witness.written.seq)
    }

    pub(super) fn renew_witness(&mut self) {
        let is_due = self.node.bookkeeping().for_witness_seq > self.witnessed_seq();
        let is_free = self.witnessing.as_ref().is_none_or(Chore::is_done);
        if is_due && is_free && self.wall - self.witnessed_at >= RENEWAL_PAUSE {
            self.begin_witness();
        }
    }

    /// A host that fails calls it too, since its files may be gone and its memory all that is left.
    pub fn bear_witness(&mut self) {
        self.begin_witness();
        self.witnessing.take().map(Chore::finish);
    }

    fn begin_witness(&mut self) {
        if !self.node.is_started() {
            return;
        }
        let witness = Witness {
            written: RecordId { seq: self.node.tip().head.seq, ..self.node.engine().last() },
            admitted: self.admitted().cloned().collect(),
            checkpoint: self.bridge().checkpoint(),
            flatten: self.node.bookkeeping().in_force.filter(|command| command.flattens()),
        };
        // The last one goes first, since both write one file.
        self.witnessing = None;
        let (log, saved) = (self.node.setup().log.clone(), witness.clone());
        // A failing disk stops the next commit anyway.
        self.witnessing = Some(log.chores().clone().start(move || drop(saved.save(&log))));
        (self.witness, self.witnessed_at) = (Some(witness), self.wall);
    }

    /// What to record at a start, if neither the stream nor one of these forks goes as far as it had.
    pub(super) fn testimony(&self, forks: &[StreamName]) -> Vec<Event> {
        let (log, tip) = (&self.node.setup().log, self.node.tip());
        let Some(witness) =
            self.witness.as_ref().filter(|witness| witness.written.stream == tip.stream)
        else {
            return Vec::new();
        };
        let (kept, written) = (tip.head.seq, witness.written.seq);
        let has_it = |fork| {
            !branches::is_damaged(fork) && log.head(fork).is_ok_and(|head| head.seq >= written)
        };
        if kept >= written || forks.iter().any(has_it) {
            return Vec::new();
        }
        let inherited = Event::Inherited(Inherited { checkpoint: witness.checkpoint.clone() });
        let flatten = witness.flatten.map(|_| {
            own_command(Command::Flatten, "it was asked for in records that are lost".to_owned())
        });
        [Some(inherited), flatten, Some(Event::Alert(Alert::RecordsLost { kept, written }))]
            .into_iter()
            .flatten()
            .collect()
    }
}
