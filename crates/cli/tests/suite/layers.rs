//! Dependencies point one way. The rules go by all that a crate reaches, so a new crate between
//! two of these is held to them without being named.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

const BINARY: &str = "rickbrain";
/// A crate may use only those before it, in its tests too. `docs/architecture.md` has this table.
const FLOORS: [&[&str]; 7] = [
    &["events", "indicators", "config", "signals", "journal"],
    &["sim-broker", "market-data"],
    &["data", "scientist", "strategies", "bridge", "audit", "lab"],
    &["node", "auth", "outside", "programs"],
    &["muscle", "brain", "report"],
    &["replay", "mt5", "api", "fault-sim", "learn", "statements", "research"],
    &["console", "daemon", "operations", BINARY, "schemas"],
];
const DECIDING: [&str; 4] = ["data", "scientist", "strategies", "bridge"];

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
fn every_crate_has_a_place_and_no_import_runs_upward() {
    let order = FLOORS.concat();
    assert!(order.len() == PACKAGES.len() && order.len() <= 32, "{} crates", PACKAGES.len());
    for package in PACKAGES.iter() {
        let name = short(&package["name"]);
        let place = order.iter().position(|&one| one == name).expect(name);
        for used in package["dependencies"].as_array().unwrap() {
            let used = short(&used["name"]);
            assert!(!order[place..].contains(&used), "{name} imports {used}, which is above it");
        }
    }
}

#[test]
fn the_manual_lists_the_same_floors() {
    let page = include_str!("../../../../docs/architecture.md");
    for floor in FLOORS {
        let name = |&one: &&str| format!("`{}`", if one == BINARY { "cli" } else { one });
        let row = format!("| {} |", floor.iter().map(name).collect::<Vec<_>>().join(", "));
        assert!(page.contains(&row), "docs/architecture.md lacks {row}");
    }
}

#[test]
fn projections_meet_only_in_the_log() {
    assert_none_reaches(FLOORS[2], &DECIDING);
    assert_none_reaches(&DECIDING, FLOORS[2]);
}

#[test]
fn what_decides_has_no_io_and_no_chance() {
    let outside = ["sled", "tokio", "axum", "reqwest", "lettre", "getrandom"];
    // Hosts reach their disk through the journal's storage trait, which a simulation replaces.
    assert_none_reaches(&["muscle", "brain"], &outside);
    assert_none_reaches(&["lab"], &outside[1..]);
    let impure = ["journal", "sim-broker", "market-data", "rand", "learn"];
    assert_none_reaches(&DECIDING, &[&outside[..], &impure].concat());
}

#[test]
fn the_muscles_side_holds_no_strategy_and_the_brain_no_orders() {
    let of_strategy = ["scientist", "strategies", "programs", "brain", "research", "outside"];
    assert_none_reaches(&["muscle", "mt5"], &of_strategy);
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
    for name in ["scientist", "programs", "brain", "research", "learn", "outside", "console"] {
        let has = |tree: &str| tree.contains(&format!("rickbrain-{name} "));
        assert!(has(&full) && !has(&muscle), "{name}");
    }
    for library in ["candle-core ", "async-nats "] {
        assert!(full.contains(library) && !muscle.contains(library), "{library}");
    }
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
        ("async-nats", "operations"),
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

fn has_a_test(path: &Path) -> bool {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(Result::unwrap).any(|entry| has_a_test(&entry.path())),
        Err(_) => std::fs::read_to_string(path).is_ok_and(|text| text.contains("#[cfg(test)]")),
    }
}

/// `test = false` spares a second compilation, and must not hide a test.
#[test]
fn a_crate_that_is_not_built_for_tests_has_none_in_its_sources() {
    let targets = PACKAGES.iter().flat_map(|package| package["targets"].as_array().unwrap());
    for target in targets.filter(|one| one["test"] == false) {
        let root = Path::new(target["src_path"].as_str().unwrap()).parent().unwrap();
        assert!(!root.ends_with("src") || !has_a_test(root), "remove `test = false` for {root:?}");
    }
}
