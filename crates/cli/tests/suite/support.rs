//! The binary, in a scratch directory that holds a small market file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rickbrain_events::{Bar, Price, Symbol};
use rickbrain_market_data::Synthetic;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BACKTEST: &str = "backtest btc.csv --symbol BTCUSD --signals signals.csv";

pub(crate) struct Scratch(TempDir);

pub(crate) struct Printed {
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Scratch {
    /// With four days of bars in `btc.csv`, and one entry in `signals.csv`.
    pub(crate) fn new() -> Self {
        let (start, price) = ("2025-01-01".parse().unwrap(), Price::new(60_000, 0));
        let bars = Synthetic::new(Symbol::literal("BTCUSD"), 1, start, price).take(4 * 288);
        let row = |Bar { time, open, high, low, close, volume, .. }| {
            format!("{time},{open},{high},{low},{close},{volume}\n")
        };
        let scratch = Self(tempfile::tempdir().unwrap());
        let rows: String = bars.map(row).collect();
        scratch.write("btc.csv", format!("timestamp,open,high,low,close,volume\n{rows}"));
        scratch.write(
            "signals.csv",
            "timestamp,symbol,state,confidence\n2025-01-04 00:00,BTCUSD,1,0.9\n",
        );
        scratch
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Writes `to` as a copy of `from` with some text replaced.
    pub(crate) fn edit(&self, from: &str, to: &str, [old, new]: [&str; 2]) {
        let text = fs::read_to_string(self.path(from)).unwrap();
        assert!(text.contains(old), "{old}");
        self.write(to, text.replacen(old, new, 1));
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rickbrain"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32, arguments: &str) -> Printed {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{out}\n{err}");
        Printed { out, err }
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.exits(0, &format!("{arguments} --json")).out).unwrap()
    }

    /// Every file and directory under `name`, with its bytes.
    pub(crate) fn tree(&self, name: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut found = BTreeMap::new();
        for entry in fs::read_dir(self.path(name)).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                found.extend(self.tree(&path));
            }
            found.insert(path.clone(), fs::read(path).unwrap_or_default());
        }
        found
    }
}
