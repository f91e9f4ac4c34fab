//! Requests about the account, made from what the muscle's stream says of it.

use rickbrain_audit::Timeline;
use rickbrain_audit::host_streams;
use rickbrain_auth::approvals::{Draft, EffectFailure, Register, SIGNERS_FILE, manifest};
use rickbrain_config::{COMPLIANCE_FILE, Config, MODELS_FOLDER, THRESHOLDS_FILE};
use rickbrain_daemon::Settings;
use rickbrain_events::{
    Account, Event, HaltKind, Manifest, Money, Privilege, Record, RecordId, Role, Standing,
};
use rickbrain_journal::Log;
use rickbrain_lab::{PaperTrading, STANDARDS_FILE, Scorecard};
use serde_json::json;

use super::{Lifetime, request};
use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::site::Site;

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

pub(crate) fn current_account(log: &Log) -> Outcome<Option<Account>> {
    let facts = Facts::read(log)?;
    Ok(facts.terminal.or(facts.traded))
}

/// None if no host has traded in this log.
pub(crate) fn paper_scorecard(site: &Site) -> Outcome<Option<Scorecard>> {
    let (mut paper, limits) = (PaperTrading::default(), site.standards()?.scorecard);
    for record in Timeline::of_hosts(site.ledger()?.log())? {
        paper.observe(&record?).map_err(Failure::run)?;
    }
    Ok((!paper.history.standings.is_empty()).then(|| paper.scorecard(&limits)))
}

/// The config's files, and its hash in words.
fn watched(site: &Site) -> Outcome<(Manifest, String)> {
    let hash = Config::load(site.config())?.hash();
    Ok((
        manifest(site.config(), WATCHED.map(String::from).into())?,
        format!("the config is {hash}"),
    ))
}

pub(super) fn ask_to_go_active(site: &Site, lifetime: &Lifetime, out: &mut Output) -> Outcome {
    let unnamed =
        || Failure::input("name the account: `login` and `server` in host.toml's [terminal]");
    let ((manifest, config), account) = (watched(site)?, Settings::load(site.config())?.account());
    let (account, ledger) = (account.ok_or_else(unnamed)?, site.ledger_or_new()?);
    if Register::read(&ledger)?.lets_trade(&account) {
        let Account { login, server } = account;
        let cause = format_args!("{login} at {server} is approved already, and stays so");
        return Err(Failure::input(cause));
    }
    let (card, mut findings, mut failures) = (paper_scorecard(site)?, vec![config], Vec::new());
    match &card {
        None => failures.push("there is no scorecard: this log holds no paper trading".to_owned()),
        Some(card) => {
            findings.push(card.verdict());
            for check in &card.checks {
                if check.passes() { &mut findings } else { &mut failures }.push(check.to_string());
            }
            if !out.json {
                out.line(format_args!("{card}\n"))?;
            }
        }
    }
    let (privilege, account) = (Privilege::GoActive, Some(account));
    let draft = Draft { privilege, account, manifest, findings, failures };
    request(site, draft, lifetime, json!({ "scorecard": card }), out)
}

pub(super) fn lift_halt(site: &Site, kill_level: Money) -> Outcome<Draft> {
    let facts = Facts::read(site.ledger()?.log())?;
    let (halt, Standing { equity, overall, .. }) =
        facts.liftable(kill_level).map_err(Failure::Input)?;
    let (manifest, config) = watched(site)?;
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

pub(super) fn check_lift(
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
