//! Dependencies point one way. The rules go by all that a crate reaches, so a new crate between
//! two of these is held to them without being named.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

const BINARY: &str = "rickbrain";
const LAYERS: [&[&str]; 7] = [
    &["events"],
    &["journal", "engine", "config", "indicators", "networks"],
    &["data", "scientist", "bridge", "audit"],
    &["muscle", "brain"],
    &["replay"],
    &["lab"],
    &[BINARY],
];

static PACKAGES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let arguments = ["metadata", "--format-version=1", "--no-deps", "--offline"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    metadata["packages"].as_array().unwrap().clone()
});

fn short(name: &Value) -> &str {
    let name = name.as_str().unwrap();
    name.strip_prefix("rickbrain-").unwrap_or(name)
}

/// Without those that only tests use. Empty for a crate from outside the workspace.
fn direct(name: &str) -> impl Iterator<Item = &'static str> {
    let package = PACKAGES.iter().find(|package| short(&package["name"]) == name);
    let all = package.into_iter().flat_map(|package| package["dependencies"].as_array().unwrap());
    all.filter(|one| one["kind"] != "dev").map(|one| short(&one["name"]))
}

/// The workspace's crates that `name` needs, and the outside crates that those name.
fn reach(name: &str) -> BTreeSet<&'static str> {
    direct(name).flat_map(|next| reach(next).into_iter().chain([next])).collect()
}

#[track_caller]
fn assert_none_reaches(users: &[&str], banned: &[&str]) {
    for user in users {
        let found: Vec<_> = reach(user).into_iter().filter(|one| banned.contains(one)).collect();
        assert!(found.is_empty(), "{user} depends on {found:?}");
    }
}

#[test]
fn no_layer_reaches_a_later_one() {
    for (index, layer) in LAYERS.iter().enumerate() {
        assert_none_reaches(layer, &LAYERS[index + 1..].concat());
    }
    let in_the_binary = reach(BINARY);
    assert!(
        LAYERS[..5].concat().iter().all(|name| in_the_binary.contains(name)),
        "a name is stale"
    );
}

#[test]
fn projections_meet_only_in_the_log() {
    assert_none_reaches(LAYERS[2], LAYERS[2]);
    let is_ours = |name: &&str| PACKAGES.iter().any(|package| short(&package["name"]) == *name);
    let common: Vec<_> =
        (&reach("scientist") & &reach("bridge")).into_iter().filter(is_ours).collect();
    assert_eq!(common, ["config", "engine", "events", "indicators", "networks"]);
}

#[test]
fn what_decides_has_no_io_and_no_chance() {
    let outside = ["sled", "tokio", "axum", "reqwest", "lettre", "getrandom"];
    // Hosts reach their disk through the journal's storage trait, which a simulation replaces.
    assert_none_reaches(&["muscle", "brain"], &outside);
    let pure = ["engine", "data", "scientist", "bridge"];
    assert_none_reaches(&pure, &[&outside[..], &["journal", "broker", "rand", "learn"]].concat());
}

#[test]
fn the_muscles_side_holds_no_strategy_and_the_brain_no_orders() {
    assert_none_reaches(&["muscle", "mt5", "link"], &["scientist", "brain", "lab", "services"]);
    assert_none_reaches(&["brain"], &["bridge", "muscle", "mt5"]);
}

#[test]
fn the_muscle_only_build_is_what_it_says() {
    let crates = |features: &[&str]| {
        let tree = ["tree", "--offline", "--package", BINARY, "--edges=normal", "--prefix=none"];
        let output = Command::new(env!("CARGO")).args(tree).args(features).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let (full, muscle) = (crates(&[]), crates(&["--no-default-features"]));
    for name in ["scientist", "brain", "lab", "learn", "console", "nats"] {
        let has = |tree: &str| tree.contains(&format!("rickbrain-{name} "));
        assert!(has(&full) && !has(&muscle), "{name}");
    }
    assert!(full.contains("candle-core ") && !muscle.contains("candle"));
}

#[test]
fn the_console_is_always_optional() {
    let all = PACKAGES.iter().flat_map(|package| package["dependencies"].as_array().unwrap());
    let uses: Vec<_> = all.filter(|one| short(&one["name"]) == "console").collect();
    assert!(!uses.is_empty() && uses.iter().all(|one| one["optional"] == true));
}

#[test]
fn replaceable_libraries_have_one_user() {
    let libraries = [
        ("bincode", "events"),
        ("sled", "audit"),
        ("async-nats", "nats"),
        ("candle-core", "learn"),
    ];
    for (library, user) in libraries {
        let names = PACKAGES.iter().map(|package| short(&package["name"]));
        let users: Vec<_> = names.filter(|name| direct(name).any(|one| one == library)).collect();
        assert_eq!(users, [user]);
    }
}

#[test]
fn every_crate_takes_the_workspaces_lints() {
    for package in PACKAGES.iter() {
        let manifest = std::fs::read_to_string(package["manifest_path"].as_str().unwrap()).unwrap();
        assert!(manifest.contains("[lints]\nworkspace = true"), "{}", package["name"]);
    }
}
