//! A muscle's link, dialled with a paired key by somebody who does not keep to the protocol.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use rickbrain_auth::tls::{Pin, Stream};
use rickbrain_auth::{Credential, Secrets};
use rickbrain_node::link::FRAME_BYTES_MAX;
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message};

use crate::support::Scratch;

const PATIENCE: Duration = Duration::from_secs(120);

struct Muscle {
    scratch: Scratch,
    process: Child,
    address: String,
}

impl Muscle {
    fn paired() -> Self {
        let scratch = Scratch::new();
        scratch.exits(0, "init muscle");
        scratch.exits(0, "init brain");
        let code = |arguments: &str| scratch.json(arguments)["code"].as_str().unwrap().to_owned();
        let request = code("pair --config brain");
        let reply = code(&format!("pair {request} --config muscle --address 127.0.0.1:1"));
        scratch.exits(0, &format!("pair {reply} --config brain"));

        let run = "muscle --config muscle --listen 127.0.0.1:0 --feed btc.csv --symbol BTCUSD";
        let mut process = scratch.command(run).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let address = lines.find_map(|line| {
            let line: Value = serde_json::from_str(&line).ok()?;
            line["address"].as_str().filter(|_| line["event"] == "listening").map(str::to_owned)
        });
        // A host whose pipe is full would wait.
        tokio::task::spawn_blocking(move || lines.count());
        Self { scratch, process, address: address.unwrap() }
    }

    /// Gives the connection once the muscle has said hello, and so has taken it.
    async fn dial(&self) -> WebSocketStream<impl Stream> {
        let [own, brain] = ["muscle", "brain"].map(|home| Secrets::of(&self.scratch.path(home)));
        let pin = Pin::HostKeys(vec![(&own.host_key().unwrap()).into()]);
        let socket = TcpStream::connect(&self.address).await.unwrap();
        let sealed = pin.seal(socket, &brain.host_key().unwrap()).await.unwrap();
        let token = brain.read(Credential::LinkToken).unwrap();
        let uri = format!("wss://{}/api/v1/link", self.address).parse().unwrap();
        let request = ClientRequestBuilder::new(uri)
            .with_header("Authorization", format!("Bearer {}", token.expose_secret()));
        let (mut link, _) = tokio_tungstenite::client_async(request, sealed).await.unwrap();
        assert!(link.next().await.unwrap().unwrap().into_data().starts_with(b"rickbrain-link"));
        link
    }

    /// The reason that the muscle gives as it hangs up, if it gives one.
    async fn refusal_of(&self, frame: Vec<u8>) -> Option<String> {
        let mut link = self.dial().await;
        // It may hang up before a long frame is out.
        link.send(Message::binary(frame)).await.ok()?;
        match link.next().await?.ok()? {
            Message::Close(reason) => reason.map(|reason| reason.reason.to_string()),
            other => panic!("it went on with {other:?}"),
        }
    }
}

impl Drop for Muscle {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[tokio::test]
async fn garbage_and_frames_past_the_limit_end_only_their_own_connection() {
    let muscle = Muscle::paired();
    let malformed = Some(rickbrain_node::link::Breach::Malformed.to_string());
    let tries = async {
        assert_eq!(muscle.refusal_of((0..200).collect()).await, malformed);
        assert_eq!(muscle.refusal_of(vec![0; FRAME_BYTES_MAX]).await, malformed);
        // This one never reaches the host's thread, which would have given a reason.
        assert_eq!(muscle.refusal_of(vec![0; FRAME_BYTES_MAX + 1]).await, None);
        muscle.dial().await;
    };
    tokio::time::timeout(PATIENCE, tries).await.unwrap();
}
