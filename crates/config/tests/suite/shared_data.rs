//! The owner's two files load as they are.
use std::fs;
use std::path::PathBuf;

use rickbrain_config::{COMPLIANCE_FILE, Config, Drawdown, THRESHOLDS_FILE};
use rickbrain_events::Factor;
use sha2::{Digest, Sha256};

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn the_owners_files_load_with_one_hash_from_linux_and_from_windows() {
    let shared = std::env::var_os("RICKBRAIN_SHARED").expect("set RICKBRAIN_SHARED");
    let (original, windows) = (PathBuf::from(shared).join("config"), tempfile::tempdir().unwrap());
    let mut digest = Sha256::new();
    for name in [COMPLIANCE_FILE, THRESHOLDS_FILE] {
        let text = fs::read_to_string(original.join(name)).unwrap();
        digest.update(&text);
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        fs::write(windows.path().join(name), saved).unwrap();
    }
    let config = Config::load(&original).unwrap();
    assert_eq!(config.hash().0, digest.finalize()[..6]);
    assert_eq!(Config::load(windows.path()).unwrap(), config);

    let rules = &config.rules;
    assert_eq!(rules.max_daily_loss_pct, Factor::new(5, 2));
    assert_eq!((rules.drawdown_type, rules.min_trading_days), (Drawdown::Trailing, 10));
    assert_eq!(rules.best_day_profit_cap_pct, Some(Factor::new(3, 1)));
    assert_eq!(config.thresholds.entropy.entropy_collapse_threshold, 0.35);
}
