#![cfg(test)]

/// Every payload of one kind that a rig has recorded.
macro_rules! recorded {
    ($rig:expr, $kind:ident) => {
        $rig.log
            .iter()
            .filter_map(|record| match &record.event {
                rickbrain_events::Event::$kind(payload) => Some(payload.to_owned()),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
}

mod accounts;
mod adoption;
mod allocator;
mod believing;
mod calendar;
mod checker;
mod desk;
mod edits;
mod entries;
mod exits;
mod faulty_link;
mod field_failures;
mod gap_rule;
mod hindsight;
mod inheritance;
mod instructed_entries;
mod instructed_exits;
mod kill_switch;
mod learned;
mod lost_time;
mod mandates;
mod many_symbols;
mod near_floor;
mod orders;
mod paper;
mod people;
mod presets;
mod programme;
mod random_instructions;
mod random_markets;
mod rig;
mod roster;
mod self_checks;
mod suspend;
mod target_volatility;
mod terminals_word;
mod trader;
mod untidy;
mod waiting;
mod worked;
