//! One figure beside the limit that it is held to.

use std::fmt;

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    pub name: String,
    pub mark: Mark,
    pub found: String,
    pub required: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Pass,
    Fail,
    /// There is too little to judge by. It is not a pass.
    TooEarly,
}

impl Check {
    pub fn new(name: &str, holds: bool, found: impl ToString, required: impl ToString) -> Self {
        let mark = if holds { Mark::Pass } else { Mark::Fail };
        Self {
            name: name.to_owned(),
            mark,
            found: found.to_string(),
            required: required.to_string(),
        }
    }

    /// A figure that is not defined fails.
    pub fn at_least(name: &str, value: Option<f64>, limit: f64) -> Self {
        let found = value.map_or("undefined".to_owned(), |value| format!("{value:.3}"));
        Self::new(name, value >= Some(limit), found, format!("at least {limit:.3}"))
    }

    pub fn share_at_most(name: &str, share: Option<f64>, limit: f64) -> Self {
        let percent = |share: f64| format!("{:.1}%", share * 100.0);
        let found = share.map_or("undefined".to_owned(), percent);
        let holds = share.is_some_and(|share| share <= limit);
        Self::new(name, holds, found, format!("at most {}", percent(limit)))
    }

    pub fn count_at_most(name: &str, count: usize, limit: usize) -> Self {
        Self::new(name, count <= limit, count, format!("at most {limit}"))
    }

    pub fn passes(&self) -> bool {
        self.mark == Mark::Pass
    }

    pub fn too_early_if(self, is_early: bool) -> Self {
        if is_early { Self { mark: Mark::TooEarly, ..self } } else { self }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let early = if self.mark == Mark::TooEarly { ", too early to say" } else { "" };
        write!(out, "{}: {} (required: {}){early}", self.name, self.found, self.required)
    }
}

/// A line for each check, in columns.
pub fn table(checks: &[Check]) -> String {
    let width = |cell: fn(&Check) -> &String| {
        checks.iter().map(|check| cell(check).chars().count()).max().unwrap_or(0)
    };
    let (names, figures) = (width(|check| &check.name), width(|check| &check.found));
    let line = |Check { name, mark, found, required }: &Check| {
        let mark = match mark {
            Mark::Pass => "pass",
            Mark::Fail => "FAIL",
            Mark::TooEarly => "early",
        };
        format!("  {mark:<6}{name:<names$}  {found:>figures$}  {required}")
    };
    checks.iter().map(line).collect::<Vec<_>>().join("\n")
}
