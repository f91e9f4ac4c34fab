//! All that a deploy does before it touches the host: fetch, check, replay and compare.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rickbrain_daemon::HOST_FILE;
use rickbrain_events::{Digest, Span, counted};

use crate::deploy::deployment::{Deployment, Past, QUIET_AFTER_ROLLBACK};
use crate::deploy::files::{self, READABLE};
use crate::deploy::probation::Expected;
use crate::deploy::process::{self, AT_LENGTH, BRIEFLY, Ran};
use crate::deploy::release::{Release, hashed_files};
use crate::deploy::{About, Edition, Ending, Error, Result};

const NEEDS_ITS_EXPERT: &str = "The new build refuses the terminal's Expert Advisor, which will guard \
                                alone. Install the new build's own straight afterwards.";

pub struct Request {
    pub binary: Option<PathBuf>,
    pub branch: Option<String>,
    pub back: bool,
    pub accept_changes: bool,
    pub one_way: bool,
    pub force: bool,
}

pub struct Proposal {
    /// What would change, in words.
    pub changes: Vec<String>,
    objections: Vec<String>,
    is_installed: bool,
    pub(crate) candidate: Release,
    /// Of the program and the config.
    pub(crate) id: Digest,
    /// The terminal only if the old host still has it when it is stopped.
    pub(crate) expected: Expected,
    /// The installed build may be unable to read what this one writes.
    pub(crate) raises_format: bool,
    /// This build may be unable to read what the installed one has written.
    pub(crate) lowers_format: bool,
}

impl Proposal {
    /// Why it goes no further, if it does not.
    pub fn objection(&self) -> Option<Ending> {
        match self.objections.as_slice() {
            _ if self.is_installed => Some(Ending::Unchanged),
            [] => None,
            all => Some(Ending::Refused { reason: all.join("\nAlso, ") }),
        }
    }

    fn object_if(&mut self, holds: bool, objection: impl ToString) {
        self.objections.extend(holds.then(|| objection.to_string()));
    }
}

impl Deployment {
    pub fn propose(&self, request: Request) -> Result<Proposal> {
        let (installed, candidate) = (self.installed(), self.stage(&request)?);
        let (old, new) = (installed.about()?, candidate.about()?);
        // A config that was broken by hand is one reason to deploy.
        let (old_hash, new_hash) = (installed.check().ok(), candidate.check()?);
        let program = Digest::of(files::read(&candidate.program)?);
        let is_new_build = program != Digest::of(files::read(&installed.program)?);
        let is_new_config = old_hash.as_ref() != Some(&new_hash);
        if !is_new_config {
            // Whatever was changed here has been committed since.
            self.note(&Past { deployed_config: old_hash.clone(), ..self.past() })?;
        }
        let seen = self.host.look_first()?;
        let runs_it =
            seen.as_ref().is_none_or(|it| it.version == new.version && it.config_hash == new_hash);
        let was_linked = seen.as_ref().is_some_and(|seen| seen.link.connected);
        let had_terminal = seen.is_some_and(|seen| seen.hears_terminal());
        let change = |is_new, old: &str, new: &str| match is_new {
            true => format!("{old} -> {new}"),
            false => format!("{new}, as before"),
        };
        let old_config = old_hash.as_deref().unwrap_or("an invalid one");
        let mut proposal = Proposal {
            changes: vec![
                format!("Build   {}", change(is_new_build, &old.version, &new.version)),
                format!("Config  {}", change(is_new_config, old_config, &new_hash)),
            ],
            objections: Vec::new(),
            is_installed: !is_new_build && !is_new_config && runs_it,
            candidate,
            id: Digest::of_value(&(program, &new_hash)),
            expected: Expected {
                version: Some(new.version.clone()),
                config_hash: Some(new_hash),
                link: was_linked && !request.one_way,
                terminal: new.terminal_protocol == old.terminal_protocol,
            },
            raises_format: new.log_format > old.log_format,
            lowers_format: new.log_format < old.log_format,
        };
        self.judge_build(&mut proposal, &request, &old, &new);
        if had_terminal && !proposal.expected.terminal {
            proposal.changes.push(NEEDS_ITS_EXPERT.to_owned());
            proposal.object_if(
                !request.one_way,
                "the new build would refuse the Expert Advisor that is connected; give --one-way",
            );
        }
        if !request.force {
            self.judge_by_the_past(&mut proposal, old_hash.filter(|_| is_new_config));
        }
        if is_new_config {
            proposal.changes.extend(differences(&installed.config, &proposal.candidate.config));
        }
        let latest = self.host.latest()?.filter(|_| proposal.objections.is_empty());
        if let Some(from) = latest.map(|time| (time - Span::days(1)).to_string()) {
            if is_new_build {
                self.replay(&mut proposal, &from, request.accept_changes);
            }
            if is_new_config {
                proposal.changes.push(self.what_if(&proposal.candidate, &from, new.edition));
            }
        }
        Ok(proposal)
    }

