#![cfg(test)]

mod digest;
mod files;
mod read_back;
mod shared_data;
mod stored;
mod tape;
