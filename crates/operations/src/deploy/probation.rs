//! Whether a host that was just started is well.
//!
//! Only what a build or a config can be blamed for counts. A closed market, an absent broker, a halt
//! and a partner that still has the old config do not, and so are not even looked at. An Expert
//! Advisor talks through all of those, so one that has fallen silent does count.

use std::time::Duration;

use serde::Deserialize;

/// For reading the log, or fetching it from the partner.
const LOADING_MAX: Duration = Duration::from_secs(30 * 60);
/// One unanswered question may be a busy machine.
const MISSES_MAX: u32 = 3;

/// The part of a status that every build must keep.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Seen {
    pub(crate) version: String,
    pub(crate) config_hash: String,
    pub(crate) stage: String,
    pub(crate) uptime_seconds: u64,
    pub(crate) link: SeenLink,
    #[serde(default)]
    expert_connected: bool,
    /// All that the first release says of its terminal, and only while the broker is on line.
    terminal: Option<String>,
}

impl Seen {
    pub(crate) fn hears_terminal(&self) -> bool {
        self.expert_connected || self.terminal.is_some()
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct SeenLink {
    pub(crate) connected: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Expected {
    /// None where it could not be learnt.
    pub(crate) version: Option<String>,
    pub(crate) config_hash: Option<String>,
    /// The partner was there before the switch.
    pub(crate) link: bool,
    /// And so was an Expert Advisor that this build should accept.
    pub(crate) terminal: bool,
}

pub(crate) struct Probation {
    expected: Expected,
    silence_max: Duration,
    watch: Duration,
    /// Times count from the start.
    last_look: Duration,
    silence: Duration,
    misses: u32,
    uptime_seconds: u64,
    running_since: Option<Duration>,
    /// Without a break, since a build may accept the Expert Advisor and then hang up, over and over.
    terminal_since: Option<Duration>,
}

impl Probation {
    pub(crate) fn new(expected: Expected, silence_max: Duration, watch: Duration) -> Self {
        Self {
            expected,
            silence_max,
            watch,
            last_look: Duration::ZERO,
            silence: Duration::ZERO,
            misses: 0,
            uptime_seconds: 0,
            running_since: None,
            terminal_since: None,
        }
    }

    /// True once it has passed, and the reason once it has failed.
    pub(crate) fn observe(
        &mut self,
        now: Duration,
        seen: Result<Seen, String>,
    ) -> Result<bool, String> {
        let waited = now - std::mem::replace(&mut self.last_look, now);
        let seen = match seen {
            Ok(seen) => seen,
            Err(cause) => {
                (self.silence, self.misses) = (self.silence + waited, self.misses + 1);
                return match self.running_since {
                    Some(_) if self.misses >= MISSES_MAX => Err(format!("it went silent: {cause}")),
                    None if self.silence >= self.silence_max => {
                        Err(format!("it did not come up: {cause}"))
                    }
                    _ => Ok(false),
                };
            }
        };
        self.misses = 0;
        let is_other = |wanted: &Option<String>, is| wanted.as_ref().is_some_and(|it| it != is);
        let Seen { version, config_hash, stage, uptime_seconds, link, .. } = &seen;
        if is_other(&self.expected.version, version)
            || is_other(&self.expected.config_hash, config_hash)
        {
            return Err(format!("the host that answers is {version} with config {config_hash}"));
        }
        if *uptime_seconds < std::mem::replace(&mut self.uptime_seconds, *uptime_seconds) {
            return Err("it exited, and was started again".to_owned());
        }
        self.terminal_since = self.terminal_since.or(Some(now)).filter(|_| seen.hears_terminal());
        match stage.as_str() {
            "running" => {
                let well_for = now - *self.running_since.get_or_insert(now);
                let lacks_link = self.expected.link && !link.connected;
                let is_late = well_for >= self.watch.max(self.silence_max);
                if lacks_link && is_late {
                    return Err("it has no link to its partner, which it had before".to_owned());
                }
                if self.expected.terminal && self.terminal_since.is_none() && is_late {
                    return Err(
                        "it cannot talk to the terminal, which was connected before".to_owned()
                    );
                }
                let keeps_terminal = !self.expected.terminal
                    || self.terminal_since.is_some_and(|since| now - since >= self.watch);
                Ok(!lacks_link && keeps_terminal && well_for >= self.watch)
            }
            "starting" | "restoring" if now < LOADING_MAX => {
                self.running_since = None;
                Ok(false)
            }
            _ => Err(format!("it is {stage}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter a second: silent, starting, running with and without its link, running after a
    /// restart, without its terminal, stuck, and of another version. Gives the second of the verdict.
    fn verdict(story: &str) -> Option<(u64, Result<(), String>)> {
        let expected = Expected {
            version: Some("new".to_owned()),
            config_hash: None,
            link: true,
            terminal: true,
        };
        let mut probation =
            Probation::new(expected, Duration::from_secs(5), Duration::from_secs(3));
        story.chars().zip(1..).find_map(|(letter, second)| {
            let stage = match letter {
                's' => "starting",
                'x' => "stuck",
                _ => "running",
            };
            let seen = Seen {
                version: if letter == 'v' { "old" } else { "new" }.to_owned(),
                stage: stage.to_owned(),
                uptime_seconds: if letter == '0' { 0 } else { second },
                link: SeenLink { connected: letter != 'r' },
                expert_connected: letter != 't' && letter != 's',
                ..Seen::default()
            };
            let seen = if letter == '.' { Err("no answer".to_owned()) } else { Ok(seen) };
            let judged = probation.observe(Duration::from_secs(second), seen);
            (judged != Ok(false)).then(|| (second, judged.map(drop)))
        })
    }

    #[test]
    fn a_slow_start_a_late_link_or_terminal_and_a_missed_answer_are_forgiven() {
        for story in ["RRRR", "..ssssssssRRRR", "rrrrR", "R..R", "RRssRRRR", "ttttRRRR", "RRtRRRR"]
        {
            assert_eq!(verdict(story), Some((story.len() as u64, Ok(()))), "{story}");
        }
    }

    #[test]
    fn the_first_release_has_a_terminal_when_it_names_one_and_a_feed_is_none() {
        let hears = |terminal: Option<&str>| {
            let status = serde_json::json!({
                "version": "0.1.0", "config_hash": "", "stage": "running", "uptime_seconds": 1,
                "link": { "connected": false }, "mt5_connected": true, "terminal": terminal,
            });
            serde_json::from_value::<Seen>(status).unwrap().hears_terminal()
        };
        assert!(hears(Some("login 5001 at Demo; the Expert Advisor is SYNCED")) && !hears(None));
    }

    #[test]
    fn a_failure_is_named_as_soon_as_it_is_sure() {
        let cases = [
            (".....", "did not come up"),
            (".s..s..", "did not come up"),
            ("RR...", "went silent"),
            ("RR.0", "started again"),
            ("RRx", "stuck"),
            (".v", "is old"),
            ("rrrrrr", "no link"),
            ("tttttt", "terminal"),
            ("RtRRtRRt", "terminal"),
        ];
        for (story, reason) in cases {
            let (second, judged) = verdict(story).unwrap();
            assert!(
                second as usize == story.len() && judged.unwrap_err().contains(reason),
                "{story}"
            );
        }
    }
}
