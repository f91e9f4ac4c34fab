//! A server that takes one request, and writes back the bytes that it was given.

use rickbrain_config::{Config, Preset};
use rickbrain_events::ConfigText;
use rickbrain_outside::Services;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub(crate) const KEY: &str = "me:s3cret-k3y";
pub(crate) const ALL_ON: &str = r#"{"llm": {"mode": "active"}, "agents": {"own": {"mine": {}}}}"#;

pub(crate) fn services(settings: &str, thresholds: &str) -> Result<Services, String> {
    let text = ConfigText { thresholds: thresholds.into(), ..Preset::DEFAULT.text() };
    let settings = toml::from_str(settings).map_err(|error| error.message().to_owned())?;
    let environment = |name: &str| (name == "KEY").then(|| KEY.to_owned());
    Services::new(&settings, &Config::parse(&text).unwrap().thresholds, &environment)
}

pub(crate) fn http(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

pub(crate) fn ok(body: impl ToString) -> String {
    http(200, "", body)
}

/// Its address, and the request as it arrived.
pub(crate) async fn serve(response: String) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let served = tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") {
            request.push(socket.read_u8().await.unwrap().into());
        }
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        socket.read_exact(&mut body).await.unwrap();
        // A client that has had enough hangs up.
        _ = socket.write_all(response.as_bytes()).await;
        request + str::from_utf8(&body).unwrap()
    });
    (url, served)
}
