//! One run of one program, from its start to its first failure.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rickbrain_config::{Config, Listed, is_python};
use rickbrain_events::{Answered, Declared, Price, ProgramFailed, SourceFile, Strategy, Symbol};
use serde_json::{Map, Value, json};

use crate::line::{Deadline, LINE_BYTES_MAX, Line, Trouble};
use crate::packed::Packer;
use crate::replies::Said;
use crate::spares::{Lease, Spares};
use crate::{Question, plain, python};

const PROTOCOL: u32 = 1;
/// Imports can be slow.
const START_TIME: Duration = Duration::from_secs(60);
/// Past its deadline, the Python module has this long to say where it was.
const LAST_WORD_TIME: Duration = Duration::from_secs(1);
const PROBLEM_CHARACTERS_MAX: usize = 4_000;

#[derive(Clone)]
pub struct Launch {
    pub(crate) strategy: Strategy,
    /// Its own file's name among `sources`.
    pub(crate) program: String,
    /// As they were hashed, whatever has been saved since. Each path is from `directory`.
    pub(crate) sources: Vec<SourceFile>,
    directory: PathBuf,
    symbols: Vec<Symbol>,
    /// Each symbol's tick size.
    terms: Vec<(Symbol, Price)>,
    params: Map<String, Value>,
    answer_time: Duration,
    pub(crate) is_live: bool,
    /// What it prints is kept only to explain a failure.
    pub is_muted: bool,
    /// A notebook that runs the program itself, and the key that it expects.
    pub served_at: Option<(SocketAddr, String)>,
    /// The longest bars among a backtest's prices for it. None on ticks.
    pub bar_minutes: Option<u16>,
    pub spares: Spares,
}

impl Launch {
    /// `directory` is where its file lies, for tracebacks and for the files that it opens.
    pub fn new(config: &Config, listed: &Listed, directory: &Path, is_live: bool) -> Self {
        let path = listed.program.as_deref().unwrap_or_default();
        let (folder, program) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let all = config.text().strategies.iter().flat_map(|text| &text.files);
        let sources = all.filter_map(|file| {
            Some(SourceFile {
                path: file.path.strip_prefix(folder)?.to_owned(),
                text: file.text.clone(),
            })
        });
        let terms = listed
            .symbols
            .iter()
            .filter_map(|&symbol| Some((symbol, config.spec(symbol)?.tick_size())));
        Self {
            strategy: listed.name,
            program: program.to_owned(),
            sources: sources.collect(),
            directory: directory.to_owned(),
            symbols: listed.symbols.clone(),
            terms: terms.collect(),
            params: listed.params.clone(),
            answer_time: Duration::from_secs(listed.answer_seconds.into()),
            is_live,
            is_muted: false,
            served_at: None,
            bar_minutes: None,
            spares: Spares::default(),
        }
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// Whether it runs in a copy of a Python that is kept for the next. Elsewhere than on Linux, a
    /// copy of a process that has NumPy may crash.
    pub(crate) fn forks(&self) -> bool {
        cfg!(target_os = "linux") && self.is_muted && is_python(&self.program)
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.directory.join(&self.program)
    }

    fn greeting(&self, memory: &str) -> Value {
        let terms = (self.terms.iter())
            .map(|(symbol, tick_size)| (symbol.as_str(), json!({ "tick_size": tick_size })));
        let mut start = json!({
            "type": "start",
            "protocol": PROTOCOL,
            "name": self.strategy,
            "live": self.is_live,
            "start_seconds": START_TIME.as_secs(),
            "answer_seconds": self.answer_time.as_secs(),
            "symbols": Value::from_iter(terms),
            "bar_minutes": self.bar_minutes,
            "params": self.params,
            "memory": serde_json::from_str::<Value>(memory).unwrap_or_default(),
        });
        if is_python(&self.program) {
            let own = self.sources.iter().map(|file| (file.path.as_str(), file.text.as_str()));
            start["python"] = json!({
                "directory": std::path::absolute(self.file()).ok().as_deref().and_then(Path::parent).map(Path::to_string_lossy),
                "program": self.program,
                "sources": own.collect::<BTreeMap<_, _>>(),
                "module": BTreeMap::from(python::MODULE),
                "forks": self.forks(),
            });
        }
        start
    }

    /// The end of a traceback says most.
    fn failure(&self, problem: &str) -> ProgramFailed {
        let excess = problem.chars().count().saturating_sub(PROBLEM_CHARACTERS_MAX);
        let (head, tail) = (problem.chars().take(200), problem.chars().skip(200 + excess));
        let problem = head.chain((excess > 0).then_some('…')).chain(tail).collect();
        ProgramFailed { strategy: self.strategy, problem }
    }
}

/// After any failure it is to be dropped, which ends its process.
pub struct Program {
    launch: Launch,
    /// It is dropped first, so that the process hears that it is to end.
    line: Line,
    process: Option<Lease>,
    /// None for one that reads JSON.
    packer: Option<Packer>,
    message: Vec<u8>,
}

impl Program {
    pub fn start(launch: &Launch, memory: &str) -> Result<(Self, Declared), ProgramFailed> {
        let start = || {
            let (line, process) = match &launch.served_at {
                Some((address, key)) => (dial(*address, key)?, None),
                None => {
                    let (process, line) = Lease::take(launch, Deadline::after(START_TIME))?;
                    (line, Some(process))
                }
            };
            let (packer, message) = Default::default();
            let mut program = Self { launch: launch.clone(), line, process, packer, message };
            let said = program.greet(launch.greeting(memory))?;
            let is_packed = matches!(said, Said::Ready { packed: true, .. });
            let declared = said.into_declaration(launch.strategy, &launch.params)?;
            let symbols = launch.terms.iter().map(|&(symbol, _)| symbol);
            let first_chart = declared.charts.first().filter(|_| is_packed);
            program.packer = first_chart.map(|need| Packer::new(symbols, need.history as usize));
            Ok((program, declared))
        };
        start().map_err(|problem: String| launch.failure(&format!("as it started, {problem}")))
    }

