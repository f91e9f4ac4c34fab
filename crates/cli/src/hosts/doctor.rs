//! `rickbrain doctor`

mod alerts;
mod terminal;

use std::fmt::Display;
use std::net::Ipv4Addr;
use std::path::Path;

use clap::Args;
use rickbrain_api::{Health, Status};
use rickbrain_audit::printable;
use rickbrain_auth::{Peers, Secrets};
use rickbrain_config::Config;
use rickbrain_daemon::{CalendarSource, Settings};
use rickbrain_events::{Calendar, counted};
use rickbrain_journal::{Log, PublicKey, SigningKey};
use rickbrain_node::link::HostKind;
use serde::Serialize;
use serde_json::json;

use super::SIDES;
use super::operate::Target;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    alerts: alerts::Options,
    #[command(flatten)]
    terminal: terminal::Options,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum Verdict {
    Ok,
    /// Worth knowing, and may be as intended.
    Note,
    #[strum(to_string = "FAILED")]
    Failed,
}

#[derive(Serialize)]
struct Check {
    check: String,
    verdict: Verdict,
    detail: String,
}

pub(super) type Finding = Outcome<(Verdict, String)>;

fn found(verdict: Verdict, detail: impl Display) -> Finding {
    Ok((verdict, detail.to_string()))
}

pub(super) fn run(options: &Options, out: &mut Output) -> Outcome {
    let directory = &options.target.home.config;
    let (config, settings) = (|| Config::load(directory), || Settings::load(directory));
    let key = || Secrets::of(directory).host_key();
    let findings: [(_, &dyn Fn() -> Finding); 8] = [
        ("config", &|| found(Verdict::Ok, format_args!("valid, hash {}", config()?.hash()))),
        ("host.toml", &|| addresses(&settings()?)),
        ("services", &|| services(&settings()?, &config()?)),
        ("host key", &|| found(Verdict::Ok, format_args!("{:.16}", PublicKey::from(&key()?)))),
        ("tls", &|| tls(&settings()?)),
        ("pairing", &|| pairing(&Peers::load(directory)?)),
        ("log", &|| log(&settings()?)),
        ("host", &|| host(options.target.status(), config().ok())),
    ];
    let checks = findings.map(|(check, find)| {
        let (verdict, detail) = find().unwrap_or_else(|why| (Verdict::Failed, why.message()));
        Check { check: check.to_owned(), verdict, detail }
    });
    let checks: Vec<_> = (checks.into_iter().chain(calendars(directory)))
        .chain(alerts::checks(&options.alerts, &options.target))
        .chain(terminal::checks(&options.terminal, &options.target))
        .collect();
    let width = checks.iter().map(|one| one.check.chars().count()).max().unwrap_or_default();
    let failed = checks.iter().filter(|one| one.verdict == Verdict::Failed).count();
    let lines = checks.iter().map(|Check { check, verdict, detail }| {
        let detail = detail.lines().map(printable).collect::<Vec<_>>().join("\n");
        format!("{:<7} {:<width$}  {detail}", verdict.to_string(), printable(check))
    });
    let value = json!({ "ok": failed == 0, "checks": checks });
    out.either(&value, lines.collect::<Vec<_>>().join("\n"))?;
    if failed == 0 { Ok(()) } else { Err(Failure::run(format_args!("failed checks: {failed}"))) }
}

/// The other checks name what is wrong with either file.
fn calendars(directory: &Path) -> Vec<Check> {
    let (Ok(config), Ok(settings)) = (Config::load(directory), Settings::load(directory)) else {
        return Vec::new();
    };
    let check = |source: CalendarSource| {
        let (verdict, detail) = match source.read(&config.rules, crate::site::now()) {
            Ok(Calendar { releases, until, .. }) => {
                (Verdict::Ok, format!("{} up to {until}", counted(releases.len(), "release")))
            }
            Err(problem) => (Verdict::Failed, problem),
        };
        Check { check: format!("calendar {}", source.name), verdict, detail }
    };
    CalendarSource::all(&settings).into_iter().map(check).collect()
}

fn addresses(settings: &Settings) -> Finding {
    let of = |side: HostKind| Ok(format!("a {} on {}", side.name(), settings.listen(side, None)?));
    let all = SIDES.into_iter().map(of).collect::<Outcome<Vec<_>>>()?;
    found(Verdict::Ok, format_args!("valid; {}", all.join(", ")))
}

/// Only a brain needs them, and its service may have keys that this shell lacks.
#[cfg(feature = "brain")]
fn services(settings: &Settings, config: &Config) -> Finding {
    use rickbrain_audit::describe;
    use rickbrain_events::{Event, ServicesChosen};

    let chosen = match settings.services(&config.thresholds) {
        Ok(services) => services.chosen(),
        Err(error) => {
            return found(Verdict::Note, format_args!("a brain would not start here: {error}"));
        }
    };
    if chosen == ServicesChosen::default() {
        return found(Verdict::Ok, "a brain calls nothing outside");
    }
    found(Verdict::Ok, describe(&Event::ServicesChosen(chosen)))
}

#[cfg(not(feature = "brain"))]
fn services(_: &Settings, _: &Config) -> Finding {
    found(Verdict::Ok, "this build has no brain, and calls nothing outside")
}

fn tls(settings: &Settings) -> Finding {
    // Whether one can be made does not depend on the key or the address.
    settings.certificate(|| Ok(SigningKey::from_bytes(&[0; 32])), Ipv4Addr::LOCALHOST.into())?;
    let whose = if settings.certificate_files()?.is_some() { "your" } else { "the host's own" };
    if settings.allows_plain() {
        return found(Verdict::Note, "allow_plain lets tokens cross a network in clear");
    }
    found(Verdict::Ok, format_args!("required off loopback, with {whose} certificate"))
}

fn pairing(peers: &Peers) -> Finding {
    match peers.muscle_address() {
        Some(address) => found(Verdict::Ok, format_args!("dials the muscle at {address}")),
        None if peers.is_paired(HostKind::Muscle) => found(Verdict::Ok, "a brain is paired"),
        None => found(Verdict::Note, "not paired, so the log has no second copy"),
    }
}

fn log(settings: &Settings) -> Finding {
    let (path, place) = (settings.log(), settings.log().display().to_string());
    if !path.exists() {
        return found(Verdict::Note, format_args!("{place} will be made at the first start"));
    }
    let log = Log::on_disk(&path);
    let records = log.streams()?.into_iter().filter(|name| name.branch().is_none());
    let records = records.map(|name| Ok(log.verify(&name)?.records)).sum::<Outcome<u64>>()?;
    match settings.free_mb_if_low(&path) {
        Some(free_mb) => found(Verdict::Failed, format_args!("{place} has only {free_mb} MB free")),
        None => {
            found(Verdict::Ok, format_args!("{place} holds {}", counted(records, "sound record")))
        }
    }
}

fn host(status: Outcome<Status>, config: Option<Config>) -> Finding {
    let status = match status {
        Ok(status) => status,
        Err(failure) => return found(Verdict::Note, failure.message()),
    };
    if config.is_some_and(|config| config.hash() != status.config_hash) {
        return found(
            Verdict::Failed,
            "it runs another config than the files; run `rickbrain reload`",
        );
    }
    let verdict = match status.health {
        Health::Healthy => Verdict::Ok,
        Health::Degraded => Verdict::Note,
        Health::Critical => Verdict::Failed,
    };
    let link = if status.minds_link() { format!("; link {}", status.link) } else { String::new() };
    let Status { host, stage, health, .. } = status;
    found(verdict, format_args!("the {host} is {stage} and {health}{link}"))
}
