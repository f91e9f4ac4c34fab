//! Paths, and what every answer passes through.

use std::sync::{Arc, PoisonError, RwLock};

use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Form, Router};
use rickbrain_auth::tls::Channel;
use rickbrain_report::html::{SCRIPT, STYLE};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::Console;
use crate::access::Denial;
use crate::model::Model;
use crate::pages::{self, Page, Scene};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
                      img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const SECURITY_HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // With `no-referrer`, a browser would send our own form with the Origin `null`.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];
const FORM_BYTES_MAX: usize = 1 << 10;

struct Shared {
    console: Console,
    model: Arc<RwLock<Model>>,
    /// Drawing takes one core at most, however many ask.
    drawing: Arc<Semaphore>,
}

pub(crate) fn router(console: Console, model: Arc<RwLock<Model>>) -> Router {
    let shared = Arc::new(Shared { console, model, drawing: Arc::new(Semaphore::new(1)) });
    let asset = |kind, text: String| get(async move || ([(header::CONTENT_TYPE, kind)], text));
    let style = format!("{STYLE}{}", include_str!("../assets/console.css"));
    let script = format!("{SCRIPT}{}", include_str!("../assets/console.js"));
    Router::new()
        .route("/", page(pages::overview))
        .route("/trades", page(pages::trades))
        .route("/trace", page(pages::trace))
        .route("/day", page(pages::day))
        .route("/chart", page(pages::chart))
        .route("/alerts", page(pages::alerts))
        .route("/lab", page(pages::lab))
        .fallback(async || plain(StatusCode::NOT_FOUND, "There is no such page."))
        .layer(from_fn_with_state(Arc::clone(&shared), require_token))
        .route("/sign-in", post(sign_in))
        .route("/console.css", asset("text/css; charset=utf-8", style))
        .route("/console.js", asset("text/javascript", script))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg").into()))
        .layer(DefaultBodyLimit::max(FORM_BYTES_MAX))
        .layer(from_fn_with_state(Arc::clone(&shared), guard))
        .with_state(shared)
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let mut response = match shared.console.access.check_place(request.headers()) {
        Ok(host) if Channel::of(request.extensions()) == Channel::Exposed => to_tls(host, &request),
        Ok(_) => next.run(request).await,
        Err(denial) => refuse(denial),
    };
    for (name, value) in SECURITY_HEADERS {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

/// A bookmark is sent on. Whatever has shown a token is stopped, so that its owner hears of it.
fn to_tls(host: &str, request: &Request) -> Response {
    if request.method() != Method::GET || request.headers().contains_key(header::AUTHORIZATION) {
        let text = "Use https://, and replace the token that was sent in clear.";
        return plain(StatusCode::UPGRADE_REQUIRED, text);
    }
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    Redirect::temporary(&format!("https://{host}{path}")).into_response()
}

async fn require_token(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    match shared.console.access.check_token(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(denial) => refuse(denial),
    }
}

fn refuse(denial: Denial) -> Response {
    let form = |status, why| {
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        (status, challenge, Html(pages::sign_in(why).into_string())).into_response()
    };
    match denial {
        Denial::ForeignHost => plain(
            StatusCode::FORBIDDEN,
            "The console does not answer to this name. Use its address, or allow the name.",
        ),
        Denial::ForeignOrigin => {
            plain(StatusCode::FORBIDDEN, "Other sites may not call the console.")
        }
        Denial::NoToken => form(StatusCode::UNAUTHORIZED, "This console needs a valid token."),
        Denial::WrongScope => form(StatusCode::FORBIDDEN, "That token lacks the read scope."),
    }
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    (status, text).into_response()
}

#[derive(Deserialize)]
struct SignIn {
    token: String,
}

async fn sign_in(
    State(shared): State<Arc<Shared>>,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
    Form(form): Form<SignIn>,
) -> Response {
    // Behind a proxy, only the browser's own word tells that it speaks TLS.
    let origin = headers.get(header::ORIGIN);
    let is_sealed = channel != Channel::Plain
        || origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let secure = if is_sealed { "; Secure" } else { "" };
    match shared.console.access.sign_in(&form.token).map(|cookie| cookie + secure) {
        Ok(cookie) => ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response(),
        Err(denial) => refuse(denial),
    }
}

/// Draws off the threads that serve sockets. An open page asks again and again, so one that has
/// not changed is answered with its tag alone.
fn page<Asked>(draw: fn(&Scene<'_>, Asked) -> Page) -> MethodRouter<Arc<Shared>>
where
    Asked: DeserializeOwned + Send + 'static,
{
    get(async move |State(shared): State<Arc<Shared>>, Query(asked), headers: HeaderMap| {
        let turn = Arc::clone(&shared.drawing).acquire_owned().await;
        let drawn = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let model = shared.model.read().unwrap_or_else(PoisonError::into_inner);
            let host = shared.console.host.as_ref().map(|host| host.borrow().current());
            let scene = Scene { log: &shared.console.log, model: &model, host: host.as_deref() };
            let page = draw(&scene, asked);
            (page.status, page.in_frame(&scene).into_string())
        });
        let Ok((status, body)) = drawn.await else {
            return plain(StatusCode::INTERNAL_SERVER_ERROR, "The page could not be drawn.");
        };
        let tag = format!("\"{:.32}\"", blake3::hash(body.as_bytes()).to_hex().as_str());
        if headers.get(header::IF_NONE_MATCH).is_some_and(|known| *known == *tag) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        (status, [(header::ETAG, tag)], Html(body)).into_response()
    })
}
