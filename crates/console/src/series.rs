//! What the charts are drawn from: every M5 bar, every note and every move of a stop.

pub(crate) type Series = rickbrain_audit::charts::Charts;
