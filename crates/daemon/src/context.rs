//! All that stays while a host is closed and opened again: its settings, inbox and port.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rickbrain_api::{Admission, Backend, Published, Status, Vitals};
use rickbrain_auth::{Credential, Peers, Secrets, Tokens, random};
use rickbrain_config::{Config, ConfigError};
use rickbrain_events::Symbol;
use rickbrain_journal::{Chores, Log, PublicKey, SigningKey, WriterOptions};
use rickbrain_node::Setup;
use rickbrain_node::link::{HostKind, PairedAs};
use rickbrain_node::snapshot::Build;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tracing::info;

use crate::beating::Beating;
use crate::clock::Clock;
use crate::dialer::{Dialer, link_uri};
use crate::inbox::{Inbox, InboxSender, Message};
use crate::pump::pump;
use crate::reload::{Directory, Running};
use crate::settings::reachable;
use crate::{Error, Launch, Settings, dead_man};

pub(crate) struct HostContext {
    pub(crate) side: HostKind,
    pub(crate) inbox: Inbox,
    pub(crate) status: watch::Sender<Published>,
    pub(crate) clock: Clock,
    pub(crate) config: watch::Sender<Arc<Config>>,
    settings: Arc<Settings>,
    /// Those of `host.toml` and of a feed.
    symbols: Vec<Symbol>,
    key: SigningKey,
    log_directory: PathBuf,
    version: String,
    build: Build,
    shares_log: bool,
    bound: OnceLock<SocketAddr>,
    /// A brain in the same process, which has no port of its own.
    pub(crate) beside: Option<Running>,
}

impl HostContext {
    /// Reads and checks all that the host needs, and touches nothing.
    pub(crate) fn new(launch: &Launch, side: HostKind, shares_log: bool) -> Result<Self, Error> {
        let (config, settings) = (Config::load(&launch.config)?, Settings::load(&launch.config)?);
        let symbols = [settings.symbols(), &launch.feed_symbols].concat();
        let config = config.covering(symbols.iter().copied())?;
        let context = Self {
            side,
            inbox: Inbox::new(),
            status: watch::Sender::new(Published::now(Status::default())),
            clock: Clock::start(),
            key: Secrets::of(&launch.config).host_key()?,
            log_directory: launch.log.clone().unwrap_or_else(|| settings.log()),
            version: launch.version.clone(),
            build: Build::of_this_program().map_err(Error::system("read this program"))?,
            config: watch::Sender::new(Arc::new(config)),
            settings: Arc::new(settings),
            symbols,
            shares_log,
            bound: OnceLock::new(),
            beside: None,
        };
        if shares_log && context.peers()?.is_paired(side) {
            let cause = "it is paired with another host, so start `muscle` or `brain` in it";
            return Err(ConfigError::new(launch.config.display(), None, cause).into());
        }
        context.status.send_replace(Published::now(context.blank_status()));
        Ok(context)
    }

    fn peers(&self) -> Result<Peers, ConfigError> {
        Peers::load(self.settings.directory())
    }

    pub(crate) fn setup(&self) -> Result<Setup, Error> {
        crate::privacy::close_logs(&self.log_directory);
        Ok(Setup {
            log: Log::on_disk(&self.log_directory).with_chores(Chores::on_threads()),
            key: self.key.clone(),
            config: Config::clone(&self.config.borrow()),
            version: self.version.clone(),
            build: self.build,
            nonce: u64::from_le_bytes(random()?),
            shares_log: self.shares_log,
            is_paired: self.peers()?.is_paired(self.side),
            segment_bytes: WriterOptions::default().segment_bytes,
        })
    }

    pub(crate) fn blank_status(&self) -> Status {
        let mut status = Status::default();
        status.host = self.side.name().to_owned();
        status.version.clone_from(&self.version);
        status.config_hash = self.config.borrow().hash();
        status.uptime_seconds = self.clock.uptime_seconds();
        status.outside =
            self.beside.as_ref().and_then(|brain| brain.status.borrow().current().outside.clone());
        status
    }

    /// Checks the brain's services now, and gives what opens it each time.
    #[cfg(feature = "brain")]
    pub(crate) fn brain_opener(
        &self,
        runtime: &Runtime,
    ) -> Result<impl FnMut(Setup) -> Result<crate::task::BrainTask, Error> + use<>, Error> {
        self.settings.services(&self.config.borrow().thresholds)?;
        let (runtime, sender) = (runtime.handle().clone(), self.inbox.sender.clone());
        let settings = Arc::clone(&self.settings);
        Ok(move |setup: Setup| {
            let services = Arc::new(settings.services(&setup.config.thresholds)?);
            crate::task::BrainTask::open(setup, settings.directory(), &services, &runtime, &sender)
        })
    }

    pub(crate) fn running(&self) -> Running {
        Running {
            side: self.side,
            inbox: self.inbox.sender.clone(),
            config: self.config.subscribe(),
            status: self.status.subscribe(),
        }
    }

    /// One host does for each log.
    pub(crate) fn keeps_outlines(&self) -> bool {
        !self.shares_log || self.side == HostKind::Muscle
    }

