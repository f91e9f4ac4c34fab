#![cfg(test)]

mod floating;
mod journals;
mod mt4;
mod mt5;
mod refusals;
mod rules;
mod support;
