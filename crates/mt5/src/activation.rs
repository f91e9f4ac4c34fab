//! What must hold before the muscle may send an order to a broker.

use rickbrain_config::Config;
use rickbrain_events::{Account, Span};
use rickbrain_muscle::MuscleHost;

use crate::Settings;

const SHADOW_MIN: Span = Span::hours(24);
/// Every floor hangs from these, and firms differ on each.
const STATED_KEYS: [&str; 3] = ["initial_balance", "daily_reset_zone", "daily_loss_base"];

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("mode \"active\" needs `login` and `server` in host.toml's [terminal]")]
    NoAccount,
    #[error(
        "mode \"active\" takes no default for {}; copy the firm's terms into compliance.yaml",
        .0.join(", ")
    )]
    Defaulted(Vec<&'static str>),
    #[error(
        "mode \"active\" asks for 24 hours of shadow trading on account {} at {} first, and this \
         log holds {:.1}. Run in \"shadow\", or start once with --waive-shadow REASON",
        account.login,
        account.server,
        // Rounded down, so that it never reads as enough.
        (shadowed.millis() / 360_000) as f64 / 10.0
    )]
    TooLittleShadow { account: Account, shadowed: Span },
    #[error(
        "mode \"active\" needs a signed approval for account {} at {}; `rickbrain approve active` \
         shows the scorecard and asks for one",
        .0.login,
        .0.server
    )]
    NotApproved(Account),
    #[error(
        "the real account has open trades, which only mode \"active\" manages and guards. Start in \
         \"active\", run `rickbrain flatten`, and change the mode once nothing is open"
    )]
    RealTradesOpen,
    #[error(
        "with those that it watches already, the terminal would serve over {} symbols; restart",
        crate::SYMBOLS_MAX
    )]
    TooManyWatched,
}

/// The preconditions of `active` that the files alone show. Gives the account.
pub(crate) fn check_stated<'a>(
    settings: &'a Settings,
    config: &Config,
) -> Result<&'a Account, Obstacle> {
    let account = settings.account.as_ref().ok_or(Obstacle::NoAccount)?;
    let defaulted: Vec<_> = STATED_KEYS.into_iter().filter(|key| !config.states(key)).collect();
    if defaulted.is_empty() { Ok(account) } else { Err(Obstacle::Defaulted(defaulted)) }
}

/// Every precondition of `active` that can be known without the terminal. One that rests on the
/// account's past must let an account that has traded start again, or it would block an exit.
pub(crate) fn check_active(settings: &Settings, host: &MuscleHost) -> Result<(), Obstacle> {
    let config = &host.node().setup().config;
    let account = check_stated(settings, config)?;
    // Nothing can open, so there is nothing to rehearse or approve, and waiting would leave it bare.
    if config.only_guards() {
        return Ok(());
    }
    let shadowed = host.node().bookkeeping().execution.shadowed(account);
    if shadowed < SHADOW_MIN && !host.is_admitted(account) && settings.waiver.is_none() {
        return Err(Obstacle::TooLittleShadow { account: account.clone(), shadowed });
    }
    if !settings.is_approved && !host.is_admitted(account) {
        return Err(Obstacle::NotApproved(account.clone()));
    }
    Ok(())
}
