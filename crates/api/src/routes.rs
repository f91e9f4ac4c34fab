//! The one table of routes. The router and the OpenAPI document are both made from it.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rickbrain_auth::Scope;
use rickbrain_auth::tls::Channel;
use rickbrain_events::{Command, RecordView};
use rickbrain_node::link::HostKind;

use crate::call::{Answered, Api, Call, Problem};
use crate::described::{Described, SchemaOf, inline_schema, schema};
use crate::handlers::{events, history, operate, orders, ping, read, reload, signal};
use crate::limits::Limits;
use crate::{Backend, Operator, Recorded, Status};

/// There is no third kind: a handler either names its scope, or sees nothing but the status.
#[derive(Clone, Copy)]
pub(crate) enum Handler {
    Public(fn(&Status) -> Response),
    Scoped(Scope, fn(Call) -> BoxFuture<'static, Answered>),
}

#[cfg_attr(not(feature = "schema"), expect(dead_code, reason = "most fields only describe it"))]
pub(crate) struct Route {
    pub(crate) path: &'static str,
    pub(crate) handler: Handler,
    pub(crate) summary: &'static str,
    /// A route with a body is a POST, and any other a GET.
    pub(crate) body: Option<SchemaOf>,
    pub(crate) query: Option<SchemaOf>,
    pub(crate) answer: SchemaOf,
    /// The statuses that carry `answer`.
    pub(crate) answers: &'static [(u16, &'static str)],
    /// The statuses that carry a problem, beyond those that every route of its kind has.
    pub(crate) problems: &'static [(u16, &'static str)],
}

fn get<Answer: Described>(path: &'static str, handler: Handler, summary: &'static str) -> Route {
    let (answer, answers) = (schema::<Answer>(), &[(200, "Done")]);
    Route { path, handler, summary, body: None, query: None, answer, answers, problems: &[] }
}

fn post<Body: Described, Answer: Described>(
    path: &'static str,
    handler: Handler,
    summary: &'static str,
) -> Route {
    Route { body: Some(schema::<Body>()), ..get::<Answer>(path, handler, summary) }
}

fn command(
    path: &'static str,
    run: fn(Call) -> BoxFuture<'static, Answered>,
    summary: &'static str,
) -> Route {
    Route {
        answers: &[(200, "The command is on disk")],
        problems: &[(503, "The host has not started")],
        ..post::<operate::Order, Recorded>(path, Handler::Scoped(Scope::Operate, run), summary)
    }
}

/// What every host serves.
fn common() -> [Route; 7] {
    use Handler::{Public, Scoped};
    [
        Route {
            answers: &[
                (200, "Healthy or degraded"),
                (503, "The terminal is away, algo trading is off, or the hashes differ"),
            ],
            ..get::<read::HealthReport>(
                "/health",
                Public(read::health),
                "Whether the host can trade",
            )
        },
        get::<Status>(
            "/api/v1/status",
            Scoped(Scope::Read, |call| read::status(call).boxed()),
            "All that `status` shows",
        ),
        Route {
            query: Some(inline_schema::<read::TraceWanted>()),
            problems: &[
                (404, "No such trace, or nothing at that time"),
                (422, "The id fits several traces, or a bad query"),
                (500, "The log cannot be read"),
            ],
            ..get::<serde_json::Value>(
                "/api/v1/traces/{id}",
                Scoped(Scope::Read, |call| read::trace(call).boxed()),
                "The story of a trace id, alias, ticket, position or time",
            )
        },
        Route {
            query: Some(inline_schema::<history::BarsWanted>()),
            problems: &[(422, "A bad query"), (500, "The log cannot be read")],
            ..get::<history::Bars>(
                "/api/v1/bars",
                Scoped(Scope::Read, |call| history::bars(call).boxed()),
                "A symbol's latest closed bars, cut on the server's clock",
            )
        },
        Route {
            query: Some(inline_schema::<history::Whose>()),
            problems: &[(422, "A bad query"), (500, "The log cannot be read")],
            ..get::<history::Trades>(
                "/api/v1/trades",
                Scoped(Scope::Read, |call| history::trades(call).boxed()),
                "The latest closed trades",
            )
        },
        Route {
            query: Some(inline_schema::<events::Subscription>()),
            answers: &[(
                101,
                "A WebSocket. Each message is a record, with the `position` to resume from",
            )],
            problems: &[(422, "Not a WebSocket request, or a bad filter")],
            ..get::<RecordView<'_>>(
                "/api/v1/events",
                Scoped(Scope::Read, |call| events::subscribe(call).boxed()),
                "Records as they are committed",
            )
        },
        Route {
            problems: &[
                (409, "The files are invalid, or the change takes a restart"),
                (503, "The host is starting, stopping or restoring"),
            ],
            ..post::<operate::Order, reload::Reloaded>(
                "/api/v1/reload",
                Scoped(Scope::Operate, |call| reload::reload(call).boxed()),
                "Check the host's config files, and put them in force",
            )
        },
    ]
}

