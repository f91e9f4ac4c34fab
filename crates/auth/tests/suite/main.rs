#![cfg(test)]

mod claims;
mod crashes;
mod signatures;
mod support;
