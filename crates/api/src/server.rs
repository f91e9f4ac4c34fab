//! Accepting connections, within bounds.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rickbrain_auth::tls::Acceptor;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::limits::{CONNECTIONS_MAX, HEAD_BYTES_MAX, READ_TIME_MAX};
use crate::{Backend, routes};

/// Serves until the task is dropped.
pub async fn serve(listener: TcpListener, acceptor: Acceptor, backend: Backend) {
    serve_routes(listener, acceptor, routes::router(backend)).await;
}

/// At the limit the oldest connection makes room. Refusing the newest would let idle connections
/// lock the operator out. WebSockets have left this count, and have limits of their own.
pub async fn serve_routes(listener: TcpListener, acceptor: Acceptor, routes: axum::Router) {
    let acceptor = Arc::new(acceptor);
    let mut open: VecDeque<JoinHandle<_>> = VecDeque::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Out of file handles, most likely, and trying again at once would only spin.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        // An order's few bytes must not wait for company.
        let _ = socket.set_nodelay(true);
        open.retain(|connection| !connection.is_finished());
        if open.len() >= CONNECTIONS_MAX {
            open.pop_front().inspect(JoinHandle::abort);
        }
        open.push_back(tokio::spawn(serve_one(socket, Arc::clone(&acceptor), routes.clone())));
    }
}

/// Each request is given its `Channel`, by which the routes refuse it or not.
async fn serve_one(socket: TcpStream, acceptor: Arc<Acceptor>, routes: axum::Router) {
    let accepted = timeout(READ_TIME_MAX, acceptor.accept(socket)).await;
    let Ok(Ok((stream, channel))) = accepted else { return };
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(channel);
        routes.call(request)
    });
    let mut protocol = http1::Builder::new();
    protocol
        .timer(TokioTimer::new())
        .header_read_timeout(READ_TIME_MAX)
        .max_buf_size(HEAD_BYTES_MAX);
    // A caller that goes away is no news.
    let _ = protocol.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}
