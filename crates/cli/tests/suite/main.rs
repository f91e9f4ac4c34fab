#![cfg(test)]

mod backtest;
mod demo;
mod forensics;
mod layers;
mod orders;
mod rates;
mod refusals;
mod stored;
mod support;
mod upgrade;
