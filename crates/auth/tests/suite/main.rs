#![cfg(test)]

mod claims;
mod complaints;
mod crashes;
mod signatures;
mod support;
