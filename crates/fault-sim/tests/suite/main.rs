#![cfg(test)]

mod planted;
mod sound;
