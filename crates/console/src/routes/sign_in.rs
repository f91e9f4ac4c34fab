//! Signing in and out, and what those who have not are shown.

use std::sync::Arc;

use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{Query, Request, State};
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use rickbrain_auth::tls::Channel;
use serde::Deserialize;

use crate::access::Denial;
use crate::{Shared, pages};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SignIn {
    token: String,
    key: String,
    /// Where the visitor was going.
    next: String,
}

pub(super) async fn admit(
    State(shared): State<Arc<Shared>>,
    mut request: Request,
    next: Next,
) -> Response {
    match shared.console.access.admit(request.headers(), shared.console.muscle.as_deref()) {
        Ok(visitor) => {
            request.extensions_mut().insert(visitor);
            next.run(request).await
        }
        Err(denial) => refuse(&shared, denial, request.uri()),
    }
}

/// The form, which leads on to `wanted`.
pub(super) fn refuse(shared: &Shared, denial: Denial, wanted: &Uri) -> Response {
    refuse_for(shared, denial, wanted.path_and_query().map_or("/", PathAndQuery::as_str))
}

fn refuse_for(shared: &Shared, denial: Denial, next: &str) -> Response {
    let status = match denial {
        Denial::NoToken | Denial::Ended | Denial::UnknownToken => StatusCode::UNAUTHORIZED,
        Denial::MayNotRead | Denial::MayNotOperate | Denial::WrongKey => StatusCode::FORBIDDEN,
        Denial::Unvouched => StatusCode::SERVICE_UNAVAILABLE,
    };
    let page = pages::sign_in(&shared.console, denial, ours(next)).into_string();
    (status, [(header::WWW_AUTHENTICATE, "Bearer")], Html(page)).into_response()
}

/// A browser reads `//name` and `/\name` as another site, and skips blanks to do so.
fn ours(next: &str) -> &str {
    let is_path = next.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']));
    if is_path && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/" }
}

pub(super) async fn form(
    State(shared): State<Arc<Shared>>,
    asked: Result<Query<SignIn>, QueryRejection>,
) -> Html<String> {
    let next = asked.map(|Query(asked)| asked.next).unwrap_or_default();
    Html(pages::sign_in(&shared.console, Denial::NoToken, ours(&next)).into_string())
}

pub(super) async fn sign_in(
    State(shared): State<Arc<Shared>>,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
    form: Result<Form<SignIn>, FormRejection>,
) -> Response {
    let SignIn { token, key, next } = form.map(|Form(form)| form).unwrap_or_default();
    // Behind a proxy, only the browser's own word tells that it speaks TLS.
    let origin = headers.get(header::ORIGIN);
    let is_sealed = channel != Channel::Plain
        || origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let (turn, own) = (Arc::clone(&shared.signing_in).acquire_owned().await, Arc::clone(&shared));
    let signed = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        own.console.access.sign_in(&headers, &token, &key, own.console.muscle.as_deref())
    });
    match signed.await.unwrap_or(Err(Denial::UnknownToken)) {
        Ok(cookie) => {
            let cookie = cookie + if is_sealed { "; Secure" } else { "" };
            ([(header::SET_COOKIE, cookie)], Redirect::to(ours(&next))).into_response()
        }
        Err(denial) => refuse_for(&shared, denial, &next),
    }
}

pub(super) async fn sign_out(State(shared): State<Arc<Shared>>, headers: HeaderMap) -> Response {
    let cookie = shared.console.access.sign_out(&headers);
    ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}

#[cfg(test)]
mod tests {
    use super::ours;

    #[test]
    fn signing_in_leads_nowhere_but_to_the_console() {
        let link = "/trace?id=2025-03-04%2010:05&symbol=XAUUSD";
        assert_eq!(ours(link), link);
        for next in
            ["", "https://other.example", "//other.example", "/\\other.example", "/\t/x", "/é"]
        {
            assert_eq!(ours(next), "/", "{next:?}");
        }
    }
}
