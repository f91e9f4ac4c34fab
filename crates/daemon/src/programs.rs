//! The brain's programs, each kept running by a thread of its own. None can hold the brain up.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use rickbrain_brain::BrainHost;
use rickbrain_config::{Config, ConfigError, Listed};
use rickbrain_events::{Event, ProgramFailed, Record, Strategy};
use rickbrain_programs::{Briefing, Launch, Program, Question};

use crate::Error;
use crate::inbox::InboxSender;

const PAUSE_MIN: Duration = Duration::from_secs(1);
const PAUSE_MAX: Duration = Duration::from_secs(300);
/// How soon a program that has died between two bars is missed.
const GLANCE: Duration = Duration::from_millis(200);
/// For programs to end by themselves as the host does.
const STOP_TIME: Duration = Duration::from_secs(2);

const NO_MEMORY: &str = "{}";

enum Errand {
    /// With the program's memory.
    Start(String),
    Ask(Question),
}

struct Runner {
    errands: Sender<Errand>,
    briefing: Briefing,
}

/// Dropping it ends them all.
pub(crate) struct Programs {
    runners: BTreeMap<Strategy, Runner>,
    /// Its own, so that what an earlier opening's programs still say is never heard.
    words: Receiver<Event>,
    threads: Vec<JoinHandle<()>>,
}

impl Programs {
    pub(crate) fn new(
        config: &Config,
        directory: &Path,
        host: &InboxSender,
    ) -> Result<Self, Error> {
        let (speak, words) = channel();
        let (mut runners, mut threads) = (BTreeMap::new(), Vec::new());
        for listed in config.programs() {
            let launch = launch_of(config, listed, directory);
            let (errands, inbox) = channel();
            let (speak, wake) = (speak.clone(), host.bell());
            let say = move |event| {
                // The host may be gone, and then so are the errands.
                let _ = speak.send(event);
                wake();
            };
            let thread = Builder::new().spawn(move || keep_running(&launch, &inbox, &say));
            threads.push(thread.map_err(Error::system("start threads"))?);
            runners.insert(listed.name, Runner { errands, briefing: Briefing::default() });
        }
        Ok(Self { runners, words, threads })
    }

    pub(crate) fn next_word(&self) -> Option<Event> {
        self.words.try_recv().ok()
    }

    /// For a record that is on disk.
    pub(crate) fn follow(&mut self, record: &Record, host: &BrainHost) {
        let desks = host.desks();
        for (&name, runner) in &mut self.runners {
            let Some(desk) = desks.get(name) else { continue };
            let errand = match &record.event {
                Event::Started(_) => Errand::Start(desk.memory().to_owned()),
                Event::ProgramFailed(failed) if failed.strategy == name => {
                    Errand::Start(desk.memory().to_owned())
                }
                Event::Consulted(_)
                    if desk.question().is_some_and(|(asked, ..)| asked == record.id) =>
                {
                    let Some(question) = runner.briefing.question(desk) else { continue };
                    Errand::Ask(question)
                }
                _ => continue,
            };
            if let Errand::Start(_) = errand {
                runner.briefing = Briefing::default();
            }
            // Its thread ends only once this sender is dropped.
            let _ = runner.errands.send(errand);
        }
    }
}

fn launch_of(config: &Config, listed: &Listed, directory: &Path) -> Launch {
    let file = directory.join(listed.program.as_deref().unwrap_or_default());
    Launch::new(config, listed, file.parent().unwrap_or(directory), true)
}

/// Starts each program that is new or edited, and ends it again. A slip in one must not take the
/// place of the one that is managing its positions.
pub(crate) fn try_changed(old: &Config, new: &Config, directory: &Path) -> Result<(), ConfigError> {
    let is_changed = |listed: &&Listed| {
        old.listed(listed.name) != Some(listed)
            || old.sources_of(listed.name) != new.sources_of(listed.name)
    };
    new.programs().filter(is_changed).try_for_each(|listed| {
        let started = Program::start(&launch_of(new, listed, directory), NO_MEMORY);
        let file = listed.program.as_deref().unwrap_or_default();
        started.map(drop).map_err(|failed| ConfigError::new(file, None, failed.problem))
    })
}

impl Drop for Programs {
    fn drop(&mut self) {
        self.runners.clear();
        for _ in 0..STOP_TIME.as_millis() / 10 {
            if self.threads.iter().any(|thread| !thread.is_finished()) {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    }
}

/// Each failure is recorded before the program is started again.
fn keep_running(launch: &Launch, errands: &Receiver<Errand>, say: &dyn Fn(Event)) {
    let mut pause = Duration::ZERO;
    while let Ok(errand) = errands.recv() {
        // A question that crossed with the failure has been closed by it.
        let Errand::Start(memory) = errand else { continue };
        if matches!(errands.recv_timeout(pause), Err(RecvTimeoutError::Disconnected)) {
            return;
        }
        let Err(failed) = run(launch, &memory, errands, say, &mut pause) else { return };
        pause = (pause * 2).clamp(PAUSE_MIN, PAUSE_MAX);
        say(Event::ProgramFailed(failed));
    }
}

/// Until it fails, or the host has gone.
fn run(
    launch: &Launch,
    memory: &str,
    errands: &Receiver<Errand>,
    say: &dyn Fn(Event),
    pause: &mut Duration,
) -> Result<(), ProgramFailed> {
    let (mut program, declared) = Program::start(launch, memory)?;
    say(Event::Declared(declared));
    loop {
        match errands.recv_timeout(GLANCE) {
            Ok(Errand::Ask(question)) => {
                say(Event::Answered(program.ask(&question)?));
                *pause /= 2;
            }
            Ok(Errand::Start(_)) | Err(RecvTimeoutError::Timeout) => program.check()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
