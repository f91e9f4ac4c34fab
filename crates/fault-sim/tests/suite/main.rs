#![cfg(test)]

mod planted;
mod planted_for_traders;
mod sound;
