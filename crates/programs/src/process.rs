//! A program's process: started without the host's environment, and never left behind.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rickbrain_config::{digest_of, is_python};
#[cfg(target_os = "linux")]
use rustix::process::{Pid, Signal, kill_process_group};

use crate::line::{Deadline, Line};
use crate::output::Output;
use crate::{Launch, python};

/// What finds an interpreter and its packages. A secret can have any name, so nothing else is passed on.
const PASSED_ON: [&str; 27] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "TERM",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "PYTHONBREAKPOINT",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "SYSTEMROOT",
    "PATHEXT",
    "TEMP",
    "TMP",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
];
const POLL: Duration = Duration::from_millis(2);
/// For a program to end by itself, once it has been hung up on.
pub(crate) const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Process {
    child: Child,
    output: Output,
    /// Where it may yet dial, and the key that it must show.
    door: Option<(TcpListener, String)>,
}

fn unable(error: io::Error) -> String {
    format!("it cannot be given a connection: {error}")
}

impl Process {
    pub(crate) fn start(launch: &Launch, deadline: Deadline) -> Result<(Self, Line), String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(unable)?;
        listener.set_nonblocking(true).map_err(unable)?;
        let mut key = [0; 16];
        getrandom::fill(&mut key).map_err(|error| unable(io::Error::other(error.to_string())))?;
        let key = hex::encode(key);

        let mut command = command(launch)?;
        let address = listener.local_addr().map_err(unable)?.to_string();
        command.env("RICKBRAIN_ADDRESS", address).env("RICKBRAIN_KEY", &key);
        let (child, output) = Self::spawn(command, launch)?;
        let mut process = Self { child, output, door: Some((listener, key)) };
        let line = process.answer(deadline)?;
        process.door.take_if(|_| !launch.forks());
        Ok((process, line))
    }

    /// Waits for it to dial and show its key.
    pub(crate) fn answer(&mut self, deadline: Deadline) -> Result<Line, String> {
        while let Some((listener, key)) = self.door.as_ref().filter(|_| deadline.left().is_ok()) {
            let Ok((socket, _)) = listener.accept() else {
                self.check()?;
                std::thread::sleep(POLL);
                continue;
            };
            let mut line = Line::new(socket).map_err(unable)?;
            let shown = line.receive(Deadline::after(GRACE * 5));
            if shown.is_ok_and(|shown| shown.trim_ascii() == key.as_bytes()) {
                return Ok(line);
            }
        }
        Err("it did not connect in time; schemas/programs.md has the protocol".to_owned())
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub(crate) fn forget_output(&self) {
        self.output.forget();
    }

    fn spawn(mut command: Command, launch: &Launch) -> Result<(Child, Output), String> {
        let name = command.get_program().display().to_string();
        let unable = |error: io::Error| match is_python(&launch.program) {
            true => format!(
                "{name} cannot be started ({error}); install Python with NumPy, or name one in RICKBRAIN_PYTHON"
            ),
            false => format!("{name} cannot be started: {error}"),
        };
        let (reader, writer) = io::pipe().map_err(unable)?;
        let output = Output::pump(reader, launch).map_err(unable)?;
        let is_attended = !launch.is_live && !launch.is_muted;
        command.stdin(if is_attended { Stdio::inherit() } else { Stdio::null() });
        command.stdout(writer.try_clone().map_err(unable)?).stderr(writer);
        Ok((command.spawn().map_err(unable)?, output))
    }

    pub(crate) fn check(&mut self) -> Result<(), String> {
        match self.child.try_wait() {
            Ok(Some(status)) => Err(self.obituary(status)),
            _ => Ok(()),
        }
    }

    /// For one that has hung up.
    pub(crate) fn how_it_ended(&mut self) -> String {
        self.wait().map_or("it closed its connection".to_owned(), |status| self.obituary(status))
    }

    fn obituary(&self, status: ExitStatus) -> String {
        match self.output.last_words().as_str() {
            "" => format!("its process ended ({status})"),
            words => format!("its process ended ({status}), having last printed:\n{words}"),
        }
    }

    fn wait(&mut self) -> Option<ExitStatus> {
        let deadline = Deadline::after(GRACE);
        loop {
            match self.child.try_wait().ok()? {
                None if deadline.left().is_ok() => std::thread::sleep(POLL),
                status => return status,
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.door = None;
        if self.wait().is_none() {
            // If it leads a group, its copies are in that.
            #[cfg(target_os = "linux")]
            let _ = kill_process_group(self.pid(), Signal::KILL);
            // Either fails only if it has just ended.
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
        self.output.last_words();
    }
}

fn command(launch: &Launch) -> Result<Command, String> {
    let file = launch.file();
    let mut command = if is_python(&launch.program) {
        let mut python = Command::new(python::interpreter());
        python.args(["-u", "-X", "utf8", "-c", python::BOOT]);
        python
    } else {
        let digest = digest_of(&file).map_err(|error| error.to_string())?;
        if !launch.sources.iter().any(|source| source.text == digest) {
            return Err(format!("{} has changed since the config was read", file.display()));
        }
        Command::new(std::path::absolute(&file).map_err(|error| error.to_string())?)
    };
    command.env_clear();
    command.envs(PASSED_ON.iter().filter_map(|&name| Some((name, std::env::var_os(name)?))));
    // NumPy's idle threads would each spin for a tenth of a second, as it loads and after any use.
    command.env("OPENBLAS_THREAD_TIMEOUT", "20");
    // Ctrl-C is for the host, which must not take its program's end for a crash.
    #[cfg(unix)]
    if launch.is_live || launch.forks() {
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
    }
    Ok(command)
}
