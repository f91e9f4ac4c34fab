//! Lines over a loopback socket, each within a deadline and a size.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

pub(crate) const LINE_BYTES_MAX: usize = 4 << 20;

pub(crate) struct Line(BufReader<TcpStream>);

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

impl Line {
    pub(crate) fn new(socket: TcpStream) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        Ok(Self(BufReader::new(socket)))
    }

    pub(crate) fn send(&mut self, mut bytes: &[u8], deadline: Deadline) -> Result<(), Trouble> {
        let socket = self.0.get_mut();
        while !bytes.is_empty() {
            socket.set_write_timeout(deadline.left()?)?;
            match socket.write(bytes) {
                Ok(0) => return Err(Trouble::Closed),
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// A program that sends a byte at a time has no more time than any other.
    pub(crate) fn receive(&mut self, deadline: Deadline) -> Result<Vec<u8>, Trouble> {
        let mut line = Vec::new();
        loop {
            self.0.get_ref().set_read_timeout(deadline.left()?)?;
            let bytes = match self.0.fill_buf() {
                Ok([]) => return Err(Trouble::Closed),
                Ok(bytes) => bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error.into()),
            };
            let end = bytes.iter().position(|&byte| byte == b'\n');
            line.extend(&bytes[..end.unwrap_or(bytes.len())]);
            let taken = end.map_or(bytes.len(), |end| end + 1);
            self.0.consume(taken);
            if line.len() > LINE_BYTES_MAX {
                return Err(Trouble::TooLong);
            }
            if end.is_some() {
                return Ok(line);
            }
        }
    }

    pub(crate) fn hang_up(&self) {
        // It may be gone already.
        let _ = self.0.get_ref().shutdown(Shutdown::Both);
    }
}
