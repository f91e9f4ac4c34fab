//! The JSON Schemas.

use rickbrain_config::{CatalogueLeverage, Compliance, Roster, SymbolSpec, Thresholds};
use rickbrain_events::{AccountPhase, RecordView};
use schemars::generate::SchemaSettings;
use schemars::{SchemaGenerator, schema_for};
use serde_json::{Value, json};

use crate::assert_current;

/// `symbols`, `phases` and what they take from the catalogue are laid over other keys before anything is typed, so no type has them.
pub(crate) fn compliance() -> Value {
    let mut generator = SchemaGenerator::default();
    let (spec, phase) =
        (generator.subschema_for::<SymbolSpec>(), generator.subschema_for::<AccountPhase>());
    let leverage = generator.subschema_for::<CatalogueLeverage>();
    let mut schema = generator.into_root_schema_for::<Compliance>().to_value();
    let remove = |from: &mut Value, key| from.as_object_mut().unwrap().shift_remove(key).unwrap();

    // A built-in symbol needs no key, and a schema cannot tell which are built in.
    remove(&mut schema["$defs"]["SymbolSpec"], "required");
    schema["$defs"]["SymbolSpec"]["properties"]["like"] = json!({ "type": "string" });
    schema["required"] = json!(Compliance::REQUIRED);
    for key in Compliance::REQUIRED {
        schema["properties"][key].as_object_mut().unwrap().shift_remove("default");
    }
    let mut overrides = schema["properties"].clone();
    remove(&mut overrides, "phase");
    for (key, rule) in overrides.as_object_mut().unwrap() {
        *rule = json!({ "$ref": format!("#/properties/{key}") });
    }
    let overrides =
        json!({ "type": "object", "properties": overrides, "additionalProperties": false });
    schema["properties"]["catalogue_leverage"] = leverage.to_value();
    schema["properties"]["symbols"] = json!({ "type": "object", "additionalProperties": spec });
    schema["properties"]["phases"] =
        json!({ "type": "object", "propertyNames": phase, "additionalProperties": overrides });
    schema
}

pub(crate) fn thresholds() -> Value {
    schema_for!(Thresholds).to_value()
}

pub(crate) fn strategies() -> Value {
    schema_for!(Roster).to_value()
}

fn record() -> Value {
    let generator = SchemaSettings::default().for_serialize().into_generator();
    generator.into_root_schema_for::<RecordView<'_>>().to_value()
}

#[test]
fn schemas_are_current() {
    for (name, schema) in [
        ("compliance", compliance()),
        ("thresholds", thresholds()),
        ("strategies", strategies()),
        ("record", record()),
    ] {
        assert_current(&format!("{name}.schema.json"), &format!("{schema:#}\n"));
    }
    assert_current("openapi.json", &format!("{:#}\n", rickbrain_api::openapi()));
}
