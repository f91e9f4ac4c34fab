//! Starting the hosts of one process, and stopping them.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use rickbrain_node::link::Side;
use tokio::runtime::Runtime;
use tracing::warn;

use crate::driver::drive;
use crate::duty::{Duty, MirrorDuty, MuscleDuty};
use crate::inbox::Door;
use crate::mail::Mailer;
use crate::station::Station;
use crate::{Error, Market, Postman, logging};

/// A service manager kills after 15 s. Leaving without a seal loses nothing that was acknowledged.
const STOP_TIME_MAX: Duration = Duration::from_secs(14);

/// What the command line gives. Each option overrides `host.toml`.
pub struct Launch {
    pub config: PathBuf,
    pub log: Option<PathBuf>,
    pub listen: Option<SocketAddr>,
    pub version: String,
}

pub fn run_muscle(launch: &Launch, market: &mut dyn Market) -> Result<(), Error> {
    in_process(|runtime| {
        let (muscle, postman) = (Station::new(launch, Side::Muscle, false)?, Postman::from_env()?);
        stop_on_signal(runtime, muscle.inbox.door.clone())?;
        muscle.listen(runtime, launch.listen)?;
        drive_muscle(runtime, &muscle, market, postman)
    })
}

#[cfg(feature = "brain")]
pub fn run_brain(launch: &Launch, muscle: Option<&str>) -> Result<(), Error> {
    run_dialling(launch, Side::Brain, muscle, Station::brain_opener)
}

pub fn run_mirror(launch: &Launch, muscle: Option<&str>) -> Result<(), Error> {
    run_dialling(launch, Side::Mirror, muscle, |_, _| Ok(MirrorDuty::open))
}

/// Both hosts, with one log. They talk over the same link as two machines would.
#[cfg(feature = "brain")]
pub fn run_both(launch: &Launch, market: &mut dyn Market) -> Result<(), Error> {
    in_process(|runtime| {
        let (mut muscle, postman) =
            (Station::new(launch, Side::Muscle, true)?, Postman::from_env()?);
        let brain = Station::new(launch, Side::Brain, true)?;
        let open_brain = brain.brain_opener(runtime)?;
        muscle.beside = Some(brain.status.subscribe());
        stop_on_signal(runtime, muscle.inbox.door.clone())?;
        brain.dial(runtime, Some(&muscle.listen(runtime, launch.listen)?.to_string()))?;
        #[cfg(feature = "console")]
        brain.serve_console(runtime)?;
        let brain_door = brain.inbox.door.clone();
        std::thread::scope(|scope| {
            // If the brain fails the muscle goes on guarding, as it would on a machine of its own.
            let thinking = scope.spawn(move || drive(&brain, open_brain));
            let stops_the_brain = StopOnDrop(brain_door);
            let traded = drive_muscle(runtime, &muscle, market, postman);
            drop(stops_the_brain);
            traded.and(thinking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

/// Even a panic of the muscle's must end the process, so that it is started again.
#[cfg(feature = "brain")]
struct StopOnDrop(Door);

#[cfg(feature = "brain")]
impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.ask_to_stop();
    }
}

fn run_dialling<D: Duty, Open: FnMut(rickbrain_node::Setup) -> Result<D, Error>>(
    launch: &Launch,
    side: Side,
    muscle: Option<&str>,
    opener: fn(&Station, &Runtime) -> Result<Open, Error>,
) -> Result<(), Error> {
    in_process(|runtime| {
        let station = Station::new(launch, side, false)?;
        let open = opener(&station, runtime)?;
        stop_on_signal(runtime, station.inbox.door.clone())?;
        station.listen(runtime, launch.listen)?;
        #[cfg(feature = "console")]
        station.serve_console(runtime)?;
        station.dial(runtime, muscle)?;
        station.ping_dead_man(runtime);
        drive(&station, open)
    })
}

fn drive_muscle(
    runtime: &Runtime,
    station: &Station,
    market: &mut dyn Market,
    postman: Option<Postman>,
) -> Result<(), Error> {
    if postman.is_none() {
        warn!(event = "no_mail", "SMTP_SERVER is not set, so alerts are recorded but not mailed");
    }
    station.ping_dead_man(runtime);
    drive(station, |setup| {
        let start = |postman| Mailer::start(runtime, postman, station.inbox.door.clone());
        let wake = station.inbox.door.bell();
        MuscleDuty::open(setup, market, postman.clone().map(start), wake, station.clock.now())
    })
}

fn in_process(run: impl FnOnce(&Runtime) -> Result<(), Error>) -> Result<(), Error> {
    let _flushed_on_drop = logging::start()?;
    // Two, so that one busy connection cannot stall the rest. Trading has its own thread.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(Error::system("start threads"))?;
    let outcome = run(&runtime);
    runtime.shutdown_timeout(Duration::from_millis(200));
    outcome
}

fn stop_on_signal(runtime: &Runtime, door: Door) -> Result<(), Error> {
    let _inside = runtime.enter();
    let signalled = stop_signal().map_err(Error::system("listen for signals"))?;
    runtime.spawn(async move {
        signalled.await;
        door.ask_to_stop();
        tokio::time::sleep(STOP_TIME_MAX).await;
        std::process::exit(1);
    });
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = Option<()>> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            heard = interrupt.recv() => heard,
            heard = terminate.recv() => heard,
        }
    })
}

/// A service wrapper sends Ctrl-C first.
#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = Option<()>> + use<>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    // A signal that has no listener kills the process, so a second one would cut the stop short.
    std::mem::forget((ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?));
    let (mut interrupt, mut interrupt_hard) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            heard = interrupt.recv() => heard,
            heard = interrupt_hard.recv() => heard,
            heard = close.recv() => heard,
            heard = shutdown.recv() => heard,
        }
    })
}
