//! One connection at a time: its bytes, its lines, and the hello that makes them trusted.
//! Every time here is by a steady clock.

use std::collections::VecDeque;

use rickbrain_events::{Span, Timestamp};

use crate::Secret;
use crate::fields::word;

pub const PROTOCOL_VERSION: &str = "2";
const HELLO_BYTES_MAX: usize = 256;
/// A snapshot of 20,000 positions.
const LINE_BYTES_MAX: usize = 4 << 20;
const HELLO_TIMEOUT: Span = Span::seconds(5);
/// The Expert Advisor beats every second, unless a call of the terminal's blocks it.
const SILENCE_MAX: Span = Span::seconds(20);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Heard {
    Opened,
    Message(String),
    Closed(String),
    /// Something said hello, and was turned away.
    Refused(String),
}

#[derive(Debug)]
enum Stage {
    Closed,
    Hello { nonce: String },
    Proof { nonces: String },
    Trusted,
}

#[derive(Debug)]
pub struct Wire {
    secret: Secret,
    stage: Stage,
    deadline: Timestamp,
    partial: Vec<u8>,
    heard: VecDeque<Heard>,
    unsent: Vec<u8>,
    has_beaten: bool,
}

impl Wire {
    pub(crate) fn new(secret: Secret) -> Self {
        let (stage, deadline) = (Stage::Closed, Timestamp::NEVER);
        let (partial, heard, unsent, has_beaten) = Default::default();
        Self { secret, stage, deadline, partial, heard, unsent, has_beaten }
    }

    /// False once the connection should be closed, after what is unsent has been tried.
    pub fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Closed)
    }

    /// A connection has been accepted. `nonce` must be drawn afresh for it.
    pub fn open(&mut self, now: Timestamp, nonce: [u8; 16]) {
        self.close("it has dialled again");
        self.unsent.clear();
        self.stage = Stage::Hello { nonce: hex::encode(nonce) };
        self.deadline = now + HELLO_TIMEOUT;
    }

    /// Half a line goes with its connection, so a message that was cut off is never read.
    pub fn close(&mut self, reason: &str) {
        if let Stage::Trusted = std::mem::replace(&mut self.stage, Stage::Closed) {
            self.heard.push_back(Heard::Closed(reason.to_owned()));
        }
        self.partial = Vec::new();
    }

    pub fn receive(&mut self, now: Timestamp, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let limit = match self.stage {
                Stage::Closed => return,
                Stage::Hello { .. } | Stage::Proof { .. } => HELLO_BYTES_MAX,
                Stage::Trusted => {
                    self.deadline = now + SILENCE_MAX;
                    LINE_BYTES_MAX
                }
            };
            if self.partial.len() + piece.len() > limit {
                return self.close(&format!("it sent a message of over {limit} bytes"));
            }
            self.partial.extend_from_slice(piece);
            if self.partial.pop_if(|byte| *byte == b'\n').is_some() {
                let line = String::from_utf8_lossy(&self.partial).into_owned();
                self.partial.clear();
                self.take_line(now, line);
            }
        }
    }

    /// What must be written to the connection.
    pub fn take_unsent(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.unsent)
    }

    pub(crate) fn next(&mut self, now: Timestamp) -> Option<Heard> {
        if self.is_open() && now > self.deadline {
            self.close(&format!("the Expert Advisor has been silent for {SILENCE_MAX}"));
        }
        self.heard.pop_front()
    }

    pub(crate) fn next_message(&self) -> Option<&str> {
        match self.heard.front()? {
            Heard::Message(message) => Some(message),
            _ => None,
        }
    }

    /// For how long a trusted peer has said nothing.
    pub(crate) fn silence(&self, now: Timestamp) -> Option<Span> {
        matches!(self.stage, Stage::Trusted).then(|| now + SILENCE_MAX - self.deadline)
    }

    /// Whether a heartbeat has come since this was last asked.
    pub(crate) fn take_beat(&mut self) -> bool {
        std::mem::take(&mut self.has_beaten)
    }

    /// Whether a command would now go to the peer whose messages are being read.
    pub(crate) fn is_current(&self) -> bool {
        matches!(self.stage, Stage::Trusted) && !self.heard.contains(&Heard::Opened)
    }

    pub(crate) fn send(&mut self, command: &str) {
        if self.is_current() {
            self.write(command);
        }
    }

    /// Hangs up, with a reason for the chart. What the peer has said since is not read.
    pub(crate) fn refuse(&mut self, reason: &str) {
        self.write(&format!("REFUSED {}", word(reason)));
        self.stage = Stage::Closed;
        self.partial = Vec::new();
        self.heard = VecDeque::from([Heard::Refused(reason.to_owned())]);
    }

    fn write(&mut self, line: &str) {
        self.unsent.extend(line.bytes().chain(*b"\n"));
    }

    fn take_line(&mut self, now: Timestamp, line: String) {
        if let Stage::Trusted = self.stage {
            self.has_beaten |= line == "BEAT";
            return self.heard.extend((line != "BEAT").then_some(Heard::Message(line)));
        }
        match (&self.stage, line.split(' ').collect::<Vec<_>>().as_slice()) {
            (Stage::Hello { nonce }, ["HELLO", PROTOCOL_VERSION, theirs]) => {
                let nonces = format!("{theirs} {nonce}");
                let proof = self.secret.prove(&format!("muscle {nonces}"));
                self.write(&format!("CHALLENGE {nonce} {proof}"));
                self.stage = Stage::Proof { nonces };
            }
            (Stage::Hello { .. }, ["HELLO", version, ..]) if *version != PROTOCOL_VERSION => {
                self.turn_away(&format!(
                    "the Expert Advisor speaks protocol {:.10}, and this muscle speaks \
                     {PROTOCOL_VERSION}; install the one that `rickbrain init` writes",
                    version.escape_debug().to_string()
                ));
            }
            (Stage::Proof { nonces }, ["PROOF", proof])
                if self.secret.is_proved(&format!("expert {nonces}"), proof) =>
            {
                (self.stage, self.deadline) = (Stage::Trusted, now + SILENCE_MAX);
                self.heard.push_back(Heard::Opened);
            }
            (Stage::Proof { .. }, _) => self.turn_away(
                "the Expert Advisor has another secret; copy the one that `rickbrain init` wrote \
                 to MQL5\\Files\\RickBrain\\secret.txt",
            ),
            _ => self.stage = Stage::Closed,
        }
    }

    /// As `refuse`, for a stranger: what the last trusted peer said is still to be read.
    fn turn_away(&mut self, reason: &str) {
        self.write(&format!("REFUSED {}", word(reason)));
        self.stage = Stage::Closed;
        self.heard.push_back(Heard::Refused(reason.to_owned()));
    }
}
