//! How far a run has come: a bar on a terminal, and now and then a line elsewhere.

use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use rickbrain_research::Progress;

const LINE_EVERY_SECONDS: u64 = 15;

pub(super) struct Meter {
    bar: ProgressBar,
    lines: AtomicU64,
}

impl Default for Meter {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::no_length().with_style(style), lines: AtomicU64::new(0) }
    }
}

impl Progress for Meter {
    fn begin(&self, stage: &str, trials: usize, known: usize) {
        if known > 0 {
            eprintln!("{stage}: {known} of {trials} trials are already done");
        } else if self.bar.is_hidden() && trials > 0 {
            eprintln!("{stage}: {trials} to run");
        }
        self.lines.store(0, Ordering::Relaxed);
        self.bar.reset();
        self.bar.set_length((trials - known) as u64);
        self.bar.set_message(stage.to_owned());
    }

    fn advance(&self) {
        self.bar.inc(1);
        let due = self.bar.elapsed().as_secs() / LINE_EVERY_SECONDS;
        if self.bar.is_hidden() && self.lines.fetch_max(due, Ordering::Relaxed) < due {
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
            eprintln!("{}: {done} of {all}", self.bar.message());
        }
    }

    fn end(&self) {
        self.bar.finish_and_clear();
    }
}
