//! Two ends of a link, each with a log in memory, and the frames between them.
#![cfg(test)]

mod copying;
mod handshake;
mod support;
