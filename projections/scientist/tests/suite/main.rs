#![cfg(test)]

mod agents;
mod context;
mod fusion;
mod gate;
mod hysteresis;
mod learned_gate;
mod level_two;
mod modes;
mod outside;
mod router;
mod siblings;
mod support;
