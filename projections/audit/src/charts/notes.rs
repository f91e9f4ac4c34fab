//! What strategies noted of one symbol, by name.

use rickbrain_events::{Strategy, Timestamp};
use serde_json::{Map, Value};

use super::{Candle, last_of_each};

/// The trace has what is left out.
const NAMES_MAX: usize = 24;
const CHARACTERS_MAX: usize = 200;

#[derive(Debug, Default)]
pub struct Notes {
    /// In the order in which they first came.
    pub named: Vec<Note>,
    pub has_more_names: bool,
}

/// Each value is dated after its bar's last candle starts, and by the time that the next does.
#[derive(Debug)]
pub struct Note {
    pub strategy: Strategy,
    pub name: String,
    pub numbers: Vec<(Timestamp, f64)>,
    pub texts: Vec<(Timestamp, String)>,
}

/// In candles.
fn weight(text: &str) -> usize {
    1 + text.len() / size_of::<Candle>()
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(CHARACTERS_MAX) {
        text = format!("{}…", &text[..end]);
    }
    text
}

impl Notes {
    /// Says what that added to their weight.
    pub(super) fn take(&mut self, strategy: Strategy, time: Timestamp, json: &str) -> usize {
        let mut added = 0;
        for (name, value) in serde_json::from_str::<Map<_, _>>(json).unwrap_or_default() {
            let Some(note) = self.of(strategy, shortened(name)) else { continue };
            let latest = note.numbers.last().map(|one| one.0);
            if value.is_null() || latest.max(note.texts.last().map(|one| one.0)) >= Some(time) {
                continue;
            }
            if let Some(number) = value.as_f64() {
                note.numbers.push((time, number));
                added += 1;
            } else {
                let text = shortened(match value {
                    Value::String(text) => text,
                    other => other.to_string(),
                });
                added += weight(&text);
                note.texts.push((time, text));
            }
        }
        added
    }

    fn of(&mut self, strategy: Strategy, name: String) -> Option<&mut Note> {
        let known = self.named.iter().position(|one| one.strategy == strategy && one.name == name);
        let index = known.unwrap_or(self.named.len());
        if index == NAMES_MAX {
            self.has_more_names = true;
        } else if known.is_none() {
            self.named.push(Note { strategy, name, numbers: Vec::new(), texts: Vec::new() });
        }
        self.named.get_mut(index)
    }

    /// Says what they weigh then.
    pub(super) fn thin_to(&mut self, candles: &[Candle]) -> usize {
        let thin = |note: &mut Note| {
            note.numbers = last_of_each(&note.numbers, candles).copied().collect();
            note.texts = last_of_each(&note.texts, candles).cloned().collect();
            note.numbers.len() + note.texts.iter().map(|(_, text)| weight(text)).sum::<usize>()
        };
        self.named.iter_mut().map(thin).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STRATEGY: Strategy = Strategy::literal("mine");

    #[test]
    fn numbers_are_told_from_all_else() {
        let (mut notes, time) = (Notes::default(), Timestamp::EPOCH);
        let json = format!(r#"{{"a":2.5,"b":[1,true],"c":null,"d":"{}"}}"#, "é".repeat(300));
        for said in [json.as_str(), "not JSON", r#"{"a":3}"#] {
            notes.take(STRATEGY, time, said);
        }
        let [a, b, c, d] = notes.named.as_slice() else { panic!("{notes:?}") };
        assert_eq!((a.numbers.as_slice(), b.texts[0].1.as_str()), (&[(time, 2.5)][..], "[1,true]"));
        assert!(c.numbers.is_empty() && c.texts.is_empty());
        assert_eq!(d.texts[0].1, "é".repeat(200) + "…");
    }

    #[test]
    fn names_that_never_repeat_do_not_pile_up() {
        let mut notes = Notes::default();
        for index in 0..100 {
            notes.take(STRATEGY, Timestamp::from_millis(index), &format!(r#"{{"{index}":1}}"#));
        }
        assert!(notes.named.len() == NAMES_MAX && notes.has_more_names);
    }
}
