//! Requests about the account, made from what the muscle's stream says of it.

use std::path::Path;

use rickbrain_audit::Timeline;
use rickbrain_audit::host_streams;
use rickbrain_auth::approvals::{Draft, EffectFailure, Ledger, Register, SIGNERS_FILE, manifest};
use rickbrain_config::{COMPLIANCE_FILE, Config, MODELS_FOLDER, THRESHOLDS_FILE};
use rickbrain_daemon::Settings;
use rickbrain_events::{
    Account, Event, HaltKind, Manifest, Money, Privilege, Record, RecordId, Role, Standing,
};
use rickbrain_journal::Log;
use rickbrain_lab::{PaperTrading, STANDARDS_FILE, Scorecard, Standards};

use crate::{Error, Result};

const WATCHED: [&str; 5] =
    [COMPLIANCE_FILE, THRESHOLDS_FILE, MODELS_FOLDER, STANDARDS_FILE, SIGNERS_FILE];

#[derive(Default)]
struct Facts {
    /// What the terminal was last logged in to. In shadow mode another, simulated one is traded.
    terminal: Option<Account>,
    traded: Option<Account>,
    overall_halt: Option<RecordId>,
    is_liquidating: bool,
    standing: Option<Standing>,
}

fn read_muscle(log: &Log, mut observe: impl FnMut(Record)) -> Result<(), rickbrain_journal::Error> {
    for stream in host_streams(log)?.iter().filter(|name| name.id().role() == Role::Muscle) {
        log.records(stream, 1)?.try_for_each(|record| record.map(&mut observe))?;
    }
    Ok(())
}

impl Facts {
    fn read(log: &Log) -> Result<Self, rickbrain_journal::Error> {
        let mut facts = Self::default();
        read_muscle(log, |record| match record.event {
            Event::TerminalConnected(terminal) => facts.terminal = Some(terminal.account),
            Event::AccountOpened(opened) => {
                (facts.traded, facts.overall_halt) = (Some(opened.account), None)
            }
            Event::Halted(halted) => {
                facts.is_liquidating |= halted.liquidate;
                if halted.kind == HaltKind::Overall {
                    facts.overall_halt = Some(record.id);
                }
            }
            Event::FlatConfirmed(_) => facts.is_liquidating = false,
            Event::HaltLifted(lifted) if lifted.kind == HaltKind::Overall => {
                facts.overall_halt = None
            }
            Event::Standing(standing) => facts.standing = Some(standing),
            _ => {}
        })?;
        Ok(facts)
    }

    fn liftable(&self, kill_level: Money) -> Result<(RecordId, Standing), String> {
        let (halt, standing) =
            self.overall_halt.zip(self.standing).ok_or("no overall halt stands")?;
        let (floor, equity) = (standing.overall.floor, standing.equity);
        if self.is_liquidating {
            Err("the broker has not yet confirmed that everything is closed".to_owned())
        } else if equity <= floor {
            Err(format!("equity of {equity:.2} is not above the firm's floor of {floor:.2}"))
        } else if kill_level <= floor || equity <= kill_level {
            Err(format!(
                "the kill level must lie between the firm's floor of {floor:.2} and equity of {equity:.2}"
            ))
        } else {
            Ok((halt, standing))
        }
    }
}

pub fn current_account(log: &Log) -> Result<Option<Account>> {
    let facts = Facts::read(log)?;
    Ok(facts.terminal.or(facts.traded))
}

/// None if no host has traded in this log.
pub fn paper_scorecard(config: &Path, log: &Log) -> Result<Option<Scorecard>> {
    let (mut paper, limits) =
        (PaperTrading::default(), Standards::of_config(Some(config))?.scorecard);
    for record in Timeline::of_hosts(log)? {
        paper.observe(&record?).map_err(Error::failed)?;
    }
    Ok((!paper.history.standings.is_empty()).then(|| paper.scorecard(&limits)))
}

/// The config's files, and its hash in words.
fn watched(directory: &Path) -> Result<(Manifest, String)> {
    let hash = Config::load(directory)?.hash();
    Ok((manifest(directory, WATCHED.map(String::from).into())?, format!("the config is {hash}")))
}

/// The request to send real orders to the account in `host.toml`, and the scorecard behind it.
pub fn go_active(directory: &Path, ledger: &Ledger) -> Result<(Draft, Option<Scorecard>)> {
    let unnamed =
        || Error::input("name the account: `login` and `server` in host.toml's [terminal]");
    let ((manifest, config), account) = (watched(directory)?, Settings::load(directory)?.account());
    let account = account.ok_or_else(unnamed)?;
    if Register::read(ledger)?.lets_trade(&account) {
        let Account { login, server } = account;
        let cause = format_args!("{login} at {server} is approved already, and stays so");
        return Err(Error::input(cause));
    }
    let (card, mut findings, mut failures) =
        (paper_scorecard(directory, ledger.log())?, vec![config], Vec::new());
    match &card {
        None => failures.push("there is no scorecard: this log holds no paper trading".to_owned()),
        Some(card) => {
            findings.push(card.verdict());
            for check in &card.checks {
                if check.passes() { &mut findings } else { &mut failures }.push(check.to_string());
            }
        }
    }
    let (privilege, account) = (Privilege::GoActive, Some(account));
    Ok((Draft { privilege, account, manifest, findings, failures }, card))
}

pub fn lift_halt(directory: &Path, log: &Log, kill_level: Money) -> Result<Draft> {
    let facts = Facts::read(log)?;
    let (halt, Standing { equity, overall, .. }) =
        facts.liftable(kill_level).map_err(Error::Input)?;
    let (manifest, config) = watched(directory)?;
    let findings = vec![
        format!("equity is {equity:.2}, so trading may lose {:.2} more", equity - kill_level),
        format!(
            "the firm's floor is {:.2}: slipping {:.2} past the kill level ends the account",
            overall.floor,
            kill_level - overall.floor
        ),
        config,
    ];
    let privilege = Privilege::LiftHalt { halt, kill_level };
    Ok(Draft { privilege, account: facts.traded, manifest, findings, failures: Vec::new() })
}

pub(crate) fn check_lift(
    log: &Log,
    halt: RecordId,
    kill_level: Money,
) -> Result<(), EffectFailure> {
    let facts = Facts::read(log).map_err(|cause| EffectFailure::Passing(cause.to_string()))?;
    let (standing_halt, _) = facts.liftable(kill_level).map_err(EffectFailure::Final)?;
    (standing_halt == halt)
        .then_some(())
        .ok_or(EffectFailure::Final("another halt has come since".to_owned()))
}
