//! The document around a report.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::chart::packed::BASE64;

pub const STYLE: &str = concat!(
    include_str!("style/page.css"),
    include_str!("style/charts.css"),
    include_str!("style/tables.css"),
);

/// One function, so that none of its names is global.
pub const SCRIPT: &str = concat!(
    "\"use strict\";\n(() => {\n",
    include_str!("script/elements.js"),
    include_str!("script/data.js"),
    include_str!("script/axes.js"),
    include_str!("script/view.js"),
    include_str!("script/draw.js"),
    include_str!("script/readout.js"),
    include_str!("script/gestures.js"),
    include_str!("script/chart.js"),
    include_str!("script/tables.js"),
    include_str!("script/start.js"),
    "})();\n",
);

/// A whole document, which loads nothing and runs no script but its own.
pub fn page(title: &str, content: Markup) -> String {
    // A browser hashes what it has parsed, and a checkout on Windows may have other line ends.
    let script = SCRIPT.replace('\r', "");
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'; \
         base-uri 'none'; form-action 'none'",
        base64(&Sha256::digest(&script))
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (content) } script { (PreEscaped(script)) } }
        }
    };
    page.into_string()
}

fn base64(bytes: &[u8]) -> String {
    let four = |three: &[u8]| {
        let byte = |index| usize::from(three.get(index).copied().unwrap_or(0));
        let bits = byte(0) << 16 | byte(1) << 8 | byte(2);
        [0, 1, 2, 3].map(|index| match index <= three.len() {
            true => char::from(BASE64[bits >> (18 - 6 * index) & 63]),
            false => '=',
        })
    };
    bytes.chunks(3).flat_map(four).collect()
}
