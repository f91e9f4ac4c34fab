//! A number with its noun, for messages.

use std::fmt::Display;

/// `1 day`, `2 days`. The noun must take a plain `s`.
pub fn counted(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_is_singular() {
        assert_eq!([0, 1, 21].map(|days| counted(days, "day")), ["0 days", "1 day", "21 days"]);
        assert_eq!(counted("1,001", "earlier bar"), "1,001 earlier bars");
    }
}
