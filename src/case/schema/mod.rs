//! The JSON Schema of a case, for editors. `case/tests/schema.rs` keeps it in step with the reader.

use super::Expected;
use crate::model::protocol::step_kind::{Key, Takes};
use crate::model::protocol::{Affinity, Element, Memory, Setting, StepKind, Word};
use crate::model::readings::{StepReading, VariantReading};
use serde_json::{Value, json};

pub fn of_a_case() -> Value {
    let mut fixed: serde_yaml::Value = serde_yaml::from_str(include_str!("case.yaml")).expect("the schema is fixed");
    fixed.apply_merge().expect("the schema is fixed");
    let mut schema = serde_json::to_value(fixed).expect("the schema is fixed");

    let definitions = &mut schema["definitions"];
    let steps = Value::from_iter(StepKind::ALL.iter().map(|kind| step(*kind, definitions)));
    definitions["step"]["else"]["anyOf"] = steps;
    definitions["buffer"]["properties"]["type"]["anyOf"] = one_of::<Element>();
    definitions["buffer"]["properties"]["memory"]["anyOf"] = one_of::<Memory>();
    definitions["variant"]["properties"]["affinity"]["anyOf"] = one_of::<Affinity>();
    let properties = &mut schema["properties"];
    properties["affinity"]["anyOf"] = one_of::<Affinity>();
    properties["expected"]["anyOf"] = one_of::<Expected>();
    properties["symptom"]["markdownDescription"] = readings().into();
    schema
}

fn one_of<W: Word>() -> Value {
    json!([{ "enum": Value::from_iter(W::words()) }, { "$ref": "#/definitions/fromParam" }])
}

fn step(kind: StepKind, definitions: &Value) -> Value {
    let property = |key: &Key| {
        let mut property = match key.takes {
            Takes::Value => definitions["value"].clone(),
            Takes::Values => definitions["values"].clone(),
            Takes::NestedLists => definitions["nested"].clone(),
            Takes::Setting => json!({ "anyOf": one_of::<Setting>() }),
            Takes::Steps => json!({ "allOf": [{ "$ref": "#/definitions/steps" }] }),
            Takes::Command => json!({ "type": "array", "minItems": 1, "items": definitions["value"] }),
        };
        property["description"] = key.meaning.into();
        property
    };
    let mut step = definitions["map"].clone();
    step["required"] = json!([kind]);
    step["properties"] = kind.keys().map(|key| (key.name, property(key))).collect();
    step["properties"][kind.word()] = property(&kind.spec().subject);
    step
}

/// What an editor shows on hovering over `symptom`.
fn readings() -> String {
    let of_steps = StepReading::ALL.iter().map(|what| format!("- `VARIANT.STEP.{what}`: {}\n", what.spec().meaning));
    let of_variants = VariantReading::ALL.iter().map(|what| format!("- `VARIANT.{what}`: {}\n", what.spec().meaning));
    format!(
        "Conditions that all hold when the problem shows. They may read:\n\n{}",
        String::from_iter(of_steps.chain(of_variants))
    )
}
