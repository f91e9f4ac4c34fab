//! `rickbrain approve`: asking for a signature, and spending it.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use rickbrain_audit::printable;
use rickbrain_auth::approvals::{
    Approval, Draft, Error, Ledger, NAMESPACE, Register, Stage, arm, claim, write_atomically,
};
use rickbrain_config::read_text;
use rickbrain_events::{Money, Privilege, Span};
use rickbrain_journal::storage::private;
use rickbrain_operations::{account, carry_out_approval};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::site::{Site, now, quoted};

const REQUESTS_FOLDER: &str = "requests";

#[derive(Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    ask: Option<Ask>,
    /// A request's id, or its first digits. Alone it is shown; without one, all are listed
    id: Option<String>,
    /// The file that `ssh-keygen -Y sign -n rickbrain` wrote
    #[arg(long, value_name = "FILE", requires = "id")]
    signature: Option<PathBuf>,
    #[command(flatten)]
    site: Site,
}

#[derive(Subcommand)]
enum Ask {
    /// Show the scorecard, and ask to send real orders to the account that host.toml names
    Active(Lifetime),
    /// Ask to lift the overall halt
    LiftHalt {
        /// The equity at which the kill switch fires next; above the firm's floor
        #[arg(long, value_name = "AMOUNT")]
        kill_level: Money,
        #[command(flatten)]
        lifetime: Lifetime,
    },
}

#[derive(Args)]
pub(crate) struct Lifetime {
    /// How long the request can be approved
    #[arg(long, value_name = "MINUTES", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=120))]
    expires_in: u32,
}

pub(crate) fn run(Options { ask, id, signature, site }: &Options, out: &mut Output) -> Outcome {
    match (ask, id) {
        (Some(_), Some(_)) => {
            Err(Failure::input("either ask for a request, or give the id of one"))
        }
        (Some(Ask::Active(lifetime)), None) => ask_to_go_active(site, lifetime, out),
        (Some(Ask::LiftHalt { kill_level, lifetime }), None) => {
            let draft = account::lift_halt(site.config(), site.ledger()?.log(), *kill_level)?;
            request(site, draft, lifetime, json!({}), out)
        }
        (None, None) => list(&Register::read(&site.ledger()?)?, out),
        (None, Some(id)) => {
            let ledger = site.ledger()?;
            let approval = Register::read(&ledger)?.find(id)?.clone();
            if signature.is_some() || approval.stage(now()) == Stage::Claimed {
                return spend(&ledger, id, signature.as_deref(), out);
            }
            eprintln!("This request is {}.", approval.stage(now()));
            out.either(&describe(&approval), approval.armed.text.trim_end_matches('\n'))
        }
    }
}

fn ask_to_go_active(site: &Site, lifetime: &Lifetime, out: &mut Output) -> Outcome {
    let (draft, card) = account::go_active(site.config(), &site.ledger_or_new()?)?;
    if let Some(card) = card.as_ref().filter(|_| !out.json) {
        out.line(format_args!("{card}\n"))?;
    }
    request(site, draft, lifetime, json!({ "scorecard": card }), out)
}

/// Arms the request, and says how to sign it. `more` joins the JSON.
pub(crate) fn request(
    site: &Site,
    draft: Draft,
    lifetime: &Lifetime,
    mut more: Value,
    out: &mut Output,
) -> Outcome {
    let ledger = site.ledger()?;
    let armed = arm(&ledger, site.config(), draft, Span::minutes(lifetime.expires_in), now())?;
    let id = armed.approval.short();
    let folder = ledger.directory().join(REQUESTS_FOLDER);
    let path = folder.join(format!("{id}.txt"));
    private::create_directory(&folder)
        .and_then(|()| write_atomically(&path, armed.text.as_bytes()))
        .and_then(|()| private::close(&path))
        .map_err(|cause| Failure::run(format_args!("cannot write {}: {cause}", path.display())))?;
    let text = format!(
        "{}\nRead that, and sign it on any machine before it expires:\n  \
         ssh-keygen -Y sign -n {NAMESPACE} -f ~/.ssh/id_ed25519 {}\n  \
         rickbrain approve {id} --signature {}{}",
        armed.text,
        quoted(&path),
        quoted(&path.with_extension("txt.sig")),
        site.arguments()
    );
    more["approval"] = json!(armed.approval);
    more["file"] = json!(path.to_string_lossy());
    more["request"] = json!(armed.request);
    out.either(&more, text)
}

fn describe(approval: &Approval) -> Value {
    let Approval { armed, claimed, ending } = approval;
    json!({
        "approval": armed.approval,
        "stage": approval.stage(now()),
        "signer": claimed.as_ref().map(|claim| &claim.signer),
        "ending": ending,
        "request": armed.request,
        "text": armed.text,
    })
}

fn list(register: &Register, out: &mut Output) -> Outcome {
    let line = |one: &Approval| {
        let (id, request) = (one.armed.approval.short(), &one.armed.request);
        let signer = one.claimed.as_ref().map(|claim| format!("; signed by {}", claim.signer));
        let failures = Some(request.failures.len()).filter(|&count| count > 0);
        let failures = failures.map(|count| format!("; failed checks: {count}"));
        let remarks = failures.unwrap_or_default() + &signer.unwrap_or_default();
        printable(&format!("{id}  {:<11}  {}{remarks}", one.stage(now()), one.action()))
    };
    let lines: Vec<String> = register.all().iter().map(line).collect();
    let text =
        if lines.is_empty() { "No requests in this log.".to_owned() } else { lines.join("\n") };
    out.either(
        &json!({ "approvals": register.all().iter().map(describe).collect::<Vec<_>>() }),
        text,
    )
}

fn spend(ledger: &Ledger, id: &str, signature: Option<&Path>, out: &mut Output) -> Outcome {
    if let Some(path) = signature.filter(|path| !path.is_file()) {
        return Err(Failure::input(format_args!(
            "{} is not a file; `ssh-keygen -Y sign` writes the signature",
            path.display()
        )));
    }
    let signature = signature.map(read_text).transpose()?;
    let claim = claim(ledger, id, signature.as_deref(), now())?;
    let (armed, signer) = (claim.armed.clone(), claim.signer.clone());
    claim.carry_out(|armed| carry_out_approval(ledger, armed))?;
    let done = match &armed.request.privilege {
        Privilege::Promote(step) => format!(
            "Config {} is in production. Copy compliance.yaml, thresholds.json, models/ and any \
             strategies to the other host, if there is one, and run `rickbrain reload` on each.",
            step.to
        ),
        Privilege::LiftHalt { .. } => {
            "The muscle lifts the halt within seconds, or when it next starts.".to_owned()
        }
        Privilege::GoActive => {
            "The account may trade in `active` mode, now and after any restart.".to_owned()
        }
        Privilege::Prune { .. } => "The segments are removed.".to_owned(),
    };
    let overruled = armed.request.failures.iter().map(|failure| format!("Overruled: {failure}\n"));
    let text =
        format!("Approved by {}.\n{}{done}", printable(&signer), overruled.collect::<String>());
    let approval = Register::read(ledger)?.find(id)?.clone();
    out.either(&describe(&approval), text)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Log(error) => error.into(),
            Error::Refused(_) | Error::Unfinished(_) => Self::run(error),
            _ => Self::input(error),
        }
    }
}
