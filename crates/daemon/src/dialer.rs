//! Keeping a connection to the muscle, for a brain or a mirror.

use std::fmt::Display;
use std::time::Duration;

use rickbrain_auth::tls::{Pin, Stream, is_unpinned};
use rickbrain_journal::{PublicKey, SigningKey};
use rickbrain_node::link::{Breach, FRAME_BYTES_MAX, HostKind};
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::WebSocketStream;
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
    pub(crate) key: SigningKey,
    pub(crate) muscle_key: PublicKey,
}

/// None unless `address` is a host and a port.
pub(crate) fn link_uri(address: &str) -> Option<Uri> {
    let uri: Uri = format!("wss://{address}/api/v1/link").parse().ok()?;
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
        let address = self.uri.authority().map_or("", |authority| authority.as_str());
        match timeout(CONNECT_TIME_MAX, self.open(address)).await {
            Ok(Ok(socket)) => pump(socket, sender, vec![HostKind::Muscle]).await,
            Ok(Err(problem)) => problem,
            Err(_) => format!("the muscle at {address} does not answer"),
        }
    }

    /// The token is sent only once the other end has proved the paired key.
    async fn open(&self, address: &str) -> Result<WebSocketStream<impl Stream + use<>>, String> {
        let unreachable =
            |error: &dyn Display| format!("cannot reach the muscle at {address}: {error}");
        let socket = TcpStream::connect(address).await.map_err(|error| unreachable(&error))?;
        // An order's few bytes must not wait for company.
        socket.set_nodelay(true).map_err(|error| unreachable(&error))?;
        let sealed = Pin::HostKeys(vec![self.muscle_key]).seal(socket, &self.key).await;
        let sealed = sealed.map_err(|error| match is_unpinned(&error) {
            true => Breach::NotPaired(HostKind::Muscle).to_string(),
            false => format!(
                "the link to {address} cannot be sealed ({error}); run one release on both hosts"
            ),
        })?;
        let request = ClientRequestBuilder::new(self.uri.clone())
            .with_header("Authorization", format!("Bearer {}", self.token.expose_secret()));
        let limits = WebSocketConfig::default()
            .max_message_size(Some(FRAME_BYTES_MAX))
            .max_frame_size(Some(FRAME_BYTES_MAX));
        match tokio_tungstenite::client_async_with_config(request, sealed, Some(limits)).await {
            Ok((socket, _)) => Ok(socket),
            Err(tungstenite::Error::Http(answer)) if answer.status() == 401 => Err(format!(
                "the muscle at {address} does not know our token; run `rickbrain pair`"
            )),
            Err(error) => Err(unreachable(&error)),
        }
    }
}
