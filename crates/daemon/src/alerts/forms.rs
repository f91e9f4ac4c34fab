//! What each service wants to be sent, so that it shows the words as they are and pings nobody.

use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use rickbrain_muscle::Kind;
use serde_json::json;

use super::notice::Notice;

/// ntfy turns a longer body into an attachment at 4,096 bytes, Telegram refuses one at 4,096
/// characters, and Slack may split one at 4,000.
const BODY_BYTES_MAX: usize = 3_900;
/// Discord takes 2,000 characters, with the name and the fence.
const DISCORD_BYTES_MAX: usize = 1_950;
const DISCORD_SUPPRESS_EMBEDS: u32 = 1 << 2;

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub(super) enum Form {
    Ntfy,
    Telegram,
    Slack,
    Discord,
    #[strum(serialize = "WEBHOOK")]
    Json,
}

impl Form {
    /// How the names of its variables end.
    pub(super) fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Ntfy | Self::Json => &["URL", "TOKEN", "KINDS"],
            Self::Telegram => &["TOKEN", "CHAT", "URL", "KINDS"],
            Self::Slack | Self::Discord => &["URL", "KINDS"],
        }
    }

    /// No word of a notice goes into a header. Only Telegram has a `chat`.
    pub(super) fn fill_in(
        self,
        post: RequestBuilder,
        notice: &Notice,
        chat: &str,
    ) -> RequestBuilder {
        let signed = |bytes_max| format!("[RickBrain] {}", notice.body_within(bytes_max));
        match self {
            Self::Ntfy => post
                .header(CONTENT_TYPE, "text/plain; charset=utf-8")
                .header("Title", format!("RickBrain {}", notice.kind))
                .header("Priority", ntfy_priority(notice.kind))
                .body(notice.body_within(BODY_BYTES_MAX)),
            Self::Telegram => {
                // Telegram finds mentions, commands and links in any text that is not a block of code.
                let text = signed(BODY_BYTES_MAX);
                post.json(&json!({
                    "chat_id": chat,
                    "text": text,
                    "entities": [{ "type": "pre", "offset": 0, "length": text.encode_utf16().count() }],
                    "link_preview_options": { "is_disabled": true },
                }))
            }
            Self::Slack => {
                let text = signed(BODY_BYTES_MAX);
                post.json(&json!({
                    "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
                    "mrkdwn": false,
                    "unfurl_links": false,
                    "unfurl_media": false,
                }))
            }
            // Without `wait` it reports success for a message that it did not keep.
            Self::Discord => post.query(&[("wait", "true")]).json(&json!({
                // Markdown cannot be turned off, and nothing can be escaped inside a fence.
                "content": format!("```\n{}\n```", signed(DISCORD_BYTES_MAX).replace('`', "'")),
                "allowed_mentions": { "parse": [] },
                "flags": DISCORD_SUPPRESS_EMBEDS,
            })),
            Self::Json => post.json(&json!({
                "id": notice.id,
                "kind": notice.kind.to_string(),
                "subject": notice.subject(),
                "text": notice.body_within(BODY_BYTES_MAX),
            })),
        }
    }
}

fn ntfy_priority(kind: Kind) -> u16 {
    match kind {
        Kind::Critical => 5,
        Kind::Warning => 4,
        Kind::Fill => 3,
        Kind::Summary => 2,
    }
}
