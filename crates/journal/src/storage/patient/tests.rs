use std::cell::Cell;
use std::ops::Range;

use super::*;

const NEVER: Range<u64> = 0..0;
const FOR_EVER: Range<u64> = 0..u64::MAX;

/// Real files under Windows' rules, on a clock of its own.
struct Windows {
    now: Cell<Duration>,
    /// The milliseconds in which a scanner holds each name.
    scans: [(&'static str, Range<u64>); 3],
    /// A reader has the old file open, which lets it be moved and not replaced.
    is_read: bool,
}

impl Windows {
    fn new([new, file, aside]: [Range<u64>; 3], is_read: bool) -> Self {
        let scans = [("new", new), ("file", file), ("aside", aside)];
        Self { now: Cell::default(), scans, is_read }
    }

    fn is_scanned(&self, path: &Path) -> bool {
        let now = self.now.get().as_millis() as u64;
        self.scans.iter().any(|(name, times)| path.ends_with(name) && times.contains(&now))
    }

    /// The outcome, and what the file then holds.
    fn replace(&self) -> (io::Result<Replaced>, String) {
        let folder = tempfile::tempdir().unwrap();
        let [new, file, aside] = ["new", "file", "aside"].map(|name| folder.path().join(name));
        fs::write(&new, "new").unwrap();
        fs::write(&file, "old").unwrap();
        (replace_on(self, &new, &file, &aside), fs::read_to_string(&file).unwrap())
    }
}

impl System for Windows {
    fn code(&self, error: &io::Error) -> Option<i32> {
        error.raw_os_error()
    }

    fn pause(&self, span: Duration) {
        self.now.set(self.now.get() + span);
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        // A held source and a held target are reported differently.
        if self.is_scanned(from) {
            Err(io::Error::from_raw_os_error(SHARING_VIOLATION))
        } else if to.exists() && (self.is_read || self.is_scanned(to)) {
            Err(io::Error::from_raw_os_error(ACCESS_DENIED))
        } else {
            // It takes a moment, in which a scanner can come.
            self.pause(Duration::from_millis(1));
            fs::rename(from, to)
        }
    }
}

#[test]
fn a_scanner_on_either_file_at_any_step_only_delays_a_replacement() {
    let scans = [NEVER, 0..3, 0..900, 2..1_500, 800..4_000];
    for (new, file) in scans.iter().flat_map(|new| scans.iter().map(move |file| (new, file))) {
        for is_read in [false, true] {
            let windows = Windows::new([new.clone(), file.clone(), FOR_EVER], is_read);
            let (outcome, held) = windows.replace();
            assert!(outcome.is_ok() && held == "new", "{new:?} {file:?} {is_read}: {outcome:?}");
        }
    }
}

#[test]
fn a_reader_that_stays_costs_no_wait() {
    let windows = Windows::new([NEVER; 3], true);
    assert_eq!(windows.replace().0.unwrap(), Replaced::OldMovedAside);
    assert_eq!(windows.now.get(), Duration::from_millis(2), "the two renames");
}

#[test]
fn a_scanner_that_never_lets_go_is_reported_in_time_and_the_old_file_stays() {
    for scans in [[FOR_EVER, NEVER, NEVER], [NEVER, FOR_EVER, NEVER]] {
        let windows = Windows::new(scans, false);
        let (outcome, held) = windows.replace();
        assert_eq!((outcome.unwrap_err().raw_os_error(), &*held), (Some(SHARING_VIOLATION), "old"));
        assert!((PATIENCE..=PATIENCE + PAUSE_MAX).contains(&windows.now.get()));
    }
}

#[test]
fn the_old_file_comes_back_if_the_new_one_is_seized_between_the_steps() {
    let windows = Windows::new([1..u64::MAX, NEVER, 0..9_000], true);
    let (outcome, held) = windows.replace();
    assert_eq!((outcome.unwrap_err().raw_os_error(), &*held), (Some(SHARING_VIOLATION), "old"));
}

#[test]
fn any_other_error_is_reported_at_once() {
    const DISK_FULL: i32 = 112;
    let windows = Windows::new([NEVER; 3], false);
    let outcome = retry_on(&windows, || Err::<(), _>(io::Error::from_raw_os_error(DISK_FULL)));
    assert!(outcome.is_err() && windows.now.get().is_zero());
}
