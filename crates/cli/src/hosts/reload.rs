//! `rickbrain reload`

use std::time::Duration;

use rickbrain_api::{Stage, Status};
use rickbrain_audit::printable;
use rickbrain_daemon::{ClientError, HOST_FILE};
use rickbrain_events::ConfigHash;
use serde::Deserialize;
use serde_json::json;

use super::operate::Order;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

/// A brain first starts each changed program once, and one may take a minute.
const ANSWER_TIME_MAX: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Reloaded {
    former_config_hash: ConfigHash,
    status: Status,
}

pub(super) fn run(order: &Order, out: &mut Output) -> Outcome {
    let (mut answers, mut silence, mut refusal) = (Vec::new(), None, None);
    for client in order.target.every_host()? {
        let client = client.with_patience(ANSWER_TIME_MAX);
        match client.post("/api/v1/reload", &json!({ "reason": order.reason })) {
            Ok(answer) => answers.push(answer),
            // A host that once ran from this directory need not be running now.
            Err(error @ ClientError::Unreachable { .. }) => silence = silence.or(Some(error)),
            Err(error) => {
                refusal = Some(error);
                break;
            }
        }
    }
    if answers.is_empty() {
        return refusal.or(silence).map_or(Ok(()), |error| Err(error.into()));
    }
    let hosts = answers.iter().map(Reloaded::deserialize).collect::<Result<Vec<_>, _>>();
    let hosts = hosts.map_err(Failure::run)?;
    let mut lines: Vec<String> = hosts.iter().flat_map(in_words).collect();
    if let [Reloaded { former_config_hash, status }] = hosts.as_slice()
        && (status.config_mismatch
            || (status.host == "brain" && *former_config_hash != status.config_hash))
    {
        lines.push(OTHER_HOSTS.to_owned());
    }
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    // What one host has taken stands, whatever the next has said.
    out.either(&json!({ "hosts": answers }), lines.join("\n"))?;
    refusal.map_or(Ok(()), |error| Err(error.into()))
}

const OTHER_HOSTS: &str = "A strategy's entries are refused while its config is not the muscle's. \
                           If the other host still has the old files, copy them and reload there.";

fn in_words(Reloaded { former_config_hash: former, status }: &Reloaded) -> Vec<String> {
    let Status { host, config_hash: hash, stage, .. } = status;
    let mut lines = vec![match stage {
        _ if former == hash => format!("The {host} already runs these files, config {hash}."),
        Stage::Running => format!("The {host} now runs config {hash}, in place of {former}."),
        _ => format!("The {host} has taken config {hash} in place of {former}, and is {stage}."),
    }];
    lines.extend(status.doubts.iter().map(|doubt| format!("NO ENTRIES: {doubt}")));
    if status.changed_files.iter().any(|file| file == HOST_FILE) {
        lines.push(format!("{HOST_FILE} has changed, and that takes a restart."));
    }
    lines
}
