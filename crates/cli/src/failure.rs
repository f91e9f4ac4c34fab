//! How a command fails, and which exit code that earns.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use rickbrain_audit::{TraceError, printable};
use rickbrain_config::ConfigError;
use rickbrain_market_data::files::FileError;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad usage, config or input: exit 2.
    Input(String),
    /// A check or a run failed: exit 1.
    Run(String),
    /// Whoever read our output has seen enough, as `head` does.
    ReaderLeft,
}

impl Failure {
    pub(crate) fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub(crate) fn run(cause: impl Display) -> Self {
        Self::Run(cause.to_string())
    }

    pub(crate) fn message(self) -> String {
        match self {
            Self::Input(message) | Self::Run(message) => message,
            Self::ReaderLeft => String::new(),
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::Input(message) => (message, 2),
            Self::Run(message) => (message, 1),
            Self::ReaderLeft => return ExitCode::SUCCESS,
        };
        let lines: Vec<String> = message.lines().map(printable).collect();
        eprintln!("error: {}", lines.join("\n"));
        ExitCode::from(code)
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::input(error)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        if error.blames_file() { Self::input(error) } else { Self::run(error) }
    }
}

#[cfg(feature = "brain")]
impl From<rickbrain_statements::Error> for Failure {
    fn from(error: rickbrain_statements::Error) -> Self {
        Self::input(error)
    }
}

impl From<rickbrain_journal::Error> for Failure {
    fn from(error: rickbrain_journal::Error) -> Self {
        match error {
            rickbrain_journal::Error::NoLog { .. } => Self::input(error),
            _ => Self::run(error),
        }
    }
}

impl From<rickbrain_replay::Error> for Failure {
    fn from(error: rickbrain_replay::Error) -> Self {
        match error {
            rickbrain_replay::Error::Log(error) => error.into(),
            rickbrain_replay::Error::Spec(error) => error.into(),
            rickbrain_replay::Error::NoPrices => {
                Self::input(format_args!("{error}; check --from and --to"))
            }
            rickbrain_replay::Error::Unchartable(_)
            | rickbrain_replay::Error::Unfit(_)
            | rickbrain_replay::Error::Pruned(_) => Self::input(error),
            _ => Self::run(error),
        }
    }
}

impl From<rickbrain_operations::archive::Error> for Failure {
    fn from(error: rickbrain_operations::archive::Error) -> Self {
        use rickbrain_operations::archive::Error::*;
        match error {
            Log(error) => error.into(),
            NoStreams | OtherLog(_) | WouldOverwrite(_) | NothingToPack { .. } | PackTooLarge => {
                Self::input(error)
            }
            NotSealed(_) | BadPack(_) | Unsigned(_) | UnknownSigner { .. } => Self::run(error),
        }
    }
}

impl From<rickbrain_report::export::Error> for Failure {
    fn from(error: rickbrain_report::export::Error) -> Self {
        match error {
            rickbrain_report::export::Error::Log(error) => error.into(),
            rickbrain_report::export::Error::Write { .. } => Self::run(error),
        }
    }
}

impl From<rickbrain_node::Error> for Failure {
    fn from(error: rickbrain_node::Error) -> Self {
        match error {
            rickbrain_node::Error::Log(error) => error.into(),
            rickbrain_node::Error::Backtest(_) => Self::input(error),
            _ => Self::run(error),
        }
    }
}

impl From<rickbrain_operations::Error> for Failure {
    fn from(error: rickbrain_operations::Error) -> Self {
        use rickbrain_operations::Error::*;
        match error {
            Input(_) | Config(_) => Self::input(error),
            Failed(_) => Self::run(error),
            Log(error) => error.into(),
            Approval(error) => error.into(),
        }
    }
}

impl From<rickbrain_lab::UnknownRun> for Failure {
    fn from(error: rickbrain_lab::UnknownRun) -> Self {
        Self::input(error)
    }
}

impl From<TraceError> for Failure {
    fn from(error: TraceError) -> Self {
        match error {
            TraceError::Log(error) => error.into(),
            TraceError::NotFound(_) | TraceError::NoBar { .. } => Self::run(error),
            TraceError::Ambiguous(..) | TraceError::BadTime(_) => Self::input(error),
        }
    }
}

/// Only writes to standard output come this way: a file's error should name the file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ReaderLeft } else { Self::run(error) }
    }
}