fn trading() -> [Route; 12] {
    use Handler::Scoped;
    [
        Route {
            answers: &[
                (200, "Handled"),
                (400, "State -1: short_not_supported"),
                (403, "Refused for risk"),
                (409, "E-CONFIG-DESYNC, or trace_id_reused"),
                (423, "Halted"),
                (429, "Past the rate limit"),
                (503, "Suspended, or the host has not started"),
            ],
            ..post::<signal::Sent, signal::Handled>(
                "/api/v1/signal",
                Scoped(Scope::Signal, |call| signal::handle(call).boxed()),
                "Ask to be long or flat",
            )
        },
        Route {
            answers: &[
                (200, "Handled"),
                (403, "Refused for risk"),
                (409, "E-CONFIG-DESYNC, or trace_id_reused"),
                (423, "Halted"),
                (429, "Past the rate limit"),
                (503, "Suspended, or the host has not started"),
            ],
            ..post::<orders::Order, orders::OrderHandled>(
                "/api/v1/orders",
                Scoped(Scope::Signal, |call| orders::handle(call).boxed()),
                "Buy, sell, close, move or cancel",
            )
        },
        Route {
            query: Some(inline_schema::<history::Whose>()),
            problems: &[(422, "A bad query")],
            ..get::<history::Positions>(
                "/api/v1/positions",
                Scoped(Scope::Read, |call| history::positions(call).boxed()),
                "Open positions and waiting entries",
            )
        },
        Route {
            answers: &[(200, "Heard"), (423, "Heard, while halted")],
            ..post::<ping::Ping, ping::Pong>(
                "/api/v1/ping",
                Scoped(Scope::Signal, |call| ping::ping(call).boxed()),
                "A strategy's heartbeat",
            )
        },
        Route {
            answers: &[(200, "The hashes are equal"), (409, "E-CONFIG-DESYNC")],
            ..post::<ping::Claim, ping::Compared>(
                "/api/v1/config_sync",
                Scoped(Scope::Signal, |call| ping::config_sync(call).boxed()),
                "Compare config hashes",
            )
        },
        get::<Operator>(
            Operator::PATH,
            Scoped(Scope::Operate, |call| operate::operator(call).boxed()),
            "Whose token this is, without giving a command",
        ),
        Route {
            body: Some(schema::<operate::Pause>()),
            problems: &[(409, "No such strategy"), (503, "The host has not started")],
            ..command(
                "/api/v1/halt",
                |call| operate::halt(call).boxed(),
                "Stop entries, and go on managing stops",
            )
        },
        Route {
            body: Some(schema::<operate::Pause>()),
            problems: &[(409, "No such strategy"), (503, "The host has not started")],
            ..command(
                "/api/v1/resume",
                |call| operate::resume(call).boxed(),
                "Lift the operator's halt",
            )
        },
        Route {
            body: Some(schema::<operate::Close>()),
            problems: &[(409, "No such position"), (503, "The host has not started")],
            ..command("/api/v1/close", |call| operate::close(call).boxed(), "Close one position")
        },
        Route {
            body: Some(schema::<operate::Flatten>()),
            ..command(
                "/api/v1/flatten",
                |call| operate::flatten(call).boxed(),
                "Close our positions, and halt",
            )
        },
        Route {
            problems: &[
                (409, "Not flat, or still on the same account"),
                (503, "The host has not started"),
            ],
            ..command(
                "/api/v1/account/switch",
                |call| operate::command(call, Command::SwitchAccount).boxed(),
                "Start afresh on the account that the terminal now shows",
            )
        },
        Route {
            answers: &[(101, "A WebSocket that speaks the protocol of link.md")],
            problems: &[(422, "Not a WebSocket request")],
            ..get::<()>(
                "/api/v1/link",
                Scoped(Scope::Replicate, |call| events::link(call).boxed()),
                "Replication, for a brain or a mirror",
            )
        },
    ]
}

pub(crate) fn routes(side: HostKind) -> impl Iterator<Item = Route> {
    common().into_iter().chain(trading().into_iter().filter(move |_| side == HostKind::Muscle))
}

pub(crate) fn router(backend: Backend) -> Router {
    let api = Arc::new(Api { backend, limits: Limits::default() });
    let mount = |router: Router, Route { path, handler, body, .. }| {
        let api = Arc::clone(&api);
        let method = if body.is_some() { MethodFilter::POST } else { MethodFilter::GET };
        router.route(path, on(method, move |request| dispatch(api, handler, request)))
    };
    let refuse =
        |status, error| async move { Problem::new(status, error, "see schemas/openapi.json") };
    (routes(api.backend.side).fold(Router::new(), mount))
        .fallback(move || refuse(StatusCode::NOT_FOUND, "no_such_route"))
        .method_not_allowed_fallback(move || refuse(StatusCode::METHOD_NOT_ALLOWED, "wrong_method"))
}

async fn dispatch(api: Arc<Api>, handler: Handler, request: Request) -> Response {
    if Channel::of(request.extensions()) == Channel::Exposed {
        let detail = "off loopback the API speaks TLS: use https://, with what `rickbrain \
                      certificate` prints, and replace any token that was sent in clear";
        return Problem::tls_required(detail).into_response();
    }
    match handler {
        Handler::Public(answer) => answer(&api.backend.status.borrow().current()),
        Handler::Scoped(scope, run) => match Call::admit(api, scope, request) {
            Ok(call) => run(call).await.into_response(),
            Err(problem) => problem.into_response(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_route_but_health_names_a_scope() {
        for side in [HostKind::Muscle, HostKind::Brain, HostKind::Mirror] {
            let public = routes(side).filter(|route| matches!(route.handler, Handler::Public(_)));
            assert_eq!(public.map(|route| route.path).collect::<Vec<_>>(), ["/health"]);
        }
    }

    #[test]
    fn whatever_takes_a_body_needs_more_than_the_read_scope() {
        let posts: Vec<Route> =
            routes(HostKind::Muscle).filter(|route| route.body.is_some()).collect();
        assert!(!posts.is_empty());
        for route in posts {
            let acts = matches!(route.handler, Handler::Scoped(Scope::Signal | Scope::Operate, _));
            assert!(acts, "{}", route.path);
        }
    }
}
