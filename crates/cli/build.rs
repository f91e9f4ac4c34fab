//! Stamps the binary with its commit.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    // For a build from sources without their history.
    println!("cargo::rerun-if-env-changed=RICKBRAIN_COMMIT");
    let commit = env::var("RICKBRAIN_COMMIT").ok().or_else(commit);
    println!("cargo::rustc-env=RICKBRAIN_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
}

fn commit() -> Option<String> {
    for name in ["HEAD", "logs/HEAD"] {
        let path = git(&["rev-parse", "--git-path", name])?;
        // Cargo would build every time for a path that is not there.
        if Path::new(&path).exists() {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    git(&["rev-parse", "--short=12", "HEAD"])
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
