//! The source of the Expert Advisor and its service, for `rickbrain init` to write out.

macro_rules! sources {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../mql5/", $folder, "/", $name)))),*]
    };
}

/// Each file's name and text.
type Sources = &'static [(&'static str, &'static str)];

/// An MQL5 program, whose folder holds all that it includes.
#[derive(Debug, Clone, Copy)]
pub struct Program {
    /// The folder under `MQL5` in which the terminal looks for its kind.
    pub kind: &'static str,
    own: Sources,
}

impl Program {
    /// Each file's name and text.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.own.iter().chain(SHARED).copied()
    }
}

pub const PROGRAMS: [Program; 2] =
    [Program { kind: "Experts", own: EXPERT }, Program { kind: "Services", own: SERVICE }];

const EXPERT: Sources = sources!["expert":
    "Account.mqh",
    "Calendar.mqh",
    "Catalogue.mqh",
    "Charges.mqh",
    "Chart.mqh",
    "ChartRequests.mqh",
    "Conversation.mqh",
    "Cutoffs.mqh",
    "Evidence.mqh",
    "Feed.mqh",
    "FeedHealth.mqh",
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
];

const SERVICE: Sources = sources!["service":
    "ChartSources.mqh",
    "Outbox.mqh",
    "Releases.mqh",
    "RickBrainFeed.mq5",
    "Rota.mqh",
    "Source.mqh",
];

const SHARED: Sources = sources!["shared":
    "Clock.mqh",
    "Files.mqh",
    "Mailbox.mqh",
    "Place.mqh",
    "Text.mqh",
    "Version.mqh",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_shipped_and_needs_no_code_page() {
        for (folder, sources) in [("expert", EXPERT), ("service", SERVICE), ("shared", SHARED)] {
            let folder = format!("{}/../../mql5/{folder}", env!("CARGO_MANIFEST_DIR"));
            assert_eq!(std::fs::read_dir(folder).unwrap().count(), sources.len());
            assert!(sources.iter().all(|(_, text)| text.is_ascii()));
        }
    }

    #[test]
    fn each_program_has_all_that_it_includes() {
        for program in PROGRAMS {
            let lines = program.files().flat_map(|(_, text)| text.lines());
            for included in lines.filter_map(|line| line.strip_prefix("#include ")) {
                let is_there = program.files().any(|(name, _)| included == format!("\"{name}\""));
                assert!(is_there, "{} lacks {included}", program.kind);
            }
        }
    }
}
