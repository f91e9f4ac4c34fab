use rickbrain_events::{ContextFeed, ServicesChosen, Span};

use crate::stand_in::*;

const SHADOW: &str = r#"{"llm": {"mode": "shadow"}}"#;
const LLM: &str =
    "[[llm]]\nname = 'a'\nprotocol = 'openai'\nurl = 'http://127.0.0.1'\nmodel = 'm'\n";
const OPENBB: &str = "[openbb]\nurl = 'http://127.0.0.1'\npreset = 'openbb-4'\n";

#[test]
fn only_what_both_files_name_is_chosen() {
    let unused =
        format!("{LLM}key_variable = 'UNSET'\n[[agent]]\nname = 'b'\nurl = 'http://127.0.0.1'");
    assert_eq!(services(&unused, "{}").unwrap().chosen(), ServicesChosen::default());
    let some = format!("{OPENBB}feeds = ['vix', 'macro', 'rates']");
    let periods = [(ContextFeed::Vix, 5), (ContextFeed::Macro, 15), (ContextFeed::Rates, 15)];
    let periods = periods.map(|(feed, minutes)| (feed, Span::minutes(minutes)));
    assert_eq!(services(&some, "{}").unwrap().chosen().feeds, periods);
}

#[test]
fn a_mistake_is_named_without_repeating_a_secret() {
    for (settings, thresholds, expected) in [
        (String::new(), SHADOW, "add a [[services.llm]]"),
        (LLM.to_owned(), ALL_ON, "has the agent mine"),
        (LLM.repeat(2), SHADOW, "two services are named a"),
        (format!("{LLM}key_variable = 'UNSET'"), SHADOW, "services.llm a, key_variable: set UNSET"),
        (format!("{LLM}key_variable = 'sk-s3cret'"), SHADOW, "not the key itself"),
        (format!("{LLM}key = 's3cret'"), SHADOW, "unknown field `key`"),
        (LLM.replace("//", "//me:s3cret@"), SHADOW, "no login belongs in a URL"),
        (format!("{LLM}timeout_seconds = 0"), SHADOW, "timeout_seconds: 0 is not from 1"),
        (format!("{OPENBB}routes.vix = 'x?from={{yesterday}}'"), "{}", "routes.vix"),
        (format!("{OPENBB}zones.calendar = 'Eastern'"), "{}", "a time zone such as"),
        (format!("{OPENBB}period_minutes.news = 0"), "{}", "period_minutes.news"),
    ] {
        let error = services(&settings, thresholds).err().unwrap();
        assert!(error.contains(expected) && !error.contains("s3cret"), "{error}");
    }
}
