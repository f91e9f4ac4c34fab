//! A plan and its state from the first release must mean the same to every build.

use std::path::Path;

use crate::deploy::deployment::Past;
use crate::deploy::{Plan, files};

#[test]
fn a_plan_with_every_key_and_its_last_rollback_are_read() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/v1");
    let plan = Plan::load(&folder.join("deploy.toml")).unwrap();
    assert!(plan.needs_brain());
    assert_eq!(plan.program, folder.join("bin/rickbrain"));
    assert_eq!(plan.config, folder.join("config"));
    assert_eq!(plan.repository.unwrap(), "https://example.com/rules.git");
    assert_eq!(plan.branch.unwrap(), "live");
    assert_eq!((&*plan.stop[1], &*plan.start[1]), ("stop", "start"));
    assert_eq!((plan.start_seconds, plan.watch_seconds), (45, 90));

    // State that cannot be read counts as none, so a failed release would be tried again.
    let past: Past = files::recall(&plan.state.join("past.json"));
    assert_eq!(past.deployed_config.unwrap(), "adeeac9db81a");
    assert_eq!(past.failed.unwrap().to_string(), "0123456789abcdef".repeat(4));
    assert_eq!(past.rolled_back_at.unwrap().to_string(), "2025-01-02T03:04:05Z");
    assert_eq!(past.mailed_at.unwrap().to_string(), "2025-01-02T03:04:06Z");
}
