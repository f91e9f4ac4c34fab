use rickbrain_events::*;
use serde_json::json;

use crate::stand_in::*;

/// `service` is `gemini`, `openai` or the own agent `mine`.
async fn call(service: &str, response: String) -> (Replied, String) {
    let (url, served) = serve(response).await;
    let llm = |name| {
        format!(
            "[[llm]]\nname = '{name}'\nprotocol = '{name}'\nurl = '{url}/v1/'\nmodel = 'm'\nkey_variable = 'KEY'\n"
        )
    };
    let agent = format!("[[agent]]\nname = 'mine'\nurl = '{url}/judge'\nkey_variable = 'KEY'");
    let services = services(&(llm("gemini") + &llm("openai") + &agent), ALL_ON).unwrap();
    let replied = services.ask(RECORD, &question(service)).await;
    assert!(!format!("{replied:?}").contains("s3cret"), "{replied:?}");
    (replied, served.try_recv().unwrap())
}

async fn fault(service: &str, response: String) -> ServiceFault {
    match call(service, response).await.0.outcome {
        Heard::Failed(fault) => fault,
        valid => panic!("{valid:?}"),
    }
}

#[tokio::test]
async fn both_protocols_ask_as_documented_and_record_what_came_back() {
    let (from_gemini, request) = call("gemini", gemini(GOOD, "STOP")).await;
    assert!(request.starts_with("POST /v1/models/m:generateContent HTTP"), "{request}");
    assert!(request.contains(&format!("x-goog-api-key: {KEY}\r\n")));
    let sent = body(&request);
    assert_eq!(sent["systemInstruction"]["parts"][0]["text"], "Judge.");
    assert_eq!(
        sent["contents"],
        json!([{ "role": "user", "parts": [{ "text": r#"{"vix":20}"# }] }])
    );
    assert_eq!(sent["generationConfig"]["responseJsonSchema"]["required"][1], "support");
    assert!(!request.contains("maxLength") && !request.contains("tools"));

    let (from_openai, request) = call("openai", openai(GOOD, "stop")).await;
    assert!(request.starts_with("POST /v1/chat/completions HTTP"), "{request}");
    assert!(request.contains(&format!("authorization: Bearer {KEY}\r\n")));
    assert_eq!(
        body(&request)["messages"][1],
        json!({ "role": "user", "content": r#"{"vix":20}"# })
    );

    let said = Judgement {
        decision: Decision::Long,
        confidence: 0.85,
        veto: false,
        reasoning: "calm".into(),
    };
    for Replied { model, prompt_tokens, answer_tokens, text, outcome, .. } in
        [from_gemini, from_openai]
    {
        assert_eq!((model.as_deref(), prompt_tokens, answer_tokens), (Some("m-001"), 300, 25));
        assert_eq!((text.as_str(), outcome), (GOOD, Heard::Valid(said.clone())));
    }
}

#[tokio::test]
async fn a_blocked_empty_or_cut_off_answer_does_not_count_however_good_it_looks() {
    use ServiceError::{Blocked, CutOff, Empty, Invalid};
    let thought_it_all = json!({ "candidates": [{ "content": {}, "finishReason": "MAX_TOKENS" }] });
    let refusal =
        json!({ "choices": [{ "message": { "refusal": "No." }, "finish_reason": "stop" }] });
    for (service, response, expected) in [
        ("gemini", ok(json!({ "promptFeedback": { "blockReason": "SAFETY" } })), Blocked),
        ("gemini", gemini(GOOD, "SAFETY"), Blocked),
        ("gemini", gemini(GOOD, "MAX_TOKENS"), CutOff),
        ("gemini", ok(thought_it_all), CutOff),
        ("gemini", gemini("", "STOP"), Empty),
        ("gemini", ok("{}"), Empty),
        ("gemini", ok(r#"{"candidates": 7}"#), Invalid),
        ("openai", openai(GOOD, "content_filter"), Blocked),
        ("openai", ok(refusal), Blocked),
        ("openai", openai(GOOD, "length"), CutOff),
        ("openai", openai(" ", "stop"), Empty),
        ("openai", ok(r#"{"choices": []}"#), Empty),
    ] {
        assert_eq!(fault(service, response.clone()).await.error, expected, "{response}");
    }
}

#[tokio::test]
async fn only_what_the_schema_allows_is_an_answer() {
    let rambling = json!({ "reasoning": "x".repeat(301), "support": 90 }).to_string();
    let nested = "[".repeat(50_000);
    for text in [
        "Buy!",
        r#"{"reasoning": "cut", "support": 9"#,
        r#"```json {"reasoning": "", "support": 90} ```"#,
        r#"["", 90]"#,
        r#"{"reasoning": ""}"#,
        r#"{"reasoning": "", "support": 101}"#,
        r#"{"reasoning": "", "support": 0.9}"#,
        r#"{"reasoning": "", "support": "90"}"#,
        r#"{"reasoning": "", "support": 10, "support": 90}"#,
        r#"{"reasoning": "", "support": 90, "lots": 50}"#,
        &rambling,
        &nested,
    ] {
        assert_eq!(
            fault("openai", openai(text, "stop")).await.error,
            ServiceError::Invalid,
            "{text:.80}"
        );
    }
    let (replied, _) =
        call("openai", openai(r#"{"reasoning": "", "support": null}"#, "stop")).await;
    assert!(matches!(replied.outcome, Heard::Valid(Judgement { decision: Decision::Abstain, .. })));
}

#[tokio::test]
async fn a_failed_exchange_has_its_code_and_quotes_no_key() {
    use ServiceError::{Auth, CutOff, Empty, Http, Invalid, TooLarge, Unreachable};
    let endless = format!("HTTP/1.1 200 X\r\n\r\n{}", " ".repeat(2 << 20));
    for service in ["gemini", "openai", "mine"] {
        for (response, expected) in [
            (http(401, "", format!("Incorrect API key: {KEY}")), Auth),
            (http(503, "", KEY), Http),
            (http(307, "location: /elsewhere\r\n", ""), Http),
            (http(204, "", ""), Empty),
            (ok(format!("<html>{KEY}")), Invalid),
            (ok(" ".repeat(300_000)), TooLarge),
            (endless.clone(), TooLarge),
            (ok(GOOD).replace("85}", ""), CutOff),
            (String::new(), Unreachable),
        ] {
            assert_eq!(fault(service, response.clone()).await.error, expected, "{response:.80}");
        }
    }
    let echo = json!({ "reasoning": KEY, "support": 50 }).to_string();
    assert!(call("openai", openai(&echo, "stop")).await.0.text.contains("(key)"));
}

#[tokio::test]
async fn a_rate_limit_gives_its_delay_if_it_has_one() {
    let google = |details| json!({ "error": { "code": 429, "status": "RESOURCE_EXHAUSTED", "details": details } });
    let retry =
        json!({ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "45.8s" });
    // Asked at 04:00 in California, and so told to wait until just after its midnight.
    let daily =
        json!({ "violations": [{ "quotaId": "GenerateRequestsPerDayPerProjectPerModel" }] });
    for (response, millis) in [
        (http(429, "", google(json!([retry]))), Some(45_800)),
        (http(429, "", json!([google(json!([retry]))])), Some(45_800)),
        (http(429, "", google(json!([daily, retry]))), Some((20 * 60 + 5) * 60_000)),
        (http(429, "", google(json!([]))), None),
        (http(429, "retry-after: 20\r\n", "slow down"), Some(20_000)),
        (http(429, "retry-after: -3\r\n", ""), None),
    ] {
        let ServiceFault { error, retry_after, .. } = fault("gemini", response).await;
        assert_eq!((error, retry_after.map(Span::millis)), (ServiceError::RateLimit, millis));
    }
}

#[tokio::test]
async fn a_failure_gives_the_servers_own_words() {
    let blocked = "User location is not supported for the API use.";
    let quota = json!({ "quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier", "quotaValue": "20" });
    let spent =
        json!({ "message": "See https://ai.dev/usage.", "details": [{ "violations": [quota] }] });
    for (status, error, expected) in [
        (400, json!({ "message": blocked }), format!("HTTP 400: {blocked}")),
        (401, json!("No user has s3cret-k3y"), "HTTP 401: No user has (key)".to_owned()),
        (429, spent, "HTTP 429: the daily quota of 20 is used up: See (address)".to_owned()),
        (500, json!("long ".repeat(99)), format!("HTTP 500: {}…", "long ".repeat(60))),
    ] {
        for service in ["gemini", "openai", "mine"] {
            let response = http(status, "", json!({ "error": error }));
            assert_eq!(fault(service, response).await.detail, expected);
        }
    }
}

#[tokio::test]
async fn an_own_agent_gets_the_facts_and_must_not_contradict_itself() {
    let (replied, request) =
        call("mine", ok(r#"{"decision": "flat", "confidence": 0, "veto": true}"#)).await;
    assert!(request.starts_with("POST /judge HTTP"));
    assert_eq!(
        body(&request),
        json!({ "agent": "mine", "prompt": "Judge.", "facts": { "vix": 20 } })
    );
    assert!(matches!(replied.outcome, Heard::Valid(Judgement { veto: true, .. })));
    for text in [
        r#"{"decision": "flat", "confidence": 0.95}"#,
        r#"{"decision": "long", "confidence": 80}"#,
        r#"{"decision": "long", "confidence": 1, "veto": true}"#,
        r#"{"decision": "long"}"#,
        r#"{"decision": "short", "confidence": 0}"#,
    ] {
        assert_eq!(fault("mine", ok(text)).await.error, ServiceError::Invalid, "{text}");
    }
}
