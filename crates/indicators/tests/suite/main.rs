#![cfg(test)]

mod carried;
mod chart;
mod entropy;
mod examples;
mod market;
mod properties;
mod shared_data;
