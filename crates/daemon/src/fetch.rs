//! Getting an address that the user has configured. It may hold a key, so no error shows any of it.

use std::time::Duration;

use reqwest::{Response, Url};
use rickbrain_auth::complaint;

const COMPLAINT_BYTES_MAX: u64 = 16 << 10;
/// Shorter parts of an address give nothing away, and would be found inside ordinary words.
const KEY_BYTES_MIN: usize = 4;

/// The answer's body is not read yet.
pub(crate) async fn get(url: &Url, patience: Duration) -> Result<Response, String> {
    let client = rickbrain_auth::tls::web_client().timeout(patience).user_agent("RickBrain");
    let answer =
        client.build().map_err(in_words)?.get(url.clone()).send().await.map_err(in_words)?;
    let status = answer.status();
    if status.is_success() {
        return Ok(answer);
    }
    let said = body(answer, COMPLAINT_BYTES_MAX).await.unwrap_or_default();
    let decoded: Vec<_> = url.query_pairs().map(|(_, value)| value).collect();
    let parts = url.as_str().split(['/', ':', '@', '?', '&', '=']);
    let keys = parts.chain(decoded.iter().map(AsRef::as_ref));
    let keys: Vec<_> = keys.filter(|key| key.len() >= KEY_BYTES_MIN).collect();
    Err(format!("HTTP {} {}", status.as_u16(), complaint(&said, &keys)).trim_end().to_owned())
}

/// It stops once it has more than `bytes_max`, so the caller can tell that there were too many.
pub(crate) async fn body(mut answer: Response, bytes_max: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    while bytes.len() as u64 <= bytes_max
        && let Some(chunk) = answer.chunk().await.map_err(in_words)?
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

fn in_words(error: reqwest::Error) -> String {
    error.without_url().to_string()
}
