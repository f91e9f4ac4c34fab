//! Two pipes, which on Linux carry a question and its answer for less than half of what TCP costs.
//!
//! A program opens its ends by their paths under `/proc`, so no other child inherits them, and its
//! standard input stays free for a debugger.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};

use crate::line::{Line, Wire};

/// It holds the program's ends until that has opened them.
pub(crate) struct Offer {
    ours: Pipes,
    theirs: (PipeReader, PipeWriter),
}

struct Pipes {
    questions: PipeWriter,
    answers: PipeReader,
}

impl Offer {
    /// With what `start` says of it.
    pub(crate) fn new() -> io::Result<(Self, Value)> {
        let ((their_questions, questions), (answers, their_answers)) = (io::pipe()?, io::pipe()?);
        rustix::io::ioctl_fionbio(&questions, true)?;
        let described = json!([describe(&their_questions)?, describe(&their_answers)?]);
        let (ours, theirs) = (Pipes { questions, answers }, (their_questions, their_answers));
        Ok((Self { ours, theirs }, described))
    }

    pub(crate) fn into_line(self) -> Line {
        drop(self.theirs);
        Line::over(self.ours)
    }
}

fn describe(end: &impl AsRawFd) -> io::Result<Value> {
    let own = std::fs::canonicalize("/proc/self/fd")?;
    let path = own.join(end.as_raw_fd().to_string());
    let link = std::fs::read_link(&path)?;
    Ok(json!({ "path": path.to_string_lossy(), "link": link.to_string_lossy() }))
}

fn wait(pipe: &impl AsFd, until: PollFlags, within: Option<Duration>) -> io::Result<()> {
    let within = within.map(Timespec::try_from).transpose().map_err(io::Error::other)?;
    match poll(&mut [PollFd::new(pipe, until)], within.as_ref())? {
        0 => Err(ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}

impl Wire for Pipes {
    fn write(&mut self, bytes: &[u8], within: Option<Duration>) -> io::Result<usize> {
        match self.questions.write(bytes) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                wait(&self.questions, PollFlags::OUT, within)?;
                self.questions.write(bytes)
            }
            written => written,
        }
    }

    fn read(&mut self, buffer: &mut [u8], within: Option<Duration>) -> io::Result<usize> {
        wait(&self.answers, PollFlags::IN, within)?;
        self.answers.read(buffer)
    }
}
