//! Replication between hosts, without sockets or clocks: frames and the time go in, frames come out.
//!
//! The muscle and its brain are *partners*: each writes one stream and copies the other's. A mirror
//! copies both and writes none. Frames come by TLS, which has proved the other end's key and that
//! they are whole and in order. `schemas/link.md` gives the protocol.

pub mod branches;
mod copies;
mod endpoint;
mod hello;
mod message;
mod sending;
mod session;

pub use endpoint::{Comparison, ConnectionId, Frame, Link, Partner};
pub use hello::{HostKind, PairedAs};
pub use message::{Ailments, FRAME_BYTES_MAX, PROTOCOL, Pulse, Tip};
pub use session::{Breach, SILENCE_MAX};
