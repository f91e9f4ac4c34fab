//! Keeping a webhook's URL and token out of what is said about it. Servers and libraries quote them.

use std::cmp::Reverse;

/// Shorter words give nothing away, and would be found inside ordinary ones.
const WORD_BYTES_MIN: usize = 4;
const REASON_CHARACTERS_MAX: usize = 200;

/// Word by word, since a quotation may be partial or encoded otherwise.
#[derive(Clone)]
pub(super) struct SecretWords(Vec<String>);

impl SecretWords {
    pub(super) fn of<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let words = secrets.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        let mut words: Vec<_> =
            words.filter(|word| word.len() >= WORD_BYTES_MIN).map(str::to_owned).collect();
        words.sort_by_key(|word| Reverse(word.len()));
        Self(words)
    }

    /// It is cut only afterwards, as half a word would not be found.
    pub(super) fn strike_from(&self, text: &str) -> String {
        let struck = self.0.iter().fold(text.to_owned(), |text, word| text.replace(word, "***"));
        struck.chars().take(REASON_CHARACTERS_MAX).collect()
    }
}
