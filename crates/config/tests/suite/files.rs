//! Files as editors save them, and their hash.

use std::fs;

use rickbrain_config::{COMPLIANCE_FILE, Config, Preset, THRESHOLDS_FILE};
use rickbrain_events::binary;

use crate::{LIMITS, with};

fn load(save: impl Fn(&str) -> Vec<u8>) -> Result<Config, String> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join(COMPLIANCE_FILE), save(LIMITS)).unwrap();
    fs::write(directory.path().join(THRESHOLDS_FILE), save("{\n}\n")).unwrap();
    Config::load(directory.path()).map_err(|error| error.to_string())
}

#[test]
fn the_hash_ignores_line_ends_and_byte_order_marks_and_nothing_else() {
    // From `cat compliance.yaml thresholds.json | sha256sum`.
    const HASH: &str = "987cd9c7d3c5";
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for config in [load(|text| text.into()), load(|text| windows(text).into()), load(utf16)] {
        assert_eq!(config.unwrap().hash().to_string(), HASH);
    }
    assert_ne!(load(|text| format!("{text}\n").into()).unwrap().hash().to_string(), HASH);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let legacy = load(|text| [text.as_bytes(), b"# 100 \x80"].concat()).unwrap_err();
    assert!(legacy.ends_with("compliance.yaml, line 4: this is not UTF-8; save the file as UTF-8"));
    let huge = load(|text| text.repeat(40_000).into()).unwrap_err();
    assert!(huge.ends_with("compliance.yaml: a config file may be 1 MiB at most"));
    let empty = tempfile::tempdir().unwrap();
    let missing = Config::load(empty.path()).unwrap_err().to_string();
    assert!(missing.contains("compliance.yaml: ") && missing.contains("rickbrain init"));
}

#[test]
fn every_preset_loads_in_every_phase() {
    for preset in Preset::ALL {
        for phase in ["challenge", "verification", "funded"] {
            let mut text = preset.text();
            text.compliance =
                text.compliance.replace("\nphase: challenge", &format!("\nphase: {phase}"));
            assert_eq!(Config::parse(&text).unwrap().rules.phase.to_string(), phase);
        }
    }
}

#[test]
fn a_snapshot_keeps_a_config_or_the_lack_of_one() {
    for config in [with("stop_atr_h1: 3").unwrap(), Config::default()] {
        let mut bytes = Vec::new();
        binary::append(&config, &mut bytes);
        assert_eq!(binary::decode(&bytes), Ok(config));
    }
}
