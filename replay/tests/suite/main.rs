#![cfg(test)]

mod audit;
mod context;
mod fills;
mod look_ahead;
mod replaying;
mod reports;
mod reruns;
mod scorecard;
mod support;
