//! `rickbrain log repair`

use rickbrain_journal::Log;
use serde_json::json;

use crate::failure::Outcome;
use crate::output::Output;
use crate::site::Site;

pub(crate) fn run(site: &Site, out: &mut Output) -> Outcome {
    let damage = rickbrain_node::repair(&Log::on_disk(site.log()?))?;
    let text = match damage.as_slice() {
        [] => "No stream in use is damaged; nothing was changed.".to_owned(),
        _ => format!(
            "{}\nThe damaged streams are set aside with all their bytes. Start the host, and it \
             fetches them from its partner; without one it guards from the broker's deals, unless you use \
             `rickbrain log restore` first.",
            damage.join("\n")
        ),
    };
    out.either(&json!({ "set_aside": damage }), text)
}
