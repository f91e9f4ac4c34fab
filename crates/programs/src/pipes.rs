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
use crate::processor::{PATIENCE, Sharing};

/// It holds the program's ends until that has opened them.
pub(crate) struct Offer {
    ours: Pipes,
    theirs: (PipeReader, PipeWriter),
}

struct Pipes {
    questions: PipeWriter,
    answers: PipeReader,
    sharing: Option<Sharing>,
}

impl Offer {
    /// With what `start` says of it.
    pub(crate) fn new() -> io::Result<(Self, Value)> {
        let ((their_questions, questions), (answers, their_answers)) = (io::pipe()?, io::pipe()?);
        rustix::io::ioctl_fionbio(&questions, true)?;
        rustix::io::ioctl_fionbio(&answers, true)?;
        let described = json!([describe(&their_questions)?, describe(&their_answers)?]);
        let ours = Pipes { questions, answers, sharing: None };
        Ok((Self { ours, theirs: (their_questions, their_answers) }, described))
    }

    pub(crate) fn into_line(self, sharing: Option<Sharing>) -> Line {
        drop(self.theirs);
        Line::over(Pipes { sharing, ..self.ours })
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
        // On a shared processor, the program has mostly answered before this runs again.
        let read = match self.answers.read(buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.await_answer(within)?;
                self.answers.read(buffer)
            }
            read => read,
        };
        self.sharing.iter_mut().for_each(Sharing::note_quick_answer);
        read
    }
}

impl Pipes {
    fn await_answer(&mut self, mut within: Option<Duration>) -> io::Result<()> {
        if let Some(sharing) = &mut self.sharing {
            match wait(&self.answers, PollFlags::IN, Some(PATIENCE)) {
                Err(error) if error.kind() == ErrorKind::TimedOut => sharing.note_slow_answer(),
                waited => return waited,
            }
            within = within.map(|time| time.saturating_sub(PATIENCE));
        }
        wait(&self.answers, PollFlags::IN, within)
    }
}
