//! The seams at which a test plants a bug, to show that the simulator would catch it.

use std::sync::Arc;

use rickbrain_journal::{MemoryStorage, Storage};
use rickbrain_muscle::Request;

/// Each method stands between a host and its surroundings, and by default changes nothing.
pub trait Tamper {
    fn storage(&mut self, disk: MemoryStorage) -> Arc<dyn Storage> {
        Arc::new(disk)
    }

    /// Called before a host opens its log.
    fn before_start(&mut self, _: &MemoryStorage) {}

    /// A caller's request, on its way to the muscle.
    fn request(&mut self, _: &mut Request) {}

    /// A line of the gateway's, on its way to the Expert Advisor.
    fn command(&mut self, line: String) -> Vec<String> {
        vec![line]
    }

    /// A line of the Expert Advisor's, on its way to the gateway.
    fn reply(&mut self, line: String) -> Vec<String> {
        vec![line]
    }
}

pub struct Honest;

impl Tamper for Honest {}
