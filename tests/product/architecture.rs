//! The tree under `src/` is that of the table in docs/architecture.md, and has no import cycles.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

/// The segments after `crate`.
type ModulePath = Vec<String>;

fn captured(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].into()).collect()
}

/// Each module's code, without comments and tests.
fn modules() -> BTreeMap<ModulePath, String> {
    let comment = Regex::new("(?m)(^|\\s)//.*").unwrap();
    let module = |file: std::path::PathBuf| {
        let segments = file.iter().skip(1).map(|part| part.to_str().unwrap().trim_end_matches(".rs").to_string());
        let text = read_to_string(&file).unwrap();
        let code = comment.replace_all(text.split("#[cfg(test)]\nmod tests {").next().unwrap(), "").into_owned();
        (Vec::from_iter(segments.filter(|segment| segment != "mod")), code)
    };
    let all = glob::glob("src/**/*.rs").unwrap().flatten().map(module);
    all.filter(|(path, _)| !["lib", "main"].contains(&&*path[0]) && !path.contains(&"tests".into())).collect()
}

/// `a::{b, c::{d, e}}` gives `a::b`, `a::c::d` and `a::c::e`.
fn flattened(tree: &str) -> Vec<String> {
    let Some(close) = tree.find('}') else { return vec![tree.into()] };
    let open = tree[..close].rfind('{').unwrap();
    let start = tree[..open].rfind(['{', ',']).map_or(0, |before| before + 1);
    let items = tree[open + 1..close].split(',').map(str::trim).filter(|item| !item.is_empty());
    let items = items.map(|item| format!("{}{item}", tree[start..open].trim()));
    let tree = format!("{}{}{}", &tree[..start], Vec::from_iter(items).join(","), &tree[close + 1..]);
    if tree.contains('{') { flattened(&tree) } else { tree.split(',').map(String::from).collect() }
}

/// An outside crate's path comes to lie inside `module`, where it does no harm.
fn absolute(module: &[String], path: &str) -> ModulePath {
    path.split("::").fold(module.to_vec(), |mut resolved, segment| {
        match segment {
            "crate" => resolved.clear(),
            "super" => _ = resolved.pop(),
            name => resolved.push(name.split(" as ").next().unwrap().into()),
        }
        resolved
    })
}

/// Pairs of a module and one that it uses. A re-exported name counts for the file that defines it.
fn imports() -> BTreeSet<(ModulePath, ModulePath)> {
    let modules = modules();
    let paths = |pattern, module, code| {
        let trees = captured(pattern, code);
        Vec::from_iter(trees.iter().flat_map(|tree| flattened(tree)).map(|path| absolute(module, &path)))
    };
    let mut re_exports = BTreeMap::new();
    for (module, code) in &modules {
        for origin in paths(r"(?m)^ *pub\S* use ([^;]+);", module, code) {
            re_exports.insert([module, &origin[origin.len() - 1..]].concat(), origin);
        }
    }
    let mut imports = BTreeSet::new();
    for (module, code) in &modules {
        for mut used in [
            paths(r"(?m)^ *(?:pub\S* )?use ([^;]+);", module, code),
            paths(r"\b((?:crate|super)(?:::\w+)+)", module, code),
        ]
        .concat()
        {
            while !used.is_empty() && !modules.contains_key(&used) {
                match re_exports.get(&used).filter(|origin| **origin != used) {
                    Some(origin) => used = origin.clone(),
                    None => _ = used.pop(),
                }
            }
            imports.extend((!used.is_empty()).then(|| (module.clone(), used)));
        }
    }
    imports
}

#[test]
fn the_folders_are_those_of_the_table_and_use_only_those_above_them() {
    let page = read_to_string("docs/architecture.md").unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let rows =
        Vec::from_iter(table.lines().filter(|line| line.starts_with("| `")).map(|row| Vec::from_iter(row.split('|'))));
    let folders = Vec::from_iter(rows.iter().flat_map(|row| captured(r"`(\w+)`", row[1])));
    let modules = modules();
    assert_eq!(BTreeSet::from_iter(modules.keys().map(|path| &path[0])), BTreeSet::from_iter(&folders));
    for row in &rows {
        for held in captured(r"`(\w+)`", row[2]) {
            let path = [captured(r"`(\w+)`", row[1]).remove(0), held];
            assert!(modules.contains_key(&path[..]), "there is no {path:?}");
        }
    }
    let rank = |path: &ModulePath| folders.iter().position(|folder| *folder == path[0]);
    for (user, used) in imports() {
        assert!(rank(&used) <= rank(&user), "{user:?} uses {used:?}, which is below it");
    }
}

#[test]
fn sibling_modules_do_not_import_each_other_in_a_cycle() {
    let between_siblings = |(user, used): (ModulePath, ModulePath)| {
        let fork = user.iter().zip(&used).position(|(one, other)| one != other)?;
        Some((user[..=fork].join("::"), used[..=fork].join("::")))
    };
    let mut edges: BTreeSet<(String, String)> = imports().into_iter().filter_map(between_siblings).collect();
    assert!(edges.contains(&("engine::rounds".into(), "engine::host".into())), "re-exports are not followed");
    // What is left once no edge starts at a source or ends in a sink lies on a cycle.
    while let Some(loose) = edges.iter().find(|(user, used)| {
        edges.iter().all(|(other, _)| other != used) || edges.iter().all(|(_, other)| other != user)
    }) {
        edges.remove(&loose.clone());
    }
    assert!(edges.is_empty(), "{edges:#?}");
}

#[test]
fn the_judge_the_analyses_and_the_reports_name_no_operation_or_element_type() {
    for (path, code) in modules() {
        let path = path.join("::");
        if ["judge", "analysis", "output::report", "output::bundle"].iter().any(|start| path.starts_with(start)) {
            let named = captured(r"\b((?:Operation|StepKind|Element)::\w+)", &code);
            assert!(named.is_empty(), "{path} names {named:?}");
        }
    }
}
