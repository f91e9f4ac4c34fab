//! The clients against stand-ins on loopback, which answer as the services' documents say.
#![cfg(test)]

mod dialects;
mod models;
mod openbb;
mod settings;
mod stand_in;
