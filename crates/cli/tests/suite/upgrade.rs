//! The logs of the first release, under this build. `fixtures/v1/printed` has what that release
//! itself said of them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rickbrain_events::{ConfigLoaded, Event, Record, RulesRevision};
use rickbrain_journal::{Log, RecordWriter, WriterOptions};
use serde_json::{Value, json};

use crate::stored::stored;
use crate::support::Scratch;

/// Each one's name in `printed`, and its path.
const HOST_LOGS: [(&str, &str); 4] = [
    ("backtest", "backtest/log"),
    ("paired", "paired/muscle/log"),
    ("terminal", "terminal/muscle/log"),
    ("pruned", "pruned"),
];
const OTHER_LOGS: [(&str, &str); 3] =
    [("home", "home/log"), ("research", "research"), ("pack", "day.pack")];

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn printed(scratch: &Scratch, name: &str, file: &str) -> Value {
    serde_json::from_slice(&fs::read(scratch.path(format!("printed/{name}/{file}"))).unwrap())
        .unwrap()
}

/// A later build may add fields, and must keep every old one with its value.
#[track_caller]
fn assert_keeps(is: &Value, was: &Value, place: &str) {
    match (is, was) {
        (Value::Object(is), Value::Object(was)) => {
            for (key, was) in was {
                let place = format!("{place}.{key}");
                assert_keeps(is.get(key).expect(&place), was, &place);
            }
        }
        (Value::Array(is), Value::Array(was)) if is.len() == was.len() => {
            is.iter().zip(was).for_each(|(is, was)| assert_keeps(is, was, place));
        }
        _ => assert_eq!(is, was, "{place}"),
    }
}

#[test]
fn each_verifies_and_reads_with_all_its_old_fields() {
    let scratch = stored();
    for (name, log) in HOST_LOGS.into_iter().chain(OTHER_LOGS) {
        let trust = if name == "pack" { " --chain-only" } else { "" };
        let verified = scratch.json(&format!("log verify --log {log}{trust}"));
        assert_keeps(&verified, &printed(&scratch, name, "verify.json"), name);

        let all = lines(&scratch.exits(0, &format!("log show --log {log} --json")).out);
        let samples = fs::read_to_string(scratch.path(format!("printed/{name}/records.jsonl")));
        for was in lines(&samples.unwrap()) {
            let is = all.iter().find(|is| is["seq"] == was["seq"] && is["stream"] == was["stream"]);
            assert_keeps(is.unwrap(), &was, name);
        }
    }
    assert_eq!(scratch.json("log verify --log paired/brain/log")["ok"], true);
}

/// A decision's row ends with its record as JSON, which may gain fields anywhere.
fn cells_and_data(row: &str) -> (&str, Value) {
    let Some((cells, data)) = row.split_once(",\"{") else { return (row, Value::Null) };
    let data = format!("{{{}", data.strip_suffix('"').unwrap().replace("\"\"", "\""));
    (cells, serde_json::from_str(&data).unwrap())
}

#[test]
fn each_gives_its_old_state_trace_and_tables() {
    let scratch = stored();
    for (name, log) in HOST_LOGS {
        let state = scratch.json(&format!("state --log {log}"));
        assert_keeps(&state, &printed(&scratch, name, "state.json"), name);

        let was = printed(&scratch, name, "trace.json");
        let id = was["trace_id"].as_str().unwrap();
        assert_keeps(&scratch.json(&format!("trace {id} --log {log}")), &was, name);

        scratch.exits(0, &format!("log export --log {log} --format csv --out tables/{name}"));
        for (file, was) in printed(&scratch, name, "export.json").as_object().unwrap() {
            let table = fs::read_to_string(scratch.path(format!("tables/{name}/{file}"))).unwrap();
            let rows: Vec<&str> = table.lines().collect();
            assert_eq!(json!(rows.len() - 1), was["rows"], "{file}");
            // New columns go at the end.
            assert!(rows[0].starts_with(was["header"].as_str().unwrap()), "{file}");
            let [is, was] =
                [rows[rows.len() - 1], was["last"].as_str().unwrap()].map(cells_and_data);
            assert!(is.0.starts_with(was.0), "{file}");
            assert_keeps(&is.1, &was.1, file);
        }
    }
}

