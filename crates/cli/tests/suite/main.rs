#![cfg(test)]

mod backtest;
mod breaks;
mod clocks;
mod demo;
mod drawdown;
mod forensics;
mod hindsight;
mod layers;
mod link;
mod markets;
mod odds;
mod orders;
mod rates;
mod refusals;
mod review;
mod shares;
mod stored;
mod support;
mod upgrade;
mod warnings;
mod why;
