//! Ruling on an intent in doubt, from what the Expert Advisor wrote down and what it can find.

use rickbrain_events::{Event, IntentId, IntentVoided, OrderResult, Outcome, Retcode};

use super::ticket;
use crate::fields::{Fields, Malformed};

/// An order that has left no trace after this long on line never reached the broker. `OrderSend`
/// itself gives up after three minutes.
const QUIET_SECONDS: i64 = 300;

pub(super) fn ruling(mut row: Fields<'_>) -> Result<Option<Event>, Malformed> {
    let (intent, verb, retcode) = (IntentId::from_magic(row.id()?), row.raw()?, row.parse()?);
    let (evidence, order, quiet_seconds) = (row.raw()?, ticket(&mut row)?, row.parse::<i64>()?);
    let result = |retcode| Some(Event::OrderResult(OrderResult { intent, retcode, order }));
    let void = Some(Event::IntentVoided(IntentVoided { intent }));
    let needs_deal = matches!(verb, "BUY" | "SELL" | "CLOSE");
    Ok(match (evidence, Retcode(retcode).outcome()) {
        // What the broker shows outranks what it answered, and a file that has been lost.
        ("FILLED", _) => result(Retcode::DONE),
        ("WORKING", _) => result(Retcode::PLACED),
        ("DEAD", _) => void,
        ("NONE", _) if verb == "VOID" => void,
        ("NONE", Outcome::Done) if !needs_deal => result(Retcode(retcode)),
        ("NONE", Outcome::Done | Outcome::Placed | Outcome::Unknown) => {
            void.filter(|_| quiet_seconds >= QUIET_SECONDS)
        }
        ("NONE", _) => result(Retcode(retcode)),
        _ => return Err(Malformed::at(evidence)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fields::rows;

    #[test]
    fn silence_is_not_read_as_a_refusal_until_it_has_lasted() {
        for (facts, expected) in [
            ("BUY 10012 NONE 0 299", "in doubt"),
            ("BUY 0 NONE 0 299", "in doubt"),
            ("BUY 10009 NONE 7 299", "in doubt"),
            ("BUY 10012 NONE 0 300", "void"),
            ("BUY 10008 WORKING 7 9999", "10008"),
            ("BUY 10008 DEAD 7 0", "void"),
            ("BUY 10012 FILLED 7 0", "10009"),
            ("BUY 10019 NONE 0 0", "10019"),
            ("STOP 10009 NONE 0 0", "10009"),
            ("VOID 10022 NONE 0 0", "void"),
            ("VOID 10022 FILLED 7 0", "10009"),
        ] {
            let found = match ruling(rows(&format!("1 {facts}")).0).unwrap() {
                None => "in doubt".to_owned(),
                Some(Event::OrderResult(result)) => result.retcode.0.to_string(),
                Some(_) => "void".to_owned(),
            };
            assert_eq!(found, expected, "{facts}");
        }
    }
}
