//! `rickbrain import --inbox`: a folder into which market files are dropped.

use std::io;
use std::path::Path;

use rickbrain_audit::printable;
use rickbrain_operations::inbox::{IMPORTED, QUARANTINE, file_away, waiting};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::output::Output;

/// Imports each file on its own, and moves it out of the way. `import` says what it did, as JSON
/// and as text. Only bad input is the file's fault: any other failure leaves it where it is.
pub(crate) fn empty(
    inbox: &Path,
    import: impl Fn(&Path) -> Outcome<(Value, String)>,
    out: &mut Output,
) -> Outcome {
    let failed = |cause: io::Error| format!("cannot use the inbox {}: {cause}", inbox.display());
    let (mut imported, mut refused, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    for file in waiting(inbox).map_err(failed).map_err(Failure::Input)? {
        match import(&file) {
            Ok((mut value, text)) => {
                let moved = file_away(&file, &inbox.join(IMPORTED), None);
                value["file"] =
                    json!(moved.map_err(failed).map_err(Failure::Run)?.to_string_lossy());
                imported.push(value);
                lines.push(format!("{}: {text}", file.display()));
            }
            Err(Failure::Input(reason)) => {
                let moved = file_away(&file, &inbox.join(QUARANTINE), Some(&reason));
                let moved = moved.map_err(failed).map_err(Failure::Run)?;
                lines.push(format!("Quarantined as {}: {reason}", moved.display()));
                refused.push(json!({ "file": moved.to_string_lossy(), "reason": reason }));
            }
            Err(failure) => return Err(failure),
        }
    }
    lines.push(format!("Files imported: {}; quarantined: {}.", imported.len(), refused.len()));
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    out.either(&json!({ "imported": imported, "quarantined": refused }), lines.join("\n"))?;
    match refused.as_slice() {
        [] => Ok(()),
        _ => Err(Failure::input(format_args!("see {}", inbox.join(QUARANTINE).display()))),
    }
}
