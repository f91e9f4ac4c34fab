#![cfg(test)]

mod files;
mod shared_data;
mod tape;
