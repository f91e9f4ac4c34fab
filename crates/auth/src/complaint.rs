//! What a server says in the body of an error, made fit to be shown and recorded.

use serde_json::Value;

const CHARACTERS_MAX: usize = 300;
/// A word that shares this many bytes with a key is a piece of it, or an encoding of it.
const SHARED_BYTES_MIN: usize = 8;
const LABELS: [&str; 4] = ["key", "token", "secret", "password"];
const HIDDEN: &str = "(key)";

/// One short line of plain text, with no address in it.
///
/// `keys` are ours. A server may also quote its own, which can only be told by their look.
pub fn complaint(body: &[u8], keys: &[&str]) -> String {
    let keys: Vec<&str> = keys.iter().copied().filter(|key| !key.is_empty()).collect();
    let said = message(&String::from_utf8_lossy(body));
    let said = keys.iter().fold(said, |said, key| said.replace(key, HIDDEN));
    let words: Vec<&str> = said.split(is_gap).filter(|word| !word.is_empty()).collect();
    let before = std::iter::once(&"").chain(&words);
    let shown = before.zip(&words).map(|(before, &word)| match word {
        _ if word.contains("://") => "(address)",
        _ if announces_key(before) || looks_like_key(word) => HIDDEN,
        _ if keys.iter().any(|key| has_piece_of(word, key)) => HIDDEN,
        _ => word,
    });
    let line = shown.take(CHARACTERS_MAX).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(CHARACTERS_MAX) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn message(body: &str) -> String {
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        let is_page = body.trim_start().starts_with('<');
        return if is_page { without_tags(body) } else { body.to_owned() };
    };
    // Google may wrap its error in an array.
    let json = json.get(0).unwrap_or(&json);
    let places = ["/error/message", "/error", "/message", "/detail"];
    match places.into_iter().find_map(|place| json.pointer(place)).unwrap_or(json) {
        Value::String(text) => text.clone(),
        // Indented, so that each name and each value is a word of its own.
        other => format!("{other:#}"),
    }
}

/// A proxy or a firewall answers with a web page.
fn without_tags(page: &str) -> String {
    let texts = page.split('<').filter_map(|piece| piece.split_once('>'));
    let is_code = |tag: &str| tag.starts_with("style") || tag.starts_with("script");
    texts.filter(|(tag, _)| !is_code(tag)).map(|(_, text)| text).collect::<Vec<_>>().join(" ")
}

/// Also whatever would steer a terminal or reorder its text.
fn is_gap(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_whitespace() || character.is_control() || reorders
}

fn is_label(text: &str) -> bool {
    let name = text.trim_end_matches(['"', '\'']).to_ascii_lowercase();
    LABELS.iter().any(|label| name.ends_with(label))
}

fn announces_key(word: &str) -> bool {
    let scheme = word.trim_start_matches(['"', '\'']);
    matches!(scheme, "Bearer" | "Basic") || word.strip_suffix([':', '=']).is_some_and(is_label)
}

fn looks_like_key(word: &str) -> bool {
    let has_run = |length: usize, joiners: &str| {
        let mut runs = word.split(|it: char| !it.is_ascii_alphanumeric() && !joiners.contains(it));
        runs.any(|run| run.len() >= length && run.contains(|it: char| it.is_ascii_digit()))
    };
    let is_labelled = word.trim_end_matches([':', '=']).rsplit([':', '=']).skip(1).any(is_label);
    // OpenAI shows both ends of a key around stars.
    is_labelled || word.contains("***") || has_run(16, "") || has_run(32, "-_")
}

fn has_piece_of(word: &str, key: &str) -> bool {
    let mut pieces = key.as_bytes().windows(SHARED_BYTES_MIN);
    pieces.any(|piece| word.as_bytes().windows(SHARED_BYTES_MIN).any(|part| part == piece))
}
