//! Picks the C++ helpers that a program uses. In the templates, a line `//# a b` starts a part that defines `a` and `b`.

use super::text::{identifiers, render};
use crate::model::protocol::{HOST_FILL_BYTES, SUPPORT_SOURCE};
use std::collections::BTreeSet;

const INCLUDES: &str = include_str!("templates/includes.cuh");
/// Each part uses only those before it.
const HELPERS: [&str; 6] = [
    SUPPORT_SOURCE,
    include_str!("templates/readings.cuh"),
    include_str!("templates/device.cuh"),
    include_str!("templates/buffers.cuh"),
    include_str!("templates/trials.cuh"),
    include_str!("templates/host.cuh"),
];

/// The names that a part defines, and its code.
fn parts(template: &str) -> impl Iterator<Item = (&str, &str)> {
    template
        .split("//# ")
        .skip(1)
        .filter_map(|part| part.split_once('\n'))
        .map(|(names, code)| (names, code.trim_end()))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    HELPERS.into_iter().flat_map(parts).flat_map(|(names, _)| names.split(' '))
}

/// The `#include` lines and the helpers that `code` needs.
pub fn needed_by(code: &str) -> (String, String) {
    let mut used = identifiers(code);
    let is_used = |names: &str, used: &BTreeSet<&str>| names.split(' ').any(|name| used.contains(name));
    let mut helpers = Vec::new();
    for (names, helper) in HELPERS.into_iter().flat_map(parts).collect::<Vec<_>>().into_iter().rev() {
        if is_used(names, &used) {
            used.extend(identifiers(helper));
            helpers.insert(0, helper);
        }
    }
    let includes: Vec<&str> = parts(INCLUDES).filter(|(names, _)| is_used(names, &used)).map(|part| part.1).collect();
    (includes.join("\n"), render(&helpers.join("\n\n"), &[("host_fill_bytes", &HOST_FILL_BYTES.to_string())]))
}
