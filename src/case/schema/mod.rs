//! The JSON Schema of a case, for editors. `case/tests/schema.rs` keeps it in step with the reader.

use serde_yaml::Value;

pub fn of_a_case() -> serde_json::Value {
    let mut schema: Value = serde_yaml::from_str(include_str!("case.yaml")).expect("the schema is fixed");
    schema.apply_merge().expect("the schema is fixed");
    serde_json::to_value(schema).expect("the schema is fixed")
}
