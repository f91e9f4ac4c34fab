#![cfg(test)]

mod challenges;
mod models;
mod runs;
mod support;
mod trials;
