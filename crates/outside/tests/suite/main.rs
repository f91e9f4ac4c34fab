//! The clients against stand-ins on loopback, which answer as the services' documents say.
#![cfg(test)]

mod complaints;
mod dialects;
mod models;
mod openbb;
mod settings;
mod stand_in;
