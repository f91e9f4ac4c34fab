//! One processor for a backtest and its program, which only ever take turns.
//!
//! Left alone, Linux wakes each on a processor that is idle, and that costs more than a quick answer
//! does. But whatever a program starts is confined with it, so they part at any sign of real work.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// An answer that takes this long is real work.
pub(crate) const PATIENCE: Duration = Duration::from_millis(50);
/// They part after so many answers too, so that the system can move them off a busy processor.
const ANSWERS_TOGETHER: u32 = 8_192;
const ANSWERS_APART: u32 = 128;

pub(crate) struct Sharing {
    program: Pid,
    allowed: CpuSet,
    /// Since they last parted.
    quick_answers: u32,
    answers_apart: u32,
}

impl Sharing {
    /// For the calling thread, which is then the one to ask, and to drop this.
    pub(crate) fn with(program: Pid) -> Option<Self> {
        let allowed = sched_getaffinity(None).ok()?;
        Some(Self { program, allowed, quick_answers: 0, answers_apart: ANSWERS_APART })
    }

    fn is_on(&self) -> bool {
        self.quick_answers >= self.answers_apart
    }

    pub(crate) fn note_quick_answer(&mut self) {
        self.quick_answers = self.quick_answers.saturating_add(1);
        if self.quick_answers == self.answers_apart {
            let mut here = CpuSet::new();
            here.set(sched_getcpu().min(CpuSet::MAX_CPU - 1));
            // A refusal costs only time.
            let _ = sched_setaffinity(Some(self.program), &here)
                .and_then(|()| sched_setaffinity(None, &here));
        } else if self.quick_answers == self.answers_apart.saturating_add(ANSWERS_TOGETHER) {
            self.part();
        }
    }

    /// A program that works now and then, as in training a model, is soon left alone for good.
    pub(crate) fn note_slow_answer(&mut self) {
        let factor = if self.is_on() { 8 } else { 1 };
        self.part();
        self.answers_apart = self.answers_apart.saturating_mul(factor);
    }

    fn part(&mut self) {
        if self.is_on() {
            let _ = sched_setaffinity(None, &self.allowed);
            self.release(self.program);
        }
        self.quick_answers = 0;
    }

    /// With its threads and its children. Any of them may have ended.
    fn release(&self, process: Pid) {
        let pid_of = |text: &str| Pid::from_raw(text.parse().ok()?);
        let threads = fs::read_dir(format!("/proc/{}/task", process.as_raw_nonzero()));
        for thread in threads.into_iter().flatten().flatten() {
            let Some(id) = thread.file_name().to_str().and_then(pid_of) else { continue };
            let _ = sched_setaffinity(Some(id), &self.allowed);
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            children.split_whitespace().filter_map(pid_of).for_each(|child| self.release(child));
        }
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        self.part();
    }
}