    /// Gathers the candidate in a folder of its own, so that what is checked is what is installed.
    fn stage(&self, request: &Request) -> Result<Release> {
        let (plan, folder) = (&self.host.plan, self.folder("candidate"));
        let source = match &plan.repository {
            _ if request.back => Some(Release::in_folder(&self.folder("previous")))
                .filter(|previous| previous.program.exists())
                .ok_or(Error::Input("no deploy has replaced anything here yet".to_owned()))?,
            None if request.branch.is_some() => {
                return Err(Error::Input("the plan names no `repository`".to_owned()));
            }
            repository => Release {
                program: request.binary.as_ref().unwrap_or(&plan.program).clone(),
                config: match repository {
                    Some(url) => {
                        self.pull(url, request.branch.as_ref().or(plan.branch.as_ref()))?
                    }
                    None => plan.config.clone(),
                },
            },
        };
        files::remove_folder(&folder)?;
        let candidate = Release::in_folder(&folder);
        source.copy_to(&candidate)?;
        // The new build must accept this machine's settings too.
        let settings = plan.config.join(HOST_FILE);
        if settings.exists() {
            files::replace(&folder.join(HOST_FILE), &files::read(&settings)?, READABLE)?;
        }
        Ok(candidate)
    }

    fn pull(&self, url: &str, branch: Option<&String>) -> Result<PathBuf> {
        let checkout = self.folder("checkout");
        files::remove_folder(&checkout)?;
        let mut git = process::command("git");
        git.env("GIT_TERMINAL_PROMPT", "0").args(["clone", "--quiet", "--depth=1"]);
        git.args(branch.map(|name| format!("--branch={name}"))).args(["--", url]).arg(&checkout);
        process::run(&mut git, BRIEFLY).or_fail("the config cannot be pulled").map(|_| checkout)
    }

    fn judge_build(&self, proposal: &mut Proposal, request: &Request, old: &About, new: &About) {
        proposal.object_if(
            new.edition == Edition::Muscle && self.host.plan.needs_brain(),
            "this host needs the brain, and that is a muscle-only build",
        );
        if proposal.lowers_format
            && let Err(why) = self.require_readable_by(&proposal.candidate)
        {
            // No option overrides this: the host would stop at once, and guard nothing.
            return proposal.objections.push(format!(
                "the log's format would go back from {} to {}, and {why}",
                old.log_format, new.log_format
            ));
        }
        proposal.object_if(
            new.log_format != old.log_format && !request.one_way,
            format_args!(
                "the log's format goes from {} to {}, so one build may not open what the other \
                 wrote; back the log up, and give --one-way",
                old.log_format, new.log_format
            ),
        );
    }

    /// `replaced` is the hash of the installed config, if that would go.
    fn judge_by_the_past(&self, proposal: &mut Proposal, replaced: Option<String>) {
        let past = self.past();
        if let Some(until) = past.rolled_back_at.map(|time| time + QUIET_AFTER_ROLLBACK) {
            proposal.object_if(
                (self.clock)() < until,
                format_args!("a deploy was just rolled back; wait until {until}, or give --force"),
            );
        }
        proposal.object_if(
            past.failed == Some(proposal.id),
            "this build and config were rolled back before; --force tries them again",
        );
        proposal.object_if(
            replaced.zip(past.deployed_config).is_some_and(|(is, was)| is != was),
            "the config was changed on this machine since the last deploy; commit that change, \
             or discard it with --force",
        );
    }

    fn replay(&self, proposal: &mut Proposal, from: &str, accepts_changes: bool) {
        (self.say)("Replaying the last day with the new build");
        let Ran { out, complaint } = self.run_replay(&proposal.candidate, from, &["--json"]);
        let answer: serde_json::Value = serde_json::from_str(&out).unwrap_or_default();
        match (answer["identical"].as_bool(), complaint) {
            (Some(true), None) => proposal.changes.push(format!(
                "The new build decides the last day alike: {}.",
                counted(&answer["records"], "record")
            )),
            (Some(false), _) => {
                proposal.changes.push(self.run_replay(&proposal.candidate, from, &[]).out);
                proposal.object_if(
                    !accepts_changes,
                    "the new build decides the last day otherwise; --accept-changes takes it",
                );
            }
            (_, why) => proposal.objections.push(format!(
                "the new build cannot replay the last day: {}",
                why.as_deref().unwrap_or("it gives no result")
            )),
        }
    }

    /// A change of config is meant to change decisions, so this only informs.
    fn what_if(&self, candidate: &Release, from: &str, edition: Edition) -> String {
        if edition == Edition::Muscle {
            return "The brain's machine can show the last day under the new config.".to_owned();
        }
        (self.say)("Trading the last day with the new config");
        let config = candidate.config.to_string_lossy();
        let Ran { out, complaint } = self.run_replay(candidate, from, &["--with-config", &config]);
        complaint.map_or(out, |why| format!("The last day cannot be tried with it: {why}"))
    }

    fn run_replay(&self, release: &Release, from: &str, more: &[&str]) -> Ran {
        let mut replay = release.command(&["replay", "--from", from, "--log"]);
        process::run(replay.arg(self.host.log_directory()).args(more), AT_LENGTH)
    }
}

/// The changed lines of each file. Without Git there are none to show.
fn differences(old: &Path, new: &Path) -> impl Iterator<Item = String> {
    let names: BTreeSet<String> = [old, new].into_iter().flat_map(hashed_files).collect();
    names.into_iter().filter_map(|name| {
        // Git knows this name for a file that is not there, on Windows too.
        let file = |folder: &Path| {
            Some(folder.join(&name)).filter(|file| file.exists()).unwrap_or("/dev/null".into())
        };
        let mut git = process::command("git");
        git.args(["diff", "--no-index", "--no-color", "--ignore-cr-at-eol", "--unified=1", "--"]);
        let diff = process::run(git.arg(file(old)).arg(file(new)), BRIEFLY).out;
        Some(format!("{name}\n{}", &diff[diff.find("@@ ")?..]))
    })
}
