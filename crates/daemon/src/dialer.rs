//! Keeping a connection to the muscle, for a brain or a mirror.

use std::time::Duration;

use rickbrain_node::link::{FRAME_BYTES_MAX, Trust};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, http::Uri};

use crate::inbox::{InboxSender, Message};
use crate::pump::pump;

const CONNECT_TIME_MAX: Duration = Duration::from_secs(5);
/// An attempt that lasts longer was no refusal, and is followed by the next at once.
const REFUSAL_TIME_MAX: Duration = Duration::from_millis(300);
const PAUSE_MIN: Duration = Duration::from_millis(50);
/// Well under the 30 s after which the muscle suspends.
const PAUSE_MAX: Duration = Duration::from_secs(4);

pub(crate) struct Dialer {
    pub(crate) uri: Uri,
    pub(crate) token: SecretString,
    pub(crate) trust: Trust,
}

/// None unless `address` is a host and a port.
pub(crate) fn link_uri(address: &str) -> Option<Uri> {
    let uri: Uri = format!("ws://{address}/api/v1/link").parse().ok()?;
    let is_plain = uri.port().is_some() && uri.authority()? == address && !address.contains('@');
    is_plain.then_some(uri)
}

impl Dialer {
    pub(crate) async fn keep_connected(self, sender: InboxSender) {
        let mut pause = PAUSE_MIN;
        loop {
            let began = Instant::now();
            sender.post(Message::LinkProblem(self.connect(&sender).await));
            pause = if began.elapsed() > REFUSAL_TIME_MAX { PAUSE_MIN } else { pause };
            sleep(pause).await;
            pause = PAUSE_MAX.min(pause * 2);
        }
    }

    /// Says why the connection ended, or could not be made.
    async fn connect(&self, sender: &InboxSender) -> String {
        let request = ClientRequestBuilder::new(self.uri.clone())
            .with_header("Authorization", format!("Bearer {}", self.token.expose_secret()));
        let limits = WebSocketConfig::default()
            .max_message_size(Some(FRAME_BYTES_MAX))
            .max_frame_size(Some(FRAME_BYTES_MAX));
        let connecting = tokio_tungstenite::connect_async_with_config(request, Some(limits), true);
        let address = self.uri.authority().map_or("", |authority| authority.as_str());
        match timeout(CONNECT_TIME_MAX, connecting).await {
            Ok(Ok((socket, _))) => pump(socket, sender, self.trust.clone()).await,
            Ok(Err(tungstenite::Error::Http(answer))) if answer.status() == 401 => {
                format!("the muscle at {address} does not know our token; run `rickbrain pair`")
            }
            Ok(Err(error)) => format!("cannot reach the muscle at {address}: {error}"),
            Err(_) => format!("the muscle at {address} does not answer"),
        }
    }
}
