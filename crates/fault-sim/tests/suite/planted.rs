//! Bugs that the simulator must catch, each by the invariant that is there for it.

use std::io;
use std::sync::Arc;

use rickbrain_fault_sim::{Invariant, Tamper, simulate};
use rickbrain_journal::storage::{Listed, Lock, ReadFile, WriteFile};
use rickbrain_journal::{MemoryStorage, Storage};

const SEEDS_MAX: u64 = 200;

pub(crate) fn assert_caught<T: Tamper>(plant: impl Fn() -> T, by: Invariant) {
    assert_caught_from(1, plant, by);
}

/// For a bug that few runs meet, the search starts at a seed that did, to keep the test quick.
pub(crate) fn assert_caught_from<T: Tamper>(first: u64, plant: impl Fn() -> T, by: Invariant) {
    let breaks_it = |&seed: &u64| {
        simulate(seed, &mut plant()).violation.is_some_and(|found| found.invariant == by)
    };
    let seed = (first..first + SEEDS_MAX).find(breaks_it);
    println!("`{by}` first fails at seed {seed:?}");
    assert!(seed.is_some(), "`{by}` held for {SEEDS_MAX} seeds");
}

/// Rewrites each of the gateway's lines, field by field.
pub(crate) struct Commands(pub(crate) fn(&mut Vec<String>));

impl Tamper for Commands {
    fn command(&mut self, line: String) -> Vec<String> {
        let mut fields = line.split(' ').map(str::to_owned).collect();
        self.0(&mut fields);
        vec![fields.join(" ")]
    }
}

pub(crate) fn is_order(fields: &[String], verb: &str) -> bool {
    fields[0] == "ORDER" && fields[4] == verb
}

pub(crate) fn is_entry(fields: &[String]) -> bool {
    is_order(fields, "BUY") || is_order(fields, "SELL")
}

/// A sync that is put off until the next write.
struct LateSync<T>(T);

impl WriteFile for LateSync<Box<dyn WriteFile>> {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.sync().and_then(|()| self.0.append(bytes))
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident),*) -> $output:ty;)*) => {$(
        fn $name(&self, $($argument: &str),*) -> $output {
            self.0.$name($($argument),*)
        }
    )*};
}

impl Storage for LateSync<MemoryStorage> {
    fn create(&self, path: &str) -> io::Result<Box<dyn WriteFile>> {
        Ok(Box::new(LateSync(self.0.create(path)?)))
    }

    forward! {
        describe(path) -> String;
        list(path) -> io::Result<Vec<Listed>>;
        create_directory(path) -> io::Result<()>;
        sync_directory(path) -> io::Result<()>;
        open(path) -> io::Result<Box<dyn ReadFile>>;
        rename(from, to) -> io::Result<()>;
        remove(path) -> io::Result<()>;
        try_lock(path) -> io::Result<Option<Box<dyn Lock>>>;
    }
}

impl Tamper for LateSync<()> {
    fn storage(&mut self, disk: MemoryStorage) -> Arc<dyn Storage> {
        Arc::new(LateSync(disk))
    }
}

#[test]
fn sending_before_the_sync() {
    assert_caught(|| LateSync(()), Invariant::CommitFirst);
}

/// Sends an entry again after a timeout, with this much added to its id.
struct Resend {
    id_step: u64,
    last_entry: Option<String>,
    due: Option<String>,
}

impl Tamper for Resend {
    fn command(&mut self, line: String) -> Vec<String> {
        if line.contains(" BUY ") {
            let id: u64 = line.split(' ').nth(1).unwrap().parse().unwrap();
            self.last_entry = Some(line.replace(&id.to_string(), &(id + self.id_step).to_string()));
        } else if line.starts_with("ORDER") {
            self.last_entry = None;
        }
        self.due.take().into_iter().chain([line]).collect()
    }

    fn reply(&mut self, line: String) -> Vec<String> {
        if line.starts_with("RESULT") && line.contains(" 10012 ") {
            self.due = self.last_entry.take();
        }
        vec![line]
    }
}

#[test]
fn resending_on_timeout() {
    assert_caught(|| Resend { id_step: 0, last_entry: None, due: None }, Invariant::IntentOnce);
}

#[test]
fn resending_on_timeout_under_a_new_id() {
    assert_caught(|| Resend { id_step: 1 << 12, last_entry: None, due: None }, Invariant::OneEntry);
}

/// Takes the empty report of a terminal that has only just started for the truth, and so forgets
/// the positions that were open.
#[derive(Default)]
struct EmptyAsFlat {
    has_just_started: bool,
    forgotten: Vec<String>,
}

impl Tamper for EmptyAsFlat {
    fn reply(&mut self, line: String) -> Vec<String> {
        self.has_just_started |= line.starts_with("HELLO");
        if !line.starts_with("SNAPSHOT") {
            return vec![line];
        }
        let name = |row: &str| row.split(' ').take(2).collect::<String>();
        if std::mem::take(&mut self.has_just_started) {
            self.forgotten.extend(line.split(';').skip(1).map(name));
        }
        let rows = line.split(';').filter(|row| !self.forgotten.contains(&name(row)));
        vec![rows.collect::<Vec<_>>().join(";")]
    }
}

