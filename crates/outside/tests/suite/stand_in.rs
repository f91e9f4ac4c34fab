//! A server that writes back the bytes that it was given, and what the tests ask of it.

use std::sync::mpsc::{Receiver, channel};

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_outside::Services;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

pub(crate) const KEY: &str = "me:s3cret-k3y";
pub(crate) const GOOD: &str = r#"{"reasoning": "calm", "support": 85}"#;
pub(crate) const RECORD: RecordId = RecordId { stream: StreamId::new(Role::Brain, 1), seq: 1 };
pub(crate) const ALL_ON: &str = r#"{"llm": {"mode": "active"}, "agents": {"own": {"mine": {}}}}"#;

pub(crate) fn services(settings: &str, thresholds: &str) -> Result<Services, String> {
    let text = ConfigText { thresholds: thresholds.into(), ..Preset::DEFAULT.text() };
    let settings = toml::from_str(settings).map_err(|error| error.message().to_owned())?;
    let environment = |name: &str| (name == "KEY").then(|| KEY.to_owned());
    Services::new(&settings, &Config::parse(&text).unwrap().thresholds, &environment)
}

pub(crate) fn http(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    let headers = format!("{headers}connection: close\r\n");
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

pub(crate) fn ok(body: impl ToString) -> String {
    http(200, "", body)
}

pub(crate) fn body(request: &str) -> Value {
    serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap()
}

pub(crate) fn gemini(text: &str, finish: &str) -> String {
    let parts =
        json!([{ "text": "Hmm.", "thought": true }, { "text": text, "thoughtSignature": "x" }]);
    ok(json!({
        "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": finish }],
        "usageMetadata": { "promptTokenCount": 300, "candidatesTokenCount": 20, "thoughtsTokenCount": 5 },
        "modelVersion": "m-001",
    }))
}

pub(crate) fn openai(text: &str, finish: &str) -> String {
    let message = json!({ "role": "assistant", "content": text, "refusal": null });
    ok(json!({
        "choices": [{ "index": 0, "message": message, "finish_reason": finish }],
        "usage": { "prompt_tokens": 300, "completion_tokens": 25 },
        "model": "m-001",
    }))
}

pub(crate) fn question(service: &str) -> Asked {
    Asked {
        symbol: Symbol::literal("BTCUSD"),
        bar_end: "2026-03-04T12:00:00Z".parse().unwrap(),
        agent: AgentName::literal("mine"),
        service: ServiceName::literal(service),
        within: Span::seconds(10),
        spare: Span::ZERO,
        shadow: false,
        prompt: Prompt { instructions: "Judge.".to_owned(), facts: r#"{"vix":20}"#.to_owned() },
    }
}

pub(crate) async fn serve(response: String) -> (String, Receiver<String>) {
    serve_by(move |_| response.clone()).await
}

/// Its address, and the requests as they arrived.
pub(crate) async fn serve_by(
    respond: impl Fn(&str) -> String + Send + 'static,
) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (note, requests) = channel();
    tokio::spawn(async move {
        loop {
            let (mut socket, _) = listener.accept().await.unwrap();
            let mut request = String::new();
            while !request.ends_with("\r\n\r\n") {
                request.push(socket.read_u8().await.unwrap().into());
            }
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            socket.read_exact(&mut body).await.unwrap();
            request += str::from_utf8(&body).unwrap();
            let response = respond(&request);
            note.send(request).unwrap();
            // A client that has had enough hangs up.
            _ = socket.write_all(response.as_bytes()).await;
        }
    });
    (url, requests)
}
