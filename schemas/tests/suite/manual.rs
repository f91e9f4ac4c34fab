//! The pages that list kinds and keys leave none out.

use std::fs;

use rickbrain_events::*;
use serde_json::Value;

use crate::{assert_current, examples, json, path};

const KINDS_HEADING: &str = "| Kind | Type | Version |\n|---|---|---|\n";

#[test]
fn records_md_ends_with_every_kind() {
    let row = |event: Event| {
        let [kind, version] = event.kind_and_version();
        format!("| {kind} | `{}` | {version} |\n", event.name())
    };
    let mut rows: Vec<_> = examples::events().into_iter().map(row).collect();
    rows.dedup();
    let page = fs::read_to_string(path("records.md")).unwrap();
    let (prose, _) = page.split_once(KINDS_HEADING).unwrap();
    assert_current("records.md", &[prose, KINDS_HEADING, &rows.concat()].concat());
}

#[test]
fn config_md_names_every_key() {
    let page = fs::read_to_string(path("../docs/config.md")).unwrap();
    for schema in [json::compliance(), json::thresholds(), json::strategies()] {
        let sections = schema["$defs"].as_object().unwrap().values().chain([&schema]);
        let keys =
            sections.filter_map(|section| section.get("properties").and_then(Value::as_object));
        for key in keys.flat_map(|keys| keys.keys()) {
            let spelt =
                [format!("`{key}`"), format!(".{key}`"), format!("`{key}."), format!(".{key}.")];
            assert!(spelt.iter().any(|text| page.contains(text)), "docs/config.md lacks `{key}`");
        }
    }
}

#[test]
fn every_link_to_a_file_leads_to_one() {
    for folder in ["..", "../docs", "../fuzz", "."].map(path) {
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        for page in files.filter(|file| file.extension().is_some_and(|ending| ending == "md")) {
            for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
                let file = link.split([')', '#']).next().unwrap();
                assert!(
                    file.contains("://") || folder.join(file).exists(),
                    "{page:?} links to {file}"
                );
            }
        }
    }
}
