//! The loopback port that the Expert Advisor dials. Callers are served one after another, on a
//! thread of their own, and the wire's deadlines see that none overstays.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::thread::JoinHandle;
use std::time::Duration;

use rickbrain_auth::random;
use rickbrain_events::Timestamp;
use rickbrain_mt5::Wire;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::time::{sleep, timeout};

use crate::{Error, Wake};

const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_WAITING_MAX: usize = 16;
/// Minutes of commands. Only a peer that talks and never reads gets this far behind.
const WRITES_WAITING_MAX: usize = 4_096;
const WRITE_TIME_MAX: Duration = Duration::from_secs(5);
const ACCEPT_RETRY: Duration = Duration::from_secs(1);

enum Arrival {
    /// Dropping the outlet hangs up, once what it holds is written.
    Opened(Sender<Vec<u8>>),
    Bytes(Vec<u8>),
    Closed(String),
}

pub(super) struct Socket {
    arrivals: Receiver<Arrival>,
    outlet: Option<Sender<Vec<u8>>>,
    thread: Option<JoinHandle<()>>,
}

impl Socket {
    pub(super) fn listen(port: u16, wake: Wake) -> Result<Self, Error> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let (inlet, arrivals) = channel(CHUNKS_WAITING_MAX);
        let start = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let listener = runtime.block_on(TcpListener::bind(address))?;
            let serve = move || runtime.block_on(Server { inlet, wake }.run(listener));
            std::thread::Builder::new().name("terminal".to_owned()).spawn(serve)
        };
        let thread = start().map_err(Error::system(format!("await the terminal on {address}")))?;
        Ok(Self { arrivals, outlet: None, thread: Some(thread) })
    }

    /// Hands the wire the next thing that has arrived, and says whether there was one.
    pub(super) fn read(&mut self, wall: Timestamp, wire: &mut Wire) -> Result<bool, Error> {
        match self.arrivals.try_recv() {
            Ok(Arrival::Opened(outlet)) => {
                wire.open(wall, random()?);
                self.outlet = Some(outlet);
            }
            Ok(Arrival::Bytes(bytes)) => wire.receive(wall, &bytes),
            Ok(Arrival::Closed(reason)) => wire.close(&reason),
            Err(_) => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn has_more(&self) -> bool {
        !self.arrivals.is_empty()
    }

    /// Never waits. Hangs up if the wire has.
    pub(super) fn write(&mut self, wire: &mut Wire) {
        let bytes = wire.take_unsent();
        let outlet = self.outlet.as_ref().filter(|_| !bytes.is_empty());
        if outlet.is_some_and(|outlet| outlet.try_send(bytes).is_err() && !outlet.is_closed()) {
            wire.close("the Expert Advisor has stopped reading");
        }
        self.outlet.take_if(|_| !wire.is_open());
    }
}

/// The port is free again when this returns, for a host that is opened anew.
impl Drop for Socket {
    fn drop(&mut self) {
        self.outlet = None;
        self.arrivals.close();
        while self.arrivals.try_recv().is_ok() {}
        self.thread.take().map(JoinHandle::join);
    }
}

struct Server {
    inlet: Sender<Arrival>,
    wake: Wake,
}

impl Server {
    async fn run(self, listener: TcpListener) {
        loop {
            let accepted = tokio::select! {
                biased;
                () = self.inlet.closed() => return,
                accepted = listener.accept() => accepted,
            };
            let Ok((stream, _)) = accepted else {
                sleep(ACCEPT_RETRY).await;
                continue;
            };
            let reason = match self.converse(stream).await {
                Ok(()) => "the Expert Advisor has hung up".to_owned(),
                Err(error) => format!("the connection has failed: {}", error.kind()),
            };
            self.tell(Arrival::Closed(reason)).await;
        }
    }

    async fn converse(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let (outlet, mut outgoing) = channel(WRITES_WAITING_MAX);
        self.tell(Arrival::Opened(outlet)).await;
        let (mut reader, mut writer) = stream.split();
        let write = async {
            while let Some(bytes) = outgoing.recv().await {
                timeout(WRITE_TIME_MAX, writer.write_all(&bytes)).await??;
            }
            Ok(())
        };
        let read = async {
            let mut chunk = vec![0; CHUNK_BYTES];
            while let count @ 1.. = reader.read(&mut chunk).await? {
                self.tell(Arrival::Bytes(chunk[..count].to_vec())).await;
            }
            Ok(())
        };
        tokio::select! {
            ended = write => ended,
            ended = read => ended,
        }
    }

    async fn tell(&self, arrival: Arrival) {
        if self.inlet.send(arrival).await.is_ok() {
            (self.wake)();
        }
    }
}
