//! The form for a token.

use maud::{Markup, html};

use super::frame::document;
use crate::Console;
use crate::access::Denial;

pub(crate) fn sign_in(console: &Console, denial: Denial, next: &str) -> Markup {
    let is_elsewhere = console.muscle.as_ref().is_some_and(|muscle| !muscle.has_our_tokens());
    let form = html! {
        @if denial == Denial::NoToken { p { (denial) } } @else { p.banner.bad role="alert" { (denial) } }
        form method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            input type="hidden" name="key";
            input type="password" name="token" required autofocus aria-label="Token"
                autocomplete="current-password" placeholder="rb_…";
            button { "Sign in" }
        }
        @if console.access.needs_token() {
            p.muted { "To look: " code { "rickbrain token create --scope read" } }
        }
        p.muted {
            "To halt and close as well" @if is_elsewhere { ", on the muscle's machine" } ": "
            code { "rickbrain token create --scope read,operate --name phone" }
        }
    };
    let body = html! {
        main.narrow {
            h1 { "RickBrain" }
            @if console.muscle.is_some() { (form) } @else {
                p.banner role="alert" {
                    "This console only reads. For commands, start it with " code { "--config DIR" } "."
                }
            }
            @if !console.access.needs_token() { p { a href="/" { "Look without signing in" } } }
        }
    };
    document("Sign in", body)
}
