//! `rickbrain log repair`

use serde_json::json;

use crate::failure::Outcome;
use crate::options::LogOption;
use crate::output::Output;

pub(crate) fn run(options: &LogOption, out: &mut Output) -> Outcome {
    let damage = rickbrain_node::repair(&options.open())?;
    let text = match damage.as_slice() {
        [] => "No stream in use is damaged; nothing was changed.".to_owned(),
        _ => format!(
            "{}\nThe damaged streams are set aside with all their bytes. Start the host, and it \
             fetches them from its partner; without one, use `rickbrain log restore` first.",
            damage.join("\n")
        ),
    };
    out.either(&json!({ "set_aside": damage }), text)
}
