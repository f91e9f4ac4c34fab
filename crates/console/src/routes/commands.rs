//! A command's two steps: a GET asks whether it is meant, and a POST gives it.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use axum::{Extension, Form};

use super::drawing::answer;
use super::sign_in::refuse;
use crate::access::{Denial, Outcome, Visitor};
use crate::clock::world_time;
use crate::pages::{self, Order, Verb};
use crate::{Shared, muscle};

pub(super) fn route(verb: Verb) -> MethodRouter<Arc<Shared>> {
    let ask = async move |State(shared): State<Arc<Shared>>,
                          Extension(visitor): Extension<Visitor>,
                          uri: Uri,
                          headers| {
        if let Err(denial) = visitor.operator() {
            return refuse(&shared, denial, &uri);
        }
        answer(shared, visitor, uri, headers, move |scene, order| {
            pages::confirm(scene, verb, order)
        })
        .await
    };
    get(ask).post(async move |State(shared), Extension(visitor), uri: Uri, form| {
        let given = give(Arc::clone(&shared), visitor, verb, form).await;
        given.unwrap_or_else(|denial| refuse(&shared, denial, &uri))
    })
}

/// The outcome is on a page of its own, so that reloading it gives no second command.
async fn give(
    shared: Arc<Shared>,
    visitor: Visitor,
    verb: Verb,
    form: Result<Form<Order>, FormRejection>,
) -> Result<Response, Denial> {
    let session = visitor.operator()?;
    let read = form.ok().and_then(|Form(order)| Some((verb.command(&order)?, order)));
    let Some((command, order)) = read else {
        return Ok(
            (StatusCode::BAD_REQUEST, "That is no command. Nothing was done.").into_response()
        );
    };
    let token = visitor.token_for_command(&order.key)?;
    let muscle = shared.console.muscle.clone().ok_or(Denial::MayNotOperate)?;
    let (session, at) = (session.clone(), world_time());
    shared.console.access.note_outcome(&session, Outcome { command, at, answer: None });
    // It goes on, and notes the answer, even if the browser hangs up.
    let given = tokio::task::spawn_blocking(move || {
        let answer = muscle::command(&*muscle, &token, &shared.log, command, &order.reason);
        let answer = answer.map(|recorded| recorded.in_words()).map_err(|why| why.to_string());
        shared.console.access.note_outcome(&session, Outcome { command, at, answer: Some(answer) });
    });
    let _ = given.await;
    Ok(Redirect::to("/outcome").into_response())
}
