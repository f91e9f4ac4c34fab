//! The Expert Advisor's source, for `rickbrain init` to write out.

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../mql5/expert/", $name)))),*]
    };
}

/// Each file's name and text.
pub const EXPERT_FILES: &[(&str, &str)] = sources![
    "Account.mqh",
    "Calendar.mqh",
    "Chart.mqh",
    "Clock.mqh",
    "Conversation.mqh",
    "Cutoffs.mqh",
    "Evidence.mqh",
    "Files.mqh",
    "Guard.mqh",
    "Intents.mqh",
    "Levels.mqh",
    "Link.mqh",
    "Orders.mqh",
    "Prices.mqh",
    "Proof.mqh",
    "Reports.mqh",
    "Requests.mqh",
    "RickBrain.mq5",
    "Rules.mqh",
    "Socket.mqh",
    "Sweep.mqh",
    "Terms.mqh",
    "Text.mqh",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_shipped_and_needs_no_code_page() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../mql5/expert");
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), EXPERT_FILES.len());
        assert!(EXPERT_FILES.iter().all(|(_, text)| text.is_ascii()));
    }
}
