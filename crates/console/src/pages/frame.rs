//! What surrounds every page.

use axum::extract::Query;
use maud::{DOCTYPE, Markup, html};
use rickbrain_audit::printable;
use serde::Deserialize;

use super::condition::condition;
use super::parts::encoded;
use super::{Page, Scene};

const TABS: [(&str, &str); 5] = [
    ("Overview", "/"),
    ("Trades", "/trades"),
    ("Day", "/day"),
    ("Alerts", "/alerts"),
    ("Lab", "/lab"),
];

pub(super) fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · RickBrain" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/console.css";
                script src="/console.js" defer {}
            }
            body { (body) }
        }
    }
}

#[derive(Deserialize)]
struct Search {
    id: String,
}

impl Page {
    /// The frame changes with each record, and is kept current apart. So it counts only when alone.
    pub(crate) fn tag(&self, scene: &Scene<'_>) -> String {
        let frame = self.body.0.is_empty().then(|| html! { (visitor(scene)) (condition(scene)) });
        let mut hasher = blake3::Hasher::new();
        hasher
            .update(&[self.is_live.into()])
            .update(frame.as_ref().unwrap_or(&self.body).0.as_bytes());
        format!("\"{:.32}\"", hasher.finalize().to_hex().as_str())
    }

    pub(crate) fn in_frame(self, scene: &Scene<'_>) -> Markup {
        let searched = Query::<Search>::try_from_uri(scene.uri).ok();
        let body = html! {
            header.top {
                a.brand href="/" { "RickBrain" }
                nav { @for (name, path) in TABS {
                    a href=(path) aria-current=[(name == self.title).then_some("page")] { (name) }
                } }
                form role="search" action="/trace" {
                    input type="search" name="id" required aria-label="Time in UTC, ticket or trace id"
                        placeholder="2025-03-04 10:05, or a ticket"
                        value=[searched.map(|search| printable(&search.id))];
                    button { "Why?" }
                }
                (visitor(scene))
            }
            div #truth {
                p #lost .banner.bad role="alert" hidden {
                    strong { "Not live. " } "The console does not answer. " span aria-live="off" {}
                }
                (condition(scene))
            }
            main data-live[self.is_live] { (self.body) }
        };
        document(self.title, body)
    }
}

/// An open page loads again when `data-rights` changes.
fn visitor(scene: &Scene<'_>) -> Markup {
    let here = scene.uri.path_and_query().map_or("/", |path| path.as_str());
    let rights = scene.visitor.signed_in.as_ref().map(|(_, rights)| rights);
    let scope = rights.map(|rights| if rights.may_operate { "operate" } else { "read" });
    html! { div #visitor data-rights=(scope.unwrap_or_default()) {
        @if let Some(rights) = rights {
            form method="post" action="/sign-out" {
                span.minor.muted { (printable(rights.name.as_str())) " · " }
                button.plain { "Sign out" }
            }
        } @else if scene.takes_tokens {
            a href={ "/sign-in?next=" (encoded(here)) } { "Sign in" }
        }
    } }
}