#[test]
fn reading_an_empty_report_as_flat() {
    assert_caught_from(57, EmptyAsFlat::default, Invariant::OneEntry);
}

/// A recovery that takes the last sound commit for a torn one.
struct EagerRecovery {
    starts_left: u32,
}

impl Tamper for EagerRecovery {
    fn before_start(&mut self, disk: &MemoryStorage) {
        let Some(starts_left) = self.starts_left.checked_sub(1) else { return };
        self.starts_left = starts_left;
        let names = |path: &str| disk.list(path).unwrap().into_iter().map(|entry| entry.name);
        for stream in names("").filter(|name| name.starts_with("muscle")) {
            let last = names(&stream).rfind(|name| name.ends_with(".seg"));
            let Some(path) = last.map(|name| format!("{stream}/{name}")) else { continue };
            let bytes = disk.read(&path).unwrap();
            if let Ok(mut file) = disk.create(&path) {
                let _ = file.append(&bytes[..bytes.len().saturating_sub(1)]);
            }
        }
    }
}

#[test]
fn dropping_a_commit_in_recovery() {
    assert_caught(|| EagerRecovery { starts_left: 8 }, Invariant::NothingLost);
}

#[test]
fn leaving_the_stop_for_later() {
    let bug = |fields: &mut Vec<String>| {
        if is_entry(fields) {
            fields[7] = "0".into();
        }
    };
    assert_caught(|| Commands(bug), Invariant::AlwaysAStop);
}

#[test]
fn buying_ten_times_the_size() {
    let bug = |fields: &mut Vec<String>| {
        if is_entry(fields) {
            fields[5] = format!("{:.2}", fields[5].parse::<f64>().unwrap() * 10.0);
        }
    };
    assert_caught_from(61, || Commands(bug), Invariant::FloorsHold);
}

#[test]
fn asking_again_for_the_last_millisecond() {
    let bug = |fields: &mut Vec<String>| {
        if fields[0] == "WATCH" {
            fields[3] = "0".into();
        }
    };
    assert_caught(|| Commands(bug), Invariant::TicksOnce);
}

#[test]
fn never_asking_about_an_order_in_doubt() {
    let bug = |fields: &mut Vec<String>| {
        if fields[0] == "QUERY" {
            fields.truncate(2);
        }
    };
    assert_caught(|| Commands(bug), Invariant::TradingResumes);
}

/// Rewrites each row of the Expert Advisor's lines, field by field, given the line's first word.
struct Replies(fn(&str, &mut Vec<String>));

impl Tamper for Replies {
    fn reply(&mut self, line: String) -> Vec<String> {
        let kind = line.split(' ').next().unwrap();
        let rewrite = |row: &str| {
            let mut fields = row.split(' ').map(str::to_owned).collect();
            self.0(kind, &mut fields);
            fields.join(" ")
        };
        vec![line.split(';').map(rewrite).collect::<Vec<_>>().join(";")]
    }
}

fn add_to(field: &mut String, amount: f64) {
    *field = (field.parse::<f64>().unwrap() + amount).to_string();
}

#[test]
fn taking_the_account_for_poorer_than_it_is() {
    let bug = |_: &str, fields: &mut Vec<String>| {
        if fields[0] == "SNAPSHOT" {
            add_to(&mut fields[5], -6_000.0);
        }
    };
    assert_caught(|| Replies(bug), Invariant::HealthyIsLeftAlone);
}

#[test]
fn booking_a_deal_to_the_day_before() {
    let bug = |kind: &str, fields: &mut Vec<String>| {
        if kind == "DEALS" && fields.len() > 2 {
            add_to(&mut fields[1], -86_400_000.0);
        }
    };
    assert_caught(|| Replies(bug), Invariant::FloorsAreTheFirms);
}

#[test]
fn taking_a_loss_for_a_profit() {
    let bug = |_: &str, fields: &mut Vec<String>| {
        if fields[0] == "POSITION" {
            fields[12] = fields[12].trim_start_matches('-').to_owned();
        } else if fields[0] == "SNAPSHOT" {
            fields[5] = "200000".into();
        }
    };
    assert_caught(|| Replies(bug), Invariant::FiguresAgree);
}

#[test]
fn missing_a_release() {
    let bug = |kind: &str, fields: &mut Vec<String>| {
        if kind == "CALENDAR" && fields.len() == 6 {
            fields[2] = "JPY".into();
        }
    };
    assert_caught(|| Replies(bug), Invariant::NewsIsRespected);
}

#[test]
fn filling_more_than_was_asked_for() {
    let bug = |fields: &mut Vec<String>| {
        if is_entry(fields) {
            add_to(&mut fields[5], 0.25);
        }
    };
    assert_caught(|| Commands(bug), Invariant::SelfChecksHold);
}