    pub(crate) fn free_mb_if_low(&self) -> Option<u64> {
        self.settings.free_mb_if_low(&self.log_directory)
    }

    /// Serves the API, and says where this machine reaches it.
    pub(crate) fn listen(
        &self,
        runtime: &Runtime,
        given: Option<SocketAddr>,
    ) -> Result<SocketAddr, Error> {
        let wanted = self.settings.listen(self.side, given)?;
        let acceptor = self.settings.acceptor(&self.key, wanted.ip())?;
        let bind = async {
            let listener = TcpListener::bind(wanted).await?;
            Ok((listener.local_addr()?, listener))
        };
        let (bound, listener) =
            runtime.block_on(bind).map_err(Error::system(format!("listen on {wanted}")))?;
        runtime.spawn(rickbrain_api::serve(listener, acceptor, self.backend()));
        self.bound.get_or_init(|| bound);
        self.note_key();
        info!(event = "listening", address = %bound, "The {} listens on {bound}", self.side.name());
        Ok(reachable(bound))
    }

    pub(crate) fn note_address(&self) {
        if let Some(&bound) = self.bound.get() {
            self.settings.note_address(self.side, bound);
        }
        // At a first start there was no log to put it in until now.
        self.note_key();
    }

    fn note_key(&self) {
        if self.bound.get().is_some_and(|&bound| !reachable(bound).ip().is_loopback()) {
            self.settings.note_key(self.side, PublicKey::from(&self.key));
        }
    }

    pub(crate) fn start_beating(&self) -> Beating {
        Beating::start(Vitals::path(&self.log_directory, self.side), self.status.subscribe())
    }

    /// `muscle` is its address, where that is known better than the directory says.
    #[cfg(feature = "console")]
    pub(crate) fn serve_console(
        &self,
        runtime: &Runtime,
        muscle: Option<String>,
    ) -> Result<(), ConfigError> {
        let muscle = crate::MuscleOf::new(Arc::clone(&self.settings), muscle)?;
        crate::console::serve(runtime, &self.settings, &self.key, &self.log_directory, muscle)
    }

    #[cfg(feature = "console")]
    pub(crate) fn only_guards(&self) -> bool {
        self.config.borrow().only_guards()
    }

    pub(crate) fn ping_dead_man(&self, runtime: &Runtime) {
        if let Some(url) = self.settings.dead_man_url(self.side) {
            runtime.spawn(dead_man::ping_while_well(url, self.status.subscribe()));
        }
    }

    fn backend(&self) -> Backend {
        let (directory, own) = (self.settings.directory().to_owned(), PublicKey::from(&self.key));
        let (for_callers, for_links) = (self.inbox.sender.clone(), self.inbox.sender.clone());
        Backend {
            side: self.side,
            config: self.config.subscribe(),
            files: Arc::new(Directory {
                settings: Arc::clone(&self.settings),
                symbols: self.symbols.clone(),
                hosts: [self.running()].into_iter().chain(self.beside.clone()).collect(),
                turn: Arc::default(),
            }),
            tokens: Tokens::of(&directory),
            index_directory: self.log_directory.clone(),
            log: Log::on_disk(&self.log_directory),
            status: self.status.subscribe(),
            ask: Box::new(move |request, reply| {
                for_callers.post(Message::Ask(request, reply));
            }),
            link: Arc::new(move |socket, key, admission| {
                // Read each time, so that pairing needs no restart.
                let paired = Peers::load(&directory).map(|peers| peers.paired_as(key, own));
                tokio::spawn(serve_link(socket, admission, for_links.clone(), paired));
            }),
        }
    }

    /// Dials `given`, or the muscle that this directory is paired with, or else its own.
    pub(crate) fn dial(&self, runtime: &Runtime, given: Option<&str>) -> Result<(), Error> {
        let (directory, peers) = (self.settings.directory(), self.peers()?);
        let address = match given.or(peers.muscle_address()) {
            Some(address) => address.to_owned(),
            None => self.settings.local_address(HostKind::Muscle)?.to_string(),
        };
        let uri = link_uri(&address).ok_or_else(|| {
            ConfigError::new(&address, None, "the muscle's address is written HOST:PORT")
        })?;
        let token = Secrets::of(directory).read(Credential::LinkToken)?;
        let muscle_key = peers.muscle_key(PublicKey::from(&self.key));
        let dialer = Dialer { uri, token, key: self.key.clone(), muscle_key };
        runtime.spawn(dialer.keep_connected(self.inbox.sender.clone()));
        Ok(())
    }
}

async fn serve_link(
    socket: axum::extract::ws::WebSocket,
    admission: Admission,
    sender: InboxSender,
    paired: Result<PairedAs, ConfigError>,
) {
    let reason = match paired {
        Err(error) => error.to_string(),
        Ok(paired) => tokio::select! {
            reason = pump(socket, &sender, paired) => reason,
            () = admission.revoked() => "its token was revoked".to_owned(),
        },
    };
    sender.post(Message::LinkProblem(reason));
}
