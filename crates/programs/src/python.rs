//! The Python module and the examples, which the binary carries.

use std::path::PathBuf;

macro_rules! module {
    ($($file:literal)*) => {
        [$((concat!("rickbrain/", $file), include_str!(concat!("../../../python/rickbrain/", $file))),)*]
    };
}

/// It connects, and takes everything else from the first message.
pub(crate) const BOOT: &str = include_str!("../../../python/rickbrain/_boot.py");

pub(crate) const MODULE: [(&str, &str); 13] = module!(
    "__init__.py" "_bars.py" "_binary.py" "_indicators.py" "_lab.py" "_log.py" "_market.py"
    "_notebook.py" "_serve.py" "_session.py" "_smoothing.py" "_strategy.py" "_table.py"
);

pub struct Example {
    pub name: &'static str,
    pub text: &'static str,
}

pub const EXAMPLES: [Example; 3] = [
    Example { name: "breakout", text: include_str!("../../../examples/breakout.py") },
    Example { name: "mean_reversion", text: include_str!("../../../examples/mean_reversion.py") },
    Example { name: "ranking", text: include_str!("../../../examples/ranking.py") },
];

/// The one that is named, or that of the virtual environment which holds this binary.
pub(crate) fn interpreter() -> PathBuf {
    let name = if cfg!(windows) { "python.exe" } else { "python3" };
    let beside = || {
        let python = std::env::current_exe().ok()?.with_file_name(name);
        python.parent()?.with_file_name("pyvenv.cfg").is_file().then_some(python)
    };
    std::env::var_os("RICKBRAIN_PYTHON").map(PathBuf::from).or_else(beside).unwrap_or(name.into())
}
