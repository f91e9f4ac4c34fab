//! Lines over a loopback socket or pipes, each within a deadline and a size.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::ops::Range;
use std::time::{Duration, Instant};

pub(crate) const LINE_BYTES_MAX: usize = 4 << 20;
const READ_BYTES: usize = 8 << 10;

/// Dropping it hangs up.
pub(crate) struct Line {
    wire: Box<dyn Wire>,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    line: Vec<u8>,
}

pub(crate) enum Trouble {
    Late,
    TooLong,
    Closed,
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Self::Late,
            _ => Self::Closed,
        }
    }
}

/// By real time, which no record depends on. None is no deadline.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) const NONE: Self = Self(None);

    pub(crate) fn after(time: Duration) -> Self {
        Self(Some(now() + time))
    }

    pub(crate) fn left(self) -> Result<Option<Duration>, Trouble> {
        let left = self.0.map(|end| end.saturating_duration_since(now()));
        if left == Some(Duration::ZERO) { Err(Trouble::Late) } else { Ok(left) }
    }
}

#[expect(clippy::disallowed_methods, reason = "a program's time is up by the world's clock")]
pub(crate) fn now() -> Instant {
    Instant::now()
}

/// A call waits for `within` at most, or without end for none.
pub(crate) trait Wire: Send {
    fn write(&mut self, bytes: &[u8], within: Option<Duration>) -> io::Result<usize>;
    fn read(&mut self, buffer: &mut [u8], within: Option<Duration>) -> io::Result<usize>;
}

struct Socket {
    stream: TcpStream,
    timeout: Option<Duration>,
}

impl Socket {
    /// Rounded up, it is the same for every prompt answer, and so is seldom set.
    fn set_timeout(&mut self, within: Option<Duration>) -> io::Result<()> {
        let tenths = |time: Duration| u32::try_from(time.as_millis() / 100 + 1).unwrap_or(u32::MAX);
        let timeout = within.map(|time| Duration::from_millis(100) * tenths(time));
        if std::mem::replace(&mut self.timeout, timeout) != timeout {
            self.stream.set_write_timeout(timeout)?;
            self.stream.set_read_timeout(timeout)?;
        }
        Ok(())
    }
}

impl Wire for Socket {
    fn write(&mut self, bytes: &[u8], within: Option<Duration>) -> io::Result<usize> {
        self.set_timeout(within)?;
        self.stream.write(bytes)
    }

    fn read(&mut self, buffer: &mut [u8], within: Option<Duration>) -> io::Result<usize> {
        self.set_timeout(within)?;
        self.stream.read(buffer)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // It may be gone already.
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

impl Line {
    pub(crate) fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        Ok(Self::over(Socket { stream, timeout: None }))
    }

    pub(crate) fn over(wire: impl Wire + 'static) -> Self {
        let (wire, buffer) = (Box::new(wire), vec![0; READ_BYTES].into());
        Self { wire, buffer, unread: 0..0, line: Vec::new() }
    }

    pub(crate) fn send(&mut self, mut bytes: &[u8], deadline: Deadline) -> Result<(), Trouble> {
        while !bytes.is_empty() {
            match self.wire.write(bytes, deadline.left()?) {
                Ok(0) => return Err(Trouble::Closed),
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// A program that sends a byte at a time has no more time than any other.
    pub(crate) fn receive(&mut self, deadline: Deadline) -> Result<&[u8], Trouble> {
        self.line.clear();
        loop {
            let within = deadline.left()?;
            if self.unread.is_empty() {
                match self.wire.read(&mut self.buffer, within) {
                    Ok(0) => return Err(Trouble::Closed),
                    Ok(count) => self.unread = 0..count,
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Err(error) => return Err(error.into()),
                }
            }
            let bytes = &self.buffer[self.unread.clone()];
            let end = bytes.iter().position(|&byte| byte == b'\n');
            self.line.extend(&bytes[..end.unwrap_or(bytes.len())]);
            self.unread.start += end.map_or(bytes.len(), |end| end + 1);
            if self.line.len() > LINE_BYTES_MAX {
                return Err(Trouble::TooLong);
            }
            if end.is_some() {
                return Ok(&self.line);
            }
        }
    }
}