#[test]
fn each_replays_identically_unless_the_rules_have_a_new_revision() {
    let scratch = stored();
    for (_, log) in HOST_LOGS {
        let replayed = scratch.json(&format!("replay --log {log}"));
        let is_revised = RulesRevision::CURRENT != RulesRevision::FIRST;
        assert_eq!(replayed["other_revisions"], if is_revised { json!([1]) } else { json!([]) });
        assert!(is_revised || replayed["identical"] == true, "{replayed}");
    }
}

/// Ends with the test, whatever happens.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        self.0.wait().unwrap();
    }
}

#[test]
fn the_paired_hosts_restart_and_manage_their_position_to_its_end() {
    let scratch = stored();
    // The changelog's step for keeping the simulated costs as they were.
    for file in ["paired/muscle/compliance.yaml", "paired/brain/compliance.yaml"] {
        let costs = "\nsymbols: { BTCUSD: { spread: 15, slippage: 5, swap_triple_day: null, sessions: [] } }\n";
        scratch.write(file, fs::read_to_string(scratch.path(file)).unwrap() + costs);
    }
    let start = |arguments: &str, log: Stdio| {
        let mut command = scratch.command(&format!("{arguments} --listen 127.0.0.1:0"));
        Running(command.stderr(log).spawn().unwrap())
    };
    let feed = "--feed prices.csv --symbol BTCUSD --from 2025-06-04T12:00:00Z --speed max";
    let mut muscle = start(&format!("muscle --config paired/muscle {feed}"), Stdio::piped());
    let mut said = BufReader::new(muscle.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let listening = said.find(|line| line.contains(r#""event":"listening""#)).unwrap();
    let address = lines(&listening)[0]["address"].as_str().unwrap().to_owned();
    let _brain = start(&format!("brain --config paired/brain --muscle {address}"), Stdio::null());
    let last_words = said.last();
    assert!(muscle.0.wait().unwrap().success(), "{last_words:?}");

    let since = |kind: &str| -> Vec<Value> {
        let show = format!(
            "log show --log paired/muscle/log --from 2025-06-05T17:00:00Z --type {kind} --json"
        );
        lines(&scratch.exits(0, &show).out).into_iter().map(|mut one| one["data"].take()).collect()
    };
    let ending = printed(&scratch, "paired", "ending.json");
    let orders: Value =
        since("order_requested").iter().map(|order| order["action"].clone()).collect();
    assert_keeps(&orders, &ending["orders"], "orders");
    assert_keeps(&since("position_closed").into(), &json!([ending["position_closed"]]), "closed");
    for kind in ["account_opened", "halt_lifted", "book_corrected", "position_opened"] {
        assert_eq!(since(kind).len(), 0, "{kind}");
    }

    let restarted = scratch.json("state --log paired/muscle/log --at 2025-06-05T17:00:01Z");
    let before = printed(&scratch, "paired", "state.json");
    for kept in ["/halts", "/standing/daily", "/standing/overall", "/positions/0/stop"] {
        assert_eq!(
            restarted["muscle"].pointer(kept).unwrap(),
            before["muscle"].pointer(kept).unwrap()
        );
    }
    assert_eq!(scratch.json("replay --log paired/muscle/log")["first_difference"], Value::Null);
}

/// Copies a log, as if a build had written it that differs as `change` says.
fn rewrite(scratch: &Scratch, from: &str, to: &str, change: impl Fn(&mut Event)) {
    let (source, target) = (Log::on_disk(scratch.path(from)), Log::on_disk(scratch.path(to)));
    for name in source.streams().unwrap() {
        let mut records: Vec<Record> =
            source.records(&name, 1).unwrap().map(Result::unwrap).collect();
        records.iter_mut().for_each(|record| change(&mut record.event));
        let mut writer =
            RecordWriter::new(target.writer(&name, WriterOptions::default()).unwrap().0);
        writer.push(&records);
        writer.finish().unwrap();
    }
}

fn edit_resolved(event: &mut Event, edit: impl Fn(&mut Value)) {
    if let Event::ConfigLoaded(ConfigLoaded { resolved: Some(resolved), .. }) = event {
        let mut keys = serde_json::from_str(resolved).unwrap();
        edit(&mut keys);
        *resolved = keys.to_string();
    }
}

const BACKTEST: &str =
    "backtest prices.csv --symbol BTCUSD --config backtest/config --to 2025-06-06";

#[test]
fn a_log_keeps_the_defaults_that_it_ran_with() {
    let scratch = stored();
    let others = "--set initial_balance=20000 --set kill_at_fraction=0.5 --set symbols.BTCUSD.commission_pct=0.002";
    let summary = scratch.json(&format!("{BACKTEST} {others} --log stated"));
    // As a build with those defaults would have it: the owner's file says nothing of them.
    let silent = fs::read_to_string(scratch.path("backtest/config/compliance.yaml")).unwrap();
    rewrite(&scratch, "stated", "unstated", |event| {
        if let Event::ConfigLoaded(loaded) = event {
            loaded.compliance.clone_from(&silent);
        }
    });
    let standing =
        |log: &str| scratch.json(&format!("state --log {log}"))["muscle"]["standing"].take();
    let found = standing("unstated");
    assert_eq!((&found, &found["balance"]), (&standing("stated"), &summary["final_balance"]));
    let limit = |part: &str| found["overall"][part].as_f64().unwrap();
    assert!((18_400.0..20_000.0).contains(&limit("floor")), "{found}");
    assert_eq!((limit("kill") - limit("floor")).round(), 800.0);
}

#[test]
fn a_config_that_cannot_be_read_stops_whatever_needs_it() {
    let scratch = stored();
    let spoil = |event: &mut Event| {
        if let Event::ConfigLoaded(loaded) = event {
            loaded.compliance += "from_the_future: 1\n";
        }
    };
    rewrite(&scratch, "paired/muscle/log", "spoilt", spoil);
    for command in [
        "state",
        "replay",
        "compare",
        "log export --out tables",
        "lab scorecard",
        "muscle --config paired/muscle --feed prices.csv --symbol BTCUSD --listen 127.0.0.1:0",
    ] {
        let printed = scratch.exits(1, &format!("{command} --log spoilt"));
        let cause = "cannot be read: compliance.yaml, `from_the_future`";
        assert!(
            printed.out.is_empty() && printed.err.contains(cause),
            "{command}: {}",
            printed.err
        );
    }
    // The records themselves can still be looked at and saved.
    scratch.exits(0, "log show --log spoilt --limit 3");
    scratch.exits(0, "log backup --log spoilt --to saved");
}

#[test]
fn across_revisions_replay_says_so_lists_the_differences_and_reaches_the_end() {
    let scratch = stored();
    scratch.exits(0, &format!("{BACKTEST} --log own"));
    // To the replay, a wider stop in the config looks like a rule that sets one.
    let decide_otherwise = |event: &mut Event| {
        edit_resolved(event, |keys| keys["compliance"]["stop_atr_h4"] = json!(3));
    };
    rewrite(&scratch, "own", "same", decide_otherwise);
    assert!(scratch.exits(1, "replay --log same").out.starts_with("Replay first differs"));

    rewrite(&scratch, "same", "other", |event| {
        if let Event::Started(started) = event {
            started.rules_revision = RulesRevision(0);
        }
    });
    let replayed = scratch.json("replay --log other");
    assert_eq!(
        (&replayed["identical"], &replayed["other_revisions"]),
        (&json!(false), &json!([0]))
    );
    let trades = scratch.exits(0, "log show --log own --type position_opened").out.lines().count();
    assert_eq!((trades, &replayed["decided_otherwise"]["risk_approved"]["count"]), (3, &json!(3)));
    let told = scratch.exits(0, "replay --log other").out;
    assert!(
        told.contains("revision 0 of the rules") && told.contains("risk_approved: 3"),
        "{told}"
    );
    assert!(scratch.exits(0, "compare --log other").err.contains("under revision 0"));
}
