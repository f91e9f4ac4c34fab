//! What a program prints goes to our standard error, so it is never taken for a result.

use std::io::{self, PipeReader, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use crate::Launch;
use crate::line::{Deadline, now};

/// Enough for the last words of a program that dies without a traceback.
const TAIL_BYTES: usize = 1_500;
/// A live host's standard error goes to a disk that the log needs.
const BYTES_A_MINUTE: usize = 64 << 10;

pub(crate) struct Output {
    tail: Arc<Mutex<Vec<u8>>>,
    pump: JoinHandle<()>,
}

impl Output {
    pub(crate) fn pump(mut pipe: PipeReader, launch: &Launch) -> io::Result<Self> {
        let Launch { strategy, is_live: is_rationed, is_muted, .. } = *launch;
        let tail = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&tail);
        let pump = Builder::new().spawn(move || {
            let (mut buffer, mut since, mut passed) = ([0; 8 << 10], now(), 0);
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                if let Ok(mut tail) = kept.lock() {
                    tail.extend(&buffer[..count]);
                    let excess = tail.len().saturating_sub(TAIL_BYTES);
                    tail.drain(..excess);
                }
                if is_muted {
                    continue;
                }
                if now() - since >= Duration::from_secs(60) {
                    (since, passed) = (now(), 0);
                }
                if passed > BYTES_A_MINUTE {
                    // It is slowed too, so that printing cannot take a processor from the hosts.
                    std::thread::sleep(Duration::from_micros(200));
                    continue;
                }
                // Nobody may be reading, which is no reason to stop the program.
                let _ = io::stderr().write_all(&buffer[..count]);
                passed += if is_rationed { count } else { 0 };
                if passed > BYTES_A_MINUTE {
                    let _ = writeln!(
                        io::stderr(),
                        "\n{strategy} prints too much; the rest of this minute is left out"
                    );
                }
            }
        })?;
        Ok(Self { tail, pump })
    }

    pub(crate) fn forget(&self) {
        if let Ok(mut tail) = self.tail.lock() {
            tail.clear();
        }
    }

    /// Once the program has ended. A child of its own may hold the pipe open, so this waits only a moment.
    pub(crate) fn last_words(&self) -> String {
        let deadline = Deadline::after(Duration::from_millis(300));
        while !self.pump.is_finished() && deadline.left().is_ok() {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.tail
            .lock()
            .map_or(String::new(), |tail| String::from_utf8_lossy(&tail).trim().to_owned())
    }
}
