//! Columns by name, in any case and with any punctuation.

use crate::files::error::{Fault, quoted, shortened};

/// The names that one column goes by, best first, in lower case and without punctuation.
pub(crate) type Names = &'static [&'static str];

pub(crate) struct Header {
    /// As the file spells them.
    pub(crate) titles: Vec<String>,
    keys: Vec<String>,
}

impl Header {
    pub(crate) fn new(titles: Vec<String>) -> Self {
        let key = |title: &String| {
            field_of(title)
                .chars()
                .filter(|letter| letter.is_alphanumeric())
                .collect::<String>()
                .to_lowercase()
        };
        Self { keys: titles.iter().map(key).collect(), titles }
    }

    pub(crate) fn title(&self, index: usize) -> &str {
        self.titles.get(index).map_or("", String::as_str)
    }

    pub(crate) fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.keys.iter().position(|key| key == name))
    }

    pub(crate) fn find_prefix(&self, prefix: &str) -> Option<usize> {
        self.keys.iter().position(|key| key.starts_with(prefix))
    }

    /// How many of `columns` are here.
    pub(crate) fn count(&self, columns: &[Names]) -> usize {
        columns.iter().filter(|names| self.find(names).is_some()).count()
    }

    /// A column that must be there, and only once.
    pub(crate) fn require(&self, names: Names, needed: &str) -> Result<usize, Fault> {
        let Some(index) = self.find(names) else {
            return Err(self.missing(names.first().unwrap_or(&""), needed));
        };
        if self.keys.iter().filter(|&key| *key == self.keys[index]).count() > 1 {
            return Err(Fault::of(
                self.title(index),
                "names two columns; keep one, and one symbol in a file",
            ));
        }
        Ok(index)
    }

    pub(crate) fn missing(&self, name: &str, needed: &str) -> Fault {
        let found = shortened(&self.titles.join(", "), 200);
        Fault::new(format!("no {} column among `{found}`; {needed}", quoted(name)))
    }
}

/// In Parquet, yfinance's columns are called `('Close', 'AAPL')` or `('AAPL', 'Close')`. A ticker
/// such as `LOW` is in capitals.
fn field_of(title: &str) -> &str {
    let pair =
        title.strip_prefix("('").and_then(|rest| rest.strip_suffix("')")?.split_once("', '"));
    match pair {
        Some((ticker, field))
            if field.contains(char::is_lowercase) && !ticker.contains(char::is_lowercase) =>
        {
            field
        }
        Some((field, _)) => field,
        None => title,
    }
}
