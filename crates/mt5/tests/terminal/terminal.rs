//! The test terminal as a child process.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use rickbrain_events::{Lots, Money, Price, Span, Ticket, Timestamp};
use serde::Deserialize;
use tempfile::TempDir;

pub(crate) const SECRET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Habits {
    Plain,
    Awkward,
}

const AWKWARD: &str = "set readable_lies 1 timeout_is_error 1 connected_lingers 1 fragment_bytes 61 \
    count_includes_zero 0 reply_has_deal 0 history_lag_ms 1500 position_lag_ms 700 trade_events 0 \
    offline_is_blank 1 blank_ms 2000 bars_per_second 400 rollover_changes_ticket 1 \
    cold_ticks_ms 600 cold_rates_ms 800 calendar_ms 900 max_bars 5000 timeout_disconnects 1 \
    connect_lies 1 unlisted_error 5273 balance_lag_ms 1000 stop_sets_magic 1 orders_name_position 0 \
    checks_kept_levels 1 target_gains_gap 0";

/// The truth, as the terminal's broker has it.
#[derive(Debug, Deserialize)]
pub(crate) struct Truth {
    pub(crate) running: bool,
    pub(crate) balance: Money,
    pub(crate) equity: Money,
    pub(crate) margin: Money,
    pub(crate) orders: usize,
    /// Of the files between the Expert Advisor and the service.
    pub(crate) feed_opens: u64,
    pub(crate) calendar_calls: u64,
    pub(crate) chart: String,
    pub(crate) positions: Vec<Held>,
    pub(crate) deals: Vec<Dealt>,
    pub(crate) requests: Vec<Request>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub(crate) struct Held {
    pub(crate) id: Ticket,
    pub(crate) is_buy: bool,
    pub(crate) volume: Lots,
    pub(crate) price: Price,
    pub(crate) stop: Price,
    pub(crate) target: Price,
    pub(crate) swap: Money,
    pub(crate) magic: u64,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Dealt {
    pub(crate) r#type: u8,
    pub(crate) entry: u8,
    pub(crate) net: Money,
    pub(crate) server_ms: i64,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Request {
    pub(crate) price: Price,
    pub(crate) stop: Price,
    pub(crate) target: Price,
    pub(crate) deviation: u64,
    pub(crate) retcode: u32,
}

impl Truth {
    pub(crate) fn entries(&self) -> usize {
        self.deals.iter().filter(|deal| deal.r#type <= 1 && deal.entry == 0).count()
    }
}

pub(crate) struct Terminal {
    child: Child,
    answers: BufReader<ChildStdout>,
    files: TempDir,
    pub(crate) now: Timestamp,
}

impl Terminal {
    pub(crate) fn new(habits: Habits, now: Timestamp) -> Self {
        let built = PathBuf::from(std::env::var_os("RICKBRAIN_TERMINAL").expect("run mql5/test"));
        let files = TempDir::new().unwrap();
        let mut child = Command::new(built.join("terminal"))
            .args([built.join("RickBrain.so"), files.path().to_owned()])
            .arg(now.millis().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(files.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut terminal = Self { child, answers, files, now };
        terminal.answer();
        std::fs::create_dir(terminal.file("")).unwrap();
        std::fs::write(terminal.file("secret.txt"), format!("{SECRET}\r\n")).unwrap();
        if habits == Habits::Awkward {
            terminal.tell(AWKWARD);
        }
        terminal
    }

    pub(crate) fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.files.path().join("RickBrain").join(name)
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(self.files.path().join("log")).unwrap()
    }

    pub(crate) fn tell(&mut self, command: impl Display) {
        self.now = Timestamp::from_millis(self.ask(command).trim().parse().unwrap());
    }

    pub(crate) fn step(&mut self, at_most: Span) {
        self.tell(format!("step {}", at_most.millis()));
    }

    pub(crate) fn truth(&mut self) -> Truth {
        serde_json::from_str(&self.ask("state")).unwrap()
    }

    /// Ticks in UTC, as time, bid and ask. Those that are past become history at once.
    pub(crate) fn tape(
        &mut self,
        symbol: &str,
        ticks: impl Iterator<Item = (Timestamp, f64, f64)>,
    ) {
        let row =
            |(time, bid, ask): (Timestamp, _, _)| format!("{} {bid:.5} {ask:.5}\n", time.millis());
        std::fs::write(self.file("tape"), ticks.map(row).collect::<String>()).unwrap();
        self.tell(format!("tape {symbol} {}", self.file("tape").display()));
    }

    fn ask(&mut self, command: impl Display) -> String {
        let line = format!("{command}\n");
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        self.answer()
    }

    fn answer(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.answers.read_line(&mut line).unwrap(), 0, "{}", self.log());
        line
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // It ends when its input does, which waiting closes.
        self.child.wait().unwrap();
    }
}
