//! A running host's files: whether they still are what runs, and putting them in force.
//!
//! They are read and checked off the host's thread, which only ever sees a config that is fit.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rickbrain_api::{Files, NotReloaded, Published, Stage, Status};
use rickbrain_config::{COMPLIANCE_FILE, Config, ConfigError, STRATEGIES_FILE};
use rickbrain_events::{Commanded, ConfigHash, Symbol};
use rickbrain_node::link::HostKind;
use tokio::sync::{Mutex, oneshot, watch};

use crate::inbox::{InboxSender, Message};
use crate::{HOST_FILE, Settings};

/// A brain opens again, and without its muscle it does not finish.
const START_TIME_MAX: Duration = Duration::from_secs(10);

/// For the muscle to hear that the brain in its process has the new config too.
const HEARTBEAT_TIME_MAX: Duration = Duration::from_secs(3);

/// For a host's thread.
pub(crate) struct Reload {
    pub(crate) config: Arc<Config>,
    pub(crate) order: Commanded,
    pub(crate) reply: oneshot::Sender<Result<(), NotReloaded>>,
}

/// One host of this process, from outside its thread.
#[derive(Clone)]
pub(crate) struct Running {
    pub(crate) side: HostKind,
    pub(crate) inbox: InboxSender,
    pub(crate) config: watch::Receiver<Arc<Config>>,
    pub(crate) status: watch::Receiver<Published>,
}

#[derive(Clone)]
pub(crate) struct Directory {
    /// As they were at the start.
    pub(crate) settings: Arc<Settings>,
    /// Beyond those that the files name.
    pub(crate) symbols: Vec<Symbol>,
    /// A muscle comes before its brain: it then expects the new hash, and raises no alert.
    pub(crate) hosts: Vec<Running>,
    /// One reload at a time.
    pub(crate) turn: Arc<Mutex<()>>,
}

impl Files for Directory {
    fn changed(&self) -> Vec<String> {
        let directory = self.settings.directory();
        let mut configs: Vec<_> = self.hosts.iter().map(Running::config).collect();
        configs.dedup_by_key(|config| config.hash());
        let mut changed: Vec<_> =
            configs.iter().flat_map(|one| one.changed_in(directory)).collect();
        if !Settings::load(directory).is_ok_and(|read| read == *self.settings) {
            changed.push(HOST_FILE.to_owned());
        }
        changed.sort();
        changed.dedup();
        changed
    }

    fn reload(&self, order: Commanded) -> BoxFuture<'static, Result<ConfigHash, NotReloaded>> {
        let task = tokio::spawn(self.clone().put_in_force(order));
        task.map(|ended| ended.unwrap_or(Err(NotReloaded::Unavailable))).boxed()
    }
}

impl Directory {
    async fn put_in_force(self, order: Commanded) -> Result<ConfigHash, NotReloaded> {
        let _turn = self.turn.lock().await;
        let checker = self.clone();
        let checked = tokio::task::spawn_blocking(move || checker.read_and_check()).await;
        let checked = checked.map_err(|_| NotReloaded::Unavailable)?;
        let config = Arc::new(checked.map_err(|error| NotReloaded::Unfit(error.to_string()))?);
        let mut former = config.hash();
        for host in self.hosts.iter().filter(|host| host.config().hash() != config.hash()) {
            let is_second = std::mem::replace(&mut former, host.config().hash()) != config.hash();
            let taken = host.take(&config, &order).await;
            taken.map_err(|why| if is_second { NotReloaded::BrainLeftBehind } else { why })?;
        }
        if let [muscle, _brain] = self.hosts.as_slice() {
            muscle.await_status(HEARTBEAT_TIME_MAX, |status| !status.config_mismatch).await;
        }
        Ok(former)
    }

    fn read_and_check(&self) -> Result<Config, ConfigError> {
        let config = Config::load(self.settings.directory())?.covering(self.symbols.clone())?;
        for host in &self.hosts {
            let running = host.config();
            if let Some((file, what)) = fixed_at_the_start(&running, &config) {
                let cause = format_args!("{what} takes a restart");
                return Err(ConfigError::new(file, None, cause));
            }
            if host.side == HostKind::Brain {
                #[cfg(feature = "brain")]
                {
                    self.settings.services(&config.thresholds)?;
                    crate::programs::try_changed(&running, &config, self.settings.directory())?;
                }
            }
        }
        Ok(config)
    }
}

/// The terminal's clock and the account's books are built on the first keys. Whether it only guards
/// decides whether there is a brain, and whether the account needs shadow trading and an approval.
fn fixed_at_the_start(old: &Config, new: &Config) -> Option<(&'static str, &'static str)> {
    let (was, is) = (&old.rules, &new.rules);
    let keys = [
        (was.server_zone != is.server_zone, "another server_zone"),
        (was.account_currency != is.account_currency, "another account_currency"),
        (was.initial_balance != is.initial_balance, "another initial_balance"),
        (was.phase != is.phase, "another phase"),
    ];
    let key =
        keys.into_iter().find_map(|(differs, what)| differs.then_some((COMPLIANCE_FILE, what)));
    let role = (STRATEGIES_FILE, "a change between trading and only guarding");
    key.or((old.only_guards() != new.only_guards()).then_some(role))
}

impl Running {
    fn config(&self) -> Arc<Config> {
        Arc::clone(&self.config.borrow())
    }

    async fn take(&self, config: &Arc<Config>, order: &Commanded) -> Result<(), NotReloaded> {
        let (reply, replied) = oneshot::channel();
        let reload = Reload { config: Arc::clone(config), order: order.clone(), reply };
        self.inbox.post(Message::Reload(Box::new(reload)));
        replied.await.unwrap_or(Err(NotReloaded::Unavailable))?;
        let runs_it =
            |status: &Status| status.config_hash == config.hash() && status.stage == Stage::Running;
        self.await_status(START_TIME_MAX, runs_it).await;
        Ok(())
    }

    /// Giving up is no failure: the caller is shown the status, which says how far it has come.
    async fn await_status(&self, patience: Duration, is_awaited: impl Fn(&Status) -> bool) {
        let mut status = self.status.clone();
        let arrives = status.wait_for(|published| is_awaited(&published.current()));
        let _ = tokio::time::timeout(patience, arrives.map(drop)).await;
    }
}
