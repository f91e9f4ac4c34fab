//! Which files of a directory are no longer what a config was read from.

use std::path::Path;

use crate::sources::{digest_of, is_python};
use crate::{COMPLIANCE_FILE, Config, STRATEGIES_FILE, THRESHOLDS_FILE, read_text};

impl Config {
    /// It parses nothing, so it is quick, and names a file that has become invalid or has gone.
    pub fn changed_in(&self, directory: &Path) -> Vec<String> {
        let text = self.text();
        let read = |name: &str| read_text(&directory.join(name)).ok();
        let listing = text.strategies.as_ref().map(|strategies| &strategies.listing);
        let stated = [
            (COMPLIANCE_FILE, Some(&text.compliance)),
            (THRESHOLDS_FILE, Some(&text.thresholds)),
            (STRATEGIES_FILE, listing),
        ];
        let stated = stated.into_iter().filter(|&(name, was)| read(name).as_ref() != was);
        let sources = text.strategies.iter().flat_map(|strategies| &strategies.files);
        let sources = sources.filter(|file| {
            let is = match is_python(&file.path) {
                true => read(&file.path),
                false => digest_of(&directory.join(&file.path)).ok(),
            };
            is.as_ref() != Some(&file.text)
        });
        let names = stated.map(|(name, _)| name).chain(sources.map(|file| file.path.as_str()));
        names.map(str::to_owned).chain(self.strays_in(directory)).collect()
    }
}
