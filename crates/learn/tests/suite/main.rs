#![cfg(test)]

mod planted;
mod shared_data;