    fn greet(&mut self, greeting: Value) -> Result<Said, String> {
        #[cfg(target_os = "linux")]
        if let Ok((offer, pipes)) = crate::pipes::Offer::new() {
            let mut greeting = greeting;
            greeting["pipes"] = pipes;
            self.message = format!("{greeting}\n").into_bytes();
            let said = self.exchange(START_TIME)?;
            if let Said::Ready { piped: true, .. } = said {
                let pid = self.process.as_ref().and_then(Lease::pid);
                // The lab keeps every processor busy, and so has none that is idle.
                let is_alone = !self.launch.is_live && !self.launch.is_muted;
                let sharing = pid.filter(|_| is_alone).and_then(crate::processor::Sharing::with);
                self.line = offer.into_line(sharing);
            }
            return Ok(said);
        }
        self.message = format!("{greeting}\n").into_bytes();
        self.exchange(START_TIME)
    }

    pub fn ask(&mut self, question: &Question) -> Result<Answered, ProgramFailed> {
        self.answer(question).map_err(|problem| {
            self.launch.failure(&format!("on the bar that closed {}, {problem}", question.time))
        })
    }

    fn answer(&mut self, question: &Question) -> Result<Answered, String> {
        self.message.clear();
        let written = match &mut self.packer {
            Some(packer) => packer.write(question, &mut self.message),
            None => plain::write(question, &mut self.message),
        };
        written.map_err(|error| format!("it could not be asked: {error}"))?;
        let said = self.exchange(self.launch.answer_time)?;
        if let Said::Answer { carry, .. } = &said {
            for &(kind, period) in carry {
                let packer = self.packer.as_mut().ok_or("it said `carry` without `packed`")?;
                packer.carry(kind, period)?;
            }
        }
        let Launch { strategy, symbols, .. } = &self.launch;
        said.into_answer(*strategy, question, symbols, self.packer.is_some())
    }

    /// Whether it is still there, between two bars.
    pub fn check(&mut self) -> Result<(), ProgramFailed> {
        let checked = self.process.as_mut().map_or(Ok(()), Lease::check);
        checked.map_err(|problem| self.launch.failure(&format!("between two bars, {problem}")))
    }

    fn exchange(&mut self, within: Duration) -> Result<Said, String> {
        // A notebook's user can see it hang, and interrupt it.
        let mut deadline = self
            .process
            .as_ref()
            .map_or(Deadline::NONE, |_| Deadline::after(within + LAST_WORD_TIME));
        self.line
            .send(&self.message, deadline)
            .map_err(|trouble| self.explain(&trouble, within))?;
        loop {
            let said = self.line.receive(deadline).map(Said::read);
            match said.map_err(|trouble| self.explain(&trouble, within))?? {
                Said::Paused {} if !self.launch.is_live => deadline = Deadline::NONE,
                Said::Failed { error } => return Err(error),
                said => return Ok(said),
            }
        }
    }

    fn explain(&mut self, trouble: &Trouble, within: Duration) -> String {
        self.process.iter_mut().for_each(Lease::give_up);
        match (trouble, &mut self.process) {
            (Trouble::Late, _) => format!("it gave no answer within {} s", within.as_secs()),
            (Trouble::TooLong, _) => format!("it sent a line of over {} MiB", LINE_BYTES_MAX >> 20),
            (Trouble::Closed, Some(process)) => process.how_it_ended(),
            (Trouble::Closed, None) => "the notebook hung up".to_owned(),
        }
    }
}

fn dial(address: SocketAddr, key: &str) -> Result<Line, String> {
    let connected = TcpStream::connect_timeout(&address, START_TIME).and_then(Line::new);
    let mut line = connected.map_err(|error| format!("the notebook is not there: {error}"))?;
    let sent = line.send(format!("{key}\n").as_bytes(), Deadline::after(START_TIME));
    sent.map(|()| line).map_err(|_| "the notebook hung up".to_owned())
}
