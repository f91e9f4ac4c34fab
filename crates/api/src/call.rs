//! A request that has shown a token with the right scope, and the problems that one can meet.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequestParts, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use rickbrain_auth::tls::Channel;
use rickbrain_auth::{Grant, Scope, TokenId, Tokens};
use rickbrain_config::Config;
use rickbrain_events::Strategy;
use rickbrain_muscle::Reply;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::limits::{BODY_BYTES_MAX, Limits, READ_TIME_MAX};
use crate::{Backend, Status};

pub(crate) struct Api {
    pub(crate) backend: Backend,
    pub(crate) limits: Limits,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Problem {
    #[serde(skip)]
    pub(crate) status: StatusCode,
    /// A stable code.
    pub(crate) error: &'static str,
    /// The same in words, which may change.
    pub(crate) detail: String,
}

pub(crate) type Answered = Result<Response, Problem>;

impl Problem {
    pub(crate) fn new(status: StatusCode, error: &'static str, detail: impl Display) -> Self {
        Self { status, error, detail: detail.to_string() }
    }

    pub(crate) fn malformed(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "malformed", detail)
    }

    pub(crate) fn tls_required(detail: &str) -> Self {
        Self::new(StatusCode::UPGRADE_REQUIRED, "tls_required", detail)
    }

    pub(crate) fn too_many(detail: impl Display) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limit", detail)
    }

    pub(crate) fn unavailable() -> Self {
        let detail = "the host is starting or stopping, or has yet to compare its log with its brain's; ask again";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Only [`Call::admit`] makes one, and a handler can reach the host through nothing else.
pub(crate) struct Call {
    api: Arc<Api>,
    token: TokenId,
    grant: Grant,
    request: Request,
}

impl Call {
    /// Nothing of the body is read before the token has passed.
    pub(crate) fn admit(api: Arc<Api>, scope: Scope, request: Request) -> Result<Self, Problem> {
        let bearer = || {
            let value = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?;
            let (_, token) = value
                .split_once(' ')
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
            let token = TokenId::of(token.trim());
            Some((token, api.backend.tokens.grant(token)?))
        };
        let detail = "send `Authorization: Bearer TOKEN`; `rickbrain token create` makes one";
        let (token, grant) = bearer()
            .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail))?;
        if !grant.scopes.contains(&scope) {
            let detail = format_args!("this route needs a token with the {scope} scope");
            return Err(Problem::new(StatusCode::FORBIDDEN, "wrong_scope", detail));
        }
        if !api.limits.allows_request(token) {
            return Err(Problem::too_many("too many requests with this token"));
        }
        Ok(Self { api, token, grant, request })
    }

    pub(crate) fn api(&self) -> &Arc<Api> {
        &self.api
    }

    pub(crate) fn caller(&self) -> Strategy {
        self.grant.name
    }

    pub(crate) fn scopes(&self) -> &BTreeSet<Scope> {
        &self.grant.scopes
    }

    pub(crate) fn channel(&self) -> Channel {
        Channel::of(self.request.extensions())
    }

    pub(crate) fn config(&self) -> Arc<Config> {
        Arc::clone(&self.api.backend.config.borrow())
    }

    pub(crate) fn status(&self) -> Arc<Status> {
        self.api.backend.status.borrow().current()
    }

    /// A path, a query or an upgrade.
    pub(crate) async fn extract<T>(&mut self) -> Result<T, Problem>
    where
        T: FromRequestParts<(), Rejection: Display>,
    {
        let (mut parts, body) = std::mem::take(&mut self.request).into_parts();
        let extracted = T::from_request_parts(&mut parts, &()).await;
        self.request = Request::from_parts(parts, body);
        extracted.map_err(Problem::malformed)
    }

    /// An empty body counts as `{}`.
    pub(crate) async fn json<T: DeserializeOwned>(&mut self) -> Result<T, Problem> {
        let body = axum::body::to_bytes(std::mem::take(self.request.body_mut()), BODY_BYTES_MAX);
        let slow = |_| {
            Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body did not arrive in time")
        };
        let large = |_| {
            let detail = format_args!("a body may have {BODY_BYTES_MAX} bytes at most");
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
        };
        let bytes =
            tokio::time::timeout(READ_TIME_MAX, body).await.map_err(slow)?.map_err(large)?;
        let text = if bytes.trim_ascii().is_empty() { b"{}".as_slice() } else { &bytes };
        // serde would also read a struct from an array, by position.
        let fields: serde_json::Map<_, _> =
            serde_json::from_slice(text).map_err(Problem::malformed)?;
        serde_path_to_error::deserialize(serde_json::Value::Object(fields))
            .map_err(Problem::malformed)
    }

    /// The reply comes once whatever the request caused is on disk.
    pub(crate) async fn ask(&mut self, request: rickbrain_muscle::Request) -> Reply {
        let (sender, reply) = oneshot::channel();
        (self.api.backend.ask)(request, sender);
        reply.await.unwrap_or(Reply::Unavailable)
    }

    /// A place among the sockets of one kind.
    pub(crate) fn admission(&self, places: &Arc<Semaphore>) -> Result<Admission, Problem> {
        let place = Arc::clone(places).try_acquire_owned();
        let _place = place.map_err(|_| Problem::too_many("too many of these are open"))?;
        Ok(Admission { tokens: self.api.backend.tokens.clone(), token: self.token, _place })
    }
}

/// The right to keep a socket open.
pub struct Admission {
    tokens: Tokens,
    token: TokenId,
    _place: OwnedSemaphorePermit,
}

impl Admission {
    /// Ends within a second of the token's being revoked.
    pub async fn revoked(self) {
        while self.tokens.grant(self.token).is_some() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}
