//! The process's own diary on standard error: JSON for a collector, text for a person.
//!
//! It is a convenience. Lines are dropped rather than let a slow reader hold up a host.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, IsTerminal};

use chrono::{DateTime, SecondsFormat, Utc};
use rickbrain_audit::{describe, printable};
use rickbrain_config::ConfigError;
use rickbrain_events::{Event, Found, Origin, Polled, Record};
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Level, Subscriber};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;

use crate::clock::precise_time;

const LEVEL_VARIABLE: &str = "RICKBRAIN_LOG_LEVEL";
const LINES_A_TURN: usize = 64;
const LINES_QUEUED_MAX: usize = 8_192;

pub(crate) fn start() -> Result<WorkerGuard, ConfigError> {
    let level = std::env::var(LEVEL_VARIABLE).map_or(Ok(LevelFilter::INFO), |name| name.parse());
    let level = level.map_err(|error| ConfigError::new(LEVEL_VARIABLE, None, error))?;
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(LINES_QUEUED_MAX).finish(io::stderr());
    let style = if io::stderr().is_terminal() { Style::Text } else { Style::Json };
    let lines = tracing_subscriber::fmt::layer().event_format(style).with_writer(writer);
    // Only our own: a library's lines could quote a header or an address.
    let ours = Targets::new().with_target("rickbrain", level);
    // It fails only if there is a subscriber already, which then serves.
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(lines).with(ours),
    );
    Ok(guard)
}

/// Records that are on disk. Their lines wait for a quiet moment, since a close of many symbols
/// has hundreds.
#[derive(Default)]
pub(crate) struct Diary(VecDeque<(DateTime<Utc>, Record)>);

impl Diary {
    pub(crate) fn note(&mut self, committed_at: DateTime<Utc>, record: Record) {
        self.0.push_back((committed_at, record));
    }

    /// A part at a time, so that an answer which arrives meanwhile does not wait for all of them.
    /// Says whether any are left.
    pub(crate) fn write_some(&mut self) -> bool {
        self.write(LINES_A_TURN.max(self.0.len() / 8));
        !self.0.is_empty()
    }

    fn write(&mut self, count: usize) {
        let due = self.0.drain(..count.min(self.0.len()));
        due.for_each(|(noted_at, record)| write_record(noted_at, &record));
    }
}

impl Drop for Diary {
    fn drop(&mut self) {
        self.write(usize::MAX);
    }
}

fn write_record(noted_at: DateTime<Utc>, record: &Record) {
    macro_rules! at {
        ($level:expr) => {
            tracing::event!(
                target: "rickbrain::records",
                $level,
                timestamp = precisely(noted_at),
                event = record.type_name(),
                trace_id = %record.trace,
                record = %record.id,
                at = %record.at,
                symbol = record.event.symbol().map(tracing::field::display),
                code = code(&record.event),
                "{}",
                describe(&record.event)
            )
        };
    }
    match &record.event {
        _ if record.origin == Origin::Peer => at!(Level::DEBUG),
        Event::Alert(_) | Event::Halted(_) | Event::Suspended(_) => at!(Level::WARN),
        Event::Polled(_) | Event::Replied(_) if code(&record.event).is_some() => at!(Level::WARN),
        Event::Started(_)
        | Event::ServicesChosen(_)
        | Event::TerminalConnected(_)
        | Event::TerminalLost(_)
        | Event::ShadowWaived(_)
        | Event::Commanded(_)
        | Event::CommandRefused(_)
        | Event::Signal(_)
        | Event::SignalRefused(_)
        | Event::OrderRequested(_)
        | Event::OrderResult(_)
        | Event::PositionOpened(_)
        | Event::PositionClosed(_) => at!(Level::INFO),
        _ => at!(Level::DEBUG),
    }
}

/// News that this host keeps no record of.
pub(crate) fn unrecorded(event: &Event) {
    tracing::warn!(event = "alert", "{}", describe(event));
}

fn code(event: &Event) -> Option<&'static str> {
    match event {
        Event::Alert(alert) => Some(alert.code()),
        Event::SignalRefused(refused) => Some(refused.reason.code()),
        Event::Polled(Polled { found: Found::Failed(fault), .. }) => Some(fault.error.into()),
        Event::Replied(replied) => replied.error().map(Into::into),
        _ => None,
    }
}

fn precisely(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Micros, true)
}

enum Style {
    Json,
    Text,
}

struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().to_owned(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

impl<S, N> FormatEvent<S, N> for Style
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &tracing::Event<'_>,
    ) -> fmt::Result {
        let (time, level) = (precise_time(), event.metadata().level());
        let always = [
            ("timestamp", precisely(time).into()),
            ("level", level.as_str().into()),
            ("logger_name", event.metadata().target().into()),
            ("event", Value::Null),
            ("trace_id", Value::Null),
        ];
        let mut fields =
            Fields(always.map(|(name, value)| (name.into(), value)).into_iter().collect());
        event.record(&mut fields);
        let text = |name| fields.0.get(name).and_then(Value::as_str);
        match self {
            Self::Json => writeln!(out, "{}", Value::Object(fields.0)),
            Self::Text => {
                let now = time.to_rfc3339_opts(SecondsFormat::Secs, true);
                let symbol = text("symbol").map(|name| format!("{name}: ")).unwrap_or_default();
                let message = printable(text("message").unwrap_or_default());
                writeln!(out, "{:<24} {level:<5} {symbol}{message}", text("at").unwrap_or(&now))
            }
        }
    }
}
