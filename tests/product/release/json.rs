//! Holds today's JSON to a release's. An object may gain fields; a list keeps its length and order.

use serde_json::{Value, json};

/// Whether two values that are neither objects nor lists agree.
type Agree = fn(&Value, &Value) -> bool;

fn differences(released: &Value, today: &Value, pointer: &str, agree: Agree) -> Vec<String> {
    let inside = |key: String, released, today: Option<&Value>| match today {
        Some(today) => differences(released, today, &format!("{pointer}/{key}"), agree),
        None => vec![format!("{pointer}/{key} is gone")],
    };
    match (released, today) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().flat_map(|(key, value)| inside(key.clone(), value, new.get(key))).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().enumerate().flat_map(|(at, value)| inside(at.to_string(), value, new.get(at))).collect()
        }
        _ if !released.is_object() && !released.is_array() && agree(released, today) => Vec::new(),
        _ => vec![format!("{pointer} was {released} and is {today}")],
    }
}

#[track_caller]
pub fn assert_same_values(what: &str, released: &Value, today: &Value) {
    let differences = differences(released, today, "", Value::eq);
    assert!(differences.is_empty(), "{what} differs from the release:\n{}", differences.join("\n"));
}

#[track_caller]
pub fn assert_same_fields(what: &str, released: &Value, today: &Value) {
    let differences = differences(released, today, "", |_, _| true);
    assert!(differences.is_empty(), "{what} lacks fields of the release:\n{}", differences.join("\n"));
}

#[test]
fn only_a_new_field_is_no_difference() {
    let released = json!({ "cases": [{ "rounds": 1, "reason": null }] });
    let found = |cases: Value| differences(&released, &json!({ "cases": cases }), "", Value::eq).join("; ");
    assert_eq!(found(json!([{ "rounds": 1, "reason": null, "kind": "health" }])), "");
    assert_eq!(found(json!([{ "rounds": 2 }])), "/cases/0/rounds was 1 and is 2; /cases/0/reason is gone");
    assert_eq!(found(json!([])), r#"/cases was [{"rounds":1,"reason":null}] and is []"#);
}
