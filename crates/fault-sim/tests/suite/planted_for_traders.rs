//! Bugs in the handling of instructions, each caught by the invariant that is there for it.

use rickbrain_events::{Command, Directive, EntryPlan, Factor, Instruction, Level, Strategy};
use rickbrain_fault_sim::{Invariant, Tamper};
use rickbrain_muscle::Request;

use crate::planted::{Commands, assert_caught, assert_caught_from, is_entry, is_order};

/// Rewrites each instruction, given how many have come so far.
struct Instructions(fn(&mut Instruction, u32), u32);

impl Tamper for Instructions {
    fn request(&mut self, request: &mut Request) {
        if let Request::Instruction(told) = request {
            self.1 += 1;
            self.0(told, self.1);
        }
    }
}

struct Entries(fn(&mut EntryPlan));

impl Tamper for Entries {
    fn request(&mut self, request: &mut Request) {
        if let Request::Instruction(told) = request
            && let Directive::Buy(plan) | Directive::Sell(plan) = &mut told.directive
        {
            self.0(plan);
        }
    }
}

fn scale(field: &mut String, factor: f64) {
    *field = format!("{:.2}", field.parse::<f64>().unwrap() * factor);
}

#[test]
fn taking_a_retry_for_a_new_entry() {
    let bug = |told: &mut Instruction, count: u32| {
        if told.directive.entry().is_some_and(|(_, plan)| plan.level.is_none()) {
            told.alias = Some(count.to_string());
        }
    };
    assert_caught_from(42, || Instructions(bug, 0), Invariant::InstructionOnce);
}

#[test]
fn taking_a_retry_for_a_second_partial_close() {
    let bug = |told: &mut Instruction, count: u32| {
        if matches!(told.directive, Directive::Close { fraction } if fraction < Factor::ONE) {
            told.alias = Some(count.to_string());
        }
    };
    assert_caught_from(52, || Instructions(bug, 0), Invariant::NoExitOfOurOwn);
}

#[test]
fn cancelling_for_the_wrong_strategy() {
    let bug = |told: &mut Instruction, _| {
        if told.directive == Directive::Cancel {
            told.strategy = Strategy::literal("outsider");
        }
    };
    assert_caught_from(39, || Instructions(bug, 0), Invariant::DroppedStaysDropped);
}

#[test]
fn forgetting_the_expiry() {
    assert_caught(|| Entries(|plan| plan.expires = None), Invariant::DroppedStaysDropped);
}

#[test]
fn forgetting_the_size() {
    assert_caught(|| Entries(|plan| plan.size = None), Invariant::EntryAsAsked);
}

#[test]
fn sending_a_limit_at_market() {
    let bug = |plan: &mut EntryPlan| {
        plan.level.take_if(|level| matches!(level, Level::Limit(_)));
    };
    assert_caught(|| Entries(bug), Invariant::LevelsAreWaitedFor);
}

#[test]
fn forgetting_the_target() {
    assert_caught(|| Entries(|plan| plan.target = None), Invariant::LevelsRest);
}

struct HaltsAnother;

impl Tamper for HaltsAnother {
    fn request(&mut self, request: &mut Request) {
        if let Request::Command(order) = request
            && let Command::HaltStrategy(strategy) | Command::ResumeStrategy(strategy) =
                &mut order.command
        {
            *strategy = Strategy::BRAIN;
        }
    }
}

#[test]
fn halting_the_wrong_strategy() {
    assert_caught(|| HaltsAnother, Invariant::HaltsHold);
}

/// Turns an entry round, with its stop as far away on the other side.
fn reverse(fields: &mut [String], verb: &str) {
    let [price, stop] = [6, 7].map(|index| fields[index].parse::<f64>().unwrap());
    (fields[4], fields[7]) = (verb.to_owned(), format!("{:.2}", 2.0 * price - stop));
    fields[9..].fill("0".to_owned());
}

#[test]
fn selling_for_a_signal_to_buy() {
    let bug = |fields: &mut Vec<String>| {
        if is_order(fields, "BUY") {
            reverse(fields, "SELL");
        }
    };
    assert_caught(|| Commands(bug), Invariant::OnlyWhatIsAllowed);
}

#[test]
fn buying_for_an_order_to_sell() {
    let bug = |fields: &mut Vec<String>| {
        if is_order(fields, "SELL") {
            reverse(fields, "BUY");
        }
    };
    assert_caught(|| Commands(bug), Invariant::EntryAsAsked);
}

/// Turns round every entry but the first.
struct Hedge(u32);

impl Tamper for Hedge {
    fn command(&mut self, line: String) -> Vec<String> {
        let mut fields: Vec<String> = line.split(' ').map(str::to_owned).collect();
        self.0 += u32::from(is_entry(&fields));
        if is_order(&fields, "BUY") && self.0 > 1 {
            reverse(&mut fields, "SELL");
        }
        vec![fields.join(" ")]
    }
}

#[test]
fn selling_beside_a_long() {
    assert_caught(|| Hedge(0), Invariant::OneSide);
}

#[test]
fn moving_a_shorts_stop_as_if_it_were_a_longs() {
    let bug = |fields: &mut Vec<String>| {
        if is_order(fields, "STOP") {
            scale(&mut fields[6], 1.01);
        }
    };
    assert_caught(|| Commands(bug), Invariant::StopsOnlyTighten);
}

#[test]
fn closing_by_the_wrong_ticket() {
    let bug = |fields: &mut Vec<String>| {
        if is_order(fields, "CLOSE") {
            fields[5] = "1".into();
        }
    };
    assert_caught(|| Commands(bug), Invariant::ClosesAreCarriedOut);
}

#[test]
fn keeping_the_target_in_a_ban() {
    let bug = |fields: &mut Vec<String>| {
        if is_order(fields, "STOP") && fields[7] == "0" {
            fields[7] = "KEEP".into();
        }
    };
    assert_caught_from(772, || Commands(bug), Invariant::NewsIsRespected);
}
