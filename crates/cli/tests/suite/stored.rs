//! What a user of the first release holds, beside the log, must mean the same to every build.
//!
//! `fixtures/v1` is never rewritten. Its key and tokens guard nothing.

use std::fs;
use std::path::Path;

use rickbrain_auth::Peers;
use rickbrain_node::link::HostKind;
use serde_json::Value;

use crate::support::{BACKTEST, Scratch};

const KEY: &str = "54ffafec92e7d4f3e4284082667fc83f7d36032764da6051a4e8543fae15ffcc";

pub(crate) fn stored() -> Scratch {
    let (scratch, fixture) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let fixture = fixture.join("tests/fixtures/v1");
    for (path, bytes) in scratch.tree(&fixture) {
        let copy = path.strip_prefix(&fixture).unwrap();
        if path.is_dir() {
            fs::create_dir(scratch.path(copy)).unwrap();
        } else {
            scratch.write(copy, bytes);
        }
    }
    scratch
}

#[test]
fn its_config_key_pairing_tokens_and_pack_open() {
    let scratch = stored();
    assert_eq!(scratch.json("config check --config home")["config_hash"], "adeeac9db81a");
    assert_eq!(scratch.exits(0, "log key --config home").out.trim(), KEY);
    assert!(Peers::load(&scratch.path("home")).unwrap().is_paired(HostKind::Muscle));
    let tokens = scratch.exits(0, "token list --config home").out;
    assert!(tokens.contains("1ceff2e7  operator             read, operate"), "{tokens}");
    let pack = scratch.json(&format!("log verify --log day.pack --key {KEY}"));
    assert_eq!(pack["streams"][0]["last_seq"], 151);
}

#[test]
fn its_lab_runs_are_shown_under_its_own_standards() {
    let scratch = stored();
    for (run, line) in [
        ("4c42", "Deflated Sharpe"),
        ("f1fc", "0.500  at least 0.800"),
        ("d3a7", "challenge on BTCUSD"),
        ("e910", "336490f88f37"),
    ] {
        let shown = scratch.exits(0, &format!("lab runs show {run} --config home")).out;
        assert!(shown.contains(line), "{shown}");
    }
}

#[test]
fn its_models_give_the_same_answers() {
    let scratch = stored();
    let first = |log: &str, kind: &str| -> Value {
        scratch.json(&format!("log show --log {log} --type {kind} --limit 1"))["data"].take()
    };
    scratch.exits(0, "backtest btc.csv --symbol BTCUSD --from 2025-01-04 --config home --log own");
    assert_eq!(first("own", "forecast")["danger"]["value"], 0.124_518_796_801_567_08);
    assert_eq!(first("own", "fusion")["score"], 0.621_907_479);
    scratch.exits(0, &format!("{BACKTEST} --config home --log outside"));
    assert_eq!(first("outside", "allocated")["multiplier"], 0.65);
}

#[test]
fn its_pruned_log_verifies_and_keeps_all_but_the_quotes() {
    let scratch = stored();
    let muscle = scratch.json("log verify --log pruned")["streams"][0].take();
    assert_eq!((&muscle["pruned_through"], &muscle["records"]), (&48.into(), &7_913.into()));
    let count = |kind: &str| {
        let show = format!("log show --log pruned --to 2025-01-01T10:21:00Z --type {kind} --json");
        scratch.exits(0, &show).out.lines().count()
    };
    assert_eq!((count("bar_closed"), count("path_quote")), (4, 0));
}

#[test]
fn its_lab_run_is_reproduced_from_the_prices_kept_with_it_but_for_the_highs_that_it_missed() {
    let printed = stored().exits(1, "lab runs reproduce f015 --log research").out;
    assert!(printed.ends_with("DIFFERENT, in max_drawdown\n"), "{printed}");
}
