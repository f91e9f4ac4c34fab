//! What the owner is told of trades, and what a restart still owes.

use rickbrain_events::*;
use rickbrain_muscle::{Change, Kind, Topic};

use crate::receipts::{CLOSE, Caller, HALF, lots, price, sell};

fn changes(caller: &Caller) -> Vec<Change> {
    let fills = caller.host.unsent_letters().filter_map(|letter| match &letter.topic {
        Topic::Fill(filled) => Some(filled.change),
        _ => None,
    });
    fills.collect()
}

fn record(caller: &mut Caller, event: Event) {
    caller.host.input(caller.now.at, event).unwrap();
    caller.wait(Span::ZERO);
}

#[test]
fn an_entry_a_part_and_the_close_are_each_told_once_even_across_a_restart() {
    for in_good_order in [true, false] {
        let mut caller = Caller::new();
        caller.ask("a", sell(None));
        caller.quote(9_900);
        caller.ask("b", HALF);
        let mut caller = caller.restarted(in_good_order);
        caller.quote(9_700);
        caller.ask("c", CLOSE);
        let (volume, reason) = (lots("1"), ExitReason::Strategy);
        assert_eq!(
            changes(&caller),
            [
                Change::Opened,
                Change::Reduced { volume, price: price(9_900), profit: Money::new(100, 0) },
                Change::Closed { volume, price: price(9_700), profit: Money::new(400, 0), reason },
            ]
        );
    }
}

#[test]
fn a_start_drops_old_fills_and_keeps_an_alert_with_who_has_it() {
    let mut caller = Caller::new();
    caller.ask("a", sell(None));
    record(&mut caller, Event::Alert(Alert::LowDisk { free_mb: 1 }));
    let about = caller.host.unsent_letters().next().unwrap().about;
    record(&mut caller, Event::Delivered(Delivered { about, channel: "slack".to_owned() }));
    caller.wait(Span::hours(1));
    assert_eq!(changes(&caller), [Change::Opened]);

    let mut caller = caller.restarted(false);
    assert_eq!(changes(&caller), []);
    let kept = caller.host.unsent_letters().find(|letter| letter.about == about);
    assert_eq!(kept.unwrap().taken_by, ["slack"]);
    record(&mut caller, Event::Mailed(Mailed { about }));
    assert!(caller.host.unsent_letters().all(|letter| letter.about != about));
}

#[test]
fn a_flood_of_warnings_pushes_out_no_other_kind() {
    let mut caller = Caller::new();
    caller.ask("a", sell(None));
    record(&mut caller, Event::Alert(Alert::LowDisk { free_mb: 1 }));
    (0..150).for_each(|_| record(&mut caller, Event::Alert(Alert::CalendarMissing)));
    let count = |kind| caller.host.unsent_letters().filter(|one| one.kind() == kind).count();
    assert_eq!([Kind::Critical, Kind::Warning, Kind::Fill].map(count), [1, 100, 1]);
}
