//! Starting the hosts of one process, and stopping them.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use rickbrain_events::Symbol;
use rickbrain_node::link::HostKind;
use tokio::runtime::Runtime;
use tracing::warn;

use crate::alerts::Dispatch;
use crate::context::HostContext;
use crate::driver::drive;
use crate::inbox::InboxSender;
use crate::task::{HostTask, MirrorTask, MuscleTask};
use crate::{Channels, Error, VenueSource, logging};

/// A service manager kills after 15 s. Leaving without a seal loses nothing that was acknowledged.
const STOP_TIME_MAX: Duration = Duration::from_secs(14);

/// What the command line gives. Each option overrides `host.toml`.
pub struct Launch {
    pub config: PathBuf,
    pub log: Option<PathBuf>,
    pub listen: Option<SocketAddr>,
    pub version: String,
    /// Those that a feed brings, beside the ones in `host.toml`.
    pub feed_symbols: Vec<Symbol>,
}

pub fn run_muscle(launch: &Launch, market: &mut dyn VenueSource) -> Result<(), Error> {
    in_process(|runtime| {
        let (muscle, channels) =
            (HostContext::new(launch, HostKind::Muscle, false)?, Channels::from_env()?);
        stop_on_signal(runtime, muscle.inbox.sender.clone())?;
        let _address = muscle.listen(runtime, launch.listen)?;
        // Elsewhere that is left to the brain, to keep its work away from the orders.
        #[cfg(feature = "console")]
        if muscle.only_guards() {
            muscle.serve_console(runtime, Some(_address.to_string()))?;
        }
        drive_muscle(runtime, &muscle, market, channels)
    })
}

#[cfg(feature = "brain")]
pub fn run_brain(launch: &Launch, muscle: Option<&str>) -> Result<(), Error> {
    run_dialling(launch, HostKind::Brain, muscle, HostContext::brain_opener)
}

pub fn run_mirror(launch: &Launch, muscle: Option<&str>) -> Result<(), Error> {
    run_dialling(launch, HostKind::Mirror, muscle, |_, _| Ok(MirrorTask::open))
}

/// Both hosts, with one log. They talk over the same link as two machines would. An account
/// that is only guarded needs no brain, and gets none.
#[cfg(feature = "brain")]
pub fn run_both(launch: &Launch, market: &mut dyn VenueSource) -> Result<(), Error> {
    if rickbrain_config::Config::load(&launch.config)?.only_guards() {
        return run_muscle(launch, market);
    }
    in_process(|runtime| {
        let (mut muscle, channels) =
            (HostContext::new(launch, HostKind::Muscle, true)?, Channels::from_env()?);
        let brain = HostContext::new(launch, HostKind::Brain, true)?;
        let open_brain = brain.brain_opener(runtime)?;
        muscle.beside = Some(brain.running());
        stop_on_signal(runtime, muscle.inbox.sender.clone())?;
        let address = muscle.listen(runtime, launch.listen)?.to_string();
        brain.dial(runtime, Some(&address))?;
        #[cfg(feature = "console")]
        brain.serve_console(runtime, Some(address))?;
        let brain_sender = brain.inbox.sender.clone();
        std::thread::scope(|scope| {
            // If the brain fails the muscle goes on guarding, as it would on a machine of its own.
            let thinking = scope.spawn(move || drive(&brain, open_brain));
            let stops_the_brain = StopOnDrop(brain_sender);
            let traded = drive_muscle(runtime, &muscle, market, channels);
            drop(stops_the_brain);
            traded.and(thinking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

/// Even a panic of the muscle's must end the process, so that it is started again.
#[cfg(feature = "brain")]
struct StopOnDrop(InboxSender);

#[cfg(feature = "brain")]
impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.ask_to_stop();
    }
}

fn run_dialling<D: HostTask, Open: FnMut(rickbrain_node::Setup) -> Result<D, Error>>(
    launch: &Launch,
    side: HostKind,
    muscle: Option<&str>,
    opener: fn(&HostContext, &Runtime) -> Result<Open, Error>,
) -> Result<(), Error> {
    in_process(|runtime| {
        let context = HostContext::new(launch, side, false)?;
        let open = opener(&context, runtime)?;
        stop_on_signal(runtime, context.inbox.sender.clone())?;
        context.listen(runtime, launch.listen)?;
        #[cfg(feature = "console")]
        context.serve_console(runtime, muscle.map(str::to_owned))?;
        context.dial(runtime, muscle)?;
        context.ping_dead_man(runtime);
        drive(&context, open)
    })
}

fn drive_muscle(
    runtime: &Runtime,
    context: &HostContext,
    market: &mut dyn VenueSource,
    channels: Channels,
) -> Result<(), Error> {
    if channels.is_empty() {
        warn!(
            event = "no_mail",
            "SMTP_SERVER is not set, nor a webhook, so alerts are only recorded"
        );
    }
    context.ping_dead_man(runtime);
    drive(context, |setup| {
        let wake = context.inbox.sender.bell();
        let dispatch = Dispatch::start(&channels, &wake).map_err(Error::system("start threads"))?;
        MuscleTask::open(setup, market, dispatch, wake, context.clock.now())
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

fn stop_on_signal(runtime: &Runtime, sender: InboxSender) -> Result<(), Error> {
    let _inside = runtime.enter();
    let signalled = stop_signal().map_err(Error::system("listen for signals"))?;
    runtime.spawn(async move {
        signalled.await;
        sender.ask_to_stop();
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
