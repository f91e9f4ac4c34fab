//! Staging a config, and saying what a signature would then put into production.

use std::collections::BTreeSet;
use std::path::Path;

use crate::RunContents;
use rickbrain_auth::approvals::{Draft, SIGNERS_FILE, STAGING, manifest, write_atomically};
use rickbrain_config::{
    COMPLIANCE_FILE, Config, MODELS_FOLDER, Model, STRATEGIES_FILE, THRESHOLDS_FILE, is_python,
};
use rickbrain_events::{ConfigText, Digest, Event, Privilege, Promoted, Staged};
use rickbrain_journal::storage::patient;
use rickbrain_lab::{Appraisal, Run};
use rickbrain_lab::{Check, STANDARDS_FILE};

use crate::succession::with_scientist_listed;
use crate::{Error, Lab, Result, require};

/// All that could change what a promotion means, or who may approve it.
const WATCHED: [&str; 6] =
    [COMPLIANCE_FILE, THRESHOLDS_FILE, MODELS_FOLDER, STAGING, STANDARDS_FILE, SIGNERS_FILE];

/// Stages the run's candidate in the config directory. Checks that failed go into the request.
pub fn stage(lab: &mut Lab, run: &Run, appraisal: &Appraisal, directory: &Path) -> Result<Draft> {
    let (production, report) = (Config::load(directory)?, run.report()?);
    let untested = || Error::Input("the run tested nothing out of sample".to_owned());
    let candidate = &report.evaluation().ok_or_else(untested)?.candidate;
    let (ours, theirs) = (production.hash(), run.started.config_hash);
    require(candidate.config_hash != ours, format!("config {ours} is in production already"))?;
    // Promoting it would also undo whatever has been edited since, the firm's rules included.
    let cause = format!(
        "the run started from config {theirs}, and production is {ours}; run it again with this --config"
    );
    require(ours == theirs, cause)?;
    // The same files would mean something else in production than they did in the run.
    let cause = "the built-in defaults have changed since the run; run it again with this build";
    let study = run.study()?;
    let studied = Config::recorded(&study.config)?;
    require(studied == production.covering(studied.symbols())?, cause)?;
    let succession = study.succession(&Config::parse(&candidate.config)?)?;

    let mut draft = put(lab, Some(run.id()), &production, &candidate.config, directory)?;
    let (passed, failed): (Vec<_>, Vec<_>) = appraisal.checks.iter().partition(|one| one.passes());
    let changes = candidate.changes.iter().map(|(key, value)| format!("{key} becomes {value}"));
    draft.findings.extend(succession);
    draft.findings.extend(changes.chain(passed.into_iter().map(Check::to_string)));
    draft.failures = failed.into_iter().map(Check::to_string).collect();
    Ok(draft)
}

/// Stages what production's config replaced. Going back needs a signature, but no evidence.
pub fn stage_way_back(lab: &mut Lab, directory: &Path) -> Result<Draft> {
    let production = Config::load(directory)?;
    let earlier = lab.state().replaced_by(production.hash()).cloned().ok_or_else(|| {
        let hash = production.hash();
        Error::Input(format!(
            "config {hash} did not come by a promotion in this log, or has been edited since"
        ))
    })?;
    // Once hosts have seen `strategies.yaml`, its absence would stop all entries.
    let earlier = match (&earlier.strategies, production.roster()) {
        (None, Some(_)) => with_scientist_listed(&Config::parse(&earlier)?)?.text().clone(),
        _ => earlier,
    };
    put(lab, None, &production, &earlier, directory)
}

/// A program that is not Python is recorded by its digest alone, and stays where it is.
fn strategy_files(config: &ConfigText) -> impl Iterator<Item = (String, &String)> {
    config.strategies.iter().flat_map(|text| {
        let sources = text.files.iter().filter(|file| is_python(&file.path));
        let sources = sources.map(|file| (file.path.clone(), &file.text));
        sources.chain([(STRATEGIES_FILE.to_owned(), &text.listing)])
    })
}

fn put(
    lab: &mut Lab,
    run: Option<Digest>,
    production: &Config,
    next: &ConfigText,
    directory: &Path,
) -> Result<Draft> {
    let (staged, staging) = (Config::parse(next)?, directory.join(STAGING));
    // They would count toward the hash. The log holds production's own, so those may go.
    let strays = staged.strays_in(directory);
    let held = production.strategy_files();
    if let Some(path) = strays.iter().find(|&path| held.iter().all(|file| file.path != *path)) {
        let cause = format!(
            "the strategy would import {path}, which it was not tested with; move that away"
        );
        return Err(Error::Input(cause));
    }
    let failed = |cause| Error::Failed(format!("cannot write {}: {cause}", staging.display()));
    // Models come first, so that thresholds never name one that is not there yet.
    let models = next.models.iter().map(|text| (Model::path(Digest::of(text)), text));
    let hashed = [(COMPLIANCE_FILE, &next.compliance), (THRESHOLDS_FILE, &next.thresholds)];
    let files = models
        .chain(strategy_files(next))
        .chain(hashed.map(|(name, text)| (name.to_owned(), text)));
    let files: Vec<_> = files.collect();
    if staging.exists() {
        patient::remove_dir_all(&staging).map_err(failed)?;
    }
    for (path, text) in &files {
        write_atomically(&staging.join(path), text.as_bytes()).map_err(failed)?;
    }
    let replaces = production.text().clone();
    lab.record(vec![Event::Staged(Box::new(Staged {
        run,
        config_hash: staged.hash(),
        replaces,
    }))])?;

    let programs = [held, staged.strategy_files()].concat();
    let programs: BTreeSet<String> = programs.into_iter().map(|file| file.path).collect();
    let listed = programs.into_iter().chain([STRATEGIES_FILE.to_owned()]);
    let mut manifest =
        manifest(directory, WATCHED.map(String::from).into_iter().chain(listed).collect())?;
    manifest.results =
        files.into_iter().map(|(path, text)| (path, Some(Digest::of(text)))).collect();
    manifest.results.extend(strays.into_iter().map(|path| (path, None)));
    let model = |model: &Model| {
        format!("uses the {} model trained up to {}", model.kind(), model.training.to)
    };
    Ok(Draft {
        privilege: Privilege::Promote(Promoted { run, from: production.hash(), to: staged.hash() }),
        account: None,
        manifest,
        findings: staged.thresholds.trained.all().iter().map(model).collect(),
        failures: Vec::new(),
    })
}
