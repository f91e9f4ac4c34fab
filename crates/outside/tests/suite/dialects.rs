//! Servers of one protocol that refuse or ignore different things, in their own words.

use rickbrain_events::{Heard, ServiceError};
use serde_json::{Value, json};

use crate::stand_in::*;

type Server = fn(&Value) -> Result<(), String>;

fn refuse_if(is_wrong: bool, words: &str) -> Result<(), String> {
    if is_wrong { Err(words.to_owned()) } else { Ok(()) }
}

fn ollama(sent: &Value) -> Result<(), String> {
    let thinks = sent["reasoning_effort"].as_str().is_some_and(|effort| effort != "none");
    refuse_if(thinks, r#""m" does not support thinking"#)
}

fn gpt_4(sent: &Value) -> Result<(), String> {
    let words = "Unrecognized request argument supplied: reasoning_effort";
    refuse_if(sent.get("reasoning_effort").is_some(), words)
}

fn o3(sent: &Value) -> Result<(), String> {
    let words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use \
                 'max_completion_tokens' instead.";
    refuse_if(sent.get("max_tokens").is_some(), words)?;
    let effort = sent["reasoning_effort"].as_str().unwrap_or("medium");
    let words = format!("Unsupported value: 'reasoning_effort' does not support '{effort}'.");
    refuse_if(!["low", "medium", "high"].contains(&effort), &words)
}

fn terse(sent: &Value) -> Result<(), String> {
    refuse_if(sent.get("reasoning_effort").is_some(), "Bad request")
}

fn gemini_flash(_: &Value) -> Result<(), String> {
    Ok(())
}

fn gemini_pro(sent: &Value) -> Result<(), String> {
    let level = &sent["generationConfig"]["thinkingConfig"]["thinkingLevel"];
    refuse_if(level == "MINIMAL", "Thinking level MINIMAL is not supported for this model.")
}

fn gemini_2_5(sent: &Value) -> Result<(), String> {
    let level = sent.pointer("/generationConfig/thinkingConfig/thinkingLevel");
    refuse_if(level.is_some(), "Thinking level is not supported for this model.")
}

/// Asks twice. Gives the second outcome, and the bodies that each question took.
async fn ask(protocol: &'static str, more: &str, server: Server) -> (Heard, [Vec<Value>; 2]) {
    let (url, requests) = serve_by(move |request| match server(&body(request)) {
        Ok(()) if protocol == "gemini" => gemini(GOOD, "STOP"),
        Ok(()) => openai(GOOD, "stop"),
        Err(words) => http(400, "", json!({ "error": { "message": words } })),
    })
    .await;
    let settings =
        format!("[[llm]]\nname = 'a'\nprotocol = '{protocol}'\nurl = '{url}'\nmodel = 'm'\n{more}");
    let services = services(&settings, r#"{"llm": {"mode": "active"}}"#).unwrap();
    let bodies = || requests.try_iter().map(|request| body(&request)).collect();
    services.ask(RECORD, &question("a")).await;
    let first = bodies();
    (services.ask(RECORD, &question("a")).await.outcome, [first, bodies()])
}

/// The keys on thinking and on the limit.
fn wording(sent: &Value) -> Value {
    let keys = ["max_tokens", "max_completion_tokens", "reasoning_effort", "thinkingConfig"];
    let all = sent.get("generationConfig").unwrap_or(sent).as_object().unwrap().clone();
    Value::Object(all.into_iter().filter(|(key, _)| keys.contains(&key.as_str())).collect())
}

#[tokio::test]
async fn unasked_each_server_gets_a_limit_that_binds_and_the_least_thinking_that_it_takes() {
    let level = |name| json!({ "thinkingConfig": { "thinkingLevel": name } });
    let cases: [(_, Server, _, _); 7] = [
        ("openai", ollama, 1, json!({ "max_tokens": 2048, "reasoning_effort": "none" })),
        ("openai", gpt_4, 4, json!({ "max_tokens": 2048 })),
        ("openai", o3, 4, json!({ "max_completion_tokens": 2048, "reasoning_effort": "low" })),
        ("openai", terse, 2, json!({ "max_tokens": 2048 })),
        ("gemini", gemini_flash, 1, level("MINIMAL")),
        ("gemini", gemini_pro, 2, level("LOW")),
        ("gemini", gemini_2_5, 3, json!({ "thinkingConfig": { "thinkingBudget": 0 } })),
    ];
    for (protocol, server, tries, expected) in cases {
        let (outcome, [first, second]) = ask(protocol, "", server).await;
        assert!(matches!(outcome, Heard::Valid(_)), "{outcome:?}");
        assert_eq!((first.len(), second.len(), wording(&second[0])), (tries, 1, expected));
    }
}

#[tokio::test]
async fn a_chosen_level_is_sent_as_it_is_or_refused_in_the_servers_words() {
    let (_, [sent, _]) = ask("gemini", "thinking = 'high'", gemini_pro).await;
    assert_eq!(wording(&sent[0]), json!({ "thinkingConfig": { "thinkingLevel": "HIGH" } }));
    let (_, [sent, _]) = ask("openai", "thinking = 'server'", ollama).await;
    assert_eq!(wording(&sent[0]), json!({ "max_tokens": 2048 }));
    let (outcome, [sent, _]) = ask("openai", "thinking = 'low'", ollama).await;
    let refusal = ServiceError::Http.because(r#"HTTP 400: "m" does not support thinking"#);
    assert_eq!((outcome, sent.len()), (Heard::Failed(refusal), 1));
}

#[tokio::test]
async fn a_server_that_rejects_everything_gets_few_requests_and_teaches_nothing() {
    let blocked: Server = |_| refuse_if(true, "User location is not supported for the API use.");
    let endless: Server = |_| refuse_if(true, "No thinking, and no max_completion_tokens.");
    for (server, tries) in [(blocked, 2), (endless, 5)] {
        let (_, [first, second]) = ask("openai", "", server).await;
        assert_eq!((first.len(), &first), (tries, &second));
    }
}
