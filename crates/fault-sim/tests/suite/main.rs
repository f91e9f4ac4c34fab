#![cfg(test)]

mod outlines;
mod planted;
mod planted_for_traders;
mod sound;
