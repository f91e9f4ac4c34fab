#![cfg(test)]

mod chance;
mod examples;
mod shared_data;
