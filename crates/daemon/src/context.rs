//! All that stays while a host is closed and opened again: its settings, inbox and port.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rickbrain_api::{Admission, Backend, Published, Status};
use rickbrain_auth::{Credential, Peers, Secrets, Tokens, random};
use rickbrain_config::{Config, ConfigError};
use rickbrain_journal::{Chores, Log, PublicKey, SigningKey, WriterOptions};
use rickbrain_node::Setup;
use rickbrain_node::link::{HostKind, Trust};
use rickbrain_node::snapshot::Build;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tracing::info;

use crate::clock::Clock;
use crate::dialer::{Dialer, link_uri};
use crate::inbox::{Inbox, InboxSender, Message};
use crate::pump::pump;
use crate::settings::reachable;
use crate::{Error, Launch, Settings, dead_man};

pub(crate) struct HostContext {
    pub(crate) side: HostKind,
    pub(crate) inbox: Inbox,
    pub(crate) status: watch::Sender<Published>,
    pub(crate) clock: Clock,
    settings: Settings,
    config: Config,
    key: SigningKey,
    log_directory: PathBuf,
    version: String,
    build: Build,
    shares_log: bool,
    bound: OnceLock<SocketAddr>,
    /// The status of a brain in the same process, which has no port of its own.
    pub(crate) beside: Option<watch::Receiver<Published>>,
}

impl HostContext {
    /// Reads and checks all that the host needs, and touches nothing.
    pub(crate) fn new(launch: &Launch, side: HostKind, shares_log: bool) -> Result<Self, Error> {
        let (config, settings) = (Config::load(&launch.config)?, Settings::load(&launch.config)?);
        let config = config.covering([settings.symbols(), &launch.feed_symbols].concat())?;
        let context = Self {
            side,
            inbox: Inbox::new(),
            status: watch::Sender::new(Published::now(Status::default())),
            clock: Clock::start(),
            key: Secrets::of(&launch.config).host_key()?,
            log_directory: launch.log.clone().unwrap_or_else(|| settings.log()),
            version: launch.version.clone(),
            build: Build::of_this_program().map_err(Error::system("read this program"))?,
            config,
            settings,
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
            config: self.config.clone(),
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
        status.config_hash = self.config.hash();
        status.uptime_seconds = self.clock.uptime_seconds();
        status.outside =
            self.beside.as_ref().and_then(|brain| brain.borrow().current().outside.clone());
        status
    }

    /// Checks the brain's services now, and gives what opens it each time.
    #[cfg(feature = "brain")]
    pub(crate) fn brain_opener(
        &self,
        runtime: &Runtime,
    ) -> Result<impl FnMut(Setup) -> Result<crate::task::BrainTask, Error> + use<>, Error> {
        let services = Arc::new(self.settings.services(&self.config.thresholds)?);
        let (runtime, sender) = (runtime.handle().clone(), self.inbox.sender.clone());
        let directory = self.settings.directory().to_owned();
        Ok(move |setup| {
            crate::task::BrainTask::open(setup, &directory, &services, &runtime, &sender)
        })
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
        let bind = async {
            let listener = TcpListener::bind(wanted).await?;
            Ok((listener.local_addr()?, listener))
        };
        let (bound, listener) =
            runtime.block_on(bind).map_err(Error::system(format!("listen on {wanted}")))?;
        runtime.spawn(rickbrain_api::serve(listener, self.backend()));
        self.bound.get_or_init(|| bound);
        info!(event = "listening", address = %bound, "The {} listens on {bound}", self.side.name());
        Ok(reachable(bound))
    }

    pub(crate) fn note_address(&self) {
        if let Some(&bound) = self.bound.get() {
            self.settings.note_address(self.side, bound);
        }
    }

    #[cfg(feature = "console")]
    pub(crate) fn serve_console(&self, runtime: &Runtime) -> Result<(), ConfigError> {
        crate::console::serve(runtime, &self.settings, &self.log_directory, self.status.subscribe())
    }

    #[cfg(feature = "console")]
    pub(crate) fn only_guards(&self) -> bool {
        self.config.only_guards()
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
            config: self.config.clone(),
            tokens: Tokens::of(&directory),
            index_directory: self.log_directory.clone(),
            log: Log::on_disk(&self.log_directory),
            status: self.status.subscribe(),
            ask: Box::new(move |request, reply| {
                for_callers.post(Message::Ask(request, reply));
            }),
            link: Arc::new(move |socket, admission| {
                // Read each time, so that pairing needs no restart.
                let trust = Peers::load(&directory).map(|peers| peers.trust(own));
                tokio::spawn(serve_link(socket, admission, for_links.clone(), trust));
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
        let dialer = Dialer { uri, token, trust: peers.trust(PublicKey::from(&self.key)) };
        runtime.spawn(dialer.keep_connected(self.inbox.sender.clone()));
        Ok(())
    }
}

async fn serve_link(
    socket: axum::extract::ws::WebSocket,
    admission: Admission,
    sender: InboxSender,
    trust: Result<Trust, ConfigError>,
) {
    let reason = match trust {
        Err(error) => error.to_string(),
        Ok(trust) => tokio::select! {
            reason = pump(socket, &sender, trust) => reason,
            () = admission.revoked() => "its token was revoked".to_owned(),
        },
    };
    sender.post(Message::LinkProblem(reason));
}
