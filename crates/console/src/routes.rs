//! Paths, and what every answer passes through.

mod commands;
mod drawing;
mod sign_in;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use rickbrain_auth::tls::Channel;
use rickbrain_report::html::{SCRIPT, STYLE};

use self::drawing::{page, searched_page, urgent_page};
use crate::Shared;
use crate::pages::{self, Verb};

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
/// The longest address to come back to after signing in, encoded twice.
const FORM_BYTES_MAX: usize = 64 << 10;
/// It comes before the charts' script, so that it sees the page as it was sent.
const OWN_SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("../assets/refresh.js"),
    include_str!("../assets/day.js"),
    include_str!("../assets/forms.js"),
);

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    let asset = |kind, text: String| get(async move || ([(header::CONTENT_TYPE, kind)], text));
    let style = format!("{STYLE}{}", include_str!("../assets/console.css"));
    let for_operators = Verb::ALL
        .into_iter()
        .fold(Router::new(), |router, verb| router.route(verb.path(), commands::route(verb)))
        .route("/outcome", urgent_page(pages::outcome));
    Router::new()
        .route("/", page(pages::overview))
        .route("/symbols", page(pages::symbols))
        .route("/trades", page(pages::trades))
        .route("/trace", page(pages::trace))
        .route("/day", searched_page(pages::find_day, pages::day))
        .route("/chart", page(pages::chart))
        .route("/alerts", page(pages::alerts))
        .route("/lab", page(pages::lab))
        .route("/condition", urgent_page(pages::condition_alone))
        .merge(for_operators)
        .fallback(urgent_page(pages::missing))
        .layer(from_fn_with_state(Arc::clone(&shared), sign_in::admit))
        .route("/sign-in", get(sign_in::form).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out).get(async || Redirect::to("/")))
        .route("/console.css", asset("text/css; charset=utf-8", style))
        .route("/console.js", asset("text/javascript", format!("{OWN_SCRIPT}{SCRIPT}")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg").into()))
        .layer(DefaultBodyLimit::max(FORM_BYTES_MAX))
        .layer(from_fn_with_state(Arc::clone(&shared), guard))
        .with_state(shared)
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let mut response = match shared.console.access.place.check(request.headers()) {
        Ok(host) if Channel::of(request.extensions()) == Channel::Exposed => to_tls(host, &request),
        Ok(_) => next.run(request).await,
        Err(foreign) => (StatusCode::FORBIDDEN, foreign.to_string()).into_response(),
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
        return (StatusCode::UPGRADE_REQUIRED, text).into_response();
    }
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    Redirect::temporary(&format!("https://{host}{path}")).into_response()
}
