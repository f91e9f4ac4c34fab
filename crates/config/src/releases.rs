//! Which releases of a calendar make a blackout.

use std::sync::LazyLock;

use rickbrain_events::{Currency, Release, Span};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, currency, require};
use crate::{Compliance, Period};

/// Stands where a currency would, for a release that concerns oil alone.
pub const OIL: Currency = rickbrain_events::constant!(Currency, "OIL");

pub(crate) static FTMO_RELEASES: LazyLock<Vec<NamedReleases>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../catalogue/releases.yaml")).unwrap_or_default()
});

/// Releases that count however a calendar rates them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NamedReleases {
    pub currency: Currency,
    /// How their titles begin.
    pub titles: Vec<String>,
    /// The one of a symbol's `news_currencies` that they concern, if not `currency`.
    pub concerns: Option<Currency>,
}

/// So that `Non-Farm`, `Nonfarm` and `nonfarm` are one, and `q/q` and `qq`.
fn letters(title: &str) -> String {
    title.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl NamedReleases {
    pub(crate) fn check(&self) -> Checked {
        currency("currency", self.currency)?;
        currency("concerns", self.concerns)?;
        let are_words = self.titles.iter().all(|title| title.contains(char::is_alphanumeric));
        require(are_words, "titles", "holds an empty one, which would name every release")
    }
}

impl Compliance {
    /// Both of its ends are in it.
    pub fn blackout_around(&self, release: &Release) -> Period {
        let after = Span::minutes(self.news_blackout_after_min);
        let from = release.time - Span::minutes(self.news_blackout_before_min);
        Period { from, until: release.latest + after + Span::from_millis(1) }
    }

    /// The release once for each currency that it blacks out, which for most is none. `code` is a
    /// name for it that is not translated.
    pub fn blackouts_of(&self, release: &Release, code: &str, is_high: bool) -> Vec<Release> {
        let names = [letters(&release.title), letters(code)];
        let begins = |title: &String| names.iter().any(|name| name.starts_with(&letters(title)));
        let named = self.named_releases.iter().filter(|named| named.currency == release.currency);
        let named = named.filter(|named| named.titles.iter().any(begins));
        let mut currencies: Vec<_> =
            named.map(|one| one.concerns.unwrap_or(one.currency)).collect();
        currencies.extend(is_high.then_some(release.currency));
        currencies.sort();
        currencies.dedup();
        currencies.into_iter().map(|currency| Release { currency, ..release.clone() }).collect()
    }
}
