#![cfg(test)]

mod audit;
mod bar_paths;
mod context;
mod detail;
mod fills;
mod look_ahead;
mod mirror;
mod orders;
mod regime;
mod replaying;
mod reports;
mod reruns;
mod scorecard;
mod support;
mod target_volatility;
