//! Fails when a file in `schemas/` no longer fits the code. To write them all afresh:
//!
//!     UPDATE_SCHEMAS=1 cargo test -p rickbrain-schemas
#![cfg(test)]

mod examples;
mod json;
mod manual;
mod released;
mod stored;

use std::fs;
use std::path::{Path, PathBuf};

const HOW_TO_UPDATE: &str = "if that is meant, run UPDATE_SCHEMAS=1 cargo test -p rickbrain-schemas. \
     That rewrites no released format: raise LOG_FORMAT first";

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn is_updating() -> bool {
    std::env::var_os("UPDATE_SCHEMAS").is_some()
}

fn assert_current(name: &str, generated: &str) {
    if is_updating() {
        fs::write(path(name), generated).unwrap();
    }
    let stored = fs::read_to_string(path(name)).unwrap_or_default();
    assert!(stored == generated, "schemas/{name} differs from the code; {HOW_TO_UPDATE}");
}
