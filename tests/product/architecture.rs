//! The modules and what each may use are those of the table in docs/architecture.md.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].into()).collect()
}

/// By module, what its code names after `crate::`.
fn uses() -> BTreeMap<String, BTreeSet<String>> {
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for path in glob::glob("src/**/*.rs").unwrap().flatten() {
        let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap().trim_end_matches(".rs")).collect();
        if !["lib", "main"].contains(&parts[1]) && !parts.contains(&"tests") {
            let text = read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            uses.entry(parts[1].into()).or_default().extend(captured(r"crate::(\w+)", code));
        }
    }
    uses
}

#[test]
fn the_tree_matches_the_table() {
    let page = read_to_string("docs/architecture.md").unwrap();
    let rows: Vec<Vec<&str>> =
        page.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').collect()).collect();
    let names = |cell: &str| captured(r"`(\w+)`", cell);
    let (plain_data, mut uses) = (names(rows[0][1]), uses());
    for row in &rows {
        for module in names(row[1]) {
            let used = uses.remove(&module).unwrap_or_else(|| panic!("there is no module {module}"));
            let is_allowed = |other: &&String| {
                row[3].trim() == "any"
                    || **other == module
                    || plain_data.contains(*other)
                    || names(row[3]).contains(*other)
            };
            let beyond: Vec<_> = used.iter().filter(|other| !is_allowed(other)).collect();
            assert!(beyond.is_empty(), "{module} also uses {beyond:?}");
        }
    }
    assert!(uses.is_empty(), "not in the table: {:?}", uses.keys());
}
