//! The calendars that `host.toml` names. Each is read on a thread of its own, so none holds up trading.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use reqwest::Url;
use rickbrain_config::Compliance;
use rickbrain_events::{Alert, Calendar, CalendarAdded, Event, Span, Timestamp, Zone};
use rickbrain_market_data::files::{CALENDAR_JSON_BYTES_MAX, read_calendar, read_calendar_feed};

use crate::{Settings, fetch};

/// For files, and after a failure. ForexFactory refuses whoever asks much more often.
const SHORT_PERIOD: Span = Span::minutes(5);
const URL_PERIOD: Span = Span::hours(1);
const ALERT_QUIET: Span = Span::hours(6);
const ANSWER_TIME_MAX: Duration = Duration::from_secs(30);
/// Fourteen days in all, which is the most that FTMO's feed gives at once.
const BEHIND: Span = Span::days(1);
const AHEAD: Span = Span::days(13);

#[derive(Clone)]
pub struct CalendarSource {
    /// For the log and for alerts. An address may hold a key, so it is never shown.
    pub name: String,
    place: Place,
}

#[derive(Clone)]
enum Place {
    File(PathBuf),
    Url(Url),
}

impl CalendarSource {
    pub fn all(settings: &Settings) -> Vec<Self> {
        let files = settings.calendar.files.iter().map(|file| Self {
            name: file.display().to_string(),
            place: Place::File(settings.directory().join(file)),
        });
        let url = settings.calendar.url.clone().map(Place::Url);
        files.chain(url.map(|place| Self { name: "url".to_owned(), place })).collect()
    }

    /// What it holds of the days around `now`. This waits.
    pub fn read(&self, rules: &Compliance, now: Timestamp) -> Result<Calendar, String> {
        let today = now.floor_to(Span::days(1));
        let (from, until) = (today - BEHIND, today + AHEAD);
        let read = match &self.place {
            Place::File(path) => read_calendar(path, rules),
            Place::Url(url) => {
                let text = download(&dated(url, from, until))?;
                read_calendar_feed(Path::new("its answer"), &text, rules)
            }
        };
        let mut calendar = read.map_err(|error| error.to_string())?;
        if calendar.until <= now || until <= calendar.from {
            return Err(format!("it runs from {} to {}", calendar.from, calendar.until));
        }
        (calendar.from, calendar.until) = (calendar.from.max(from), calendar.until.min(until));
        calendar.releases.retain(|release| (from..until).contains(&release.time));
        Ok(calendar)
    }
}

/// Parsing has escaped the braces of a path, and left those of a query.
fn dated(url: &Url, from: Timestamp, until: Timestamp) -> String {
    [("from", from), ("until", until)].iter().fold(url.to_string(), |url, &(name, time)| {
        let date = Zone::UTC.date(time).to_string();
        url.replace(&format!("{{{name}}}"), &date).replace(&format!("%7B{name}%7D"), &date)
    })
}

fn download(url: &str) -> Result<Vec<u8>, String> {
    let url = Url::parse(url).map_err(|error| error.to_string())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| error.to_string())?.block_on(async {
        fetch::body(fetch::get(&url, ANSWER_TIME_MAX).await?, CALENDAR_JSON_BYTES_MAX).await
    })
}

/// Keeps one source's word current in the log.
pub(super) struct CalendarReader {
    source: CalendarSource,
    /// It is not read within this, so a clock that is set back does not keep it waiting.
    rest: Range<Timestamp>,
    reading: Option<JoinHandle<Result<Calendar, String>>>,
    recorded: Option<Calendar>,
    quiet: Range<Timestamp>,
}

impl CalendarReader {
    pub(super) fn new(source: CalendarSource) -> Self {
        let (rest, quiet) = Default::default();
        Self { source, rest, reading: None, recorded: None, quiet }
    }

    /// The rules say which releases count, so what was read under others may not do.
    pub(super) fn read_again(&mut self) {
        (self.rest, self.reading) = Default::default();
    }

    /// Never waits.
    pub(super) fn poll(&mut self, rules: &Compliance, now: Timestamp) -> Option<Event> {
        let read = match self.reading.take_if(|thread| thread.is_finished()) {
            Some(thread) => thread.join().unwrap_or_else(|_| Err("reading it failed".to_owned())),
            None if self.reading.is_some() || self.rest.contains(&now) => return None,
            None => {
                let (source, rules) = (self.source.clone(), rules.clone());
                match std::thread::Builder::new().spawn(move || source.read(&rules, now)) {
                    Ok(thread) => return self.reading.replace(thread).and(None),
                    Err(error) => Err(error.to_string()),
                }
            }
        };
        let is_fetched = read.is_ok() && matches!(self.source.place, Place::Url(_));
        self.rest = now..now + if is_fetched { URL_PERIOD } else { SHORT_PERIOD };
        let source = self.source.name.clone();
        match read {
            Ok(calendar) if self.recorded.as_ref() == Some(&calendar) => None,
            Ok(calendar) => {
                self.recorded = Some(calendar.clone());
                Some(Event::CalendarAdded(CalendarAdded { source, calendar }))
            }
            Err(_) if self.quiet.contains(&now) => None,
            Err(problem) => {
                self.quiet = now..now + ALERT_QUIET;
                Some(Event::Alert(Alert::CalendarUnread { source, problem }))
            }
        }
    }
}
