//! From a request to a page, off the threads that serve sockets.

use std::sync::{Arc, PoisonError};

use axum::Extension;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use serde::de::DeserializeOwned;

use crate::Shared;
use crate::access::Visitor;
use crate::pages::{Nothing, Page, Scene};

type Draw<Asked> = fn(&Scene<'_>, Asked) -> Page;

/// It waits its turn behind other pages.
pub(super) fn page<Asked: DeserializeOwned + 'static>(
    draw: Draw<Asked>,
) -> MethodRouter<Arc<Shared>> {
    get(async move |State(shared): State<Arc<Shared>>, Extension(visitor), uri, headers| {
        let turn = Arc::clone(&shared.drawing).acquire_owned().await;
        let in_turn = move |scene: &Scene<'_>, asked| {
            let _turn = turn;
            draw(scene, asked)
        };
        answer(shared, visitor, uri, headers, in_turn).await
    })
}

/// For one that must first read much of the log. It waits only behind its like, and none for it.
pub(super) fn searched_page<Asked: DeserializeOwned + Send + 'static, Found: Send + 'static>(
    search: fn(&Shared, Asked) -> Result<Found, Page>,
    draw: Draw<Found>,
) -> MethodRouter<Arc<Shared>> {
    get(async move |State(shared): State<Arc<Shared>>, Extension(visitor), uri: Uri, headers| {
        let turn = Arc::clone(&shared.searching).acquire_owned().await;
        let (own, asked) = (Arc::clone(&shared), Query::try_from_uri(&uri));
        let searched = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            search(&own, asked.map_err(|_| Page::misaddressed())?.0)
        });
        let Ok(found) = searched.await else { return undrawn() };
        let draw = move |scene: &Scene<'_>, _: Nothing| match found {
            Ok(found) => draw(scene, found),
            Err(page) => page,
        };
        answer(shared, visitor, uri, headers, draw).await
    })
}

/// For one that is cheap, and must not wait.
pub(super) fn urgent_page<Asked: DeserializeOwned + 'static>(
    draw: Draw<Asked>,
) -> MethodRouter<Arc<Shared>> {
    get(async move |State(shared), Extension(visitor), uri, headers| {
        answer(shared, visitor, uri, headers, draw).await
    })
}

/// An open page asks again and again, so one that has not changed is answered with its tag alone.
pub(super) async fn answer<Asked: DeserializeOwned>(
    shared: Arc<Shared>,
    visitor: Visitor,
    uri: Uri,
    headers: HeaderMap,
    draw: impl FnOnce(&Scene<'_>, Asked) -> Page + Send + 'static,
) -> Response {
    let drawn = tokio::task::spawn_blocking(move || {
        let hosts = shared.hosts.borrow().clone();
        let model = shared.model.read().unwrap_or_else(PoisonError::into_inner);
        let scene = Scene::new(&shared, &model, &hosts, &visitor, &uri);
        let page = match Query::try_from_uri(&uri) {
            Ok(Query(asked)) => draw(&scene, asked),
            Err(_) => Page::misaddressed(),
        };
        (page.status, page.tag(&scene), page.in_frame(&scene).into_string())
    });
    let Ok((status, tag, body)) = drawn.await else { return undrawn() };
    if headers.get(header::IF_NONE_MATCH).is_some_and(|known| *known == *tag) {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    (status, [(header::ETAG, tag)], Html(body)).into_response()
}

fn undrawn() -> Response {
    (StatusCode::INTERNAL_SERVER_ERROR, "The page could not be drawn.").into_response()
}
