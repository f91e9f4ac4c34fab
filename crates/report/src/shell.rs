//! Words for a command that is suggested.

use std::path::Path;

/// So that a suggested command can be pasted into a shell.
pub fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_separator = |letter| std::path::is_separator(letter);
    let is_plain =
        |letter: char| letter.is_alphanumeric() || "-_.:".contains(letter) || is_separator(letter);
    if text.chars().all(is_plain) { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
