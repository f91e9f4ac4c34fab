//! Commands that no sound muscle sends. One index out of range would end the guard with the rest.

use proptest::prelude::{ProptestConfig, any};
use proptest::sample::{Index, select};
use proptest::strategy::{Strategy as _, ValueTree};
use proptest::test_runner::{RngSeed, TestRunner};
use rickbrain_events::*;

use crate::rig::*;

const COMMANDS: [&str; 17] = [
    "ORDER {id} 9999999999999 BTCUSD BUY 0.01 50010 49000 0 51000 50020",
    "ORDER {id} 9999999999999 BTCUSD SELL 0.01 50000 51000 0 49000 0",
    "ORDER {id} 9999999999999 BTCUSD STOP 5000000002 49100 KEEP",
    "ORDER {id} 9999999999999 BTCUSD STOP 5000000002 49100 52000",
    "ORDER {id} 9999999999999 BTCUSD CLOSE 5000000002 0.01",
    "ORDER {id} 9999999999999 BTCUSD CANCEL 7",
    "QUERY 1768305000 {id} 12",
    "WATCH BTCUSD 1768305000000 2 5",
    "WATCH BTCUSD 0 0 5",
    "CALENDAR 1768305000 1768405000",
    "CHART BTCUSD 60 20",
    "SYNC 90000 91000",
    "RULES ACTIVE 5001 Test%20Broker-Demo 30 7200 100000 0.9 0.05 1 0 0.1 NONE 0 SHIFT ;1768258800 1768266000",
    "TRIAL 5001",
    "CUTOFFS ;BTCUSD 0 1768305000 1768305100",
    "NAMES",
    "DESCRIBE BTCUSD",
];
const ODD_FIELDS: [&str; 10] =
    ["", "0", "-1", "4000000000", "nan", "%", "%f", "\u{17e}\0", " ", "\n"];

scenarios! {
    fn no_garbled_command_ends_the_expert_or_opens_without_a_stop(habits) {
        let mut rig = Rig::ready(habits);
        rig.buy();
        let config = ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() };
        let (mut runner, mut opened) = (TestRunner::new(config), 0);
        let garbling = (select(&COMMANDS[..]), any::<Index>(), select(&ODD_FIELDS[..]), any::<bool>());
        for id in 1..400 {
            while rig.gateway.status().is_none() {
                rig.step(Span::seconds(2));
            }
            let (command, index, odd, ends_there) = garbling.new_tree(&mut runner).unwrap().current();
            let command = command.replace("{id}", &id.to_string());
            let mut fields: Vec<_> = command.split(' ').collect();
            let index = index.index(fields.len());
            fields[index] = odd;
            fields.truncate(if ends_there { index + 1 } else { fields.len() });
            eprintln!("{fields:?}");
            rig.port.write_raw((fields.join(" ").replace(" ;", ";") + "\n").as_bytes());
            rig.run(Span::seconds(1));
            let truth = rig.truth();
            assert!(truth.running && truth.positions.iter().all(|held| held.stop.is_positive()));
            opened = truth.entries();
        }
        assert!(opened > 1, "no order was left whole enough to execute");
    }
}
