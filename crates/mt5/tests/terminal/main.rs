//! The real Expert Advisor in the test terminal, against the real gateway and risk engine.
//! Run it with `mql5/test`, which builds the terminal.
#![cfg(test)]

/// Runs a scenario twice: in a terminal with none of the habits that nobody has measured, and in
/// one with all of them.
macro_rules! scenarios {
    ($(fn $name:ident($habits:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn run($habits: Habits) $body

            #[test]
            fn plain() {
                run(Habits::Plain);
            }

            #[test]
            fn awkward() {
                run(Habits::Awkward);
            }
        }
    )*};
}

mod brokers;
mod charts;
mod crashes;
mod cutoffs;
mod doctor;
mod garbled;
mod guard;
mod habits;
mod instructions;
mod live;
mod many_symbols;
mod modes;
mod orders;
mod port;
mod prices;
mod reconciling;
mod rig;
mod service;
mod set_up;
mod slow_calls;
mod terminal;
mod terms;
mod untidy;
