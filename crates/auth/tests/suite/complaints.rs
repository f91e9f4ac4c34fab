use rickbrain_auth::complaint;
use serde_json::json;

const KEY: &str = "plain/words+only";

fn shown(body: impl ToString) -> String {
    complaint(body.to_string().as_bytes(), &[KEY, ""])
}

#[test]
fn each_servers_words_are_found() {
    let words = "Model gemini-2.5-flash-preview-05-20 is unknown; tokens: 5";
    for body in [
        json!({ "error": { "code": 400, "message": words } }).to_string(),
        json!([{ "error": { "message": words } }]).to_string(),
        json!({ "error": words }).to_string(),
        json!({ "detail": words }).to_string(),
        json!({ "error_code": "INVALID_STATE", "message": words }).to_string(),
        format!("<html><style>p {{ margin: 0 }}</style>\n<p class=\"a\">{words}</p></html>"),
        format!("{words}\r\n"),
    ] {
        assert_eq!(shown(&body), words, "{body}");
    }
    assert!(shown(json!({ "detail": [{ "msg": "Field required" }] })).contains("Field required"));
}

#[test]
fn they_are_one_short_line() {
    assert_eq!(shown("a\u{1b}[2J\nb\u{202e}c\u{2028}d\0"), "a [2J b c d");
    assert_eq!(shown("é".repeat(9_000)), "é".repeat(300) + "…");
    assert_eq!(complaint(b"\xff!", &[]), "\u{fffd}!");
}

#[test]
fn no_key_and_no_address_is_in_them() {
    for (said, expected) in [
        ("Wrong: 'plain/words+only'.", "Wrong: '(key)'."),
        (r#"{"error": "Wrong: plain\/words\u002bonly"}"#, "Wrong: (key)"),
        ("It starts plain/wor...", "It starts (key)"),
        ("Incorrect sk-proj-****abcd. Sorry", "Incorrect (key) Sorry"),
        ("Got Basic bWU6cHc= here", "Got Basic (key) here"),
        ("402, url='https://up.example/x?k=theirs'", "402, (address)"),
        ("GET /x?from=1&apikey=theirs failed", "GET (key) failed"),
        (r#"{"api_key":"theirs"}"#, r#"{ "api_key": (key) }"#),
        ("Unknown 9f86d081884c7d659a2f", "Unknown (key)"),
        ("Unknown 123e4567-e89b-12d3-a456-426614174000", "Unknown (key)"),
        ("Missing credential 'fmp_api_key'.", "Missing credential 'fmp_api_key'."),
    ] {
        assert_eq!(shown(said), expected);
    }
    assert!(!shown("x".repeat(294) + KEY).contains("plain"), "it is hidden before the cut");
}
