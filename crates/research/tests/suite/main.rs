#![cfg(test)]

mod challenges;
mod models;
mod parts;
mod runs;
mod support;
mod trials;
